"""Whether a receipt holds, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalstats_core.errors import counted
from evalstats_core.release.wording.explanation import explain
from evalstats_core.render.document import Block, Document, Paragraph, notes_block

if TYPE_CHECKING:
    from evalstats_core.release.verify import Verification

MOST_OF_A_PART = 5


def describe_verification(found: Verification, *, full: bool) -> Document:
    differences, decision = found.differences, found.decision
    if found:
        said = f"VERIFIED. The logs give the receipt's scores, table and outcome: {found.stated}."
    else:
        same = "the same outcome" if decision.outcome == found.stated else decision.outcome
        said = f"NOT VERIFIED: {counted(len(differences), 'difference')}. "
        said += f"The receipt says {found.stated}, and the logs give {same}."
    blocks: list[Block] = [Paragraph(said, "conclusion")]
    shown = differences if full else differences.groupby("part").head(MOST_OF_A_PART)
    blocks += [Paragraph(f"{part.capitalize()}: {difference}.") for part, difference in shown.to_numpy()]
    if hidden := len(differences) - len(shown):
        blocks.append(Paragraph(f"{counted(hidden, 'more difference')}: --full shows all.", "aside"))
    if found and not found.with_ledger:
        blocks.append(
            Paragraph("The freeze and earlier looks are as the receipt says: --plan FILE checks them.", "aside")
        )
    blocks += map(Paragraph, explain(decision, decision.explained)) if decision.explained else []
    return Document("Receipt check", blocks + notes_block(found.notes, full=full))
