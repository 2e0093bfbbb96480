"""An SVG line chart with logarithmic axes, for costs against a count of threads or CPUs."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .charts import FAINT, GRID, INK, WIDTH, _line, _mark, _text

HEIGHT, LEFT, RIGHT, TOP, BOTTOM, LABEL_HEIGHT = 500, 70, 720, 90, 445, 17
MARGIN = 1.2  # the y axis reaches this factor beyond the data


@dataclass(frozen=True)
class Series:
    mark: tuple[str, str, str]  # label, colour and shape, as in charts.MARKS
    points: Mapping[int, float]  # at least one, all positive
    dashed: bool = False


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    start: float  # the pixels of `low` and `high`
    end: float

    def place(self, value: float) -> float:
        if self.low == self.high:
            return (self.start + self.end) / 2
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return self.start + (self.end - self.start) * share


def _grid(counts: Sequence[int], x: _Axis, y: _Axis) -> list[str]:
    parts = []
    for count in counts:
        parts += [_line(x.place(count), TOP, BOTTOM, GRID, 1),
                  _text(x.place(count), BOTTOM + 18, str(count), 12, FAINT, 'text-anchor="middle"')]
    steps = (1, 2, 5) if y.high / y.low < 10_000 else (1,)
    for tick in (step * 10.0**power for power in range(-3, 10) for step in steps):
        if y.low <= tick <= y.high:
            label = f"{tick:,.0f}" if tick >= 1 else f"{tick:g}"
            parts += [f'<path d="M{LEFT} {y.place(tick):.1f}H{RIGHT}" stroke="{GRID}"/>',
                      _text(LEFT - 12, y.place(tick) + 4, label, 12, FAINT, 'text-anchor="end"')]
    return parts


def _curve(series: Series, x: _Axis, y: _Axis) -> list[str]:
    places = [(x.place(count), y.place(value)) for count, value in sorted(series.points.items())]
    path = "L".join(f"{left:.1f} {top:.1f}" for left, top in places)
    style = 'stroke-width="1.5" stroke-dasharray="5 4"' if series.dashed else 'stroke-width="2.5"'
    return [f'<path d="M{path}" fill="none" stroke="{series.mark[1]}" {style}/>',
            *(_mark(left, top, series.mark) for left, top in places)]


def _labels(lines: Sequence[Series], y: _Axis) -> list[str]:
    """Each is level with the end of its line, or as near as the others allow."""
    ends = sorted((y.place(series.points[max(series.points)]), series.mark) for series in lines)
    parts, top = [], 0.0
    for i, (end, mark) in enumerate(ends):
        top = min(max(end, top + LABEL_HEIGHT), BOTTOM - LABEL_HEIGHT * (len(ends) - 1 - i))
        parts += [_mark(RIGHT + 28, top, mark), _text(RIGHT + 40, top + 4, mark[0])]
    return parts


def line_chart(lines: Sequence[Series], title: str, subtitle: str, x_label: str,
               y_label: str) -> str:
    """Earlier lines are drawn over later ones."""
    counts = sorted({count for series in lines for count in series.points})
    values = [value for series in lines for value in series.points.values()]
    x = _Axis(counts[0], counts[-1], LEFT, RIGHT)
    y = _Axis(min(values) / MARGIN, max(values) * MARGIN, BOTTOM, TOP)
    parts = [_text(20, 32, title, 18, INK, 'font-weight="600"'), _text(20, 52, subtitle, 12, FAINT),
             _text(20, TOP - 10, y_label, 12),
             _text((LEFT + RIGHT) / 2, BOTTOM + 40, x_label, 12, INK, 'text-anchor="middle"'),
             *_grid(counts, x, y),
             *(part for series in reversed(lines) for part in _curve(series, x, y)),
             *_labels(lines, y)]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
            f'width="{WIDTH}" height="{HEIGHT}" font-family="Helvetica, Arial, sans-serif">\n'
            f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>\n'
            + "\n".join(parts) + "\n</svg>\n")
