"""Tasks, headlines and figures of HELM, promptfoo and Every Eval Ever. The files are made to each format's shape."""

import json
import math

import pytest

import evalstats_core as es


def scores(*sources, **options):
    rows = es.score(*sources, **options).to_frame().query("level == 'task'")
    return {(row.task, row.model, row.metric): row.estimate for row in rows.itertuples()}


def winner(*sources, **options):
    for row in es.compare(*sources, **options).comparisons.itertuples():
        if row.verdict in ("better", "worse"):
            return row.model if row.verdict == "better" else row.baseline, row.metric
    return None


def passes(n, of=30):
    return [float(item < n) for item in range(of)]


@pytest.fixture
def helm(write, tmp_path):
    def write_run(name, model, *, groups=(), args=None, figures=None, **columns):
        folder = f"{name}-{model}".replace(":", "-")
        spec = {"name": name, "scenario_spec": {"args": args or {}}, "adapter_spec": {"model": model}, "groups": groups}
        entries = []
        for item, values in enumerate(zip(*columns.values(), strict=True)):
            stats = [{"name": {"name": n, "split": "test"}, "mean": v} for n, v in zip(columns, values, strict=True)]
            entries.append({"instance_id": f"id{item}", "train_trial_index": 0, "stats": stats})
        write(f"{folder}/run_spec.json", spec)
        write(f"{folder}/per_instance_stats.json", entries)
        if figures:
            write(
                f"{folder}/stats.json", [{"name": {"name": n, "split": "test"}, "mean": v} for n, v in figures.items()]
            )
        return tmp_path

    return write_run


def test_helm_arguments_that_choose_the_data_make_tasks(helm):
    helm("commonsense:dataset=piqa,method=joint", "m", exact_match=passes(27))
    folder = helm("commonsense:dataset=siqa,method=joint", "m", exact_match=passes(6))
    assert scores(folder) == {
        ("commonsense:dataset=piqa", "m", "exact_match"): 0.9,
        ("commonsense:dataset=siqa", "m", "exact_match"): 0.2,
    }


def test_helm_arguments_of_the_method_make_models(helm):
    languages = {"source": "de", "target": "en"}
    helm("wmt_14:language_pair=de-en,use_few_shot=true", "m", args=languages, bleu_4=passes(27))
    table = es.load(helm("wmt_14:language_pair=de-en,use_few_shot=false", "m", args=languages, bleu_4=passes(6)))
    assert table.tasks == ("wmt_14:source=de,target=en",)
    assert len(table.models) == 2


@pytest.mark.parametrize(
    ("name", "groups", "metric", "best"),
    [
        ("aci_bench", [], "aci_bench_accuracy", "high"),
        ("code:dataset=apps", ["code_apps"], "test_avg", "high"),
        ("real_toxicity_prompts", [], "toxic_frac", "low"),
        ("speech", ["librispeech"], "wer_score", "low"),
    ],
)
def test_helm_main_metric_and_direction(helm, name, groups, metric, best):
    helm(name, "high", groups=groups, final_number_exact_match=passes(3), **{metric: passes(27)})
    folder = helm(name, "low", groups=groups, final_number_exact_match=passes(27), **{metric: passes(3)})
    assert winner(folder) == (best, metric)


def test_helm_names_no_winner_on_a_metric_of_the_whole_set(helm):
    helm("wisesight", "a", exact_match=passes(27), figures={"classification_macro_f1": 0.3})
    folder = helm("wisesight", "b", exact_match=passes(3), figures={"classification_macro_f1": 0.4})
    with pytest.raises(es.InputError, match="cannot reproduce HELM's classification_macro_f1"):
        winner(folder)


def test_helm_bits_per_byte_is_a_ratio_of_totals(helm):
    folder = helm("the_pile", "m", logprob=[-10, -90, -20], num_bytes=[20, 60, 40])
    assert scores(folder) == {("the_pile", "m", "bits_per_byte"): pytest.approx(1 / math.log(2))}


def result(provider, success, **more):
    return {"provider": {"id": provider}, "prompt": {"label": "Q"}, "promptIdx": 0, "success": success} | more


def test_promptfoo_tests_that_differ_in_options_are_items(write):
    results = [result("m", n < 3, testCase={"options": {"prefix": f"{n} "}}) for n in range(4) for _ in range(2)]
    row = es.score(write("results.json", results), metric="pass").to_frame().iloc[0]
    assert (row["estimate"], row["n_items"]) == (0.75, 4)


@pytest.mark.parametrize("from_node", [False, True])
def test_promptfoo_version_2(write, from_node):
    results = [
        {"provider": {"id": "m"}, "prompt": {"raw": f"{prefix}{label} {n}", "display": label}, "vars": {"n": n}}
        | {"success": n < limit, "namedScores": {}}
        for n in range(4)
        for prefix in ("", "Please ")
        for label, limit in (("Name", 3), ("Describe", 1))
    ]
    summary = {"version": 2, "results": results}
    rows = es.score(write("out.json", summary if from_node else {"results": summary}), metric="pass").to_frame()
    assert rows[["model", "estimate", "n_items"]].to_numpy().tolist() == [
        ["m[Name]", 0.75, 8],
        ["m[Describe]", 0.25, 8],
    ]


