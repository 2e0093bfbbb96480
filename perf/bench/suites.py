"""The cases and their targets, as data, for a machine with a given number of CPUs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from .case import MS, US, Case, Load, Neighbours, Target, duration
from .contenders import CK, PEERS
from .workloads import workload

# "Level with" and "no slower than" allow 5%, which is about the noise of a ratio of medians.
LEVEL = 1 / 1.05
# The headline's geometric mean against each peer.
MEAN_SPEEDUP = 3
# All of a case's runners are alive at once. A larger case uses fewer CPUs to keep its ratio.
MAX_THREADS = 2048
# From this many CPUs, phaser_create_tree() races too.
TREE_CPUS = 8
# With fewer CPUs the scaling curve has too few points to run unasked.
SCALING_CPUS = 8

PHASER = ("phaser",)
OPENMP = ("libgomp", "libomp")


def dedicated(case: Case) -> Case:
    """One pinned thread a CPU, in many short samples: see regimes.py."""
    return replace(case, placement="pinned", rounds=64, sample_ms=2)


def headline(cpus: int) -> Iterator[Case]:
    ours = ("phaser", "next", "drop-in", *(["tree"] if cpus >= TREE_CPUS else []))
    languages = ("c++", "fortran")
    everyone = (*PEERS, *languages)

    def beat(speedup: float) -> tuple[Target, ...]:
        text = f"{speedup}x the best peer" if speedup > 1 else "ahead of the best peer"
        return (Target(text, ours, PEERS, speedup),)

    targets = (
        Target("2x the best peer, or near the floor", ours, PEERS, 2, "floor"),
        Target("level with Concurrency Kit", ours, CK, LEVEL),
        Target("within 5% of C", languages, PHASER, 1 / 1.05, metric="wall"),
    )
    for name, text, work in (("dedicated", "100 ns of work", 100), ("empty", "no work", 0)):
        case = Case(name, f"One thread per core, {text}", cpus, targets, Load(work))
        yield replace(dedicated(case), metric="overhead", rounds=120, sample_ms=3)

    crowded = Case("plus-one", "CPUs + 1 threads", cpus + 1, beat(1.5), also=everyone, rounds=15,
                   sample_ms=40)
    yield crowded
    crowded = replace(crowded, targets=beat(1.25))
    for each, sample_ms in ((4, 40), (32, 100), (256, 200)):
        used = min(cpus, MAX_THREADS // each)
        title = f"{each} threads per CPU" + (f", on {used} CPUs" if used < cpus else "")
        yield replace(crowded, name=f"{each}-per-cpu", title=title, threads=each * used, cpus=used,
                      sample_ms=sample_ms, rounds=11)
    yield replace(crowded, name="one-cpu", title="All threads moved onto one CPU", threads=cpus,
                  placement="one-cpu", rounds=9)
    yield replace(crowded, name="neighbours", title="Beside busy neighbours", threads=4 * cpus,
                  targets=beat(1), load=Load(2 * US, neighbours=Neighbours()), rounds=7,
                  sample_ms=400)
    frugal = Target("within 10% of pthread", ours, ("pthread",), 1 / 1.1)
    yield replace(crowded, name="late", title="One party 2 ms late (CPU time)", threads=cpus,
                  targets=(frugal,), load=Load(late=2 * MS), metric="cpu", rounds=7, sample_ms=60)


def level(rivals: tuple[str, ...], subjects: tuple[str, ...] = PHASER) -> Target:
    return Target("no slower", subjects, rivals, LEVEL)


def twice_the_jdk(floor: str) -> Target:
    return Target("2x the JDK, or near the floor", PHASER, ("jdk",), 2, floor)


def odd_crowd(cpus: int) -> int:
    return 3 * cpus + 1 | 1


def imbalance(cpus: int) -> Iterator[Case]:
    """The plain barrier on sizes that nobody has tuned to."""
    odd = cpus + 1 | 1
    for threads, work in ((cpus, 50), (cpus, 5 * US), (cpus, 300 * US), (odd, 50), (odd, 20 * US),
                          (odd, 5 * MS), (odd_crowd(cpus), US), (odd_crowd(cpus), 300 * US),
                          (min(11 * cpus + 1 | 1, MAX_THREADS - 1), 5 * US)):
        floor = "floor" if threads == cpus else "floor-yield"
        label = f"{threads}-{duration(work).replace(' ', '')}"
        case = Case(f"uneven-{label}", f"{threads} threads, {duration(work)} of uneven work",
                    threads, (level(PEERS, ("phaser", "next", "drop-in")), twice_the_jdk(floor)),
                    Load(work, imbalance=0.5), sample_ms=max(15, 10 * work / MS))
        yield dedicated(case) if threads == cpus and work < 100 * US else case
    for teams, each in ((2, cpus), (5, 3)):
        yield Case(f"phasers-{teams}", f"{teams} phasers at once, {each} threads each",
                   teams * each, (level(("pthread", "std::barrier")), twice_the_jdk("floor-yield")),
                   Load(US, imbalance=0.5), teams=teams, rounds=7, sample_ms=30)


def both_ways(cpus: int, case: Case, jdk: bool) -> Iterator[Case]:
    """A feature on dedicated cores, and in an odd crowd with uneven work."""
    def targets(floor: str) -> tuple[Target, ...]:
        return case.targets + ((twice_the_jdk(floor),) if jdk else ())

    yield dedicated(replace(case, title=f"{case.title}, dedicated", targets=targets("floor")))
    threads = odd_crowd(cpus)
    yield replace(case, name=f"{case.name}-crowded", title=f"{case.title}, {threads} threads",
                  threads=threads, targets=targets("floor-yield"), load=Load(500, imbalance=0.5),
                  rounds=13, sample_ms=12)


def calls(cpus: int) -> Iterator[Case]:
    std = (level(("std::barrier",), ("phaser", "c++")),)
    by_hand = (level(("locked-list",)),)
    for feature, title, targets, jdk in (
        ("churn", "Registration churn", (), True),
        ("split", "Split phase", std, True),
        ("callback", "Advance callback", std, True),
        ("timed", "Timed wait", (), True),
        ("cancellable", "Cancellable wait", (), True),
        ("notify", "Notice by callback", by_hand, False),
        ("notify-fd", "Notice by eventfd", by_hand, False),
    ):
        yield from both_ways(cpus, Case(feature, title, cpus, targets, feature=feature), jdk)
    for depth in 1, 2, 3, 4:
        case = Case(f"tiers-{depth}", f"Tree of depth {depth}", cpus, (), feature="tiers",
                    size=depth)
        yield from both_ways(cpus, case, jdk=True)
    for name, title, threads in (("create", "alone", 1), ("create-team", "in a team", cpus)):
        yield dedicated(Case(name, f"Create, one phase, destroy, {title}", threads,
                             (level(("pthread",), ("phaser", "drop-in")),), Load(0),
                             feature="create"))
    parties = 1000
    target = Target("20x", ("groups", "coroutines"), ("std::barrier",), 20)
    yield Case("coroutines", "1,000 coroutines against 1,000 threads", cpus, (target,), Load(0),
               size=parties, threads_of={"std::barrier": parties}, rounds=7, sample_ms=40)


def handles(cpus: int) -> Iterator[Case]:
    ours = ("next", *(["tree"] if cpus >= TREE_CPUS else []))
    scalar = Case("allreduce-1", "Allreduce of 1 double", cpus,
                  (Target("2x", ours, OPENMP, 2),), Load(0), feature="allreduce")
    alone, crowded = both_ways(cpus, scalar, jdk=False)
    yield replace(alone, rounds=120)
    yield replace(crowded, targets=(level(OPENMP, ours),))
    for size in 8, 100, 4096, 65536, 1_000_000:
        case = dedicated(replace(scalar, name=f"allreduce-{size}", size=size,
                                 title=f"Allreduce of {size:,} doubles",
                                 targets=(Target("1.5x", ours, OPENMP, 1.5),)))
        yield replace(case, rounds=16, sample_ms=15) if size > 100_000 else case
    ahead = Target("ahead of lock-step", ("next",), ("lock-step",), 1)
    yield from (replace(case, load=Load(5 * US, imbalance=1)) for case in both_ways(
        cpus, Case("pipeline", "Jittery pipeline", cpus, (ahead,), feature="pipeline"), jdk=False))
    costs = tuple(Target(f"{on} off against on", ("next",), (on,), None)
                  for on in ("watchdog", "statistics"))
    yield from both_ways(cpus, Case("diagnosis", "Diagnosis", cpus, costs), jdk=False)


def changes(cpus: int) -> Iterator[Case]:
    """Late parties, and the first moments after conditions change."""
    frugal = Target("CPU within 10% of pthread", PHASER, ("pthread",), 1 / 1.1, metric="cpu")
    for late in 50 * US, 500 * US, 10 * MS, 200 * MS:
        long = late >= 10 * MS
        targets = (level(("pthread",)), frugal) if long else (level(PEERS[:4]),)
        yield Case(f"late-{duration(late).replace(' ', '')}", f"One party {duration(late)} late",
                   cpus, targets, Load(late=late, rotates=True), percentiles=late < 100 * MS,
                   rounds=2 if late > 100 * MS else 5, sample_ms=40 if long else 15)
    for name, title, threads, before in (
        ("after-neighbours", "Just after busy neighbours go", 4 * cpus,
         Load(2 * US, neighbours=Neighbours())),
        ("after-neighbours-dedicated", "Just after they go, one thread per core", cpus,
         Load(2 * US, neighbours=Neighbours())),
        ("after-long-phases", "Just after long phases turn short", cpus,
         Load(late=2 * MS, rotates=True)),
    ):
        yield Case(name, title, threads, (level(PEERS[:4]),), before=before, percentiles=True,
                   rounds=5, sample_ms=30)


def starts() -> Iterator[Case]:
    """Costs that are paid once. Each counts as one phase."""
    apart = Target("within 2 ms", ("phaser", "next", "drop-in"), PEERS, None, limit=2 * MS)
    yield Case("stacked", "Time until two threads that start on one CPU part", 2, (apart,), Load(0),
               placement="until-apart", rounds=21, sample_ms=200)
    cost = Target("with against without", ("drop-in",), ("pthread",), None)
    for name, title, threads in (("start-up", "that uses no barrier", 0),
                                 ("start-up-barrier", "whose two threads meet once", 2)):
        yield Case(name, f"A whole process {title}", 1, (cost,), Load(0), feature="start-up",
                   size=threads, rounds=15)


def features(cpus: int) -> Iterator[Case]:
    for group in imbalance, calls, handles:
        yield from (replace(case, percentiles=True) for case in group(cpus))
    yield from changes(cpus)
    yield from starts()


def processes(cpus: int) -> Iterator[Case]:
    ours = ("phaser_open",)
    twice = (Target("2x MPI", ours, ("MPI",), 2),)
    ahead = (Target("ahead of pthread", ours, ("pthread",), 1),)
    barrier = Case("shared", "Barrier, one process per core", 1, twice, Load(0), feature="shared",
                   processes=cpus, also=("pthread",), percentiles=True)
    yield replace(dedicated(barrier), rounds=160)
    yield replace(dedicated(barrier), name="shared-allreduce", feature="allreduce", also=(),
                  title="Allreduce of 1 double, one process per core", rounds=160)
    for count in cpus + 1, 4 * cpus:
        yield replace(barrier, name=f"shared-{count}", title=f"Barrier, {count} processes",
                      processes=count, targets=ahead, also=("MPI",), load=Load())

    ours, idiom, each = ("phaser_mpi",), ("MPI+OpenMP",), cpus // 2
    hybrid = Case("hybrid", "2 ranks, one thread per core", each, (level(idiom, ours),),
                  feature="allreduce", processes=2, percentiles=True)
    yield replace(dedicated(hybrid), rounds=160)
    for threads in cpus, 2 * cpus + 1:
        yield replace(hybrid, name=f"hybrid-{threads}", title=f"2 ranks, {threads} threads each",
                      threads=threads, targets=(Target("2x", ours, idiom, 2),), sample_ms=40)


def thread_counts(cpus: int) -> list[int]:
    """2, 3, 4, 6, 8, 12 and so on, and then all."""
    steps = (factor << power for power in range(cpus.bit_length()) for factor in (2, 3))
    return [*(count for count in steps if count < cpus), cpus]


def scaling(cpus: int) -> Iterator[Case]:
    for feature, title, contenders in (
        ("barrier", "Barrier", ("phaser", "phaser-flat", *PEERS)),
        ("allreduce", "Allreduce of 1 double", ("next", "next-flat", *OPENMP)),
    ):
        for threads in thread_counts(cpus):
            case = Case(f"scaling-{feature}-{threads}", f"{title}, {threads} threads", threads, (),
                        Load(0), feature=feature, cpus=threads, also=contenders)
            yield replace(dedicated(case), rounds=24, sample_ms=5)


def suites(cpus: int, seeds: Iterable[int] = ()) -> dict[str, list[Case]]:
    fixed = {suite.__name__: list(suite(cpus))
             for suite in (headline, features, processes, scaling)}
    return {**fixed, "sweep": [workload(seed, cpus) for seed in seeds]}
