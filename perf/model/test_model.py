"""The model's figures and command line, and the reports made from them."""

from __future__ import annotations

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from bench.samples import Sample

from . import chart, check, programs
from .__main__ import replace_section

BUILD = Path(os.environ["MODEL_BUILD"])
MODEL = BUILD / programs.MODEL


def paths(scenario: str, contender: str, cpus: str) -> list[float]:
    return [cell.path for cell in programs.predict(BUILD, "--scenarios", scenario,
                                                   "--contenders", contender, "--cpus", cpus)]


def sample(latency_before_ns: float, latency_after_ns: float, path_ns: float) -> Sample:
    return Sample("", 2, "together", "central", wall_ns=path_ns,
                  latency_before_ns=latency_before_ns, latency_after_ns=latency_after_ns)


class Figures(unittest.TestCase):
    def test_peers_cost_what_their_algorithms_imply(self) -> None:
        # A flag costs a write and a read. A counter costs a transfer for each party.
        self.assertEqual(paths("together", "dissemination", "4,6,16,256"), [4, 6, 8, 16])
        self.assertEqual(paths("together", "hypercube", "4,8,16,256"), [8, 12, 16, 32])
        self.assertEqual(paths("together", "central", "4,16,64"), [5, 17, 65])
        self.assertEqual(paths("together", "distributed", "2"), [4])

    def test_the_slowest_partys_work_is_not_counted(self) -> None:
        for scenario in ("staggered", "late"):
            self.assertAlmostEqual(paths(scenario, "dissemination", "16")[0], 8, delta=0.25)

    def test_a_counter_takes_the_other_arrivals_while_one_is_late(self) -> None:
        self.assertLess(paths("late", "central", "32")[0], 8)

    def test_only_transfers_between_sockets_are_dearer(self) -> None:
        # With two parties every transfer crosses. With 16, most do not.
        self.assertEqual(paths("sockets", "hypercube", "2"), [4 * 2.5])
        self.assertTrue(16 < paths("sockets", "hypercube", "16")[0] < 16 * 1.5)


class CommandLine(unittest.TestCase):
    def test_csv_has_a_row_for_every_cell(self) -> None:
        header, *rows = programs.output(MODEL, "--csv", "--cpus", "2,7,16").splitlines()
        self.assertEqual(header, "scenario,contender,cpus,path")
        self.assertEqual(len({row.rpartition(",")[0] for row in rows}), 4 * 15 * 3)
        for row in rows:
            self.assertRegex(row, r"^[a-z]+,[a-z-]+,(2|7|16),[1-9]\d*\.\d\d$")

    def test_each_scenario_has_a_table(self) -> None:
        text = programs.output(MODEL, "--scenarios", "late,together", "--cpus", "4,8,4",
                               "--contenders", "dissemination", "--totals")
        self.assertRegex(text, r"(?s)^`late`.*\n\n`together`.*"
                               r"\| dissemination +\| +4\.0 +\(16\) \| +6\.0 +\(48\) \|\n$")

    def test_mistakes_are_named(self) -> None:
        for *option, mistake in (("--cpus", "1"), ("--cpus", "257"), ("--cpus", "4x"),
                                 ("--cpus", ""), ("--scenarios", "early"), ("--warm-up", "0"),
                                 ("--contenders", "nobody"), ("--fast",), ("16",)):
            result = subprocess.run([MODEL, *option, mistake], capture_output=True, text=True,
                                    env={"LC_ALL": "C"}, check=False)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(f"'{mistake}'", result.stderr)


class Reports(unittest.TestCase):
    def test_the_chart_labels_every_line(self) -> None:
        svg = chart.chart(programs.predict(BUILD, "--scenarios", chart.SCENARIO, "--cpus", "4,8"))
        texts = {element.text for element in ElementTree.fromstring(svg)}
        self.assertLessEqual({mark[0] for mark in chart.MARKS.values()} | {"4", "8"}, texts)

    def test_a_sample_is_judged_by_its_own_latency(self) -> None:
        samples = [sample(40, 40, 120), sample(200, 200, 200), sample(40, 200, 9999)]
        near, far = check.table({"central": 3}, samples).splitlines()[2:]
        self.assertRegex(near, r" 20 ns .* 3\.0 \( +60 ns\) .* 6\.0 \( 120 ns\) .* -50% \| +1 ")
        self.assertRegex(far, r" 100 ns .* 3\.0 \( 300 ns\) .* 2\.0 \( 200 ns\) .* \+50% \| +1 ")

    def test_only_its_own_section_of_a_page_is_replaced(self) -> None:
        form = "a\n<!-- scripts/model check -->\n\n{}\n\n<!-- end of check -->\nb\n"
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder) / "page.md"
            page.write_text(form.format("old"))
            replace_section(page, "check", "new\n")
            self.assertRaises(ValueError, replace_section, page, "tables", "")
            self.assertEqual(page.read_text(), form.format("new"))

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two CPUs")
    def test_real_threads_run_contenders_that_the_model_knows(self) -> None:
        names = [sample.contender for sample in programs.measure(BUILD, "1")]
        self.assertEqual(len(names), 6)
        self.assertEqual(len(paths("together", ",".join(names), "2")), 6)
