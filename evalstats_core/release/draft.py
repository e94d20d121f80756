"""Drafts a plan from what the logs hold: their models, tasks, items and graders, and never their scores."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import tomlkit

from evalstats_core.analysis.better import say_direction
from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, listing
from evalstats_core.files.writing import PathLike, write_text
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note
from evalstats_core.option_set import flag
from evalstats_core.options import ScoreOptions
from evalstats_core.release.freeze import PlanSummary, warnings
from evalstats_core.release.graders import grader_of, grades_itself
from evalstats_core.release.options import DraftOptions
from evalstats_core.release.pairs import item_set
from evalstats_core.release.plan import Plan
from evalstats_core.release.plan_tables import Reading
from evalstats_core.stats.statistics import OfCounts
from evalstats_core.table.runs.selection import is_model

USUAL_MARGIN = 0.02  # of the range
_SHOWN = (
    *("not-reproduced", "aggregations-differ"),
    *("unreadable", "incomplete", "direction", "edited", "newer-run-ignored"),
    *("metric-left-out", "possible-cluster", "cluster-field"),
)

_TOP = """\
# A release plan. Edit it before you look at the results, then run:
#   eval-stats plan freeze {file}
format = 2
baseline = {baseline}
candidate = {candidate}

alpha = 0.05         # the most that the chance of any false claim may be
sides = 2            # 2 matches 95% intervals; 1 needs fewer items
correction = "holm"  # or "bh", "primary" (with primary = ID), "fixed-order"
release = "all"      # which must pass: "all", "any" gain, or a list of ids
test = "auto"        # or "sign-flip", "t"
missing = "exclude"  # or "worst", "block"; one-sided gaps are always stressed
# looks = [0.5, 1]   # to stop early, add spending = "obrien-fleming"
"""
_HYPOTHESES = """
# As drafted: no task is worse by more than its margin, in the metric's units.
# To claim a gain, use kind = "superiority" and threshold (the least gain that
# matters). role = "exploratory" shows a row that cannot approve the release.
# cluster = "FIELD" groups related items; slice = "FIELD=VALUE" picks some.
# item_set fixes the baseline's items: remove it to run others, or more.
"""
_PEOPLE = """
[policy]             # frozen with the plan, and copied into the receipt
sampling = ""        # where the items come from
validity = ""        # checks for contamination, leakage and dependent items
rerun_authority = "" # who may allow a rerun

