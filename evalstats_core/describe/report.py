"""A report as a document: the conclusion, the scores, the comparisons and the notes."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Literal

from evalstats_core.describe.comparisons import comparison_blocks
from evalstats_core.describe.conclusion import conclusion
from evalstats_core.describe.disagreements import disagreement_blocks
from evalstats_core.describe.outline import Outline
from evalstats_core.describe.scores import score_grid
from evalstats_core.render.document import LONG_ROWS, Block, Document, Paragraph, notes_block

if TYPE_CHECKING:
    from evalstats_core.analysis.report import Report

SHORT_SCORES = 36
SHORT_RANKING = 20
SHORT_COMPARISONS = 24


def describe_report(report: Report, length: Literal["short", "long", "full"]) -> Document:
    outline, short = Outline(report), length == "short"
    most = sys.maxsize if length == "full" else LONG_ROWS
    main, more = conclusion(outline)
    blocks: list[Block] = [Paragraph(main, "conclusion"), *[Paragraph(more)] * bool(more)]
    ranking = outline.ranked and "scores" in report.shows
    if "scores" in report.shows:
        blocks.append(score_grid(outline, (SHORT_RANKING if ranking else SHORT_SCORES) if short else most))
    if len(report.comparisons) and not (short and ranking):
        blocks += comparison_blocks(outline, SHORT_COMPARISONS if short else most, brief=short)
    if len(report.comparisons) and not short:
        blocks += disagreement_blocks(outline, full=length == "full")
    return Document("Evaluation report", [*blocks, *notes_block(report.notes, full=not short), *report.sections])
