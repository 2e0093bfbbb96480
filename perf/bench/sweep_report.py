"""The sweep's report: its targets, its worst workloads, and a chart of the sorted speed-ups."""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import geometric_mean

from .case import Case, duration
from .charts import FAINT, GRID, INK, MARKS, _mark, _text, svg
from .conditions import NO_CGROUP
from .contenders import PEERS, in_order
from .results import Verdict
from .samples import Sample
from .sweep import MEAN_PEER, WORST_PEER, WORST_PTHREAD, Outcome, outcomes
from .tables import judge, table

WORST_LISTED = 10
HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 440, 70, 890, 100, 390

# Who each workload is compared with, and the target for the worst case.
RIVALS: dict[str, tuple[Callable[[Outcome], str], float]] = {
    "pthread": (lambda outcome: "pthread", WORST_PTHREAD),
    "the best peer": (lambda outcome: outcome.best_peer, WORST_PEER),
}


def _speedups(found: list[Outcome], rival: str) -> list[float]:
    return sorted(filter(None, (outcome.speedup(RIVALS[rival][0](outcome)) for outcome in found)))


def _ratio(ratio: float | None, target: float | None = None) -> str:
    return judge(Verdict(ratio, ratio >= target if target else None, False)) if ratio else ""


def brief(case: Case, samples: list[Sample]) -> str:
    """One workload's result, for the line of progress."""
    return ", ".join(f"{o.subject} {_ratio(o.speedup(o.best_peer))} {o.best_peer}"
                     + " (repeated)" * o.repeated
                     for o in outcomes(case, samples)) or "nothing to compare"


def _figures(by_subject: dict[str, list[Outcome]]) -> str:
    body = []
    for rival, (name_in, worst) in RIVALS.items():
        ratios = [_speedups(found, rival) for found in by_subject.values()]
        if not all(ratios):
            continue
        mean = MEAN_PEER if rival != "pthread" else None
        cpu = (geometric_mean(o.cpu[o.subject] / o.cpu[name_in(o)] for o in found
                              if name_in(o) in o.cpu) for found in by_subject.values())
        body += [
            [f"Worst case against {rival}", f"{worst}x", *(_ratio(r[0], worst) for r in ratios)],
            ["Workloads below that target", "",
             *(f"{sum(x < worst for x in r)} of {len(r)}" for r in ratios)],
            [f"Geometric mean against {rival}", f"{mean}x" if mean else "",
             *(_ratio(geometric_mean(r), mean) for r in ratios)],
            [f"Our CPU time over {rival}'s, geometric mean", "", *map(_ratio, cpu)]]
    return table("Targets", ["Figure", "Target", *by_subject], body)


def _worst(subject: str, found: list[Outcome]) -> str:
    def times(outcome: Outcome, name: str) -> str:
        if name not in outcome.wall:
            return ""
        return f"{duration(outcome.wall[name])} / {duration(outcome.cpu[name])}"

    body = [[o.case.name.removeprefix("sweep-") + "*" * o.repeated, o.case.title,
             _ratio(o.speedup("pthread")), _ratio(o.speedup(o.best_peer)), times(o, subject),
             times(o, "pthread"), f"{o.best_peer} {times(o, o.best_peer)}"]
            for o in sorted(found, key=lambda outcome: outcome.margin)[:WORST_LISTED]]
    return table(f"The worst workloads for {subject} (wall / CPU time per phase)",
                 ["Seed", "Workload", "On pthread", "On the best", subject, "pthread", "Best peer"],
                 body)


def _chart(found: list[Outcome], machine: str) -> str:
    curves = {rival: ratios for rival in RIVALS if (ratios := _speedups(found, rival))}
    low = min(0.7, min(ratios[0] for ratios in curves.values()) / 1.1)
    high = max(2.2, max(ratios[-1] for ratios in curves.values()) * 1.1)

    def height(ratio: float) -> float:
        return BOTTOM + (TOP - BOTTOM) * math.log(ratio / low) / math.log(high / low)

    centre = 'text-anchor="middle"'
    parts = [_text(20, 32, f"libphaser's speed-up on {len(found)} random workloads", 18, INK,
                   'font-weight="600"'),
             _text(20, 52, f"Medians on {machine}", 12, FAINT),
             _text((LEFT + RIGHT) / 2, BOTTOM + 38, "Workloads, from our worst to our best", 12,
                   INK, centre)]
    parts += [_text(LEFT + (RIGHT - LEFT) * percent / 100, BOTTOM + 18, f"{percent}%", 12, FAINT,
                    centre) for percent in range(0, 101, 25)]
    for tick in (step * 10.0**power for power in range(-3, 5) for step in (1, 2, 5)):
        if low <= tick <= high:
            parts += [f'<path d="M{LEFT} {height(tick):.1f}H{RIGHT}" '
                      f'stroke="{INK if tick == 1 else GRID}"/>',
                      _text(LEFT - 12, height(tick) + 4, f"{tick:,g}×", 12, FAINT,
                            'text-anchor="end"')]
    for i, (rival, ratios) in enumerate(curves.items()):
        mark = MARKS["pthread" if rival == "pthread" else "jdk"]
        step = (RIGHT - LEFT) / len(ratios)
        path = "".join(f"V{height(ratio):.1f}h{step:.3f}" for ratio in ratios)
        parts += [f'<path d="M{LEFT} {height(ratios[0]):.1f}{path}" fill="none" '
                  f'stroke="{mark[1]}" stroke-width="2.5"/>',
                  _mark(26 + 420 * i, 76, mark),
                  _text(38 + 420 * i, 80, f"against {rival}: worst {_ratio(ratios[0])}, "
                        f"geometric mean {_ratio(geometric_mean(ratios))}")]
    return svg(parts, HEIGHT)


def report(cases: list[Case], found: list[Sample]) -> tuple[str, dict[str, str]]:
    """The Markdown, and a chart of the first of our contenders by the stem of its file's name."""
    by_case: dict[str, list[Sample]] = {case.name: [] for case in cases}
    for sample in found:
        by_case.get(sample.case, []).append(sample)
    every = [outcome for case in cases for outcome in outcomes(case, by_case[case.name])]
    skipped = [name for name, group in by_case.items() if any(s.note == NO_CGROUP for s in group)]
    note = f"With a quota, and {NO_CGROUP}: {', '.join(skipped)}.\n\n" if skipped else ""
    if not every:
        return note and f"## Sweep\n\n{note}", {}
    by_subject = {name: [outcome for outcome in every if outcome.subject == name]
                  for name in in_order(outcome.subject for outcome in every)}
    first = next(iter(by_subject.values()))
    peers = in_order(name for outcome in every for name in outcome.wall if name in PEERS)
    text = (f"## Sweep\n\n{len(first)} workloads against {', '.join(peers)}. "
            f"{sum(outcome.repeated for outcome in first)} were repeated as suspected losses "
            f"(\\*), and their figures are the repeat's.\n\n{note}"
            + _figures(by_subject) + "".join(_worst(name, own) for name, own in by_subject.items()))
    return text, {"sweep": _chart(first, found[0].machine)}
