"""Runs one case: each round gives every contender one sample, in a shuffled order."""

from __future__ import annotations

import contextlib
import random
import signal
import time
from dataclasses import replace

from .case import Case, Load
from .contenders import CONTENDERS, Contender
from .runner import Failure, Machine, Runner, neighbours
from .samples import Sample

# Each sample warms up for this share of its length, within this limit.
WARM_SHARE, WARM_MAX_MS = 0.25, 40
# Where a barrier lands in physical memory changes its latency, so runners that start quickly are
# replaced after this many rounds.
ROUNDS_PER_PROCESS = 8
# A JVM is warm after this many arrivals and this long, for its compiler to finish; or at the limit.
JIT_ARRIVALS, JIT_MIN_S, JIT_MAX_S = 50_000, 0.25, 1.5


class Race:
    def __init__(self, machine: Machine, case: Case) -> None:
        self._machine, self._case = machine, case
        self._runners: dict[str, Runner] = {}
        self._busy: list[Runner] = []

    def _set_neighbours(self, load: Load) -> None:
        for runner in self._busy:
            runner.process.send_signal(signal.SIGCONT if load.neighbours else signal.SIGSTOP)

    def _start(self, contender: Contender) -> None:
        """Leaves the runner warm, and its threads not yet moved onto one CPU."""
        case = self._case
        self._set_neighbours(Load())
        runner = self._runners[contender.name] = Runner(self._machine, case, contender)
        placement = "free" if case.placement == "one-cpu" else case.placement
        runner.sample(placement, (0, 0.5, 0), Load())
        start, arrivals = time.monotonic(), 0
        while contender.java:
            arrivals += int(runner.sample(placement, (0, 25, 0), Load())[0]) * case.threads
            if time.monotonic() - start > (JIT_MIN_S if arrivals > JIT_ARRIVALS else JIT_MAX_S):
                runner.sample(case.placement, (0, 25, 0), case.load)
                break

    def _sample(self, blank: Sample, number: int) -> Sample:
        case, contender = self._case, CONTENDERS[blank.contender]
        runner = self._runners.get(contender.name)
        if runner is None:
            self._start(contender)
            runner = self._runners[contender.name]
        warm = min(case.sample_ms * WARM_SHARE, WARM_MAX_MS)
        if case.before:
            self._set_neighbours(case.before)
            runner.sample(case.placement, (0, 2 * case.sample_ms, 0), case.before)
            warm = 0
        self._set_neighbours(case.load)
        legs = warm, case.sample_ms, case.sample_ms if case.percentiles else 0
        phases, wall, cpu, before, after, *histogram = runner.sample(case.placement, legs,
                                                                     case.load, number)
        cheap = case.placement == "pinned" and not (contender.java or contender.mpi_level)
        if number + 1 == case.rounds or cheap and (number + 1) % ROUNDS_PER_PROCESS == 0:
            self._runners.pop(contender.name).close()
        return replace(blank, round=number, phases=int(phases), wall_ns=float(wall),
                       cpu_ns=float(cpu), latency_before_ns=float(before),
                       latency_after_ns=float(after), histogram="".join(histogram).strip())

    def _abandon_all(self) -> None:
        for runner in self._runners.values():
            runner.abandon()

    def run(self, blanks: list[Sample]) -> list[Sample]:
        """Races the contenders that `blanks` name. One that fails keeps only a note."""
        case = self._case
        results: dict[Sample, list[Sample]] = {}
        racing = []
        for blank in blanks:
            contender = CONTENDERS[blank.contender]
            if self._machine.has(contender):
                racing.append(blank)
            else:
                why = f"needs {contender.needs}" if contender.needs else "not built"
                results[blank] = [replace(blank, note=f"skipped: {why}")]
        with contextlib.ExitStack() as stack:
            stack.callback(self._abandon_all)
            if (case.before or case.load).neighbours:
                self._busy = stack.enter_context(neighbours(self._machine, CONTENDERS["bare"]))
            for number in range(case.rounds):
                for blank in random.Random(number).sample(racing, len(racing)):
                    try:
                        results.setdefault(blank, []).append(self._sample(blank, number))
                    except Failure as failure:
                        results[blank] = [replace(blank, note=f"FAILED: {failure}")]
                        racing.remove(blank)
                        if blank.contender in self._runners:
                            self._runners.pop(blank.contender).abandon()
        return [sample for blank in blanks for sample in results[blank]]
