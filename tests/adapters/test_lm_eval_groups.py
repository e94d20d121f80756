"""Groups, reruns of whole calls, and figures that cannot be compared. The scores are scripted."""

import math

import numpy as np
import pytest

import evalstats_core as es
from evalstats_core.release.draft import draft
from evalstats_core.release.evidence import gather
from evalstats_core.release.plan import PlanSpec
from known import only, said

CUSTOM = "def aggregate(items): ..."


def passes(n_right, n_items=40):
    return [1.0] * n_right + [0.0] * (n_items - n_right)


def call(model, scores, groups=None, *, lower=(), date=1.0, by_size=True, aggregation="mean", figure=np.nanmean):
    """What simple_evaluate() returns. `scores` is by task, and `groups` has each group's tasks or groups."""
    output = {"model_name": model, "config": {"model_args": {"pretrained": model}}, "date": date}
    output |= {"results": {}, "configs": {}, "samples": {}, "group_subtasks": groups or {}}
    for task, values in scores.items():
        metric = {"metric": "acc", "aggregation": aggregation, "higher_is_better": task not in lower}
        output["configs"][task] = {"metric_list": [metric]}
        output["results"][task] = {"acc,none": float(figure(values))}
        output["samples"][task] = [
            {"doc_id": item, "doc": {"text": f"{task} {item}"}, "acc": value} for item, value in enumerate(values)
        ]
    for group, members in (groups or {}).items():
        tasks = [task for member in members for task in groups.get(member, [member])]
        weights = [len(scores[task]) if by_size else 1 for task in tasks]
        output["results"][group] = {"acc,none": np.average([figure(scores[task]) for task in tasks], weights=weights)}
    return output


def high_and_low(tasks=("a", "b"), groups=None, **keywords):
    return [
        call(model, dict.fromkeys(tasks, passes(n_right)), groups or {"g": list(tasks)}, **keywords)
        for model, n_right in (("high", 36), ("low", 6))
    ]


def verdict(*logs, **options):
    return only(es.compare(*logs, baseline="low", **options).comparisons)["verdict"]


def catalogue(tmp_path, *entries):
    path = tmp_path / "catalogue.toml"
    path.write_text("".join(f'[[evaluation]]\ntasks = "{tasks}"\n{key} = "acc"\n' for tasks, key in entries))
    return str(path)


def estimate(result, task, model="m"):
    return only(result.scores, task=task, model=model)["estimate"]


@pytest.mark.parametrize(("lower", "expected"), [("", "better"), ("a", "higher"), ("b", "higher"), ("ab", "worse")])
def test_a_group_has_the_direction_that_its_tasks_agree_on(lower, expected):
    assert verdict(*high_and_low(lower=lower)) == expected


def test_one_task_of_unknown_direction_leaves_its_group_without_one():
    assert verdict(*high_and_low(("a", "wmdp_chem"))) == "higher"


def test_a_mixed_group_is_neither_ranked_nor_drafted(tmp_path):
    logs = high_and_low(lower="b")
    with pytest.raises(es.InputError, match="--lower-is-better g"):
        es.rank(*logs)
    with pytest.raises(es.InputError, match="--lower-is-better g"):
        draft(*logs, path=tmp_path / "plan.toml", baseline="low", candidate="high")


def test_the_gate_assumes_no_direction_for_a_mixed_group(tmp_path):
    path = tmp_path / "plan.toml"
    draft(*high_and_low(), path=path, baseline="low", candidate="high")
    path.write_text(path.read_text().replace('direction = "higher"\n', "").replace("format = 2", "format = 1"))
    found = gather(PlanSpec.read(path), es.load(*high_and_low(lower="b")))
    assert "disagree on which way is better" in str(found["g"])


def test_a_flag_for_the_group_leaves_its_tasks_alone_and_survives_conversion(tmp_path):
    es.load(*high_and_low(lower="b"), lower_is_better="g").save(tmp_path / "table.csv")
    rows = es.compare(tmp_path / "table.csv", baseline="low", subtasks=True).comparisons
    assert rows.set_index("task")["verdict"].to_dict() == {"g": "worse", "a": "better", "b": "worse"}


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([("g", "lower_is_better")], "worse"),
        ([("g", "no_direction")], "higher"),
        ([("*", "higher_is_better"), ("b", "lower_is_better")], "higher"),
    ],
)
def test_a_catalogue_entry_for_the_group(tmp_path, entries, expected):
    path = catalogue(tmp_path, *entries)
    assert verdict(*high_and_low(), catalogue=path) == expected
    assert verdict(*high_and_low(), catalogue=path, higher_is_better="acc") == "better"


def test_an_inner_groups_declared_direction_counts_in_the_outer():
    logs = high_and_low(("a", "b", "c"), {"inner": ["a", "b"], "outer": ["inner", "c"]}, lower="b")
    assert verdict(*logs) == "higher"
    assert verdict(*logs, higher_is_better="inner") == "better"
    assert verdict(*logs, higher_is_better="inner", lower_is_better="outer") == "worse"


