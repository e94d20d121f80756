"""Splits the variance of item scores into what clusters, items and single responses add."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri

from evalstats_core.stats.arrays import Bools, Floats, divide, row_dot
from evalstats_core.stats.influence import Clusters


@dataclass(frozen=True)
class ResponseNoise:
    """Both are NaN for a model that answered no item twice."""

    per_response: Floats
    in_item_means: Floats  # the average over items of what is left after averaging their epochs

    def __add__(self, other: "ResponseNoise") -> "ResponseNoise":
        return ResponseNoise(self.per_response + other.per_response, self.in_item_means + other.in_item_means)


def response_noise(variances: Floats, epochs: Floats, present: Bools) -> ResponseNoise:
    """From each item's sample variance. An item with one response is taken to be as noisy as the others."""
    repeated = present & (epochs > 1)
    pooled = divide(np.where(repeated, variances, 0.0).sum(-1), repeated.sum(-1))
    of_item_means = divide(np.where(repeated, variances, pooled[:, None]), epochs, 0.0)
    return ResponseNoise(pooled, divide(np.where(present, of_item_means, 0.0).sum(-1), present.sum(-1)))


@dataclass(frozen=True)
class Anova:
    """The one-way analysis of item scores by cluster. Without clusters, everything is within."""

    between_square: Floats
    within_square: Floats
    between_df: Floats
    within_df: Floats
    typical_size: Floats

    @property
    def between(self) -> Floats:
        """The clusters' variance. It is unbiased, so it can be below 0."""
        return divide(self.between_square - self.within_square, self.typical_size)

    @property
    def icc(self) -> Floats:
        return self._icc_at(1.0)

    def icc_interval(self, alpha: float) -> tuple[Floats, Floats]:
        """From the F distribution: exact for normal scores in equal clusters, and rough otherwise."""
        low, high = (self._icc_at(fdtri(self.between_df, self.within_df, q)) for q in (1 - alpha / 2, alpha / 2))
        return low, high

    def _icc_at(self, f: Floats | float) -> Floats:
        between = self.between_square / f - self.within_square
        return np.clip(divide(between, between + self.typical_size * self.within_square), 0, 1)


def anova(values: Floats, present: Bools, clusters: Clusters) -> Anova:
    n = present.sum(-1).astype(float)
    values = np.where(present, values, 0.0)
    values = present * (values - divide(values.sum(-1), n, 0.0)[:, None])
    sizes = clusters.sums(present)
    total = row_dot(values, values)
    n_clusters = (sizes > 0).sum(-1).astype(float)
    between = divide(clusters.sums(values) ** 2, sizes, 0.0).sum(-1)
    grouped = (n_clusters < n) & (n_clusters > 1)
    return Anova(
        between_square=np.where(grouped, divide(between, n_clusters - 1), np.nan),
        within_square=np.where(grouped, divide(np.maximum(total - between, 0), n - n_clusters), divide(total, n - 1)),
        between_df=n_clusters - 1,
        within_df=n - n_clusters,
        typical_size=divide(n - divide(row_dot(sizes, sizes), n), n_clusters - 1),
    )
