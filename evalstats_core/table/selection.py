"""Decides which runs count, and under which label."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from evalstats_core.errors import counted
from evalstats_core.files.secrets import scrub
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.patterns import choose, matches
from evalstats_core.table.labels import label_runs
from evalstats_core.table.model import RunInfo
from evalstats_core.table.run import Run
from evalstats_core.table.settings import clean_settings
from evalstats_core.table.values import as_text

Attempt = list[Run]  # one run, or the shards of one


def is_model(label: str, pattern: str) -> bool:
    """A model answers to its label, and to that without its provider or its settings."""
    name = label.partition("[")[0]
    names = (label, name, name.rpartition("/")[2], label[len(name.rpartition("/")[0]) :].lstrip("/"))
    return any(matches(known, pattern) for known in names)


def task_names(run: RunInfo) -> set[str]:
    """A task answers to its name, with or without its package, and to the names of its groups."""
    groups = {name for group in run.groups for name in (group.name, *group.within)}
    return {run.task, run.task.rpartition("/")[2], *groups}


def select_runs(runs: list[Run], options: ReadOptions, notes: list[Note]) -> list[Attempt]:
    """The runs that count, with `info.model` set to their labels. Pooled reruns share a label."""
    for run in runs:
        run.info.model, run.info.task = scrub(as_text(run.info.model)), as_text(run.info.task)
        run.info.settings = clean_settings(run.info.settings, run.model_args)
    if options.task:
        tasks = choose("task", options.task, set().union(*(task_names(run.info) for run in runs)), matches)
        runs = [run for run in runs if task_names(run.info) & tasks]
    runs = _whole(_once_each(runs), options, notes)
    for run, label in zip(runs, label_runs([run.info for run in runs]), strict=True):
        run.info.model = label
    attempts = [
        attempt
        for reruns in _grouped(runs, lambda run: (run.info.task, run.info.model))
        for attempt in _settle_reruns(reruns, options.runs, notes)
    ]
    if options.model and attempts:
        models = choose("model", options.model, (attempt[0].info.model for attempt in attempts), is_model)
        attempts = [attempt for attempt in attempts if attempt[0].info.model in models]
    for run in (run for attempt in attempts for run in attempt):
        notes += [replace(note, model=note.model and run.info.model) for note in run.notes]
    return sorted(attempts, key=lambda attempt: (attempt[0].info.task, attempt[0].info.model))


def _grouped(runs: Iterable[Run], key: Callable[[Run], Hashable]) -> list[list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return list(groups.values())


def _once_each(runs: list[Run]) -> list[Run]:
    """Without shards that were merged, and with only the best of a run's retries and copies."""
    replaced = {name for run in runs for name in run.replaces}
    kept = sorted((run for run in runs if os.path.basename(run.source) not in replaced), key=lambda run: run.source)
    return [
        max(copies, key=lambda r: (not r.info.incomplete, len(r.items), r.info.created or 0, len(r.scores)))
        for copies in _grouped(
            kept, lambda r: (r.identity or id(r), r.info.model, r.info.task, tuple(r.info.settings.items()))
        )
    ]


def _whole(runs: list[Run], options: ReadOptions, notes: list[Note]) -> list[Run]:
    for run in (run for run in runs if run.info.incomplete and not run.stored):
        if not run.scores:
            outcome = "It holds no scores, so it is left out."
        elif options.allow_incomplete:
            outcome = "What it holds is used, and may not be a fair sample."
        else:
            outcome = "It is left out; --allow-incomplete uses what it holds."
        notes.append(Note("incomplete", f"{run.source} is incomplete: {run.info.incomplete}. {outcome}", run.info.task))
    return [run for run in runs if run.scores and (options.allow_incomplete or run.stored or not run.info.incomplete)]


def _settle_reruns(runs: list[Run], policy: str, notes: list[Note]) -> list[Attempt]:
    # Tables are pieces of one whole, unless the user says that they repeat each other.
    joined = _grouped(
        runs,
        lambda r: r.part_of if r.part_of and (r.info.harness != "table" or policy == "latest") else id(r),
    )
    attempts = sorted(joined, key=lambda attempt: (attempt[0].info.created or 0, attempt[0].source))
    if len(attempts) == 1:
        return attempts
    model, task = runs[0].info.model, runs[0].info.task
    said = f"{model} has {len(attempts)} runs of {task} with the same settings."
    if policy == "all":
        for number, attempt in enumerate(attempts, 1):
            for run in attempt:
                run.info.model = f"{model[:-1]},run={number}]" if model.endswith("]") else f"{model}[run={number}]"
        return attempts
    code, newest = "reruns", attempts[-1]
    if policy == "pool":
        attempts = _as_epochs(attempts)
        outcome = f"{counted(len(attempts), 'distinct run')} of them became epochs."
    else:
        attempts = [max(reversed(attempts), key=lambda attempt: sum(run.n_items for run in attempt))]
        name = os.path.basename(attempts[0][0].source)
        outcome = f"The largest, then newest, counts: {name}. --runs all keeps them apart; --runs pool averages them."
        if attempts[0] is not newest and (newest[0].info.created or 0) > (attempts[0][0].info.created or 0):
            code, said = "newer-run-ignored", f"{said} The newest has fewer items, and is left out."
    notes.append(Note(code, f"{said} {outcome}", task, model))
    return attempts


def _as_epochs(attempts: list[Attempt]) -> list[Attempt]:
    distinct: list[tuple[Attempt, set[tuple[str, str, int, str]]]] = []
    for attempt in sorted(attempts, key=lambda attempt: -sum(len(run.items) for run in attempt)):
        rows = {
            (metric, run.fingerprints[response] or run.items[response], run.epochs[response], str(value))
            for run in attempt
            for metric, scores in run.scores.items()
            for response, value in zip(scores.responses, scores.values, strict=True)
        }
        if not any(rows <= other for _, other in distinct):
            distinct.append((attempt, rows))
    last_epoch = 0
    for attempt, _ in distinct:
        shift = last_epoch + 1 - min(min(run.epochs) for run in attempt)
        for run in attempt:
            run.epochs = [epoch + shift for epoch in run.epochs]
        last_epoch = max(max(run.epochs) for run in attempt)
    return [attempt for attempt, _ in distinct]
