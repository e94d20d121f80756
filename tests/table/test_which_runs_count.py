"""Settings, labels, reruns, and arguments that choose the data."""

import json
import random

import pytest

import evalstats_core as es
from evalstats_core.table.records import RunInfo
from evalstats_core.table.runs.labels import label_runs
from small_logs import estimates, notes, write_log


def two_runs(folder, first, second):
    write_log(folder, "a", right=15, **first)
    write_log(folder, "b", right=5, day=2, **second)
    return es.load(folder)


@pytest.mark.parametrize(
    "name", ["timeout", "request_timeout", "limit", "max_samples", "max_retries", "workers", "batch_size", "password"]
)
def test_a_task_argument_is_a_setting(tmp_path, name):
    assert len(two_runs(tmp_path, {"task_args": {name: 1}}, {"task_args": {name: 2}}).models) == 2


@pytest.mark.parametrize(
    ("spec", "label"),
    [
        ({"config": {"token_limit_type": "output"}}, "m[token_limit_type=output]"),
        ({"tags": ["v2", "nightly"]}, "m[tags=nightly+v2]"),
        ({"metadata": {"agent": "v2"}}, "m[agent=v2]"),
        ({"task_args": {"tools": []}}, "m[tools=[]]"),
    ],
)
def test_what_else_keeps_runs_apart(tmp_path, spec, label):
    assert two_runs(tmp_path, {}, spec).models == ("m", label)


@pytest.mark.parametrize(
    "spec",
    [
        {"task_args": {"seed": 3, "api_key": "x"}},
        {"model_args": {"batch_size": 8, "device": "cuda:1"}},
        {"model_generate_config": {"timeout": 5, "max_connections": 2}},
        {"metadata": {"run_id": "77", "eval_stats": {"match": "0.5"}}},
    ],
)
def test_what_leaves_them_reruns(tmp_path, spec):
    assert two_runs(tmp_path, {}, spec).models == ("m",)


def test_a_label_names_an_echoed_argument_once(tmp_path):
    def spec(hints):
        steps = [{"solver": "agent", "params": {"use_hints": hints, "template": f"Hints: {hints}. Go on."}}]
        return {"task_args": {"hints": hints}, "metadata": {"hints": hints}, "steps": steps}

    assert two_runs(tmp_path, spec(True), spec(False)).models == ("m[hints=false]", "m[hints=true]")


def test_labels_are_short_and_never_merge_runs():
    chance = random.Random(0)
    names = [f"{place}.a_long_option_{n}" for place in ("task", "solver.1", "metadata") for n in range(4)]
    values = ["true", "false", "#aaaaaa000001", "#aaaaaa000002", f"{'x' * 40}/end", f"{'y' * 40}/end"]
    for _ in range(200):
        every = [{name: chance.choice(values) for name in names if chance.random() < 0.8} for _ in range(5)]
        assert len(set(label_runs([RunInfo("m", "t", settings=settings) for settings in every]))) == 5
    runs = [RunInfo("m", "t", settings={name: str(n + at) for at, name in enumerate(names)}) for n in (0, 1)]
    assert max(map(len, label_runs(runs))) <= len("m[]") + 60


@pytest.mark.parametrize(
    ("older", "newer", "newer_counts"),
    [
        ({"n": 40}, {"n": 39}, True),
        ({"n": 40}, {"n": 10}, False),
        ({"epochs": 3}, {"epochs": 1}, False),
        ({"epochs": 2}, {"epochs": 1}, False),
        ({"epochs": 5}, {"epochs": 4}, True),
        ({"n": 5, "epochs": 10}, {"n": 20}, True),
    ],
)
def test_the_newest_rerun_counts_unless_it_is_a_trial(tmp_path, older, newer, newer_counts):
    table = two_runs(tmp_path, older, newer)
    assert table.sources[0].endswith("b.json") == newer_counts
    assert bool(notes(table, "newer-run-ignored")) != newer_counts


@pytest.mark.parametrize(("right", "n_notes"), [(5, 1), (13, 0), (15, 0)])
def test_reruns_that_differ_by_more_than_noise(tmp_path, right, n_notes):
    write_log(tmp_path, "a", right=15)
    write_log(tmp_path, "b", right=right, day=2)
    assert len(notes(es.load(tmp_path), "reruns-differ")) == n_notes


def test_a_drained_run_is_incomplete(tmp_path):
    path = write_log(tmp_path, "a", n=12)
    log = json.loads(path.read_text())
    log["results"] |= {"total_samples": 60, "logged_samples": 12}
    path.write_text(json.dumps(log))
    with pytest.raises(es.InputError, match="12 of 60"):
        es.load(tmp_path)
    assert len(es.load(tmp_path, allow_incomplete=True).frame) == 12


