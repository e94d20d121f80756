"""Pseudo-values for a figure that no formula gives, from the harness's own metric function."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from evalstats_core.options import ReadOptions
from evalstats_core.registry import registry
from evalstats_core.stats.arrays import Bools, Floats, divide
from evalstats_core.stats.jackknife import N_CHECKS, half_sample, is_linear, jackknife
from evalstats_core.table.custom_metric import CustomMetric, MetricFunction
from evalstats_core.table.metrics.custom.cells import Cells, cut_into_cells
from evalstats_core.table.run import Run
from evalstats_core.table.runs.selection import Attempt

SECONDS_FOR_A_REPORT = 60.0
SECONDS_FOR_AN_EXTRA = 2.0  # a metric that nobody asked for
SAME = 1e-6  # relative
SAME_NEAR_ZERO = 1e-12
ANOTHER_FIGURE = "the installed metric function of that name gives another figure"
TOO_SLOW = "its metric function is too slow to call on many subsets of the samples"


class NotReproduced(Exception):
    """Its message says why there are no rows that give a figure."""


@dataclass
class TimeBudget:
    """The time that metric functions may take, over all the tasks of a report."""

    seconds: float = field(default_factory=lambda: SECONDS_FOR_A_REPORT)


@dataclass
class _Caller:
    """One run's metric function, as a statistic of cells."""

    function: MetricFunction
    ids: Sequence[str]
    outputs: Sequence[str]
    budget: TimeBudget

    def figures(self, keep: Bools) -> Floats:
        if self.budget.seconds < 0:
            raise NotReproduced(TOO_SLOW)
        started = time.monotonic()
        try:
            found = self.function([self.ids[row] for row in np.flatnonzero(keep).tolist()])
        except Exception:  # other people's code, on a subset that it may never have seen
            found = {}
        self.budget.seconds -= time.monotonic() - started
        figures = np.array([found.get(output, math.nan) for output in self.outputs], dtype=float)
        return np.where(np.isfinite(figures), figures, np.nan)

    def of_cells(self, cells: Cells, keep: Bools) -> Floats:
        return self.figures(keep[cells.cell])


def item_rows(run: Run, metric: CustomMetric) -> list[int]:
    """The first scored response of each item."""
    given = metric.by_item or metric.by_response
    first_of = {run.items[response]: response for response in reversed(given.responses if given else [])}
    return sorted(first_of.values())


def pseudo_values(
    attempts: Sequence[Attempt], names: Sequence[str], options: ReadOptions, budget: TimeBudget, *, needed: bool
) -> dict[str, dict[Run, Floats] | NotReproduced]:
    """For the outputs of one function: each run's values, at its `item_rows`, or why there are none."""
    runs = [run for attempt in attempts for run in attempt if names[0] in run.custom]
    rows_of = {run: item_rows(run, run.custom[names[0]]) for run in runs}
    callers = {run: _caller(run, names, rows_of[run], budget, needed) for run in runs}
    before = budget.seconds
    wholes = {run: caller.figures(np.ones(len(caller.ids), dtype=bool)) for run, caller in callers.items()}
    seconds_a_round = before - budget.seconds
    agrees = np.all([np.isclose(wholes[run], _reported(run, names), SAME, SAME_NEAR_ZERO) for run in runs], axis=0)
    if not agrees.any():
        raise NotReproduced(ANOTHER_FIGURE)
    cells = cut_into_cells(attempts, rows_of, options)
    n_rounds = cells[runs[0]].n_cells + N_CHECKS
    seconds_allowed = budget.seconds if needed else SECONDS_FOR_AN_EXTRA
    if seconds_a_round * n_rounds > seconds_allowed:
        raise NotReproduced(TOO_SLOW)
    influences = _influences(callers, cells, wholes, agrees)
    found: dict[str, dict[Run, Floats] | NotReproduced] = {}
    for index, name in enumerate(names):
        if not agrees[index]:
            found[name] = NotReproduced(ANOTHER_FIGURE)
        elif any(np.isnan(influences[run][:, index]).any() for run in runs):
            found[name] = NotReproduced("it turns on a few samples or on their number, so resampling gives no error")
        else:
            found[name] = {run: _spread(wholes[run][index], influences[run][:, index], cells[run]) for run in runs}
    return found


def _caller(run: Run, names: Sequence[str], rows: list[int], budget: TimeBudget, needed: bool) -> _Caller:
    source = run.custom[names[0]].function
    for plugin in registry().implementations("evalstats_metric_function", source=source, may_import=needed):
        try:
            function = plugin.call()
        except Exception as error:
            raise NotReproduced(f"its metric function could not be set up ({type(error).__name__})") from None
        if function is not None:
            ids = [run.items[row] for row in rows]
            outputs = [run.custom[name].output for name in names]
            return _Caller(function, ids, outputs, budget)
    raise NotReproduced("no formula that we know gives it, and its function is in no loaded or installed package")


def _reported(run: Run, names: Sequence[str]) -> Floats:
    return np.array([run.custom[name].value for name in names], dtype=float)


def _influences(
    callers: dict[Run, _Caller], cells: dict[Run, Cells], wholes: dict[Run, Floats], wanted: Bools
) -> dict[Run, Floats]:
    """Cells by figures. A figure gets one method in all the runs, so that their errors pair."""
    problems = {
        run: (partial(caller.of_cells, cells[run]), wholes[run], _sizes(cells[run])) for run, caller in callers.items()
    }
    influences = {run: jackknife(*problem) for run, problem in problems.items()}
    linear = np.all([is_linear(*problem, influences[run]) for run, problem in problems.items()], axis=0)
    if (linear | ~wanted).all():
        return influences
    return {run: np.where(linear, influences[run], half_sample(*problem)) for run, problem in problems.items()}


def _sizes(cells: Cells) -> Floats:
    return np.bincount(cells.cell, minlength=cells.n_cells).astype(float)


def _spread(figure: float, influences: Floats, cells: Cells) -> Floats:
    """Values whose mean is the figure, and whose sum over a cell holds the cell's influence."""
    n_carriers = np.bincount(cells.cell, cells.carries, cells.n_cells)
    shares = cells.carries * divide(influences, n_carriers, 0.0)[cells.cell]
    return np.asarray(figure + len(cells.cell) * shares)
