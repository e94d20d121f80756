"""lm-eval results and their samples as runs, one for each task."""

import json
import math
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import islice
from typing import Any

from evalstats_adapters.lm_eval import results as facts
from evalstats_adapters.lm_eval.aggregations import Rows, candidates, is_custom
from evalstats_adapters.lm_eval.known_clusters import POSITION, known_cluster
from evalstats_adapters.lm_eval.layout import SamplesFinder, load_results, results_beside, sample_rows
from evalstats_core import File, Group, Metric, Note, ReadOptions, Reported, Run
from evalstats_core.errors import UnusableLog, listing
from evalstats_core.table.run import Scores
from evalstats_core.table.values import as_text

Record = dict[str, Any]
ByFilter = dict[str, dict[int, Record]]  # each response's values


def read_samples_file(samples: File, options: ReadOptions) -> Iterable[Run | Note]:
    """Samples are read through their results file, which a folder offers by itself."""
    for file in results_beside(samples):
        if not samples.named and file.name.startswith("results_"):
            return []
        if results := load_results(file):
            finder = SamplesFinder(file, results)
            if tasks := [t for t in results["configs"] if (own := finder.find(t)) and own.name == samples.name]:
                return read_results(results, file, options, tasks) if samples.named else []
    raise UnusableLog("its results file, which names the model, is missing or was overwritten. Put the two together")


def read_results(
    results: Record, file: File | None, options: ReadOptions, only: list[str] | None = None
) -> Iterator[Run | Note]:
    source = str(file or "the lm-eval results")
    tasks = [task for task in only or results["configs"] if task in results["results"]]
    if any(list(facts.declared(results, task)) == ["bypass"] for task in tasks):
        yield Note(
            "metric-left-out",
            f"{source} was made with --predict_only, so it has no scores. Rerun without it.",
        )
        return
    finder, runs, absent = file and SamplesFinder(file, results), [], []
    for task in tasks:
        inline = (results.get("samples") or {}).get(task)
        samples = finder.find(task) if finder and inline is None else None
        if inline is None and samples is None:
            absent.append(task)
            continue
        runs.append(run := _start(results, task, tuple(str(one) for one in (samples, file) if one), options))
        damaged: list[int] = []
        metrics = {metric for metric, _ in facts.figures(results, task)}
        values = _add_rows(run, sample_rows(samples, metrics, damaged) if samples else inline or (), results, metrics)
        run.info.incomplete = _shortfall(values, facts.expected_rows(results, task), damaged)
        run.notes += _add_metrics(run, values, results)
    if absent:
        yield Note("incomplete", f"{source} has no samples for {listing(absent)}. Rerun lm-eval with --log_samples.")
    yield from _add_groups(runs, results, source)
    for run in runs:
        yield from [run] if run.scores or run.info.incomplete else run.notes


def _start(results: Record, task: str, sources: tuple[str, ...], options: ReadOptions) -> Run:
    date = results.get("date")
    run = Run(
        options,
        model=facts.model_name(results),
        task=task,
        sources=sources,
        harness="lm-eval",
        created=date if isinstance(date, float) else None,
        settings=facts.settings(results, task),
    )
    run.identity, run.model_args = str(date) if date else None, facts.model_args(results)
    counts = (results.get("n-samples") or {}).get(task) or {}
    n_chosen, n_all = counts.get("effective") or 0, counts.get("original") or 0
    if 0 < n_chosen < n_all:
        message = f"{run.info.model} ran on a subset of {task}: {n_chosen:,} of {n_all:,} items."
        run.notes.append(Note("subset", message, task, run.info.model))
    return run


def _add_rows(run: Run, rows: Iterable[Record], results: Record, metrics: set[str]) -> ByFilter:
    values: ByFilter = {name: {} for name in facts.filters(results, run.info.task)}
    response_of: dict[object, int] = {}
    for row in rows:
        response = response_of.get(row["doc_id"])
        if response is None:
            response = response_of[row["doc_id"]] = _add_doc(run, row)
        own = values.get(row["filter"]) if isinstance(row.get("filter"), str) else None
        if own is None:  # before 0.4.7, a document's rows come in the order of the filters
            own = next((one for one in values.values() if response not in one), {})
        own[response] = {metric: row[metric] for metric in metrics if metric in row}
    return values


