"""Checks the user's catalogue against the runs, because a misspelt name would leave a default in its place."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from evalstats_core.catalogue.entries import Catalogue, Entry, as_names, read_catalogue
from evalstats_core.catalogue.evaluation import names_metric
from evalstats_core.errors import InputError, listing, suggestion
from evalstats_core.notes import Note
from evalstats_core.patterns import matches
from evalstats_core.registry import registry

UNUSED = "catalogue-unused"

# How alike two names must be, from 0 to 1, once case and separators are set aside.
_SAME = 1.0
_SLIP = 0.75  # they are taken for one name, misspelt
_WORTH_SUGGESTING = 0.6


@dataclass
class LoadedRun:
    harness: str
    task: str
    names: set[str]  # all that an entry may call it by
    arguments: Mapping[str, object]
    metrics: set[str]
    has_all_metrics: bool


def check_catalogue(path: str, runs: Sequence[LoadedRun]) -> list[Note]:
    catalogue = read_catalogue(Path(path).expanduser())
    if catalogue.harness is not None:
        _check_harness(path, catalogue.harness, runs)
        runs = [run for run in runs if run.harness.lower() == catalogue.harness.lower()]
    task_names = {name for run in runs for name in run.names}
    is_used = False
    for number, entry in enumerate(catalogue.evaluation, 1):
        named = _tasks_named(entry, task_names)
        matched = [run for run in runs if run.names & named and entry.applies_with(run.arguments)]
        fault = _task_fault(entry, catalogue, task_names, named) or _metric_fault(entry, matched, task_names)
        if fault:
            tasks = listing(map(repr, as_names(entry.tasks)))
            raise InputError(f"The catalogue {path} has a fault in entry {number}, for {tasks}: {fault}")
        is_used = is_used or bool(matched)
    if is_used:
        return []
    scope = f" It is only for runs of {catalogue.harness}." if catalogue.harness else ""
    return [Note(UNUSED, f"No entry of the catalogue {path} applies to these runs.{scope}")]


def _check_harness(path: str, harness: str, runs: Sequence[LoadedRun]) -> None:
    known = {"table", *(run.harness for run in runs)}
    for log_format in registry().formats():
        known.update(log_format.harnesses or [log_format.name])
    if harness.lower() not in {name.lower() for name in known}:
        choices = listing(map(repr, sorted(known, key=str.lower)), len(known))
        raise InputError(f"The catalogue {path} names an unknown harness, {harness!r}. Choose from {choices}.")


def _tasks_named(entry: Entry, task_names: Collection[str]) -> set[str]:
    return {name for name in task_names for pattern in as_names(entry.tasks) if matches(name, pattern)}


def _absent_tasks(entry: Entry, task_names: Collection[str]) -> list[str]:
    return [pattern for pattern in as_names(entry.tasks) if not any(matches(name, pattern) for name in task_names)]


def _task_fault(entry: Entry, catalogue: Catalogue, task_names: set[str], named: set[str]) -> str | None:
    """A task that is not loaded is no fault, unless it is another spelling of one that the file does not name."""
    written = {pattern for other in catalogue.evaluation for pattern in as_names(other.tasks)}
    others = sorted(task_names - named - written)
    for pattern in _absent_tasks(entry, task_names):
        # Without its separator, `red_*` would be a spelling of `reddit`.
        separator = "_" if "*" in pattern else ""
        folded = _folded(pattern, separator)
        for name in others:
            if matches(_folded(name, separator), folded):
                return f"there is no task {pattern!r}. Did you mean {name!r}?"
    return None


def _metric_fault(entry: Entry, runs: Sequence[LoadedRun], task_names: set[str]) -> str | None:
    metrics = {metric for run in runs for metric in run.metrics}
    if not metrics:
        return None
    headlines = as_names(entry.headline)
    absent = [pattern for pattern in entry.metrics if not _metrics_named([pattern], metrics)]
    has_headline = any(pattern not in absent for pattern in headlines)
    # The name may be that of a metric which these files leave out, or of another of the entry's tasks.
    has_other_tasks = any("*" in pattern for pattern in as_names(entry.tasks)) or bool(_absent_tasks(entry, task_names))
    may_be_elsewhere = has_other_tasks or not any(run.has_all_metrics for run in runs)
    unnamed = metrics - _metrics_named([pattern for pattern in entry.metrics if "*" not in pattern], metrics)
    for pattern in absent:
        if has_headline and pattern in headlines:  # the others are for runs that lack this one
            meant = _nearest(pattern, metrics, _SAME)
        elif may_be_elsewhere:
            meant = _nearest(pattern, metrics, _SAME) or _nearest(pattern, unnamed, _SLIP)
        else:
            return _no_metric(pattern, runs, _nearest(pattern, metrics, _WORTH_SUGGESTING))
        if meant:
            return _no_metric(pattern, runs, meant)
    return None


def _no_metric(pattern: str, runs: Sequence[LoadedRun], meant: str | None) -> str:
    metrics = {metric for run in runs for metric in run.metrics}
    advice = f"Did you mean {meant!r}?" if meant else suggestion(pattern, metrics)
    return f"there is no metric {pattern!r} in {listing(sorted({run.task for run in runs}))}. {advice}"


def _metrics_named(patterns: Iterable[str], metrics: Collection[str]) -> set[str]:
    return {metric for pattern in patterns for metric in metrics if names_metric(pattern, metric)}


def _nearest(pattern: str, metrics: Collection[str], likeness: float) -> str | None:
    """A metric may be written without its filter or its scorer, so those spellings count too."""
    spellings = {
        _folded(spelling): metric
        for metric in sorted(metrics, key=lambda metric: (-len(metric), metric))
        for spelling in (metric.partition(",")[0], metric.partition("/")[0].rpartition(".")[2], metric)
    }
    near = get_close_matches(_folded(pattern.removesuffix(",none")), spellings, 1, likeness)
    return spellings[near[0]] if near else None


def _folded(name: str, separator: str = "") -> str:
    return re.sub(r"[-_ ]", separator, name.lower())
