import json
import shutil

import pytest

import evalstats_core as es
from known import EXAMPLES
from release.helpers import codes, said


@pytest.fixture
def logs(tmp_path):
    """The example's logs from real harnesses, with a drafted plan that passes."""
    shutil.copytree(EXAMPLES / "logs", tmp_path / "logs")
    es.Plan.init(tmp_path / "plan.toml", tmp_path / "logs", baseline="small", candidate="large", margin=0.2).freeze()
    return tmp_path / "logs"


def test_a_damaged_log_blocks_even_beside_good_ones(logs):
    good = next(logs.glob("inspect/*.eval"))
    good.with_name("newer.eval").write_bytes(good.read_bytes()[:2000])
    assert codes(es.gate(logs.parent / "plan.toml", logs)) == ("inconclusive", ["damaged-log"])
    good.with_name("newer.eval").unlink()
    assert es.gate(logs.parent / "plan.toml", logs).outcome == "pass"


def test_a_log_that_was_cut_short_blocks(logs):
    samples = next(logs.glob("lm_eval/*large/samples_*"))
    samples.write_bytes(samples.read_bytes()[:-2000])
    assert codes(es.gate(logs.parent / "plan.toml", logs)) == ("inconclusive", ["damaged-log", "no-data"])


def test_a_new_version_of_a_task_is_a_changed_grader(logs):
    for path in logs.glob("lm_eval/*/results_*"):
        results = json.loads(path.read_text())
        results["configs"]["spelling"]["metadata"] = {"version": 7}
        path.write_text(json.dumps(results))
    assert codes(es.gate(logs.parent / "plan.toml", logs)) == ("inconclusive", ["grader-changed"])


def rewrite(path, change, target=None):
    results = json.loads(path.read_text())
    change(results)
    (target or path).write_text(json.dumps(results))


@pytest.mark.parametrize(
    "change",
    [
        lambda config: config["metric_list"][0].update(regexes_to_ignore=[".*"]),
        lambda config: config.update(process_results="def process_results(doc, results): ..."),
        lambda config: config.update(doc_to_target="question"),
    ],
)
def test_any_change_to_how_lm_eval_scores_is_a_changed_grader(logs, change):
    rewrite(next(logs.glob("lm_eval/*large/results_*")), lambda results: change(results["configs"]["spelling"]))
    assert codes(es.gate(logs.parent / "plan.toml", logs)) == ("inconclusive", ["grader-changed"])


def test_an_empty_log_blocks(logs):
    (logs / "lm_eval/results_2030-01-02T08-33-11.863293.json").touch()
    assert codes(es.gate(logs.parent / "plan.toml", logs)) == ("inconclusive", ["damaged-log"])


@pytest.mark.parametrize(
    ("n", "reported", "code"), [(100, 0.0, "newer-run"), (143, 0.0, "too-few-items"), (144, 0.2, "no-data")]
)
def test_a_newer_run_that_is_passed_over_blocks(logs, n, reported, code):
    results, samples = sorted(logs.glob("lm_eval/*large/*"))
    rows = [json.loads(line) | {"exact_match": 0.0} for line in samples.read_text().splitlines()[:n]]

    def later(run):
        run["date"] += 3600
        run["results"]["spelling"] |= {"exact_match,none": reported, "sample_len": len(rows)}
        run["n-samples"]["spelling"]["effective"] = len(rows)

    rewrite(results, later, results.with_name("results_2030-01-01T00-00-00.0.json"))
    samples.with_name("samples_spelling_2030-01-01T00-00-00.0.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert codes(es.gate(logs.parent / "plan.toml", logs)) == ("inconclusive", [code])


def test_edited_scores_block_unless_the_plan_allows_them(logs):
    inspect = pytest.importorskip("inspect_ai.log")
    from inspect_ai.scorer import ScoreEdit

    paths = logs.glob("inspect/*reading*")
    path = next(p for p in paths if "large" in inspect.read_eval_log(p, header_only=True).eval.model)
    log = inspect.read_eval_log(path)
    inspect.edit_score(log, log.samples[0].id, "match", ScoreEdit(value="C"))
    inspect.write_eval_log(log, path)
    plan = logs.parent / "plan.toml"
    assert codes(es.gate(plan, logs)) == ("inconclusive", ["edited-scores"])
    plan.write_text('edited = "allow"\n' + plan.read_text())
    es.Plan.read(plan).freeze("the edit was checked")
    assert es.gate(plan, logs, output=logs.parent / "receipt")
    assert "1 sample in reading whose score was edited" in said((logs.parent / "receipt/receipt.md").read_text())


def test_a_plan_from_the_baseline_alone_fits_the_later_logs(tmp_path):
    logs = EXAMPLES / "logs/lm_eval"
    plan = es.Plan.init(tmp_path / "plan.toml", logs / "scripted__small", baseline="small", candidate="large")
    plan.freeze()
    assert plan.claims[0].item_set
    assert es.gate(plan, logs)


def test_an_absent_task_does_not_rename_the_models(logs):
    assert "for large against small." in said(es.gate(logs.parent / "plan.toml", logs / "inspect"))


def test_a_figure_that_its_samples_do_not_give_stops_the_gate(logs):
    path = next(logs.glob("lm_eval/*large/results_*"))
    rewrite(path, lambda results: results["results"]["spelling"].update({"exact_match,none": 0.2}))
    with pytest.raises(es.InputError, match=r"lm-eval reports 0\.2"):
        es.gate(logs.parent / "plan.toml", logs / "lm_eval")
