"""phaser-run as a parent and as a server, with commands that play the library's part."""

from __future__ import annotations

import fcntl
import os
import select
import signal
import subprocess
import termios
import unittest
from functools import partial
from pathlib import Path

from tools_support import BIN, RUN, Case, address_of, line_of, python

PLAIN = RUN, "--drop-ins=none"
QUIET = *PLAIN, "-q"
CONNECT = """
import os, socket, sys
def connect():
    client = socket.socket(socket.AF_UNIX)
    client.connect(os.environ["PHASER_REPORT_SOCKET"])
    return client
def report(text):
    with connect() as client:
        client.sendall(text.encode())
"""
# Prints each signal as it comes, and whether phaser-run sent it. SIGQUIT ends it normally.
LISTEN = """
import os, signal
heard = {signal.SIGINT, signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGCONT,
         signal.SIGTSTP, signal.SIGQUIT, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print("ready", flush=True)
while (info := signal.sigwaitinfo(heard)).si_signo != signal.SIGQUIT:
    print(info.si_signo, info.si_pid == os.getppid(), flush=True)
"""


def next_line(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    return process.stdout.readline().strip()


class Options(Case):
    def test_options_override_variables_and_the_rest_are_kept(self) -> None:
        self.env |= {"PHASER_WATCHDOG": "1s", "PHASER_STATS": "0", "PHASER_SPIN": "5us"}
        names = "PHASER_WATCHDOG", "PHASER_STATS", "PHASER_STATS_DIR", "PHASER_SPIN"
        result = self.call(*QUIET, "-w", "2 Min", "--stats", "--stats-dir=a b", "printenv", *names)
        self.assertEqual(result, (0, f"2 Min\n1\n{self.folder}/a b/\n5us\n", ""))
        self.assertTrue((self.folder / "a b").is_dir())
        self.assertEqual(self.call(*QUIET, "printenv", "PHASER_WATCHDOG")[1], "1s\n")

    def test_a_bad_option_is_refused_and_changes_nothing(self) -> None:
        self.script("file", "")
        for option, cause in {
            "--watchdog=30": '--watchdog="30": expected 0, or a time',
            "--watchdog=\x1b[2J": '"\\x1b[2J": expected',
            "--watchdog=": "--watchdog needs a value",
            "--drop-ins=mpi": "expected one of all, openmp, pthread, none",
            "--stats-dir=no/parent": "No such file",
            "--stats-dir=file": "Not a directory",
            "--stats-dir=": "No such file",
            "--lines": "takes no other option",
            "--unknown": "--help",
        }.items():
            status, output, errors = self.call(RUN, "-d", "made", option, "echo", "ran")
            self.assertEqual((status, output, os.listdir(self.folder)), (125, "", ["file"]))
            self.assertIn(cause, errors)
        self.assertIn("no command", self.call(RUN)[2])

    def test_the_commands_own_options_are_left_to_it(self) -> None:
        self.assertEqual(self.call(*QUIET, "echo", "-s", "--help")[1], "-s --help\n")

    def test_each_command_has_help_that_its_man_page_covers(self) -> None:
        for name in "phaser-run", "phaser-report", "phaser-compare", "phaser-timeline":
            status, output, _ = self.call(BIN / name, "--help")
            self.assertEqual(status, 0)
            self.assertIn(f"sage: {name} ", output)
            page = (BIN.parent / f"src/tools/man1/{name}.1").read_text().replace("\\-", "-")
            for word in output.replace("=", " ").split():
                if word.startswith("--"):
                    self.assertIn(word.rstrip("],"), page)
        self.assertRegex(self.call(RUN, "--version")[1], r"^phaser-run \(libphaser\) \d+\.")


class Parent(Case):
    def test_the_status_or_fatal_signal_is_passed_on_and_the_folder_removed(self) -> None:
        for ending, status in ("exit 7", 7), ("kill -TERM $$", -15), ("kill -KILL $$", -9):
            result = self.call(*QUIET, "sh", "-c", f"stat -c %a phaser-run.*; {ending}")
            self.assertEqual((result, os.listdir(self.folder)), ((status, "700\n", ""), []))

    def test_a_command_that_cannot_run_gives_the_statuses_of_env(self) -> None:
        missing = 'phaser-run: cannot run "absent": No such file or directory\n'
        self.assertEqual(self.call(*PLAIN, "absent"), (127, "", missing))
        self.assertEqual(self.call(*PLAIN, "/")[0], 126)

    def test_the_command_has_the_same_input_files_and_signal_state(self) -> None:
        def prepare() -> None:
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

        with open(os.devnull) as launchers:
            call = partial(self.call, text="in", pass_fds=[launchers.fileno()], preexec_fn=prepare)
            for command in "cat", "ls /proc/self/fd", "grep ^Sig[BI] /proc/self/status":
                self.assertEqual(call(*QUIET, *command.split()), call(*command.split()))

    def test_a_closed_stream_stays_closed(self) -> None:
        result = self.call(*PLAIN, "test", "-e", "/proc/self/fd/2", preexec_fn=lambda: os.close(2))
        self.assertEqual(result[0], 1)

    def test_an_unsuitable_tmpdir_is_passed_over(self) -> None:
        for name in "a b", "x" * 90:
            (self.folder / name).mkdir()
        for name in "a b", "x" * 90, "absent":
            self.env["TMPDIR"] = str(self.folder / name)
            path = self.call(*QUIET, "printenv", "PHASER_REPORT_SOCKET")[1]
            self.assertRegex(path, r"^/tmp/phaser-run\.\w+/reports\n")
            self.assertFalse(Path(path).parent.exists())


class Signals(Case):
    def listen(self, terminal: int | None = None) -> None:
        def take_terminal() -> None:
            os.setsid()
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        prepare = os.setpgrp if terminal is None else take_terminal
        self.parent = self.start(*QUIET, *python(LISTEN), stdin=terminal, preexec_fn=prepare)
        next_line(self.parent)
        self.expect_nothing_more()

    def expect(self, number: int, is_passed_on: bool) -> None:
        self.assertEqual(next_line(self.parent), f"{number:d} {is_passed_on}")

    def expect_nothing_more(self) -> None:
        self.parent.send_signal(signal.SIGRTMAX)  # of pending signals, this one is taken last
        self.expect(signal.SIGRTMAX, True)

    def finish(self) -> None:
        self.parent.send_signal(signal.SIGQUIT)
        self.assertEqual(self.parent.wait(), 0)

    def test_a_signal_is_passed_on_unless_the_whole_group_had_it(self) -> None:
        self.listen()
        for number in signal.SIGRTMIN, signal.SIGTERM, signal.SIGINT, signal.SIGUSR1:
            os.killpg(self.parent.pid, number)
            self.expect(number, False)
            self.expect_nothing_more()
            self.parent.send_signal(number)
            self.expect(number, True)
        self.finish()

    def test_a_terminals_interrupt_comes_once_and_its_hangup_is_passed_on(self) -> None:
        keyboard, terminal = os.openpty()
        self.listen(terminal)
        os.close(terminal)
        os.write(keyboard, b"\x03")
        self.expect(signal.SIGINT, False)
        self.expect_nothing_more()
        os.close(keyboard)  # only the session's leader is told
        self.expect(signal.SIGHUP, True)
        self.finish()

    def test_it_stops_and_continues_with_the_command(self) -> None:
        self.listen()
        self.parent.send_signal(signal.SIGTSTP)
        self.expect(signal.SIGTSTP, True)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(self.parent.pid, os.WUNTRACED)[1]))
        os.kill(self.parent.pid, signal.SIGCONT)
        self.expect(signal.SIGCONT, True)
        self.finish()

    def test_nothing_outlives_a_sigkill(self) -> None:
        self.listen()
        self.parent.kill()
        self.assertEqual(self.parent.communicate(), ("", ""))  # so every writer has gone

    def test_a_report_that_cannot_be_written_does_not_delay_signals(self) -> None:
        parent = self.start(*QUIET, *python(CONNECT + "report('x' * 1000000)" + LISTEN))
        next_line(parent)
        select.select([parent.stderr], [], [])
        parent.terminate()
        self.assertEqual(next_line(parent), f"{signal.SIGTERM:d} True")


