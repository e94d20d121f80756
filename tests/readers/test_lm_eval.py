import json
import shutil

import numpy as np
import pytest

import evalstats_core as es
from known import LOGS, only, said

MADE = LOGS / "lm_eval"


def results_of(folder):
    return [json.loads(path.read_text()) for path in sorted((MADE / folder).rglob("results*.json"))]


@pytest.mark.parametrize(
    ("folder", "left_out"),
    [
        ("metrics", {"t_median acc", "t_squad exact", "t_nan m_inf"}),
        ("v0.4.0", set()),
        ("v0.4.3", {"t_nan m_inf"}),
        ("group_nested", set()),
        ("key_collision", set()),
    ],
)
def test_every_figure_equals_the_harnesss_or_is_left_out_with_a_note(folder, left_out):
    result = es.score(MADE / folder)
    ours = result.scores.set_index(["model", "task", "metric"])["estimate"].to_dict()
    absent = set()
    for results in results_of(folder):
        for task, figures in results["results"].items():
            for key in (key for key in figures if "," in key and "_stderr" not in key):
                where = results.get("model_name", "org/weak"), task, key.removesuffix(",none")
                if where not in ours:
                    absent.add(" ".join(where[1:]))
                elif not np.isnan(float(figures[key])):
                    assert ours[where] == pytest.approx(float(figures[key]), rel=1e-6)
    assert absent == left_out
    assert all(f"{name.split()[1]} in {name.split()[0]}" in said(result, "metric-left-out") for name in left_out)


def test_only_the_outermost_group_is_compared():
    assert es.compare(MADE / "group_nested").comparisons["task"].tolist() == ["g_nested"]
    assert len(es.compare(MADE / "group_nested", subtasks=True).comparisons) == 5
    assert es.score(MADE / "group_nested", task="g_inner").table.tasks == ("s_a", "s_b")


def test_an_unweighted_groups_error_fits_its_weights():
    rows = es.score(MADE / "group_nested", model="strong").scores.set_index("task")["se"]
    assert rows["g_nested"] == pytest.approx(np.linalg.norm(rows[["s_a", "s_b", "s_c"]]) / 3)


def test_a_damaged_subtask_costs_only_itself_and_its_groups(tmp_path):
    shutil.copytree(MADE / "group_nested", tmp_path, dirs_exist_ok=True)
    victim = next(tmp_path.glob("org__weak/samples_s_c*"))
    victim.write_bytes(victim.read_bytes()[:9000])
    result = es.report(tmp_path)
    assert result.comparisons["task"].tolist() == ["g_inner"]
    assert "of 64 items" in said(result, "incomplete")
    assert only(es.score(tmp_path, allow_incomplete=True).scores, task="s_c", model="org/weak")["n_items"] < 64


def test_the_primary_metric_is_the_first_declared():
    assert es.compare(MADE / "json_path").comparisons["metric"].tolist() == ["acc"]
    assert es.compare(MADE / "json_path", metric="all").comparisons["metric"].tolist() == ["acc", "acc_norm"]
    assert len(es.compare(MADE / "metrics", task="t_filters", metric="exact_match").comparisons) == 2


@pytest.mark.parametrize(
    ("folder", "models"),
    [
        ("same_name", ("org/lora", "org/weak[revision=step1000,skill=0.4]", "org/weak[revision=step9000,skill=0.9]")),
        ("no_model_name", ("toy[skill=0.1]", "toy[skill=0.9]")),
        ("fewshot", ("org/weak[fewshot=0]", "org/weak[fewshot=2]")),
        ("reruns", ("org/weak",)),
        ("api_dump", ("DummyLM",)),
    ],
)
def test_labels(folder, models):
    assert es.load(MADE / folder).models == models


def test_a_model_keeps_its_label_on_tasks_without_variants():
    table = es.load(MADE / "fewshot", MADE / "v0.4.3/org__weak")
    assert table.models == ("org/weak[fewshot=0]", "org/weak[fewshot=2]")
    assert "fewshot (0 vs 2)" in said(es.report(MADE / "fewshot"), "settings-differ")


