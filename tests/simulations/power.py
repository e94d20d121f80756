"""Does the number of items that `power` advises give the promised power, with the default test?

python tests/simulations/power.py [REPLICATIONS]
"""

import sys

import numpy as np

import evalstats_core as es
from evalstats_core.stats.differences import Discordant, Tango, paired_pivot, unpaired_pivot
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import Clusters, mean_influence

RATES = {"p_a": 0.72, "p_b": 0.62, "correlation": 0.5}
SCENARIOS = {
    "pass/fail": RATES,
    "pass/fail, small": {"p_a": 0.8, "p_b": 0.5, "correlation": 0.3},
    "pass/fail, near 1": {"p_a": 0.98, "p_b": 0.93, "correlation": 0.3},
    "power 0.9, one-sided": RATES | {"power": 0.9, "one_sided": True},
    "family of 12": RATES | {"comparisons": 12},
    "unpaired": {"p_a": 0.72, "p_b": 0.62, "unpaired": True},
    "clusters of 8": RATES | {"icc": 0.25, "cluster_size": 8},
    "few clusters of 50": {"p_a": 0.75, "p_b": 0.55, "correlation": 0.3, "icc": 0.05, "cluster_size": 50},
    "unequal clusters": RATES | {"icc": 0.2, "cluster_size": 10, "cluster_cv": 0.7},
    "continuous, small": {"sd_diff": 0.1, "delta": 0.08},
    "continuous, 4 epochs": {"sd_diff": 0.2, "sd_response": 0.12, "epochs": 4, "delta": 0.03},
}


def cluster_labels(plan, given):
    n_clusters = plan.plans["n_clusters"].item()
    spread = np.sqrt(np.log1p(given.get("cluster_cv", 0) ** 2))
    sizes = np.exp(spread * np.sort(np.random.default_rng(0).normal(size=100 * n_clusters))[50::100])
    return np.searchsorted(np.cumsum(sizes) / sizes.sum(), (np.arange(plan.n_items) + 0.5) / plan.n_items)


def pass_fail_pairs(rng, given, labels, reps):
    """An item copies its cluster's outcome with a chance whose square is the ICC."""
    a, b = given["p_a"], given["p_b"]
    both = a * b + given.get("correlation", 0) * np.sqrt(a * (1 - a) * b * (1 - b))
    chances = [1 - a - b + both, b - both, a - both, both]
    own, shared = (rng.choice(4, (reps, n), p=chances) for n in (len(labels), labels.max() + 1))
    outcomes = np.where(rng.random(own.shape) < given.get("icc", 0) ** 0.5, shared[:, labels], own)
    return outcomes // 2 * 1.0, outcomes % 2 * 1.0


def default_pivot(rng, given, labels, reps):
    clusters = Clusters.of(labels)
    if "sd_diff" in given:
        variance = given["sd_diff"] ** 2 - 2 * given.get("sd_response", 0) ** 2 * (1 - 1 / given.get("epochs", 1))
        differences = rng.normal(given["delta"], variance**0.5, (reps, len(labels)))
        return paired_pivot(estimate(mean_influence(differences, clusters)), 1.0, True)
    a, b = pass_fail_pairs(rng, given, labels, reps)
    if given.get("unpaired"):
        return unpaired_pivot(*(estimate(mean_influence(side, clusters)) for side in (a, b)), 1.0)
    found = estimate(mean_influence(a - b, clusters))
    return paired_pivot(found, 1.0, True) if clusters.grouped else Tango(**vars(Discordant.of(found)))


def achieved_power(given, reps):
    plan = es.power(**given)
    above = default_pivot(np.random.default_rng(1), given, cluster_labels(plan, given), reps).tails(0)[1]
    return plan, (above <= 0.05 / given.get("comparisons", 1) / (1 if given.get("one_sided") else 2)).mean()


if __name__ == "__main__":
    print("| Design | Items | Promised | Simulated |\n|---|--:|--:|--:|")
    for name, given in SCENARIOS.items():
        plan, achieved = achieved_power(given, int(sys.argv[1]) if sys.argv[1:] else 20_000)
        print(f"| {name} | {plan.n_items:,} | {plan.power:.0%} | {achieved:.1%} |")
