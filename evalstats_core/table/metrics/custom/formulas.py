"""The formulas that are tried against a figure: a weighted mean of some column, and a function of that mean.

docs/headlines.md lists them, under "Inspect's custom metrics".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from evalstats_core.stats.arrays import Floats, Ints, divide
from evalstats_core.stats.statistics import STATISTICS, OfMean
from evalstats_core.table.metrics.custom.columns import InputColumn

MOST_PAIRED_COLUMNS = 14


@dataclass(frozen=True, eq=False)
class Mean:
    name: str  # of the columns in it
    scores: Floats
    weights: Floats | None = None


@dataclass(frozen=True)
class Outer:
    """The figure is `statistic` of the mean of `scale` * score + `shift`."""

    statistic: str = "mean"
    scale: float = 1.0
    shift: float = 0.0

    def rows(self, scores: Floats) -> Floats:
        return self.scale * scores + self.shift + 0.0  # which turns -0.0 into 0.0

    def figures(self, means: Floats) -> Floats:
        statistic = STATISTICS[self.statistic]
        assert isinstance(statistic, OfMean)
        return statistic.function(self.rows(means))


PLAIN_OUTERS = (Outer(), Outer("percent"), Outer("mean", -1, 1), Outer("percent", -1, 1))
USUAL_OUTERS = (*PLAIN_OUTERS, Outer("exp"), Outer("perplexity"), Outer("bits"), Outer("root"))
RATIO_OUTERS = (*USUAL_OUTERS, Outer("f1"))
_TOPS_FROM_0 = (2, 3, 4, 5, 10, 100)  # of ratings that start at 0
_STEPS_FROM_1 = (2, 3, 4, 9)  # of ratings from 1 to 3, 4, 5 or 10
RESCALINGS = (
    *(Outer(statistic, 1 / top) for top in _TOPS_FROM_0 for statistic in ("mean", "percent")),
    *(Outer(statistic, 1 / steps, -1 / steps) for steps in _STEPS_FROM_1 for statistic in ("mean", "percent")),
    Outer("mean", 10),
    Outer("mean", -1),
    Outer("mean", -1, 100),
)


def plain_means(columns: Sequence[InputColumn]) -> Iterator[Mean]:
    for column in columns:
        yield Mean(column.name, column.values)
    for column in columns:
        if np.isnan(column.values).any():
            yield Mean(column.name, np.nan_to_num(column.values))


def group_means(columns: Sequence[InputColumn], groupings: Sequence[Ints], items: Ints) -> Iterator[Mean]:
    """Each group counts the same. `groupings` and `items` give each row a number that no other run uses."""
    for column in columns:
        scored = ~np.isnan(column.values)
        share_of_item = divide(scored.astype(float), np.bincount(items, scored)[items], 0.0)
        for groups in groupings:
            yield Mean(column.name, column.values, divide(1.0, np.bincount(groups, share_of_item)[groups], 0.0))


def other_means(columns: Sequence[InputColumn]) -> Iterator[Mean]:
    """Ratios of sums, means over the items that meet a condition, and means of what two columns come to."""
    for column in columns:
        if not column.is_flag:
            yield Mean(column.name, column.values**2)
            yield Mean(column.name, np.abs(column.values))
            if np.nanmin(column.values) > 0:
                yield Mean(column.name, column.values, 1 / column.values)  # the harmonic mean
                yield Mean(column.name, np.log(column.values))
    paired = columns[:MOST_PAIRED_COLUMNS]
    for first, second in permutations(paired, 2):
        name = f"{first.name} {second.name}"
        top, bottom = first.values, second.values
        if second.is_flag:
            yield _ratio(name, top * bottom, bottom)
            yield _ratio(name, top * (1 - bottom), 1 - bottom)
            yield Mean(name, top * (1 - bottom))
            if first.is_flag:
                yield from _of_classes(name, top, bottom)
        elif np.nanmin(bottom) >= 0 and not ((bottom == 0) & (top != 0)).any():
            yield _ratio(name, top, bottom)
            yield Mean(name, divide(top, bottom, 0.0) + 0 * bottom)  # NaN where `bottom` is
            yield _ratio(name, top * bottom, bottom)
    for first, second in combinations(paired, 2):
        name = f"{first.name} {second.name}"
        yield Mean(name, first.values * second.values)
        yield Mean(name, (first.values + second.values) / 2)
        yield Mean(name, np.maximum(first.values, second.values))


def _of_classes(name: str, outcome: Floats, positive: Floats) -> Iterator[Mean]:
    """Precision, and the share that F1 is a function of. An outcome is a prediction, or says that it was right."""
    hits = outcome * positive
    predicted = hits + (1 - outcome) * (1 - positive)
    yield _ratio(name, hits, predicted)
    yield _ratio(name, hits, np.maximum(predicted, positive))
    yield _ratio(name, hits, np.maximum(outcome, positive))


def _ratio(name: str, totals: Floats, counts: Floats) -> Mean:
    """A row with nothing to count has a score of 0 and no weight. It is not missing."""
    return Mean(name, np.where(np.isnan(totals + counts), np.nan, divide(totals, counts, 0.0)), counts)
