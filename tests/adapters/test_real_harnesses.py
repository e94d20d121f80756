"""Logs that the installed Inspect and lm-eval write now."""

import json
import os
import subprocess
import sys

import pytest

import evalstats_core as es
from known import only

LM_EVAL_TASK = """\
task: colours
dataset_path: json
dataset_kwargs: {data_files: {test: colours.jsonl}}
test_split: test
output_type: multiple_choice
doc_to_text: question
doc_to_choice: choices
doc_to_target: label
metric_list: [{metric: acc}, {metric: brier_score}]
"""


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_inspect(tmp_path, log_format):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import accuracy, includes, stderr

    def model(name, every):
        def reply(messages, *_):
            output = ModelOutput.from_content(name, "yes" if int(messages[-1].text) % every else "no")
            return output.model_copy(update={"usage": ModelUsage()})  # so that no tokenizer is fetched

        return get_model(f"mockllm/{name}", custom_outputs=reply, memoize=False)

    samples = [Sample(str(n), target="yes", metadata={"passage": f"page {n // 5}"}) for n in range(20)]
    task = inspect_ai.Task(samples, scorer=includes(), metrics=[accuracy(), stderr(cluster="passage")], epochs=2)
    options = {"log_dir": str(tmp_path), "log_format": log_format, "display": "none"}
    logs = inspect_ai.eval(task, model=[model("a", 2), model("b", 4)], **options)
    result = es.report(tmp_path, method="cr1")
    for log in logs:
        row, theirs = only(result.scores, model=log.eval.model), log.results.scores[0].metrics
        assert [row["estimate"], row["se"]] == pytest.approx([theirs["accuracy"].value, theirs["stderr"].value])
    assert only(result.comparisons)[["estimate", "n_items", "n_clusters"]].tolist() == [0.25, 20, 4]


def test_lm_eval(tmp_path):
    docs = [{"question": f"q{n}", "choices": ["red", "blue"], "label": n % 2} for n in range(30)]
    (tmp_path / "colours.jsonl").write_text("".join(json.dumps(doc) + "\n" for doc in docs))
    (tmp_path / "colours.yaml").write_text(LM_EVAL_TASK)
    command = [sys.executable, "-m", "lm_eval", "--model", "dummy", "--tasks", "colours.yaml", "--log_samples"]
    offline = os.environ | {"HF_HOME": str(tmp_path / "cache"), "HF_DATASETS_OFFLINE": "1"}
    subprocess.run([*command, "--output_path", "out"], cwd=tmp_path, env=offline, check=True, capture_output=True)
    theirs = json.loads(next((tmp_path / "out").rglob("results_*.json")).read_text())["results"]["colours"]
    rows = es.score(tmp_path / "out").scores
    assert rows["estimate"].tolist() == pytest.approx([theirs["acc,none"], theirs["brier_score,none"]])
    assert rows["se"][0] == pytest.approx(theirs["acc_stderr,none"])
    assert rows["higher_is_better"].tolist() == [True, False]
