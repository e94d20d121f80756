"""The columns that every leaderboard has, from the pairwise tests behind it."""

import numpy as np

from evalstats_core.stats.arrays import Bools, Floats, Ints
from evalstats_core.stats.multiplicity import is_significant
from evalstats_core.stats.ranks import adjusted_by_model, rank_intervals, tie_groups


def standings(rank: Ints, beats: Bools, marginal: Bools | None = None) -> dict[str, Ints | Bools]:
    """The output columns on each model's rank, by name. A `rank` of 0 stands for a model that has none.

    `beats[i, j]` says that model i is shown to be better than j. With `marginal`, from `marginal_tests`, a model
    counts only the pairs that its row marks.
    """
    low, high = rank_intervals(beats, marginal)
    is_ranked = rank > 0
    # An interval always holds the rank that is shown.
    low = np.where(is_ranked, np.minimum(low, rank), low)
    high = np.maximum(high, rank)
    order = np.argsort(rank, kind="stable")
    if marginal is not None:
        beats = beats & marginal
    groups = tie_groups(beats, order[is_ranked[order]])
    return {"rank": rank, "rank_low": low, "rank_high": high, "tie_group": groups, "could_be_best": low == 1}


def marginal_tests(p: Floats, method: str, alpha: float) -> Bools:
    """The pairs that hold when the family is one model's comparisons."""
    return is_significant(adjusted_by_model(p, method), alpha)
