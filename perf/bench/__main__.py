"""Races libphaser against other barriers, and writes tables, a CSV file and charts."""

from __future__ import annotations

import argparse
import os
import platform
import re
import signal
import sys
import time
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from . import charts, results, samples, tables
from .case import Case
from .contenders import CONTENDERS
from .race import Race
from .runner import Machine
from .samples import Sample
from .suites import suites


def positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    return int(positive(str(int(text))))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="SUITE|CASE",
        help="headline, features, processes, or cases such as 'allreduce-*' (default: all)")
    add("-c", "--contenders", metavar="A,B", help="only these, such as 'phaser,ck-*'")
    add("-r", "--rounds", type=count, metavar="N", help="samples of each contender in each case")
    add("-t", "--sample-ms", type=positive, metavar="MS", help="the length of a sample")
    add("-o", "--output", type=Path, metavar="DIR", help="for the files (default: BUILD/bench)")
    add("--from-csv", type=Path, metavar="FILE", help="run nothing: report on an earlier run")
    add("--list", action="store_true", help="list the cases and their contenders")
    add("--build", type=Path, default=Path(__file__).parents[2] / "build" / "release",
        metavar="BUILD", help="use the runners in this build directory, as they are")
    return parser.parse_intermixed_args()


def select(patterns: list[str], names: dict[str, tuple[str, ...]], what: str) -> set[str]:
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
    machine = Machine.measure(arguments.build.resolve())
    description = describe_machine(len(machine.cpus))
    found: list[Sample] = []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for number, case in enumerate(cases, 1):
            names = [name for name in case.contenders if name in wanted]
            if case.metric == "overhead":
                names = list(dict.fromkeys(names + [CONTENDERS[name].bare for name in names]))
            print(f"[{number}/{len(cases)}] {case.name}", end="", file=sys.stderr, flush=True)
            start = time.monotonic()
            case = replace(case, rounds=arguments.rounds or case.rounds,
                           sample_ms=arguments.sample_ms or case.sample_ms)
            found += Race(machine, case).run(
                [Sample(description, len(machine.cpus), case.name, name) for name in names])
            print(f" ({time.monotonic() - start:.1f} s)", file=sys.stderr)
    except KeyboardInterrupt:
        print(" interrupted", file=sys.stderr)
    return found


def report(found: list[Sample], output: Path) -> None:
    machine = found[0].machine
    text = f"# Benchmark\n\nMedians on {machine}. A speed-up is the rival's median over ours.\n\n"
    all_rows = []
    for name, cases in suites(found[0].cpus).items():
        rows = [row for case in cases for row in results.rows(case, found)]
        all_rows += rows
        if rows:
            text += tables.suite(name, rows, len({row.case.name for row in rows}) == len(cases))
        if svg := charts.chart(rows, machine):
            (output / f"{name}.svg").write_text(svg, encoding="utf-8")
    text += tables.summary(all_rows, found)
    (output / "report.md").write_text(text, encoding="utf-8")
    print(text, end="")
    print(f"The tables, samples and charts are in {output}", file=sys.stderr)


def main(arguments: argparse.Namespace) -> int:
    earlier = samples.read(arguments.from_csv) if arguments.from_csv else None
    cpus = earlier[0].cpus if earlier else len(os.sched_getaffinity(0))
    if cpus < 2:
        raise ValueError("the benchmark needs two CPUs or more")
    known = [(suite, case) for suite, cases in suites(cpus).items() for case in cases]
    chosen = select(arguments.cases, {case.name: (suite,) for suite, case in known}, "case")
    wanted = select([arguments.contenders or ""], {name: () for name in CONTENDERS}, "contender")
    known = [(suite, case) for suite, case in known
             if case.name in chosen and wanted.intersection(case.contenders)]
    if arguments.list:
        for suite, case in known:
            print(f"{suite:10} {case.name:27} {case.title}: {' '.join(case.contenders)}")
        return 0

    output = arguments.output or arguments.build / "bench"
    output.mkdir(parents=True, exist_ok=True)
    if earlier:
        wanted |= {CONTENDERS[name].bare for name in wanted}
        found = [s for s in earlier if s.case in chosen and s.contender in wanted]
    else:
        found = run(arguments, [case for _, case in known], wanted)
    if not found:
        raise ValueError("there are no samples of those contenders in those cases")
    if not earlier:
        samples.write(output / "samples.csv", found)
    report(found, output)
    return int(any(sample.note.startswith("FAILED") for sample in found))


if __name__ == "__main__":
    try:
        sys.exit(main(parse_arguments()))
    except (OSError, ValueError) as error:
        sys.exit(f"bench: {error}")
