"""Checks that the benchmark runs, catches a broken barrier and judges fairly. No speed is asserted.

ctest runs this with BENCH_BUILD set to the build directory.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from . import results, samples, sweep, sweep_report, tables
from .case import MS, Case, Load, Quota
from .conditions import NO_CGROUP
from .contenders import Contender, find
from .race import Race
from .runner import Failure, Machine, Runner
from .samples import Sample
from .suites import suites
from .workloads import workload

BUILD = Path(os.environ["BENCH_BUILD"])


def bench(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-B", "-m", "bench", "--build", str(BUILD), *arguments],
                          capture_output=True, text=True, check=False)


def made_up(latency_ns: float, count: int, wall_ns: dict[str, float]) -> list[Sample]:
    return [Sample("", 2, "dedicated", name, 0, 1, wall, wall, latency_ns, latency_ns)
            for name, wall in wall_ns.items()] * count


def raced(wall_ns: dict[str, float], seed: int = 1, count: int = 3,
          repeat: int = 0) -> list[Sample]:
    return [Sample("", 2, f"sweep-{seed}", name, 0, 1, wall, 2 * wall, repeat=repeat)
            for name, wall in wall_ns.items()] * count


def svg_text(path: str) -> list[str]:
    return list(ElementTree.parse(path).getroot().itertext())


def race(case: Case, name: str) -> list[Sample]:
    return Race(Machine.measure(BUILD), case).run([Sample("", 2, case.name, name)])


class Running(unittest.TestCase):
    def setUp(self) -> None:
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("the benchmark needs two CPUs")

    def test_a_short_run_reports_and_its_csv_gives_the_same_report(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            run = bench("plus-one,split,allreduce-8,shared-allreduce,stacked,start-up*", "-r1",
                        "-t1", "-o", folder)
            self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
            self.assertRegex(run.stdout, r"CPUs \+ 1 threads .* phaser \d.*x (met|MISSED)")
            self.assertRegex(run.stdout, r"Split phase, dedicated .*\| phaser +\| \d")
            self.assertRegex(run.stdout, r"start on one CPU part .* phaser \d.*x (met|MISSED)")
            self.assertRegex(run.stdout, r"uses no barrier .* drop-in \d.* pthread \d")
            self.assertIn("std::barrier", svg_text(f"{folder}/headline.svg"))
            self.assertEqual(bench("--from-csv", f"{folder}/samples.csv", "-o", folder).stdout,
                             run.stdout)

    def test_a_barrier_that_does_not_hold_is_caught(self) -> None:
        runner = Runner(Machine.measure(BUILD), Case("", "", 2, ()),
                        Contender("broken", "bench_floor"))
        self.addCleanup(runner.abandon)
        runner.await_ready(2, 1)
        with self.assertRaisesRegex(Failure, "released a party before"):
            runner.sample("free", (0, 50, 0), Load(late=1000))

    def test_the_sweep_races_a_second_build_and_its_csv_gives_the_same_report(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copy(BUILD / "lib" / "libphaser.so", folder)
            run = bench("-s", "2,14", "-r1", "-t1", "-c", "phaser,pthread,libgomp", "-o", folder,
                        "--library", f"copy={copy}")
            self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
            self.assertRegex(run.stdout, r"\| Target +\| phaser +\| phaser@copy")
            self.assertIn("libphaser's speed-up on 2 random workloads",
                          svg_text(f"{folder}/sweep.svg"))
            self.assertEqual(bench("--from-csv", f"{folder}/samples.csv", "-o", folder).stdout,
                             run.stdout)

    def test_a_contender_on_another_build_maps_that_build_alone(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copy(BUILD / "lib" / "libphaser.so", folder)).resolve()
            for name in "phaser@copy", "drop-in@copy":
                runner = Runner(Machine.measure(BUILD, {"copy": copy}), Case("", "", 2, ()),
                                find(name))
                self.addCleanup(runner.abandon)
                runner.await_ready(2, 1)
                maps = Path(f"/proc/{runner.process.pid}/maps").read_text().split()
                self.assertEqual({word for word in maps if "/libphaser.so" in word}, {str(copy)})

    def test_a_library_that_is_not_libphaser_is_refused(self) -> None:
        run = bench("--library", f"other={BUILD}/perf/libbench_harness.so")
        self.assertIn("not a libphaser.so", run.stderr)

    def test_unpinned_threads_are_made_after_the_order_and_keep_every_cpu(self) -> None:
        runner = Runner(Machine.measure(BUILD), Case("", "", 3, ()), find("pthread"))
        self.addCleanup(runner.abandon)
        tasks = Path(f"/proc/{runner.process.pid}/task")
        runner.await_ready(3, 1)
        self.assertEqual(len(list(tasks.iterdir())), 1)
        runner.order("stacked", (0, 60_000, 0), Load(), phases=7)
        self.assertEqual(runner.answer()[0], "7")
        self.assertEqual([os.sched_getaffinity(int(task.name)) for task in tasks.iterdir()],
                         [os.sched_getaffinity(0)] * 4)

    def test_a_sample_that_would_never_end_is_cut_short(self) -> None:
        case = Case("", "", 2, (), Load(MS), phases=10**9, sample_ms=1, rounds=1)
        self.assertIn(race(case, "pthread")[0].phases, range(1, 100))

    def test_a_quota_holds_the_threads_back_and_leaves_no_cgroup(self) -> None:
        case = Case("", "", 2, (), Load(MS), quota=Quota(0.1), rounds=1, phases=40,
                    sample_ms=60_000)
        sample = race(case, "pthread")[0]
        if sample.note == NO_CGROUP:
            self.skipTest(NO_CGROUP)
        self.assertLess(sample.cpu_ns, sample.wall_ns / 2)  # 0.2 CPUs, where two were to be had
        self.assertEqual(list(Path("/sys/fs/cgroup").glob(f"**/phaser-bench-{os.getpid()}")), [])

    def test_a_quota_that_the_machine_refuses_is_skipped(self) -> None:
        case = workload(1, 2)
        with mock.patch.object(Path, "mkdir", side_effect=PermissionError):
            text, _ = sweep_report.report([case], race(case, "pthread"))
        self.assertRegex(text, "skipped: needs a cgroup.*sweep-1")

    def test_a_misspelt_case_is_named(self) -> None:
        run = bench("dedicatd")
        self.assertEqual(run.returncode, 1)
        self.assertIn("no case is called 'dedicatd'", run.stderr)


class Sweep(unittest.TestCase):
    def test_a_workload_follows_from_its_seed_alone(self) -> None:
        for seed in range(200):
            small, large = workload(seed, 2), workload(seed, 64)
            self.assertEqual(replace(small, phases=0, sample_ms=0),
                             replace(large, phases=0, sample_ms=0))

    def test_the_workloads_cover_every_condition(self) -> None:
        cases = [workload(seed, 2) for seed in range(1, 201)]
        self.assertTrue(all(2 <= case.threads <= 64 and 100 <= case.load.work <= 5 * MS
                            and case.threads % case.teams == 0 for case in cases))
        titles = "\n".join(case.title for case in cases)
        for pattern in ("^2 threads", r"^6\d threads", " ns even", " ms even", "skewed", "rotating",
                        "bursty", "short run", "long run", "steady neighbours", "neighbours for",
                        "teams", "slower", "start on one CPU", "quota ..%;", "% then"):
            self.assertRegex(titles, f"(?m){pattern}")

    def test_only_a_peer_that_is_plainly_behind_is_dropped(self) -> None:
        times = {"phaser": 100.0, "std::barrier": 100, "libomp": 150, "jdk": 400, "pthread": 400}
        self.assertEqual(sweep.plainly_behind(raced(times, count=1)), {"jdk", "pthread"})
        self.assertEqual(sweep.plainly_behind(raced(times)), {"libomp", "jdk", "pthread"})
        self.assertEqual(sweep.plainly_behind(raced({**times, "phaser": 390})), {"libomp", "jdk"})

    def test_a_suspected_loss_is_repeated_with_more_rounds_and_a_win_is_not(self) -> None:
        for ours, rounds in ((90.0, [3]), (110, [3, 3 + sweep.MORE_ROUNDS])):
            first = raced({"phaser": ours, "pthread": 100})
            with mock.patch.object(sweep, "_race", return_value=first) as run:
                sweep.run(Machine(BUILD, [0, 1], 1), workload(1, 2), first[:2], {})
            self.assertEqual([call.args[1].rounds for call in run.call_args_list], rounds)

    def test_the_report_gives_the_repeat_and_the_best_peer_of_each_workload(self) -> None:
        found = (raced({"phaser": 900, "pthread": 100})
                 + raced({"phaser": 100, "pthread": 80}, repeat=1)
                 + raced({"phaser": 100, "pthread": 2000, "jdk": 500}, seed=2))
        text, _ = sweep_report.report([workload(1, 2), workload(2, 2)], found)
        self.assertRegex(text, r"Worst case against pthread .* 0\.80x MISSED")
        self.assertRegex(text, r"Geometric mean against the best peer .* 2\.00x met")
        self.assertRegex(text, r"\| 1\* .* 100 ns / 200 ns .*\n\| 2 .* jdk 500 ns / 1 us")


class Judging(unittest.TestCase):
    def test_contenders_are_compared_within_a_regime(self) -> None:
        near = {"bare": 100.0, "floor": 140, "phaser": 150, "libomp": 300}
        far = {"bare": 100.0, "floor": 340, "phaser": 360, "libomp": 500}
        lucky = made_up(50, 9, {"libomp": near["libomp"]})
        found = made_up(50, 3, near) + made_up(240, 5, far) + lucky
        table = tables.targets(results.rows(suites(2)["headline"][0], found))
        self.assertRegex(table, r"50 ns apart.*phaser 50 ns.*libomp 200 ns.*4\.00x met ")
        self.assertRegex(table, r"240 ns apart.*phaser 260 ns.*libomp 400 ns.*1\.54x met \(floor\)")

    def test_a_slow_result_is_a_miss(self) -> None:
        found = made_up(50, 3, {"bare": 100, "floor": 140, "phaser": 250, "libomp": 300})
        self.assertIn("1.33x MISSED", tables.targets(results.rows(suites(2)["headline"][0], found)))

    def test_percentiles_pool_the_samples_and_need_enough_phases(self) -> None:
        found = [Sample("", 2, "", "", histogram=text) for text in ("100:90 900:2", "200:8")]
        self.assertEqual([samples.percentile(found, part) for part in (0.5, 0.95, 0.99, 0.999)],
                         [100, 200, 900, None])

    def test_a_large_machine_gets_scaling_tables_and_curves(self) -> None:
        costs = {"phaser": 10, "phaser-flat": 50, "libomp": 30, "next": 20, "libgomp": 80}
        found = [Sample("", 96, case.name, name, 0, 1, costs[name] * case.threads)
                 for case in suites(96)["scaling"] for name in case.contenders if name in costs]
        with tempfile.TemporaryDirectory() as folder:
            samples.write(Path(folder, "samples.csv"), found)
            text = bench("--from-csv", f"{folder}/samples.csv", "-o", folder).stdout
            self.assertRegex(text, r"\| 96 +\| 960 ns +\| 4.8 us +\| 7.68 us +\| 2.88 us +\| 3.00x")
            self.assertRegex(text, r"Allreduce(.*\n)*\| 2 +\| 40 ns .* 1.50x")
            self.assertLessEqual({"2", "96", "phaser-flat", "LLVM OpenMP"},
                                 set(svg_text(f"{folder}/scaling-barrier.svg")))
            self.assertIn("next", svg_text(f"{folder}/scaling-allreduce.svg"))

    def test_case_names_are_unique_on_any_machine(self) -> None:
        for cpus in range(2, 257):
            names = [case.name for cases in suites(cpus).values() for case in cases]
            self.assertEqual(len(names), len(set(names)), cpus)
