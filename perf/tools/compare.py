#!/usr/bin/env python3
"""Runs commands under perf stat, and compares what their waiting costs.

  phaser-compare './solver 8' 'PHASER_WAIT_POLICY=passive ./solver 8'
  phaser-compare './legacy 8' 'phaser-run ./legacy 8'

The table goes to standard output, and the commands' own output to standard error.
"""

from __future__ import annotations

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from command import Failure, Installation, run_in_source_tree
from perf_runner import existing_file, gist, perf, workload

EVENTS = {
    "duration_time": "elapsed ms",
    "task-clock": "CPU ms",
    "context-switches": "context switches",
    "syscalls:sys_enter_futex": "futex calls",
    "syscalls:sys_enter_sched_yield": "yields",
    "cycles": "cycles",
    "cache-misses": "cache misses",
}
TIMES = ("duration_time", "task-clock")
# Turns death by a signal, which perf stat reports as success, into an exit status.
SHELL = ["--", "sh", "-c", '"$@"; exit $?', "sh"]
PRIVILEGE = "no permission; it needs root, or a lower kernel.perf_event_paranoid"


@dataclass
class Column:
    title: str
    words: list[str]
    runs: list[dict[str, float]] = field(default_factory=list)

    def median(self, event: str) -> float | None:
        values = [run[event] for run in self.runs if event in run]
        return statistics.median(values) if values else None


def parse_counts(text: str) -> dict[str, float]:
    """Reads perf stat's -x output. A machine with two kinds of core has a line for each."""
    counts: dict[str, float] = {}
    for line in text.splitlines():
        value, unit, name, *_ = *line.split(";"), "", ""
        for event in EVENTS:
            if event in name and value[:1].isdigit():
                scale = 1e-6 if event in TIMES and unit != "msec" else 1
                counts[event] = counts.get(event, 0) + float(value.replace(",", ".")) * scale
    return counts


def try_event(event: str) -> tuple[bool, str]:
    """Whether the event can be counted, and what the user should know about it."""
    both = ",".join(TIMES)  # alone, duration_time makes perf watch the whole machine
    trial = perf("stat", "-x;", "-e", both if event in TIMES else event, "--", "true")
    if trial.returncode != 0:
        if not any(word in trial.stderr.lower() for word in ("permission", "paranoid", "access")):
            return False, f"perf says: {gist(trial.stderr)}"
        tracefs = ", and access to /sys/kernel/tracing" if ":" in event else ""
        return False, PRIVILEGE + tracefs
    if event not in parse_counts(trial.stderr):
        return False, "this machine has no such counter"
    # Without privilege perf leaves out the kernel, and so counts every switch as none.
    if event not in TIMES and (":u;" in trial.stderr or "/u;" in trial.stderr):
        if event == "context-switches" or ":" in event:
            return False, PRIVILEGE
        return True, f"user space only: for the kernel's share there is {PRIVILEGE}"
    return True, ""


def measure(column: Column, events: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "counts")
        command = ["perf", "stat", "-x;", "-o", str(output), "-e", ",".join(events)]
        command += SHELL + column.words
        status = subprocess.run(command, stdout=sys.stderr, check=False).returncode
        if status != 0:
            raise Failure(f"{column.title} ended with status {status}, so nothing is compared")
        column.runs.append(parse_counts(output.read_text()))


def cell(event: str, value: float | None, first: float | None) -> str:
    if value is None:
        return "not counted"
    figure = f"{value:,.1f}" if event in TIMES else f"{value:,.0f}"
    return f"{figure} ({value / first:.2f}x)" if first else figure


def print_table(columns: list[Column], events: list[str]) -> None:
    for number, column in enumerate(columns, 1):
        print(f"{number}: {column.title}")
    rows = [[f"median of {len(columns[0].runs)}", *(str(i + 1) for i in range(len(columns)))]]
    for event in events:
        first, *others = (column.median(event) for column in columns)
        rows.append([EVENTS[event], cell(event, first, None)])
        rows[-1] += [cell(event, value, first) for value in others]
    widths = [max(map(len, cells)) for cells in zip(*rows)]
    print()
    for label, *cells in rows:
        print(label.ljust(widths[0]), *(c.rjust(w + 2) for c, w in zip(cells, widths[1:])))


def plan(commands: list[str], preload: Path | None) -> list[Column]:
    columns = []
    for command in commands:
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise Failure(f"cannot read the command {command!r}: {error}") from error
        if not words:
            raise Failure("a command is empty")
        columns.append(Column(command, workload(words, None)))
        if preload:
            columns.append(Column(f"{command}, with {preload.name}", workload(words, preload)))
    return columns


def main(_: Installation) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("commands", nargs="+", metavar="COMMAND", help="quoted as one argument")
    parser.add_argument("--preload", metavar="LIBRARY", help="run each without and with this")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="runs of each (3)")
    options = parser.parse_args()
    if options.repeat < 1:
        parser.error("--repeat needs at least 1")
    columns = plan(options.commands, existing_file(options.preload) if options.preload else None)

    trials = {event: try_event(event) for event in EVENTS}
    events = [event for event, (works, _) in trials.items() if works]
    if not events:
        raise Failure(f"perf can count nothing here: {trials['task-clock'][1]}")
    for _round in range(options.repeat):  # in turn, so that a drifting machine affects all alike
        for column in columns:
            measure(column, events)
    print_table(columns, events)
    for event, (works, remark) in trials.items():
        if remark:
            print(f"{EVENTS[event]}: {'' if works else 'not counted: '}{remark}")
    return 0


if __name__ == "__main__":
    run_in_source_tree("compare")
