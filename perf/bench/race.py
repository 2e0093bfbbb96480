"""Runs one case: each round gives every contender one sample, in a shuffled order."""

from __future__ import annotations

import contextlib
import random
import time
from dataclasses import replace

from .case import Case, Load
from .conditions import NO_CGROUP, Cgroup, neighbours
from .contenders import Contender, find
from .runner import Failure, Machine, Runner
from .samples import Sample

# A sample on pinned threads warms up for this share of its length, within this limit.
WARM_SHARE, WARM_MAX_MS = 0.25, 40
# Where a barrier lands in physical memory changes its latency, so runners that start quickly are
# replaced after this many rounds.
ROUNDS_PER_PROCESS = 8
# A JVM is warm after this many arrivals and this long, for its compiler to finish; or at the limit.
JIT_ARRIVALS, JIT_MIN_S, JIT_MAX_S = 50_000, 0.25, 1.5
# A quota that changes does so after this share of the time that the sample should take.
QUOTA_CHANGES_AT = 0.5


def _warm_up(runner: Runner, case: Case, length_ms: float) -> int:
    """Gives the number of phases."""
    return int(runner.sample("pinned" if case.placement == "pinned" else "free",
                             (0, length_ms, 0), Load())[0])


def start_jvm(machine: Machine, case: Case, contender: Contender, sizes: list[int]) -> Runner:
    """A JVM that is warm for teams of these sizes."""
    runner = Runner(machine, case, contender)
    try:
        for threads in sizes:
            start, arrivals = time.monotonic(), 0
            while time.monotonic() - start < (JIT_MIN_S if arrivals > JIT_ARRIVALS else JIT_MAX_S):
                runner.await_ready(threads, 1)
                arrivals += _warm_up(runner, case, 25) * threads
    except BaseException:
        runner.abandon()
        raise
    return runner


class Race:
    """Use run(), or else enter() and sample() inside a `with` block."""

    def __init__(self, machine: Machine, case: Case, jvms: dict[str, Runner] | None = None) -> None:
        """`jvms` are warm ones that outlive the race. One that fails is taken out."""
        self._machine, self._case = machine, case
        self._jvms = {} if jvms is None else jvms
        self._runners: dict[str, Runner] = {}
        self._results: dict[Sample, list[Sample]] = {}
        self._cgroup: Cgroup | None = None
        self._stack = contextlib.ExitStack()
        self.racing: list[Sample] = []  # a blank for each contender that is still in

    def __enter__(self) -> Race:
        return self

    def __exit__(self, *_: object) -> None:
        for runner in self._runners.values():
            runner.abandon()
        self._stack.close()

    def _limit(self, share: float) -> None:
        assert self._cgroup
        self._cgroup.limit(share * min(self._case.threads, len(self._machine.cpus)))

    def _make_cgroup(self) -> None:
        with contextlib.suppress(OSError):
            self._cgroup = Cgroup()
        if self._cgroup:
            self._stack.callback(self._cgroup.remove)
            for runner in self._jvms.values():
                self._stack.callback(self._cgroup.leave, runner.process.pid)
                self._cgroup.enter(runner.process.pid)

    def _why_skipped(self, contender: Contender) -> str:
        if not self._machine.has(contender):
            return f"skipped: needs {contender.needs}" if contender.needs else "skipped: not built"
        return NO_CGROUP if self._case.quota and not self._cgroup else ""

    def enter(self, blanks: list[Sample]) -> None:
        """Sets the case's conditions up for the contenders that `blanks` name."""
        case, machine = self._case, self._machine
        if case.quota:
            self._make_cgroup()
        for blank in blanks:
            contender = find(blank.contender)
            note = self._why_skipped(contender)
            self._results[blank] = [replace(blank, note=note)] if note else []
            if note:
                continue
            self.racing.append(blank)
            if contender.java and contender.name not in self._jvms:
                try:
                    self._runners[contender.name] = start_jvm(machine, case, contender,
                                                              [case.threads])
                except Failure as failure:
                    self.fail(blank, failure)
        self._stack.enter_context(neighbours(machine.build, machine.cpus, case.load.neighbours))

    def _ready_runner(self, contender: Contender, number: int) -> Runner:
        """For a fresh case it has no threads yet. Otherwise they are warm, and not on one CPU."""
        case = self._case
        runner = self._jvms.get(contender.name) or self._runners.get(contender.name)
        if runner and not case.fresh and number > 0:
            return runner
        if not runner:
            runner = Runner(self._machine, case, contender, self._cgroup)
            self._runners[contender.name] = runner
        runner.await_ready(case.threads, case.teams)
        if not case.fresh:
            _warm_up(runner, case, 25 if contender.java else 0.5)
        return runner

    def _measure(self, contender: Contender, number: int, length_ms: float) -> list[str]:
        case, quota = self._case, self._case.quota
        if quota:
            self._limit(quota.share)  # for a library that reads it as it starts
        runner = self._ready_runner(contender, number)
        if case.before:
            with neighbours(self._machine.build, self._machine.cpus, case.before.neighbours):
                runner.sample(case.placement, (0, 2 * length_ms, 0), case.before)
        if quota:
            self._limit(quota.share)  # starting the process is not to count against it
        warm_ms = 0 if case.fresh else min(length_ms * WARM_SHARE, WARM_MAX_MS)
        runner.order(case.placement, (warm_ms, length_ms, length_ms if case.percentiles else 0),
                     case.load, number, case.phases)
        if quota and quota.later:
            if not runner.speaks_within(QUOTA_CHANGES_AT * case.sample_ms / 1000):
                self._limit(quota.later)
        return runner.answer()

    def _is_spent(self, contender: Contender, number: int) -> bool:
        """Whether a runner ends after this round. Some check their barrier as they exit."""
        case = self._case
        if contender.name in self._jvms:
            return False
        if case.fresh and not contender.java:
            return True
        cheap = case.placement == "pinned" and not (contender.java or contender.mpi_level)
        return number + 1 == case.rounds or cheap and (number + 1) % ROUNDS_PER_PROCESS == 0

    def sample(self, blank: Sample, number: int, length_ms: float) -> Sample | None:
        """One that fails leaves the race, and keeps only a note."""
        contender = find(blank.contender)
        try:
            phases, wall, cpu, before, after, *histogram = self._measure(contender, number,
                                                                         length_ms)
            if self._is_spent(contender, number):
                self._runners.pop(contender.name).close()
        except Failure as failure:
            self.fail(blank, failure)
            return None
        sample = replace(blank, round=number, phases=int(phases), wall_ns=float(wall),
                         cpu_ns=float(cpu), latency_before_ns=float(before),
                         latency_after_ns=float(after), histogram="".join(histogram).strip())
        self._results[blank].append(sample)
        return sample

    def fail(self, blank: Sample, failure: Failure) -> None:
        self._results[blank] = [replace(blank, note=f"FAILED: {failure}")]
        self.racing.remove(blank)
        for runners in self._runners, self._jvms:
            if blank.contender in runners:
                runners.pop(blank.contender).abandon()

    def shuffled(self, number: int) -> list[Sample]:
        return random.Random(number).sample(self.racing, len(self.racing))

    def samples(self) -> list[Sample]:
        return [sample for group in self._results.values() for sample in group]

    def run(self, blanks: list[Sample]) -> list[Sample]:
        with self:
            self.enter(blanks)
            for number in range(self._case.rounds):
                for blank in self.shuffled(number):
                    self.sample(blank, number, self._case.sample_ms)
        return self.samples()
