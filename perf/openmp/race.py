"""Times one gcc-built OpenMP program on libgomp, with the drop-in, and on LLVM's libomp.

The runtimes take turns within each round, and each figure is a median over the rounds.
"""

import argparse
import contextlib
import dataclasses
import os
import pathlib
import statistics
import subprocess
import tempfile
from collections.abc import Iterator

CPUS = len(os.sched_getaffinity(0))
CONSTRUCTS = ("parallel", "for", "barrier", "single", "reduction")
PROGRAMS = ("tasks", "tasks and loops", "dynamic schedule", "long phases", "sizes N and N + 1",
            "sizes N and 1", "0.4 ms gaps", "2 ms gaps", "bursts and 2 ms gaps",
            "irregular 2 ms gaps")
CONSTRUCT_SECONDS = 0.06
PROGRAM_SECONDS = 0.1
TOLERANCE = 1.05  # of whole programs' times, and of CPU time over long gaps

Environment = dict[str, str]


@dataclasses.dataclass(frozen=True)
class Setting:
    name: str
    threads: int
    targets: tuple[float, float]  # against libgomp and libomp
    jobs: int = 1
    neighbours: int = 0


SETTINGS = (Setting("One thread per core", CPUS, (2, 1.5)),
            Setting("CPUs + 1 threads", CPUS + 1, (10, 1.5)),
            Setting("4 threads per CPU", 4 * CPUS, (5, 2)),
            Setting("Two jobs at once", CPUS, (2, 1), jobs=2),
            Setting("Beside busy neighbours", CPUS, (2, 1), neighbours=CPUS))


@dataclasses.dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall / 1000:.2f} ({self.cpu / 1000:.2f})"


@contextlib.contextmanager
def busy_processes(count: int) -> Iterator[None]:
    processes = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


@dataclasses.dataclass(frozen=True)
class Race:
    program: pathlib.Path
    rounds: int

    def sample(self, workload: str, setting: Setting, runtime: Environment) -> Cost:
        seconds = CONSTRUCT_SECONDS if workload in CONSTRUCTS else PROGRAM_SECONDS
        environment = runtime | {"OMP_NUM_THREADS": str(setting.threads)}
        jobs = [subprocess.Popen([str(self.program), workload, str(seconds)], env=environment,
                                 stdout=subprocess.PIPE, text=True) for _ in range(setting.jobs)]
        lines = [job.communicate()[0].split() for job in jobs]
        if any(job.returncode for job in jobs):
            raise SystemExit(f"{workload} failed with {environment}")
        return Cost(*(statistics.mean(float(line[i]) for line in lines) for i in range(2)))

    def medians(self, workload: str, setting: Setting,
                runtimes: dict[str, Environment]) -> dict[str, Cost]:
        names = list(runtimes)
        samples: dict[str, list[Cost]] = {name: [] for name in names}
        for turn in range(self.rounds):
            for name in names[turn % len(names):] + names[:turn % len(names)]:
                samples[name].append(self.sample(workload, setting, runtimes[name]))
        return {name: Cost(statistics.median(cost.wall for cost in costs),
                           statistics.median(cost.cpu for cost in costs))
                for name, costs in samples.items()}


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def verdict(ratio: float, is_met: bool) -> str:
    return f"{ratio:.2f}x" + ("" if is_met else " **missed**")


def race_constructs(race: Race, runtimes: dict[str, Environment]) -> None:
    heading("Overheads, in us of wall time (and of CPU time)", "Case", "Construct", *runtimes)
    summary = []
    for setting in SETTINGS:
        with busy_processes(setting.neighbours):
            results = [race.medians(construct, setting, runtimes) for construct in CONSTRUCTS]
        for construct, costs in zip(CONSTRUCTS, results):
            row(setting.name, construct, *costs.values())
        cells = [setting.name]
        for rival, target in zip(("libgomp", "libomp"), setting.targets):
            ratio = statistics.geometric_mean(c[rival].wall / c["drop-in"].wall for c in results)
            cells += [verdict(ratio, ratio >= target), f"{target}x"]
        summary.append(cells)
    heading("Geometric means of each rival's overhead over the drop-in's",
            "Case", "libgomp", "Target", "libomp", "Target")
    for cells in summary:
        row(*cells)


def race_programs(race: Race, runtimes: dict[str, Environment]) -> None:
    runtimes = runtimes | {"passive libgomp": {"OMP_WAIT_POLICY": "passive"}}
    heading("Whole programs with one thread per core, in us a step (and of CPU time)", "Program",
            *runtimes, "Time over libgomp's", "CPU time over passive")
    for program in PROGRAMS:
        costs = race.medians(program, SETTINGS[0], runtimes)
        wall = costs["drop-in"].wall / costs["libgomp"].wall
        cpu = costs["drop-in"].cpu / costs["passive libgomp"].cpu
        row(program, *costs.values(), verdict(wall, wall <= TOLERANCE),
            verdict(cpu, cpu <= TOLERANCE) if "2 ms" in program else "")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-openmp", description=__doc__)
    parser.add_argument("--build", type=pathlib.Path, required=True, help="a build made by gcc")
    parser.add_argument("--libomp", type=pathlib.Path, help="LLVM's runtime (the system's)")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", choices=("constructs", "programs"))
    args = parser.parse_args()
    build = args.build.resolve()
    libomp = args.libomp or pathlib.Path(
        subprocess.check_output(["gcc", "-print-file-name=libomp.so.5"], text=True).strip())
    race = Race(build / "bin/openmp_workloads", args.rounds)
    print(f"{CPUS} CPUs, medians of {args.rounds} rounds, with {libomp.resolve(strict=True)}.")
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "libgomp.so.1").symlink_to(libomp.resolve())
        dropin = (build / "lib/libphaser_omp.so").resolve(strict=True)
        runtimes: dict[str, Environment] = {
            "libgomp": {}, "drop-in": {"LD_PRELOAD": str(dropin)},
            "libomp": {"LD_LIBRARY_PATH": folder}}
        if args.only != "programs":
            race_constructs(race, runtimes)
        if args.only != "constructs":
            race_programs(race, runtimes)


if __name__ == "__main__":
    main()
