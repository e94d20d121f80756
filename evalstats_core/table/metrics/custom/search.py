"""Finds a formula that gives a figure in every run of a task."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice

import numpy as np

from evalstats_core.stats.arrays import Bools, Floats, divide
from evalstats_core.stats.statistics import PSEUDO_VALUES, STATISTICS, OfMean
from evalstats_core.table.metrics.custom import formulas
from evalstats_core.table.metrics.custom.formulas import (
    PLAIN_OUTERS,
    RATIO_OUTERS,
    RESCALINGS,
    USUAL_OUTERS,
    Mean,
    Outer,
)
from evalstats_core.table.metrics.custom.inputs import JoinedInputs

MOST_GROUPED_COLUMNS = 12
MOST_COMBINED = 8
SAME = 2e-7  # relative: single precision, which some metrics compute in
SAME_NEAR_ZERO = 1e-12
NEARLY_WHOLE = 1e-6
MOST_DECIMALS = 6
FEWEST_STEPS = 100  # a rounded figure needs three digits,
FEWEST_STEPS_OF_NUMBERS = 10  # or two if the scores are single numbers
CHANCE_MATCHES = 0.05  # the most that may be expected of a kind of formula

Linear = tuple[Floats, Floats]  # a figure at each row, and the row's influence on it


@dataclass(frozen=True)
class Formula:
    """Rows for all the runs, end to end."""

    statistic: str
    scores: Floats
    weights: Floats | None = None
    rounded: bool = False  # the harness rounded its figure
    is_total: bool = False


class _FormulaKind:
    """The figures that one kind of formula gives. The rows are made again when one fits, as they are large."""

    def __init__(self, inputs: JoinedInputs, means: Callable[[], Iterator[Mean]], outers: Sequence[Outer]) -> None:
        self.means, self.outers = means, outers
        tried = [(mean.name, inputs.means(mean.scores, mean.weights)) for mean in means()]
        self.names = [name for name, _ in tried]
        inner = np.array([figures for _, figures in tried]).reshape(len(tried), len(inputs.runs))
        self.figures = np.stack([outer.figures(inner) for outer in outers], axis=1)  # means by outers by runs

    def best_fit(self, name: str, reported: Floats, slack: Floats, *, must_agree: bool = False) -> Formula | None:
        """Of those that fit: the one whose columns are named most like the figure, then the simplest."""
        fits = np.argwhere(_fits(self.figures, reported, slack)).tolist()
        if not fits:
            return None
        unlikeness, outer_index, mean_index = min((-_likeness(name, self.names[m]), o, m) for m, o in fits)
        if must_agree and unlikeness == 0:
            return None
        outer = self.outers[outer_index]
        mean = next(islice(self.means(), mean_index, None))
        return Formula(outer.statistic, outer.rows(mean.scores), mean.weights)


class Search:
    """What it works out for one figure serves the figure's siblings too. `reported` has a value for each run."""

    def __init__(self, inputs: JoinedInputs) -> None:
        self.inputs = inputs
        self.found: list[Formula] = []

    def simple(self, name: str, reported: Floats) -> Formula | None:
        """A mean of one column, or of groups."""
        slack = _slack(reported)
        formula = self._plain.best_fit(name, reported, slack) or self._grouped.best_fit(name, reported, slack)
        return self._kept(formula)

    def of_two_columns(self, name: str, reported: Floats) -> Formula | None:
        could_be_chance = self._chance_matches(self._others, reported) > CHANCE_MATCHES
        return self._kept(self._others.best_fit(name, reported, _slack(reported), must_agree=could_be_chance))

    def rescaled(self, name: str, reported: Floats) -> Formula | None:
        """After the ratios: runs share their items, so a denominator can look like a constant in them all."""
        return self._kept(self._rescaled.best_fit(name, reported, _slack(reported)))

    def of_other_figures(self, name: str, reported: Floats) -> Formula | None:
        """Such as the harmonic mean of two. Its rows are pseudo-values."""
        plain = [Formula("mean", column.values) for column in self.inputs.numbers]
        for parts in (self.found[:MOST_COMBINED], plain[:MOST_COMBINED]):
            for figures, influences in _combinations([self._linearized(formula) for formula in parts]):
                if _fits(self.inputs.means(figures + influences), reported, _slack(reported)):
                    return Formula(PSEUDO_VALUES, figures + influences)
        return None

    def total(self, name: str, reported: Floats) -> Formula | None:
        """A sum over the items. It can stand for a score only if every run has as many."""
        sizes = self.inputs.n_items
        sums = _FormulaKind(
            self.inputs, self._plain.means, [outer for outer in PLAIN_OUTERS if outer.statistic == "mean"]
        )
        per_item = divide(reported, sizes)
        formula = sums.best_fit(name, per_item, _slack(per_item))
        if formula is None or np.ptp(sizes) > 0:
            return None
        return Formula("mean", formula.scores * sizes[0], is_total=True)

    def rounded(self, name: str, reported: Floats) -> Formula | None:
        """Only plain means are tried, and only against enough digits, because a near miss is easily had."""
        fewest_steps = FEWEST_STEPS if isinstance(self.inputs.values[0], dict | list) else FEWEST_STEPS_OF_NUMBERS
        for decimals in range(MOST_DECIMALS + 1):
            is_rounded = np.array_equal(reported, reported.round(decimals), equal_nan=True)
            if is_rounded and np.nanmax(np.abs(reported)) * 10**decimals >= fewest_steps:
                plain = _FormulaKind(self.inputs, self._plain.means, PLAIN_OUTERS)
                formula = plain.best_fit(name, reported, 0.5 / 10**decimals + _slack(reported))
                return None if formula is None else replace(formula, rounded=True)
        return None

    @cached_property
    def _plain(self) -> _FormulaKind:
        return _FormulaKind(self.inputs, lambda: formulas.plain_means(self.inputs.columns), USUAL_OUTERS)

    @cached_property
    def _rescaled(self) -> _FormulaKind:
        return _FormulaKind(self.inputs, lambda: formulas.plain_means(self.inputs.numbers), RESCALINGS)

    @cached_property
    def _grouped(self) -> _FormulaKind:
        inputs, columns = self.inputs, self.inputs.columns[:MOST_GROUPED_COLUMNS]
        return _FormulaKind(
            inputs, lambda: formulas.group_means(columns, inputs.groupings, inputs.item_of_row), PLAIN_OUTERS
        )

    @cached_property
    def _others(self) -> _FormulaKind:
        return _FormulaKind(self.inputs, lambda: formulas.other_means(self.inputs.columns), RATIO_OUTERS)

    def _kept(self, formula: Formula | None) -> Formula | None:
        if formula is not None:
            self.found.append(formula)
        return formula

    def _chance_matches(self, kind: _FormulaKind, reported: Floats) -> float:
        """A share of n items has few possible values, so among many formulas some would give it by luck.

        With one run there are no pairs, and any passes and fails with that share give the same interval.
        """
        sizes = self.inputs.n_items
        if len(sizes) == 1 or not _is_whole(reported * sizes):
            return 0.0
        n_shares = np.count_nonzero(_is_whole(kind.figures[:, 0] * sizes))
        return float(n_shares * np.prod(2 / sizes))

    def _linearized(self, formula: Formula) -> Linear:
        statistic, runs = STATISTICS[formula.statistic], self.inputs.run_of_row
        assert isinstance(statistic, OfMean)
        weights = np.ones(len(runs)) if formula.weights is None else formula.weights
        usual_weight = self.inputs.means(np.where(np.isnan(formula.scores), np.nan, weights))[runs]
        means = self.inputs.means(formula.scores, weights)[runs]
        return statistic.function(means), statistic.slope(means) * weights / usual_weight * (formula.scores - means)


