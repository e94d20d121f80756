"""What must hold for any table."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalstats_core as es

SCALES = {
    "binary": lambda rng, n: rng.random(n) < rng.choice([0.5, 0.9, 1]),
    "fraction": lambda rng, n: rng.random(n),
    "rating": lambda rng, n: rng.integers(1, 6, n),
}


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    levels = [["a", "=b", "NA"][: draw(st.integers(2, 3))], ["x", "y"][: draw(st.integers(1, 2))]]
    levels += [[f"{item:03}" for item in range(draw(st.integers(6, 25)))], range(draw(st.integers(1, 3)))]
    frame = pd.MultiIndex.from_product(levels, names=["model", "task", "item", "epoch"]).to_frame(index=False)
    frame["score"] = SCALES[draw(st.sampled_from(list(SCALES)))](rng, len(frame)).astype(float)
    if draw(st.booleans()):
        frame["cluster"] = frame["item"].astype(int) ** 2 % 7
    if draw(st.booleans()):
        frame.loc[rng.random(len(frame)) < 0.05, "score"] = np.nan
    return frame


@given(tables())
def test_the_order_of_rows_and_inputs_never_matters(frame):
    shuffled = frame.sample(frac=1, random_state=0)
    halves = [shuffled[shuffled["model"] != "a"], shuffled[shuffled["model"] == "a"]]
    assert es.report(*halves).render("json") == es.report(frame).render("json")


@given(tables(), st.sampled_from(["auto", "cr1", "cr2"]))
def test_swapping_two_models_flips_the_sign(frame, method):
    one, other = (es.compare(frame, model=["a", "=b"], baseline=name, method=method).to_frame() for name in ("a", "=b"))
    np.testing.assert_allclose(
        one[["estimate", "ci_low", "ci_high"]], -other[["estimate", "ci_high", "ci_low"]], atol=1e-12
    )
    np.testing.assert_allclose(one[["se", "p"]], other[["se", "p"]], atol=1e-12)
    assert one["verdict"].tolist() == other["verdict"].replace({"better": "worse", "worse": "better"}).tolist()


@given(tables(), st.sampled_from([0.5, 0.8, 0.95]), st.sampled_from(["auto", "cr2"]))
def test_interval_and_p_value_agree(frame, confidence, method):
    rows = es.compare(frame, confidence=confidence, method=method).to_frame().dropna(subset="ci_low")
    assert ((rows["ci_low"] > 0) | (rows["ci_high"] < 0)).tolist() == (rows["p"] < 1 - confidence).tolist()


@given(tables())
def test_all_pairs_at_once_equal_each_pair_alone(frame):
    names = ["estimate", "se", "df", "ci_low", "ci_high", "p", "n_items"]
    for (model, baseline), rows in es.compare(frame).to_frame().groupby(["model", "baseline"]):
        alone = es.compare(frame, model=[model, baseline], baseline=baseline).to_frame()
        np.testing.assert_allclose(rows[names], alone[names], atol=1e-12)


@given(tables())
def test_default_intervals_have_width_and_stay_in_range(frame):
    result = es.report(frame, range="0:5" if frame["score"].max() > 1 else None)
    top = 5 if frame["score"].max() > 1 else 1
    for rows, least in ((result.scores, 0), (result.comparisons, -top)):
        assert (rows["ci_low"] < rows["ci_high"]).all()
        assert (rows["ci_low"] <= rows["estimate"] + 1e-12).all()
        assert (rows["estimate"] <= rows["ci_high"] + 1e-12).all()
        assert least <= rows["ci_low"].min() < rows["ci_high"].max() <= top
    json.loads(result.render("json"), parse_constant=pytest.fail)


@settings(max_examples=20)
@given(tables(), st.sampled_from(["csv", "tsv", "jsonl", "parquet"]))
def test_convert_then_report_changes_nothing(tmp_path, frame, kind):
    es.load(frame).save(tmp_path / f"table.{kind}")
    assert es.report(tmp_path / f"table.{kind}").render("json") == es.report(frame).render("json")
