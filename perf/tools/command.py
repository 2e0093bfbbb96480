"""How the commands that are written in Python start and fail. This must run on Python 3.6."""

import importlib
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

OLDEST_PYTHON = {"report": (3, 6), "compare": (3, 9), "timeline": (3, 9)}


class Failure(Exception):
    """Something that the user must put right. The text names the cause."""


class Installation(NamedTuple):
    """The files that came with the command."""

    phaser_run: str
    library: str


def run(name: str, phaser_run: str, library: str) -> None:
    try:
        if sys.version_info < OLDEST_PYTHON[name]:
            raise Failure("this needs Python {}.{} or later".format(*OLDEST_PYTHON[name]))
        sys.exit(importlib.import_module(name).main(Installation(phaser_run, library)))
    except (Failure, OSError) as failure:
        sys.exit(f"phaser-{name}: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)


def run_in_source_tree(name: str) -> None:
    """Uses an installed phaser-run, or else that of the release build."""
    build = Path(__file__).resolve().parents[2] / "build" / "release"
    phaser_run = shutil.which("phaser-run") or str(build / "bin" / "phaser-run")
    run(name, phaser_run, str(build / "lib" / "libphaser.so"))
