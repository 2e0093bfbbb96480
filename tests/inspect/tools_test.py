"""The scripts of perf/tools, on sample input and a mock perf. The real one needs privileges."""

import importlib
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "perf" / "tools"
sys.path.insert(0, str(TOOLS))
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


def compare(*arguments: str) -> "subprocess.CompletedProcess[str]":
    with tempfile.TemporaryDirectory(dir=".") as folder:
        mock = Path(folder, "perf").resolve()
        mock.write_text(MOCK_PERF)
        mock.chmod(0o755)
        return subprocess.run(
            [sys.executable, TOOLS / "compare.py", *arguments],
            env=os.environ | {"PATH": f"{mock.parent}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            check=False,
        )


def slices(*probes: tuple[int, int, str, int]) -> list[tuple[int, str, float, float]]:
    """From (microsecond, thread, probe, phase) to (thread, slice, start, end)."""
    lines = [
        f"  my 1/2 app  10/{tid}  77.{us:06}000: phaser_1f:{kind}_3: (7f00) arg1=4096 arg2={phase}"
        for us, tid, kind, phase in probes
    ]
    events = trace_events.convert(["a line of some other kind", *lines], 77_000_090_000)
    return sorted((e["tid"], e["name"], e["ts"], e["ts"] + e["dur"]) for e in events if "dur" in e)


class Compare(unittest.TestCase):
    def test_commands_are_compared_with_the_first(self) -> None:
        table = compare("echo 1", "TIME=4 printenv TIME").stdout
        self.assertRegex(table, r"CPU ms +1\.5 +4\.5 \(3\.00x\)")
        self.assertRegex(table, r"elapsed ms +2\.0 ")
        self.assertRegex(table, r"cycles +1,200 ")

    def test_what_cannot_be_counted_is_explained_and_never_shown_as_zero(self) -> None:
        table = compare("true").stdout
        self.assertIn("context switches: not counted: no permission", table)
        self.assertIn("futex calls: not counted: no permission", table)
        self.assertIn("cache misses: not counted: this machine has no such counter", table)
        self.assertIn("cycles: user space only", table)
        self.assertNotRegex(table, r"context switches +0")

    def test_a_command_that_fails_or_is_killed_is_not_compared(self) -> None:
        for command in ("false", "sh -c 'kill -9 $$'"):
            result = compare(command)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn("ended with status", result.stderr)

    def test_a_missing_library_is_named(self) -> None:
        self.assertIn("there is no file absent.so", compare("--preload=absent.so", "true").stderr)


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


if __name__ == "__main__":
    unittest.main()
