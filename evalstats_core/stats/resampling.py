"""Tests and intervals that flip or resample whole clusters. Everything random is seeded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, ndtr, ndtri

from evalstats_core.stats.arrays import Bools, Floats, Ints, divide, row_dot
from evalstats_core.stats.distributions import t_quantile, t_upper_tail
from evalstats_core.stats.influence import Average
from evalstats_core.stats.intervals import Interval

EXACT_UP_TO = 32  # clusters that differ
TIE = 1e-9  # of the sum of the differences' sizes: closer sums are equal, but for rounding
CELLS_AT_ONCE = 4_000_000


def sign_test(wins: Floats, losses: Floats) -> tuple[Floats, Floats]:
    """Exact one-sided p-values, for fewer and for more wins than chance. On items, it is McNemar's test."""
    n = (wins + losses).astype(int)
    return bdtr(wins, n, 0.5), bdtr(losses, n, 0.5)


@dataclass(frozen=True)
class Signs:
    """Random signs for every cluster of a table, so that all tests flip a cluster together."""

    bits: NDArray[np.uint8]
    draws: int

    @classmethod
    def draw(cls, n_units: int, draws: int, seed: int) -> Self:
        return cls(np.random.default_rng(seed).integers(0, 256, (n_units, -(-draws // 8)), np.uint8), draws)

    def flipped_sums(self, terms: Floats, units: Ints) -> Floats:
        """For each row of `terms` and each draw, the sum over clusters with their signs flipped."""
        sums, step = np.zeros((len(terms), self.draws)), max(CELLS_AT_ONCE // self.draws, 1)
        for start in range(0, len(units), step):
            kept = np.unpackbits(self.bits[units[start : start + step]], axis=1, count=self.draws)
            sums += terms[:, start : start + step] @ kept.astype(float)
        flipped: Floats = 2 * sums - terms.sum(-1, keepdims=True)
        return flipped


@dataclass(frozen=True)
class SignFlip:
    """The test that each cluster's difference is as likely to have either sign."""

    difference: Average
    signs: Signs

    def tails(self, null: float) -> tuple[Floats, Floats]:
        terms = self._terms(null)
        below, above = sign_test((terms > 0).sum(-1).astype(float), (terms < 0).sum(-1).astype(float))
        unequal, few = ~_all_one_size(terms), np.count_nonzero(terms, axis=-1) <= EXACT_UP_TO
        for row in np.flatnonzero(unequal & few):
            below[row], above[row] = _enumerated_tails(terms[row][terms[row] != 0])
        if (sampled := unequal & ~few).any():
            below[sampled], above[sampled] = self._sampled_tails(terms[sampled])
        return below, above

    def smallest_tail(self) -> Floats:
        """The least one-sided p-value that the design allows, whatever the scores."""
        totals, shares = self.difference.totals_and_shares()
        n_clusters = np.broadcast_to(np.count_nonzero(shares, axis=-1), len(totals))
        exact = (n_clusters <= EXACT_UP_TO) | _all_one_size(self._terms(0.0))
        return np.where(exact, np.exp2(-np.minimum(n_clusters, 1000.0)), 1 / (self.signs.draws + 1))

    def _terms(self, null: float) -> Floats:
        totals, shares = self.difference.totals_and_shares()
        terms = totals - null * shares
        return np.where(np.abs(terms) <= TIE * np.abs(terms).max(-1, keepdims=True), 0.0, terms)

    def _sampled_tails(self, terms: Floats) -> tuple[Floats, Floats]:
        gaps = self.signs.flipped_sums(terms, self.difference.units) - terms.sum(-1, keepdims=True)
        tie = TIE * np.abs(terms).sum(-1, keepdims=True)
        return _share_of_draws(gaps <= tie), _share_of_draws(gaps >= -tie)


def _share_of_draws(as_extreme: Bools) -> Floats:
    """The observed data count as one draw, so that no p-value is 0."""
    share: Floats = (as_extreme.sum(-1) + 1) / (as_extreme.shape[-1] + 1)
    return share


def _all_one_size(terms: Floats) -> Bools:
    sizes = np.abs(terms)
    return np.asarray(((sizes == 0) | (sizes >= (1 - TIE) * sizes.max(-1, keepdims=True))).all(-1))


def _enumerated_tails(terms: Floats) -> tuple[float, float]:
    """Counts all 2^k sign patterns by matching the sorted sums of one half against those of the other."""
    left, right = (np.sort(_all_sums(half)) for half in np.array_split(terms, 2))
    wanted, tie = terms.sum() - right, TIE * np.abs(terms).sum()
    at_most = np.searchsorted(left, wanted + tie, side="right").sum()
    at_least = (len(left) - np.searchsorted(left, wanted - tie, side="left")).sum()
    return at_most / 2.0 ** len(terms), at_least / 2.0 ** len(terms)


def _all_sums(terms: Floats) -> Floats:
    sums = np.zeros(1)
    for term in terms:
        sums = np.concatenate([sums + term, sums - term])
    return sums


def flipped_t(difference: Average, guard: Floats | float, null: float, signs: Signs) -> Floats:
    """The t statistic of each row as observed (column 0) and under each draw, with its CR2 error redone."""
    totals, shares = difference.totals_and_shares()
    terms, inflation = totals - null * shares, divide(1.0, 1 - shares, 0.0)
    sums, crosses = (
        np.column_stack([part.sum(-1), signs.flipped_sums(part, difference.units)])
        for part in (terms, terms * shares * inflation)
    )
    fixed = (row_dot(terms**2, inflation) + guard)[:, None]
    variance = fixed - 2 * sums * crosses + sums**2 * row_dot(shares**2, inflation)[:, None]
    return divide(sums, np.sqrt(np.maximum(variance, TIE * fixed)), 0.0)


def step_down_max_t(statistics: Floats) -> Floats:
    """Westfall and Young's adjusted p-values. Column 0 is observed, and larger is more extreme."""
    order = np.argsort(statistics[:, 0], kind="stable")
    observed = statistics[order, :1]
    largest_so_far = np.maximum.accumulate(statistics[order, 1:], axis=0)
    p = _share_of_draws(largest_so_far >= observed - 1e-6 * np.maximum(np.abs(observed), 1))
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[::-1])[::-1]
    return adjusted


def cluster_draws(n_clusters: int, draws: int, rng: np.random.Generator) -> Iterator[Floats]:
    """How often each cluster comes up in each resample, some resamples at a time."""
    step = max(CELLS_AT_ONCE // n_clusters, 1)
    for start in range(0, draws, step):
        size = min(step, draws - start)
        picks = rng.integers(0, n_clusters, (size, n_clusters)) + n_clusters * np.arange(size)[:, None]
        yield np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)


def replicate_statistic(
    statistic: Callable[[Floats], float], scores: Floats, clusters: Ints, draws: int, seed: int
) -> Floats:
    """`statistic` of each resample of the columns of `scores`. `clusters` numbers the columns' clusters from 0."""
    batches = cluster_draws(int(clusters.max()) + 1, draws, np.random.default_rng(seed))
    return np.array([statistic(np.repeat(scores, own[clusters], -1)) for batch in batches for own in batch.astype(int)])


@dataclass(frozen=True)
class Bootstrap:
    """Percentile intervals from resampling clusters within strata, and the p-values that match them.

    Plain percentiles act like a normal interval on a variance that is too small. As in Hesterberg's expanded
    interval, they are moved out to where Student's t on `df` would put them.
    """

    replicates: Floats
    df: Floats

    @classmethod
    def of(cls, average: Average, df: Floats, draws: int, seed: int) -> Self:
        if any(len(stratum.units) == 1 for stratum in average.strata):
            average = Average.of(average.without_strata())
        rng, replicates = np.random.default_rng(seed), np.zeros((average.weights.shape[1], draws))
        for members in average.blocks():
            block = Average(tuple(average.strata[index] for index in members), average.weights[members])
            replicates += np.hstack([_replicate(block, d) for d in cluster_draws(len(block.units), draws, rng)])
        return cls(replicates, np.nan_to_num(df, nan=1.0))

    def interval(self, alpha: float) -> Interval:
        tail = ndtr(t_quantile(self.df, alpha / 2) * np.sqrt(1 + 1 / self.df))
        ordered, rows = np.sort(self.replicates, axis=-1), np.arange(len(self.df))
        # These order statistics are the ones at which `tails` crosses alpha / 2.
        index = np.maximum((tail * (ordered.shape[-1] + 1) + TIE).astype(int) - 1, 0)
        return ordered[rows, index], ordered[rows, -1 - index]

    def tails(self, null: float) -> tuple[Floats, Floats]:
        tie = TIE * np.abs(self.replicates).max(-1, keepdims=True)
        below, above = self.replicates >= null - tie, self.replicates <= null + tie
        return self._expanded(_share_of_draws(below)), self._expanded(_share_of_draws(above))

    @property
    def smallest_tail(self) -> Floats:
        return self._expanded(np.array(1 / (self.replicates.shape[-1] + 1)))

    def _expanded(self, tail: Floats) -> Floats:
        return t_upper_tail(self.df, -ndtri(tail) / np.sqrt(1 + 1 / self.df))


def _replicate(block: Average, counts: Floats) -> Floats:
    units = block.units
    replicates = np.zeros((block.weights.shape[1], len(counts)))
    for stratum, weight in zip(block.strata, block.weights, strict=True):
        own = counts[:, np.searchsorted(units, stratum.units)].T
        replicates += weight[:, None] * (stratum.value[:, None] + divide(stratum.sums @ own, stratum.shares @ own, 0.0))
    return replicates
