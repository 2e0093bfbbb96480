"""One contender's process, and the machine that it runs on. See harness/harness.h."""

from __future__ import annotations

import contextlib
import os
import resource
import select
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from .case import MS, Case, Load, Placement
from .conditions import Cgroup
from .contenders import Contender

# A runner that takes this much longer than its sample has hung.
PATIENCE_S = 60
# OpenMP keeps each thread's copy of a reduced array on its stack.
STACK_BYTES_PER_ELEMENT = 64
# Keeps Open MPI on this machine, and leaves placement to the harness. Other MPIs ignore it.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus": "1",
}


class Failure(Exception):
    """A runner exited, hung or found that its barrier did not hold."""


def cores_first(cpus: set[int]) -> list[int]:
    """One CPU of each core, and only then their SMT siblings."""
    seen: list[str] = []
    ranks = {}
    for cpu in sorted(cpus):
        core = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
        ranks[cpu] = seen.count(core)
        seen.append(core)
    return sorted(ranks, key=ranks.__getitem__)


@dataclass(frozen=True)
class Machine:
    build: Path
    cpus: list[int]
    steps_per_ns: float  # of the compute loop
    libraries: dict[str, Path] = field(default_factory=dict)  # other builds of libphaser.so

    @staticmethod
    def measure(build: Path, libraries: dict[str, Path] | None = None) -> Machine:
        speed = subprocess.check_output([build / "perf" / "bench_calibrate"])
        return Machine(build, cores_first(os.sched_getaffinity(0)), float(speed), libraries or {})

    def preloads(self, contender: Contender) -> list[Path]:
        """Another build brings its own drop-in, if one lies beside it."""
        library = self.libraries.get(contender.build)
        if not contender.preload:
            return [library] if library else []
        own = self.build / "lib" / contender.preload
        if not library:
            return [own]
        beside = library.with_name(contender.preload)
        return [beside if beside.exists() else own, library]

    def has(self, contender: Contender) -> bool:
        return ((self.build / "perf" / contender.file).exists()
                and (self.build / "lib" / contender.preload).exists()
                and (not contender.mpi_level or shutil.which("mpirun") is not None))


def _command(machine: Machine, case: Case, contender: Contender) -> list[str]:
    folder = machine.build / "perf"
    if contender.java:  # these options leave the JVM with no periodic work
        return ["java", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", str(folder), "Jdk",
                str(folder / "libbench_jdk.so")]
    program = str(folder / contender.file)
    if contender.mpi_level:
        return ["mpirun", "-n", str(case.processes), program, contender.mpi_level]
    return [program]


class Runner:
    """Its threads are created by the first order after await_ready(), and live until the next
    await_ready() or close(). Only a JVM can be made ready more than once."""

    def __init__(self, machine: Machine, case: Case, contender: Contender,
                 cgroup: Cgroup | None = None) -> None:
        self._java, self._has_threads, self._sample_s = contender.java, False, 0.0
        self._machine = machine
        self._board = tempfile.NamedTemporaryFile(dir="/dev/shm", prefix="phaser-")
        self._errors = tempfile.TemporaryFile()
        job = (contender.kind or contender.name, case.feature, case.processes,
               case.threads_of.get(contender.name, case.threads), case.teams, case.size,
               self._board.name)
        environment = {**OPEN_MPI, **os.environ, **dict(contender.environment),
                       "BENCH_JOB": " ".join(map(str, job))}
        if preloads := machine.preloads(contender):
            environment["LD_PRELOAD"] = ":".join(map(str, preloads))

        def confine() -> None:
            if cgroup:
                cgroup.enter(os.getpid())
            os.sched_setaffinity(0, machine.cpus[: case.cpus])
            stack, most = resource.getrlimit(resource.RLIMIT_STACK)
            if STACK_BYTES_PER_ELEMENT * case.size > max(stack, 1 << 20):
                resource.setrlimit(resource.RLIMIT_STACK,
                                   (STACK_BYTES_PER_ELEMENT * case.size, most))

        self.process = subprocess.Popen(
            _command(machine, case, contender), env=environment, preexec_fn=confine, bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors)

    def _send(self, *numbers: float) -> None:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # _receive() then says why it has gone
            self.process.stdin.write(" ".join(str(round(n)) for n in numbers).encode() + b"\n")

    def speaks_within(self, seconds: float) -> bool:
        return bool(select.select([self.process.stdout], [], [], seconds)[0])

    def _receive(self, keyword: bytes) -> list[str]:
        output, answer = self.process.stdout, b""
        assert output
        while not (keyword in answer and answer.endswith(b"\n")):
            if not self.speaks_within(PATIENCE_S + self._sample_s):
                self.process.terminate()
                raise Failure(self._complaint() or f"no answer in {PATIENCE_S} s")
            more = output.read(1 << 16)
            if not more:
                raise Failure(self._complaint() or f"exit status {self.process.wait()}")
            answer += more
        return answer.split(keyword)[-1].decode().split(maxsplit=5)

    def await_ready(self, threads: int, teams: int) -> None:
        """Only a JVM is told the size here: the others have it from their case."""
        if self._has_threads:
            self._send()
        if self._java:
            self._send(threads, teams)
        self._receive(b"ready")
        self._has_threads = True

    def order(self, placement: Placement, legs_ms: tuple[float, float, float], load: Load,
              seed: int = 0, phases: int = 0) -> None:
        """Starts a sample with these warm, timed and traced legs: see struct order."""
        steps = self._machine.steps_per_ns
        self._sample_s = sum(legs_ms) / 1000
        self._send(get_args(Placement).index(placement), *(ms * MS for ms in legs_ms), phases, seed,
                   load.work * steps, load.work * steps * load.imbalance, load.late * steps,
                   load.rotates, load.ramp * steps, load.burst * steps, load.burst_every,
                   self._machine.cpus[0], 100 * (load.slowdown - 1))

    def answer(self) -> list[str]:
        return self._receive(b"sample ")

    def sample(self, placement: Placement, legs_ms: tuple[float, float, float],
               load: Load) -> list[str]:
        self.order(placement, legs_ms, load)
        return self.answer()

    def _complaint(self) -> str:
        self._errors.seek(0)
        lines = self._errors.read().decode(errors="replace").splitlines()
        return next((line.strip() for line in lines if line.strip("- ")), "")

    def close(self) -> None:
        """Raises Failure unless the runner exits cleanly, since some check as they finish."""
        with self._board, self._errors:
            try:
                self.process.communicate(timeout=PATIENCE_S)  # the end of stdin stops it
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.communicate()
            if self.process.returncode:
                raise Failure(self._complaint() or f"exit status {self.process.returncode}")

    def abandon(self) -> None:
        self.process.terminate()
        with contextlib.suppress(Failure):
            self.close()
