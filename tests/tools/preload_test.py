"""How the commands find the libraries and each other, when built and when installed."""

from __future__ import annotations

import os
import subprocess
import unittest
from pathlib import Path

from tools_support import BUILD, RUN, Case


class Preload(Case):
    def loaded(self, *words: str | Path) -> set[Path]:
        status, output, errors = self.call(*words, "-q", "cat", "/proc/self/maps")
        self.assertEqual((status, errors), (0, ""))
        paths = (Path(line.split(None, 5)[-1]) for line in output.splitlines() if ".so" in line)
        return {p.with_name(p.name.split(".")[0]) for p in paths if "libphaser" in p.name}

    def install(self, name: str, *components: str) -> Path:
        for component in components:
            command = [os.environ["CMAKE"], "--install", str(BUILD), "--prefix", "/first"]
            staged = os.environ | {"DESTDIR": str(self.folder)}
            subprocess.check_output([*command, "--component", component], env=staged)
        return (self.folder / "first").rename(self.folder / name)

    def test_the_chosen_drop_ins_are_loaded(self) -> None:
        for which, names in {
            "all": {"libphaser", "libphaser_omp", "libphaser_pthread"},
            "OpenMP": {"libphaser", "libphaser_omp"},
            "pthread": {"libphaser", "libphaser_pthread"},
            "none": set[str](),
        }.items():
            expected = {BUILD / "lib" / name for name in names}
            self.assertEqual(self.loaded(RUN, f"--drop-ins={which}"), expected)

    def test_the_users_preload_stays_first(self) -> None:
        self.env["LD_PRELOAD"] = "libm.so.6"
        _, output, errors = self.call(RUN, "printenv", "LD_PRELOAD")
        self.assertRegex(output, r"^libm\.so\.6:/")
        self.assertIn('"printenv" never used a barrier that libphaser could replace', errors)

    def test_a_moved_tree_works_whatever_its_path(self) -> None:
        prefix = self.install("my tools:$LIB", "tools", "phaser", "omp", "pthread")
        for name in "run", "report":
            (self.folder / name).symlink_to(next(prefix.rglob(f"phaser-{name}")))
        libraries = self.loaded("./run")
        self.assertEqual([prefix in path.parents for path in libraries], [True] * 3)
        self.assertIn("has no file named", self.call("./report", ".")[2])
        for name in "compare", "timeline":
            self.assertEqual(self.call(next(prefix.rglob(f"phaser-{name}")), "--help")[0], 0)
        self.assertEqual(list(self.folder.glob("phaser-run.*")), [])

    def test_a_drop_in_that_is_not_installed_is_missed_only_if_it_is_asked_for(self) -> None:
        run = next(self.install("part", "tools", "phaser", "pthread").rglob("phaser-run"))
        self.assertEqual({p.name for p in self.loaded(run)}, {"libphaser", "libphaser_pthread"})
        status, _, errors = self.call(run, "--drop-ins=openmp", "true")
        self.assertEqual((status, os.listdir(self.folder)), (125, ["part"]))
        self.assertIn("not installed", errors)


if __name__ == "__main__":
    unittest.main()
