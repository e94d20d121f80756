"""Copies that the real Inspect has scored again or edited, and the hook's choice of runs."""

import itertools
import json
import shutil
from pathlib import Path

import pytest

import evalstats_core as es
from evalstats_plugins.after_run.finish import finish
from evalstats_plugins.inspect import logs
from small_logs import estimates, notes, write_log


def rescored(log, share, **options):
    from inspect_ai import score
    from inspect_ai.scorer import Score, accuracy, scorer

    @scorer(metrics=[accuracy()], name="match")
    def fixed(**_):
        async def grade(state, target):
            return Score(value="C" if state.sample_id < 8 * share else "I")

        return grade

    return score(log, fixed(**options), action="overwrite", display="none")


def saved(log, path):
    from inspect_ai.log import write_eval_log

    Path(path).parent.mkdir(exist_ok=True)
    write_eval_log(log, path)
    return path


@pytest.fixture
def original(evaluate, monkeypatch):
    from inspect_ai.log import read_eval_log

    monkeypatch.setenv("EVAL_STATS", "off")
    (log,) = evaluate("weak", task_args={"n": 8}, display="none")
    return read_eval_log(log.location)


@pytest.mark.parametrize("ending", ["eval", "json"])
@pytest.mark.parametrize("options", [{}, {"strict": True}])
def test_the_last_scoring_counts_whatever_the_names(original, ending, options):
    versions = [original, rescored(original, 1), rescored(original, 0.5, **options)]
    for order in itertools.permutations("abc"):
        paths = [saved(log, f"copies/{name}.{ending}") for log, name in zip(versions, order, strict=True)]
        report = es.report("copies")
        assert list(estimates(report).values()) == [0.5]
        assert Path(paths[-1]).name in notes(report, "copies")[0].message


def test_an_edited_score_counts_though_the_original_was_tagged_later(original):
    from inspect_ai.log import ProvenanceData, TagsEdit, edit_eval_log, edit_score
    from inspect_ai.scorer import ScoreEdit

    zero = rescored(original, 0)
    edited = zero.model_copy(deep=True)
    edit_score(edited, 3, "match", ScoreEdit(value="C"), recompute_metrics=False)
    saved(edited, "copies/b.eval")
    saved(edit_eval_log(zero, [TagsEdit(tags_add=["seen"])], ProvenanceData(author="test")), "copies/a.eval")
    assert list(estimates(es.report("copies")).values()) == [1 / 8]


def test_the_last_edit_of_tags_counts(original):
    from inspect_ai.log import ProvenanceData, TagsEdit, edit_eval_log

    saved(original, "copies/a.eval")
    saved(edit_eval_log(original, [TagsEdit(tags_add=["seen"])], ProvenanceData(author="test")), "copies/b.eval")
    assert [run.settings["tags"] for run in es.load("copies").runs] == ["seen"]


def test_copies_that_cannot_be_ordered_are_refused(original):
    shutil.copy(saved(rescored(original, 0), "copies/a.json"), "copies/b.json")
    assert es.load("copies").notes == es.load("copies/a.json").notes
    log = json.loads(Path("copies/b.json").read_text())
    log["samples"][0]["scores"]["match"]["value"] = "C"
    Path("copies/b.json").write_text(json.dumps(log))
    with pytest.raises(es.InputError, match="which was scored or edited last"):
        es.load("copies")
    assert es.load("a=copies/a.json", "b=copies/b.json").models == ("a", "b")


@pytest.mark.parametrize(("options", "said"), [({"limit": 5}, "5 of 24"), ({"sample_id": [1, 2]}, "2 of 24")])
def test_a_planned_subset_is_noted(evaluate, options, said):
    evaluate("weak", display="none", **options)
    evaluate("strong", display="none", limit=24)
    (note,) = notes(es.load("logs"), "subset")
    assert (said in note.message, note.model) == (True, "mockllm/weak")


def after(path, new_reports):
    new_reports()
    finish(lambda: logs.ended_run([str(path)]), quiet=True)
    (report,) = new_reports()
    return {(row["model"], row["task"]): row["estimate"] for row in report["scores"]}


def test_the_hook_takes_the_last_copy_of_an_earlier_run(original, new_reports):
    saved(rescored(original, 0), "logs/z.eval")
    saved(rescored(original, 0.5), "logs/m.eval")
    new = write_log(Path("logs"), "new", task="quiz", task_args=original.eval.task_args)
    assert after(new, new_reports)["mockllm/weak", "quiz"] == 0.5


def test_the_hook_chooses_reruns_as_the_report_does(new_reports):
    folder = Path("logs")
    write_log(folder, "a", "old", n=40, right=30, epochs=3)
    write_log(folder, "b", "old", n=39, right=13, epochs=3, day=2)
    write_log(folder, "c", "old", n=40, right=40, day=3)
    found = after(write_log(folder, "d", "new", n=40, day=4), new_reports)
    assert found == pytest.approx(estimates(es.report(folder)), abs=1e-6)
    assert found["old", "t"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("argument", ["subset", "world"])
def test_the_hook_leaves_out_runs_on_other_data(new_reports, argument):
    folder = Path("logs")
    for day, (model, data) in enumerate([("old", "a"), ("old", "b"), ("new", "b"), ("new", "a")], 1):
        last = write_log(folder, str(day), model, day=day, text=data, ids=data, task_args={argument: data})
    assert after(last, new_reports).keys() == {("old", "t"), ("new", "t")}
