"""Ranks, and what pairwise tests say about them. `beats[i, j]` is true where i is shown to be better than j."""

import numpy as np

from evalstats_core.stats.arrays import Bools, Floats, Ints

DIGITS = 10  # gains that agree this far, relative to the largest, are tied


def ranks_of(gains: Floats) -> Ints:
    """Along the first axis: 1 plus the number that are higher, so that equal gains share the better rank."""
    largest = np.abs(gains).max(initial=0)
    losses = -np.round(gains / (largest if largest else 1), DIGITS)
    order = np.argsort(losses, axis=0)
    steps = np.diff(np.take_along_axis(losses, order, 0), axis=0, prepend=-np.inf) > 0
    places = np.arange(1, len(gains) + 1).reshape(-1, *[1] * (gains.ndim - 1))
    ranks = np.empty(gains.shape, dtype=np.int64)
    np.put_along_axis(ranks, order, np.maximum.accumulate(steps * places, axis=0), 0)
    return ranks


def rank_intervals(beats: Bools, marginal_tests: Bools | None = None) -> tuple[Ints, Ints]:
    """From 1 plus the number of better models, to the number of models less the worse ones.

    With `marginal_tests`, a model's interval uses only the pairs that its row marks.
    """
    counted = True if marginal_tests is None else marginal_tests
    return 1 + (beats.T & counted).sum(1), len(beats) - (beats & counted).sum(1)


def tie_groups(beats: Bools, order: Ints) -> Ints:
    """Down the `order`, a new group starts at the first model that the group's leader beats. Others get 0."""
    groups = np.zeros(len(beats), dtype=np.int64)
    leader = None
    group = 0
    for model in order:
        if leader is None or beats[leader, model]:
            leader = model
            group += 1
        groups[model] = group
    return groups


def share_won(ranks: Ints) -> Floats:
    """Of models by draws. Models that tie for first place share that draw."""
    first = ranks == 1
    share: Floats = (first / first.sum(0)).mean(1)
    return share
