"""Running a user's command under perf(1), and saying why that failed."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from command import Failure


def perf(*arguments: str) -> subprocess.CompletedProcess[str]:
    """Runs a short perf command and captures its output."""
    if not shutil.which("perf"):
        raise Failure("perf is not installed (Debian: linux-perf; Fedora: perf)")
    return subprocess.run(
        ["perf", *arguments], capture_output=True, text=True, errors="replace", check=False
    )


def gist(message: str) -> str:
    """The start of one of perf's long complaints, on one line."""
    return " ".join(message.split())[:160]


def existing_file(name: str) -> Path:
    path = Path(name).resolve()
    if not path.is_file():
        raise Failure(f"there is no file {name}")
    return path


def workload(command: Sequence[str], preload: Path | None) -> list[str]:
    """Runs `command`, which may start with NAME=value, so that perf does not get the preload."""
    settings = []
    if preload:
        if any(separator in str(preload) for separator in " :"):
            raise Failure(f"LD_PRELOAD cannot name {preload}, whose path has a space or a colon")
        settings = [f"LD_PRELOAD={preload} {os.environ.get('LD_PRELOAD', '')}".rstrip()]
    return ["env", *settings, *command]
