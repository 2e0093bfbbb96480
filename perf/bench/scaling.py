"""The scaling suite's report: a table and a curve of each operation's time against the threads."""

from __future__ import annotations

from statistics import median

from .case import Case, duration
from .charts import CIRCLE, FAINT, INK, MARKS
from .contenders import PEERS, base, in_order, is_ours
from .line_chart import Series, line_chart
from .samples import Sample, by_contender
from .tables import table

Curves = dict[str, dict[int, float]]  # by contender and then by threads


def _curves(cases: list[Case], found: list[Sample]) -> Curves:
    curves: Curves = {}
    for case in cases:
        timed = (sample for sample in found if sample.case == case.name and sample.phases)
        for name, group in by_contender(timed).items():
            curves.setdefault(name, {})[case.threads] = median(s.wall_ns for s in group)
    return {name: curves[name] for name in in_order(curves)}


def _table(title: str, curves: Curves) -> str:
    body = []
    for threads in sorted({threads for curve in curves.values() for threads in curve}):
        times = {name: curve[threads] for name, curve in curves.items() if threads in curve}
        ours = next((time for name, time in times.items() if is_ours(name)), None)
        best = min((time for name, time in times.items() if name in PEERS), default=None)
        body.append([str(threads), *(duration(times[name]) if name in times else ""
                                     for name in curves),
                     f"{best / ours:.2f}x" if ours and best else ""])
    return table(f"{title}: time per phase", ["Threads", *curves, "Speed-up on the best peer"],
                 body)


def _series(name: str, curve: dict[int, float]) -> Series:
    mark = MARKS.get(name, (name, INK if name == base(name) else FAINT, CIRCLE))
    return Series(mark, curve, dashed=base(name).endswith("-flat"))


def report(cases: list[Case], found: list[Sample]) -> tuple[str, dict[str, str]]:
    """The Markdown, and each chart by the stem of its file's name."""
    text, svgs = "", {}
    for feature, title in {case.feature: case.title.split(",")[0] for case in cases}.items():
        if curves := _curves([case for case in cases if case.feature == feature], found):
            text += _table(title, curves)
            svgs[f"scaling-{feature}"] = line_chart(
                [_series(name, curve) for name, curve in curves.items()], title,
                f"Medians on {found[0].machine}", "Pinned threads", "Nanoseconds per phase")
    return text and f"## Scaling\n\n{text}", svgs
