"""A report as a document: the conclusion, the scores, the comparisons and the notes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalstats_core.describe.comparisons import comparison_grid, comparison_remarks
from evalstats_core.describe.conclusion import conclusion
from evalstats_core.describe.scores import score_grid
from evalstats_core.render.document import Block, Document, Paragraph, notes_block
from evalstats_core.render.numbers import short_names

if TYPE_CHECKING:
    from evalstats_core.analysis.report import Report

MANY_MODELS = 7  # from here on, all pairs are too many to read


def display_names(report: Report) -> dict[str, str]:
    return short_names([*report.models, *report.comparisons["baseline"].unique()])


def is_ranked(report: Report) -> bool:
    all_pairs = report.options.baseline is None and report.options.alternative == "different"
    compared = len({*report.comparisons["model"].unique(), *report.comparisons["baseline"].unique()})
    return all_pairs and compared >= MANY_MODELS and len(report.comparisons) > 20 and "scores" in report.shows


def describe_report(report: Report, *, full: bool) -> Document:
    names, ranked = display_names(report), is_ranked(report)
    first, *rest = conclusion(report, names, ranked=ranked)
    blocks: list[Block] = [Paragraph(first, "conclusion"), *(Paragraph(text) for text in rest)]
    if "scores" in report.shows:
        blocks.append(score_grid(report, names, ranked=ranked, full=full))
    if len(report.comparisons) and (full or not ranked):
        blocks.append(comparison_grid(report, names, full=full))
        blocks += [Paragraph(text, "aside") for text in comparison_remarks(report)]
    return Document("Evaluation report", [*blocks, *notes_block(report.notes, full=full), *report.sections])
