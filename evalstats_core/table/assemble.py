"""Joins runs into the long table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted, listing
from evalstats_core.notes import Note, by_importance
from evalstats_core.options import ReadOptions
from evalstats_core.patterns import matches
from evalstats_core.stats.arrays import Ints, divide
from evalstats_core.table.items import clusters
from evalstats_core.table.items.hints import cluster_hint
from evalstats_core.table.items.pairing import Items
from evalstats_core.table.items.task_items import task_items
from evalstats_core.table.metrics import checks, unreproduced
from evalstats_core.table.metrics.custom.functions import Budget
from evalstats_core.table.metrics.custom.settle import settle_custom_metrics
from evalstats_core.table.metrics.directions import settle_directions
from evalstats_core.table.metrics.headlines import disputed_headline_note, follow_declared_headline
from evalstats_core.table.metrics.known import apply_catalogue
from evalstats_core.table.model import COLUMNS, DETAIL_COLUMNS, Table
from evalstats_core.table.records import RunInfo
from evalstats_core.table.run import Column, Run
from evalstats_core.table.runs.selection import Attempt, select_runs
from evalstats_core.table.values import NO_SCORE

Columns = dict[str, Column]
Coded = tuple[Ints, Column]  # a text column, as codes into its values; -1 and None are both blank


def assemble(runs: list[Run], notes: list[Note], options: ReadOptions) -> Table:
    """The table of the runs that count. It is the same whatever order they come in."""
    attempts = select_runs(runs, options, notes) if runs else []
    if attempts:
        _settle_metrics(attempts, options, notes)
    pieces: list[Columns] = []
    infos: list[RunInfo] = []
    for _, of_task in groupby(attempts, lambda attempt: attempt[0].info.task):
        if usable := _with_usable_metrics(list(of_task), notes):
            pieces.append(_task_rows(usable, options, notes))
            of_model = groupby((run.info for attempt in usable for run in attempt), lambda info: info.model)
            infos += [_merged(list(own)) for _, own in of_model]
    if not pieces:
        raise InputError(_nothing_usable(notes))
    table = Table(_frame(pieces), tuple(infos))
    kept = [note for note in _relevant(notes, infos, options) if note.code != "shared-clusters"]
    return replace(table, notes=by_importance([*kept, *clusters.shared_counters(table)]))


def _settle_metrics(attempts: list[Attempt], options: ReadOptions, notes: list[Note]) -> None:
    """Gives each metric its rows, direction and range, and keeps those that the user asked for."""
    runs = [run for attempt in attempts for run in attempt]
    tasks = [list(of_task) for _, of_task in groupby(runs, lambda run: run.info.task)]
    clusters.check_fields(runs, options)
    for of_task in tasks:
        follow_declared_headline(of_task)
    if any(run.custom for run in runs):
        budget = Budget()
        for _, same_task in groupby(attempts, lambda attempt: attempt[0].info.task):
            settle_custom_metrics(list(same_task), options, budget, notes)
    for of_task in tasks:
        unreproduced.decline_together(of_task)
    has_scores = any(len(scores.values) for run in runs for scores in run.scores.values())
    for run in runs:
        unreproduced.add_blank_rows(run)
    for of_task in tasks:
        apply_catalogue(of_task)
    settle_directions(tasks, options, notes)
    checks.apply_metric_options(runs, options)
    for run in runs:
        unreproduced.forget_if_filtered_out(run)
    for of_task in tasks:
        notes += unreproduced.unreproduced_note(of_task) + disputed_headline_note(of_task)
    if not has_scores:
        raise InputError(_nothing_usable(notes))


def _with_usable_metrics(attempts: list[Attempt], notes: list[Note]) -> list[Attempt]:
    checks.drop_unusable_metrics([run for attempt in attempts for run in attempt], notes)
    return [scored for attempt in attempts if (scored := [run for run in attempt if run.scores])]


def _task_rows(attempts: list[Attempt], options: ReadOptions, notes: list[Note]) -> Columns:
    runs = [run for attempt in attempts for run in attempt]
    task, items = runs[0].info.task, task_items(attempts, options, notes)
    key = clusters.cluster_key(runs, options, notes)
    rows = _score_rows(runs)
    response = rows.pop("response")
    rows["item"] = (items.of_response[response], items.ids)
    rows["epoch"] = np.concatenate([np.asarray(run.epochs, dtype=np.int64) for run in runs])[response]
    rows["task"] = (np.zeros(len(response), dtype=np.int32), [task])
    rows["cluster"] = (rows["item"][0], clusters.item_clusters(runs, key, items, notes))
    rows["fingerprint"] = (rows["item"][0], items.fingerprints)
    for name in dict.fromkeys([*options.keep, *(name for run in runs for name in run.kept_fields)]):
        if name not in COLUMNS + DETAIL_COLUMNS:
            rows[name] = (response, clusters.field_values(runs, name))
    order = _order(rows, runs)
    rows = {name: (c[0][order], c[1]) if isinstance(c, tuple) else c[order] for name, c in rows.items()}
    if key:
        notes[:] = [note for note in notes if (note.code, note.task) != ("possible-cluster", task)]
    elif clusters.asked_key(runs, options) != () and not any(run.stored for run in runs):
        notes += _hints(runs, items, rows)
    clusters.set_cluster_key(runs, key, options)
    return rows


def _score_rows(runs: Sequence[Run]) -> Columns:
    models = {name: code for code, name in enumerate(dict.fromkeys(run.info.model for run in runs))}
    metrics = {name: code for code, name in enumerate(dict.fromkeys(m for run in runs for m in run.info.metrics))}
    starts = np.cumsum([0, *(len(run.items) for run in runs)])
    blocks = [(run, start, name, s) for run, start in zip(runs, starts, strict=False) for name, s in run.scores.items()]
    sizes = [len(scores.values) for *_, scores in blocks]
    score = np.concatenate([scores.values for *_, scores in blocks])
    reasons, reason = {NO_SCORE: 0}, np.where(np.isnan(score), 0, -1).astype(np.int32)
    for first_row, (*_, scores) in zip(np.cumsum([0, *sizes]), blocks, strict=False):
        for row, text in scores.reasons.items():
            reason[first_row + row] = reasons.setdefault(text, len(reasons))
    rows: Columns = {
        "model": (np.repeat([models[run.info.model] for run, *_ in blocks], sizes), list(models)),
        "metric": (np.repeat([metrics[name] for _, _, name, _ in blocks], sizes), list(metrics)),
        "response": np.concatenate([np.asarray(s.responses, dtype=np.int64) + start for _, start, _, s in blocks]),
        "score": score,
        "reason": (reason, list(reasons)),
    }
    for name in sorted({name for *_, scores in blocks for name in scores.details}):
        kind = object if name == "parts" else float
        column = np.concatenate([np.asarray(s.details.get(name, [None] * len(s.values)), kind) for *_, s in blocks])
        rows[name] = (np.arange(len(column)), column) if kind is object else column
    return rows


def _order(rows: Columns, runs: Sequence[Run]) -> Ints:
    """Sorts by metric, model, item and epoch, which shows any row that is there twice."""
    cell = np.zeros(len(rows["score"]), dtype=np.int64)
    for codes, values in (rows["metric"], rows["model"], rows["item"]):
        cell = cell * len(values) + codes
    order = np.lexsort((rows["epoch"], cell))
    if len(twice := np.flatnonzero((np.diff(cell[order]) == 0) & (np.diff(rows["epoch"][order]) == 0))):
        model, item = (rows[name][1][rows[name][0][order[twice[0]]]] for name in ("model", "item"))
        sources = sorted({run.source for run in runs if run.info.model == model})
        remedy = (
            "If the files are different models, name them with NAME=PATH; if they are reruns, use --runs pool."
            if len(sources) > 1
            else "If they are repeated attempts, use --repeats. Otherwise remove them, or name the column that tells "
            "them apart with --column model=NAME (or task, metric, epoch)."
        )
        raise InputError(
            f"{listing(sources)}: {counted(len(twice), 'duplicate row')}, such as item {item!r} of {model} in "
            f"{runs[0].info.task}. {remedy}"
        )
    return order


def _hints(runs: Sequence[Run], items: Items, rows: Columns) -> list[Note]:
    metric = runs[0].info.metrics[rows["metric"][1][0]]
    if metric.statistic != "mean" or not any(run.fields for run in runs):
        return []
    primary = (rows["metric"][0] == 0) & ~np.isnan(rows["score"])
    shape = len(rows["model"][1]), len(items.ids)
    cell = np.ravel_multi_index((rows["model"][0][primary], rows["item"][0][primary]), shape)
    totals, counts = (np.bincount(cell, w, shape[0] * shape[1]).reshape(shape) for w in (rows["score"][primary], None))
    return list(cluster_hint(runs, items, divide(totals, counts), counts > 0))


def _merged(infos: list[RunInfo]) -> RunInfo:
    if len(infos) == 1:
        return infos[0]
    return replace(
        infos[0],
        sources=tuple(sorted({source for info in infos for source in info.sources})),
        metrics={name: metric for info in infos for name, metric in info.metrics.items()},
        reported={},
        incomplete=next((info.incomplete for info in infos if info.incomplete), None),
    )


def _frame(pieces: list[Columns]) -> pd.DataFrame:
    found = dict.fromkeys(name for piece in pieces for name in piece)
    names = dict.fromkeys(name for name in (*COLUMNS, *DETAIL_COLUMNS, *found) if name in found)
    columns: Columns = {}
    for name in names:
        if any(isinstance(piece.get(name), tuple) for piece in pieces):
            columns[name] = _categorical([p.get(name) or (np.full(len(p["score"]), -1), []) for p in pieces])
        else:
            columns[name] = np.concatenate([p.get(name, np.full(len(p["score"]), np.nan)) for p in pieces])
    blank = [name for name in ("reason", "fingerprint") if columns[name].isna().all()]
    return pd.DataFrame({name: column for name, column in columns.items() if name not in blank}, copy=False)


def _categorical(parts: list[Coded]) -> pd.Categorical:
    codes, values = pd.factorize(np.concatenate([np.asarray(values, dtype=object) for _, values in parts]), sort=True)
    recodings = np.split(codes.astype(np.int32), np.cumsum([len(values) for _, values in parts]))
    recoded = [np.append(recoding, np.int32(-1))[own] for (own, _), recoding in zip(parts, recodings, strict=False)]
    return pd.Categorical.from_codes(np.concatenate(recoded), pd.Index(values, dtype=object), validate=False)


def _relevant(notes: list[Note], infos: list[RunInfo], options: ReadOptions) -> list[Note]:
    """Without the notes on what the user filtered out."""
    tasks, models = {None, *(info.task for info in infos)}, {None, *(info.model for info in infos)}
    tasks |= {group.name for info in infos for group in info.groups}
    return [
        note
        for note in notes
        if (not options.task or note.task in tasks or (note.code == "incomplete" and _asked(note, options)))
        and (not options.model or note.model in models)
    ]


def _asked(note: Note, options: ReadOptions) -> bool:
    return any(matches(note.task or "", pattern) for pattern in options.task)


def _nothing_usable(notes: list[Note]) -> str:
    causes = [note.message for note in by_importance(notes) if note.code not in ("columns", "reruns")]
    if len(causes) <= 1:
        return causes[0] if causes else "The input holds no scores."
    more = [f"... and {len(causes) - 6} more."] * (len(causes) > 6)
    return "\n  ".join(["Nothing usable was found:", *causes[:6], *more])