def _add_doc(run: Run, row: Record) -> int:
    doc = row.get("doc")
    metadata = doc if isinstance(doc, dict) else {}
    if not run.items:
        run.info.cluster = known_cluster(run.info.task, metadata)
        run.wanted.update(run.info.cluster)
    if POSITION in run.wanted:
        metadata = {POSITION: row["doc_id"]} | metadata
    content = row.get("doc_hash")
    if not isinstance(content, str):  # as the harness computes it from 0.4.3
        text = json.dumps(doc, indent=2, ensure_ascii=False, default=str)
        content = sha256(text.encode(errors="surrogatepass")).hexdigest() if doc else ""
    return run.add(row["doc_id"], fingerprint=content[:16] or None, metadata=metadata)


def _shortfall(values: ByFilter, expected: int | None, damaged: list[int]) -> str | None:
    held, wanted = sum(map(len, values.values())), (expected or 0) * len(values)
    unit = "items" if len(values) == 1 else f"rows ({expected} items, {len(values)} filters)"
    causes = [f"it holds {held:,} of {wanted:,} {unit}"] if held < wanted else []
    if damaged and (causes or not expected):
        causes.append(f"line {damaged[0]:,} is damaged" if damaged[0] else "its JSON is damaged or cut short")
    return " and ".join(causes) or None


def _add_metrics(run: Run, values: ByFilter, results: Record) -> Iterator[Note]:
    task = run.info.task
    for key, reported in facts.figures(results, task).items():
        (metric, filter_name), name = key, facts.label(key)
        rows = values.get(filter_name, {})
        given = {response: row[metric] for response, row in rows.items() if row.get(metric) is not None}
        aggregation = facts.declared(results, task).get(metric, {}).get("aggregation")
        tried = candidates(metric, aggregation, list(given.values())) if given else iter(())
        if run.info.incomplete:
            fitting = [] if is_custom(aggregation) else list(islice(tried, 1))
        else:
            fitting = [one for one in tried if one.gives(reported)]
        if not fitting:
            yield Note("metric-left-out", _not_reproduced(run, name, reported, aggregation), task)
            continue
        unscored, higher = (
            [response for response in rows if response not in given],
            facts.higher_is_better(results, task, metric),
        )
        run.readings[name] = [
            (Metric(one.statistic, higher, one.bounds), _scores(one, list(given), unscored)) for one in fitting
        ]
        run.info.metrics[name], run.scores[name] = run.readings[name][0]
        se = facts.as_number(results["results"][task].get(f"{metric}_stderr,{filter_name}"))
        if math.isfinite(reported):
            run.info.reported[name] = Reported(reported, se if math.isfinite(se) else None)


def _not_reproduced(run: Run, name: str, reported: float, aggregation: object) -> str:
    how = "a custom function" if is_custom(aggregation) else f"'{aggregation or 'its default'}'"
    return (
        f"{run.source}: {name} in {run.info.task} is left out. lm-eval reports {reported:.6g}, aggregated by {how}, "
        "and no statistic that we know gives that from the samples."
    )


def _scores(rows: Rows, responses: list[int], unscored: list[int]) -> Scores:
    scores = Scores(responses + unscored, [*rows.scores.tolist(), *[math.nan] * len(unscored)])
    if rows.weights is not None:
        scores.details["weight"] = [*rows.weights.tolist(), *[None] * len(unscored)]
    if rows.parts is not None:
        scores.details["parts"] = [
            *(" ".join(map(as_text, own)) for own in rows.parts.tolist()),
            *[None] * len(unscored),
        ]
    return scores


def _add_groups(runs: list[Run], results: Record, source: str) -> Iterator[Note]:
    sizes = {run.info.task: len(run.items) for run in runs if not run.info.incomplete}
    sizes = {task: facts.expected_rows(results, task) or sizes.get(task, 0) for task in results["configs"]}
    found = list(facts.groups(results, sizes, source))
    for run in runs:
        run.info.groups = tuple(group for group in found if isinstance(group, Group) and run.info.task in group.tasks)
    yield from (note for note in found if isinstance(note, Note))
