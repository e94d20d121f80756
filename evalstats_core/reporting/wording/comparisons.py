"""The table of comparisons, and how to read it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evalstats_core.analysis.wording.sections import endpoint_title, rows_by_endpoint, turned_if_alike
from evalstats_core.analysis.wording.verdicts import HOPELESS_GROWTH, TONES
from evalstats_core.errors import counted
from evalstats_core.options import ADJUSTMENTS, CompareOptions
from evalstats_core.render.document import Block, Cell, Column, Grid, Paragraph, Row, Section
from evalstats_core.render.numbers import decimals_of, interval_cell, number, number_cell, p_cell, percent, roughly
from evalstats_core.reporting.wording.outline import Outline

FEW_REMARKS = 6

_TESTS = {"sign-flip": "sign-flip tests", "mcnemar": "exact McNemar tests"}


def comparison_blocks(outline: Outline, most: int, *, brief: bool) -> list[Block]:
    """A `brief` table with many inconclusive rows says what could be detected only on the main endpoint."""
    report, shown = outline.report, outline.comparisons(most)
    options = report.options
    remarked = shown.index[shown["verdict"] == "inconclusive"]
    if brief and len(remarked) > FEW_REMARKS:
        remarked = remarked.intersection(outline.main.index)[: FEW_REMARKS // 2]
    adjusted = len(report.comparisons) > 1 and options.adjust != "none"
    titles = ["diff", f"{percent(1 - options.interval_alpha)} interval", *["simultaneous"] * options.simultaneous]
    columns = [Column("", "left"), *map(Column, [*titles, "adj. p" if adjusted else "p"]), Column("verdict", "left")]
    sections = []
    for own in rows_by_endpoint(shown):
        decimals = decimals_of(own)
        remarks = [_remark(row, options, decimals) if row.Index in remarked else "" for row in own]
        rows = [Row(_cells(outline, row, decimals), remark) for row, remark in zip(own, remarks, strict=True)]
        sections.append(Section(endpoint_title(own[0]), rows))
    hidden = len(report.comparisons) - len(shown)
    caption = f"{counted(hidden, 'more comparison')}: --full shows all." * bool(hidden)
    detects = any(row.remark.startswith("could") for section in sections for row in section.rows)
    return [
        Grid("Comparisons", columns, turned_if_alike(sections), caption, _marks(outline)),
        Paragraph(" ".join(_how_to_read(outline, adjusted=adjusted, detects=detects)), "aside"),
    ]


def pair_name(outline: Outline, row: Any) -> str:
    return f"{outline.names[row.model]} vs {outline.names[row.baseline]}"


def verdict_cell(row: Any, options: CompareOptions) -> Cell:
    """A test of one claim cannot show its opposite, so even a far worse model is only "not shown" to be as good."""
    unproven = row.verdict == "inconclusive" and options.alternative != "different"
    return Cell("not shown" if unproven else row.verdict, tone=TONES.get(row.verdict, "good"))


def _cells(outline: Outline, row: Any, decimals: int) -> list[Cell]:
    options = outline.report.options
    estimate = replace(number_cell(row.estimate, decimals, signed=True), mark="*" * (row.verdict != "inconclusive"))
    cells = [Cell(pair_name(outline, row)), estimate, interval_cell(row.ci_low, row.ci_high, decimals, signed=True)]
    if options.simultaneous:
        cells.append(interval_cell(row.simultaneous_low, row.simultaneous_high, decimals, signed=True))
    return [*cells, p_cell(row.p_adjusted, options.alpha), verdict_cell(row, options)]


def _remark(row: Any, options: CompareOptions, decimals: int) -> str:
    if row.p_adjusted <= options.alpha:
        return "missing scores could explain it"
    if math.isnan(row.p):
        return "too few items or clusters to test"
    said = []
    if math.isnan(row.mde) and row.ci_low < row.ci_high:
        said.append("too few items to detect any gap reliably")
    elif row.mde > 0:
        said.append(f"could detect a gap of {number(row.mde, decimals)}{' beyond the margin' * bool(options.margin)}")
    if row.items_needed <= HOPELESS_GROWTH * row.n_items:
        said.append(f"this one needs about {roughly(row.items_needed)} items")
    return "; ".join(said)


def _marks(outline: Outline) -> str:
    options, size = outline.report.options, outline.report.family.size
    correction = f", with {ADJUSTMENTS[options.adjust]} correction for {size:,} comparisons" * (size > 1)
    return f"Differences are the first model minus the second. * Significant at level {options.alpha:g}{correction}."


def _how_to_read(outline: Outline, *, adjusted: bool, detects: bool) -> Iterator[str]:
    report, options = outline.report, outline.report.options
    how = (
        "as independent samples"
        if options.unpaired or outline.main["method"].iloc[0].endswith("welch")
        else "item by item"
    )
    how += f", by {_TESTS[options.test]}" if options.test in _TESTS else ""
    if not options.metric and any(len(metrics) > 1 for metrics in report.table.metrics.values()):
        how += ", on each task's primary metric (--metric changes it)"
    yield f"Models are compared {how}."
    if adjusted:
        advice = "" if options.simultaneous else ", so trust the verdict (or see --simultaneous)"
        yield f"Each interval is for its own row, while p is adjusted for all {report.family.size:,}{advice}."
    if detects:
        yield '"Could detect" means 80% of the time, in a run of this size.'
