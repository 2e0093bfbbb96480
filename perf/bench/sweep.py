"""Races one of the sweep's workloads in little time, and looks again at a suspected loss."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass, replace
from statistics import median

from .case import MS, Case
from .contenders import PEERS, find, in_order, is_ours
from .race import Race, start_jvm
from .runner import Failure, Machine, Runner
from .samples import Sample, by_contender

# The targets: our speed over pthread's and the best peer's at worst, and the best's on average.
WORST_PTHREAD, WORST_PEER, MEAN_PEER = 0.95, 0.85, 1.2
# The repeat has this many more rounds than the first look.
MORE_ROUNDS = 4
# A sample is cut short at this multiple of the fastest so far, and before there is one, at this
# multiple of what it should take. It always has this long, as a tick of the kernel's is 4 ms.
CUT_AT, FIRST_CUT_AT, MIN_CUT_MS = 2, 4, 12
# A peer is plainly behind another contender if its best sample took this multiple of the other's
# median. One sample proves less than several.
BEHIND_ONCE, BEHIND = 2.5, 1.25


@dataclass(frozen=True)
class Outcome:
    """One of ours on one workload. Times are medians, in nanoseconds per phase."""

    case: Case
    subject: str
    wall: dict[str, float]
    cpu: dict[str, float]
    repeated: bool

    @property
    def best_peer(self) -> str:
        return min((name for name in self.wall if name in PEERS), key=self.wall.__getitem__)

    def speedup(self, rival: str) -> float | None:
        return self.wall[rival] / self.wall[self.subject] if rival in self.wall else None

    @property
    def margin(self) -> float:
        """Below 1 if it misses either worst-case target."""
        return min((self.speedup(rival) or math.inf) / target
                   for rival, target in (("pthread", WORST_PTHREAD), (self.best_peer, WORST_PEER)))


def outcomes(case: Case, samples: list[Sample]) -> list[Outcome]:
    """From the repeat, if there was one. Empty without a peer to compare with."""
    timed = [sample for sample in samples if sample.case == case.name and sample.phases]
    repeat = by_contender(sample for sample in timed if sample.repeat)
    groups = repeat or by_contender(timed)
    if not any(name in PEERS for name in groups):
        return []
    wall = {name: median(s.wall_ns for s in group) for name, group in groups.items()}
    cpu = {name: median(s.cpu_ns for s in group) for name, group in groups.items()}
    return [Outcome(case, name, wall, cpu, bool(repeat))
            for name in in_order(groups) if is_ours(name)]


def plainly_behind(samples: list[Sample]) -> set[str]:
    """The peers that cannot be the best. pthread has a target of its own, so it stays in unless
    it is also plainly behind all of ours."""
    times = {name: [s.wall_ns for s in group]
             for name, group in by_contender(s for s in samples if s.phases).items()}
    best_peer = min((median(times[name]) for name in times if name in PEERS), default=0)
    worst_ours = max((median(times[name]) for name in times if is_ours(name)), default=0)
    return {name for name in times if name in PEERS
            if min(times[name]) > (BEHIND if len(times[name]) > 1 else BEHIND_ONCE)
            * max(best_peer, worst_ours if name == "pthread" else 0)}


def _race(machine: Machine, case: Case, blanks: list[Sample],
          jvms: dict[str, Runner]) -> list[Sample]:
    cut_ms, fastest_ms = FIRST_CUT_AT * case.sample_ms, math.inf
    with Race(machine, case, jvms) as race:
        race.enter(blanks)
        for number in range(case.rounds):
            for blank in race.shuffled(number):
                if sample := race.sample(blank, number, max(cut_ms, MIN_CUT_MS)):
                    fastest_ms = min(fastest_ms, sample.wall_ns * case.phases / MS)
                    cut_ms = min(FIRST_CUT_AT * case.sample_ms, CUT_AT * fastest_ms)
            behind = plainly_behind(race.samples())
            race.racing = [blank for blank in race.racing if blank.contender not in behind]
    return race.samples()


def _start_jvms(machine: Machine, case: Case, blanks: list[Sample],
                jvms: dict[str, Runner]) -> None:
    """One JVM serves the whole sweep. It warms up both spinning and parking."""
    for contender in (find(blank.contender) for blank in blanks):
        if contender.java and contender.name not in jvms and machine.has(contender):
            with contextlib.suppress(Failure):  # the race then tries, and reports it
                jvms[contender.name] = start_jvm(machine, case, contender,
                                                 [2, 4 * len(machine.cpus), 2])


def run(machine: Machine, case: Case, blanks: list[Sample],
        jvms: dict[str, Runner]) -> list[Sample]:
    """`jvms` is kept from one workload to the next, and the caller ends them."""
    _start_jvms(machine, case, blanks, jvms)
    first = _race(machine, case, blanks, jvms)
    if all(outcome.margin >= 1 for outcome in outcomes(case, first)):
        return first
    out = (plainly_behind(first) - {"pthread"}) | {s.contender for s in first if s.note}
    again = [replace(blank, repeat=1) for blank in blanks if blank.contender not in out]
    return first + _race(machine, replace(case, rounds=case.rounds + MORE_ROUNDS), again, jvms)
