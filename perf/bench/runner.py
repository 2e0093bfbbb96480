"""One contender's process, which lives through many samples. See harness/harness.h."""

from __future__ import annotations

import contextlib
import os
import resource
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from .case import MS, Case, Load, Placement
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


@dataclass(frozen=True)
class Machine:
    build: Path
    cpus: list[int]
    steps_per_ns: float  # of the compute loop

    @staticmethod
    def measure(build: Path) -> Machine:
        speed = subprocess.check_output([build / "perf" / "bench_calibrate"])
        return Machine(build, sorted(os.sched_getaffinity(0)), float(speed))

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
    def __init__(self, machine: Machine, case: Case, contender: Contender) -> None:
        self._machine = machine
        self._board = tempfile.NamedTemporaryFile(dir="/dev/shm", prefix="phaser-")
        self._errors = tempfile.TemporaryFile()
        job = (contender.kind or contender.name, case.feature, case.processes,
               case.threads_of.get(contender.name, case.threads), case.teams, case.size,
               self._board.name)
        environment = {**OPEN_MPI, **os.environ, **dict(contender.environment),
                       "BENCH_JOB": " ".join(map(str, job))}
        if contender.preload:
            environment["LD_PRELOAD"] = str(machine.build / "lib" / contender.preload)

        def confine() -> None:
            os.sched_setaffinity(0, machine.cpus[: case.cpus])
            stack, most = resource.getrlimit(resource.RLIMIT_STACK)
            if STACK_BYTES_PER_ELEMENT * case.size > max(stack, 1 << 20):
                resource.setrlimit(resource.RLIMIT_STACK,
                                   (STACK_BYTES_PER_ELEMENT * case.size, most))

        self.process = subprocess.Popen(
            _command(machine, case, contender), env=environment, preexec_fn=confine, bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors)

    def order(self, placement: Placement, legs_ms: tuple[float, float, float], load: Load,
              seed: int) -> None:
        """Starts a sample with these warm, timed and traced legs."""
        work = load.work * self._machine.steps_per_ns
        fields = (get_args(Placement).index(placement), *(ms * MS for ms in legs_ms), work,
                  work * load.imbalance, load.late * self._machine.steps_per_ns, load.rotates, seed)
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # sample() then says why it has gone
            self.process.stdin.write(" ".join(str(round(f)) for f in fields).encode() + b"\n")

    def sample(self, placement: Placement, legs_ms: tuple[float, float, float], load: Load,
               seed: int = 0) -> list[str]:
        """Runs a sample, and gives the fields of the answer."""
        self.order(placement, legs_ms, load, seed)
        output, answer = self.process.stdout, b""
        assert output
        while not (b"sample " in answer and answer.endswith(b"\n")):
            if not select.select([output], [], [], PATIENCE_S + sum(legs_ms) / 1000)[0]:
                self.process.terminate()
                raise Failure(self._complaint() or f"no answer in {PATIENCE_S} s")
            more = output.read(1 << 16)
            if not more:
                raise Failure(self._complaint() or f"exit status {self.process.wait()}")
            answer += more
        return answer.split(b"sample ")[-1].decode().split(maxsplit=5)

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
        self.process.send_signal(signal.SIGCONT)
        with contextlib.suppress(Failure):
            self.close()


@contextlib.contextmanager
def neighbours(machine: Machine, bare: Contender) -> Iterator[list[Runner]]:
    """One process on each CPU, which computes until it is stopped."""
    busy: list[Runner] = []
    try:
        for cpu in machine.cpus:
            alone = Machine(machine.build, [cpu], machine.steps_per_ns)
            busy.append(Runner(alone, Case("", "", 1, ()), bare))
            busy[-1].order("free", (1e9, 0, 0), Load(MS), 0)
        yield busy
    finally:
        for runner in busy:
            runner.abandon()
