import pandas as pd
import pytest

import evalstats_core as es
from known import REFERENCE

BATTLES = pd.read_csv(REFERENCE / "battles.csv")[["model_a", "model_b", "winner"]]
COUNTED = BATTLES.value_counts().reset_index()


def assert_as_the_battles(source, **options):
    pd.testing.assert_frame_equal(es.ratings(source, **options).ratings, es.ratings(BATTLES).ratings)


def test_counts_equal_their_battles():
    assert_as_the_battles(COUNTED)
    assert_as_the_battles(COUNTED.rename(columns={"count": "n"}), column="count=n")


def test_a_metric_is_picked():
    assert_as_the_battles(pd.concat([BATTLES.assign(metric="help"), BATTLES[:50].assign(metric="harm")]), metric="help")


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (COUNTED.rename(columns={"count": "n"}), "--column count=n"),
        (COUNTED.assign(count=0.5), "no whole number"),
        (COUNTED.assign(count=None), "no whole number"),
        (COUNTED.assign(count=1e9), "the limit"),
        (COUNTED.assign(count=0), "no battle left"),
        (BATTLES.assign(model_a=BATTLES["model_a"].str.upper()), "differ only in spelling"),
        (BATTLES.assign(metric=BATTLES.index % 2), "--metric 0"),
    ],
)
def test_what_could_be_misread_is_refused(frame, message):
    with pytest.raises(es.InputError, match=message):
        es.ratings(frame)


@pytest.mark.parametrize("n_copied", [len(BATTLES), 100])
def test_a_copy_of_a_table_does_not_count_twice(tmp_path, n_copied):
    BATTLES.to_csv(tmp_path / "battles.csv", index=False)
    BATTLES[:n_copied].to_parquet(tmp_path / "battles.parquet")
    with pytest.raises(es.InputError, match=f"start with the same {n_copied} battles"):
        es.ratings(tmp_path)


def test_sorted_tables_are_copies_only_if_they_are_equal():
    def sorted_battles(wins, losses):
        return pd.DataFrame({"model_a": "new", "model_b": "old", "winner": ["new"] * wins + ["old"] * losses})

    assert es.ratings(sorted_battles(58, 42), sorted_battles(58, 10)).n_games == 168
    with pytest.raises(es.InputError, match="same 100 battles"):
        es.ratings(sorted_battles(58, 42), sorted_battles(58, 42))


def test_the_options_of_other_formats_do_no_harm():
    assert_as_the_battles([BATTLES[:400], BATTLES[400:]], split="test", audit=True)
