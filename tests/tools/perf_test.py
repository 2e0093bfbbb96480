"""phaser-compare and phaser-timeline, on sample input and a mock perf."""

from __future__ import annotations

import importlib
import json
import random
import sys
import unittest
from collections.abc import Callable
from typing import Any

from tools_support import BIN, HERE, Case

sys.path.insert(0, str(HERE.parents[1] / "perf" / "tools"))
trace_events = importlib.import_module("trace_events")

# An unprivileged perf stat on a machine without counters. The workload sets its own CPU time.
MOCK_PERF = """#!/bin/sh
out=
while [ "$1" != -- ]; do
    case $1 in -o) out=$2 ;; -e) events=$2 ;; esac
    shift
done
shift
case $events in syscalls:*) echo "No permissions to read /sys/kernel/tracing" >&2; exit 129 ;; esac
cpu=$("$@") || exit
[ -z "$out" ] || exec 2>"$out"
cat >&2 <<END
# started
2000000;ns;duration_time:u;1;100,00;;
${cpu:-1},50;msec;task-clock:u;1;100,00;;
0;;context-switches:u;1;100,00;;
700;;cpu_core/cycles/u;1;100,00;;
500;;cpu_atom/cycles/u;1;100,00;;
<not supported>;;cache-misses:u;0;100,00;;
END
"""


def probe(ns: int, tid: int, kind: str, value: int, pid: int = 10, root: int = 4096) -> str:
    when = f"{77 + ns // 10**9}.{ns % 10**9:09}"
    return f"  my 1/2 app  {pid}/{tid}  {when}: phaser_1f:{kind}_3: (7f00) arg1={root} arg2={value}"


def imported(
    lines: list[str], end_ns: int, to_integer: Callable[[float], int] = round
) -> list[tuple[int, str, int, int]]:
    """Each slice's thread, name, start and end, in nanoseconds as Perfetto finds them."""
    events = trace_events.convert(lines, 77 * 10**9 + end_ns, {})
    found = []
    for event in json.loads(json.dumps([event for event in events if "dur" in event])):
        start, length = (to_integer(event[key] * 1000.0) for key in ("ts", "dur"))
        found.append((event["tid"], event["name"], start, start + length))
    return found


def slices(*probes: tuple[int, int, str, int]) -> list[tuple[int, str, int, int]]:
    """From (nanosecond, thread, probe, phase)."""
    return sorted(imported(["a line of some other kind", *(probe(*p) for p in probes)], 90))


class Compare(Case):
    def compare(self, *arguments: str) -> tuple[int, str, str]:
        self.script("perf", MOCK_PERF)
        return self.call(BIN / "phaser-compare", *arguments)

    def test_commands_are_compared_with_the_first(self) -> None:
        table = self.compare("echo 1", "TIME=4 printenv TIME")[1]
        self.assertRegex(table, r"CPU ms +1\.5 +4\.5 \(3\.00x\)")
        self.assertRegex(table, r"elapsed ms +2\.0 ")
        self.assertRegex(table, r"cycles +1,200 ")

    def test_what_cannot_be_counted_is_explained_and_never_shown_as_zero(self) -> None:
        table = self.compare("true")[1]
        self.assertIn("context switches: not counted: no permission", table)
        self.assertIn("futex calls: not counted: no permission", table)
        self.assertIn("cache misses: not counted: this machine has no such counter", table)
        self.assertIn("cycles: user space only", table)
        self.assertNotRegex(table, r"context switches +0")

    def test_a_command_that_fails_or_is_killed_is_not_compared(self) -> None:
        for command in ("false", "sh -c 'kill -9 $$'"):
            status, output, errors = self.compare(command)
            self.assertEqual((status, output), (1, ""))
            self.assertIn("ended with status", errors)

    def test_a_missing_library_is_named(self) -> None:
        errors = self.compare("--preload=absent.so", "true")[2]
        self.assertEqual(errors, "phaser-compare: there is no file absent.so\n")