def test_a_role_may_be_an_object(tmp_path):
    scorers = [{"name": "model_graded_qa", "options": {"model_role": {"name": "judge", "required": True}}}]
    write_log(tmp_path, "a", scorers=scorers, model_roles={"judge": {"model": "org/j"}})
    (run,) = es.load(tmp_path).runs
    assert run.settings["role.judge"] == "org/j"
    assert "scorer.model_graded_qa.grader" not in run.settings


def test_an_unexpected_error_is_not_called_damage(tmp_path, monkeypatch):
    write_log(tmp_path, "a")
    monkeypatch.setattr("evalstats_adapters.inspect.header.settings", lambda header: header["no such key"])
    with pytest.raises(es.InputError, match="may be a fault in eval-stats") as raised:
        es.load(tmp_path)
    assert "damaged" not in str(raised.value).replace(str(tmp_path), "")


@pytest.mark.parametrize(
    ("argument", "other", "is_data"),
    [
        ("subset", {"text": "other"}, True),
        ("subset", {"n": 10}, True),
        ("language", {}, False),
        ("world", {"text": "other", "ids": "x"}, True),
        ("world", {"text": "other"}, False),
        ("prompt", {"text": "other", "n": 10}, False),
        ("world", {"n": 10}, False),
    ],
)
def test_an_argument_that_chooses_the_data_makes_a_task(tmp_path, argument, other, is_data):
    table = two_runs(tmp_path, {"task_args": {argument: "a"}}, {"task_args": {argument: "b"}, **other})
    if is_data:
        assert (table.models, table.tasks) == (("m",), (f"t[{argument}=a]", f"t[{argument}=b]"))
    else:
        assert (table.models, table.tasks) == ((f"m[{argument}=a]", f"m[{argument}=b]"), ("t",))


def test_the_catalogue_says_which_arguments_choose_the_data(tmp_path):
    two_runs(tmp_path / "logs", {"task_args": {"world": "a"}}, {"task_args": {"world": "b"}})
    (tmp_path / "ours.toml").write_text('[[evaluation]]\ntasks = "t"\ndata_arguments = "world"\n')
    assert es.load(tmp_path / "logs", catalogue=str(tmp_path / "ours.toml")).tasks == ("t[world=a]", "t[world=b]")


@pytest.fixture
def subsets(tmp_path):
    for model, right in (("good", 18), ("bad", 4)):
        for subset in ("safe", "unsafe"):
            write_log(tmp_path / subset, model + subset, model, right=right, text=subset, task_args={"subset": subset})
    return tmp_path


def test_such_tasks_answer_to_both_names(subsets):
    both = ("t[subset=safe]", "t[subset=unsafe]")
    assert es.load(subsets, task="t", cluster="t=none").tasks == both
    assert es.load(subsets, task="t[subset=safe]", cluster="t[subset=safe]=none").tasks == both[:1]
    assert es.load(subsets / "safe", task="t[subset=safe]").tasks == ("t",)


def test_such_tasks_survive_converting(subsets):
    es.load(subsets).save(subsets / "all.csv")
    es.load(subsets / "safe").save(subsets / "safe.csv")
    expected = estimates(es.report(subsets / "safe", subsets / "unsafe"))
    assert len(expected) == 4
    assert estimates(es.report(subsets / "all.csv")) == expected
    assert estimates(es.report(subsets / "all.csv", subsets / "safe")) == expected
    assert estimates(es.report(subsets / "safe.csv", subsets / "unsafe")) == expected


def test_a_plan_finds_such_a_task_whatever_else_is_loaded(subsets):
    names = {"baseline": "bad", "candidate": "good"}
    es.Plan.init(subsets / "whole.toml", subsets, task="t[subset=safe]", **names).freeze()
    assert es.gate(subsets / "whole.toml", subsets / "safe").outcome == "pass"
    es.Plan.init(subsets / "bare.toml", subsets / "safe", **names).freeze()
    with pytest.raises(es.InputError, match="could be"):
        es.gate(subsets / "bare.toml", subsets / "safe", subsets / "unsafe")
    assert es.gate(subsets / "bare.toml", subsets / "safe", subsets / "unsafe/2026-badunsafe.json").outcome == "pass"


def test_a_remote_folder_is_listed_afresh(tmp_path):
    import fsspec
    from fsspec.implementations.memory import MemoryFileSystem

    class Remembering(MemoryFileSystem):
        """Keeps its listings, as s3fs and gcsfs do."""

        protocol = "remembering"

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix("remembering://"))

        def find(self, path, **options):
            return self.dircache.setdefault(path, super().find(path, **options))

        def invalidate_cache(self, path=None):
            self.dircache.clear()

    fsspec.register_implementation("remembering", Remembering, clobber=True)
    folder = f"remembering://{tmp_path.name}"
    for count, model in enumerate("ab", 1):
        Remembering().pipe(f"{folder}/{model}.json", write_log(tmp_path, model, model).read_bytes())
        assert len(es.load(folder).models) == count
