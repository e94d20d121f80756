"""Finds the scores that each hypothesis of a plan is about."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, listing
from evalstats_core.loading.load import load
from evalstats_core.loading.workers import Progress
from evalstats_core.options import ScoreOptions
from evalstats_core.patterns import choose, is_metric
from evalstats_core.release.plan import Plan
from evalstats_core.release.plan_tables import Claim
from evalstats_core.stats.arrays import Ints
from evalstats_core.stats.statistics import PSEUDO_VALUES
from evalstats_core.table.model import RunInfo, Table
from evalstats_core.table.panel import Panel
from evalstats_core.table.runs.selection import is_model, task_names

NO_FLAGS = "With a plan, such flags are its keys: under [reading], or cluster in a hypothesis."


def names_a_flag(message: str) -> bool:
    return bool(re.search(r"(?<!\S)--[a-z]", message))


class Absent(Exception):
    """The logs do not hold what a hypothesis needs. The hypothesis stays in the family."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """One hypothesis's endpoint, with every missing score still missing."""

    claim: Claim
    study: Study
    endpoint: Endpoint
    candidate: str
    baseline: str
    logged_higher: bool | None  # the direction that the logs give, if any

    @cached_property
    def models(self) -> Ints:
        """The candidate's position, and the baseline's."""
        return np.array([self.study.models.index(name) for name in (self.candidate, self.baseline)])

    @cached_property
    def n_given(self) -> int:
        """The items that both models were given, scored or not, as often as planned."""
        responses = (
            panel.per_item(panel.responses.counts)[panel.row_of[self.models]] for panel in self.endpoint.panels
        )
        return sum(int((own >= self.claim.epochs).all(0).sum()) for own in responses)

    @cached_property
    def n_scored(self) -> int:
        return sum(int(panel.present[panel.row_of[self.models]].all(0).sum()) for panel in self.endpoint.panels)

    @cached_property
    def runs(self) -> list[RunInfo]:
        tasks = {panel.task for panel in self.endpoint.panels}
        return [r for r in self.study.table.runs if r.task in tasks and r.model in (self.candidate, self.baseline)]


def with_panels(endpoint: Endpoint, change: Callable[[Panel], Panel | None]) -> Endpoint:
    """The same average, of changed panels. One that becomes None is left out."""
    changed = (with_panels(m, change) if isinstance(m, Endpoint) else change(m) for m in endpoint.members)
    return replace(endpoint, members=tuple(m for m in changed if isinstance(m, Panel) or (m and m.members)))


def load_for(plan: Plan, sources: Sequence[Any], progress: Progress | None = None) -> Table:
    """The sources, read as the plan says."""
    reading = {name: value for name, value in plan.reading.keywords().items() if name != "reduce"}

    def read(claims: Iterable[Claim], clustered: Iterable[Claim]) -> Table:
        fields = {claim.slice_rule[0] for claim in claims if claim.slice} | {plan.grader_field}
        rules = {f"{t}={','.join(c.cluster_fields) or 'none'}" for c in clustered if c.cluster for t in c.task}
        keep, cluster = sorted(filter(None, fields)), sorted(rules) or None
        try:
            return load(*sources, progress=progress, audit=True, keep=keep, cluster=cluster, **reading)
        except InputError as error:
            raise InputError(f"{error} {NO_FLAGS}" if names_a_flag(str(error)) else str(error)) from None

    if any(claim.cluster or claim.slice for claim in plan.claims):
        with suppress(InputError):
            return read(plan.claims, plan.claims)
    # A rule for a task that is absent must not stop the gate, which has to show that task's row.
    table = read((), ())
    names = set().union(*map(task_names, table.runs))
    present = [claim for claim in plan.claims if names.issuperset(claim.task)]
    own = [
        c for c in present if c.cluster and any(table.clusters.get(t, "") != "+".join(c.cluster_fields) for t in c.task)
    ]
    return read(present, own) if own or any(claim.slice for claim in present) else table


def gather(plan: Plan, table: Table) -> dict[str, Evidence | Absent]:
    """By id. Other models and tasks in the table change nothing, not even the random signs."""
    labels = labels_of(plan, table)
    wanted = {task for claim in plan.claims for task in claim.task}
    named = {claim.metric for claim in plan.claims}
    runs = tuple(_showing(r, named) for r in table.runs if r.model in labels.values() and task_names(r) & wanted)
    study = Study(_only(table, runs), ScoreOptions(reduce=plan.reading.reduce)) if runs else None
    found: dict[str, Evidence | Absent] = {}
    for claim in plan.claims:
        try:
            found[claim.id] = _evidence(claim, study, table, labels)
        except Absent as absent:
            found[claim.id] = absent
    return found


def labels_of(plan: Plan, table: Table) -> dict[str, str | None]:
    """What the logs call each model of the plan, if they have it."""
    return {name: _label(name, table) for claim in plan.claims for name in (claim.candidate, claim.baseline)}


