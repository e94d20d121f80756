"""What a comparison sets out to show: its p-value, and the verdict when that is small."""

from dataclasses import dataclass

import numpy as np

from evalstats_core.stats.arrays import Bools, Floats, Objects
from evalstats_core.stats.differences import Test

INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Hypothesis:
    """`alternative` and `margin` are those of `CompareOptions`. A gain is a difference in the better direction."""

    alternative: str = "different"
    margin: float = 0.0

    @property
    def n_tails(self) -> int:
        return 2 if self.alternative == "different" else 1

    @property
    def null_gain(self) -> float:
        return self.margin if self.alternative == "better" else -self.margin

    def p(self, test: Test, higher_is_better: Bools | bool) -> Floats:
        if self.alternative == "different":
            return np.asarray(np.minimum(2 * np.minimum(*test.tails(0.0)), 1))
        if self.alternative == "equivalent":
            return np.asarray(np.maximum(test.tails(-self.margin)[1], test.tails(self.margin)[0]))
        side = int(self.alternative != "worse")
        return np.where(higher_is_better, test.tails(self.null_gain)[side], test.tails(-self.null_gain)[1 - side])

    def distance(self, gain: Floats) -> Floats:
        """How far a gain lies inside the alternative. It is negative outside."""
        if self.alternative == "different":
            return np.abs(gain)
        if self.alternative == "equivalent":
            return self.margin - np.abs(gain)
        return (self.null_gain - gain) if self.alternative == "worse" else (gain - self.null_gain)

    @property
    def needs_direction(self) -> bool:
        return self.alternative not in ("different", "equivalent")

    def verdicts(self, gain: Floats, shown: Bools, has_direction: Bools | bool = True) -> Objects:
        if self.alternative != "different":
            return np.where(shown, self.alternative, INCONCLUSIVE).astype(object)
        claim = np.where(has_direction, np.where(gain > 0, "better", "worse"), np.where(gain > 0, "higher", "lower"))
        return np.where(shown, claim, INCONCLUSIVE).astype(object)
