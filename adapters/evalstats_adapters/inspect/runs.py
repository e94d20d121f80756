"""An Inspect log as a run: its samples, and the reductions of their epochs."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from evalstats_adapters.inspect import header as facts
from evalstats_adapters.inspect.containers import Log
from evalstats_adapters.inspect.figures import reported
from evalstats_adapters.inspect.reductions import add_reductions, reduced_name
from evalstats_adapters.inspect.samples import Sample, metric_names, sample_fingerprint, score_values, was_edited
from evalstats_adapters.inspect.start import LETTERS, start_run
from evalstats_core import File, Missing, Note, ReadOptions, Reported, Run
from evalstats_core.errors import counted
from evalstats_core.table.values import NO_SCORE, as_text, parse_score

Values = dict[str, object]


def read_run(log: Log, file: File, options: ReadOptions) -> Iterator[Run | Note]:
    run = start_run(log.header, file, options)
    misread = _add_samples(run, log, options.audit)
    reducers = (log.header["eval"].get("config") or {}).get("epochs_reducer") or ["mean"]
    if reducers != ["mean"] or not run.items:
        add_reductions(run, log.reductions(), reducers, misread)
    _describe_metrics(run, log.header, reducers)
    if run.scores or run.info.incomplete:
        yield run
    else:
        cause = (
            "has no scores. Rerun it if its samples failed, or use `inspect score`"
            if run.items
            else "holds no samples or per-item scores"
        )
        yield Note("metric-left-out", f"{file} {cause}.", run.info.task)


def _add_samples(run: Run, log: Log, in_full: bool) -> set[tuple[str, str]]:
    """Returns the items and metrics with a score that Inspect reduced as something else than we read."""
    latest: dict[tuple[str, int], tuple[int, Values, str]] = {}
    entries = facts.score_entries(log.header)
    only_scorer = entries[0]["name"] if entries else "score"
    n_edited = 0
    for sample in log.samples(run.wanted, in_full):
        n_edited += in_full and was_edited(sample)
        item, epoch = as_text(sample["id"]), int(sample.get("epoch") or 1)
        response = run.add(item, epoch=epoch, fingerprint=sample_fingerprint(sample), metadata=sample.get("metadata"))
        latest[item, epoch] = response, *_values(sample, only_scorer)
    if n_edited:
        message = (
            f"{run.info.model} has {counted(n_edited, 'sample')} in {run.info.task} whose score was edited by hand."
        )
        run.notes.append(Note("edited", message, run.info.task, run.info.model))
    metrics = metric_names([values for _, values, _ in latest.values()])
    misread = set()
    for (item, _), (response, values, lack) in latest.items():
        for metric, scorer in metrics.items():
            value = values[metric] if metric in values else values.get(scorer, Missing(lack))
            run.score(response, metric, value)
            if lack == "invalidated" or (isinstance(value, str | Missing) and _is_misread(value, run)):
                misread.add((item, metric))
    completed = (log.header.get("results") or {}).get("completed_samples") or 0
    if 0 < len(latest) < completed and not run.info.incomplete:
        run.info.incomplete = f"it holds {len(latest):,} of its {completed:,} samples"
    return misread


def _values(sample: Sample, only_scorer: str) -> tuple[Values, str]:
    """A sample's values by metric, and the reason for any that it lacks."""
    if sample.get("invalidation"):
        return {}, "invalidated"
    scores = sample.get("scores") or ({only_scorer: sample["score"]} if sample.get("score") else {})
    values: Values = {}
    for scorer, score in scores.items():
        values |= score_values(scorer, score)
    return values, "error" if sample.get("error") else NO_SCORE


def _is_misread(value: str | Missing, run: Run) -> bool:
    if isinstance(value, Missing):
        return value.reason == "invalid judge verdict"
    inspects = parse_score(value, LETTERS)
    return isinstance(inspects, Missing) or inspects != parse_score(value, run.meanings)


def _keys_behind(figure: Reported, scorer: str, run: Run) -> list[str]:
    """A custom metric over a scorer's whole dict may be the mean of one of its keys, which then leads."""
    keys = [name for name in run.scores if name.startswith(f"{scorer}.")]
    means = {name: fmean([v for v in run.scores[name].values if not math.isnan(v)] or [math.nan]) for name in keys}
    if same := [name for name, mean in means.items() if math.isclose(mean, figure.value, rel_tol=1e-6)]:
        return same[:1]
    if keys:
        message = f"Inspect's figure for {scorer} on {run.info.task} is a custom metric. We give the mean of each key."
        run.notes.append(Note("harness-differs", message, run.info.task))
    return keys


def _describe_metrics(run: Run, header: dict[str, Any], reducers: list[str]) -> None:
    """Puts the metrics in the log's order, with its headline first, and records its figures."""
    unreduced = (header["eval"].get("config") or {}).get("epochs_reducer") == []
    why = "it counts each epoch as an item" if unreduced else None
    order = []
    if headline := (header.get("results") or {}).get("headline"):
        name = facts.metric_name(headline.get("scorer"), headline.get("score") or headline.get("scorer"))
        order.append(reduced_name(name, headline.get("reducer") or reducers[0]))
    for entry in facts.score_entries(header):
        name = reduced_name(facts.metric_name(entry.get("scorer"), entry["name"]), entry.get("reducer") or reducers[0])
        order.append(name)
        if name in run.scores and (figure := reported(entry, why)):
            run.info.reported.setdefault(name, figure)
        elif name not in run.scores and (figure := reported(entry, None)):
            order += _keys_behind(figure, name, run)
    metrics = run.info.metrics
    run.info.metrics = {name: metrics[name] for name in (*order, *metrics) if name in metrics}
