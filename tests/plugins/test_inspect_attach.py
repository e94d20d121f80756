"""EVAL_STATS_ATTACH, with the real Inspect."""

import os
import stat
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log

import evalstats_core as es
from evalstats_plugins.inspect import attach, logs


@pytest.fixture
def finished(evaluate, monkeypatch):
    """Logs that the hook has not seen, and a function that attaches the report to them."""
    monkeypatch.setenv("EVAL_STATS", "off")

    def run(*models, **options):
        paths = [log.location for log in evaluate(*models, task_args={"n": 9}, **options)]
        ended = logs.ended_run(paths)
        return paths, lambda **how: attach.attach(es.report([run.path for run in ended.runs], **how), ended.runs)

    return run


@pytest.mark.parametrize(("log_format", "log_dir"), [("eval", "logs"), ("json", "logs"), ("eval", "memory://attach")])
def test_the_header_gains_the_statistics_and_every_sample_is_unchanged(finished, log_format, log_dir):
    paths, write = finished("weak", "strong", log_format=log_format, log_dir=log_dir, epochs=2)
    before, report = [read_eval_log(path) for path in paths], es.report(paths).to_dict()
    write()
    for old, new in zip(before, map(read_eval_log, paths), strict=True):
        assert len(new.samples) == 18
        assert (new.samples, new.reductions, new.eval, new.stats) == (old.samples, old.reductions, old.eval, old.stats)
        row = next(row for row in report["scores"] if row["model"] == new.eval.model)
        metrics = {name: metric.value for name, metric in new.results.scores[0].metrics.items()}
        assert list(metrics) == ["accuracy", "stderr", "ci_low", "ci_high"]
        assert (metrics["ci_low"], metrics["ci_high"]) == (row["ci_low"], row["ci_high"])
        assert new.metadata["eval_stats"]["details"]["comparisons"] == report["comparisons"]
    assert es.report(paths).to_dict() == report


def test_the_variable_turns_it_on(evaluate, monkeypatch):
    monkeypatch.setenv("EVAL_STATS_ATTACH", "1")
    (log,) = evaluate("strong", limit=3)
    assert "95% interval" in read_eval_log(log.location).metadata["eval_stats"]["match"]


def test_attaching_again_changes_only_what_is_new_and_keeps_the_permissions(finished):
    (path,), write = finished("weak")
    os.chmod(path, 0o600)
    write()
    once, wide = Path(path).read_bytes(), read_eval_log(path).results.scores[0].metrics["ci_high"].value
    write()
    assert Path(path).read_bytes() == once
    write(confidence=0.8)
    assert read_eval_log(path).results.scores[0].metrics["ci_high"].value < wide
    assert stat.S_IMODE(os.stat(path).st_mode) == 0o600


def test_an_unsafe_inspect_leaves_the_log_as_it_was(finished, monkeypatch):
    from inspect_ai import log as api

    (path,), write = finished("weak")
    before, whole_write = Path(path).read_bytes(), api.write_eval_log_async
    monkeypatch.setattr(api, "write_eval_log_async", lambda log, path, header_only: whole_write(log, path))
    with pytest.raises(es.InputError, match="would have changed its samples"):
        write()
    monkeypatch.setattr(attach, "version", lambda _: "0.3.229")
    with pytest.raises(es.InputError, match=r"Upgrade to 0\.3\.230"):
        write()
    assert Path(path).read_bytes() == before
