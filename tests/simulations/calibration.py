"""Coverage and false positives of the defaults, beside the harnesses' own error bars. Prints Markdown.

    python tests/simulations/calibration.py [REPLICATIONS]

Ours go through the public API. Inspect's and lm-eval's are their own functions, on the same simulated scores.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import ndtri

import designs
import evalstats_core as es

sys.path.append(str(Path(__file__).parent.parent))
from tables import as_models, coverage

OURS = {"**eval-stats**": "auto", "textbook clustered t": "cr1"}
MODELS = 20  # in each simulated run, so that one run gives 190 pairs
SCORE_KINDS = [
    *(("pass/fail", p) for p in designs.PS),
    *(("4 epochs", p) for p in designs.PS),
    *(("bounded", kind) for kind in designs.BOUNDED),
    *(("skewed, unbounded", kind) for kind in designs.UNBOUNDED),
]
PAIR_KINDS = [*(("pass/fail", p) for p in designs.PS), ("bounded", "cont_mid"), ("bounded", "judge_top")]


def inspect_interval(metric, scores, sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    both = [
        [SimpleNamespace(score=SimpleNamespace(value=v), sample_metadata={"c": c}, sample_id=0) for v in (0.0, 1.0)]
        for c in range(len(sizes))
    ]
    samples = np.array(both, dtype=object)[labels, scores.astype(int)]
    compute = metric(cluster="c" if max(sizes) > 1 else None, to_float=float)
    return pd.DataFrame([compute(list(row)) for row in samples]).set_axis(["ci_low", "ci_high"], axis=1)


def lm_eval_errors(scores):
    from lm_eval.api.metrics import mean_stderr

    return np.array([mean_stderr(row) for row in scores.astype(float).tolist()])


def harness_intervals(scores, sizes):
    from inspect_ai.scorer import ci, ci_wilson

    mean, half = scores.mean(-1), 1.96 * lm_eval_errors(scores)
    return {
        "Inspect `ci`": inspect_interval(ci, scores, sizes),
        "Inspect `ci_wilson`": inspect_interval(ci_wilson, scores, sizes),
        "lm-eval stderr": pd.DataFrame({"ci_low": mean - half, "ci_high": mean + half}),
    }


def score_cell(seed, layout, family, kind, reps):
    (name, sizes, icc), rng = layout, np.random.default_rng(seed)
    if isinstance(kind, float):
        scores, truth = designs.pass_rates(rng, reps, sizes, icc, kind, 4 if family == "4 epochs" else 1)
    else:
        scores, truth = designs.score(kind, designs.latent(rng, reps, sizes, icc)), designs.true_mean(kind)
    table = es.load(as_models(scores, sizes))
    methods = OURS | ({"eval-stats `--method exact`": "exact"} if family == "bounded" else {})
    intervals = {label: es.score(table, method=method).scores for label, method in methods.items()}
    intervals |= harness_intervals(scores, sizes) if family == "pass/fail" else {}
    easy = name in ("n1000", "eq100", "ln100") and kind in (0.5, 0.8, "cont_mid", "judge_mid")
    cell = {"scores": family, "cell": f"{kind}, {name}, ICC {icc}", "easy": easy}
    widths = {label: (rows["ci_high"] - rows["ci_low"]).fillna(0).mean() for label, rows in intervals.items()}
    return [
        cell
        | {"method": label, "value": coverage(rows, truth), "width": widths[label] / widths["textbook clustered t"]}
        for label, rows in intervals.items()
    ]


def equal_models(rng, sizes, icc):
    """Models that share half of the clusters' variance and 70% of the items'."""

    def part(n, share):
        return share**0.5 * rng.standard_normal(n) + (1 - share) ** 0.5 * rng.standard_normal((MODELS, n))

    return icc**0.5 * np.repeat(part(len(sizes), 0.5), sizes, -1) + (1 - icc) ** 0.5 * part(sizes.sum(), 0.7)


def pair_cell(seed, layout, family, kind, reps):
    (name, sizes, icc), rng = layout, np.random.default_rng(seed)
    latents = [equal_models(rng, sizes, {0.0: 0, 0.05: 0.1, 0.3: 0.45}[icc]) for _ in range(reps // 25)]
    runs = [(z < ndtri(kind)) * 1.0 if isinstance(kind, float) else designs.score(kind, z) for z in latents]
    table = es.load(pd.concat(as_models(scores, sizes, f"run {n}") for n, scores in enumerate(runs)))
    options = {"adjust": "none", "suite": False}
    rates = {
        label: (es.compare(table, method=m, **options).comparisons["p"] <= 0.05).mean() for label, m in OURS.items()
    }
    a, b = np.triu_indices(MODELS, 1)
    means, errors = np.mean(runs, -1), np.array([lm_eval_errors(scores) for scores in runs])
    rates["z test on lm-eval stderr"] = (
        np.abs(means[:, a] - means[:, b]) > 1.96 * np.hypot(errors[:, a], errors[:, b])
    ).mean()
    rates["paired t, no clusters"] = (
        es.compare(table, method="cr1", cluster="none", **options).comparisons["p"] <= 0.05
    ).mean()
    return [{"scores": family, "cell": f"{kind}, {name}, ICC {icc}", "method": m, "value": v} for m, v in rates.items()]


def run(cell, kinds, reps):
    jobs = [(layout, family, kind, reps) for family, kind in kinds for layout in designs.layouts()]
    with ProcessPoolExecutor() as pool:
        return pd.DataFrame(
            [row for rows in pool.map(cell, range(len(jobs)), *zip(*jobs, strict=True)) for row in rows]
        )


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def print_coverage(cells):
    print_row("Scores", "Interval", "Cells", "Worst", "Mean", "Cells under 92%", "Width, easy cells")
    print_row("---", "---", *["--:"] * 5)
    for names, own in cells.groupby(["scores", "method"], sort=False):
        value, width = own["value"], f"{own['width'][own['easy']].mean():.2f}".replace("nan", "")
        print_row(*names, len(own), f"{value.min():.1%}", f"{value.mean():.1%}", (value < 0.92).sum(), width)
    print("\nOurs, under 92%:\n")
    for row in cells[(cells["method"] == "**eval-stats**") & (cells["value"] < 0.92)].sort_values("value").itertuples():
        print(f"- {row.scores} ({row.cell}): {row.value:.1%}")


def print_false_positives(cells):
    print()
    print_row("Scores", "Test", "Cells", "Worst", "Mean", "Cells over 7%")
    print_row("---", "---", *["--:"] * 4)
    for names, own in cells.groupby(["scores", "method"], sort=False):
        value = own["value"]
        print_row(*names, len(own), f"{value.max():.1%}", f"{value.mean():.1%}", (value > 0.07).sum())


if __name__ == "__main__":
    replications = int(sys.argv[1]) if sys.argv[1:] else 2000
    print_coverage(run(score_cell, SCORE_KINDS, replications))
    print_false_positives(run(pair_cell, PAIR_KINDS, replications))