class Server(Case):
    def errors_of(self, script: str, *options: str | Path) -> str:
        status, output, errors = self.call(*PLAIN, *options, *python(CONNECT + script))
        self.assertEqual((status, output), (0, ""), errors)
        return errors

    def test_a_report_has_source_lines(self) -> None:
        program = BIN / "tools_pthread"
        text = f'at "{program}"+{address_of(program, "main"):#x}\n'
        errors = self.errors_of(f"report(''); report({text!r})")
        self.assertRegex(errors, rf"\Aat main \(\S*{line_of('main')}\)\n\Z")

    def test_reports_stay_whole_when_their_pieces_alternate(self) -> None:
        script = """
clients = [connect() for _ in range(100)]
for piece in "first %d, ", "second %d\\n":
    for number, client in enumerate(clients):
        client.sendall((piece % number).encode())
for client in clients:
    client.close()
report("long" * 100000)
"""
        lines = self.errors_of(script, "-q")
        expected = [f"first {number}, second {number}" for number in range(100)]
        self.assertCountEqual(lines.splitlines(), [*expected, "long" * 100000])

    def test_a_client_that_stalls_holds_up_neither_reports_nor_the_exit(self) -> None:
        script = """
stalled = connect()
stalled.send(b"part")
report("whole")
input()
if os.fork() == 0:
    os.close(2)
    sys.stdin.read()
"""
        parent = self.start(*QUIET, *python(CONNECT + script))
        assert parent.stdin and parent.stderr
        self.assertEqual(parent.stderr.readline(), "whole\n")
        print(file=parent.stdin, flush=True)
        self.assertEqual((parent.wait(), parent.stderr.read()), (0, "part\n"))

    def test_only_an_empty_report_shows_that_a_barrier_was_used(self) -> None:
        self.assertEqual(self.errors_of("report('')"), "")
        self.assertRegex(self.errors_of("report('hello')"), r'^hello\nphaser-run: ".*" never used')

    def test_of_many_ranks_only_the_first_says_that_none_was(self) -> None:
        for name in "SLURM_PROCID", "PMI_RANK", "OMPI_COMM_WORLD_RANK":
            self.env[name] = "0"
            self.assertIn("never used libphaser (on rank 0", self.call(*PLAIN, "true")[2])
            self.env[name] = "9999"
            self.assertEqual(self.call(*PLAIN, "true")[2], "")

    def test_inside_another_it_alone_speaks(self) -> None:
        self.assertEqual(self.errors_of("report('')", *PLAIN), "")


if __name__ == "__main__":
    unittest.main()
