"""The raw results and their CSV file, from which every table and chart is made."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path


@dataclass(frozen=True)
class Sample:
    """One timed run of one contender, or with no phases, a note on why there is none."""

    machine: str
    cpus: int
    case: str
    contender: str
    round: int = 0
    phases: int = 0
    wall_ns: float = 0  # per phase
    cpu_ns: float = 0  # per phase, over all threads
    latency_before_ns: float = 0  # between the first two CPUs, if threads are pinned
    latency_after_ns: float = 0
    histogram: str = ""  # phase times, as "nanoseconds:count ..."
    note: str = ""
    repeat: int = 0  # 1 if it comes from the sweep's second look at a suspected loss


def by_contender(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    groups: dict[str, list[Sample]] = {}
    for sample in samples:
        groups.setdefault(sample.contender, []).append(sample)
    return groups


def write(path: Path, samples: Iterable[Sample]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(column.name for column in fields(Sample))
        writer.writerows(astuple(sample) for sample in samples)


def read(path: Path) -> list[Sample]:
    """Raises ValueError for a file that write() did not make."""
    parsers = {"str": str, "int": int, "float": float}
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    columns = fields(Sample)
    if (len(rows) < 2 or rows[0] != [column.name for column in columns]
            or any(len(row) != len(columns) for row in rows)):
        raise ValueError(f"{path} is not a CSV file of this benchmark")
    return [Sample(*(parsers[str(column.type)](cell) for column, cell in zip(columns, row)))
            for row in rows[1:]]


def percentile(samples: Iterable[Sample], fraction: float) -> float | None:
    """Over all traced phases. None unless at least one phase lies beyond it."""
    counts: Counter[int] = Counter()
    for sample in samples:
        for bucket in sample.histogram.split():
            ns, count = bucket.split(":")
            counts[int(ns)] += int(count)
    total, seen = sum(counts.values()), 0
    if total * (1 - fraction) >= 0.999:
        for time in sorted(counts):
            seen += counts[time]
            if seen >= total * fraction:
                return time
    return None
