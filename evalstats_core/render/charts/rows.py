"""Charts with one row for each thing: forests, stacked shares and the matrix."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, cycle, groupby

from evalstats_core.render.charts.axes import Axis, extent, linear_axis
from evalstats_core.render.charts.marks import SERIES, Box, Chart, Dot, Line, Mark, Shape, Strip
from evalstats_core.render.document import Tone
from evalstats_core.render.figures import Facet, Forest, Matrix, Point, Shares
from evalstats_core.render.numbers import decimals_for, interval_cell, number

MOST_SQUEEZE = 6  # a facet gets an axis of its own before a shared one shrinks it more than this
MOST_TILES = 16  # wider matrices join neighbouring cells that agree

_SHAPES: dict[Tone | None, Shape] = {"good": "up", "bad": "down", "unsure": "ring", None: "circle"}
_TILES = {"good": ("good", "▲", "row wins"), "bad": ("bad", "▼", "row loses"), "unsure": ("blank", "?", "inconclusive")}


def forest_charts(forest: Forest) -> list[Chart]:
    groups: list[list[Facet]] = []
    for facet in (facet for facet in forest.facets if facet.points):
        if groups and _can_share_an_axis([*groups[-1], facet]):
            groups[-1].append(facet)
        else:
            groups.append([facet])
    return [_forest_chart(forest, facets) for facets in groups or [[Facet("", [])]]]


def _positions(facet: Facet) -> Iterator[float]:
    for point in facet.points:
        yield from (point.low, point.estimate, point.high)
    yield from facet.margins
    yield from () if facet.zero is None else (facet.zero,)


def _can_share_an_axis(facets: Sequence[Facet]) -> bool:
    if len({(facet.zero, tuple(facet.margins)) for facet in facets}) > 1:
        return False
    extents = [extent(_positions(facet)) for facet in facets]
    low, high = extent(limit for own in extents for limit in own)
    return -1 <= low <= high <= 1 or all(MOST_SQUEEZE * max(own[1] - own[0], own[1]) >= high - low for own in extents)


def _forest_chart(forest: Forest, facets: Sequence[Facet]) -> Chart:
    zero, margins = facets[0].zero, facets[0].margins
    positions = (position for facet in facets for position in _positions(facet))
    axis = linear_axis(forest.axis, positions, whole=forest.whole_numbers, signed=zero == 0)
    strips = []
    for facet in facets:
        strips += [Strip(facet.title, heading=True)] * bool(facet.title)
        widths, estimates = [p.high - p.low for p in facet.points], [p.estimate for p in facet.points]
        decimals = 0 if forest.whole_numbers else decimals_for(widths, estimates)
        strips += [_forest_strip(point, axis, decimals, signed=zero == 0) for point in facet.points]
    rules = [Line((at, at), (0, 1), "amber", 1.4, (4, 3)) for at in margins]
    legend = [(f"margin ({' and '.join(f'{at:+g}' for at in margins)})", rule) for rule in rules[:1]]
    rules += [] if zero is None else [Line((zero, zero), (0, 1), "ink", 1.0)]
    return Chart(axis, marks=rules, strips=strips, legend=legend)


def _forest_strip(point: Point, axis: Axis, decimals: int, *, signed: bool) -> Strip:
    colour, value = point.tone or "blue", number(point.estimate, decimals, signed=signed)
    marks: list[Mark] = []
    if point.low <= point.high:
        marks.append(Line((max(point.low, axis.low), min(point.high, axis.high)), (0, 0), colour))
        marks += [Dot(axis.low, 0, colour, "left", 0.7)] * (point.low == -math.inf)
        marks += [Dot(axis.high, 0, colour, "right", 0.7)] * (point.high == math.inf)
        value += f" {interval_cell(point.low, point.high, decimals, signed=signed).text}"
    if math.isfinite(point.estimate):
        marks.append(Dot(point.estimate, 0, colour, _SHAPES[point.tone]))
    return Strip(point.label, marks, value, point.remark, point.tone or "muted")


def shares_chart(shares: Shares) -> Chart:
    colours = list(zip(shares.parts, cycle(SERIES), strict=False))
    strips = []
    for label, own in shares.rows:
        sizes = [share if share > 0 else 0.0 for share in own]
        boxes = [
            Box(end - size, end, colour, f"{size:.0%}" if size >= 0.08 else "")
            for size, end, (_, colour) in zip(sizes, accumulate(sizes), colours, strict=True)
            if size
        ]
        strips.append(Strip(label, boxes))
    axis = Axis("", 0, 1, [(at / 4, f"{at / 4:.0%}") for at in range(5)], grid=False)
    return Chart(axis, strips=strips, legend=[(part, Box(0, 1, colour)) for part, colour in colours])


def matrix_chart(matrix: Matrix) -> Chart:
    size = len(matrix.names)
    strips = [
        Strip(f"{place}. {name}", list(_tiles(row)), f"beats {row.count('good')}, loses to {row.count('bad')}")
        for place, (name, row) in enumerate(zip(matrix.names, matrix.outcomes, strict=True), 1)
    ]
    step = 1 if size <= MOST_TILES else 5 if size <= 50 else 20
    ticks = [(place, str(place)) for place in sorted({1, *range(step, size + 1, step)})]
    axis = Axis("opponent, numbered as the rows are", 0.5, size + 0.5, ticks, grid=False)
    legend = [(meaning, Box(0, 1, colour, sign)) for colour, sign, meaning in _TILES.values()]
    return Chart(axis, strips=strips, legend=legend)


def _tiles(outcomes: Sequence[Tone | None]) -> Iterator[Box]:
    size, left = len(outcomes), 0.5
    runs = [(tone, len(list(run))) for tone, run in groupby(outcomes)]
    for tone, length in runs if size > MOST_TILES else [(tone, 1) for tone in outcomes]:
        if tone:
            colour, sign, _ = _TILES[tone]
            yield Box(left, left + length, colour, sign if length * 2 * MOST_TILES >= size else "")
        left += length
