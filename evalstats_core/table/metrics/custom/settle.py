"""Gives each custom metric of a task its rows: by a formula, else by the harness's own function, else none."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalstats_core.errors import listing
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.patterns import is_metric
from evalstats_core.stats.arrays import Floats
from evalstats_core.stats.statistics import PSEUDO_VALUES
from evalstats_core.table.custom_metric import MetricInput
from evalstats_core.table.metrics.custom.functions import NotReproduced, TimeBudget, item_rows, pseudo_values
from evalstats_core.table.metrics.custom.inputs import JoinedInputs
from evalstats_core.table.metrics.custom.search import Formula, Search
from evalstats_core.table.records import Metric, Reported
from evalstats_core.table.run import Run, Scores
from evalstats_core.table.runs.selection import Attempt
from evalstats_core.table.values import Missing

# In this order, each for all of a task's figures before the next, since the later ones build on the earlier.
_STAGES = (Search.simple, Search.of_two_columns, Search.rescaled, Search.of_other_figures, Search.total, Search.rounded)


def settle_custom_metrics(attempts: list[Attempt], options: ReadOptions, budget: TimeBudget, notes: list[Note]) -> None:
    """For the runs of one task."""
    runs = [run for attempt in attempts for run in attempt]
    names = list(dict.fromkeys(name for run in runs for name in run.custom))
    if options.metric:
        needed = {name for name in names if any(is_metric(name, pattern) for pattern in options.metric)}
    else:
        needed = {name for name in names if any(run.info.headline == name for run in runs)}
    with np.errstate(all="ignore"):
        remaining = _by_formulas(runs, names, needed)
    causes = dict(_by_functions(attempts, remaining, needed, options, budget))
    for name, cause in causes.items():
        for run in runs:
            if name in run.custom:
                _give_up(run, name, cause if name in needed else None)
    extras = [name for name in causes if name not in needed]
    if extras and not options.metric:
        task = runs[0].info.task
        message = f"In {task}, we did not reproduce {listing(extras, 3)}. --metric NAME tries harder, or says why not."
        notes.append(Note("metric-left-out", message, task))
    for run in runs:
        run.custom = {}


def _by_formulas(runs: Sequence[Run], names: list[str], needed: set[str]) -> list[str]:
    """Returns the names that no formula fits."""
    searches: dict[tuple[MetricInput, ...], Search] = {}
    remaining = list(names)
    for stage in _STAGES:
        for name in list(remaining):
            having = [run for run in runs if name in run.custom]
            reported = np.array([run.custom[name].value for run in having], dtype=float)
            if not np.isfinite(reported).any():
                continue
            for inputs in _input_sets(having, name):
                if inputs not in searches:
                    searches[inputs] = Search(JoinedInputs(having, inputs))
                formula = stage(searches[inputs], name.rpartition(".")[2], reported)
                if formula is not None:
                    _take_formula(having, name, inputs, formula, shown=name in needed or not formula.is_total)
                    remaining.remove(name)
                    break
    return remaining


def _input_sets(runs: Sequence[Run], name: str) -> Iterator[tuple[MetricInput, ...]]:
    """Each response comes first where it is to be had, since that keeps the epochs apart."""
    metrics = [run.custom[name] for run in runs]
    by_response = [metric.by_response or metric.by_item for metric in metrics]
    by_item = [metric.by_item or metric.by_response for metric in metrics]
    for inputs in (by_response, by_item):
        if all(inputs):
            yield tuple(given for given in inputs if given)


def _take_formula(
    runs: Sequence[Run], name: str, inputs: Sequence[MetricInput], formula: Formula, *, shown: bool
) -> None:
    start = 0
    for run, given in zip(runs, inputs, strict=True):
        rows = slice(start, start + len(given.responses))
        start = rows.stop
        metric = Metric(formula.statistic, reduced=given is not run.custom[name].by_response, shown=shown)
        weights = None if formula.weights is None else formula.weights[rows]
        _set_rows(run, name, metric, given.responses, formula.scores[rows], weights)
        if formula.rounded:
            run.info.reported[name] = replace(run.info.reported[name], why="its figure is rounded")
    if formula.statistic == PSEUDO_VALUES:
        _set_bounds(runs, name)


def _by_functions(
    attempts: list[Attempt], names: list[str], needed: set[str], options: ReadOptions, budget: TimeBudget
) -> Iterator[tuple[str, NotReproduced]]:
    """Yields the names that get no rows this way either, with the cause."""
    runs = [run for attempt in attempts for run in attempt]
    outputs_of: dict[Hashable, list[str]] = defaultdict(list)
    for name in sorted(names, key=lambda name: name not in needed):
        outputs_of[tuple(run.custom[name].function if name in run.custom else None for run in runs)].append(name)
    for outputs in outputs_of.values():
        try:
            found = pseudo_values(attempts, outputs, options, budget, needed=not needed.isdisjoint(outputs))
        except NotReproduced as cause:
            found = dict.fromkeys(outputs, cause)
        for name, values_of in found.items():
            if isinstance(values_of, NotReproduced):
                yield name, values_of
                continue
            for run, values in values_of.items():
                _set_rows(run, name, Metric(PSEUDO_VALUES, reduced=True), item_rows(run, run.custom[name]), values)
            _set_bounds(list(values_of), name)


def _set_rows(
    run: Run, name: str, metric: Metric, responses: list[int], values: Floats, weights: Floats | None = None
) -> None:
    custom = run.custom[name]
    kept = [row for row, response in enumerate(responses) if response not in custom.unscored]
    scores = Scores([responses[row] for row in kept], values[kept].tolist())
    for response, reason in custom.unscored.items():
        scores.append(response, Missing(reason))
    if weights is not None:
        scores.details["weight"] = [*weights[kept].tolist(), *[None] * len(custom.unscored)]
    has_epochs = run.n_items < len(run.items)
    run.scores[name] = scores
    run.info.metrics[name] = replace(metric, reduced=metric.reduced and has_epochs)
    if math.isfinite(custom.value):
        run.info.reported[name] = Reported(custom.value)


def _set_bounds(runs: Sequence[Run], name: str) -> None:
    """As for plain scores, figures that all lie from 0 to 1 are taken to have that range."""
    is_share = all(0 <= run.custom[name].value <= 1 for run in runs)
    for run in runs:
        bounds = run.known.range_of(name)
        if bounds is None and is_share:
            bounds = (0.0, 1.0)
        run.info.metrics[name] = replace(run.info.metrics[name], bounds=bounds)


def _give_up(run: Run, name: str, cause: NotReproduced | None) -> None:
    """With a cause, the figure is still shown, as the harness reported it."""
    value = run.custom[name].value
    run.drop([name])
    if cause is not None:
        run.info.unreproduced = run.info.unreproduced or name
        run.info.reported[name] = Reported(value, why=str(cause))
