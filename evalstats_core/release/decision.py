"""The gate's answer, as a function of the assessment and of what the ledger held."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import compress
from typing import Any

import pandas as pd

from evalstats_core.analysis import cautions
from evalstats_core.analysis.scores import score_frame
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, suggestion
from evalstats_core.notes import Note, by_importance
from evalstats_core.release import digests, looks
from evalstats_core.release.assessment import Assessment
from evalstats_core.release.blockers import Blocker, deciding
from evalstats_core.release.evidence import NO_FLAGS, names_a_flag
from evalstats_core.release.graders import grader_of
from evalstats_core.release.ledger import GateRun, Revision, now
from evalstats_core.release.plan import Plan
from evalstats_core.release.rules import FAIL, INCONCLUSIVE, PASS
from evalstats_core.release.verdicts import decision_table
from evalstats_core.release.wording.explanation import explain, release_methods
from evalstats_core.release.wording.gate import describe_decision, effects_figure
from evalstats_core.render.document import Document
from evalstats_core.render.figures import Figure
from evalstats_core.render.result import Result

EXIT_CODES = {PASS: 0, FAIL: 1, INCONCLUSIVE: 3}
KINDS = ("superiority", "non-inferiority")
MISSING_COLUMNS = ("id", "role", "model", "reason", "n")


@dataclass(frozen=True)
class History:
    """The part of the ledger that bears on one run."""

    revisions: tuple[Revision, ...]
    earlier: tuple[GateRun, ...] = ()
    rerun: str | None = None


@dataclass(frozen=True)
class RunFacts:
    model: str
    task: str
    harness: str
    created: str | None
    predates_freeze: bool | None


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Everything in a decision but its rows."""

    outcome: str
    look: int  # 0 when there are too few items for any
    alpha: float  # of this look
    blockers: tuple[Blocker, ...]
    runs_predate_freeze: bool | None
    runs: tuple[RunFacts, ...]
    graders: dict[str, dict[str, str]]
    same_items: tuple[bool, ...]  # for each earlier run, whether it shares items with this one
    seen_before: bool  # this candidate was gated on these items under another plan or revision
    history: History


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Decision(Result):
    """`outcome` is pass, fail or inconclusive. `decisions` has a row for each hypothesis."""

    plan: Plan
    findings: Findings
    decisions: pd.DataFrame
    missing: pd.DataFrame
    explained: str | None = None

    @property
    def outcome(self) -> str:
        return self.findings.outcome

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.outcome]

    @cached_property
    def rows(self) -> dict[str, Any]:
        """The rows of `decisions`, by id."""
        return {str(row.id): row for row in self.decisions.itertuples()}

    def __bool__(self) -> bool:
        return self.outcome == PASS

    def explain(self, id: str) -> str:
        """Why one hypothesis got its verdict."""
        check_id(id, self.plan)
        return "\n".join(explain(self, id))

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"decisions": self.decisions, "missing": self.missing}

    def to_frame(self) -> pd.DataFrame:
        return self.decisions.copy()

    def facts(self) -> dict[str, Any]:
        explanation = {"explanation": self.explain(self.explained)} if self.explained else {}
        return self.plan.facts() | asdict(self.findings) | explanation

    def document(self, *, full: bool = False) -> Document:
        return describe_decision(self, full=full)

    def figures(self) -> dict[str, Figure]:
        return {"effects": effects_figure(self)}

    def methods(self) -> str:
        return release_methods(self)


def check_id(name: str, plan: Plan) -> None:
    if name not in (known := [claim.id for claim in plan.claims]):
        raise InputError(f"The plan has no hypothesis {name!r}. {suggestion(name, known)}")


def as_run(assessed: Assessment, file: str) -> GateRun:
    """What the ledger knows this run by. Its outcome is still open."""
    pairs = assessed.pairs
    family = {name: pairs[name] for name in assessed.rules.ids if name in pairs}
    # Whichever kind an exploratory row has, it shows the effect that the other would be tested on.
    shown = {own.question(kind) for name, own in pairs.items() if name not in family for kind in KINDS}
    whole = {name: own for name, own in family.items() if own.evidence.n_given >= own.evidence.claim.items}
    return GateRun(
        at=now(),
        file=file,
        plan_sha256=assessed.plan.sha256,
        outcome=INCONCLUSIVE,
        look=assessed.look,
        candidates=tuple(sorted({own.evidence.candidate for own in family.values()})),
        tasks=tuple(sorted({task for claim in assessed.claims for task in claim.task})),
        scores_sha256=digests.of_value({name: own.sha256 for name, own in family.items()}),
        items_sha256=digests.of_value({name: own.items_sha256 for name, own in family.items()}),
        item_marks=" ".join(sorted({mark for own in pairs.values() for mark in own.marks})),
        explored=tuple(sorted(shown - {own.question() for own in family.values()})),
        seen={digests.of_value([name, own.items_sha256])[:10]: own.sha256[:10] for name, own in whole.items()},
    )


