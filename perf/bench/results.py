"""From samples to medians, ratios and verdicts."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import geometric_mean, median

from . import regimes
from .case import FLOOR_MARGIN, Case, Metric, Target, duration
from .contenders import find
from .samples import Sample, by_contender

# With fewer samples than this in a regime, a contender is given its median over all of them.
MIN_SAMPLES = 3


@dataclass(frozen=True)
class Verdict:
    ratio: float  # above 1 if the subject is the faster
    met: bool | None  # None if nothing is asked
    by_floor: bool


@dataclass(frozen=True)
class Row:
    """One case in one regime."""

    case: Case
    regime: str  # empty if the case has only one
    samples: dict[str, list[Sample]]
    borrowed: frozenset[str]  # contenders whose samples are from any regime

    @property
    def title(self) -> str:
        return f"{self.case.title} ({self.regime})" if self.regime else self.case.title

    def value(self, name: str, metric: Metric | None = None) -> float | None:
        """A contender's median, in nanoseconds per phase."""
        metric = metric or self.case.metric
        if name not in self.samples:
            return None
        if metric == "overhead":
            wall, bare = self.value(name, "wall"), self.value(find(name).bare, "wall")
            return max(wall - bare, 1) if wall and bare else None
        return median(s.cpu_ns if metric == "cpu" else s.wall_ns for s in self.samples[name])

    def best(self, target: Target) -> tuple[float, str] | None:
        values = ((self.value(name, target.metric), name) for name in target.rivals)
        return min(((value, name) for value, name in values if value), default=None)

    def verdict(self, target: Target, subject: str) -> Verdict | None:
        ours, best = self.value(subject, target.metric), self.best(target)
        if not ours or not best:
            return None
        ratio = best[0] / ours
        if target.limit is not None:
            return Verdict(ratio, ours <= target.limit, False)
        if target.speedup is None:
            return Verdict(ratio, None, False)
        floor = self.value(target.floor, target.metric) or 0
        by_floor = ratio < target.speedup and ours <= FLOOR_MARGIN * floor
        return Verdict(ratio, ratio >= target.speedup or by_floor, by_floor)


def rows(case: Case, samples: list[Sample]) -> list[Row]:
    samples = [sample for sample in samples if sample.case == case.name and sample.phases]
    everything = by_contender(samples)
    found = []
    for regime in regimes.split(samples):
        own = {name: group for name, group in by_contender(regime).items()
               if len(group) >= MIN_SAMPLES}
        borrowed = frozenset(everything) - frozenset(own)
        if 4 * len(borrowed) <= len(everything):
            apart = duration(median(map(regimes.latency, regime)))
            found.append(Row(case, f"CPUs {apart} apart", {**everything, **own}, borrowed))
    if not found and samples:
        found.append(Row(case, "", everything, frozenset()))
    return found


def mean_speedup(table: list[Row], subject: str, peer: str) -> float | None:
    """The geometric mean over cases, each of which counts once however many regimes it has."""
    ratios: dict[str, list[float]] = {}
    for row in table:
        ours, theirs = row.value(subject), row.value(peer)
        if not ours or not theirs:
            return None
        ratios.setdefault(row.case.name, []).append(theirs / ours)
    return geometric_mean(map(geometric_mean, ratios.values()))
