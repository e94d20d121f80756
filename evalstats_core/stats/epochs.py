"""One score from an item's repeated pass/fail responses."""

import numpy as np

from evalstats_core.stats.arrays import Floats, divide


def epochs_needed(how: str) -> int:
    """The K of pass@K or pass^K, and otherwise 1."""
    return int(how[len("pass@") :]) if how.startswith("pass") else 1


def reduce_passes(passes: Floats, n: Floats, how: str) -> Floats:
    """`how` is max, majority, pass@K or pass^K. The last two are the unbiased estimates from n >= K responses."""
    k = epochs_needed(how)
    if how == "max":
        reduced = (passes > 0).astype(float)
    elif how == "majority":
        reduced = (2 * passes > n).astype(float)
    elif how.startswith("pass@"):
        reduced = 1 - _all_drawn_from(n - passes, n, k)
    else:
        reduced = _all_drawn_from(passes, n, k)
    return np.where(n >= k, reduced, np.nan)


def _all_drawn_from(some: Floats, n: Floats, k: int) -> Floats:
    """The chance that k of n responses, drawn without replacement, all come from `some` of them."""
    chance = np.ones(n.shape)
    for drawn in range(min(k, int(n.max()))):
        chance *= divide(np.maximum(some - drawn, 0), n - drawn, 0.0)
    return chance