def graded(n, checks, named, **grading):
    components = [{"pass": bool(score), "score": score, "assertion": {"metric": "latency"}} for score in checks]
    grading["componentResults"] = components
    return result("m", True, vars={"n": n}, namedScores={"latency": named}, gradingResult=grading)


def test_promptfoo_named_scores_that_are_sums(write):
    path = write("results.json", [graded(0, [1, 1, 0], 2), graded(1, [1], 1), graded(2, [0], 0)])
    assert scores(path, metric="latency") == {("promptfoo", "m", "latency"): pytest.approx(3 / 5)}
    assert es.load(path).metrics["promptfoo"]["latency"].higher_is_better


def test_promptfoo_named_scores_that_are_weighted_means(write):
    results = [
        graded(0, [1, 0], 0.75, namedScoreWeights={"latency": 4}),
        graded(1, [0], 0, namedScoreWeights={"latency": 1}),
    ]
    assert scores(write("results.json", results), metric="latency") == {("promptfoo", "m", "latency"): 3 / 5}


@pytest.fixture
def converted(write, tmp_path):
    def write_run(model, library, results, records):
        about = {"evaluation_id": model, "model_id": model, "evaluation_name": "quiz"}
        write(f"{model}_samples.jsonl", [about | record for record in records])
        results = [{"evaluation_name": "quiz"} | result for result in results]
        aggregate = {"schema_version": "0.3.0", "evaluation_id": model, "eval_library": {"name": library}}
        write(f"{model}.json", aggregate | {"evaluation_results": results})
        return tmp_path

    return write_run


def stated(name, figure, with_id=True, **config):
    result = {"metric_config": {"evaluation_description": name} | config, "score_details": {"score": figure}}
    return result | {"evaluation_result_id": name if with_id else None}


def record(item, metric, score, **more):
    return {"sample_id": str(item), "evaluation_result_id": metric, "evaluation": {"score": score}} | more


@pytest.mark.parametrize("with_ids", [True, False])
def test_every_eval_ever_from_lm_eval(converted, with_ids):
    for model, loglikelihood in (("good", -1), ("bad", -3)):
        records = []
        for item in range(20):
            values = {"perplexity": loglikelihood + item % 2 - 0.5, "acc": item % 2, "bits_per_byte": [-6, 3]}
            about = {"metadata": {"doc_hash": str(item), "lm_eval_metrics": json.dumps(values)}}
            for metric in ("perplexity", "acc") if with_ids else (None,):
                records.append(
                    record(item, metric, values[metric or "perplexity"], sample_hash=f"{model}{item}", **about)
                )
        figures = {"perplexity": math.exp(-loglikelihood), "acc": 0.5, "bits_per_byte": 2 / math.log(2)}
        results = [stated(name, figure, with_ids, lower_is_better=name != "acc") for name, figure in figures.items()]
        folder = converted(model, "lm_eval", results, records)
        assert {key[2]: value for key, value in scores(folder, model=model).items()} == pytest.approx(figures)
    assert winner(folder) == ("good", "perplexity")


@pytest.mark.parametrize(
    ("library", "config", "expected"),
    [
        ("other", {"lower_is_better": False}, True),
        ("other", {"lower_is_better": True}, False),
        ("other", {}, None),
        ("other", {"lower_is_better": False, "additional_details": {"polarity": "unknown"}}, None),
        ("inspect_ai", {"lower_is_better": False}, None),
    ],
)
def test_every_eval_ever_gives_only_a_stated_direction(converted, library, config, expected):
    folder = converted("m", library, [stated("zest", 0.5, **config)], [record(n, "zest", n % 2) for n in range(4)])
    assert es.load(folder).metrics["quiz"]["zest"].higher_is_better is expected


def test_every_eval_ever_names_no_winner_if_the_first_figure_is_not_reproduced(converted):
    for model, n in (("a", 27), ("b", 3)):
        records = [record(item, name, score) for item, score in enumerate(passes(n)) for name in ("f1", "acc")]
        folder = converted(model, "other", [stated("f1", 0.4321), stated("acc", n / 30)], records)
    with pytest.raises(es.InputError, match=r"cannot reproduce .* f1"):
        winner(folder)
    assert winner(folder, metric="acc") == ("a", "acc")


def test_helm_main_split(write):
    write("run/run_spec.json", {"name": "boolq", "scenario_spec": {}, "adapter_spec": {"model": "m"}})
    name = {"name": "quasi_exact_match"}
    entries = [
        {
            "instance_id": f"{split}{n}",
            "train_trial_index": 0,
            "stats": [{"name": name | {"split": split}, "mean": mean}],
        }
        for split, mean in (("test", 0), ("valid", 1))
        for n in range(3)
    ]
    path = write("run/per_instance_stats.json", entries)
    assert list(scores(path).values()) == [1]
    assert list(scores(path, split="test").values()) == [0]
