"""A plan in words: as drafted, as frozen, and as simulated."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from evalstats_core.errors import listing
from evalstats_core.release.wording.explanation import correction_name, release_rule
from evalstats_core.render.document import Block, Cell, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.numbers import count_cell

if TYPE_CHECKING:
    from evalstats_core.release.freeze import PlanSummary
    from evalstats_core.release.plan_tables import Claim

MOST_ROWS = 30


def describe_plan(summary: PlanSummary, ledger: str, *, full: bool) -> Document:
    plan, revision, file = summary.plan, summary.revision, summary.plan.path.name
    if revision is None:
        said = f"Drafted {file}. Check its margins and items, then run: eval-stats plan freeze {file}"
    elif summary.is_new:
        said = f"Froze {file} as revision {revision.revision} ({plan.sha256[:12]}). Commit it with {ledger}."
    else:
        said = f"{file} is already frozen, as revision {revision.revision} ({plan.sha256[:12]})."
    blocks: list[Block] = [Paragraph(said, "conclusion")]
    if revision and revision.changes and summary.is_new:
        blocks.append(Paragraph(f"Changes: {listing(revision.changes, 1000 if full else 6)}."))
    claims = plan.claims
    shown, rows = claims[: None if full else MOST_ROWS], defaultdict(list)
    for claim in shown:
        cells: list[Cell | str] = [claim.id, _claim(claim), count_cell(claim.items), claim.role]
        rows[f"{claim.candidate} vs {claim.baseline}"].append(Row(cells))
    columns = [Column("", "left"), Column("claim", "left"), Column("items"), Column("role", "left")]
    caption = f"{len(claims) - len(shown):,} more: --full shows all. " * (len(claims) > len(shown))
    caption += f"Alpha is {plan.alpha:g}, with {correction_name(plan)}. {release_rule(plan)}"
    blocks.append(Grid("Hypotheses", columns, [Section(*section) for section in rows.items()], caption))
    return Document("Release plan", blocks + notes_block(summary.notes, full=full))


def _claim(claim: Claim) -> str:
    if claim.is_guard:
        return f"worse by less than {claim.margin:g}"
    return f"better by {claim.threshold:g} or more" if claim.threshold else "better"
