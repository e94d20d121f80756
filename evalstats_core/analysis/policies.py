"""The user's rules for repeated and missing responses, applied to panels."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from evalstats_core.analysis.better import say_direction
from evalstats_core.errors import InputError, counted, listing
from evalstats_core.notes import Note
from evalstats_core.options import ScoreOptions
from evalstats_core.stats.epochs import epochs_needed
from evalstats_core.table.metrics.checks import unknown_texts
from evalstats_core.table.model import Table
from evalstats_core.table.panel import Panel
from evalstats_core.table.values import NO_SCORE, UNKNOWN_TEXT


def apply_reduce(panels: list[Panel], options: ScoreOptions, notes: list[Note]) -> list[Panel]:
    how = options.reduce
    if how == "mean" or not panels:
        return [panel for panel in panels if panel.metric.shown]
    kept, refusals = [], []
    for panel in (panel for panel in panels if not panel.metric.reduced):
        cause = _cannot_reduce(panel, how)
        if cause:
            refusals.append(Note("metric-left-out", f"{panel.name} in {panel.task} has no {how}: {cause}.", panel.task))
            continue
        if how == "max":
            _check_equal_tries(panel)
        reduced = replace(panel, reduce=how)
        kept.append(reduced)
        n_short = int((panel.present & ~reduced.present).sum())
        if n_short:
            short = counted(n_short, "item")
            message = f"In {panel.task}, {short} with too few scored epochs for {how} were left out."
            notes.append(Note("missing", message, panel.task))
    if not kept:
        raise InputError(refusals[0].message if refusals else f"--reduce {how} needs epochs, and the logs hold none.")
    notes += refusals
    return kept


def _check_equal_tries(panel: Panel) -> None:
    tries = {float(np.median(n_scored[n_scored > 0])) for n_scored in panel.n_scored if n_scored.any()}
    if len(tries) > 1:
        raise InputError(
            f"In {panel.task}, models have {listing(f'{n:g}' for n in sorted(tries))} epochs, and the best of more "
            f"is higher. Use --reduce pass@{min(tries):.0f}, which gives all the same number of tries."
        )


def _cannot_reduce(panel: Panel, how: str) -> str | None:
    most = int(panel.n_scored.max())
    if not panel.is_mean or (how != "max" and not panel.is_pass_fail):
        return "its scores are not pass or fail"
    return f"no item has more than {counted(most, 'response')}" if most < epochs_needed(how) else None


def apply_missing(
    panels: list[Panel], table: Table, options: ScoreOptions, notes: list[Note], assume_higher: bool | None = None
) -> list[Panel]:
    """`assume_higher` says which score is the worst where a metric has no direction."""
    by_task: dict[str, list[Panel]] = defaultdict(list)
    for panel in (panel for panel in panels if panel.n_missing.any()):
        by_task[panel.task].append(panel)
    for task, with_gaps in by_task.items():
        notes += _missing_notes(task, with_gaps, table, options.missing)
    if options.missing != "worst":
        return panels
    undirected = [panel for panel in panels if panel.metric.higher_is_better is None and panel.n_missing.any()]
    if undirected and assume_higher is None:
        advice = say_direction(panel.name for panel in undirected)
        is_headline = any(panel.name == next(iter(table.metrics[panel.task])) for panel in undirected)
        if options.metric or is_headline:
            raise InputError(f"--missing worst needs a direction. {advice}")
        notes.append(Note("missing", f"Where there is no worst score, missing scores are still left out. {advice}"))
    return [_with_worst(panel, assume_higher) for panel in panels]


def _missing_notes(task: str, panels: list[Panel], table: Table, missing: str) -> list[Note]:
    """For a task's panels that have gaps. Under `--missing error`, it raises."""
    first, *others = panels
    said = f"{task} has missing scores in {first.name}: {_who_and_why(first, table)}."
    if others:
        verb = "has" if len(others) == 1 else "have"
        said += f" So {verb} {listing(panel.name for panel in others)}."
    if missing == "error":
        source = next(run.sources for run in table.runs if run.task == task)
        raise InputError(f"{listing(source, 1)}: {said} Rerun them, or use --missing exclude or worst.")
    if missing == "worst":
        notes = [Note("missing", f"{said} They count as the worst score.", task)]
    else:
        notes = [Note("missing", f"{said} They are left out; --missing worst counts them.", task)]
    texts = unknown_texts(reason for panel in panels for reason in _reasons(panel, table))
    if texts:
        message = f"{task} has scores of unknown meaning: {listing(map(repr, texts))}. --map TEXT=NUMBER gives one."
        notes.append(Note("unknown-text", message, task))
    return notes


def _with_worst(panel: Panel, assume_higher: bool | None) -> Panel:
    if panel.metric.higher_is_better is not None:
        return panel.with_worst()
    if assume_higher is None:
        return panel
    filled = replace(panel, metric=replace(panel.metric, higher_is_better=assume_higher)).with_worst()
    return replace(filled, metric=panel.metric)


def _reasons(panel: Panel, table: Table) -> set[str]:
    if "reason" not in table.frame:
        return {NO_SCORE}
    lost = panel.responses.rows[np.isnan(panel.responses.values)]
    return set(table.frame["reason"].iloc[lost].dropna().unique()) or {NO_SCORE}


def _who_and_why(panel: Panel, table: Table) -> str:
    lost = panel.n_missing[panel.row_of]
    given = lost + panel.n_scored.sum(-1)[panel.row_of]
    worst_first = np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)]
    who = listing((f"{lost[model]:,.0f} of {given[model]:,.0f} for {table.models[model]}" for model in worst_first), 3)
    why = sorted({"unknown text" if reason.startswith(UNKNOWN_TEXT) else reason for reason in _reasons(panel, table)})
    return f"{who} ({', '.join(why)})"
