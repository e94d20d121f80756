"""Metrics that are no means, against scikit-learn, sacrebleu and a bootstrap of the real metric."""

from functools import partial

import numpy as np
import pytest
import sacrebleu
from sklearn import metrics

import evalstats_core as es
from known import only
from medians import SCALES, simulate
from tables import coverage

WORDS = np.array(["the", "a", "cat", "dog", "sat", "ran", "on", "under", "mat", "tree", "red", "old", "big"])


def likelihoods(rng, n, skill):
    lengths = np.random.default_rng(n).integers(5, 200, n)
    return list(zip((-lengths * rng.gamma(20, 0.1 / skill, n)).tolist(), lengths.tolist(), strict=True))


def labels(rng, n, skill):
    gold = (np.random.default_rng(n).random(n) < 0.3).astype(int)
    return np.column_stack([gold, np.where(rng.random(n) < skill, gold, 1 - gold)]).tolist()


def sentences(rng, n, skill):
    rng = np.random.default_rng(n)
    references = [rng.choice(WORDS, rng.integers(5, 12)) for _ in range(n)]
    outputs = [np.where(rng.random(len(r)) < skill, r, "oops")[: rng.integers(4, 12)] for r in references]
    return [(" ".join(reference), " ".join(output)) for reference, output in zip(references, outputs, strict=True)]


def checks(rng, n, skill):
    return [(rng.random(k) < skill).tolist() for k in np.random.default_rng(n).integers(1, 4, n)]


def ratings(rng, n, skill):
    gold = np.random.default_rng(n).normal(3, 1, n)
    return np.column_stack([gold + rng.normal(0, 5 * (1 - skill), n), gold]).tolist()


def corpus(function):
    return lambda rows: function([output for _, output in rows], [[reference for reference, _ in rows]]).score


def ratio(rows):
    return np.divide(*np.sum(rows, axis=0))


CUSTOM = "def aggregate(items): ..."
KINDS = {
    "word_perplexity": (likelihoods, None, lambda rows: np.exp(-ratio(rows))),
    "bits_per_byte": (likelihoods, None, lambda rows: -ratio(rows) / np.log(2)),
    "perplexity": (lambda *given: [a / b for a, b in likelihoods(*given)], None, lambda rows: np.exp(-np.mean(rows))),
    "inst_level": (checks, CUSTOM, lambda rows: np.concatenate(rows).mean()),
    "f1": (labels, None, lambda rows: metrics.f1_score(*np.transpose(rows))),
    "mcc": (labels, None, lambda rows: metrics.matthews_corrcoef(*np.transpose(rows))),
    "macro": (labels, CUSTOM, lambda rows: metrics.f1_score(*np.transpose(rows), average="macro")),
    "bleu": (sentences, None, corpus(sacrebleu.corpus_bleu)),
    "chrf": (sentences, None, corpus(sacrebleu.corpus_chrf)),
    "chrf++": (sentences, None, corpus(partial(sacrebleu.corpus_chrf, word_order=2))),
    "micro": (labels, CUSTOM, lambda rows: metrics.f1_score(*np.transpose(rows), average="micro")),
    "pearson": (ratings, CUSTOM, lambda rows: np.corrcoef(np.transpose(rows))[0, 1]),
    "ter": (sentences, None, corpus(sacrebleu.corpus_ter)),
}


def harness_output(name, rows):
    """As lm-eval's simple_evaluate returns it."""
    return {
        "results": {"t": {f"{name},none": float(KINDS[name][2](rows))}},
        "configs": {"t": {"metric_list": [{"metric": name, "aggregation": KINDS[name][1]}]}},
        "samples": {"t": [{"doc_id": n, "doc": {"n": n}, name: row} for n, row in enumerate(rows)]},
    }


@pytest.mark.parametrize("name", KINDS)
def test_a_difference_is_exact_on_the_shared_items(name):
    make, _, theirs = KINDS[name]
    new, old = (make(np.random.default_rng(seed), 60, skill) for seed, skill in ((1, 0.9), (2, 0.7)))
    row = only(
        es.compare(
            {"new": harness_output(name, new), "old": harness_output(name, old[:45])}, baseline="old"
        ).comparisons
    )
    assert (row["estimate"], row["n_items"]) == (pytest.approx(theirs(new[:45]) - theirs(old[:45])), 45)


