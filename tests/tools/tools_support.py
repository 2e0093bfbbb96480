"""What the tests of the commands share."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["BUILD"]).resolve()
BIN = BUILD / "bin"
RUN = BIN / "phaser-run"
PATIENCE = 30  # seconds, for any one test
OUTSIDE = "PHASER_", "OMP_", "OMPI_", "PMI", "SLURM_", "LD_PRELOAD"


def line_of(comment: str, source: str = "solver.c") -> str:
    """As "solver.c:12", for the line that ends with the comment."""
    lines = (HERE / source).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"/* {comment} */"))
    return f"{source}:{number}"


def address_of(program: Path, symbol: str) -> int:
    lines = subprocess.check_output(["nm", program], text=True).splitlines()
    return next(int(line.split()[0], 16) for line in lines if line.endswith(f" {symbol}"))


def python(script: str) -> list[str]:
    return [sys.executable, "-IS", "-c", script]


class Case(unittest.TestCase):
    """Each test has a folder, in which its commands run."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(OUTSIDE)}
        self.env["PATH"] = f"{self.folder}:{Path(sys.executable).parent}:{self.env['PATH']}"
        self.env["TMPDIR"] = str(self.folder)
        signal.signal(signal.SIGALRM, lambda *_: self.fail("it hangs"))
        signal.alarm(PATIENCE)

    def start(self, *words: str | Path, **options: Any) -> subprocess.Popen[str]:
        for stream in "stdin", "stdout", "stderr":
            options.setdefault(stream, subprocess.PIPE)
        process: subprocess.Popen[str] = subprocess.Popen(
            words, cwd=self.folder, env=self.env, encoding="utf-8", **options
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def call(self, *words: str | Path, text: str = "", **options: Any) -> tuple[int, str, str]:
        """Returns the status, the output and the errors."""
        process = self.start(*words, **options)
        output, errors = process.communicate(text)
        return process.returncode, output, errors

    def program(self, kind: str) -> Path:
        """See solver() in CMakeLists.txt."""
        if not (BIN / f"tools_{kind}").exists():
            self.skipTest(f"this build has no {kind} program")
        return BIN / f"tools_{kind}"

    def script(self, name: str, text: str) -> None:
        """Puts a command first in PATH."""
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o755)
