"""Races libphaser against other barriers, and writes tables, a CSV file and charts."""

from __future__ import annotations

import argparse
import ctypes
import math
import os
import platform
import re
import signal
import sys
import time
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from . import charts, results, samples, scaling, sweep, sweep_report, tables, workloads
from .case import Case
from .contenders import CONTENDERS, base, find
from .race import Race
from .runner import Machine, Runner
from .samples import Sample
from .suites import SCALING_CPUS, suites

DEFAULT_SEEDS = range(1, 201)


def positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    return int(positive(str(int(text))))


def seeds(text: str) -> list[int]:
    found: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", part)
        if not match or not 0 <= int(match[2] or match[1]) - int(match[1]) < 100_000:
            raise ValueError(text)
        found += range(int(match[1]), int(match[2] or match[1]) + 1)
    return list(dict.fromkeys(found))


def library(text: str) -> tuple[str, Path]:
    """The loader ignores a preload that it cannot use, which would race the wrong build."""
    name, _, file = text.partition("=")
    path = Path(file).resolve()
    if not re.fullmatch(r"[\w.-]+", name) or not file or re.search(r"[\s:]", str(path)):
        raise argparse.ArgumentTypeError("expected NAME=PATH, with no space or colon in either")
    try:
        ctypes.CDLL(str(path))["phaser_create"]
    except (OSError, AttributeError) as error:
        raise argparse.ArgumentTypeError(f"not a libphaser.so: {error}") from error
    return name, path


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="SUITE|CASE",
        help="headline, features, processes, scaling, sweep, or cases such as 'allreduce-*' "
             "(default: all)")
    add("-c", "--contenders", metavar="A,B", help="only these, such as 'phaser,ck-*'")
    add("-r", "--rounds", type=count, metavar="N", help="samples of each contender in each case")
    add("-t", "--sample-ms", type=positive, metavar="MS", help="the length of a sample")
    add("-s", "--seeds", type=seeds, metavar="A-B,C", help="the sweep's workloads (default: 1-200)")
    add("-l", "--library", type=library, action="append", default=[], metavar="NAME=PATH",
        help="race our contenders on this libphaser.so too, as 'phaser@NAME'; may be repeated")
    add("-o", "--output", type=Path, metavar="DIR", help="for the files (default: BUILD/bench)")
    add("--from-csv", type=Path, metavar="FILE", help="run nothing: report on an earlier run")
    add("--list", action="store_true", help="list the cases and their contenders")
    add("--build", type=Path, default=Path(__file__).parents[2] / "build" / "release",
        metavar="BUILD", help="use the runners in this build directory, as they are")
    return parser.parse_intermixed_args()


def select(patterns: list[str], names: Mapping[str, tuple[str, ...]], what: str) -> set[str]:
    """The keys of `names` that the patterns match, by the key or one of its other names."""
    chosen: set[str] = set()
    for pattern in filter(None, (p.strip().lower() for text in patterns for p in text.split(","))):
        matches = {key for key, others in names.items()
                   if any(fnmatchcase(name.lower(), pattern) for name in (key, *others))}
        if not matches:
            raise ValueError(f"no {what} is called '{pattern}': see --list")
        chosen |= matches
    return chosen or set(names)


def describe_machine(cpus: int) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    settings = [f"{name}={value}" for name, value in sorted(os.environ.items())
                if name.startswith(("PHASER_", "OMP_", "GOMP_", "KMP_"))]
    return ", ".join([f"{cpus} CPUs of {model[1] if model else platform.machine()}",
                      "Linux " + platform.release().split("-")[0], *settings])