@pytest.mark.parametrize("name", KINDS)
def test_errors_agree_with_a_bootstrap(name):
    rng, (make, _, theirs) = np.random.default_rng(0), KINDS[name]
    n = 40 if make is sentences else 120
    new, old = make(rng, n, 0.85), make(rng, n, 0.75)
    result = es.report({"new": harness_output(name, new), "old": harness_output(name, old)})
    draws = np.array(
        [[theirs([rows[i] for i in pick]) for rows in (new, old)] for pick in rng.integers(0, n, (120, n))]
    )
    assert only(result.scores, model="new")["se"] == pytest.approx(draws[:, 0].std(), rel=0.2)
    assert only(result.comparisons)["se"] == pytest.approx(np.subtract(*draws.T).std(), rel=0.2)


@pytest.mark.parametrize("name", [name for name in KINDS if name not in ("chrf", "chrf++", "ter")])
def test_coverage_and_size(name):
    """Each model is a fresh sample of items from one population, so all true differences are 0."""
    rng, (make, _, theirs) = np.random.default_rng(0), KINDS[name]
    population = make(rng, 3000, 0.85)
    samples = {f"m{m}": harness_output(name, [population[i] for i in rng.integers(0, 3000, 50)]) for m in range(100)}
    result = es.report(samples)
    assert coverage(result.scores, theirs(population)) >= 0.9
    assert coverage(result.comparisons, 0) >= 0.92


def test_a_perfect_model_does_not_decide_the_statistic():
    perfect, flawed = (labels(np.random.default_rng(0), 60, skill) for skill in (1, 0.7))
    outputs = {"a": harness_output("macro", perfect), "b": harness_output("macro", flawed)}
    for average in ("weighted", "binary"):
        outputs["b"]["results"]["t"]["macro,none"] = figure = metrics.f1_score(*np.transpose(flawed), average=average)
        assert es.score(outputs).scores["estimate"].tolist() == pytest.approx([1, figure])


def median_output(scores):
    return {
        "results": {"t": {"score,none": sorted(scores)[len(scores) // 2]}},
        "configs": {"t": {"metric_list": [{"metric": "score", "aggregation": "median"}]}},
        "samples": {"t": [{"doc_id": n, "doc": {"n": n}, "score": score} for n, score in enumerate(scores)]},
    }


def test_medians_decide_though_the_means_say_otherwise(tmp_path):
    rng = np.random.default_rng(0)
    steady, spiky = rng.normal(5, 1, 100), np.where(np.arange(100) < 20, 90, rng.normal(3, 1, 100))
    logs = {"steady": median_output(steady.tolist()), "spiky": median_output(spiky.tolist())}
    result = es.report(logs, baseline="spiky")
    row = only(result.comparisons)
    assert row["estimate"] == pytest.approx(np.sort(steady)[50] - np.sort(spiky)[50])
    assert row["verdict"] == "better"
    assert coverage(result.scores[result.scores["model"] == "steady"], 5) == 1
    result.table.save(tmp_path / "table.csv")
    assert only(es.compare(tmp_path / "table.csv", baseline="spiky").comparisons)["p"] == pytest.approx(row["p"])


def test_one_item_that_tips_a_median_of_tied_scores_is_no_win():
    first, second = [3.0] * 100 + [4.0] * 100, [3.0] * 101 + [4.0] * 99
    row = only(es.compare({"a": median_output(first), "b": median_output(second)}, baseline="b").comparisons)
    assert row["estimate"] == 1
    assert row["ci_low"] < 0


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(("n_items", "cluster_size", "correlation"), [(30, 1, 0.0), (200, 10, 0.98)])
def test_a_medians_coverage_and_size(scale, n_items, cluster_size, correlation):
    covered, false_wins = simulate(scale, n_items, cluster_size, correlation, repeats=150)
    assert covered >= 0.93
    assert false_wins <= 0.05
