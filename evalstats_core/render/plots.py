"""Paints charts with matplotlib."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from textwrap import fill
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Transform

from evalstats_core.files.writing import PathLike, whole_file
from evalstats_core.render.charts import charts_of
from evalstats_core.render.charts.axes import Axis
from evalstats_core.render.charts.marks import COLOURS, Box, Chart, Dot, Line, Mark
from evalstats_core.render.figures import Figure
from evalstats_core.render.formats import plot_format_of
from evalstats_core.render.numbers import printable

FONT = 9
ROW = 0.24  # inches, as are the next two
LETTER = 0.072
AROUND = 0.6
LONGEST_LABEL = 60
MOST_ABREAST = 3
MOST_PIXELS = 20_000

_INK = {name: light for name, (light, _) in COLOURS.items()}
_MARKERS = {"circle": "o", "ring": "o", "up": "^", "down": "v", "left": "<", "right": ">"}
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # a name with dollar signs is no formula
_LEGEND: Any = {"loc": "lower left", "bbox_to_anchor": (0, 1), "frameon": False, "borderpad": 0, "columnspacing": 1.2}
_SAVING: Any = {"svg.hashsalt": "", "svg.fonttype": "none", "pdf.fonttype": 42}
_REPEATABLE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def plot(figure: Figure, ax: Axes | None = None) -> Axes:
    charts = charts_of(figure)
    if ax is None:
        from matplotlib import pyplot

        return _fill(pyplot.figure(), figure, charts)
    _paint_all(figure, charts, [ax] if len(charts) == 1 else _split(ax, charts))
    return ax


def save_plot(figure: Figure, path: PathLike, inputs: Iterable[str] = ()) -> None:
    kind, canvas = plot_format_of(path), Canvas()
    _fill(canvas, figure, charts_of(figure))
    dpi = min(200, MOST_PIXELS / canvas.get_figheight())
    with mpl.rc_context(_SAVING), whole_file(path, inputs) as stream:
        canvas.savefig(stream, format=kind, dpi=dpi, metadata=_REPEATABLE[kind])


def _height(chart: Chart) -> float:
    return 3.8 if chart.y else ROW * max(len(chart.strips), 1)


def _width(charts: Sequence[Chart]) -> float:
    if charts[0].y:
        return 5.0 if charts[0].square else 6.4
    strips = [strip for chart in charts for strip in chart.strips if not strip.heading]
    words = [(_label(strip.label), strip.value, strip.remark) for strip in strips]
    return max(4.2 * charts[0].width + LETTER * sum(max(map(len, column)) for column in zip(*words, strict=True)), 5.0)


def _fill(canvas: Canvas, figure: Figure, charts: Sequence[Chart]) -> Axes:
    abreast = min(len(charts), MOST_ABREAST) if charts[0].square else 1
    scale, rows = 1.0 if abreast == 1 else 0.7, charts[::abreast]
    width, heights = (
        _width(charts) * (1 if abreast == 1 else 0.62 * abreast),
        [_height(chart) * scale for chart in rows],
    )
    caption = fill(printable(figure.caption), int(width / LETTER * 1.1))
    extra = 0.45 + 0.15 * len(caption.splitlines()) + sum(AROUND + 0.2 * _legend_rows(chart) for chart in rows)
    canvas.set_size_inches(width, sum(heights) + extra)
    canvas.set_layout_engine("constrained", h_pad=0.08, w_pad=0.1)
    places = canvas.add_gridspec(len(rows), abreast, height_ratios=heights)
    axes = [canvas.add_subplot(places[index]) for index in range(len(charts))]
    _paint_all(figure, charts, axes, titled=False)
    title = fill(printable(figure.title), int(width / LETTER * 0.7))
    canvas.suptitle(title, x=0.1 / width, ha="left", size=FONT + 2, weight="bold", color=_INK["ink"], **_PLAIN)
    if caption:
        canvas.supxlabel(caption, x=0.1 / width, ha="left", size=FONT - 1, color=_INK["muted"], **_PLAIN)
    return axes[0]


def _split(ax: Axes, charts: Sequence[Chart]) -> list[Axes]:
    """Charts on different scales each get a part of the one `ax`."""
    ax.set_axis_off()
    heights = list(map(_height, charts))
    total = sum(heights) + AROUND * (len(charts) - 1)
    ends = accumulate(height + AROUND for height in heights)
    return [
        ax.inset_axes((0, 1 - (end - AROUND) / total, 1, height / total))
        for height, end in zip(heights, ends, strict=True)
    ]


def _paint_all(figure: Figure, charts: Sequence[Chart], axes: Sequence[Axes], *, titled: bool = True) -> None:
    for chart, ax in zip(charts, axes, strict=True):
        _frame(ax, chart)
        for mark in chart.marks:
            _paint(ax, mark)
        _strips(ax, chart)
        _legend(ax, chart)
    if titled:
        pad = 8 + 14 * _legend_rows(charts[0])
        axes[0].set_title(printable(figure.title), loc="left", pad=pad, size=FONT + 1, weight="bold", **_PLAIN)


def _frame(ax: Axes, chart: Chart) -> None:
    ax.set(xscale="log" if chart.x.log else "linear", xlim=(chart.x.low, chart.x.high), axisbelow=True)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set(color=_INK["muted"], visible=chart.x.grid)
    ax.tick_params(length=0, pad=5, labelsize=FONT, labelcolor=_INK["muted"])
    _scale(ax.xaxis, chart.x)
    if chart.y:
        _scale(ax.yaxis, chart.y)
        ax.set_ylim(chart.y.low, chart.y.high)
    if chart.square:
        ax.set_box_aspect(1)


def _scale(drawn: DrawnAxis, axis: Axis) -> None:
    drawn.set_ticks([at for at, _ in axis.ticks], [text for _, text in axis.ticks], **_PLAIN)
    drawn.set_minor_locator(NullLocator())
    drawn.set_label_text(fill(printable(axis.title), LONGEST_LABEL), size=FONT, color=_INK["muted"], **_PLAIN)
    drawn.set_tick_params(gridOn=axis.grid, grid_color=_INK["grid"])


def _strips(ax: Axes, chart: Chart) -> None:
    if chart.y:
        return
    named = {row: _label(strip.label) for row, strip in enumerate(chart.strips) if not strip.heading}
    ax.set_yticks(list(named), list(named.values()), color=_INK["ink"], **_PLAIN)
    ax.set_ylim(max(len(chart.strips), 1) - 0.5, -0.5)
    ax.yaxis.grid(False)
    beside = ax.get_yaxis_transform()
    remark_at = 16 + 72 * LETTER * max((len(strip.value) for strip in chart.strips), default=0)
    for row, strip in enumerate(chart.strips):
        for mark in strip.marks:
            _paint(ax, mark, row)
        if strip.heading:
            ground = {"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 1.5}
            _write(ax, _label(strip.label), (0, row), beside, (0, -1), "ink", weight="bold", bbox=ground)
        _write(ax, strip.value, (1, row), beside, (8, 0), "muted")
        _write(ax, strip.remark, (1, row), beside, (remark_at, 0), strip.colour)


def _paint(ax: Axes, mark: Mark, row: int = 0) -> None:
    artist, transform = _artist(mark, row), ax.transData
    artist.set(transform=transform, clip_on=False, in_layout=False)
    ax.add_artist(artist)
    if isinstance(mark, Box):
        _write(ax, mark.text, ((mark.left + mark.right) / 2, row), transform, (0, 0), mark.text_colour, ha="center")
    elif isinstance(mark, Dot):
        offset = 3 + 2.5 * mark.size, (1 if mark.text_above else -1) * (6 + 2.5 * mark.size)
        _write(ax, mark.text, (mark.x, mark.y), transform, offset, "ink")


def _artist(mark: Mark, row: int = 0) -> Artist:
    colour = _INK[mark.colour]
    if isinstance(mark, Box):
        return Rectangle((mark.left, row - 0.46), mark.right - mark.left, 0.92, fc=colour, ec=_INK["paper"], lw=0.5)
    if isinstance(mark, Line):
        dashes: Any = (0, tuple(mark.dashes)) if mark.dashes else "-"
        return Line2D(
            mark.x, [y + row for y in mark.y], color=colour, lw=0.8 * mark.width, ls=dashes, solid_capstyle="butt"
        )
    dot = Line2D([mark.x], [mark.y + row], linestyle="", color=colour, alpha=mark.opacity, zorder=3)
    face = _INK["paper"] if mark.shape == "ring" else colour
    dot.set(marker=_MARKERS[mark.shape], markersize=5.5 * mark.size, markerfacecolor=face, markeredgewidth=1.2)
    return dot


def _write(
    ax: Axes, text: str, at: tuple[float, float], within: Transform, by: tuple[float, float], colour: str, **style: Any
) -> None:
    if text:
        style |= {"size": FONT, "color": _INK[colour], "va": "center_baseline", "annotation_clip": False} | _PLAIN
        ax.annotate(printable(text), at, by, xycoords=within, textcoords="offset points", **style)


def _legend_columns(chart: Chart) -> int:
    return min(max(54 // max((len(name) + 4 for name, _ in chart.legend), default=1), 1), 4)


def _legend_rows(chart: Chart) -> int:
    return len(chart.legend[:: _legend_columns(chart)])


def _legend(ax: Axes, chart: Chart) -> None:
    if not chart.legend:
        return
    handles = [_artist(mark) for _, mark in chart.legend]
    labels = [_label(f"{mark.text} {name}".strip() if isinstance(mark, Box) else name) for name, mark in chart.legend]
    # matplotlib hides labels that start with an underscore, so the real ones are set afterwards.
    legend = ax.legend(handles, ["-"] * len(handles), ncols=_legend_columns(chart), fontsize=FONT, **_LEGEND)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, color=_INK["ink"], **_PLAIN)


def _label(text: str) -> str:
    """Names often differ only at one end, so a long one loses its middle."""
    text, half = printable(text), LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
