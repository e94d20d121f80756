"""How many human labels a corrected score needs. docs/judges.md, "judge budget", has the formula."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evalstats_core.stats.arrays import ROUNDING, Floats, divide


@dataclass(frozen=True)
class LabelDesign:
    """A batch of corrected means whose labels are drawn at random from `n_items` judged ones.

    With n labels the variance is floor + residual * (1 / n - 1 / n_items) + guard / n^2.
    """

    floor: Floats  # the variance if every item had a label
    residual: Floats  # of one label, less what the judge explains
    guard: Floats
    n_items: Floats

    def se(self, n_labels: ArrayLike) -> Floats:
        n = np.asarray(n_labels, dtype=float)
        return np.asarray(np.sqrt(self.floor + self.residual * (1 / n - 1 / self.n_items) + self.guard / n**2))

    def labels_for(self, se: ArrayLike) -> Floats:
        """Before rounding up, and NaN where labelling every item would not do."""
        room = np.square(se) - self.floor + self.residual / self.n_items
        room = np.where(room > 0, room, np.nan)
        needed = divide(self.residual + np.sqrt(self.residual**2 + 4 * self.guard * room), 2 * room)
        return np.where(needed <= self.n_items * (1 + ROUNDING), needed, np.nan)
