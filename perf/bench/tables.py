"""The report, in Markdown."""

from __future__ import annotations

from collections.abc import Iterable

from .case import Metric, duration
from .conditions import NO_CGROUP
from .contenders import PEERS, find, in_order, is_ours
from .results import Row, Verdict, mean_speedup
from .samples import Sample, percentile
from .suites import MEAN_SPEEDUP

METRICS = {"wall": "wall", "cpu": "CPU", "overhead": "overhead"}


def table(title: str, header: list[str], body: list[list[str]]) -> str:
    """Padded, to be read in a terminal too. Empty columns are left out."""
    if not body:
        return ""
    columns = [column for column in zip(header, *body) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    lines = [[cell.ljust(width) for cell, width in zip(line, widths)] for line in zip(*columns)]
    lines.insert(1, ["-" * width for width in widths])
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


def _time(ns: float | None) -> str:
    return "" if ns is None else duration(ns)


def _cell(row: Row, name: str, metric: Metric | None) -> str:
    time = _time(row.value(name, metric))
    return time + "*" if time and name in row.borrowed else time


def judge(verdict: Verdict | None) -> str:
    if verdict is None:
        return ""
    word = {None: "", True: " met (floor)" if verdict.by_floor else " met", False: " MISSED"}
    return f"{verdict.ratio:.{2 if verdict.ratio < 10 else 0}f}x{word[verdict.met]}"


def _names(rows: list[Row]) -> list[str]:
    return in_order(name for row in rows for name in row.samples)


def targets(rows: list[Row]) -> str:
    """A line for each target: its first subject in full, then the other interfaces."""
    body = []
    for row in rows:
        for target in row.case.targets:
            judged = [(name, judge(row.verdict(target, name))) for name in target.subjects]
            judged = [(name, text) for name, text in judged if text]
            best = row.best(target)
            if judged and best:
                first, rival = judged[0][0], best[1]
                body.append([
                    row.title, target.text, METRICS[target.metric or row.case.metric],
                    f"{first} {_cell(row, first, target.metric)}",
                    f"{rival} {_cell(row, rival, target.metric)}",
                    _cell(row, target.floor, target.metric), judged[0][1],
                    ", ".join(f"{name} {text}" for name, text in judged[1:])])
    return table("Targets", ["Case", "Target", "Time", "Ours", "Best rival", "Floor", "Speed-up",
                             "Other interfaces"], body)


def means(rows: list[Row]) -> str:
    def cell(subject: str, peer: str) -> str:
        ratio = mean_speedup(rows, subject, peer)
        return judge(Verdict(ratio, ratio >= MEAN_SPEEDUP, False) if ratio else None)

    body = [[name, *(cell(name, peer) for peer in PEERS)] for name in filter(is_ours, _names(rows))]
    return table(f"Geometric mean of the speed-ups (target: {MEAN_SPEEDUP}x against each)",
                 ["Interface", *PEERS], [line for line in body if any(line[1:])])


def grid(rows: list[Row], metric: Metric) -> str:
    names = [name for name in _names(rows) if is_ours(name) or name in PEERS]
    return table(f"Time per phase: {METRICS[metric]}", ["Case", *names],
                 [[row.title, *(_cell(row, name, metric) for name in names)] for row in rows])


def overheads(rows: list[Row]) -> str:
    rows = [row for row in rows if row.case.metric == "overhead"]
    body = [[name, *(_cell(row, name, "overhead") for row in rows)]
            for name in _names(rows) if name != find(name).bare]
    return table("Overhead per phase", ["Contender", *(row.title for row in rows)], body)


def distributions(rows: list[Row]) -> str:
    body = [[row.title if i == 0 else "", name, _cell(row, name, "wall"), _cell(row, name, "cpu"),
             *(_time(percentile(row.samples[name], part)) for part in (0.5, 0.99, 0.999))]
            for row in rows for i, name in enumerate(_names([row]))]
    return table("Time per phase", ["Case", "Contender", "Wall", "CPU", "p50", "p99", "p99.9"],
                 body)


def suite(name: str, rows: list[Row], complete: bool) -> str:
    """`complete` says that every case ran, without which a mean over them would mislead."""
    text = f"## {name.capitalize()}\n\n{targets(rows)}"
    if name == "headline":
        text += (means(rows) if complete else "") + overheads(rows)
        text += grid(rows, "wall") + grid(rows, "cpu")
    else:
        text += distributions(rows)
    if any(row.borrowed for row in rows):
        text += "\\* Too few samples in this regime: the median is over all regimes.\n\n"
    return text


def summary(rows: Iterable[Row], samples: list[Sample]) -> str:
    verdicts = [row.verdict(target, name) for row in rows for target in row.case.targets
                for name in target.subjects]
    outcomes = [verdict.met for verdict in verdicts if verdict and verdict.met is not None]
    notes = dict.fromkeys(
        f"- {s.contender}{f' in {s.case}' if s.note.startswith('FAILED') else ''} {s.note}\n"
        for s in samples if s.note and s.note != NO_CGROUP)
    score = f"- {sum(outcomes)} of {len(outcomes)} case targets met\n" if outcomes else ""
    return f"## Summary\n\n{score}{''.join(notes)}" if score or notes else ""
