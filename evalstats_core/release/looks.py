"""Each planned look can be taken once, in order. Trying again until a gate passes would pass anything in the end."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalstats_core.release.blockers import Blocker, deciding
from evalstats_core.release.ledger import GateRun
from evalstats_core.release.plan import Plan
from evalstats_core.table.runs.selection import is_model

_REVISE = "Other or more items need a revision of the plan; to look as items come in, declare looks."
_RERUN = 'If those were faulty, record why with --rerun "REASON".'


def unplanned(run: GateRun, earlier: Sequence[GateRun], plan: Plan) -> Iterator[Blocker]:
    # Only a pattern admits several candidates. Any other name is one, however the logs spell it.
    several = any(sign in claim.candidate for claim in plan.family for sign in "*?")
    own = [e for e in earlier if e.plan_sha256 == run.plan_sha256 and (not several or _among(run, e) or _among(e, run))]
    later = [e for e in own if e.counted and e.look > run.look > 0]
    taken = [e for e in own if e.counted and e.look == run.look]
    redone = [e for e in own if any(e.seen.get(row, scores) != scores for row, scores in run.seen.items())]
    if later:
        yield _blocker(f"Look {later[0].look}", later[0], f"Look {run.look} cannot follow it.")
    elif taken and run.items_sha256 != taken[0].items_sha256:
        yield _blocker("This look", taken[0], _REVISE)
    elif (taken or redone) and not run.rerun:
        yield _blocker("This look" if taken else "A look at these items", (taken or redone)[0], _RERUN)


def as_taken(run: GateRun, blockers: Sequence[Blocker], plan: Plan) -> GateRun:
    """A blocked run shows its effects too, so it uses up its look, unless its items are not the ones to use."""
    codes = deciding(blockers, plan)
    if "unplanned-look" in codes:
        return replace(run, blocked=True, seen={})
    return replace(run, blocked=bool(codes), counted=run.look > 0 and codes.isdisjoint({"other-items", "promoted"}))


def share_a_candidate(first: GateRun, second: GateRun) -> bool:
    return any(_same(one, other) for one in first.candidates for other in second.candidates)


def _among(first: GateRun, second: GateRun) -> bool:
    return all(any(_same(one, other) for other in second.candidates) for one in first.candidates)


def _same(one: str, other: str) -> bool:
    return is_model(one, other) or is_model(other, one)


def _blocker(what: str, taken: GateRun, remedy: str) -> Blocker:
    said = f"{what} was already taken on {taken.at[:10]}, with other scores (outcome: {taken.result})."
    return Blocker("unplanned-look", f"{said} {remedy}")
