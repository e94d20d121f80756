"""Notes on what could mislead a reader of the scores and comparisons."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalstats_core.analysis.scores import REPORTED
from evalstats_core.analysis.study import Study
from evalstats_core.errors import counted, listing
from evalstats_core.notes import Note
from evalstats_core.options import CompareOptions
from evalstats_core.stats.arrays import Ints, divide
from evalstats_core.table.model import Reported, RunInfo
from evalstats_core.table.panel import Panel
from evalstats_core.table.runs.labels import differing_once, short_names
from evalstats_core.table.runs.settings import MODEL_PREFIX

SE_GAP = 1.15  # a harness's standard error further than this factor from ours gets a note
ITEMS_PER_SQUARED_SKEW = 25  # Cochran's rule for trusting a t interval


def score_notes(study: Study, scores: pd.DataFrame) -> Iterator[Note]:
    tasks = scores[(scores["level"] == "task") & (scores["method"] != REPORTED)]
    yield from _against_the_harness(study, tasks)
    yield from _undefined_intervals(study, tasks)
    yield from _skew(study)
    if study.suite and (absent := np.array(study.models)[~study.scored[0].ran(study.everyone)]).size:
        who = listing(absent, 2) if len(absent) < len(study.models) else "any model"
        message = f"There is no suite score for {who}: that takes all of the suite's tasks. --task picks fewer."
        yield Note("suite", message)


def _against_the_harness(study: Study, tasks: pd.DataFrame) -> Iterator[Note]:
    runs = {(run.model, run.task): run for run in study.table.runs if run.reported}
    noted: set[str] = set()
    columns = (tasks[name] for name in ("model", "task", "metric", "estimate", "se", "n_missing"))
    for model, task, metric, ours, se, n_missing in zip(*columns, strict=True) if runs else ():
        if (run := runs.get((model, task))) is None or (theirs := run.reported.get(metric)) is None:
            continue
        if not math.isclose(ours, theirs.value, rel_tol=1e-5, abs_tol=1e-9):
            said = f"{run.harness} reports {theirs.value:.6g} for {model} on {task} {metric}, and we get {ours:.6g}"
            yield Note("harness-differs", f"{said}: {_why(ours, theirs, n_missing, run, study)}.", task, model)
        elif theirs.se and se > 0 and max(theirs.se / se, se / theirs.se) > SE_GAP and task not in noted:
            noted.add(task)
            why = theirs.why or ("ours allows for clusters" if task in study.table.clusters else "the methods differ")
            message = (
                f"{run.harness}'s standard error for {model} on {task} is {theirs.se:.3g} and ours {se:.3g}: {why}."
            )
            yield Note("harness-se", message, task, model)


def _why(ours: float, theirs: Reported, n_missing: int, run: RunInfo, study: Study) -> str:
    if math.isclose(100 * ours, theirs.value, rel_tol=1e-5):
        return "its figure is in percent"
    if run.incomplete:
        return "the log is incomplete"
    if n_missing:
        if study.options.missing == "worst":
            return f"we count {counted(n_missing, 'missing score')} as the worst"
        return f"we leave out {counted(n_missing, 'response')} with no usable score, and it counts some of those"
    if study.options.map:
        return "it does not use your --map"
    return theirs.why or "its figure does not follow from the scores that the log holds now"


def _undefined_intervals(study: Study, tasks: pd.DataFrame) -> Iterator[Note]:
    lacking = tasks[tasks["ci_low"].isna() & (tasks["n_items"] > 0)]
    single, constant = lacking["se"].isna(), lacking["se"] == 0
    if len(names := lacking["task"][single & (lacking["n_items"] > 1)].unique()):
        remedy = "Choose a finer field with --cluster FIELD, or --cluster none if the items are independent."
        yield Note(
            "one-cluster",
            f"In {listing(names)}, all items are in one cluster, so there is no interval. {remedy}",
        )
    if len(names := lacking["task"][single & (lacking["n_items"] == 1)].unique()):
        yield Note("one-cluster", f"In {listing(names)}, only one item has a score, so there is no interval.")
    if len(names := lacking["task"][constant].unique()):
        remedy = "--range LOW:HIGH gives one." if study.options.method == "auto" else "--method auto may give one."
        yield Note(
            "no-spread",
            f"In {listing(names)}, a model's scores do not vary, so there is no interval. {remedy}",
        )


def _skew(study: Study) -> Iterator[Note]:
    unbounded = (panel for panel in study.panels if panel.is_mean and panel.bounds is None)
    if skewed := [f"{panel.name} in {panel.task}" for panel in unbounded if _is_skewed(panel)]:
        message = (
            f"The scores of {listing(skewed, 2)} are strongly skewed for so few items, so intervals may be too narrow. "
            "If the scores have limits, give them with --range LOW:HIGH."
        )
        yield Note("skew", message)


def _is_skewed(panel: Panel) -> bool:
    n, scores = panel.n_present, np.nan_to_num(panel.scores)
    centred = panel.present * (scores - divide(scores.sum(-1), n, 0.0)[:, None])
    standard = divide(centred, np.sqrt(divide((centred**2).sum(-1), n, 0.0))[:, None], 0.0)
    skew = divide((standard**3).sum(-1), n, 0.0)
    return bool(((np.abs(skew) > 1) & (ITEMS_PER_SQUARED_SKEW * skew**2 > n)).any())


def comparison_notes(
    study: Study, options: CompareOptions, pairs: tuple[Ints, Ints], frame: pd.DataFrame
) -> Iterator[Note]:
    yield from _not_compared(study, options, pairs, frame)
    yield from settings_notes(study, frame)
    unmatched = frame[(frame["n_unmatched"] > frame["n_missing"]) & frame["level"].isin(["task", "group"])]
    for row in (
        unmatched.sort_values("n_unmatched", ascending=False, kind="stable").drop_duplicates("task").itertuples()
    ):
        message = (
            f"In {row.task}, models are compared on the items that both have: {row.model} and {row.baseline} share "
            f"{row.n_items:,}, and {row.n_unmatched:,} more are unmatched."
        )
        yield Note("unmatched", message, str(row.task))


def _not_compared(
    study: Study, options: CompareOptions, pairs: tuple[Ints, Ints], frame: pd.DataFrame
) -> Iterator[Note]:
    (first, second), names = pairs, np.array(study.models, dtype=object)
    whole = frame[frame["level"] != "slice"]
    rows_of = whole.groupby(["task", "metric"]).indices if len(whole) else {}
    for endpoint in study.main:
        both, own = (
            endpoint.ran(first) & endpoint.ran(second),
            rows_of.get((endpoint.task, endpoint.metric), []),
        )
        if both.sum() > len(own):
            done = set(zip(whole["model"].iloc[own], whole["baseline"].iloc[own], strict=True))
            apart = [
                f"{a} and {b}"
                for a, b in zip(names[first[both]], names[second[both]], strict=True)
                if (a, b) not in done
            ]
            message = (
                f"In {endpoint.task}, some models share no scored items and are not compared ({listing(apart, 1)}). "
                "--unpaired compares them anyway; --pair-on id pairs items whose wording changed."
            )
            yield Note("not-compared", message, endpoint.task)
    yield from _without_the_metric(study) if len(first) else ()
    if options.baseline and len(first):
        lacking = [e.task for e in study.main if not e.ran(second[:1])[0] and e.ran(first).any()]
        if lacking:
            yield Note("not-compared", f"The baseline has no scores for {listing(dict.fromkeys(lacking))}.")


def _without_the_metric(study: Study) -> Iterator[Note]:
    """Models that ran a task, but were scored there by something else."""
    ran = defaultdict(set)
    for run in study.table.runs:
        ran[run.task].add(run.model)
    for endpoint in (endpoint for endpoint in study.main if endpoint.level == "task"):
        having = {model for model, has in zip(study.models, endpoint.ran(study.everyone), strict=True) if has}
        if lacking := sorted(ran[endpoint.task] - having):
            message = f"In {endpoint.task}, there is no {endpoint.metric} to compare for {listing(lacking, 2)}."
            yield Note("not-compared", f"{message} --metric NAME picks another.", endpoint.task)


def settings_notes(study: Study, frame: pd.DataFrame) -> Iterator[Note]:
    compared = {*frame["model"].unique(), *frame["baseline"].unique()}
    by_task: dict[str, list[RunInfo]] = defaultdict(list)
    for run in (run for run in study.table.runs if run.model in compared and run.harness != "table"):
        by_task[run.task].append(run)
    tasks_of: dict[str, list[str]] = defaultdict(list)
    for task, runs in by_task.items():
        names = [name for name in differing_once(runs) if not name.startswith(MODEL_PREFIX)]
        if said := listing(_difference(name, short, runs) for name, short in short_names(names).items()):
            tasks_of[said].append(task)
    for said, tasks in tasks_of.items():
        yield Note("settings-differ", f"In {listing(tasks)}, the compared runs differ in {said}.")


def _difference(name: str, short: str, runs: list[RunInfo]) -> str:
    values = sorted({str(run.settings.get(name, "unset")) for run in runs})
    return (
        short
        if any(value.startswith("#") for value in values) or len(values) > 4
        else f"{short} ({' vs '.join(values)})"
    )
