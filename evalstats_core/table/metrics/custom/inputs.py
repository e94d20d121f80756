"""One input of each run of a task, end to end, so that a formula is tried on all the runs at once."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from evalstats_core.stats.arrays import Floats, Ints, Objects, divide
from evalstats_core.table.custom_metric import MetricInput
from evalstats_core.table.items.clusters import field_values
from evalstats_core.table.metrics.custom.columns import InputColumn, level_columns, number_columns
from evalstats_core.table.run import Run

MOST_GROUPINGS = 20


class JoinedInputs:
    def __init__(self, runs: Sequence[Run], inputs: Sequence[MetricInput]) -> None:
        self.runs, self.inputs = runs, inputs
        self.values = [value for given in inputs for value in given.values]
        self.run_of_row = np.repeat(np.arange(len(runs)), [len(given.responses) for given in inputs])
        self.item_of_row = self._codes([np.asarray(run.items, dtype=object) for run in runs])
        self.run_of_item = np.zeros(self.item_of_row.max(initial=-1) + 1, dtype=np.int64)
        self.run_of_item[self.item_of_row] = self.run_of_row
        self.n_items = np.bincount(self.run_of_item, minlength=len(runs)).astype(float)

    def means(self, scores: Floats, weights: Floats | None = None) -> Floats:
        """For each run, as a panel computes it: an item's epochs are averaged first."""
        runs = self.run_of_row
        scored = ~np.isnan(scores)
        scores = np.where(scored, scores, 0.0)
        weights = np.where(scored, 1.0 if weights is None else weights, 0.0)
        if len(self.run_of_item) < len(self.run_of_row):
            runs = self.run_of_item
            n_scored = np.bincount(self.item_of_row, scored)
            scores = divide(np.bincount(self.item_of_row, scores), n_scored, 0.0)
            weights = divide(np.bincount(self.item_of_row, weights), n_scored, 0.0)
        n_runs = len(self.runs)
        return divide(np.bincount(runs, scores * weights, n_runs), np.bincount(runs, weights, n_runs))

    @cached_property
    def numbers(self) -> list[InputColumn]:
        details = [beside for given in self.inputs for beside in given.details or [{}] * len(given.values)]
        return _distinct(number_columns(self.values, details, self.runs[0].meanings))

    @cached_property
    def columns(self) -> list[InputColumn]:
        return _distinct([*self.numbers, *level_columns(self.values, self.runs[0].meanings)])

    @cached_property
    def groupings(self) -> list[Ints]:
        """By each metadata field that puts the items in groups, the coarsest first."""
        names = sorted({name for run in self.runs for name in run.fields})
        groupings = (self._codes([field_values([run], name) for run in self.runs]) for name in names)
        useful = [groups for groups in groupings if len(self.runs) <= groups.max() < len(self.run_of_item) - 1]
        return sorted(useful, key=np.max)[:MOST_GROUPINGS]

    def _codes(self, by_response: Sequence[Objects]) -> Ints:
        """A number for each row's value, which no other run uses."""
        codes, n_used = [], 0
        for given, values in zip(self.inputs, by_response, strict=True):
            in_run, distinct = pd.factorize(values[given.responses], use_na_sentinel=False)
            codes.append(in_run + n_used)
            n_used += len(distinct)
        return np.concatenate(codes)


def _distinct(columns: Iterable[InputColumn]) -> list[InputColumn]:
    first_of: dict[bytes, InputColumn] = {}
    for column in columns:
        first_of.setdefault(column.values.tobytes(), column)
    return list(first_of.values())
