"""How often the whole gate passes a release that it should not: python tests/simulations/gate.py [RUNS [NAME...]]

Each run simulates scores, freezes a plan in a new folder, and calls `es.gate` at every look until it decides.
The candidate is exactly at a margin, or is exactly as good as a baseline that it must beat. Alpha is 0.05.
"""

import sys
import tempfile
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit
from scipy.special import ndtri
from scipy.stats import binom

import evalstats_core as es
from evalstats_core.release.measures import continuity
from evalstats_core.stats.differences import Tango


@dataclass(frozen=True)
class Case:
    """`losses` has the true loss in each task. With a `margin` the claims are of non-inferiority."""

    losses: tuple[float, ...]
    margin: float = 0.0
    items: int = 400
    rate: float = 0.7
    likeness: float = 0.8  # the latent correlation of the two models
    cluster_size: int = 1
    lost: float = 0.0  # the share of the candidate's wrong answers that get no score
    tries: tuple[float, ...] = ()  # shares of the items at which the gate is run, if not at the planned looks
    plan: dict = field(default_factory=dict)


THIRDS = [1 / 3, 2 / 3, 1]
CASES = {
    "one task of three at its margin": Case((0.05, -0.1, -0.1), 0.05),
    "the same, sides = 1": Case((0.05, -0.1, -0.1), 0.05, plan={"sides": 1}),
    "three looks, O'Brien-Fleming": Case((0.05,), 0.05, 900, plan={"looks": THIRDS, "spending": "obrien-fleming"}),
    "three looks, Pocock, sides = 1": Case(
        (0.05,), 0.05, 900, plan={"looks": THIRDS, "spending": "pocock", "sides": 1}
    ),
    "unplanned looks until it passes": Case((0.05,), 0.05, 300, tries=(0.5, 1, 2, 3)),
    "any of five gains, sign flips": Case((0,) * 5, plan={"release": "any", "test": "sign-flip"}),
    "20 clusters of 20": Case((0.05,), 0.05, cluster_size=20),
    "near the ceiling, in clusters of 2": Case((0.02,), 0.02, 160, rate=0.99, likeness=1, cluster_size=2),
    "a fifth of wrong answers unscored": Case((0.05,), 0.05, lost=0.2),
}


def simulated(case, rng, n):
    frames = []
    for task, loss in enumerate(case.losses):
        cluster = np.arange(n) // case.cluster_size
        shared, *own = np.sqrt(0.7) * rng.normal(size=(3, n)) + np.sqrt(0.3) * rng.normal(size=(3, n))[:, cluster]
        for model, noise, rate in zip(("old", "new"), own, (case.rate, case.rate - loss), strict=True):
            right = np.sqrt(case.likeness) * shared + np.sqrt(1 - case.likeness) * noise < ndtri(rate)
            score = np.where(~right & (model == "new") & (rng.random(n) < case.lost), np.nan, right)
            columns = {"model": model, "task": f"t{task}", "item": np.arange(n), "score": score}
            frames.append(pd.DataFrame(columns | ({"cluster": cluster} if case.cluster_size > 1 else {})))
    return pd.concat(frames)


def frozen(case, folder):
    kind = {"kind": "non-inferiority", "margin": case.margin} if case.margin else {"kind": "superiority"}
    claims = [{"id": f"t{task}", "task": f"t{task}", "items": case.items} | kind for task in range(len(case.losses))]
    path = Path(folder, "plan.toml")
    path.write_text(
        tomlkit.dumps({"format": 1, "baseline": "old", "candidate": "new", **case.plan, "hypothesis": claims})
    )
    es.Plan.read(path).freeze()
    return path


def outcome(case, rng):
    sizes = [round(share * case.items) for share in case.tries or case.plan.get("looks", [1])]
    scores = simulated(case, rng, sizes[-1])
    with tempfile.TemporaryDirectory() as folder:
        plan = frozen(case, folder)
        outcomes = (es.gate(plan, scores[scores["item"] < size]).outcome for size in sizes)
        return next((found for found in outcomes if found != "inconclusive"), "inconclusive")


def worst_exact_rate(sides):
    """Of one pass/fail task at its margin, over a grid of sizes, margins and win rates, by enumeration."""
    rates = []
    for n, margin in product((30, 50, 75, 100, 150, 200, 300, 500), (0.01, 0.02, 0.05, 0.1)):
        losses, wins = (counts.astype(float) for counts in np.nonzero(np.tri(n + 1)[::-1]))
        passes = (
            sides * Tango(wins, losses, np.full(len(wins), float(n))).tails(continuity(sides, n) - margin)[1] <= 0.05
        )
        for win in (0, 0.005, 0.02, 0.05, 0.1, 0.2):
            loss = win + margin
            rates.append(binom.pmf(losses, n, loss) * binom.pmf(wins, n - losses, win / (1 - loss)) @ passes)
    return max(rates)


def main(runs="1000", *words):
    print(f"| Case | Passes of {int(runs):,} | Fails |\n|---|--:|--:|")
    for seed, (name, case) in enumerate(CASES.items()):
        if not words or any(word in name for word in words):
            rng = np.random.default_rng(seed)
            found = np.array([outcome(case, rng) for _ in range(int(runs))])
            print(f"| {name} | {(found == 'pass').mean():.1%} | {(found == 'fail').mean():.1%} |", flush=True)
    print(f"Worst exact rate: {worst_exact_rate(2):.1%}, and {worst_exact_rate(1):.1%} with sides = 1")


if __name__ == "__main__":
    main(*sys.argv[1:])
