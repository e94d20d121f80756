"""What keeps a release from passing, whatever the scores say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalstats_core.errors import listing
from evalstats_core.release.evidence import Absent, Evidence
from evalstats_core.release.graders import grader_of
from evalstats_core.release.ledger import GateRun
from evalstats_core.release.plan import Plan
from evalstats_core.table.model import Table
from evalstats_core.table.selection import task_names


@dataclass(frozen=True)
class Blocker:
    code: str
    message: str
    id: str | None = None  # None when it concerns the whole run


def of_logs(plan: Plan, table: Table) -> Iterator[Blocker]:
    """A file that cannot be read may be anyone's, such as a newer and worse run of the candidate."""
    wanted = {task for claim in plan.family for task in claim.task}
    tasks = wanted | {run.task for run in table.runs if task_names(run) & wanted}
    for note in table.notes:
        if note.code == "unreadable" or (note.code == "incomplete" and note.task in {None, *tasks}):
            cause = note.message.partition(" It is left out; ")[0]
            yield Blocker("damaged-log", f"{cause} Mend it, or move it out of the gate's input.")


def of_claim(found: Evidence | Absent, plan: Plan, planned: int, n_missing: int) -> Iterator[tuple[str, str]]:
    """Codes and causes. `planned` is the number of items that this look needs."""
    if isinstance(found, Absent):
        yield "no-data", str(found)
        return
    claim, endpoint = found.claim, found.endpoint
    if found.n_given < planned:
        epochs = f" {claim.epochs} times" * (claim.epochs > 1)
        yield "too-few-items", f"both models were given {found.n_given:,} of the {planned:,} planned items{epochs}"
    elif found.n_scored < round((1 - plan.max_missing) * planned, 6):
        yield "too-many-missing", f"only {found.n_scored:,} of {planned:,} items have both scores (see max_missing)"
    if n_missing and plan.missing == "block":
        yield "too-many-missing", "the plan allows no missing scores"
    if any(run.incomplete for run in found.runs):
        yield "damaged-log", "a run is incomplete"
    if claim.direction == "higher" and not found.logged_higher:
        yield "plan-mismatch", "the plan says that higher is better, and the logs say lower"
    if endpoint.bounds and claim.margin >= endpoint.span:
        yield "plan-mismatch", f"the margin, {claim.margin:g}, covers the whole range of the scores (2% is 0.02)"
    keys = {found.study.table.clusters.get(panel.task, "") for panel in endpoint.panels}
    if claim.cluster and keys != {"+".join(claim.cluster_fields)}:
        yield "plan-mismatch", f"the items cannot be clustered by {claim.cluster}, as planned"
    yield from _grader(found, plan)


def _grader(found: Evidence, plan: Plan) -> Iterator[tuple[str, str]]:
    candidate, baseline = (
        grader_of(found.study.table, found.endpoint, [model], plan.grader_field)
        for model in (found.candidate, found.baseline)
    )
    source, expected = ("the baseline", baseline) if found.claim.grader is None else ("the plan", found.claim.grader)
    for role, own in (("candidate", candidate), ("baseline", baseline)):
        if names := sorted(name for name in own | expected if own.get(name) != expected.get(name)):
            said = (f"{n} is {own.get(n, 'unset')} ({source} has {expected.get(n, 'none')})" for n in names)
            yield "grader-changed", f"the {role}'s grader changed: {listing(said, 2)}"
            return


def of_history(run: GateRun, earlier: Sequence[GateRun]) -> Iterator[Blocker]:
    """Each planned look can be taken once. Trying again until a gate passes would pass anything in the end."""
    same_look = (run.plan_sha256, run.look, run.candidates)
    taken = [e for e in earlier if e.counted and (e.plan_sha256, e.look, e.candidates) == same_look]
    if not taken:
        return
    said = f"This look was already taken on {taken[0].at[:10]}, with other scores (outcome: {taken[0].outcome})."
    if run.items_sha256 != taken[0].items_sha256:
        remedy = "Other or more items need a revision of the plan; to look as items come in, declare looks."
        yield Blocker("unplanned-look", f"{said} {remedy}")
    elif not run.rerun:
        yield Blocker("unplanned-look", f'{said} If those were faulty, record why with --rerun "REASON".')
