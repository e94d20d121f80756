import json

import pytest

import evalstats_core as es
from known import LOGS, only, said

MADE = LOGS / "openai_evals"


@pytest.mark.parametrize(
    ("name", "estimate", "n_items", "n_missing"),
    [("match_a", 0.575, 40, 0), ("fuzzy_a", 0.575, 40, 0), ("modelgraded_invalid", 27 / 33, 33, 7)],
)
def test_scores(name, estimate, n_items, n_missing):
    row = es.score(MADE / f"{name}.jsonl").scores.iloc[0]
    assert row[["estimate", "n_items", "n_missing"]].tolist() == pytest.approx([estimate, n_items, n_missing])


def test_invalid_verdicts_as_worst_give_the_harnesss_figure():
    result = es.score(MADE / "modelgraded_invalid.jsonl", missing="worst")
    assert (only(result.scores)["estimate"], said(result, "harness-differs")) == (0.675, "")


def test_a_run_without_a_final_report():
    with pytest.raises(es.InputError, match="final_report"):
        es.load(MADE / "match_crashed.jsonl")
    assert only(es.score(MADE / "match_crashed.jsonl", allow_incomplete=True).scores)["n_items"] == 34


def test_a_seed_that_reorders_the_items():
    table = es.load({"a": MADE / "solver_seed1.jsonl", "b": MADE / "solver_seed2.jsonl"})
    assert "39 items changed id" in said(table, "paired-on-content")
    assert only(es.compare(table).comparisons)["n_items"] == 40


def write_log(path, report, events):
    spec = {"model_name": "old-model", "eval_name": "e.dev.v0", "run_config": {}}
    lines = [{"spec": spec}, {"final_report": report}]
    lines += [{"sample_id": f"e.dev.{item}", "type": kind, "data": data} for item, kind, data in events]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_the_2023_shape(tmp_path):
    log = write_log(
        tmp_path / "run.log", {"score/tone": 2 / 3}, [(n, "metrics", {"tone": c}) for n, c in enumerate("YNY")]
    )
    result = es.score(log, map=["Y=1", "N=0"])
    assert (result.models, only(result.scores)["estimate"], result.notes) == (("old-model",), 2 / 3, ())


@pytest.mark.parametrize(("report", "estimates"), [({"accuracy": 0.5}, [0.5]), ({"gain": 1}, [0, 1])])
def test_repeated_matches_are_epochs_only_if_the_report_pools_them(tmp_path, report, estimates):
    events = [(n, "match", {"correct": correct}) for n in range(3) for correct in (False, True)]
    rows = es.score(write_log(tmp_path / "run", report, events)).scores
    assert (rows["estimate"].tolist(), set(rows["n_items"])) == (estimates, {3})


@pytest.mark.parametrize("name", ["match_a", "modelgraded_invalid"])
def test_a_log_cut_after_its_final_report(tmp_path, name):
    (tmp_path / "cut.jsonl").write_bytes(b"\n".join((MADE / f"{name}.jsonl").read_bytes().split(b"\n")[:30]))
    with pytest.raises(es.InputError, match="cut short"):
        es.load(tmp_path)
