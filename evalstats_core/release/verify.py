"""Recomputes a receipt from the logs, and names what differs."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from evalstats_core.errors import counted, listing
from evalstats_core.files.sources import File
from evalstats_core.files.writing import PathLike
from evalstats_core.loading.workers import Progress
from evalstats_core.notes import Note
from evalstats_core.release import digests, pairs, receipt
from evalstats_core.release.assessment import Assessment
from evalstats_core.release.changes import CLOSE, changes
from evalstats_core.release.decision import Decision, check_id, decide
from evalstats_core.release.evidence import load_for
from evalstats_core.release.ledger import Ledger
from evalstats_core.release.naming import in_receipts_terms
from evalstats_core.release.plan import Plan, opened
from evalstats_core.release.receipt import Exhibits, Receipt
from evalstats_core.release.wording.verification import describe_verification
from evalstats_core.render.document import Document
from evalstats_core.render.result import Result
from evalstats_core.table.model import Table
from evalstats_core.table.run import LOGGED_FINGERPRINT

ADVICE = ("action", "items_needed")
_CATALOGUE_CHANGED = (
    "The receipt counts some items as independent that the catalogue now knows to be related. It was checked as it "
    "was written, and a new gate run may decide otherwise."
)

Difference = tuple[str, str]  # the part, and what differs in it


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Verification(Result):
    """True if nothing differs. `decision` is the one that was recomputed."""

    differences: pd.DataFrame
    stated: str
    decision: Decision
    with_ledger: bool

    def __bool__(self) -> bool:
        return self.differences.empty

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"differences": self.differences}

    def facts(self) -> dict[str, Any]:
        return {"verified": bool(self), "outcome": self.stated, "recomputed_outcome": self.decision.outcome}

    def document(self, *, full: bool = False) -> Document:
        return describe_verification(self, full=full)


def verify(
    folder: PathLike,
    *sources: Any,
    plan: Plan | PathLike | None = None,
    explain: str | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Check the receipt in `folder` against the logs. It writes nothing.

    With `plan`, also check that the plan is the receipt's, and that the ledger beside it recorded this receipt.
    """
    path = os.path.expanduser(folder)
    file = File(path if path.endswith(".json") else os.path.join(path, receipt.JSON))
    old, stated = receipt.read_receipt(file)
    if explain is not None:
        check_id(explain, stated.plan)
    found = [*_of_receipt(old, stated, file), *(_of_plan(old, stated, opened(plan)) if plan is not None else ())]
    table = load_for(stated.plan, sources, progress)
    table = in_receipts_terms(table, stated.plan, stated.decisions, stated.findings.graders)
    export = file.beside(receipt.PAIRS)
    result = _recompute(old, stated, table, export)
    if result.differences and (uncatalogued := _before_the_catalogue(old, table, export)):
        earlier = _recompute(old, stated, uncatalogued, export)
        if not earlier.differences:
            result = replace(earlier, notes=(*earlier.notes, Note("versions", _CATALOGUE_CHANGED)))
    return Verification(
        differences=pd.DataFrame([*found, *result.differences], columns=["part", "difference"]),
        stated=stated.outcome,
        decision=replace(result.decision, explained=explain),
        with_ledger=plan is not None,
        notes=result.notes,
        sources=table.sources,
    )


@dataclass(frozen=True)
class _Recomputed:
    decision: Decision
    differences: list[Difference]
    notes: tuple[Note, ...]


def _recompute(old: dict[str, Any], stated: Decision, table: Table, export: File) -> _Recomputed:
    assessed = Assessment(stated.plan, table)
    decision, exhibits = decide(assessed, stated.findings.history), Exhibits.of(assessed)
    new = Receipt.of(decision, exhibits).content
    differences = [*_of_files(old, new), *_of_scores(old, exhibits, export), *_of_decision(old, new)]
    return _Recomputed(decision, differences, tuple(_notes(old, new)))


def _before_the_catalogue(old: dict[str, Any], table: Table, export: File) -> Table | None:
    """The table without the clusters and questions that the catalogue may have learnt since the receipt."""
    earlier = _without_clusters(table, _newly_clustered(old, table, export))
    if LOGGED_FINGERPRINT in table.frame:
        logged, current = (table.frame[name].astype(object) for name in (LOGGED_FINGERPRINT, "fingerprint"))
        fingerprints = logged.where(logged.notna(), current).astype("category")
        earlier = replace(earlier, frame=earlier.frame.assign(fingerprint=fingerprints))
    return None if earlier is table else earlier


def _newly_clustered(old: dict[str, Any], table: Table, export: File) -> set[str]:
    """The tasks that the catalogue clusters, and that had no clusters when the receipt was written."""
    known = {run.task for run in table.runs if run.cluster_family}
    if not known or not export.exists() or digests.of_bytes(_export(export)) != old["exports"].get(receipt.PAIRS):
        return set()
    rows = pd.read_csv(io.BytesIO(_export(export)), dtype=str, na_filter=False, usecols=["task", "cluster"])
    return known.intersection(rows["task"]).difference(rows["task"][rows["cluster"] != ""])