def run(arguments: argparse.Namespace, cases: list[Case], wanted: set[str]) -> list[Sample]:
    """An interrupt ends the run, and keeps the cases that have finished."""
    machine = Machine.measure(arguments.build.resolve(), dict(arguments.library))
    description = describe_machine(len(machine.cpus))
    found: list[Sample] = []
    sweep_jvms: dict[str, Runner] = {}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for number, case in enumerate(cases, 1):
            names = [name for name in case.contenders if base(name) in wanted]
            if case.metric == "overhead":
                names = list(dict.fromkeys(names + [find(name).bare for name in names]))
            print(f"[{number}/{len(cases)}] {case.name}", end="", file=sys.stderr, flush=True)
            start = time.monotonic()
            sample_ms = arguments.sample_ms or case.sample_ms
            case = replace(case, rounds=arguments.rounds or case.rounds, sample_ms=sample_ms,
                           phases=math.ceil(case.phases * sample_ms / case.sample_ms))
            blanks = [Sample(description, len(machine.cpus), case.name, name) for name in names]
            if case.phases:
                new = sweep.run(machine, case, blanks, sweep_jvms)
                print(f" {case.title}: {sweep_report.brief(case, new)}", end="", file=sys.stderr)
            else:
                new = Race(machine, case).run(blanks)
            found += new
            print(f" ({time.monotonic() - start:.1f} s)", file=sys.stderr)
    except KeyboardInterrupt:
        print(" interrupted", file=sys.stderr)
    finally:
        for runner in sweep_jvms.values():
            runner.abandon()
    return found


def report(known: dict[str, list[Case]], found: list[Sample], output: Path) -> None:
    machine = found[0].machine
    text = f"# Benchmark\n\nMedians on {machine}. A speed-up is the rival's median over ours.\n\n"
    all_rows = []
    for name, cases in known.items():
        if name == "sweep":
            section, svgs = sweep_report.report(cases, found)
        elif name == "scaling":
            section, svgs = scaling.report(cases, found)
        else:
            rows = [row for case in cases for row in results.rows(case, found)]
            all_rows += rows
            complete = len({row.case.name for row in rows}) == len(cases)
            section = tables.suite(name, rows, complete) if rows else ""
            svgs = {name: svg} if (svg := charts.chart(rows, machine)) else {}
        text += section
        for stem, svg in svgs.items():
            (output / f"{stem}.svg").write_text(svg, encoding="utf-8")
    text += tables.summary(all_rows, found)
    (output / "report.md").write_text(text, encoding="utf-8")
    print(text, end="")
    print(f"The tables, samples and charts are in {output}", file=sys.stderr)


def plan(arguments: argparse.Namespace, earlier: list[Sample]) -> dict[str, list[Case]]:
    """Every suite's cases, for the machine, seeds and builds of this run or the earlier one."""
    cpus = earlier[0].cpus if earlier else len(os.sched_getaffinity(0))
    if cpus < 2:
        raise ValueError("the benchmark needs two CPUs or more")
    builds = [name for name, _ in arguments.library]
    builds += [s.contender.partition("@")[2] for s in earlier]
    builds = sorted(set(filter(None, builds)))
    named = workloads.seeds_in([s.case for s in earlier])
    known = suites(cpus, arguments.seeds or named or DEFAULT_SEEDS)
    if not arguments.contenders and not earlier:
        known["sweep"] = [replace(case, also=workloads.USUAL) for case in known["sweep"]]
    if not (arguments.cases or arguments.list or earlier) and cpus < SCALING_CPUS:
        del known["scaling"]
    return {suite: [case.with_builds(builds) for case in cases] for suite, cases in known.items()}


def main(arguments: argparse.Namespace) -> int:
    earlier = samples.read(arguments.from_csv) if arguments.from_csv else []
    known = plan(arguments, earlier)
    suite_of = {case.name: (suite,) for suite, cases in known.items() for case in cases}
    chosen = select(arguments.cases or (["sweep"] if arguments.seeds else []), suite_of, "case")
    wanted = select([arguments.contenders or ""], {name: () for name in CONTENDERS}, "contender")
    racing = [case for cases in known.values() for case in cases
              if case.name in chosen and wanted.intersection(case.contenders)]
    if arguments.list:
        for case in racing:
            print(f"{suite_of[case.name][0]:10} {case.name:27} {case.title}:", *case.contenders)
        return 0

    output = arguments.output or arguments.build / "bench"
    output.mkdir(parents=True, exist_ok=True)
    if earlier:
        wanted |= {find(name).bare for name in wanted}
        found = [s for s in earlier if s.case in chosen and base(s.contender) in wanted]
    else:
        found = run(arguments, racing, wanted)
    if not found:
        raise ValueError("there are no samples of those contenders in those cases")
    if not earlier:
        samples.write(output / "samples.csv", found)
    report(known, found, output)
    return int(any(sample.note.startswith("FAILED") for sample in found))


if __name__ == "__main__":
    try:
        sys.exit(main(parse_arguments()))
    except (OSError, ValueError) as error:
        sys.exit(f"bench: {error}")
