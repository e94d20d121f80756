import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

import evalstats_core as es
from evalstats_core.stats.ranks import ranks_of
from known import EXAMPLES, REFERENCE
from simulations.leaderboards import LAYOUTS, rank_coverage, scores

SPREAD = scores(np.random.default_rng(0), [1] * 300, np.linspace(0.85, 0.4, 10))


@given(st.lists(st.lists(st.integers(-3, 3), min_size=3, max_size=3), min_size=1, max_size=9))
def test_ranks_equal_scipys(values):
    gains = np.array(values) / 10
    assert (ranks_of(gains) == rankdata(-gains, "min", axis=0)).all()


def test_intervals_count_the_reports_verdicts():
    rows, tests = es.rank(SPREAD).ranks.set_index("model"), es.compare(SPREAD).comparisons.query("verdict == 'better'")
    assert 0 < len(tests) < 45
    for model, row in rows.iterrows():
        assert row["rank_low"] == 1 + (tests["baseline"] == model).sum()
        assert row["rank_high"] == 10 - (tests["model"] == model).sum()
        assert row["could_be_best"] == (model not in set(tests["baseline"]))


def test_marginal_intervals_are_narrower():
    joint, alone = (es.rank(SPREAD, marginal=marginal).ranks for marginal in (False, True))
    assert (alone["rank_high"] - alone["rank_low"]).sum() < (joint["rank_high"] - joint["rank_low"]).sum()
    assert alone["rank"].between(alone["rank_low"], alone["rank_high"]).all()


def test_lower_can_be_better():
    usual, reversed_ = (es.rank(SPREAD, lower_is_better=lower).ranks.set_index("model") for lower in ((), "all"))
    assert (reversed_["rank_low"] == 11 - usual["rank_high"][reversed_.index]).all()
    assert reversed_["rank"]["9"] == 1


def test_a_model_with_only_easy_items_neither_wins_nor_shrinks_the_data():
    easy = SPREAD.groupby("item")["score"].transform("mean") > 0.7
    partial = SPREAD[easy & (SPREAD["model"] == 5)].assign(model="partial")
    result = es.rank(pd.concat([SPREAD, partial]))
    rows = result.ranks.set_index("model")
    assert rows["estimate"].idxmax() == "partial"
    assert rows.loc["partial", "rank"] > 1
    assert (rows["n_items"].drop("partial") == 300).all()
    assert "lacks-items" in [note.code for note in result.notes]


def test_equal_models_share_a_rank_and_the_resamples_won():
    same = [1, 1, 0, 1] * 20
    rows = es.rank({"a": same, "b": same, "c": [0, 0, 0, 1] * 20}, bootstrap_ranks=True).ranks
    assert rows[["rank", "tie_group", "share_won"]].to_numpy().tolist() == [[1, 1, 0.5], [1, 1, 0.5], [3, 2, 0]]


def test_each_task_and_the_suite_are_ranked(cli):
    rows = cli("rank", REFERENCE / "suite.csv", "--format", "json").json["ranks"]
    assert [row["level"] for row in rows] == ["suite"] * 2 + ["task"] * 12


def test_one_model_is_an_error():
    with pytest.raises(es.InputError, match="two models"):
        es.rank([1, 0, 1])


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_every_format_says_what_bootstrap_ranks_are(cli, format):
    said = " ".join(cli("rank", EXAMPLES / "logs" / "lm_eval", "--bootstrap-ranks", "--format", format).out.split())
    assert "not the probability of being best" in said


def test_intervals_cover_near_ties_where_bootstrap_ranks_do_not():
    found = rank_coverage(LAYOUTS["30 clusters of 10"], 0.001, 30)
    assert found["all ranks"] > 93
    assert found["bootstrap, all ranks"] < 60