class Timeline(unittest.TestCase):
    def test_a_spinner_waits_until_the_advance_and_a_sleeper_until_it_wakes(self) -> None:
        found = slices(
            (0, 11, "arrive", 0),
            (1, 12, "arrive", 0),
            (2, 12, "sleep", 0),
            (8, 13, "arrive", 0),
            (9, 13, "advance", 0),
            (15, 12, "wake", 0),
            (30, 13, "advance", 1),
        )
        expected = [(11, "arrived", 0, 9), (12, "arrived", 1, 15), (12, "asleep", 2, 15)]
        self.assertEqual(found, [*expected, (13, "arrived", 8, 9)])

    def test_a_hang_lasts_to_the_end(self) -> None:
        found = slices((0, 11, "arrive", 5), (1, 11, "sleep", 5), (50, 12, "arrive", 5))
        self.assertEqual(found[:2], [(11, "arrived", 0, 90), (11, "asleep", 1, 90)])

    def test_the_slices_of_a_thread_that_arrives_twice_do_not_overlap(self) -> None:
        found = slices((0, 11, "arrive", 0), (3, 11, "arrive", 0), (7, 12, "advance", 0))
        self.assertEqual(found, [(11, "arrived", 0, 3), (11, "arrived", 3, 7)])

    def test_an_arrival_whose_probe_follows_the_advance_has_no_wait(self) -> None:
        found = slices((0, 12, "advance", 0), (1, 11, "arrive", 0), (9, 12, "sleep", 1))
        self.assertEqual(found[0], (11, "arrived", 1, 1))

    def test_slices_nest_whether_perfetto_rounds_or_truncates(self) -> None:
        chance = random.Random(1)
        lines, times = [probe(0, 1, "advance", 0)], {0}
        now = 0
        for step in range(6000):
            now += chance.randrange(1, 10 ** chance.choice((1, 4, 11)))  # half a day or so in all
            kind = chance.choice(("arrive", "sleep", "wake", "advance"))
            phase = step // 12 + chance.randrange(2)
            tid, root = chance.randrange(1, 4), chance.choice((8, 16))
            lines.append(probe(now, tid, kind, phase, root=root))
            times.add(now)
        found = imported(lines, now)
        self.assertEqual(imported(lines, now, int), found)
        self.assertLessEqual({ns for *_, start, end in found for ns in (start, end)}, times)
        open_ends: dict[int, list[int]] = {1: [], 2: [], 3: []}
        ending_together = 0
        for tid, _, start, end in sorted(found, key=lambda slice: (slice[2], -slice[3])):
            around = [other for other in open_ends[tid] if other > start]
            self.assertLessEqual(end, min(around, default=end))
            ending_together += end in around
            open_ends[tid] = [*around, end]
        self.assertGreater(ending_together, 20)


class Sites(unittest.TestCase):
    def test_slices_are_named_by_the_latest_call_on_their_phaser(self) -> None:
        lines = [
            probe(0, 11, "site", 0x501),
            probe(1, 11, "arrive", 0),
            probe(2, 11, "site", 0x601),
            probe(3, 11, "sleep", 0),
            probe(4, 11, "wake", 0),
            probe(5, 11, "arrive", 0, root=64),
        ]
        labels = {site: hex(site[1]) for site in trace_events.sites_in(lines)}
        events: list[Any] = list(trace_events.convert(lines, 0, labels))
        names = [event["name"] for event in events if "dur" in event]
        self.assertCountEqual(names, ["0x500", "asleep in 0x600", "arrived"])

    def test_a_forked_process_has_its_parents_modules(self) -> None:
        program = BIN / "tools_pthread"
        lines = [
            f"a 10/10 1.0: PERF_RECORD_MMAP2 10/10: [0x7000(0x1000) @ 0 fe:00 1 2]: r-xp {program}",
            "a 10/10 1.0: PERF_RECORD_FORK(20:20):(10:10)",
        ]
        for pid in 20, 30:
            lines += [probe(0, pid, "site", 0x7101, pid), probe(1, pid, "arrive", 0, pid)]
        sites = {(module, offset & 0xFFFF) for module, offset in trace_events.sites_in(lines)}
        self.assertEqual(sites, {(str(program), 0x100), (None, 0x7100)})


if __name__ == "__main__":
    unittest.main()
