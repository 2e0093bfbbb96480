"""A suite as an SVG chart: a line for each case, and a mark for each rival's time over ours."""

from __future__ import annotations

import math
from html import escape

from .case import duration
from .contenders import CK, CONTENDERS, OURS
from .results import Row

WIDTH, PLOT_LEFT, PLOT_RIGHT, ROW_HEIGHT, MARK_WIDTH = 920, 400, 890, 34, 11
INK, FAINT, GRID, BAND = "#1f2328", "#656d76", "#d8dee4", "#f6f8fa"

# Colours that differ for colour-blind readers too, each with a shape of its own.
CIRCLE = "M-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0"
SQUARE = "M-5-5h10v10h-10z"
DIAMOND = "M0-7l7 7-7 7-7-7z"
UP = "M0-6.5l6.5 12h-13z"
DOWN = "M0 6.5l6.5-12h-13z"
MARKS = {
    "pthread": ("pthread_barrier_t", "#0072b2", CIRCLE),
    "std::barrier": ("std::barrier", "#e69f00", SQUARE),
    "libgomp": ("GCC OpenMP", "#009e73", UP),
    "libomp": ("LLVM OpenMP", "#cc79a7", DOWN),
    "jdk": ("Java Phaser", "#d55e00", DIAMOND),
    "MPI": ("MPI", "#d55e00", DIAMOND),
    "MPI+OpenMP": ("MPI with OpenMP", "#009e73", UP),
}
OTHER = ("other (see table)", "#6e7781", CIRCLE)
UNDRAWN = (*OURS, *CK, "floor", "floor-yield", "bare", "bare-jdk")


def _text(x: float, y: float, text: str, size: int = 13, colour: str = INK,
          more: str = "") -> str:
    return (f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size}" fill="{colour}" {more}>'
            f"{escape(text)}</text>")


def _mark(x: float, y: float, mark: tuple[str, str, str]) -> str:
    return (f'<path transform="translate({x:.1f} {y:.1f})" d="{mark[2]}" fill="{mark[1]}" '
            'stroke="#fff" stroke-width="0.8"/>')


def _line(x: float, top: float, bottom: float, colour: str, width: float) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


def svg(parts: list[str], height: int) -> str:
    return (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
            f'width="{WIDTH}" height="{height}" font-family="Helvetica, Arial, sans-serif">\n'
            f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>\n'
            + "\n".join(parts) + "\n</svg>\n")


def _ratios(row: Row) -> tuple[float, dict[str, float]]:
    """Our first interface's time, and each rival's as a multiple of it."""
    ours = next(filter(None, map(row.value, OURS)), 0)
    times = {name: row.value(name) for name in CONTENDERS if name not in UNDRAWN}
    return ours, {name: time / ours for name, time in times.items() if time and ours}


def _legend(names: list[str], y: float) -> list[str]:
    parts, x = [], 26.0
    for mark in dict.fromkeys(MARKS.get(name, OTHER) for name in names):
        parts += [_mark(x, y - 4, mark), _text(x + 12, y, mark[0])]
        x += 42 + sum(9.5 if letter.isupper() else 6.2 for letter in mark[0])
    return parts


def _marks(places: dict[str, float], y: float) -> list[str]:
    """Marks that would overlap are fanned out over the height of their line."""
    groups: list[list[str]] = []
    for name in sorted(places, key=places.__getitem__):
        if not groups or places[name] - places[groups[-1][-1]] >= MARK_WIDTH:
            groups.append([])
        groups[-1].append(name)
    return [_mark(places[name], y + (i - (len(group) - 1) / 2) * min(10, 28 / len(group)),
                  MARKS.get(name, OTHER))
            for group in groups for i, name in enumerate(group)]


def _label(row: Row, y: float) -> list[str]:
    detail = ", ".join(filter(None, ["overhead" * (row.case.metric == "overhead"), row.regime]))
    if not detail:
        return [_text(20, y + 4, row.case.title)]
    return [_text(20, y - 2, row.case.title), _text(20, y + 11, detail, 11, FAINT)]


def chart(rows: list[Row], machine: str) -> str | None:
    """None if no case has both one of ours and a rival."""
    lines = [(row, *_ratios(row)) for row in rows if _ratios(row)[1]]
    if not lines:
        return None
    every = [ratio for _, _, ratios in lines for ratio in ratios.values()]
    low, high = math.log(min(0.7, min(every) / 1.3)), math.log(max(4, max(every) * 1.3))

    def place(ratio: float) -> float:
        return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * (math.log(ratio) - low) / (high - low)

    top = 118
    bottom = top + ROW_HEIGHT * len(lines)
    bold, centre, right = 'font-weight="600"', 'text-anchor="middle"', 'text-anchor="end"'
    parts = [_text(20, 32, "Time per phase, as a multiple of libphaser's", 18, INK, bold),
             _text(20, 52, f"Medians on {machine}", 12, FAINT),
             *_legend([n for n in CONTENDERS if any(n in line[2] for line in lines)], 80),
             _text(PLOT_LEFT - 14, top - 8, "libphaser", 12, INK, f"{right} {bold}")]
    parts += [f'<rect x="12" y="{y}" width="{WIDTH - 24}" height="{ROW_HEIGHT}" fill="{BAND}"/>'
              for y in range(top, bottom, 2 * ROW_HEIGHT)]
    steps = (1, 2, 5) if high - low < math.log(1000) else (1, 3)
    for tick in (step * 10.0**power for power in range(-4, 7) for step in steps):
        if PLOT_LEFT + 12 <= place(tick) <= PLOT_RIGHT or tick == 1:
            colour, width = (INK, 1.5) if tick == 1 else (GRID, 1)
            parts += [_line(place(tick), top, bottom, colour, width),
                      _text(place(tick), top - 8, f"{tick:,g}×", 12, FAINT, centre)]
    for i, (row, ours, ratios) in enumerate(lines):
        y = top + ROW_HEIGHT * (i + 0.5)
        parts += [*_label(row, y), _text(PLOT_LEFT - 14, y + 4, duration(ours), 13, INK, right)]
        parts += _marks({name: place(ratio) for name, ratio in ratios.items()}, y)
    parts.append(_text(place(1), bottom + 20, "slower than libphaser →", 12, FAINT))
    return svg(parts, bottom + 34)
