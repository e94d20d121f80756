"""What a design can detect with the default tests, and how much larger it would have to be."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from evalstats_core.stats.arrays import Floats, divide

USUAL_POWER = 0.8

_LOG_DF = np.linspace(0, np.log(1e6), 2000)


@dataclass(frozen=True)
class Design:
    """A batch of differences, as the variance, guard and df that they have at their present size.

    `growth` is the number of items as a multiple of that size, in clusters like the present ones. `tail` is
    the one-sided level: half of alpha for a two-sided test. A score test takes its variance under the null,
    which adds `null_share` (1 over the number of items) of the squared effect.
    """

    variance: Floats
    guard: Floats
    df: Floats
    null_share: Floats | float = 0.0

    def power(self, effect: ArrayLike, tail: float, growth: ArrayLike = 1.0) -> Floats:
        """The chance of a significant result in the right direction."""
        effect, growth = np.asarray(effect), np.asarray(growth)
        beyond = effect - self._critical(effect, tail, growth)
        shift = divide(beyond, np.sqrt(self.variance / growth), np.copysign(np.inf, beyond))
        return np.asarray(stdtr(self._df(growth), shift))

    def detectable(self, tail: float, power: float, growth: ArrayLike = 1.0) -> Floats:
        effect = np.zeros(1)
        for _ in range(20 if np.any(self.null_share) else 1):
            effect = self._needed_effect(effect, tail, power, np.asarray(growth))
        return effect

    def growth_needed(self, effect: ArrayLike, tail: float, power: float) -> Floats:
        """NaN where `effect` is not above 0."""
        effect = np.where(np.asarray(effect) > 0, effect, np.nan)
        z = ndtri(1 - tail) + abs(ndtri(power))
        two_clusters = 2 / (self.df + 1)
        normal = z**2 * (self.variance / effect**2 + self.null_share) + z * np.sqrt(self.guard) / effect
        too_few, enough = np.maximum(two_clusters, normal / 64), np.maximum(20 * two_clusters, 2 * normal)
        for _ in range(26):
            middle = np.sqrt(too_few * enough)
            works = self._needed_effect(effect, tail, power, middle) <= effect
            too_few, enough = np.where(works, too_few, middle), np.where(works, middle, enough)
        return np.asarray(enough)

    def _needed_effect(self, effect: Floats, tail: float, power: float, growth: Floats) -> Floats:
        margin = _t(self._df(growth), power) * np.sqrt(self.variance / growth)
        return np.asarray(self._critical(effect, tail, growth) + margin)

    def _critical(self, effect: Floats, tail: float, growth: Floats) -> Floats:
        variance = (self.variance + self.null_share * effect**2) / growth + self.guard / growth**2
        return np.asarray(_t(self._df(growth), 1 - tail) * np.sqrt(variance))

    def _df(self, growth: Floats) -> Floats:
        return np.asarray(np.maximum((self.df + 1) * growth - 1, 1))


def _t(df: Floats, probability: float) -> Floats:
    """The t quantile to five digits, from a table: a search asks for it millions of times."""
    return np.asarray(np.interp(np.log(df), _LOG_DF, _t_table(probability)))


@lru_cache(maxsize=16)
def _t_table(probability: float) -> Floats:
    return np.asarray(stdtrit(np.exp(_LOG_DF), probability))


def textbook_detectable(variance: Floats, tail: float, power: float) -> Floats:
    """The large-sample formula, as in Miller (2024)."""
    return np.asarray((ndtri(1 - tail) + ndtri(power)) * np.sqrt(variance))


def correlation_limits(p_a: float, p_b: float) -> tuple[float, float]:
    """The least and greatest correlation that two pass rates allow."""
    spread = (p_a * (1 - p_a) * p_b * (1 - p_b)) ** 0.5
    return (max(p_a + p_b - 1, 0) - p_a * p_b) / spread, (min(p_a, p_b) - p_a * p_b) / spread
