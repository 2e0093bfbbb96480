#!/usr/bin/env python3
"""Records libphaser's probes while a command runs, and writes a timeline of its threads.

  phaser-timeline -o trace.json -- ./solver 8
  phaser-timeline -- phaser-run ./legacy 8

Open the result in Perfetto. Slices are named by their source lines. Adding probes needs root. They
are removed again, also after Ctrl-C, which ends the command and keeps what was recorded.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import call_sites
from command import Failure, Installation, run_in_source_tree
from perf_runner import existing_file, gist, perf, workload
from trace_events import SCRIPT_OPTIONS, Event, convert, sites_in

BUFFER = "16M"  # for each CPU: some 200,000 probes, if perf falls behind a spinning team
IDLE_WATCHDOG = "8760h"  # the longest; the probe of call sites fires only with diagnosis on
LOADED = re.compile(r"(?:^\t| => )(/.*/libphaser(?:_pthread)?\.so\S*) \(0x", re.M)  # as ldd has it


def find_libraries(command: list[str], preload: Path | None, own: str) -> list[Path]:
    """The files whose probes the command may reach. Ours is the one that phaser-run preloads, and
    the pthread drop-in and a program may each hold a copy of the library."""
    name = next((word for word in command if "=" not in word), "")
    program = shutil.which(name)
    if not program:
        raise Failure(f"cannot find the program {name!r}")
    files = [str(preload), program] if preload else [program]
    loaded = os.fsdecode(subprocess.run(["ldd", *files], capture_output=True, check=False).stdout)
    files += [own, *LOADED.findall(loaded)]
    return sorted({Path(file).resolve() for file in files if os.path.isfile(file)})


def definitions(libraries: list[Path], group: str, folder: str, can_append: bool) -> list[str]:
    """Has perf describe each probe site to the kernel, under a name that no other run uses. Each
    event takes the kernel some 100 ms to remove, so sites with the same types share one."""
    private_cache = ("--buildid-dir", f"{folder}/cache")
    found: list[str] = []
    events: dict[object, int] = {}
    for number, library in enumerate(libraries):
        link = Path(folder, str(number))  # the kernel would split a path at its spaces
        link.symlink_to(library)
        perf(*private_cache, "buildid-cache", "--add", str(library))
        listing = perf(*private_cache, "probe", "-x", str(library), "--definition", "%sdt_phaser:*")
        for name, rest in re.findall(r"^p:sdt_phaser/(\w+) .*:(0x\w+ .*)$", listing.stdout, re.M):
            key = tuple(re.findall(r":\w+", rest)) if can_append else len(found)
            event = f"{group}/{name}_{events.setdefault(key, len(events))}"
            found.append(f"p:{event} {link}:{rest}\n")
    if not found:
        raise Failure(
            f"perf finds no probes in {', '.join(map(str, libraries))}. Name libphaser.so with"
            " --library; it has probes if it was built with sys/sdt.h. perf says:"
            f" {gist(listing.stderr) or 'nothing'}"
        )
    return found


def probe_list() -> Path:
    """The kernel's list of probes in programs."""
    perf("probe", "--list")  # mounts tracefs, if it may
    for mount in Path("/proc/mounts").read_text().splitlines():
        _, place, kind, *_ = mount.split()
        if kind == "tracefs":
            return Path(place, "uprobe_events")
    raise Failure("tracefs is not mounted; mounting it needs root, and a container may forbid it")


@contextmanager
def probes_added(libraries: list[Path], folder: str) -> Iterator[str]:
    path = probe_list()
    group = f"phaser_{os.urandom(4).hex()}"
    try:
        listing = os.open(path, os.O_WRONLY | os.O_APPEND)  # truncating would drop others' probes
    except PermissionError as error:
        raise Failure(f"no permission to add probes in {path}; run as root") from error
    except FileNotFoundError as error:
        raise Failure("this kernel has no uprobe events (CONFIG_UPROBE_EVENTS)") from error
    added = 0
    try:
        can_append = "Create/append/" in path.with_name("README").read_text()  # since Linux 5.4
        for definition in definitions(libraries, group, folder, can_append):
            added += 1
            os.write(listing, definition.encode())
        yield f"{group}:*"
    finally:
        os.close(listing)
        if added and perf("probe", "--del", f"{group}:*").returncode != 0:
            print(f"probes may be left: perf probe --del '{group}:*'", file=sys.stderr)


def record(events: str, words: list[str], data: str) -> int:
    """Returns the command's status. A signal to us ends the command, and we carry on."""
    options = ["--no-buildid", "--no-buildid-cache", "-m", BUFFER, "-e", events, "-o", data]
    command = ["perf", "record", "-k", "monotonic", *options, "--", *words]
    with subprocess.Popen(command) as recorder:
        while True:
            try:
                return recorder.wait()
            except KeyboardInterrupt:
                recorder.send_signal(signal.SIGINT)


def write_trace(events: Iterator[Event], output: Path) -> None:
    first = next(events, None)
    if first is None:
        raise Failure("no probe fired: the command used no phaser, or another copy of the library")
    with output.open("w") as file:
        file.write('{"displayTimeUnit": "ns", "traceEvents": [\n' + json.dumps(first))
        file.writelines(",\n" + json.dumps(event) for event in events)
        file.write("\n]}\n")
    print(f"wrote {output}", file=sys.stderr)


def export(data: str, end_ns: int, output: Path, phaser_run: str) -> None:
    """The probes are read twice, so that all the call sites can be looked up at once."""
    with open(f"{data}.txt", "w+", errors="surrogateescape", newline="\n") as text:
        subprocess.run(["perf", "script", "-i", data, *SCRIPT_OPTIONS], stdout=text, check=False)
        text.seek(0)
        sites = sites_in(text)
        forks = {site for site in sites if Path(site[0] or "").name.startswith("libphaser_omp.so")}
        labels = call_sites.describe(sites - forks, phaser_run)
        labels |= dict.fromkeys(forks, "OpenMP fork")  # the drop-in's only calls of its own
        text.seek(0)
        write_trace(convert(text, end_ns, labels), output)


def main(installation: Installation) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", nargs="+", metavar="WORD", help="the command, after --")
    parser.add_argument("-o", "--output", type=Path, default="trace.json", metavar="FILE")
    parser.add_argument("--preload", metavar="LIBRARY", help="run the command with this")
    parser.add_argument("--library", help="the file with the probes, if ldd does not show it")
    options = parser.parse_args()
    if not os.access(options.output.parent, os.W_OK):
        raise Failure(f"cannot write in {options.output.parent}")
    preload = existing_file(options.preload) if options.preload else None
    if options.library:
        libraries = [existing_file(options.library)]
    else:
        libraries = find_libraries(options.command, preload, installation.library)
    if os.environ.get("PHASER_WATCHDOG", "").strip().lower() in ("", "0", "off"):
        os.environ["PHASER_WATCHDOG"] = IDLE_WATCHDOG
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)

    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/perf.data"
        with probes_added(libraries, folder) as events:
            status = record(events, workload(options.command, preload), data)
            end_ns = time.monotonic_ns()
        if not os.path.exists(data) or os.path.getsize(data) == 0:
            raise Failure("perf recorded nothing, for the reason above")
        export(data, end_ns, options.output, installation.phaser_run)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    run_in_source_tree("timeline")
