"""Coverage of a median's interval, and false wins between two models with one true median, on simulated scores.

python tests/simulations/medians.py [REPEATS]
"""

import sys
from itertools import product

import numpy as np
from scipy.special import ndtr

from evalstats_core.stats.differences import paired_pivot
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import Average, Clusters
from evalstats_core.stats.medians import median_influence, median_interval

# Each turns standard normal draws into scores, and has its true median at 0.
SCALES = {
    "normal": lambda draws: draws,
    "skewed": lambda draws: np.exp(1.5 * draws),
    "five points": lambda draws: np.clip(np.rint(draws), -2, 2),
    "five points, on an edge": lambda draws: np.clip(np.floor(draws + 0.02), -2, 2),
    "pass or fail": lambda draws: (draws > -0.1).astype(float),
    "40% zeros": lambda draws: np.maximum(ndtr(draws) - 0.4, 0),
    "two humps": lambda draws: draws + 3 * np.sign(draws + 0.05),
}


def simulate(scale, n_items, cluster_size, correlation, repeats, shift=0.0):
    """The share of intervals that cover or are withheld, and of differences that are called significant."""
    rng, labels = np.random.default_rng(0), np.arange(n_items) // cluster_size

    def draws():
        of_clusters = rng.normal(size=(repeats, labels[-1] + 1))[:, labels]
        return (of_clusters + rng.normal(size=(repeats, n_items))) / np.sqrt(2)

    base = draws()
    first = SCALES[scale](base)
    second = SCALES[scale](correlation * base + np.sqrt(1 - correlation**2) * draws() + shift)
    present, clusters, truth = np.ones(first.shape, dtype=bool), Clusters.of(labels), SCALES[scale](np.zeros(1))
    low, high = median_interval(first, present, clusters, 0.05)
    difference = estimate(Average.of(median_influence(first, present, clusters, less=second)))
    least, most = paired_pivot(difference, np.ptp(first), difference.variance == 0).interval(0.05)
    return 1 - ((truth < low) | (truth > high)).mean(), ((least > 0) | (most < 0)).mean()


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"{'scores':24} least coverage  most false wins  power at 0.3 SD (200 items, correlation 0.7)")
    for scale in SCALES:
        designs = product([(20, 1), (200, 1), (200, 10)], [0.0, 0.7, 0.98])
        coverage, wins = np.transpose([simulate(scale, *size, correlation, repeats) for size, correlation in designs])
        power = simulate(scale, 200, 1, 0.7, repeats, shift=0.3)[1]
        print(f"{scale:24} {coverage.min():14.3f} {wins.max():16.3f} {power:16.3f}")
