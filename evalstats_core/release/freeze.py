"""Freezes a plan, and checks that a plan is still what was frozen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, listing
from evalstats_core.notes import Note
from evalstats_core.release.changes import changes
from evalstats_core.release.ledger import NAME, Ledger, Revision, locked, now
from evalstats_core.release.plan import Plan
from evalstats_core.release.rules import Rules
from evalstats_core.release.wording.plans import describe_plan
from evalstats_core.render.document import Document
from evalstats_core.render.numbers import roughly
from evalstats_core.render.result import Result
from evalstats_core.stats.power import USUAL_POWER, Design

USUAL_DISAGREEMENT = 0.1


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PlanSummary(Result):
    plan: Plan
    revision: Revision | None = None  # None for a draft
    is_new: bool = True

    def lists(self) -> dict[str, pd.DataFrame]:
        rows = [
            claim.model_dump(exclude={"grader", "item_set"}) | {"task": "+".join(claim.task)}
            for claim in self.plan.claims
        ]
        return {"hypotheses": pd.DataFrame(rows)}

    def facts(self) -> dict[str, Any]:
        return self.plan.facts() | {"revision": self.revision and self.revision.revision}

    def document(self, *, full: bool = False) -> Document:
        return describe_plan(self, NAME, full=full)


def freeze(plan: Plan, reason: str | None) -> PlanSummary:
    reason = (reason or "").strip() or None
    with locked(plan.path) as ledger:
        earlier = ledger.lineage(plan.path.name, plan.sha256)
        if earlier and earlier[-1].plan_sha256 == plan.sha256:
            return PlanSummary(plan=plan, revision=earlier[-1], is_new=False, notes=warnings(plan))
        if earlier and not reason:
            raise _edited(plan, earlier[-1])
        revision = Revision(
            at=now(),
            file=plan.path.name,
            revision=len(earlier) + 1,
            plan_sha256=plan.sha256,
            reason=reason,
            changes=tuple(changes(earlier[-1].meaning, plan.meaning())) if earlier else (),
            meaning=plan.meaning(),
        )
        ledger.append(revision)
    return PlanSummary(plan=plan, revision=revision, notes=warnings(plan))


def frozen_revisions(plan: Plan, ledger: Ledger) -> list[Revision]:
    """The plan's revisions. It is an error unless the last is the plan as it stands."""
    revisions = ledger.lineage(plan.path.name, plan.sha256)
    if not revisions:
        raise InputError(
            f"{plan.path.name} is not frozen. Run: eval-stats plan freeze {plan.path.name}. "
            f"If it was frozen elsewhere, commit the {NAME} beside it too."
        )
    if revisions[-1].plan_sha256 != plan.sha256:
        raise _edited(plan, revisions[-1])
    return revisions


def _edited(plan: Plan, last: Revision) -> InputError:
    what = listing(changes(last.meaning, plan.meaning()), 3)
    return InputError(
        f"{plan.path.name} has changed since revision {last.revision} was frozen: {what}. Undo that, or record a "
        f'revision: eval-stats plan freeze {plan.path.name} --reason "WHY"'
    )


def warnings(plan: Plan) -> tuple[Note, ...]:
    """What can be told, before any score is seen, of hypotheses that are unlikely ever to pass."""
    rules, notes = Rules(plan), []
    tails = rules.levels(np.zeros(len(rules.ids)), rules.alphas[-1], alone=True) / plan.sides
    coarse, small = [], []
    for claim, tail in zip(plan.family, tails, strict=True):
        if claim.test == "sign-flip" and 2.0 ** -min(claim.items, 1000) > tail:
            coarse.append(claim.id)
        if claim.is_guard and claim.margin < 0.5:
            design = Design(*np.array([[USUAL_DISAGREEMENT / claim.items], [2 / claim.items**2], [claim.items - 1]]))
            if (growth := design.growth_needed(np.array([claim.margin]), tail, USUAL_POWER)[0]) > 1:
                small.append(f"{claim.id} (about {roughly(growth * claim.items)})")
    if coarse:
        message = f"Sign flips of so few items are too coarse for {listing(coarse)} to pass alone in this family."
        notes.append(Note("coarse-test", f'{message} Plan more items or fewer hypotheses, or use test = "auto".'))
    if small:
        message = (
            "An equally good candidate will probably be inconclusive. If the models disagree on a tenth of independent "
            f"pass/fail items, the margin needs more of them in {listing(small)}. Plan more, or a wider margin."
        )
        notes.append(Note("underpowered", message))
    return tuple(notes)