def test_reruns():
    assert only(es.score(MADE / "reruns", metric="acc").scores)[["estimate", "n_items"]].tolist() == [0.525, 40]
    assert len(es.load(MADE / "reruns", runs="all").models) == 4
    pooled = es.load(MADE / "reruns", runs="pool")
    assert only(es.score(pooled, metric="acc").scores)["n_items"] == 40
    assert pooled.frame["epoch"].max() < 4


def test_mislabelled_ids_pair_on_content():
    row = only(es.compare(f"a={MADE}/samples_sorted", f"b={MADE}/samples_unsorted").comparisons)
    assert (row["n_items"], row["se"]) == (3, 0)


def test_versions_without_hashes_pair_with_those_that_have_them():
    assert (
        only(es.compare({"old": MADE / "v0.4.0", "new": MADE / "v0.4.3/org__weak"}, task="t_mc").comparisons)["n_items"]
        == 40
    )


def test_repeated_documents_stay_separate_items():
    assert only(es.compare(MADE / "metrics", task="t_dupdocs").comparisons)["n_items"] == 12


def test_a_samples_file_finds_its_results():
    assert es.load(next((MADE / "metrics/org__weak").glob("samples_t_mc_*"))).tasks == ("t_mc",)
    assert "overwritten" in said(es.score(MADE / "v0.4.2_overwritten"), "unreadable")


@pytest.mark.parametrize(
    ("task", "field", "n_clusters"),
    [("drop", "passage", 10), ("hellaswag", "source_id", 10), ("mmlu_x", "subject", 40)],
)
def test_well_known_clusters(task, field, n_clusters):
    dump = json.loads((MADE / "api_dump/dump_with_samples.json").read_text().replace("t_mc", task))
    for row in dump["samples"][task]:
        row["doc"] = {field: f"group {row['doc_id'] // 4}"}
    assert only(es.score(dump, metric="acc").scores)["n_clusters"] == n_clusters


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("no_samples", "--log_samples"),
        ("predict_only", "--predict_only"),
        ("surrogate_truncated", "12 of 60"),
        ("v0.3_master", "lm-eval 0.3"),
    ],
)
def test_refusals(folder, message):
    with pytest.raises(es.InputError, match=message):
        es.load(MADE / folder)


def test_no_key_is_kept(tmp_path):
    es.load(MADE / "args_leak").save(tmp_path / "table.jsonl")
    assert "FAKE-NOT-A-KEY" not in (tmp_path / "table.jsonl").read_text()


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("folder", ["lm_eval/metrics", "lm_eval/group_nested", "inspect", "openai_evals"])
def test_a_converted_table_gives_the_same_report(tmp_path, folder, kind):
    es.load(LOGS / folder).save(tmp_path / f"table.{kind}")
    assert es.report(tmp_path / f"table.{kind}").to_dict() == es.report(LOGS / folder).to_dict()


def test_a_tasks_own_arguments_are_settings():
    dumps = [json.loads((MADE / "api_dump/dump_with_samples.json").read_text()) for _ in range(2)]
    for dump, length in zip(dumps, (4096, 8192), strict=True):
        dump["configs"]["t_mc"]["metadata"]["max_seq_lengths"] = [length]
    assert es.load(*dumps).models == ("DummyLM[max_seq_lengths=[4096]]", "DummyLM[max_seq_lengths=[8192]]")


def test_one_call_is_one_model_though_its_tasks_have_their_own_shots():
    dumps = []
    for date, shots in ((1.0, {"x": 5, "y": 0}), (2.0, {"x": 3, "y": 3})):
        dump = json.loads((MADE / "api_dump/dump_with_samples.json").read_text()) | {"date": date, "n-shot": shots}
        dumps.append(
            dump | {part: dict.fromkeys(shots, dump[part]["t_mc"]) for part in ("results", "configs", "samples")}
        )
    result = es.report(*dumps)
    assert set(result.models) == {"DummyLM[fewshot=0|5]", "DummyLM[fewshot=3]"}
    assert result.comparisons["task"].tolist() == ["suite", "x", "y"]
