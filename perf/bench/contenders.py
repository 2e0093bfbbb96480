"""Who can race: the program behind each name, and what it needs."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Contender:
    name: str
    file: str  # in the build's perf/
    needs: str = ""  # the Debian packages without which it is skipped
    kind: str = ""  # its row in the program's table, if that is not its name
    preload: str = ""  # in the build's lib/
    environment: tuple[tuple[str, str], ...] = ()
    mpi_level: str = ""  # if set, mpirun starts it

    @property
    def java(self) -> bool:
        return self.file.endswith(".class")

    @property
    def bare(self) -> str:
        """The contender that runs this one's loop with no barrier."""
        return "bare-jdk" if self.java else "bare"


CK = ("ck-central", "ck-combining", "ck-dissemination", "ck-tournament", "ck-mcs")
_MPI = "libopenmpi-dev and openmpi-bin"
_JDK = "default-jdk-headless"

CONTENDERS = {
    contender.name: contender
    for contender in (
        Contender("phaser", "bench_anonymous"),
        Contender("next", "bench_handles"),
        Contender("tree", "bench_handles"),
        Contender("drop-in", "bench_posix", preload="libphaser_pthread.so"),
        Contender("c++", "bench_cxx"),
        Contender("fortran", "bench_fortran", "gfortran"),
        Contender("coroutines", "bench_cxx"),
        Contender("groups", "bench_cxx"),
        Contender("phaser_open", "bench_handles"),
        Contender("phaser_mpi", "bench_mpi", _MPI, mpi_level="serialized"),
        Contender("lock-step", "bench_handles"),
        Contender("watchdog", "bench_handles", environment=(("PHASER_WATCHDOG", "60s"),)),
        Contender("statistics", "bench_handles"),
        Contender("pthread", "bench_posix"),
        Contender("std::barrier", "bench_std"),
        Contender("libgomp", "bench_libgomp", "gcc", kind="openmp"),
        Contender("libomp", "bench_libomp", "clang and libomp-dev", kind="openmp"),
        Contender("jdk", "Jdk.class", _JDK),
        Contender("locked-list", "bench_posix"),
        Contender("MPI", "bench_mpi", _MPI, mpi_level="single"),
        Contender("MPI+OpenMP", "bench_mpi", _MPI, mpi_level="funneled"),
        *(Contender(name, "bench_ck", "libck-dev") for name in CK),
        Contender("floor", "bench_floor"),
        Contender("floor-yield", "bench_floor"),
        Contender("bare", "bench_floor"),
        Contender("bare-jdk", "Jdk.class", _JDK, kind="bare"),
    )
}

OURS = ("phaser", "next", "tree", "drop-in", "c++", "fortran", "coroutines", "groups",
        "phaser_open",
        "phaser_mpi")
PEERS = ("pthread", "std::barrier", "libgomp", "libomp", "jdk")
