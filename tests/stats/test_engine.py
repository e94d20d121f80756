"""The batched engine against slow, literal versions of its formulas."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from statsmodels.stats.multitest import multipletests

from evalstats_core.stats.differences import Tango
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import Average, Clusters, mean_influence
from evalstats_core.stats.multiplicity import adjust_p
from evalstats_core.stats.resampling import SignFlip, Signs, flipped_t, step_down_max_t

seeds = st.integers(0, 10_000)


def matrix_cr2(scores, labels, design):
    """Bell and McCaffrey for the average of a regression's coefficients, from the N by N matrices."""
    bread = np.linalg.inv(design.T @ design)
    rest = np.eye(len(scores)) - design @ bread @ design.T
    rows = []
    for label in np.unique(labels):
        own = labels == label
        values, vectors = np.linalg.eigh(rest[np.ix_(own, own)])
        rows.append(bread.mean(0) @ design[own].T @ (vectors / np.sqrt(values) @ vectors.T) @ rest[own])
    gram = np.array(rows) @ np.array(rows).T
    return ((np.array(rows) @ scores) ** 2).sum(), np.trace(gram) ** 2 / (gram**2).sum()


@given(seeds)
def test_a_batch_with_gaps_equals_a_loop_over_the_matrix_formulas(seed):
    rng = np.random.default_rng(seed)
    labels, scores, present = rng.integers(0, 7, 40) ** 2 // 5, rng.normal(size=(4, 40)), rng.random((4, 40)) < 0.8
    found = estimate(mean_influence(np.where(present, scores, np.nan), Clusters.of(labels), present))
    for row, own in enumerate(present):
        expected = matrix_cr2(scores[row, own], labels[own], np.ones((own.sum(), 1)))
        assert (found.variance[row], found.df[row]) == pytest.approx(expected)
        assert found.value[row] == pytest.approx(scores[row, own].mean())


@pytest.mark.parametrize("shared", [True, False])
def test_an_average_of_strata_equals_the_matrix_formulas(shared):
    rng = np.random.default_rng(1)
    scores, labels = rng.normal(size=(2, 30)), np.sort(rng.integers(0, 6, 30))
    labels = np.stack([labels, labels if shared else labels + 6])
    strata = tuple(mean_influence(own[None], Clusters.of(where)) for own, where in zip(scores, labels, strict=True))
    found = estimate(Average(strata, np.full((2, 1), 0.5)))
    variance, df = matrix_cr2(scores.ravel(), labels.ravel(), np.repeat(np.eye(2), 30, axis=0))
    assert found.variance.item() == pytest.approx(variance)
    assert found.df.item() == pytest.approx(df) if shared else 0.5 * df < found.df.item() <= df + 1e-9
    assert found.n_clusters.item() == len(np.unique(labels))


def test_a_large_offset_does_not_pass_for_constant_scores():
    scores = np.random.default_rng(0).normal(size=(1, 50))
    plain, shifted = (estimate(mean_influence(own, Clusters.independent(50))) for own in (scores, scores + 1e8))
    assert shifted.variance == pytest.approx(plain.variance, rel=1e-5)


@pytest.mark.parametrize(("wins", "losses", "n"), [(12, 3, 50), (0, 0, 50), (6, 0, 50), (1, 9, 10), (75, 28, 320)])
def test_tango_equals_a_numerical_score_test(wins, losses, n):
    def statistic(null):
        def cost(loss_rate):
            rates = [loss_rate + null, loss_rate, 1 - 2 * loss_rate - null]
            return -stats.multinomial.logpmf([wins, losses, n - wins - losses], n, rates)

        limits = max(0, -null) + 1e-12, (1 - null) / 2 - 1e-12
        loss_rate = optimize.minimize_scalar(cost, bounds=limits, options={"xatol": 1e-12}).x
        return (wins - losses - n * null) / np.sqrt(n * (2 * loss_rate + null * (1 - null)))

    low, high = Tango(*np.array([[wins], [losses], [n]], dtype=float)).interval(0.05)
    assert [statistic(low.item()), statistic(high.item())] == pytest.approx([1.959964, -1.959964], abs=1e-4)


@pytest.mark.parametrize("size", [1, 2, 5, 40])
def test_adjustments_equal_statsmodels(size):
    p = np.random.default_rng(size).random(size).round(2) ** 3
    names = {"holm": "holm", "hochberg": "simes-hochberg", "hommel": "hommel", "bh": "fdr_bh", "by": "fdr_by"}
    for ours, theirs in names.items():
        with np.errstate(all="ignore"):
            assert adjust_p(p, ours) == pytest.approx(multipletests(p, method=theirs)[1])


def difference_of(terms):
    return Average.of(mean_influence(np.array([terms], dtype=float), Clusters.independent(len(terms))))


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=9))
def test_sign_flips_equal_counting_in_whole_numbers(hundredths):
    sums = np.array(list(itertools.product([-1, 1], repeat=len(hundredths)))) @ hundredths
    below, above = SignFlip(difference_of([0.61 + h / 100 - 0.61 for h in hundredths]), Signs.draw(9, 99, 0)).tails(0)
    assert (below.item(), above.item()) == pytest.approx(
        ((sums <= sum(hundredths)).mean(), (sums >= sum(hundredths)).mean())
    )


def test_sampled_sign_flips_are_near_scipys():
    terms = np.random.default_rng(0).normal(0.2, 1, 60)
    theirs = stats.permutation_test([terms], np.sum, permutation_type="samples", alternative="greater", random_state=0)
    assert SignFlip(difference_of(terms), Signs.draw(60, 9999, 0)).tails(0)[1].item() == pytest.approx(
        theirs.pvalue, abs=0.005
    )


def test_flipped_t_equals_flipping_the_data():
    scores, labels, signs = np.random.default_rng(0).normal(size=(1, 20)), np.arange(20) ** 2 // 60, Signs.draw(7, 8, 0)
    clusters = Clusters.of(labels)
    flipped = estimate(mean_influence(scores * (2.0 * np.unpackbits(signs.bits, axis=1).T - 1)[:, labels], clusters))
    assert flipped_t(Average.of(mean_influence(scores, clusters)), 0.0, 0, signs)[0, 1:] == pytest.approx(
        flipped.value / flipped.se
    )


def test_max_t_steps_down():
    statistics = np.array([[3.0, 1, 1, 3.5], [2.0, 2.5, 0, 0], [0.5, 0, 1, 0]])
    assert step_down_max_t(statistics).tolist() == [0.5, 0.5, 0.5]
    assert step_down_max_t(np.array([[4.0, 1, 1, 3.5], [2.0, 1.5, 0, 0]])).tolist() == [0.25, 0.25]
