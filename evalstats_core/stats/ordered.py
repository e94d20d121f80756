"""Adjusted p-values for hypotheses that a plan puts in order. Each holds the family-wise error rate."""

import numpy as np

from evalstats_core.stats.arrays import Floats
from evalstats_core.stats.multiplicity import adjust_p


def fixed_order(p: Floats) -> Floats:
    """Each is tested at the full alpha, but only if all before it were rejected."""
    return np.maximum.accumulate(p)


def primary_first(p: Floats) -> Floats:
    """The first is tested at the full alpha. Only if it is rejected are the others tested, by Holm."""
    return np.concatenate([p[:1], np.maximum(adjust_p(p[1:], "holm"), p[0])])
