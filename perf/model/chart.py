"""The manual's chart: path against CPUs, when all arrive together."""

from __future__ import annotations

from bench.charts import CIRCLE, DIAMOND, DOWN, SQUARE, UP
from bench.line_chart import Series, line_chart

from .programs import Cell

SCENARIO = "together"
OURS = {
    "default": ("libphaser", "#0072b2", CIRCLE),
    "allreduce": ("libphaser, allreduce", "#56b4e9", SQUARE),
    "flat": ("libphaser, no tiers", "#6e7781", CIRCLE),
}
PEERS = {
    "central": ("central counter", "#009e73", UP),
    "hypercube": ("4-way hypercube", "#cc79a7", DOWN),
    "distributed": ("two-level distributed", "#e69f00", SQUARE),
    "dissemination": ("dissemination", "#d55e00", DIAMOND),
}
MARKS = OURS | PEERS


def chart(cells: list[Cell]) -> str:
    """`cells` are those of SCENARIO, for every contender in MARKS."""
    lines = [Series(mark, {cell.cpus: cell.path for cell in cells if cell.contender == name},
                    dashed=name in PEERS)
             for name, mark in MARKS.items()]
    return line_chart(lines, "Modelled cost of a phase",
                      "All parties arrive together, one on each CPU. Lower is better.",
                      "CPUs", "Cache-line transfers on the critical path")
