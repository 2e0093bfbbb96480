"""phaser-timeline with the real perf, where this machine allows probes."""

from __future__ import annotations

import json
import re
import shutil
import unittest

from tools_support import BIN, BUILD, RUN, Case, line_of

UNAVAILABLE = re.compile("perf is not installed|root|no uprobe|finds no probes|recorded nothing")


class Timeline(Case):
    def test_slices_are_named_by_their_lines_through_both_drop_ins(self) -> None:
        # Alone, the pthread drop-in uses its own copy of the library.
        copy = shutil.copy(self.program("pthread"), self.folder / "my solver")
        script = "sh", "-c", '"$1" && "$2" "$3"', "sh", copy, RUN, self.program("openmp")
        preload = f"--preload={BUILD}/lib/libphaser_pthread.so"
        status, _, errors = self.call(BIN / "phaser-timeline", preload, "--", *script)
        if status == 1 and UNAVAILABLE.search(errors.splitlines()[-1]):
            self.skipTest(errors)
        self.assertEqual(status, 0, errors)
        self.assertNotIn("no source lines", errors)
        names: dict[int, set[str]] = {}
        for event in json.loads((self.folder / "trace.json").read_text())["traceEvents"]:
            if event.get("cat") == "arrived":
                name = event["name"].split(" inlined at ")[0]
                names.setdefault(event["pid"], set()).add(re.sub(r"\(.*/", "(", name))
        barriers = {f"solve ({line_of(comment)})" for comment in ("computed", "exchanged")}
        region = {f"main._omp_fn.0 ({line_of('region')})", "OpenMP fork"}
        self.assertCountEqual(names.values(), [barriers, barriers | region])


if __name__ == "__main__":
    unittest.main()
