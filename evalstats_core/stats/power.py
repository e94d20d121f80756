"""What a design can detect with the default t-based tests, and how much larger it would have to be."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from evalstats_core.stats.arrays import Floats, divide
from evalstats_core.stats.distributions import t_quantile

USUAL_POWER = 0.8


@dataclass(frozen=True)
class Design:
    """A batch of differences, as the variance, guard and df that they have at their present size.

    `growth` is the number of items as a multiple of that size, in clusters like the present ones. `tail`
    is the one-sided level: half of alpha for a two-sided test.
    """

    variance: Floats
    guard: Floats
    df: Floats

    def detectable(self, tail: float, power: float, growth: ArrayLike = 1.0) -> Floats:
        variance, guarded, df = self._at(np.asarray(growth))
        return t_quantile(df, 1 - tail) * np.sqrt(guarded) + t_quantile(df, power) * np.sqrt(variance)

    def growth_needed(self, effect: Floats, tail: float, power: float) -> Floats:
        """NaN where `effect` is not above 0."""
        effect = np.where(effect > 0, effect, np.nan)
        z = ndtri(1 - tail) + ndtri(power)
        growth = np.maximum(z**2 * self.variance / effect**2, z * np.sqrt(self.guard) / effect)
        for _ in range(8):  # what can be detected falls at least as fast as the root of the size
            growth = np.maximum(growth, divide(2, self.df + 1))
            growth = growth * np.minimum(self.detectable(tail, power, growth) / effect, 4)
        return growth

    def _at(self, growth: Floats) -> tuple[Floats, Floats, Floats]:
        df = np.maximum((self.df + 1) * growth - 1, 1)
        df = np.exp(np.round(np.log(np.minimum(df, 1e5)), 2))  # few distinct values keep a large batch fast
        return self.variance / growth, self.variance / growth + self.guard / growth**2, df
