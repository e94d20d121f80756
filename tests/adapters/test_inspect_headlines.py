"""Runs of one task that disagree on what leads, or on what the task is."""

from inspect_ai import Task, eval
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import HeadlineMetric
from inspect_ai.scorer import Score, accuracy, scorer

import evalstats_core as es
from inspect_logs import nothing, write_logs
from known import only, said

N = 30


def test_a_best_of_several_is_not_compared_on_the_mean_behind_it(tmp_path):
    list(write_logs(tmp_path, {"once": ["C"] * 20 + ["I"] * 10}, [accuracy()]))
    list(write_logs(tmp_path, {"best": [["C", "I", "I", "I"]] * N}, [accuracy()], epochs=4, reducer="max"))
    report = es.report(tmp_path)
    assert report.comparisons.empty
    assert sorted(report.scores["estimate"]) == [2 / 3, 1]
    assert "different metrics" in said(report, "headlines-differ")
    assert only(es.compare(tmp_path, metric="judge").comparisons)["model"] == "mockllm/once"


def two_keys(folder, model, first, **options):
    values = {model: [{"tidy": model == "b" or i < 5, "right": model == "a" or i < 5} for i in range(N)]}
    metrics = {key: [accuracy()] for key in sorted(["tidy", "right"], key=lambda key: key != first)}
    list(write_logs(folder, values, metrics, **options))


def test_a_declared_headline_holds_for_the_runs_before_it(tmp_path):
    two_keys(tmp_path, "a", "tidy")
    two_keys(tmp_path, "b", "tidy", headline_metric=HeadlineMetric(scorer="judge", score="right"))
    row = only(es.report(tmp_path).comparisons)
    assert (row["metric"], row["model"], row["verdict"]) == ("judge.right", "mockllm/a", "better")


def test_two_undeclared_headlines_are_both_compared(tmp_path):
    two_keys(tmp_path, "a", "tidy")
    two_keys(tmp_path, "b", "right")
    first = es.report(tmp_path).document().blocks[0].text
    assert "a beats b on quiz (judge.right)" in first
    assert "b beats a on quiz (judge.tidy)" in first


@scorer(metrics=[accuracy()])
def by_name():
    async def score(state, target):
        return Score(value=state.model.name == "a")

    return score


def run(folder, model, samples, dataset=None):
    task = Task(MemoryDataset(samples, name=dataset), solver=nothing(), scorer=by_name(), name="qa")
    eval(task, model=f"mockllm/{model}", log_dir=str(folder), display="none")


def test_other_items_under_one_name_are_another_task(tmp_path):
    for model in "ab":
        for subject in ("biology", "physics"):
            run(tmp_path, model, [Sample(f"{subject} {i}") for i in range(8)], subject)
    table = es.load(tmp_path)
    assert (table.models, table.tasks) == (("mockllm/a", "mockllm/b"), ("qa[items_of=biology]", "qa[items_of=physics]"))


def test_numbered_samples_with_one_prompt_and_other_problems_are_not_paired(tmp_path):
    for model, first in (("a", 0), ("b", 100)):
        run(tmp_path, model, [Sample("Fix the bug.", metadata={"problem": f"p{first + i}"}) for i in range(12)])
    assert es.report(tmp_path).comparisons.empty
    assert only(es.report(tmp_path, pair_on="id").comparisons)["n_items"] == 12
