"""Influences of a statistic that we can only call: by the jackknife or, where it is not smooth, by half-samples.

The data are cut into cells. A statistic takes a mask of the cells to keep, and gives several figures at once.
docs/methods.md, "A metric that only its function can compute", has the formulas.
"""

from collections.abc import Callable

import numpy as np

from evalstats_core.stats.arrays import Bools, Floats, divide

Statistic = Callable[[Bools], Floats]

N_CHECKS = 24  # random halves
MOST_UNEXPLAINED = 0.2  # of the variance of half-samples
MOST_BIAS = 0.5  # of their mean square
LEAST_USABLE = 0.9  # the share of half-samples that must give a figure
SQUARED_ROUNDING = 1e-20  # of the squared figure: less than this is no error


def jackknife(statistic: Statistic, whole: Floats, sizes: Floats) -> Floats:
    """Cells by figures: what each cell adds to the error. It is exact for a mean. An empty cell adds nothing."""
    shares = sizes / sizes.sum()
    cells = np.arange(len(sizes))
    influences = np.zeros((len(sizes), len(whole)))
    for cell in np.flatnonzero(sizes):
        influences[cell] = (1 - shares[cell]) * (whole - statistic(cells != cell))
    return _centred(influences, shares)


def is_linear(statistic: Statistic, whole: Floats, sizes: Floats, influences: Floats) -> Bools:
    """Whether the influences foretell each figure on random halves of the data. For a median they do not."""
    halves = np.random.default_rng(0).random((N_CHECKS, len(sizes))) < 0.5
    moves = np.array([statistic(half) for half in halves]) - whole
    foretold = divide(halves @ influences, (halves @ sizes)[:, None] / sizes.sum())
    usable = ~np.isnan(moves + foretold)
    unexplained, spread = (np.where(usable, errors**2, 0.0).sum(0) for errors in (moves - foretold, moves))
    close = unexplained <= MOST_UNEXPLAINED * spread + SQUARED_ROUNDING * whole**2
    return np.asarray(close & (usable.sum(0) >= N_CHECKS / 2))


def half_sample(statistic: Statistic, whole: Floats, sizes: Floats) -> Floats:
    """As `jackknife`, from balanced half-samples. NaN for a figure that they only move one way, such as a maximum."""
    signs = _balanced_signs(len(sizes))
    moves = np.array([statistic(row > 0) for row in signs]) - whole
    usable = ~np.isnan(moves)
    moves = np.where(usable, moves, 0.0)
    n_usable = usable.sum(0)
    effects = (sizes > 0)[:, None] * (signs.T @ moves) / len(signs)
    influences = _centred(effects, sizes / sizes.sum())
    variance = divide((moves**2).sum(0), n_usable)
    # What no single cell accounts for is error too.
    influences *= np.sqrt(divide(variance, (influences**2).sum(0), 0.0))
    one_way = (moves > 0).any(0) != (moves < 0).any(0)
    biased = divide(moves.sum(0), n_usable) ** 2 > MOST_BIAS * variance
    return np.where(one_way | biased | (n_usable < LEAST_USABLE * len(signs)), np.nan, influences)


def _balanced_signs(n_cells: int) -> Floats:
    """Half-samples by cells. The columns are orthogonal, and the same for every model."""
    hadamard: Floats = np.ones((1, 1))
    while len(hadamard) <= n_cells:
        hadamard = np.block([[hadamard, hadamard], [hadamard, -hadamard]])
    random = np.random.default_rng(0)
    columns = 1 + random.permutation(len(hadamard) - 1)[:n_cells]
    return np.asarray(hadamard[:, columns] * random.choice([-1.0, 1.0], n_cells))


def _centred(influences: Floats, shares: Floats) -> Floats:
    return np.asarray(influences - shares[:, None] * influences.sum(0))
