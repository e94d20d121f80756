"""The columns that every leaderboard has, from the pairwise tests behind it."""

import numpy as np

from evalstats_core.analysis.columns import Columns
from evalstats_core.stats.arrays import Bools, Floats, Ints
from evalstats_core.stats.multiplicity import is_significant
from evalstats_core.stats.ranks import adjusted_by_model, rank_intervals, tie_groups


def standings(rank: Ints, beats: Bools, own_tests: Bools | None = None) -> Columns:
    """A `rank` of 0 stands for a model that has none."""
    low, high = rank_intervals(beats, own_tests)
    ranked = rank > 0
    low, high = np.where(ranked, np.minimum(low, rank), low), np.maximum(high, rank)
    order = np.argsort(rank, kind="stable")
    groups = tie_groups(beats if own_tests is None else beats & own_tests, order[ranked[order]])
    return {"rank": rank, "rank_low": low, "rank_high": high, "tie_group": groups, "could_be_best": low == 1}


def marginal_tests(p: Floats, method: str, alpha: float) -> Bools:
    """The pairs that hold when each model's own comparisons are the family."""
    return is_significant(adjusted_by_model(p, method), alpha)