def test_the_worst_score_of_a_group_follows_its_declared_direction():
    log = call("m", {"a": [*passes(0, 30), *[math.nan] * 10], "b": passes(0)}, {"g": ["a", "b"]})
    assert estimate(es.score(log, missing="worst", lower_is_better="g"), "g") == pytest.approx(10 / 80)


@pytest.mark.parametrize("groups", [{"g": ["a", "b"]}, None])
@pytest.mark.parametrize("options", [{}, {"task": "b"}])
def test_a_trial_is_judged_on_the_whole_call(groups, options):
    full = call("m", {"a": passes(96, 120), "b": passes(32)}, groups)
    trial = call("m", {"a": passes(3, 30), "b": passes(3, 30)}, groups, date=2.0)
    result = es.score(trial, full, **options)
    assert result.scores["estimate"].tolist() == pytest.approx([0.8] * len(result.scores))


def test_a_groups_tasks_come_from_one_call():
    old = call("m", {"a": passes(160, 200), "b": passes(32)}, {"g": ["a", "b"]})
    new = call("m", {"a": passes(100, 200), "b": passes(10, 20)}, {"g": ["a", "b"]}, date=2.0)
    alone = call("m", {"b": passes(4)}, date=3.0)
    result = es.score(old, new, alone)
    assert estimate(result, "g") == pytest.approx(0.5)
    assert "come from one call" in said(result, "newer-run-ignored")


def test_full_runs_of_each_task_beat_a_trial_of_the_group():
    apart = [call("m", {task: passes(32)}, date=date) for task, date in (("a", 1.0), ("b", 2.0))]
    trial = call("m", {"a": passes(1, 10), "b": passes(1, 10)}, {"g": ["a", "b"]}, date=3.0)
    assert [estimate(es.score(*apart, trial), task) for task in "ab"] == pytest.approx([0.8, 0.8])


@pytest.mark.parametrize("unpaired", [False, True])
def test_unscored_documents_count_in_a_tasks_weight(unpaired):
    logs = [
        call(model, {"a": passes(n_right, 90) + [math.nan] * 30, "b": passes(20)}, {"g": ["a", "b"]})
        for model, n_right in (("m", 30), ("n", 60))
    ]
    result = es.report(*logs, unpaired=unpaired)
    assert [estimate(result, "g", model) for model in "mn"] == pytest.approx([0.375, 0.625])
    assert only(result.comparisons)["estimate"] == pytest.approx(0.25)


def test_documents_without_the_metric_do_not_count_in_a_tasks_weight():
    log = call("m", {"a": passes(30, 90), "b": passes(20)}, {"g": ["a", "b"]})
    log["samples"]["a"] += [{"doc_id": item, "doc": {"text": f"a {item}"}} for item in range(90, 120)]
    assert estimate(es.score(log), "g") == pytest.approx(50 / 130)


@pytest.mark.parametrize("fault", ["other weights", "no average"])
def test_a_group_is_left_out_unless_one_average_fits_every_model(fault):
    scores = {"a": passes(100, 120), "b": passes(10)}
    logs = [call("m", scores, {"g": ["a", "b"]}), call("n", scores, {"g": ["a", "b"]}, by_size=False)]
    if fault == "no average":
        logs[1]["results"]["g"]["acc,none"] = 0.123
    result = es.report(*logs)
    assert "g" not in set(result.scores["task"])
    assert "The group g's acc is left out" in said(result, "metric-left-out")


def in_percent(model):
    return call(model, {"t": passes(17)}, aggregation=CUSTOM, figure=lambda values: 100 * np.mean(values))


def test_models_whose_aggregations_differ_are_both_shown(tmp_path):
    es.load(call("m", {"t": passes(33)}), in_percent("n")).save(tmp_path / "table.csv")
    result = es.report(tmp_path / "table.csv")
    assert [estimate(result, "t", model) for model in "mn"] == pytest.approx([0.825, 42.5])
    assert result.comparisons.empty
    assert result.to_text().startswith("The runs of t aggregate their scores in different ways")


def test_models_that_aggregate_alike_are_still_compared():
    result = es.report(call("high", {"t": passes(36)}), call("low", {"t": passes(6)}), in_percent("other"))
    assert only(result.comparisons)[["model", "baseline"]].tolist() == ["high", "low"]
    assert estimate(result, "t", "other") == pytest.approx(42.5)
    assert "in different ways are not compared" in " ".join(result.to_text().split())


@pytest.mark.parametrize(
    ("n_models", "ending"), [(2, "reports 100 for m00 and 101 for m01."), (14, "109 for m09 and 4 more.")]
)
def test_the_refusal_quotes_each_models_figure(n_models, ending):
    logs = [
        call(f"m{n:02}", {"t": passes(20)}, aggregation=CUSTOM, figure=lambda _, n=n: 100 + n) for n in range(n_models)
    ]
    with pytest.raises(es.InputError) as error:
        es.report(*logs)
    assert str(error.value).endswith(ending)