def decide(assessed: Assessment, history: History) -> Decision:
    run, rules = replace(as_run(assessed, ""), rerun=history.rerun), assessed.rules
    unplanned = looks.unplanned(run, history.earlier, assessed.plan)
    blocking = [*assessed.blockers, *unplanned, *_promoted(assessed, history)]
    rows = decision_table(assessed, blocking)
    outcomes = rows.set_index("id")["outcome"][rules.ids].to_numpy()
    outcome = rules.outcome(outcomes == PASS, outcomes == FAIL)
    runs = _runs(assessed, history.revisions[-1])
    predate = {own.predates_freeze for own in runs}
    same_items = tuple(one.shares_items(run.item_marks.split()) for one in history.earlier)
    findings = Findings(
        outcome=INCONCLUSIVE if outcome == PASS and deciding(blocking, assessed.plan) else outcome,
        look=assessed.look,
        alpha=assessed.alpha,
        blockers=tuple(blocking),
        runs_predate_freeze=True if True in predate else False if predate == {False} else None,
        runs=runs,
        graders={
            name: grader_of(e.study.table, e.endpoint, (e.candidate, e.baseline), assessed.plan.grader_field)
            for name, e in assessed.evidence.items()
        },
        same_items=same_items,
        seen_before=any(
            e.plan_sha256 != run.plan_sha256 and looks.share_a_candidate(e, run)
            for e in compress(history.earlier, same_items)
        ),
        history=history,
    )
    missing = pd.DataFrame([one for own in assessed.missing.values() for one in own], columns=list(MISSING_COLUMNS))
    notes, sources = by_importance(_notes(assessed, rows)), assessed.table.sources
    return Decision(
        plan=assessed.plan, findings=findings, decisions=rows, missing=missing, notes=notes, sources=sources
    )


def _promoted(assessed: Assessment, history: History) -> Iterator[Blocker]:
    for name in assessed.rules.ids:
        own = assessed.pairs.get(name)
        if own and any(own.question() in run.explored and run.shares_items(own.marks) for run in history.earlier):
            yield Blocker("promoted", "it was explored on these same items, so confirming it needs fresh ones", name)


def _runs(assessed: Assessment, revision: Revision) -> tuple[RunFacts, ...]:
    runs = {(run.task, run.model): run for own in assessed.evidence.values() for run in own.runs}
    frozen, facts = datetime.fromisoformat(revision.at), []
    for _, run in sorted(runs.items()):
        made = datetime.fromtimestamp(run.created, UTC) if run.created else None
        when = made.isoformat(timespec="seconds") if made else None
        facts.append(RunFacts(run.model, run.task, run.harness, when, made < frozen if made else None))
    return tuple(facts)


def _notes(assessed: Assessment, rows: pd.DataFrame) -> Iterator[Note]:
    if assessed.plan.correction == "bh" and not assessed.plan.policy.replication:
        message = "Some Benjamini-Hochberg discoveries may be false. Say how they will be replicated, under [policy]."
        yield Note("replication", message)
    if assessed.look < len(assessed.plan.looks) > 1 and any(claim.item_set for claim in assessed.plan.family):
        yield Note("item-set", "The plan's item_set is checked only once the baseline has as many items.")
    notes = list(assessed.table.notes)
    if assessed.evidence:
        study = next(iter(assessed.evidence.values())).study
        notes = [*_of_scores(assessed, study, rows), *(n for n in notes if _is_about(n, assessed, study))]
    for note in (n for n in notes if n.code not in ("unreadable", "incomplete", "suite", "harness-se", "columns")):
        yield from (note, Note("flags", NO_FLAGS)) if names_a_flag(note.message) else (note,)


def _is_about(note: Note, assessed: Assessment, study: Study) -> bool:
    """Where data are absent, any note may hold the cause."""
    about_these = note.task in (None, *study.table.tasks) and note.model in (None, *study.models)
    return about_these or len(assessed.evidence) < len(assessed.claims)


def _of_scores(assessed: Assessment, study: Study, rows: pd.DataFrame) -> Iterator[Note]:
    if (rows["se"] == 0).all() and (rows["estimate"] == 0).all():
        yield Note("identical", "The two models have the same score on every item. Check that they are two models.")
    used = {(p.task, p.label) for own in assessed.evidence.values() for p in own.endpoint.panels}
    scores = score_frame(study, [task for task in study.tasks if (task.task, task.metric) in used])
    yield from (*cautions.score_notes(study, scores), *cautions.settings_notes(study, rows))
