"""A report as a document: the conclusion, the scores, the comparisons and the notes."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Literal

from evalstats_core.analysis.findings import Findings
from evalstats_core.render.document import LONG_ROWS, Block, Document, Paragraph, notes_block
from evalstats_core.reporting.wording.comparisons import comparison_blocks
from evalstats_core.reporting.wording.conclusion import conclusion
from evalstats_core.reporting.wording.disagreements import disagreement_blocks
from evalstats_core.reporting.wording.outline import Outline
from evalstats_core.reporting.wording.scores import score_grid

SHORT_SCORES = 36
SHORT_RANKING = 20
SHORT_COMPARISONS = 24


def describe_report(report: Findings, length: Literal["short", "long", "full"], sections: Sequence[Block]) -> Document:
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
    return Document("Evaluation report", [*blocks, *notes_block(report.notes, full=not short), *sections])
