#!/usr/bin/env python3
"""Records libphaser's probes while a command runs, and writes a timeline of its threads.

  timeline.py -o trace.json -- ./solver 8
  timeline.py --preload build/release/lib/libphaser_pthread.so -- ./legacy 8

Open the result in Perfetto. Adding probes needs root. They are removed again, also after Ctrl-C,
which ends the command and keeps what was recorded.
"""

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
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from runner import Failure, existing_file, gist, perf, run_main, workload
from trace_events import FIELDS, convert

BUFFER = "16M"  # for each CPU: some 200,000 probes, if perf falls behind a spinning team


def find_library(command: list[str], preload: Path | None) -> str:
    """The libphaser.so that the command loads, or else the file that may hold a copy: the preload,
    as the pthread drop-in does, or the program."""
    name = next((word for word in command if "=" not in word), "")
    program = shutil.which(name)
    if not program:
        raise Failure(f"cannot find the program {name!r}")
    files = [str(preload), program] if preload else [program]
    loaded = subprocess.run(["ldd", *files], capture_output=True, text=True, check=False).stdout
    for library in "libphaser", "libphaser_pthread":
        if found := re.search(library + r"\.so\S* => (.+) \(0x", loaded):
            return found[1]
    return files[0]


def definitions(library: Path, group: str, folder: str) -> list[str]:
    """Has perf describe each probe site to the kernel, under a name that no other run uses."""
    private_cache = ("--buildid-dir", f"{folder}/cache")
    perf(*private_cache, "buildid-cache", "--add", str(library))
    listing = perf(*private_cache, "probe", "-x", str(library), "--definition", "%sdt_phaser:*")
    sites = re.findall(r"^p:sdt_phaser/(\w+) (.*)$", listing.stdout, re.MULTILINE)
    if not sites:
        raise Failure(
            f"perf finds no probes in {library}. Name libphaser.so with --library; it has probes"
            f" if it was built with sys/sdt.h. perf says: {gist(listing.stderr) or 'nothing'}"
        )
    return [f"p:{group}/{name}_{number} {rest}\n" for number, (name, rest) in enumerate(sites)]


def probe_list() -> Path:
    """The kernel's list of probes in programs."""
    perf("probe", "--list")  # mounts tracefs, if it may
    for mount in Path("/proc/mounts").read_text().splitlines():
        _, place, kind, *_ = mount.split()
        if kind == "tracefs":
            return Path(place, "uprobe_events")
    raise Failure("tracefs is not mounted; mounting it needs root, and a container may forbid it")


@contextmanager
def probes_added(library: Path, folder: str) -> Iterator[str]:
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
        for definition in definitions(library, group, folder):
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


def write_trace(lines: Iterable[str], end_ns: int, output: Path) -> None:
    events = convert(lines, end_ns)
    first = next(events, None)
    if first is None:
        raise Failure("no probe fired: the command used no phaser, or another copy of the library")
    with output.open("w") as file:
        file.write('{"displayTimeUnit": "ns", "traceEvents": [\n' + json.dumps(first))
        file.writelines(",\n" + json.dumps(event) for event in events)
        file.write("\n]}\n")
    print(f"wrote {output}", file=sys.stderr)


def main() -> int:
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
    library = existing_file(options.library or find_library(options.command, preload))
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)

    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/perf.data"
        with probes_added(library, folder) as events:
            status = record(events, workload(options.command, preload), data)
            end_ns = time.monotonic_ns()
        if not os.path.exists(data) or os.path.getsize(data) == 0:
            raise Failure("perf recorded nothing, for the reason above")
        script = ["perf", "script", "-i", data, "--ns", "-F", FIELDS]
        with subprocess.Popen(script, stdout=subprocess.PIPE, errors="replace") as reader:
            write_trace(reader.stdout or [], end_ns, options.output)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    run_main(main)
