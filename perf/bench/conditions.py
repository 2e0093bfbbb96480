"""What a case has around it: other programs, and a CPU quota."""

from __future__ import annotations

import contextlib
import math
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .case import Neighbours

NO_CGROUP = "skipped: needs a cgroup of its own with a CPU limit"
# A fifth of the usual period, so that a sample of a tenth of a second spans several.
QUOTA_PERIOD_US = 20_000


@contextlib.contextmanager
def neighbours(build: Path, cpus: list[int], kind: Neighbours | None) -> Iterator[None]:
    processes: list[subprocess.Popen[bytes]] = []
    try:
        for cpu in cpus[: math.ceil(kind.share * len(cpus))] if kind else ():
            assert kind
            program = build / "perf" / "bench_neighbour"
            processes.append(subprocess.Popen([program, str(kind.busy), str(kind.idle)]))
            os.sched_setaffinity(processes[-1].pid, [cpu])
        yield
    finally:
        for process in processes:
            process.kill()
        for process in processes:
            process.wait()


class Cgroup:
    """A new group below the one that this process is in, so every limit on that still holds.
    No existing group is changed. Raises OSError if the machine does not allow it."""

    def __init__(self) -> None:
        paths = {}
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            paths.update(dict.fromkeys(controllers.split(","), path))
        self._v1 = "cpu" in paths
        self._parent = Path("/sys/fs/cgroup" + ("/cpu" + paths["cpu"] if self._v1 else paths[""]))
        self._path = self._parent / f"phaser-bench-{os.getpid()}"
        self._path.mkdir()
        try:
            self.limit(1)
        except OSError:
            self.remove()
            raise

    def _write(self, name: str, value: object) -> None:
        with (self._path / name).open("r+") as file:  # never creates one
            file.write(str(value))

    def limit(self, cpus: float) -> None:
        """This also gives the group a full period's allowance."""
        quota = round(cpus * QUOTA_PERIOD_US)
        if self._v1:
            self._write("cpu.cfs_period_us", QUOTA_PERIOD_US)
            self._write("cpu.cfs_quota_us", quota)
        else:
            self._write("cpu.max", f"{quota} {QUOTA_PERIOD_US}")

    def enter(self, pid: int) -> None:
        self._write("cgroup.procs", pid)

    def leave(self, pid: int) -> None:
        """Moves a process back to where it was started."""
        with contextlib.suppress(ProcessLookupError):
            (self._parent / "cgroup.procs").write_text(str(pid))

    def remove(self) -> None:
        self._path.rmdir()
