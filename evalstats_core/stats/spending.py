"""Shares alpha among planned looks, by Lan and DeMets's spending functions."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from evalstats_core.stats.arrays import Floats


def look_alphas(fractions: ArrayLike, alpha: float, spending: str) -> Floats:
    """The one-sided level of each look, at these fractions of the planned items. They add up to `alpha`.

    A look gets only what has been spent since the last. Unlike the usual boundaries this assumes nothing of
    how the looks are correlated, so it holds for exact tests, under any correction, and when items are rerun.
    """
    fractions = np.asarray(fractions, dtype=float)
    if spending == "pocock":
        spent = alpha * np.log1p((np.e - 1) * fractions)
    else:  # O'Brien and Fleming
        spent = 2 * ndtr(ndtri(alpha / 2) / np.sqrt(fractions))
    return np.diff(np.where(fractions < 1, spent, alpha), prepend=0.0)