def _label(name: str, table: Table) -> str | None:
    try:
        found = sorted(choose("model", [name], table.models, is_model))
    except InputError:
        return None
    if len(found) > 1:
        raise InputError(f"The plan's model {name!r} could be {listing(map(repr, found))}. Give the logs of only one.")
    return found[0]


def _showing(run: RunInfo, named: set[str | None]) -> RunInfo:
    """A metric that reports leave out, such as the epochs behind a reduced score, counts if the plan names it."""
    return replace(run, metrics={n: replace(m, shown=m.shown or n in named) for n, m in run.metrics.items()})


def _only(table: Table, runs: tuple[RunInfo, ...]) -> Table:
    frame = table.frame
    keep = frame["model"].isin({run.model for run in runs}) & frame["task"].isin({run.task for run in runs})
    return Table(frame if keep.all() else frame[keep].reset_index(drop=True), runs, table.notes)


def _evidence(claim: Claim, study: Study | None, table: Table, labels: dict[str, str | None]) -> Evidence:
    candidate, baseline = labels[claim.candidate], labels[claim.baseline]
    if candidate is None or baseline is None:
        name = claim.baseline if candidate else claim.candidate
        raise Absent(f"the logs have no model {name!r}, only {listing(table.models)}")
    if candidate == baseline:
        raise InputError(f"The plan's baseline and candidate are both {baseline!r} in these logs. Name two models.")
    if study is None:
        raise Absent(f"the two models have no scores for {listing(claim.task)}")
    members = [_endpoint(task, claim, study) for task in claim.task]
    endpoint = members[0] if len(members) == 1 else _average(members, claim)
    _check_mixed_groups(members, claim)
    directions = {member.higher_is_better for member in members}
    logged = False if False in directions else None if None in directions else True
    if claim.slice:
        endpoint = _sliced(endpoint, claim, study.table)
    for model in (candidate, baseline):
        for panel in endpoint.panels:
            if model not in study.models or not panel.has(np.array(study.models.index(model))):
                raise Absent(f"{model} has no {panel.name} scores for {panel.task}")
    # Where neither the plan nor the logs give a direction, a blocker decides whether higher may be assumed.
    higher = claim.direction != "lower" and logged is not False
    if any(panel.metric.higher_is_better != higher for panel in endpoint.panels):
        endpoint = with_panels(endpoint, lambda p: replace(p, metric=replace(p.metric, higher_is_better=higher)))
    return Evidence(claim, study, endpoint, candidate, baseline, logged)


def _check_mixed_groups(members: list[Endpoint], claim: Claim) -> None:
    for member in members:
        is_mixed = not member.has_direction and any(p.metric.higher_is_better is False for p in member.panels)
        if is_mixed and claim.direction is None:
            raise Absent(f"the tasks of {member.task} disagree on which way is better, and the plan gives no direction")


def _endpoint(task: str, claim: Claim, study: Study) -> Endpoint:
    known = [*study.tasks, *study.groups.values()]
    for panel in study.unreproduced:
        if task in (panel.task, panel.task.rpartition("/")[2]) and is_metric(panel.name, claim.metric or "all"):
            raise Absent(f"{panel.name} in {task} cannot be reproduced from the samples (see the notes)")
    of_task = [e for e in known if e.task == task] or [e for e in known if e.task.rpartition("/")[2] == task]
    if not of_task:
        raise Absent(f"the logs lack {task}, or a part of it, for these models")
    metric = claim.metric or "all"
    found = [e for e in of_task if e.panels[0].name == metric]
    found = found or [e for e in of_task if is_metric(e.panels[0].name, metric)]
    if not found:
        raise Absent(f"{task} has no metric {metric!r}, only {listing(e.panels[0].name for e in of_task)}")
    if len(found) > 1:
        choices = listing(f"{e.panels[0].name!r} in {e.task}" for e in found)
        raise InputError(
            f"Hypothesis {claim.id!r} could be about {choices}. Give its whole task and metric in the plan."
        )
    return found[0]


def _average(members: list[Endpoint], claim: Claim) -> Endpoint:
    if len({(e.bounds or e.metric, claim.direction == "lower" or e.sign < 0) for e in members}) > 1:
        raise InputError(f"Hypothesis {claim.id!r} averages tasks whose scale or direction differs. Split it.")
    return Endpoint("+".join(claim.task), "+".join(sorted({e.metric for e in members})), "suite", tuple(members))


def _sliced(endpoint: Endpoint, claim: Claim, table: Table) -> Endpoint:
    field, value = claim.slice_rule
    if any(panel.metric.statistic == PSEUDO_VALUES for panel in endpoint.panels):
        raise Absent(f"we have {endpoint.metric} only for the whole of {endpoint.task}, and not for a slice")
    inside = (table.frame[field] == value).to_numpy() if field in table.frame else np.zeros(len(table.frame), bool)
    sliced = with_panels(endpoint, lambda p: p.sliced(keep) if (keep := inside[p.responses.rows]).any() else None)
    if not sliced.members:
        raise Absent(f"no item of {endpoint.task} has {field}={value}")
    return sliced
