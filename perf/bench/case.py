"""What a case is made of. The cases themselves are in suites.py."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .contenders import CONTENDERS

Metric = Literal["wall", "overhead", "cpu"]
Placement = Literal["free", "pinned", "one-cpu"]  # in the order of harness/board.h

US = 1_000
MS = 1_000_000

# "Within 15% of the floor" excuses a target that no barrier could meet.
FLOOR_MARGIN = 1.15


@dataclass(frozen=True)
class Load:
    """What goes on between barriers. Times are in nanoseconds."""

    work: int = 100
    imbalance: float = 0  # each share of work is off by up to this fraction, either way
    late: int = 0  # extra work for one party
    rotates: bool = False  # whether the parties take turns at being late
    neighbours: bool = False  # one busy process on each CPU


@dataclass(frozen=True)
class Target:
    """Each of `subjects` is to be `speedup` times as fast as the best of `rivals`."""

    text: str
    subjects: tuple[str, ...]
    rivals: tuple[str, ...]
    speedup: float | None  # None: the ratio is only reported
    floor: str = ""  # coming within FLOOR_MARGIN of this contender meets the target too
    metric: Metric | None = None  # if not the case's


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    threads: int  # in each process
    targets: tuple[Target, ...]
    load: Load = Load()
    before: Load | None = None  # runs just before each sample, to time the recovery from it
    metric: Metric = "wall"
    placement: Placement = "free"
    feature: str = "barrier"
    size: int = 1  # the feature's parameter
    teams: int = 1
    processes: int = 1
    cpus: int | None = None  # keeps the case to this many of the CPUs
    threads_of: dict[str, int] = field(default_factory=dict)  # exceptions to `threads`
    also: tuple[str, ...] = ()  # contenders that no target names
    percentiles: bool = False
    rounds: int = 9
    sample_ms: float = 20

    @property
    def contenders(self) -> list[str]:
        """All who race, in the order of CONTENDERS."""
        names = set(self.also)
        for target in self.targets:
            names.update(target.subjects, target.rivals, [target.floor] if target.floor else [])
        if self.metric == "overhead":
            names.update([CONTENDERS[name].bare for name in names])
        return [name for name in CONTENDERS if name in names]


def duration(ns: float) -> str:
    """A time to three figures, such as "23.4 us"."""
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if ns >= size * 0.9995:
            return f"{ns / size:.3g} {unit}"
    return f"{ns:.0f} ns"