def _without_clusters(table: Table, tasks: set[str]) -> Table:
    if not tasks:
        return table
    clusters = table.frame["cluster"].mask(table.frame["task"].isin(tasks)).cat.remove_unused_categories()
    runs = (replace(run, cluster=(), cluster_family=None) if run.task in tasks else run for run in table.runs)
    return replace(table, frame=table.frame.assign(cluster=clusters), runs=tuple(runs))


def _of_receipt(old: dict[str, Any], stated: Decision, file: File) -> Iterator[Difference]:
    if not digests.is_intact(old):
        yield "receipt", f"{file.name} was changed after it was written"
    if {old.get("plan_sha256"), stated.findings.history.revisions[-1].plan_sha256} != {stated.plan.sha256}:
        yield "plan", "the plan in the receipt is not the one that was frozen"
    # Another release may word things differently.
    same_wording = digests.is_intact(old) and _same_release(old)
    expected = receipt.rendered(stated) if same_wording else {}
    for name in (receipt.MARKDOWN, receipt.DECISIONS, receipt.PAIRS):
        if not (export := file.beside(name)).exists():
            yield "receipt", f"{name} is missing"
        elif digests.of_bytes(data := _export(export)) != old["exports"].get(name):
            yield "receipt", f"{name} was changed after it was written"
        elif data != expected.get(name, data):
            yield "receipt", f"{name} does not say what {file.name} does"


def _same_release(old: dict[str, Any]) -> bool:
    return bool(old["versions"].get("eval-stats") == receipt.versions()["eval-stats"])


def _export(file: File) -> bytes:
    """Git on Windows changes line ends."""
    return file.read().replace(b"\r\n", b"\n")


def _of_plan(old: dict[str, Any], stated: Decision, plan: Plan) -> Iterator[Difference]:
    for change in changes(stated.plan.meaning(), plan.meaning()):
        yield "plan", f"in {plan.path.name}, {change}"
    if all(run.receipt_sha256 != old.get("sha256") for run in Ledger(plan.path).runs):
        yield "ledger", f"the ledger beside {plan.path.name} has no gate run with this receipt"


def _of_files(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Difference]:
    """Files are known by their content, so they may be renamed and moved."""
    if not old["files"] or not new["files"]:
        return
    lost, added = (
        {file["name"] for file in one["files"] if file["sha256"] not in {same["sha256"] for same in other["files"]}}
        for one, other in ((old, new), (new, old))
    )
    for name in sorted(lost | added):
        what = "is not in the receipt" if name not in lost else "has changed" if name in added else "was not given"
        yield "files", f"{name} {what}"


def _of_scores(old: dict[str, Any], exhibits: Exhibits, export: File) -> Iterator[Difference]:
    stated = old["paired_scores"]
    changed = [name for name in stated | exhibits.scores if stated.get(name) != exhibits.scores.get(name)]
    same_export = digests.of_bytes(exhibits.pairs_csv) == old["exports"].get(receipt.PAIRS)
    trusted = export.exists() and digests.of_bytes(_export(export)) == old["exports"].get(receipt.PAIRS)
    details = _changed_pairs(_export(export), exhibits.pairs_csv) if trusted and not same_export else {}
    for name in dict.fromkeys([*changed, *details]):
        yield "scores", f"{name}: {details.get(name, 'the paired scores differ')}"


def _changed_pairs(old: bytes, new: bytes) -> dict[str, str]:
    keys = ["hypothesis", "task", "item"]
    was, now = (pd.read_csv(io.BytesIO(data), dtype=str, na_filter=False, index_col=keys) for data in (old, new))
    was, now = was.align(now, fill_value="absent")
    found = {}
    for name, rows in was[(was != now).any(axis=1)].groupby("hypothesis"):
        item = rows.index[0]
        before, after = was.loc[item], now.loc[item]
        columns = [column for column in (*pairs.SCORES, "fingerprint", "cluster") if before[column] != after[column]]
        said = (f"{c.replace('_', ' ')} was {before[c] or 'missing'} and is {after[c] or 'missing'}" for c in columns)
        example = "is new" if (before == "absent").all() else "is gone" if (after == "absent").all() else None
        found[str(name)] = f"{counted(len(rows), 'item')} changed. Item {item[2]!r} " + (
            example or f"({listing(said)})"
        )
    return found


def _of_decision(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Difference]:
    for key in ("outcome", "look", "alpha", "family", "runs_predate_freeze", "graders", "missing"):
        for change in changes(old.get(key), new[key], key, tolerance=CLOSE):
            yield "decision", change
    was, now = ({row["id"]: row for row in content["decisions"]} for content in (old, new))
    for name in was | now:
        before, after = was.get(name), now.get(name)
        if before and after and not _same_release(old):  # a later release may add columns, or give better advice
            after = before | {column: after.get(column) for column in before if column not in ADVICE}
        if found := list(changes(before, after, "" if before and after else "its row", tolerance=CLOSE)):
            verdicts_first = sorted(found, key=lambda change: not change.startswith(("outcome", "verdict", "estimate")))
            yield "decision", f"{name}: {'; '.join(verdicts_first[:3])}" + "; and more" * (len(found) > 3)


def _notes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Note]:
    if differing := list(changes(old["versions"], new["versions"])):
        yield Note("versions", f"The software differs from the receipt's: {listing(differing)}.")
    if not old["files"] or not new["files"]:
        yield Note("files", "The scores did not come from files both times, so no files were compared.")
