"""Can we ship? Runs a frozen plan on some logs, and records that it did."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalstats_core.errors import InputError
from evalstats_core.files.writing import PathLike
from evalstats_core.loading.workers import Progress
from evalstats_core.release.assessment import Assessment
from evalstats_core.release.decision import Decision, History, as_run, check_id, decide
from evalstats_core.release.evidence import load_for
from evalstats_core.release.freeze import frozen_revisions
from evalstats_core.release.ledger import GateRun, Ledger, Revision, locked, now
from evalstats_core.release.looks import as_taken
from evalstats_core.release.plan import Plan, opened
from evalstats_core.release.receipt import Exhibits, Receipt, set_aside
from evalstats_core.table.runs.spelling import split_label


def gate(
    plan: Plan | PathLike,
    *sources: Any,
    output: PathLike | None = None,
    rerun: str | None = None,
    explain: str | None = None,
    progress: Progress | None = None,
) -> Decision:
    """Decide a release by a frozen plan. The result is true only if it passes.

    Sources are those of `load`. `output` is a folder for the receipt. `rerun` is the reason for giving new
    scores to a look that was already taken, and `explain` the id of a hypothesis to explain.
    """
    try:
        plan = opened(plan)
        if explain is not None:
            check_id(explain, plan)
        return replace(_gate(plan, sources, output, rerun, progress), explained=explain)
    except BaseException:
        if output is not None:
            set_aside(output)
        raise


def _gate(
    plan: Plan, sources: Sequence[Any], output: PathLike | None, rerun: str | None, progress: Progress | None
) -> Decision:
    try:
        with locked(plan.path) as ledger:
            frozen_revisions(plan, ledger)
        assessed = Assessment(plan, load_for(plan, sources, progress))
        exhibits = Exhibits.of(assessed) if output is not None else None
    except InputError:
        _record_error(plan)
        raise
    with locked(plan.path) as ledger:
        run, revisions = as_run(assessed, plan.path.name), frozen_revisions(plan, ledger)
        history = _history(ledger, revisions, replace(run, rerun=(rerun or "").strip() or None))
        decision = decide(assessed, history)
        receipt = exhibits and Receipt.of(decision, exhibits)
        ledger.append(
            replace(
                as_taken(run, decision.findings.blockers, plan),
                outcome=decision.outcome,
                revision=revisions[-1].revision,
                rerun=history.rerun,
                receipt_sha256=receipt.content["sha256"] if receipt else None,
            )
        )
    if receipt and output is not None:
        receipt.save(output, decision.sources)
    return decision


def _record_error(plan: Plan) -> None:
    with locked(plan.path) as ledger:
        if ledger.revisions:
            ledger.append(GateRun(at=now(), file=plan.path.name, plan_sha256=plan.sha256, outcome="error"))


def _history(ledger: Ledger, revisions: list[Revision], run: GateRun) -> History:
    """Running the same plan on the same scores again is no new look, and gives the same receipt."""

    def question(one: GateRun) -> tuple[Any, ...]:
        # The settings in a label depend on what else is loaded, and on the release.
        models = tuple(split_label(label)[0] for label in one.candidates)
        return one.plan_sha256, one.scores_sha256, models

    reasons = [one.rerun for one in ledger.runs if question(one) == question(run) and one.rerun]
    earlier: dict[tuple[Any, ...], GateRun] = {}
    for one in ledger.runs:
        if question(one) != question(run) and not set(one.tasks).isdisjoint(run.tasks):
            earlier.setdefault((*question(one), one.outcome, one.counted, one.explored, bool(one.seen)), one)
    brief = tuple(replace(revision, meaning={}) for revision in revisions)
    return History(brief, tuple(earlier.values()), run.rerun or next(reversed(reasons), None))
