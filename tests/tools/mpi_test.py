"""phaser-run after mpiexec and before it."""

from __future__ import annotations

import os
import unittest
from pathlib import Path

from tools_support import BIN, RUN, Case, line_of

MPIEXEC = os.environ["MPIEXEC"], "-n", "2"
# Open MPI is held to this machine, as in tests/mpi.
OPEN_MPI = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "sm",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "HWLOC_COMPONENTS": "-gl,-opencl",
}


class Ranks(Case):
    def check(self, *launcher: str | Path) -> None:
        self.env |= OPEN_MPI
        status, _, errors = self.call(*launcher, self.program("mpi"))
        self.assertEqual(status, 0, errors)
        self.assertNotIn("never used", errors)
        line = rf"main \(\S*{line_of('computed', 'ranks.c')}\)"
        self.assertRegex(errors, line)
        table = self.call(BIN / "phaser-report", "stats")[1]
        self.assertRegex(table, rf"^2 processes on 1 host.*\n\n.*call site\n.*{line}")
        self.assertRegex(table, rf"{line}\n.* caused by other ranks\n")
        self.assertRegex(table, r"waited least:\n.* rank 1 on \S+\n$")

    def test_each_rank_has_its_own(self) -> None:
        self.check(*MPIEXEC, RUN, "--stats", "--stats-dir=stats")

    def test_one_serves_all_the_ranks(self) -> None:
        self.check(RUN, "--stats", "--stats-dir=stats", *MPIEXEC)


if __name__ == "__main__":
    unittest.main()
