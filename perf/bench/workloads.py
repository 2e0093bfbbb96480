"""The sweep's random workloads. Each follows from its seed alone, and has a one-line title.

Only the number of phases depends on the machine: it is what should fill the run's length.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from .case import MS, US, Case, Load, Neighbours, Quota, duration
from .contenders import PEERS

T = TypeVar("T")

USUAL = ("phaser", *PEERS)
ON_REQUEST = ("next", "drop-in", "c++")
ROUNDS = 3

MAX_THREADS, MIN_WORK, MAX_WORK = 64, 100, 5 * MS
# Long phases get fewer threads, to keep the sum of a phase's work near this.
MAX_PHASE_WORK = 15 * MS
MIN_PHASES = 3
SHORT_MS, LONG_MS, QUOTA_MS = (2, 10), (16, 60), (50, 80)
# A guess at what a barrier adds: to a phase, and for each further thread that shares a CPU.
BARRIER_NS, SWITCH_NS = 300, 2000


class Dice:
    """Built on random() alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int) -> None:
        self._next = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self._next() < probability

    def pick(self, *choices: T) -> T:
        return choices[int(self._next() * len(choices))]

    def between(self, low: float, high: float) -> int:
        """Evenly on a logarithmic scale, to two figures."""
        return round(float(f"{low * (high / low) ** self._next():.2g}"))


def _shape(dice: Dice, work: int) -> tuple[Load, str]:
    times = dice.pick(2, 3, 5)
    extra, every = (times - 1) * work, dice.pick(4, 16, 64)
    jitter = dice.pick(0.1, 0.5)
    return dice.pick(
        (Load(work), "even"),
        (Load(work, imbalance=jitter), f"even within {jitter:.0%}"),
        (Load(work, late=extra), f"skewed, one thread {times}x"),
        (Load(work, ramp=extra), f"skewed, rising to {times}x"),
        (Load(work, late=extra, rotates=True), f"rotating {times}x"),
        (Load(work, burst=every * work, burst_every=every),
         f"bursty, {every + 1}x in 1 of {every}"))


def _neighbours(dice: Dice) -> tuple[Neighbours, str]:
    share, where = dice.pick((1, "every CPU"), (0.5, "half the CPUs"))
    if dice.chance(0.5):
        return Neighbours(share), f"steady neighbours on {where}"
    busy = dice.pick(200 * US, 2 * MS, 5 * MS)
    idle = busy * dice.pick(1, 3)
    return (Neighbours(share, busy, idle),
            f"neighbours for {duration(busy)} in {duration(busy + idle)} on {where}")


def _quota(dice: Dice) -> tuple[Quota, str]:
    tight = dice.pick(0.25, 0.5, 0.75)
    quota = dice.pick(Quota(tight), Quota(tight), Quota(1, tight), Quota(tight, 1))
    return quota, f"quota {quota.share:.0%}" + (f" then {quota.later:.0%}" if quota.later else "")


def _phase_ns(case: Case, cpus: int) -> float:
    """Roughly what a phase takes with a good barrier."""
    load, parties = case.load, case.threads // case.teams
    each = load.work + load.late / parties + load.ramp / 2 + load.burst / load.burst_every
    longest = load.work + load.late + load.ramp + load.burst * min(1, parties / load.burst_every)
    crowd = math.ceil(case.threads / cpus)
    ns = max(longest, each * crowd) + BARRIER_NS + SWITCH_NS * (crowd - 1)
    ns *= (1 + load.slowdown) / 2
    if load.neighbours:
        ns *= 1 + load.neighbours.busy / (load.neighbours.busy + load.neighbours.idle)
    if case.quota:
        ns /= (case.quota.share + (case.quota.later or case.quota.share)) / 2
    return ns


def workload(seed: int, cpus: int) -> Case:
    dice = Dice(seed)
    teams = dice.pick(2, 3, 4) if dice.chance(0.15) else 1
    # The range overshoots at both ends, since 2 and the most are sizes that programs choose.
    parties = min(dice.between(1.4, 1.25 * MAX_THREADS / teams), MAX_THREADS // teams)
    work = dice.between(MIN_WORK, MAX_WORK)
    parties = max(2, min(parties, MAX_PHASE_WORK // work // teams))
    threads = teams * parties
    load, shape = _shape(dice, work)
    words = [f"{teams} teams of {parties}" if teams > 1 else f"{threads} threads",
             f"{duration(work)} {shape}"]
    case = Case(f"sweep-{seed}", "", threads, (), teams=teams, rounds=ROUNDS,
                also=USUAL + (ON_REQUEST if teams == 1 else ON_REQUEST[1:]))
    length_ms = dice.between(*dice.pick(SHORT_MS, LONG_MS))
    if dice.chance(0.3):
        kind, text = _neighbours(dice)
        load, length_ms = replace(load, neighbours=kind), max(length_ms, LONG_MS[0])
        words.append(text)
    if dice.chance(0.15):
        load = replace(load, slowdown=dice.pick(1.5, 2, 3))
        words.append(f"one CPU {load.slowdown:g}x slower")
    if dice.chance(0.15):
        case = replace(case, placement="stacked")
        words.append("start on one CPU")
    if dice.chance(0.12):
        quota, text = _quota(dice)
        case, length_ms = replace(case, quota=quota), dice.between(*QUOTA_MS)
        words.append(text)
    words.append("long run" if length_ms > SHORT_MS[1] else "short run")
    case = replace(case, load=load, title="; ".join(words))
    phase_ns = _phase_ns(case, cpus)
    phases = max(MIN_PHASES, round(length_ms * MS / phase_ns))
    return replace(case, phases=phases, sample_ms=phases * phase_ns / MS)


def seeds_in(case_names: Iterable[str]) -> list[int]:
    return [int(name.removeprefix("sweep-")) for name in dict.fromkeys(case_names)
            if name.startswith("sweep-")]