[signoff]            # may be filled in after the freeze
approver = ""
reviewer = ""
"""


@verb
def draft(inputs: Inputs, options: DraftOptions, *, path: PathLike) -> PlanSummary:
    if os.path.lexists(os.path.expanduser(path)):
        raise InputError(f"{os.fspath(path)} already exists. Edit it, remove it, or choose another name with -o.")
    unstorable = [flag(name) for name, _ in options.format_keywords if name not in (*Reading.model_fields, "audit")]
    if unstorable:
        raise InputError(f"A plan cannot hold {listing(unstorable)}. Convert the logs with it, and gate that table.")
    table = inputs.load(options)
    drafter = _Drafter(Study(table, ScoreOptions.within(options)), options)
    text = drafter.text(os.path.basename(path))
    Plan.of(tomlkit.parse(text).unwrap(), "The draft")
    write_text(path, text, table.sources)
    plan = Plan.read(path)
    return PlanSummary(plan=plan, notes=(*drafter.notes(), *warnings(plan)))


@dataclass
class _Drafter:
    study: Study
    options: DraftOptions

    def __post_init__(self) -> None:
        study, candidate = self.study, str(self.options.candidate)
        study.require_a_metric()
        self.has_candidate = any(is_model(model, candidate) for model in study.models)
        self.models = [study.model(str(self.options.baseline), "baseline")]
        self.models += [study.model(candidate, "candidate")] if self.has_candidate else []
        self.names = [study.models[model] for model in self.models]
        if len(set(self.names)) < len(self.names):
            raise InputError(f"The baseline and the candidate are both {self.names[0]!r}. Name two models.")

    def text(self, file: str) -> str:
        options, ids = self.options, set[str]()
        names = {"baseline": _toml(options.baseline), "candidate": _toml(options.candidate)}
        text = _TOP.format(file=re.sub(r"[^\w. -]", "?", file), **names)
        text += _lines({"grader_field": options.grader_field}) + _HYPOTHESES
        endpoints = [e for e in (*self.study.main, *self.study.slices) if e.ran(np.array(self.models)).any()]
        tables = [_lines({"id": self._id(e, ids)} | self._hypothesis(e)) for e in endpoints]
        text += "\n".join(f"[[hypothesis]]\n{table}" for table in tables)
        if reading := self._reading():
            text += f"\n[reading]\n{_lines(reading)}"
        return text + _PEOPLE

    def notes(self) -> Iterator[Note]:
        if not self.has_candidate:
            known = listing(self.study.models)
            yield Note(
                "no-candidate", f"The logs have no {self.options.candidate!r} yet, only {known}. Check the name."
            )
        if lone := [e.task for e in self.study.main if len(set(e.ran(np.array(self.models)))) > 1]:
            yield Note(
                "not-compared", f"Only one model has run {listing(lone)}. Run the other, or drop the hypothesis."
            )
        if self.options.margin is None and (unknown := [e.task for e in self.study.main if not _looks_like_a_rate(e)]):
            yield Note("margin", f"The scores of {listing(unknown)} are not from 0 to 1. Check the margin's units.")
        yield from self._assumptions()
        yield from (note for note in self.study.table.notes if note.code in _SHOWN)

    def _assumptions(self) -> Iterator[Note]:
        runs = [run for run in self.study.table.runs if run.model in self.names]
        tables = {run.task for run in runs if run.harness == "table"}
        higher = {e.panels[0].name for e in self.study.main if e.task in tables and e.higher_is_better}
        if assumed := sorted(higher - {*self.options.higher_is_better}):
            yield Note(
                "direction", f"A table has no direction, so higher is better for {listing(assumed)}. Check that."
            )
        if own := sorted({run.task for run in runs if grades_itself(run)}):
            message = f"A model grades itself in {listing(own)}, and the gate needs one grader for both."
            yield Note("self-graded", f"{message} Score both with the same one, and draft again.")

    def _id(self, endpoint: Endpoint, taken: set[str]) -> str:
        several = sum(other.task == endpoint.task for other in self.study.main) > 1
        words = [endpoint.task.rpartition("/")[2], endpoint.metric * several, (endpoint.slice or "").partition("=")[2]]
        name = stem = re.sub(r"[^\w.]+", "-", " ".join(words)).strip("-") or "task"
        while name in taken | {"all", "any"}:
            name = f"{stem}-{len(taken) + 1}{'x' * (name != stem)}"
        taken.add(name)
        return name

    def _hypothesis(self, endpoint: Endpoint) -> dict[str, Any]:
        table = self.study.table
        counts = np.hstack([p.per_item(p.responses.counts)[p.row_of[self.models]] for p in endpoint.panels])
        if not endpoint.has_direction:
            raise InputError(say_direction([endpoint.name_for_direction]))
        # The baseline sets the standard, so that what the candidate lacks does not lower it.
        standard = counts[0] if counts[0].any() else counts[-1]
        items = max(int((counts > 0).any(0).sum()), 2)
        fixed = not endpoint.slice and items == (counts[0] > 0).sum()
        grader = grader_of(table, endpoint, self.names[:1], self.options.grader_field)
        from_logs = any(run.harness != "table" for run in table.runs if run.task == endpoint.panels[0].task)
        return {
            "task": endpoint.task,
            "metric": endpoint.panels[0].name,
            "slice": endpoint.slice,
            "direction": "higher" if endpoint.higher_is_better else "lower",
            "kind": "non-inferiority",
            "margin": self.options.margin or round(USUAL_MARGIN * _declared_span(endpoint), 12),
            "role": "exploratory" if endpoint.slice else "confirmatory",
            "items": items,
            "item_set": item_set(table.frame, endpoint, self.models[0]) if fixed else None,
            "epochs": epochs if (epochs := int(standard[standard > 0].min())) > 1 else None,
            "cluster": self._cluster(endpoint),
            "grader": grader if grader or from_logs else None,
        }

    def _cluster(self, endpoint: Endpoint) -> str | None:
        """A task that shows no clusters is left to the logs, which may declare some later."""
        absent = "none" * bool(self.options.cluster)
        keys = {self.study.table.clusters.get(panel.task, absent) for panel in endpoint.panels}
        return keys.pop().replace("+", ",") or None if len(keys) == 1 else None

    def _reading(self) -> dict[str, Any]:
        options, columns = self.options, dict[str, list[str]]()
        for role, name in options.columns:
            columns.setdefault(role, []).append(name)
        meanings = {text: "missing" if math.isnan(value) else value for text, value in options.meanings.items()}
        given = {name: value for name, value in options.keywords().items() if name in Reading.model_fields}
        given |= {"map": meanings, "range": options.ranges, "column": columns}
        if any(run.harness == "HELM" for run in self.study.table.runs):
            given.setdefault("split", "main")  # a plan that names no split reads the test split
        return Reading.model_validate(given).model_dump(mode="json", exclude_defaults=True)


def _declared_span(endpoint: Endpoint) -> float:
    panel = endpoint.panels[0]
    bounds = panel.statistic.bounds if isinstance(panel.statistic, OfCounts) else panel.is_mean and panel.metric.bounds
    return bounds[1] - bounds[0] if bounds else 1.0


def _looks_like_a_rate(endpoint: Endpoint) -> bool:
    return endpoint.bounds == (0, 1)


def _toml(value: Any) -> str:
    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    table = tomlkit.inline_table()
    table.update(value)
    return table.as_string()


def _lines(keys: dict[str, Any]) -> str:
    return "".join(f"{key} = {_toml(value)}\n" for key, value in keys.items() if value is not None)
