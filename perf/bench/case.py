"""What a case is made of. The cases themselves are in suites.py."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from .contenders import find, in_order, on_builds

Metric = Literal["wall", "overhead", "cpu"]
# In the order of harness/board.h, which explains them.
Placement = Literal["free", "pinned", "one-cpu", "stacked", "until-apart"]

US = 1_000
MS = 1_000_000

# "Within 15% of the floor" excuses a target that no barrier could meet.
FLOOR_MARGIN = 1.15


@dataclass(frozen=True)
class Neighbours:
    """Other programs, each pinned to a CPU, that compute and sleep in turn."""

    share: float = 1  # of the CPUs
    busy: int = MS
    idle: int = 0


@dataclass(frozen=True)
class Quota:
    """A cgroup's limit, as a share of the CPUs that the threads could keep busy."""

    share: float
    later: float | None = None  # what it becomes in the course of each sample


@dataclass(frozen=True)
class Load:
    """What goes on between barriers. Times are in nanoseconds."""

    work: int = 100
    imbalance: float = 0  # each share of work is off by up to this fraction, either way
    late: int = 0  # extra work for one party
    rotates: bool = False  # whether the parties take turns at being late
    ramp: int = 0  # extra work that grows from none for the first party to this for the last
    burst: int = 0  # extra work that each party has at random, in one phase of `burst_every`
    burst_every: int = 1
    slowdown: float = 1  # work takes this many times as long on the first CPU
    neighbours: Neighbours | None = None


@dataclass(frozen=True)
class Target:
    """Each of `subjects` is to be `speedup` times as fast as the best of `rivals`."""

    text: str
    subjects: tuple[str, ...]
    rivals: tuple[str, ...]
    speedup: float | None  # None: the ratio is only reported
    floor: str = ""  # coming within FLOOR_MARGIN of this contender meets the target too
    metric: Metric | None = None  # if not the case's
    limit: float | None = None  # nanoseconds that the subject must keep within, whatever its rivals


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
    phases: int = 0  # if set, a sample is this many phases, and `sample_ms` what they should take
    quota: Quota | None = None

    @property
    def fresh(self) -> bool:
        """Whether each sample has new threads, which the kernel places."""
        return self.placement not in ("pinned", "one-cpu")

    def with_builds(self, builds: list[str]) -> Case:
        """The same case, with each of our contenders again on each of these other builds."""
        targets = tuple(replace(target, subjects=on_builds(target.subjects, builds))
                        for target in self.targets)
        return replace(self, targets=targets, also=on_builds(self.also, builds))

    @property
    def contenders(self) -> list[str]:
        """All who race, in the order of CONTENDERS."""
        names = set(self.also)
        for target in self.targets:
            names.update(target.subjects, target.rivals, [target.floor] if target.floor else [])
        if self.metric == "overhead":
            names.update([find(name).bare for name in names])
        return in_order(names)


def duration(ns: float) -> str:
    """A time to three figures, such as "23.4 us"."""
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if ns >= size * 0.9995:
            return f"{ns / size:.3g} {unit}"
    return f"{ns:.0f} ns"
