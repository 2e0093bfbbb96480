"""Who can race: the program behind each name, and what it needs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Contender:
    name: str
    file: str  # in the build's perf/
    needs: str = ""  # the Debian packages without which it is skipped
    kind: str = ""  # its row in the program's table, if that is not its name
    preload: str = ""  # in the build's lib/
    environment: tuple[tuple[str, str], ...] = ()
    mpi_level: str = ""  # if set, mpirun starts it
    build: str = ""  # if set, the name of the other libphaser.so that it runs on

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
_NO_TIERS = (("PHASER_TIERS", "never"),)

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
        Contender("phaser-flat", "bench_anonymous", kind="phaser", environment=_NO_TIERS),
        Contender("next-flat", "bench_handles", kind="next", environment=_NO_TIERS),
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
        "phaser_open", "phaser_mpi", "phaser-flat", "next-flat")
PEERS = ("pthread", "std::barrier", "libgomp", "libomp", "jdk")


def base(name: str) -> str:
    """One of ours on another build is called as in "phaser@old". This gives "phaser"."""
    return name.partition("@")[0]


def is_ours(name: str) -> bool:
    return base(name) in OURS


def find(name: str) -> Contender:
    contender = CONTENDERS[base(name)]
    return replace(contender, name=name, kind=contender.kind or contender.name,
                   build=name.partition("@")[2])


def on_builds(names: tuple[str, ...], builds: list[str]) -> tuple[str, ...]:
    return (*names, *(f"{name}@{build}" for name in names if name in OURS for build in builds))


def in_order(names: Iterable[str]) -> list[str]:
    order = list(CONTENDERS)
    return sorted(set(names), key=lambda name: (order.index(base(name)), name))
