"""Coverage and false wins of custom metrics that only their own function can compute.

python tests/simulations/custom_metrics.py [RUNS]
"""

import sys

import numpy as np

import evalstats_core as es
from evalstats_core.registry import registry
from evalstats_core.table.custom_metric import CustomMetric, MetricInput
from evalstats_core.table.run import Scores

# Each takes the items' scores and their prices. No formula of the product gives any of them.
METRICS = {
    "priced mean": lambda scores, prices: scores @ prices / prices.sum(),
    "correlation": lambda scores, prices: np.corrcoef(scores, prices)[0, 1],
    "median": lambda scores, prices: np.median(scores * prices),
    "90th percentile": lambda scores, prices: np.quantile(scores * prices, 0.9),
}
DESIGNS = {"100 items": (100, 1), "40 clusters of 5": (200, 5), "3,000 items": (3000, 1)}


class Simulated:
    """A reader of its own objects, and the source of their metric function."""

    def __init__(self, model, metric, scores, prices, size):
        self.model, self.metric, self.scores, self.prices, self.size = model, metric, scores, prices, size

    def figures(self, items):
        kept = np.array(items, dtype=int)
        return {"": self.metric(self.scores[kept], self.prices[kept])}

    def run(self, options):
        run = es.Run(options, model=self.model, task="t", cluster=("group",), headline="quality")
        responses = [run.add(item, metadata={"group": item // self.size}) for item in range(len(self.scores))]
        given = MetricInput(responses, [None] * len(responses))
        run.custom["quality"] = CustomMetric(self.metric(self.scores, self.prices), given, None, {}, self)
        run.scores["quality"], run.info.metrics["quality"] = Scores(), es.Metric()
        return run


class Plugin:
    @es.hookimpl
    def evalstats_read_object(self, value, options):
        return [value.run(options)] if isinstance(value, Simulated) else None

    @es.hookimpl
    def evalstats_metric_function(self, source):
        return source.figures if isinstance(source, Simulated) else None


def draw(random, n_items, size):
    """Two equal models, whose scores share an effect of the item and have one of the cluster each."""
    difficulty = random.normal(size=n_items)
    prices = np.exp(0.3 * difficulty + 0.3 * random.normal(size=n_items))
    noise = 0.7 * random.normal(size=(2, n_items)) + 0.7 * random.normal(size=(2, n_items // size)).repeat(size, 1)
    return 5 + difficulty + noise, prices


def cell(metric, n_items, size, n_runs, seed=0):
    """The shares of intervals that cover, of comparisons with a winner, and of runs that were declined."""
    random = np.random.default_rng(seed)
    scores, prices = draw(random, 2_000_000, size)
    truth, covered, wins, declined = metric(scores[0], prices), [], [], 0
    plugin = Plugin()
    registry().manager.register(plugin)
    try:
        for _ in range(n_runs):
            scores, prices = draw(random, n_items, size)
            report = es.report([Simulated(f"m{model}", metric, scores[model], prices, size) for model in (0, 1)])
            if report.comparisons.empty:
                declined += 1
                continue
            covered += list((report.scores["ci_low"] <= truth) & (truth <= report.scores["ci_high"]))
            wins += list(report.comparisons["verdict"] != "inconclusive")
    finally:
        registry().manager.unregister(plugin)
    return np.mean(covered), np.mean(wins), declined / n_runs


if __name__ == "__main__":
    for design, (n_items, size) in DESIGNS.items():
        for name, metric in METRICS.items():
            covered, wins, declined = cell(metric, n_items, size, int(sys.argv[1]) if sys.argv[1:] else 500)
            shares = f"covered {covered:.1%}, false wins {wins:.1%}, declined {declined:.1%}"
            print(f"{design:17} {name:16} {shares}", flush=True)
