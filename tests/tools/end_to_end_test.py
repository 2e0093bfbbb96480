"""Real programs under phaser-run: the reports lead to their source lines."""

from __future__ import annotations

import signal
import unittest

from tools_support import BIN, RUN, Case, line_of

INLINED = r"(?: inlined at \S+)?"
COMPUTED = rf"solve \(\S*{line_of('computed')}\){INLINED}"
EXCHANGED = rf"solve \(\S*{line_of('exchanged')}\){INLINED}"


class Pthread(Case):
    kind = "pthread"
    late = r"thread \d+"

    def test_a_skipped_barrier_is_named_and_the_statistics_outlive_the_job(self) -> None:
        job = self.start(RUN, "-w", "200ms", "-d", "stats", self.program(self.kind), "skip")
        assert job.stderr
        report = ""
        for line in job.stderr:
            report += line
            if "out of step" in line:
                job.terminate()
        self.assertEqual(job.wait(), -signal.SIGTERM)
        self.assertRegex(report, rf"last arrived from {EXCHANGED}\n")
        self.assertRegex(report, rf"waiting: .*\n +at {EXCHANGED}\n")
        parted = report.split("out of step since phase 7")[1]
        self.assertRegex(parted, rf"arrived from {COMPUTED}\n")
        self.assertRegex(parted, rf"arrived from {EXCHANGED}\n")
        self.assertNotIn("never used", report)
        self.assertIn("1 file is not final", self.call(BIN / "phaser-report", "stats")[1])

    def test_statistics_name_the_line_and_the_straggler(self) -> None:
        status, _, table = self.call(RUN, "--stats", "--stats-dir=stats", self.program(self.kind))
        self.assertEqual((status, table.count("statistics of process")), (0, 1))
        self.assertRegex(table, rf"{COMPUTED}\n +\d+% for .*{self.late}")
        status, merged, errors = self.call(BIN / "phaser-report", "stats")
        self.assertEqual((status, errors), (0, ""))
        self.assertRegex(merged, rf"{COMPUTED}\n.* caused by {self.late} of process")
        self.assertNotIn("not final", merged)

    def test_without_options_nothing_is_printed(self) -> None:
        self.assertEqual(self.call(RUN, self.program(self.kind)), (0, "", ""))


class Linked(Pthread):
    kind = "linked"

    def test_a_saved_log_gets_its_lines_later(self) -> None:
        self.env["PHASER_STATS"] = "1"
        log = self.call(self.program(self.kind))[2]
        self.assertRegex(self.call(RUN, "--lines", text=log)[1], COMPUTED)

    def test_a_cpp_call_has_the_users_line(self) -> None:
        table = self.call(RUN, "--stats", self.program("cpp"))[2]
        self.assertRegex(table, rf"ocean::solve\(.*\) \(\S*{line_of('computed', 'solver.cpp')}\)")


class OpenMP(Pthread):
    kind = "openmp"
    late = '"OpenMP thread 1"'

    def test_both_drop_ins_share_one_table_and_a_region_has_its_line(self) -> None:
        table = self.call(RUN, "--stats", self.program("both"))[2]
        self.assertEqual(table.count("statistics of process"), 1)
        self.assertRegex(table, COMPUTED)
        self.assertRegex(table, rf"main\._omp_fn\.0 \(\S*{line_of('region')}\)")

    def test_a_program_whose_regions_all_pass_through_is_told_why(self) -> None:
        self.env["OMP_CANCELLATION"] = "true"
        errors = self.call(RUN, "--stats", self.program(self.kind))[2]
        self.assertRegex(errors, r"had cancellation enabled\nphaser-run: .* never used a barrier")

    def test_the_first_rank_says_once_what_the_watchdog_cannot_see(self) -> None:
        self.env["OMP_CANCELLATION"] = "true"
        for rank, times in ("0", 1), ("1", 0):
            self.env["SLURM_PROCID"] = rank
            errors = self.call(RUN, "--watchdog=1min", self.program(self.kind))[2]
            self.assertEqual(errors.count("cannot see OpenMP regions that had cancel"), times)


if __name__ == "__main__":
    unittest.main()
