"""Checks that the benchmark runs, catches a broken barrier and judges fairly. No speed is asserted.

ctest runs this with BENCH_BUILD set to the build directory.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from . import results, samples, tables
from .case import Case, Load
from .contenders import Contender
from .runner import Failure, Machine, Runner
from .samples import Sample
from .suites import suites

BUILD = Path(os.environ["BENCH_BUILD"])


def bench(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-B", "-m", "bench", "--build", str(BUILD), *arguments],
                          capture_output=True, text=True, check=False)


def made_up(latency_ns: float, count: int, wall_ns: dict[str, float]) -> list[Sample]:
    return [Sample("", 2, "dedicated", name, 0, 1, wall, wall, latency_ns, latency_ns)
            for name, wall in wall_ns.items()] * count


class Running(unittest.TestCase):
    def setUp(self) -> None:
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("the benchmark needs two CPUs")

    def test_a_short_run_reports_and_its_csv_gives_the_same_report(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            run = bench("plus-one,split,allreduce-8,shared-allreduce", "-r1", "-t1", "-o", folder)
            self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
            self.assertRegex(run.stdout, r"CPUs \+ 1 threads .* phaser \d.*x (met|MISSED)")
            self.assertRegex(run.stdout, r"Split phase, dedicated .*\| phaser +\| \d")
            self.assertIn("std::barrier",
                          ElementTree.parse(f"{folder}/headline.svg").getroot().itertext())
            self.assertEqual(bench("--from-csv", f"{folder}/samples.csv", "-o", folder).stdout,
                             run.stdout)

    def test_a_barrier_that_does_not_hold_is_caught(self) -> None:
        runner = Runner(Machine.measure(BUILD), Case("", "", 2, ()),
                        Contender("broken", "bench_floor"))
        self.addCleanup(runner.abandon)
        with self.assertRaisesRegex(Failure, "released a party before"):
            runner.sample("free", (0, 50, 0), Load(late=1000))

    def test_a_misspelt_case_is_named(self) -> None:
        run = bench("dedicatd")
        self.assertEqual(run.returncode, 1)
        self.assertIn("no case is called 'dedicatd'", run.stderr)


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

    def test_case_names_are_unique_on_any_machine(self) -> None:
        for cpus in range(2, 257):
            names = [case.name for cases in suites(cpus).values() for case in cases]
            self.assertEqual(len(names), len(set(names)), cpus)
