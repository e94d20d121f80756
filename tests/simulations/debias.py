"""Coverage of corrected scores and differences on simulated data, with a row of a batch for each replication.

python tests/simulations/debias.py [REPLICATIONS]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from evalstats_core.stats.influence import Clusters
from evalstats_core.stats.prediction_powered import Corrected, LabelledScores, labels_worth, ppi_python, tuned_slope

ICC = 0.3
NORMAL = ndtri((np.arange(200_000) + 0.5) / 200_000)


def steps(*shares):
    return lambda z: 1.0 + (z[..., None] > ndtri(np.cumsum(shares))).sum(-1)


def with_zeros(z):
    return expit(2 + 0.4 * z) * (z > ndtri(0.05))


# A label from a standard normal quality, the width of its scale, and the judge's own scale where that differs.
LABELS = {
    ("binary", "50%"): (lambda z: 1.0 * (z > 0), 1),
    ("binary", "80%"): (lambda z: 1.0 * (z > ndtri(0.2)), 1),
    ("binary", "95%"): (lambda z: 1.0 * (z > ndtri(0.05)), 1),
    ("ordinal", "middling"): (steps(0.1, 0.2, 0.4, 0.2), 4),
    ("ordinal", "high"): (steps(0.03, 0.05, 0.12, 0.3), 4),
    ("ordinal", "90% fives"): (steps(0.03, 0.02, 0.02, 0.03), 4),
    ("continuous", "middling"): (lambda z: expit(1.2 * z), 1),
    ("continuous", "near 1"): (lambda z: expit(3 + 1.5 * z), 1),
    ("continuous", "tight"): (lambda z: expit(1 + 0.25 * z), 1),
    ("continuous", "tight, 5% zeros"): (with_zeros, 1),
    ("zeros that the judge never gives", "tight"): (with_zeros, 1, lambda z: expit(2 + 0.4 * z)),
}
JUDGES = {"good": 0.97, "fair": 0.75, "useless": 0.0}  # the correlation with the true quality
UNEQUAL = np.maximum(1, np.round(13 * np.exp(ndtri((np.arange(30) + 0.5) / 30)))).astype(int)
# Cluster sizes, and whether whole clusters are labelled.
LAYOUTS = {
    "independent": ([1] * 600, False),
    "60 clusters of 10": ([10] * 60, False),
    "30 unequal clusters": (UNEQUAL, False),
    "120 clusters of 5, labelled whole": ([5] * 120, True),
}


def noise(rng, replications, cluster):
    icc = ICC * (cluster[-1] + 1 < len(cluster))
    shared = rng.standard_normal((replications, cluster[-1] + 1))[:, cluster]
    return icc**0.5 * shared + (1 - icc) ** 0.5 * rng.standard_normal(shared.shape)


def random_subset(rng, replications, units, n_labels):
    lots = rng.random((replications, units[-1] + 1))[:, units]
    return lots <= np.partition(lots, n_labels - 1, axis=-1)[:, n_labels - 1 : n_labels]


def hidden(judge, human, labelled):
    return LabelledScores(judge, np.where(labelled, judge, np.nan), np.where(labelled, human, np.nan))


def corrected(scores, clusters, span, *, use_judge=True):
    return Corrected.of(scores, clusters, tuned_slope(scores) * use_judge, span, "cr2")


def coverage(pivot, true):
    low, high = pivot.interval(0.05)
    return 100 * np.mean((low <= true) & (true <= high))


def cell(kind, judge, layout, n_labels, replications, seed=0):
    """Two models that share half their items' quality. The judge flatters the first more, though it is worse."""
    label, span, verdict = (*kind, kind[0])[:3]
    rng, (sizes, whole) = np.random.default_rng(seed), layout
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    clusters, shared, sides = Clusters.of(cluster), noise(rng, replications, cluster), []
    for shift, flattery in ((0.0, 0.4), (0.3, 0.0)):
        quality = (shared + noise(rng, replications, cluster)) / 2**0.5
        seen = judge * quality + (1 - judge**2) ** 0.5 * noise(rng, replications, cluster)
        sides.append((verdict(seen + shift + flattery), label(quality + shift)))
    same, other = (
        random_subset(rng, replications, cluster if whole else np.arange(len(cluster)), n_labels) for _ in "ab"
    )
    scores, true = hidden(*sides[0], same), label(NORMAL).mean()
    first, gap = corrected(scores, clusters, span), true - label(NORMAL + 0.3).mean()
    ours, alone = first.pivot(guarded=True), corrected(scores, clusters, span, use_judge=False).pivot(guarded=True)
    differences = [
        (first - corrected(hidden(*sides[1], own), clusters, span)).pivot(guarded=True) for own in (same, other)
    ]
    return {
        "score": coverage(ours, true),
        "difference": coverage(differences[0], gap),
        "difference, other items": coverage(differences[1], gap),
        "ppi-python": coverage(ppi_python(scores, None)[0], true),
        "worth": np.nanmedian(labels_worth(ours, alone, n_labels)) / n_labels,
    }


def main(replications=1000, seed=1):
    cells = {
        (*kind, judge, layout, n): cell(LABELS[kind], JUDGES[judge], LAYOUTS[layout], n, replications, seed + index)
        for index, (kind, judge, layout, n) in enumerate(product(LABELS, JUDGES, LAYOUTS, (20, 50, 100)))
    }
    rows = pd.DataFrame(cells).T.rename_axis(["labels", "kind", "judge", "layout", "n"])
    print(rows.drop(columns="worth").groupby("labels").agg(["min", "mean"]).round(1).to_string(), end="\n\n")
    print(rows["worth"].groupby(["labels", "judge"]).median().unstack().round(2).to_string(), end="\n\n")
    low = rows[rows.iloc[:, :3].min(axis=1) < 93]
    print(f"{len(low)} of {len(rows)} cells have a coverage under 93%:\n{low.round(1).to_string()}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