def _combinations(parts: Sequence[Linear]) -> Iterator[Linear]:
    for (first, of_first), (second, of_second) in combinations(parts, 2):
        harmonic = divide(2 * first * second, first + second, 0.0)
        yield harmonic, divide(2 * (second**2 * of_first + first**2 * of_second), (first + second) ** 2, 0.0)
        yield (first + second) / 2, (of_first + of_second) / 2
        yield first * second, second * of_first + first * of_second
        yield first - second, of_first - of_second
        yield second - first, of_second - of_first
    for size in range(3, len(parts) + 1):
        figures, influences = np.mean(parts[:size], axis=0)
        yield figures, influences


def _slack(reported: Floats) -> Floats:
    return SAME * np.abs(reported) + SAME_NEAR_ZERO


def _fits(figures: Floats, reported: Floats, slack: Floats) -> Bools:
    """In every run that has a figure. The runs are the last axis."""
    return np.asarray(((np.abs(figures - reported) <= slack) | np.isnan(reported)).all(-1))


def _is_whole(counts: Floats) -> Bools:
    return np.asarray((np.abs(counts - np.rint(counts)) < NEARLY_WHOLE).all(-1))


def _likeness(figure: str, columns: str) -> int:
    """How many words the two names share."""
    return len(_stems(figure) & _stems(columns))


def _stems(name: str) -> set[str]:
    """The starts of its words, so that `refusals` is like `refusal`."""
    return {word[:4] for word in re.findall(r"[a-z]{3,}", name.lower())}
