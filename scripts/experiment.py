"""What scripts/mutants and scripts/orderings share: a copy of the source that can be changed, and
the search of it by the schedule explorer."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = "sched_explore"
FOUND_A_FAULT, MISSED_A_CASE = 1, 3  # the explorer's exit statuses
# The explorer alone, which configures much faster than the whole project.
PROJECT = """cmake_minimum_required(VERSION 3.21)
project(experiment C)
include(cmake/Targets.cmake)
add_subdirectory(tests/sched)
"""

# How far to search, as the explorer's options. QUICK is what ctest runs.
Depth = tuple[str, ...]
SHALLOW: Depth = ("--bound", "0", "--seeds", "400")
QUICK: Depth = ()
DEEPER: Depth = ("--deep", "--seeds", "0")


class Broken(Exception):
    """The experiment could not be made."""


def run(*command: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          env=os.environ | environment)


def require(*command: str | Path) -> str:
    result = run(*command)
    if result.returncode != 0:
        raise Broken(f"{' '.join(map(str, command))} failed:\n{result.stdout}")
    return result.stdout


class Copy:
    """A copy of the source with a build of its own. Call keep_as_control() before any search."""

    def __init__(self, folder: Path, more_cmake: str = "") -> None:
        self.source = folder / "source"
        self.build = folder / "build"
        self.explorer = self.build / "tests/sched" / TARGET
        self.control = folder / "control"
        self.known_to_pass: set[tuple[str, Depth]] = set()
        for part in ("cmake", "include", "perf/model", "src", "tests/sched"):
            shutil.copytree(ROOT / part, self.source / part)
        (self.source / "CMakeLists.txt").write_text(PROJECT + more_cmake)
        require("cmake", "-S", self.source, "-B", self.build, "-G", "Ninja")

    def compile(self) -> None:
        require("ninja", "-C", self.build, "-j1", TARGET)

    def keep_as_control(self) -> None:
        """Builds the copy as it stands, which must have no bug."""
        self.compile()
        shutil.copy(self.explorer, self.control)

    def scenarios(self, pattern: str = "*") -> list[str]:
        return require(self.control, "--list", pattern).split()

    def search(self, scenario: str, depth: Depth, **environment: str) -> str | None:
        """The kind of fault that the scenario finds, if any."""
        result = run(self.explorer, *depth, scenario, **environment)
        fault = re.search(r"thread \d+  ([^:]+):", result.stdout)
        if not fault or result.returncode != FOUND_A_FAULT:
            return None
        # A scenario that fails anyway would seem to catch everything.
        if (scenario, depth) not in self.known_to_pass:
            control = run(self.control, *depth, scenario)
            if control.returncode not in (0, MISSED_A_CASE):
                raise Broken(f"a scenario fails without any bug:\n{control.stdout}")
            self.known_to_pass.add((scenario, depth))
        return fault[1]

    def first_fault(self, scenarios: list[str], depths: tuple[Depth, ...] = (SHALLOW, QUICK),
                    **environment: str) -> tuple[str, str] | None:
        """The first scenario to find a fault, and the kind. The cheapest searches come first."""
        for depth in depths:
            for scenario in scenarios:
                if fault := self.search(scenario, depth, **environment):
                    return scenario, fault
        return None


def run_main(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except (Broken, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")
