"""promptfoo and HumanEval fixtures come from real runs. The other files are made here, to each format's shape."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

import evalstats_core as es
from loaded import cells, said

FIXTURES = Path(__file__).parent / "fixtures"
PROMPTFOO = FIXTURES / "promptfoo"


def estimates(*sources, **options):
    return {(row.model, row.metric): row.estimate for row in es.score(*sources, **options).to_frame().itertuples()}


def promptfoo_log():
    return json.loads(gzip.decompress((PROMPTFOO / "results.json.gz").read_bytes()))


@pytest.mark.parametrize("name", ["", "results.json.gz", "results.jsonl.gz"])
def test_promptfoo_repeats_are_epochs_and_errors_are_missing(name):
    rows = es.score(PROMPTFOO / name, metric="pass").to_frame().set_index("model")
    assert rows[["estimate", "n_items", "n_missing"]].T.to_dict("list") == {
        "echo[long]": [0, 4, 0],
        "echo[short]": [0.5, 4, 0],
        "flaky[long]": [0, 3, 2],
        "flaky[short]": [pytest.approx(1 / 3), 3, 2],
    }


def test_promptfoo_agrees_with_its_own_totals_when_errors_count_as_zero():
    ours = estimates(PROMPTFOO, missing="worst")
    for column in promptfoo_log()["results"]["prompts"]:
        model, totals = f"{column['provider']}[{column['label']}]", column["metrics"]
        assert ours[model, "pass"] == totals["testPassCount"] / 8
        assert ours[model, "score"] == totals["score"] / 8
        assert ours[model, "named"] == totals["namedScores"]["named"] / 8


def test_promptfoo_fields_and_csv():
    assert set(es.load(PROMPTFOO, cluster="region").frame["cluster"]) == {"west", "east", "north"}
    assert es.load(PROMPTFOO, cluster="vars.country").frame["cluster"].nunique() == 4
    assert es.load(PROMPTFOO).notes == ()
    with pytest.raises(es.InputError, match=r"-o results\.json"):
        es.load(PROMPTFOO / "results.csv")


def test_promptfoo_results_are_never_read_as_a_plain_table(write):
    results = promptfoo_log()["results"]["results"]
    assert estimates(write("listed.json", results)) == estimates(PROMPTFOO)
    with pytest.raises(es.InputError, match="damaged"):
        es.load(write("fenced.json", f"```json\n{json.dumps(results)}\n```"))


def test_an_edited_prompt_is_another_model(write):
    log = promptfoo_log() | {"evalId": "later"}
    log["results"]["prompts"][0]["raw"] = "Say {{city}}"
    models = es.load(PROMPTFOO, write("later.json", log)).models
    assert sum(model.startswith("echo[long]") for model in models) == 2


def test_a_failed_grader_is_no_verdict():
    loaded = es.load(PROMPTFOO.with_name("promptfoo_grader") / "results.json.gz", metric="pass")
    assert loaded.frame["reason"].dropna().tolist() == ["invalid judge verdict"]
    assert sorted(loaded.frame["score"].dropna()) == [0, 1, 1]


def helm_entry(item, split, trial=0, perturbation=None, **means):
    stats = [{"name": {"name": name, "split": split}, "count": 1, "mean": mean} for name, mean in means.items()]
    entry = {"instance_id": item, "train_trial_index": trial, "stats": stats}
    return entry | ({"perturbation": {"name": perturbation}} if perturbation else {})


@pytest.fixture
def helm(write):
    adapter = {"model": "org/m", "method": "generation"}
    write("run/run_spec.json", {"name": "qa:model=org_m", "scenario_spec": {"args": {}}, "adapter_spec": adapter})
    write("run/stats.json", [{"name": {"name": "f1_score", "split": "test"}, "sum_squared": 0, "mean": 0.5}])
    write("run/display_predictions.json", [{"instance_id": "a", "train_trial_index": 0, "stats": {"f1": 1}}])
    entries = [
        helm_entry("a", "test", exact_match=1, f1_score=1, num_bytes=9),
        helm_entry("a", "test", num_bytes=9),
        helm_entry("a", "test", 1, exact_match=0, f1_score=0.5),
        helm_entry("a", "test", perturbation="typos", exact_match=0, f1_score=0),
        helm_entry("b", "test", exact_match=0, f1_score=0.25),
        helm_entry("c", "valid", exact_match=1, f1_score=1),
    ]
    return write("run/per_instance_stats.json", entries).parent


def test_helm_reads_the_test_split_unperturbed(helm):
    assert estimates(helm) == {("org/m", "f1_score"): 0.5, ("org/m", "exact_match"): 0.25}
    assert estimates(*helm.iterdir()) == estimates(helm)
    loaded = es.load(helm)
    assert next(iter(loaded.metrics["qa"])) == "f1_score"
    assert loaded.runs[0].reported["f1_score"].value == 0.5
    assert "not on valid" in said(loaded)
    assert "perturbed copies of 1 item" in said(loaded)


def test_helm_other_splits_and_statistics(helm):
    assert estimates(helm, split="valid")["org/m", "f1_score"] == 1
    assert estimates(helm, split="all")["org/m", "f1_score"] == pytest.approx(2 / 3)
    assert estimates(helm, metric="num_bytes") == {("org/m", "num_bytes"): 9}
    with pytest.raises(es.InputError, match="no split 'dev'"):
        es.load(helm, split="dev")


IDS = [f"org__repo{n % 2}-{n}" for n in range(8)]
SWEBENCH = {
    "total_instances": 8,
    "submitted_ids": [*IDS[:5], "other__dataset-1"],
    "resolved_ids": IDS[:2],
    "unresolved_ids": IDS[2:3],
    "empty_patch_ids": IDS[3:4],
    "error_ids": IDS[4:5],
    "incomplete_ids": IDS[5:],
}


def test_swebench_scores_what_was_submitted(write):
    path = write("agent.run1.json", SWEBENCH)
    assert estimates(path) == {("agent.run1", "resolved"): 2 / 5}
    assert "of 8. On all of them, as the leaderboard counts, it has 25.0%" in said(es.load(path))
    assert estimates(path, instances="all") == {("agent.run1", "resolved"): 2 / 8}
    assert set(es.load(path, cluster="repo").frame["cluster"]) == {"org/repo0", "org/repo1"}


@pytest.mark.parametrize(
    "listed",
    [
        "\n".join(IDS),
        "instance_id\r\n" + "\r\n".join(IDS),
        IDS,
        pd.DataFrame({"instance_id": IDS, "x": 1}).to_parquet(),
    ],
    ids=["lines", "column", "json", "dataset"],
)
def test_a_submission_needs_the_full_list(listed, write):
    path = write("agent/results/results.json", {"no_generation": IDS[7:], "no_logs": [], "resolved": IDS[:2]})
    with pytest.raises(es.InputError, match="--instances FILE"):
        es.load(path)
    assert estimates(path, instances=write("ids", listed)) == {("agent", "resolved"): 2 / 8}


@pytest.mark.parametrize(("reduce", "printed"), [("mean", 0.5), ("pass@2", 2 / 3)])
def test_humaneval_agrees_with_what_it_printed(reduce, printed):
    rows = es.score(FIXTURES / "humaneval", reduce=reduce).to_frame()
    assert rows[["model", "task", "n_items"]].to_numpy().tolist() == [["samples", "Sums", 3]]
    assert rows["estimate"][0] == pytest.approx(printed)


@pytest.mark.parametrize("is_legacy", [False, True])
def test_evalplus_needs_both_suites_to_pass(is_legacy, write):
    good = "success" if is_legacy else "pass"
    statuses = {"Mbpp/1": [(good, good), (good, "fail")], "Mbpp/2": [("timeout", good), (good, "fail")]}
    problems = {
        problem: {"nfiles": 2, "base": [[b, []] for b, _ in own], "plus": [[p, []] for _, p in own]}
        if is_legacy
        else [{"base_status": base, "plus_status": plus} for base, plus in own]
        for problem, own in statuses.items()
    }
    assert estimates(write("m_eval_results.json", {"eval": problems})) == {("m", "plus"): 0.25, ("m", "base"): 0.75}


def eee_record(model, item, metric, score, content=None, **more):
    return {
        "schema_version": "0.3.0",
        "evaluation_id": f"qa/{model}/1",
        "model_id": model,
        "evaluation_name": "qa",
        "evaluation_result_id": f"qa.{metric}",
        "sample_id": item,
        "sample_hash": content or item,
        "interaction_type": "single_turn",
        "input": {"raw": "?", "reference": ["!"]},
        "output": {"raw": ["!"]},
        "answer_attribution": [],
        "evaluation": {"score": score, "is_correct": score == 1},
    } | more


def test_every_eval_ever(write, tmp_path):
    rows = [("a", "acc", 1), ("a", "acc", 0), ("a", "wer", 0.2), ("b", "acc", 1), ("b", "wer", 0.4)]
    write("x_samples.jsonl", [*(eee_record("x", *row) for row in rows), eee_record("x", "c", "acc", 0, error="late")])
    result = {"evaluation_name": "qa", "evaluation_result_id": "qa.wer", "metric_config": {"lower_is_better": True}}
    results = [result | {"score_details": {"score": 0.3}}]
    aggregate = write("x.json", {"schema_version": "0.3.0", "evaluation_id": "qa/x/1", "evaluation_results": results})

    assert estimates(tmp_path) == estimates(aggregate) == pytest.approx({("x", "wer"): 0.3, ("x", "acc"): 0.75})
    assert not es.load(tmp_path).metrics["qa"]["wer"].higher_is_better


def test_every_eval_ever_pairs_on_the_hash(write):
    records = [eee_record("x", "1", "acc", 1, "why"), eee_record("y", "9", "acc", 0, "why")]
    assert cells(write("s.jsonl", records)) == {("x", "1"): 1, ("y", "1"): 0}


def test_metadata_gives_clusters_to_a_log(write):
    facts = write("facts.csv", "task_id,cluster\nSums/0,easy\nSums/1,easy\nSums/2,hard\n")
    assert es.score(FIXTURES / "humaneval", metadata=facts).to_frame()["n_clusters"].tolist() == [2]


def test_a_loose_table_among_logs_is_left_out_with_a_note(write, tmp_path):
    write("agent.json", SWEBENCH)
    loose = write("similarity.csv", "id,score\n1,3.5\n2,4\n")
    assert es.load(tmp_path).models == ("agent",)
    assert "similarity.csv" in said(es.load(tmp_path), "passed-over")
    assert es.load(tmp_path, loose).models == ("agent", "similarity")
