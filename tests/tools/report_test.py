"""phaser-report, on files that the test writes."""

from __future__ import annotations

import json
import unittest
from typing import Any

from tools_support import BIN, Case, address_of, line_of

PROGRAM = BIN / "tools_pthread"
MAIN = address_of(PROGRAM, "main")
MS = 1_000_000


def party(name: str | None, cost_ms: int, kind: str = "handle", thread: int = 7) -> dict[str, Any]:
    return {"kind": kind, "name": name, "thread": thread, "times_last": 5, "cost_ns": cost_ms * MS}


def site(module: object, offset: int, waited_ms: int, *causes: dict[str, Any]) -> dict[str, Any]:
    figures = {"waits": 1000, "waited_ns": waited_ms * MS, "causes": causes}
    return {"module": module and str(module), "offset": offset, **figures}


def phaser(*sites: dict[str, Any], **keys: object) -> dict[str, Any]:
    parties = [cause for each in sites for cause in each["causes"]]
    figures = {"waited_ns": sum(each["waited_ns"] for each in sites), "remote_ns": 0}
    return {"name": "step", **figures, "parties": parties, "sites": sites, "later": [], **keys}


class Report(Case):
    def write(self, number: int, *phasers: dict[str, Any], **keys: object) -> None:
        top = {"format": "libphaser statistics", "version": 1, "host": f"node{number // 2}"}
        figures = {"process": 100 + number, "rank": number, "elapsed_ns": 2000 * MS, "final": True}
        text = json.dumps({**top, **figures, "phasers": phasers, **keys})
        (self.folder / f"phaser-node-{number}.json").write_text(text)

    def report(self, *arguments: str) -> str:
        status, output, errors = self.call(BIN / "phaser-report", ".", *arguments)
        self.assertEqual(status, 0, errors)
        return output

    def test_sites_are_summed_by_line_over_ranks_costliest_first(self) -> None:
        self.write(0, phaser(site(None, 0, 100), site(PROGRAM, MAIN, 100, party("ocean", 100))))
        self.write(1, phaser(site(PROGRAM, MAIN + 1, 800, party("ocean", 700), party("ice", 100))))
        lines = [" ".join(line.split()) for line in self.report("phaser-node-1.json").splitlines()]
        self.assertEqual(
            lines[0], "2 processes on 1 host, 2.00 s elapsed, 1.00 s of waiting in all"
        )
        self.assertRegex(lines[3], rf"^900 ms 90% 2,000 main \(\S*{line_of('main')}\)$")
        self.assertEqual(
            lines[4:],
            [
                '800 ms caused by "ocean" of 2 processes; most, 700 ms, by rank 1 on node0',
                '100 ms caused by "ice" of rank 1 on node0',
                "100 ms 10% 1,000 other sites",
                "",
                "cost share times last party",
                '700 ms 70% 5 "ocean" of rank 1 on node0, phaser "step"',
                '100 ms 10% 5 "ocean" of rank 0 on node0, phaser "step"',
                '100 ms 10% 5 "ice" of rank 1 on node0, phaser "step"',
            ],
        )

    def test_parties_sites_and_phasers_without_names_are_told_apart(self) -> None:
        causes = party(None, 4, "thread", 100), party(None, 3, "thread"), party(None, 2, "others")
        unnamed = phaser(site(None, 0x7F00, 9, *causes), name=None)
        rest = phaser(site(None, 0, 1, party(None, 1)), name=None, rest=True)
        self.write(0, unnamed, rest, rank=None)
        table = self.report()
        for who in "main thread", "thread 7", "other parties":
            self.assertIn(f"  {who} of process 100 on node0, unnamed phaser\n", table)
        self.assertIn("unnamed party on thread 7 of process 100 on node0, other phasers", table)
        self.assertIn("  0x7f00\n", table)

    def test_a_large_job_gives_a_short_table_that_names_its_late_rank(self) -> None:
        for rank in range(2000):
            sites = site(None, 1 + rank % 50, 9, party(None, 9, "thread", rank))
            remote_ns = MS if rank == 1234 else 900 * MS + rank
            self.write(rank, phaser(sites, remote_ns=remote_ns), final=rank % 2 == 0)
        table = self.report()
        self.assertLess(table.count("\n"), 60)
        self.assertNotIn("caused by other ranks", table)
        self.assertIn("waited least:\n   1.00 ms  rank 1234 on node617\n\n", table)
        self.assertIn("1,000 files are not final", table)
        self.assertIn('"./phaser-node-1.json": rank 1 on node0, to 2.00 s\n', table)
        self.assertRegex(table, r"80% +1,600,000  40 more\n")
        self.assertIn('"./phaser-node-1999.json"', self.report("--all"))

    def test_balanced_ranks_are_not_blamed(self) -> None:
        for rank in 0, 1:
            self.write(rank, phaser(remote_ns=(90 + rank) * MS), phaser(name="local"))
        table = self.report()
        self.assertIn("No rank stands out", table)
        self.assertNotIn("local", table)

    def test_missing_and_repeated_ranks_are_pointed_out(self) -> None:
        for number, rank in enumerate((1, 5, 5)):
            self.write(number, rank=rank)
        table = self.report()
        self.assertIn("Ranks with no file: 0, 2-4\n", table)
        self.assertIn("Rank 5 has 2 files", table)

    def test_broken_files_are_named_and_count_for_nothing(self) -> None:
        good = phaser(site(None, 0, 5))
        self.write(0, good)
        self.write(1, good, version=2)
        self.write(2, good, phaser(waited_ns="9"))
        self.write(3, good, format="other")
        self.write(4, good, phaser() | {"sites": [3]})
        self.script("phaser-cut-5.json", '{"format": "libph')
        self.script("phaser-deep-6.json", "[" * 100000)
        status, output, errors = self.call(BIN / "phaser-report", ".", "absent")
        self.assertEqual(status, 1)
        self.assertIn("1 process on 1 host, 2.00 s elapsed, 5.00 ms of waiting", output)
        for cause in (
            '1.json": it has version 2, and this command reads only 1',
            '2.json": "waited_ns" is missing or is not a count',
            '3.json": it does not hold libphaser statistics',
            '4.json": "sites" is missing',
            '5.json": it is not JSON',
            '6.json": it is not JSON',
            '"absent": No such file',
        ):
            self.assertIn(cause, errors)

    def test_an_empty_folder_is_an_error(self) -> None:
        message = 'phaser-report: "." has no file named phaser-HOST-PID.json\n'
        self.assertEqual(self.call(BIN / "phaser-report", "."), (1, "", message))

    def test_names_and_paths_stay_text_in_any_locale(self) -> None:
        self.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        name, shown = 'é"\n\x1b\u202e\udcff', 'é\\"\\x0a\\x1b\\xe2\\x80\\xae\\xff'
        sites = site(f"/{name}", 16, 2, party(name, 2)), site(PROGRAM, MAIN, 1)
        self.write(0, phaser(*sites, name=name), host=name)
        table = self.report()
        self.assertIn(f'"{shown}" of rank 0 on {shown}, phaser "{shown}"\n', table)
        self.assertIn(f'"/{shown}"+0x10\n', table)
        self.assertRegex(table, r"1\.00 ms .* main \(")


if __name__ == "__main__":
    unittest.main()
