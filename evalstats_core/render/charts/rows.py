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
    """Facets on like scales share a chart, so that perplexities do not squash accuracies."""
    groups: list[tuple[list[Facet], list[tuple[float, float]]]] = []
    for facet in (facet for facet in forest.facets if facet.points):
        own = extent(_positions(facet))
        for facets, extents in groups:
            if facets[0].zero == facet.zero and (forest.whole_numbers or _alike([*extents, own], facet.zero)):
                facets.append(facet)
                extents.append(own)
                break
        else:
            groups.append(([facet], [own]))
    return [_forest_chart(forest, facets) for facets, _ in groups] or [Chart(linear_axis(forest.axis, ()))]


def _positions(facet: Facet) -> Iterator[float]:
    for point in facet.points:
        yield from (point.low, point.estimate, point.high)
    yield from facet.margins
    yield from () if facet.zero is None else (facet.zero,)


def _alike(extents: Sequence[tuple[float, float]], zero: float | None) -> bool:
    proportions = [low >= -1 and high <= 1 for low, high in extents]
    if all(proportions) or (any(proportions) and zero is None):
        return all(proportions)
    whole = max(high for _, high in extents) - min(low for low, _ in extents)
    return all(MOST_SQUEEZE * max(high - low, high) >= whole for low, high in extents)


def _forest_chart(forest: Forest, facets: Sequence[Facet]) -> Chart:
    zero, positions = facets[0].zero, [position for facet in facets for position in _positions(facet)]
    if len(positions) == 3 and all(0 <= position <= 1 for position in positions) and not forest.whole_numbers:
        positions += [0, 1]  # a lone interval would fill its axis, however narrow it is
    axis = linear_axis(forest.axis, positions, whole=forest.whole_numbers, signed=zero == 0)
    strips = []
    for facet in facets:
        strips += [Strip(facet.title, heading=True)] * bool(facet.title)
        widths, estimates = [p.high - p.low for p in facet.points], [p.estimate for p in facet.points]
        decimals = 0 if forest.whole_numbers else decimals_for(widths, estimates)
        strips += [_forest_strip(point, facet, axis, decimals) for point in facet.points]
    margins = sorted({at for facet in facets for at in facet.margins})
    sizes = f" ({' and '.join(f'{at:+g}' for at in margins)})" * (len(margins) <= 2)
    legend = [(f"margin{sizes}", _margin(at)) for at in margins[:1]]
    return Chart(axis, strips=strips, legend=legend)


def _margin(at: float) -> Line:
    return Line((at, at), (-0.5, 0.5), "amber", 1.6, (3, 2.2))


def _forest_strip(point: Point, facet: Facet, axis: Axis, decimals: int) -> Strip:
    signed = facet.zero == 0
    colour, value = point.tone or "blue", number(point.estimate, decimals, signed=signed)
    marks: list[Mark] = list(map(_margin, facet.margins))
    marks += [] if facet.zero is None else [Line((facet.zero, facet.zero), (-0.5, 0.5), "ink", 1.0)]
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
    axis = Axis("opponent's number", 0.5, size + 0.5, ticks, grid=False)
    legend = [(meaning, Box(0, 1, colour, sign)) for colour, sign, meaning in _TILES.values()]
    return Chart(axis, strips=strips, legend=legend, width=min(max(size / 12, 0.35), 1))


def _tiles(outcomes: Sequence[Tone | None]) -> Iterator[Box]:
    size, left = len(outcomes), 0.5
    runs = [(tone, len(list(run))) for tone, run in groupby(outcomes)]
    for tone, length in runs if size > MOST_TILES else [(tone, 1) for tone in outcomes]:
        if tone:
            colour, sign, _ = _TILES[tone]
            yield Box(left, left + length, colour, sign if length * 2 * MOST_TILES >= size else "")
        left += length
