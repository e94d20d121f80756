"""Charts on two axes: curves and scatter plots."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

from evalstats_core.render.charts.axes import extent, linear_axis, log_axis
from evalstats_core.render.charts.marks import SERIES, Chart, Dot, Line, Mark
from evalstats_core.render.figures import Curves, Scatter, Series

LOG_RATIO = 99  # x values that span more than this factor get a logarithmic axis
CELLS = 40  # a scatter plot joins the points within one of this many cells a side, which bounds its size
FEW_LEVELS = 7  # up to this many, each dot says how many points it holds

_DASHES = ((), (5, 2), (1.5, 2), (6, 2, 1.5, 2), (9, 3))


def _points(series: Series) -> list[tuple[float, float]]:
    return [(x, y) for x, y in zip(series.x, series.y, strict=True) if math.isfinite(x) and math.isfinite(y)]


def curves_chart(curves: Curves) -> Chart:
    lines = [
        Line([x for x, _ in points], [y for _, y in points], colour, dashes=dashes)
        for points, colour, dashes in zip(map(_points, curves.series), cycle(SERIES), cycle(_DASHES), strict=False)
    ]
    marked = [curves.marked] if curves.marked and all(map(math.isfinite, curves.marked)) else []
    xs = [x for line in lines for x in line.x] + [x for x, _ in marked]
    low, high = extent(xs)
    x_axis = (log_axis if 0 < low < high / LOG_RATIO else linear_axis)(curves.x_axis, xs)
    y_axis = linear_axis(curves.y_axis, [0, *(y for line in lines for y in line.y), *(y for _, y in marked)])
    marks: list[Mark] = list(lines)
    for x, y in marked:
        marks.append(Line((x_axis.low, x, x), (y, y, y_axis.low), "muted", 1.0, (3, 3)))
        falling = any(line.y[-1] < line.y[0] for line in lines[:1] if line.y)
        marks.append(Dot(x, y, "ink", text=f"{_brief(y)} at {_brief(x)}", text_above=falling))
    legend = [(series.label, line) for series, line in zip(curves.series, lines, strict=True) if series.label]
    return Chart(x_axis, y_axis, marks, legend=legend if len(lines) > 1 else ())


def _brief(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def scatter_charts(scatter: Scatter) -> list[Chart]:
    """One for each series, on the same axes: scores on a short scale would hide one another in a single chart."""
    shown = scatter.series or [Series("", (), ())]
    points = list(map(_points, shown))
    levels = {value for own in points for point in own for value in point}
    low, high = extent(levels)
    room = (high - low) * (0.3 / len(levels) if 0 < len(levels) <= FEW_LEVELS else 0)  # for their large dots
    x_axis = linear_axis(scatter.x_axis, (low - room, high + room), whole=all(at == int(at) for at in levels))
    y_axis = replace(x_axis, title=scatter.y_axis)
    agreement = Line((x_axis.low, x_axis.high), (x_axis.low, x_axis.high), "muted", 1.0, (4, 3))
    piles = [_piles(own, x_axis.low, (x_axis.high - x_axis.low) / CELLS) for own in points]
    most = max((count for own in piles for _, _, count in own), default=1)
    largest = min(math.sqrt(most), (6 if room else 2.5) if len(shown) == 1 else 3.2)
    charts = []
    for series, own in zip(shown, piles, strict=True):
        dots = [
            Dot(x, y, "blue", "circle", max(largest * math.sqrt(n / most), 0.5), 0.6, f"{n:,}" if room else "")
            for x, y, n in own
        ]
        legend: list[tuple[str, Mark]] = [(series.label or "items", Dot(0, 0, "blue"))]
        legend += [("agreement", agreement)] * (len(shown) == 1)
        charts.append(Chart(x_axis, y_axis, [agreement, *dots], legend=legend, square=True))
    return charts


def _piles(points: Sequence[tuple[float, float]], start: float, cell: float) -> list[tuple[float, float, int]]:
    """The mean position and the number of the points in each cell."""
    sums: dict[tuple[float, float], tuple[float, float, int]] = {}
    for (x, y), count in sorted(Counter(points).items()):
        key = (x - start) // cell, (y - start) // cell
        x_sum, y_sum, total = sums.get(key, (0.0, 0.0, 0))
        sums[key] = x_sum + x * count, y_sum + y * count, total + count
    return [(x_sum / total, y_sum / total, total) for x_sum, y_sum, total in sums.values()]
