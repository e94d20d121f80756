"""Inspect's custom metrics, on logs that the real Inspect writes."""

import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from inspect_ai.scorer import SampleScore, Score, accuracy, aggregate, grouped, mean, metric, stderr, value_to_float
from inspect_ai.util import EarlyStop

import evalstats_core as es
from evalstats_core.table.metrics.custom import cells, functions
from inspect_logs import figures, write_logs
from known import only, said

N = 24
KINDS = [{"kind": "a" if i < 4 else "b" if i < 10 else "c", "passage": i // 2, "price": 1.5 + i % 5} for i in range(N)]
KINDS = [one | {"spam": i % 3 > 0} for i, one in enumerate(KINDS)]
TAGS = [{"kind": one["kind"], "passage": one["passage"], "tag": f"${one['price']}"} for one in KINDS]


def draws(make):
    """Values for a good and a bad model. `make` takes a generator and the chance of success."""
    random = np.random.default_rng(3)
    return {model: [make(random, chance) for _ in range(N)] for model, chance in (("good", 0.85), ("bad", 0.2))}


def checks(random, chance):
    count = int(random.integers(1, 5))
    met = int(random.binomial(count, chance))
    return {"all_met": met == count, "met": met, "count": count, "refused": int(random.random() < 0.3)}


def column(scores, key=None):
    return np.array([one.score.value if key is None else one.score.value[key] for one in scores], dtype=float)


def custom(function, name="figure"):
    @metric(name=name)
    def made():
        def compute(scores: list[SampleScore]):
            return function(scores)

        return compute

    return made()


def harmonic(one, other):
    return 2 * one * other / (one + other)


@pytest.fixture
def no_functions(monkeypatch):
    """As where the task's package is not installed."""
    monkeypatch.setattr("evalstats_plugins.metric_functions._is_available", lambda *_: False)


@metric
def of_a_dict():
    def compute(scores: list[SampleScore]):
        all_met, met, count, refused = (column(scores, key) for key in ("all_met", "met", "count", "refused"))
        kinds = np.array([one.sample_metadata["kind"] for one in scores])
        attempted = all_met[refused == 0].mean()
        return {
            "strict_acc": all_met.mean(),
            "strict_stderr": all_met.std() / math.sqrt(len(scores)),
            "unmet_percent": 100 * (1 - all_met.mean()),
            "met_count_acc": met.sum() / count.sum(),
            "all_met_unless_refused": attempted,
            "f_score": harmonic(all_met.mean(), attempted),
            "macro": np.mean([all_met[kinds == kind].mean() for kind in "abc"]),
            "rounded": round(100 * refused.mean(), 2),
            **{f"kind_{kind}": all_met[kinds == kind].mean() for kind in "cab"},
        }

    return compute


@pytest.fixture(scope="module")
def dict_logs(tmp_path_factory):
    folder, values = tmp_path_factory.mktemp("logs"), draws(checks)
    return folder, values, figures(write_logs(folder, values, [of_a_dict()], metadata=KINDS))


def test_every_overall_figure_is_reproduced_and_nothing_else_is_shown(dict_logs, no_functions):
    folder, _, reported = dict_logs
    scores = es.report(folder).scores
    names = ["strict_acc", "unmet_percent", "met_count_acc", "all_met_unless_refused", "f_score", "macro", "rounded"]
    assert list(scores["metric"].unique()) == [f"judge.{name}" for name in names]
    for row in scores.itertuples():
        theirs = reported[row.model][row.metric.removeprefix("judge.")]
        assert row.estimate == pytest.approx(theirs, abs=0.005 if row.metric == "judge.rounded" else 1e-12)
        assert row.ci_low < row.estimate < row.ci_high


def test_a_ratio_of_sums_has_the_error_of_the_delta_method(dict_logs, no_functions):
    folder, values, _ = dict_logs
    met, count = (np.array([one[key] for one in values["good"]]) for key in ("met", "count"))
    residuals = (met - met.sum() / count.sum() * count) / count.sum()
    row = only(es.score(folder, model="good", metric="met_count_acc", method="cr1").scores)
    assert row["se"] == pytest.approx(math.sqrt(N / (N - 1) * (residuals**2).sum()))


def test_a_raw_key_is_still_there_on_request(dict_logs):
    folder, values, _ = dict_logs
    row = only(es.score(folder, model="good", metric="judge.count").scores)
    assert row["estimate"] == pytest.approx(np.mean([one["count"] for one in values["good"]]))


def test_converted_figures_give_the_same_report(dict_logs, tmp_path):
    es.load(dict_logs[0]).save(tmp_path / "table.csv")
    stored, direct = es.report(tmp_path / "table.csv"), es.report(dict_logs[0])
    pd.testing.assert_frame_equal(stored.scores, direct.scores)
    pd.testing.assert_frame_equal(stored.comparisons, direct.comparisons)


def subproblems(random, chance):
    problem = random.integers(10**6)
    return {f"{problem}.{step}": float(random.random() < chance) for step in range(random.integers(1, 4))}


def all_steps(scores):
    return np.mean([min(one.score.value.values()) for one in scores])


def log_probabilities(random, chance):
    tokens = int(random.integers(2, 30))
    total = -float(tokens * random.uniform(0.5, 1.5) / chance)
    return Score(value=-total / tokens, metadata={"tokens": tokens, "log_probability": total})


def per_token(scores):
    totals = {key: sum(one.score.metadata[key] for one in scores) for key in ("tokens", "log_probability")}
    return math.exp(-totals["log_probability"] / totals["tokens"])


def passed(random, chance):
    return float(random.random() < chance)


def weighted(scores):
    return np.average(column(scores), weights=[one.sample_metadata["price"] for one in scores])


def f1(scores):
    hits = sum(one.score.value * one.sample_metadata["spam"] for one in scores)
    return 2 * hits / (2 * hits + (1 - column(scores)).sum())


def letter(random, chance):
    return "C" if random.random() < chance else "I"


@pytest.mark.parametrize(
    ("make", "metrics", "options", "name"),
    [
        (
            subproblems,
            lambda: [custom(all_steps, "solved")],
            {},
            "solved",
        ),
        (log_probabilities, lambda: [custom(per_token, "perplexity")], {}, "perplexity"),
        (passed, lambda: [custom(weighted, "weighted_accuracy")], {}, "weighted_accuracy"),
        (passed, lambda: [custom(f1, "f1")], {}, "f1"),
        (passed, lambda: [custom(len, "n"), custom(lambda _: math.nan), custom(weighted, "acc")], {}, "acc"),
        (letter, lambda: [grouped(accuracy(), "kind", all="groups"), stderr()], {}, "macro_accuracy"),
        (
            lambda random, chance: [letter(random, 1 - chance)] * 2,
            lambda: [accuracy(to_float=value_to_float(correct="I", incorrect="C"))],
            {"epochs": 2, "reducer": "mode"},
            "accuracy/mode",
        ),
        (
            lambda random, chance: [{"tokens": 9, "ok": float(random.random() < chance / 2)} for _ in range(3)],
            lambda: [aggregate("ok", mean())],
            {"epochs": 3, "reducer": "max"},
            "ok/max",
        ),
    ],
    ids=[
        "all-of",
        "perplexity",
        "weighted",
        "f1",
        "after a count",
        "mean of groups",
        "to_float",
        "aggregate",
    ],
)
def test_the_headline_is_inspects_and_the_good_model_wins(tmp_path, no_functions, make, metrics, options, name):
    logs = list(write_logs(tmp_path, draws(make), metrics(), metadata=KINDS, **options))
    theirs = [found.get("all", found.get("acc", next(iter(found.values())))) for found in figures(logs).values()]
    report = es.report(tmp_path)
    row = only(report.comparisons)
    assert (row["metric"], row["model"], row["verdict"]) == (f"judge.{name}", "mockllm/good", "better")
    assert row["estimate"] == pytest.approx(theirs[0] - theirs[1])
    assert len(report.scores) <= 4


def test_a_match_in_one_run_is_not_enough(tmp_path, no_functions):
    """In the good run, the figure happens to be the mean of `first` too."""
    values = {
        "good": [{"first": i < 18, "second": i >= 6} for i in range(N)],
        "bad": [{"first": i < 22, "second": i >= 20} for i in range(N)],
    }
    list(write_logs(tmp_path, values, [custom(lambda s: column(s, "second").mean(), "accuracy_of_it")]))
    assert only(es.report(tmp_path).comparisons)["estimate"] == pytest.approx(14 / N)


def test_the_epochs_of_a_custom_mean_stay_apart(tmp_path, no_functions):
    values = draws(lambda random, chance: [{"right": float(random.random() < chance)} for _ in range(3)])
    values["bad"][5][1] = None
    list(write_logs(tmp_path, values, [custom(lambda s: column(s, "right").mean(), "solved")], epochs=3))
    assert set(es.load(tmp_path, metric="solved").frame["epoch"]) == {1, 2, 3}
    assert es.report(tmp_path).scores["n_missing"].tolist() == [0, 1]


def priced(scores):
    """No formula knows the prices, which are text."""
    prices = np.array([float(one.sample_metadata["tag"][1:]) for one in scores])
    return float(column(scores) @ prices / prices.sum())


@pytest.fixture(scope="module")
def priced_logs(tmp_path_factory):
    folder, values = tmp_path_factory.mktemp("logs"), draws(lambda random, chance: float(random.random() < chance))
    list(write_logs(folder, values, [custom(priced, "priced_accuracy")], metadata=TAGS))
    rows = [{"model": m, "item": i, "score": v} | KINDS[i] for m, given in values.items() for i, v in enumerate(given)]
    return folder, pd.DataFrame(rows).rename(columns={"price": "weight"})


@pytest.mark.parametrize("cluster", [None, "passage"])
def test_a_loaded_function_gives_what_its_formula_would(priced_logs, cluster):
    folder, weighted = priced_logs
    ours, exact = (only(es.compare(source, cluster=cluster).comparisons) for source in (folder, weighted))
    assert (ours["verdict"], ours["estimate"]) == ("better", pytest.approx(exact["estimate"]))
    assert (ours["se"], ours["n_clusters"]) == (pytest.approx(exact["se"], rel=0.06), exact["n_clusters"])


def test_cells_of_several_items_keep_the_figure(priced_logs, monkeypatch):
    monkeypatch.setattr(cells, "ITEM_VISITS", 1)
    monkeypatch.setattr(cells, "FEWEST_CELLS", 12)
    ours, exact = (only(es.compare(source).comparisons) for source in priced_logs)
    assert (ours["estimate"], ours["se"]) == (pytest.approx(exact["estimate"]), pytest.approx(exact["se"], rel=0.5))


def test_a_functions_figure_is_not_sliced(priced_logs):
    report = es.report(priced_logs[0], by="kind")
    assert set(report.scores["level"]) == {"task"}
    assert "is not sliced" in said(report, "slices")


def test_a_slow_function_is_given_up(priced_logs, monkeypatch):
    monkeypatch.setattr(functions, "SECONDS_FOR_A_REPORT", 0.0)
    report = es.report(priced_logs[0])
    assert report.comparisons.empty
    assert "too slow" in said(report, "not-reproduced")


def test_what_is_not_reproduced_names_no_winner(priced_logs, no_functions, cli, tmp_path):
    folder, weighted = priced_logs
    report = es.report(folder)
    assert report.to_text().startswith("We cannot reproduce Inspect's judge.priced_accuracy on quiz")
    assert report.comparisons.empty
    assert sorted(report.scores["estimate"]) == pytest.approx(sorted(es.score(weighted).scores["estimate"]))
    assert report.scores[["se", "ci_low", "ci_high"]].isna().all(axis=None)
    assert only(es.compare(folder, metric="judge", higher_is_better="judge").comparisons)["verdict"] == "better"
    es.load(folder).save(tmp_path / "table.parquet")
    assert es.report(tmp_path / "table.parquet").to_text() == report.to_text()
    for ending in ("html", "md", "tex", "csv", "json"):
        report.save(tmp_path / f"report.{ending}")
    report.save_plot(tmp_path / "report.png")
    plan = ["plan", "init", "--baseline", "bad", "--candidate", "good", "-o", tmp_path / "plan.toml"]
    for command in (["rank"], ["ratings"], ["pool"], ["variance"], ["bootstrap"], ["power", "--delta", "0.1"], plan):
        outcome = cli(*command, folder)
        assert (outcome.code, "cannot reproduce" in outcome.err) == (2, True), command


def test_a_declined_task_leaves_the_others_their_verdict(priced_logs, no_functions, tmp_path):
    list(write_logs(tmp_path, draws(letter), [accuracy()], name="plain"))
    report = es.report(priced_logs[0], tmp_path)
    assert report.comparisons["task"].tolist() == ["plain"]
    assert "This leaves out quiz" in report.to_text()


def test_a_maximum_has_no_error_bar(tmp_path):
    values = draws(lambda random, chance: float(random.normal(chance)))
    list(write_logs(tmp_path, values, [custom(lambda s: column(s).max(), "best_score")]))
    assert "turns on a few samples" in said(es.report(tmp_path), "not-reproduced")


def test_the_file_that_a_log_names_is_never_imported(tmp_path):
    (tmp_path / "task.py").write_text(
        "from pathlib import Path\n"
        "from inspect_ai import Task, task\n"
        "from inspect_ai.dataset import Sample\n"
        "from inspect_ai.scorer import SampleScore, match, metric\n"
        "Path('imported').touch()\n"
        "@metric\n"
        "def odd():\n"
        "    def compute(scores: list[SampleScore]):\n"
        "        return sum(0.1234 * one.sample_id**0.5 for one in scores) / len(scores)\n"
        "    return compute\n"
        "@task\n"
        "def quiz():\n"
        "    from inspect_logs import nothing\n"
        "    samples = [Sample(str(i), id=i) for i in range(1, 9)]\n"
        "    return Task(samples, solver=nothing(), scorer=match(), metrics=[odd()])\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        from inspect_ai import eval

        eval("task.py", model="mockllm/m", log_dir="logs", display="none")
    (tmp_path / "imported").unlink()
    assert only(es.score(tmp_path / "logs").scores)["se"] > 0
    command = [sys.executable, "-m", "evalstats_core", "report", "logs"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).startswith("We cannot reproduce")
    assert not (tmp_path / "imported").exists()


class StopsAfterTen:
    async def start_task(self, task, samples, epochs):
        return "ten"

    async def schedule_sample(self, id, epoch):
        return EarlyStop(id=id, epoch=epoch) if id >= 10 else None

    async def complete_sample(self, id, epoch, scores):
        pass

    async def complete_task(self):
        return {}


def test_samples_that_early_stopping_skipped_are_missing(tmp_path):
    list(write_logs(tmp_path, {"stopped": ["C"] * N}, [accuracy()], early_stopping=StopsAfterTen()))
    list(write_logs(tmp_path, {"whole": ["I"] * 10 + ["C"] * (N - 10)}, [accuracy()]))
    report = es.report(tmp_path)
    row = only(report.comparisons)
    assert (row["n_items"], row["n_missing"], row["verdict"]) == (10, N - 10, "inconclusive")
    assert "stopped early" in report.to_text().partition("Scores")[0].replace("\n", " ")
