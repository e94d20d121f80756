"""The table of comparisons, and how to read it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evalstats_core.describe.sections import by_endpoint, endpoint_title
from evalstats_core.errors import counted
from evalstats_core.options import CompareOptions
from evalstats_core.render.document import Cell, Column, Grid, Row, Section, Tone
from evalstats_core.render.numbers import (
    decimals_for,
    interval_cell,
    number,
    number_cell,
    p_cell,
    percent,
    roughly,
)

if TYPE_CHECKING:
    from evalstats_core.analysis.report import Report

MOST_ROWS = 24
HOPELESS_GROWTH = 1000

TONES: dict[str, Tone] = {"worse": "bad", "inconclusive": "unsure"}
_TESTS = {"sign-flip": "sign-flip tests", "mcnemar": "exact McNemar tests"}


def comparison_grid(report: Report, names: Mapping[str, str], *, full: bool) -> Grid:
    options = report.options
    shown = report.comparisons if full else leading_comparisons(report, MOST_ROWS, ranked=False)
    level = percent(1 - options.interval_alpha)
    columns = [Column("", "left"), Column("diff"), Column(f"{level} interval")]
    columns += [Column("simultaneous")] * options.simultaneous
    columns += [Column("p" if options.adjust == "none" else "adj. p"), Column("verdict", "left")]
    sections = []
    for own in by_endpoint(shown):
        decimals = decimals_for(own["ci_high"] - own["ci_low"], own["estimate"])
        rows = [_row(row, names, options, decimals) for row in own.itertuples()]
        sections.append(Section(endpoint_title(next(own.itertuples())), rows))
    hidden = len(report.comparisons) - len(shown)
    caption = f"{counted(hidden, 'more comparison')}, with larger p-values: --full shows all." * bool(hidden)
    return Grid("Comparisons", columns, sections, caption)


def leading_comparisons(report: Report, most: int, *, ranked: bool) -> pd.DataFrame:
    """The suite's rows and the smallest p-values, in their own order."""
    rows = report.comparisons
    return rows.iloc[np.sort(np.lexsort((rows["p"], rows["level"] != "suite"))[:most])]


def _row(row: Any, names: Mapping[str, str], options: CompareOptions, decimals: int) -> Row:
    cells = [
        Cell(f"{names[row.model]} vs {names[row.baseline]}"),
        number_cell(row.estimate, decimals, signed=True),
    ]
    cells.append(interval_cell(row.ci_low, row.ci_high, decimals, signed=True))
    if options.simultaneous:
        cells.append(interval_cell(row.simultaneous_low, row.simultaneous_high, decimals, signed=True))
    cells += [p_cell(row.p_adjusted, options.alpha), Cell(row.verdict, tone=TONES.get(row.verdict, "good"))]
    return Row(cells, _remark(row, options, decimals))


def _remark(row: Any, options: CompareOptions, decimals: int) -> str:
    if row.verdict != "inconclusive":
        return ""
    if row.p_adjusted <= options.alpha:
        return "missing scores could explain it"
    if math.isnan(row.mde):
        return "too few items or clusters to test" if math.isnan(row.p) else ""
    reach = f"could detect {number(row.mde, decimals)}{' beyond the margin' * bool(options.margin)}"
    if not row.items_needed <= HOPELESS_GROWTH * row.n_items:
        return reach
    return f"{reach}; about {roughly(row.items_needed)} items would detect this one"


def comparison_remarks(report: Report) -> Iterator[str]:
    options, rows = report.options, report.comparisons
    primary = not options.metric and any(len(metrics) > 1 for metrics in report.table.metrics.values())
    said = ["Models are compared as independent samples" if options.unpaired else "Models are compared item by item"]
    said[0] += f", by {_TESTS[options.test]}" if options.test in _TESTS else ""
    said[0] += ", on each task's primary metric (--metric changes it)." if primary else "."
    if len(rows) > 1 and options.adjust != "none":
        said.append(
            f"Each interval is for its own row; p is adjusted for all {report.family.size:,}"
            + ("." if options.simultaneous else ", so trust the verdict, or see --simultaneous.")
        )
    if (rows["verdict"] == "inconclusive").any():
        said.append('"Could detect" is the true difference that a run this size finds 80% of the time.')
    yield " ".join(said)
