"""A plan in words: as drafted, as frozen, and as simulated."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from evalstats_core.errors import counted, listing
from evalstats_core.release.wording.explanation import correction_name, release_rule
from evalstats_core.render.document import Block, Cell, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.figures import Facet, Forest, Point
from evalstats_core.render.numbers import count_cell

if TYPE_CHECKING:
    from evalstats_core.release.freeze import PlanSummary
    from evalstats_core.release.plan_tables import Claim
    from evalstats_core.release.simulate import Simulation

MOST_ROWS = 30

_EVENTS = {
    "false win": "Some claim is accepted, when none is true",
    "false pass": "The release passes, when it only just should not",
}
_GENERATORS = {
    "pass/fail": (
        "Scores are simulated: independent pass/fail items at the planned sizes, on which the models disagree a tenth "
        "of the time plus the margin. Give logs to flip the signs of real differences instead."
    ),
    "sign flips": (
        "The signs of the logs' differences are flipped by cluster, in all hypotheses at once, and moved to the margin."
    ),
}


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


def describe_simulation(simulation: Simulation) -> Document:
    plan, options = simulation.plan, simulation.options
    rates = simulation.rates.set_index(["event", "corrected"])["rate"].to_dict()
    cells = {key: Cell(f"{rate:.1%}", rate) for key, rate in rates.items()}
    looks = f" and alpha spent over {len(plan.looks)} looks" * (len(plan.looks) > 1)
    said = (
        f"With {correction_name(plan)}{looks}, {cells['false win', True].text} of simulated releases have a false win. "
        f"Without, {cells['false win', False].text} do. Alpha is {plan.alpha:g}"
        + (", of which half is on the side of the claims." if plan.sides == 2 else ".")
    )
    rows = [Row([words, cells[event, False], cells[event, True]]) for event, words in _EVENTS.items()]
    caption = (
        f"{counted(options.draws, 'draw')} of a family of {len(plan.family):,}, with seed {options.seed}; the standard "
        f"error is at most {simulation.rates['se'].max():.1%}. {_GENERATORS[simulation.generator]} "
        "This checks the plan's arithmetic. It is no proof that the tests are calibrated for your data."
    )
    grid = Grid(
        "How often", [Column("", "left"), Column("uncorrected"), Column("as planned")], [Section("", rows)], caption
    )
    return Document("Null simulation", [Paragraph(said, "conclusion"), grid])


def rates_figure(simulation: Simulation) -> Forest:
    facets = []
    for event, words in _EVENTS.items():
        own = simulation.rates[simulation.rates["event"] == event]
        points = [
            Point("as planned" if corrected else "uncorrected", rate, max(rate - 2 * se, 0), min(rate + 2 * se, 1))
            for corrected, rate, se in own[["corrected", "rate", "se"]].to_numpy()
        ]
        facets.append(Facet(words, points, margins=[simulation.plan.alpha]))
    caption = "The dashed line is alpha. Bars are two standard errors of the simulation."
    return Forest("False wins and passes", "share of simulated releases", facets, caption=caption)
