"""Tables that an earlier release wrote. Never write the files in format_1 again."""

from pathlib import Path

import pandas as pd
import pytest

import evalstats_core as es
from known import LOGS

FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_format_1_opens_whole(name):
    logs = es.score(LOGS / "lm_eval/metrics", task=["t_f1mcc", "t_rolling", "t_nan"], model="strong")
    pd.testing.assert_frame_equal(es.score(FORMAT_1 / name).scores, logs.scores)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('""format"": 1', '""format"": 3'), "newer eval-stats"),
        (lambda text: text.replace('""run""', '""rnu""'), "damaged"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(tmp_path, change, message):
    (tmp_path / "table.csv").write_text(change((FORMAT_1 / "table.csv").read_text()))
    with pytest.raises(es.InputError, match=message):
        es.load(tmp_path / "table.csv")
