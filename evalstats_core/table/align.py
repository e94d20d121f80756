"""Lays the long table out as panels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalstats_core.stats.arrays import Floats, Ints, Objects
from evalstats_core.stats.influence import Clusters
from evalstats_core.table.items.pairing import first_values
from evalstats_core.table.model import Table
from evalstats_core.table.panel import Panel, Responses
from evalstats_core.table.run import LOGGED_FINGERPRINT


def panels(table: Table, *, as_reported: bool = False) -> Iterator[Panel]:
    """A panel for each task and metric, with each task's primary metric first.

    `as_reported` leaves a run out of a metric that others report and that it holds only as a raw score.
    """
    frame = table.frame
    (tasks, task_names), (metrics, metric_names), (items, ids) = (_coded(frame, n) for n in ("task", "metric", "item"))
    model_codes, model_names = _coded(frame, "model")
    models = pd.Index(table.models).get_indexer(pd.Index(model_names))[model_codes]
    family_of = {run.task: run.cluster_family or "" for run in table.runs}
    families = np.unique([family_of.get(task, "") for task in task_names], return_inverse=True)[1]
    units = _units(frame, tasks.astype(np.int64) * len(ids) + items, tasks, families)
    key = tasks.astype(np.int64) * len(metric_names) + metrics
    order = np.argsort(key, kind="stable")
    rows_of = {
        (task_names[tasks[rows[0]]], metric_names[metrics[rows[0]]]): rows
        for rows in np.split(order, np.flatnonzero(np.diff(key[order])) + 1)
    }
    columns, hiding = _ResponseColumns(frame), _models_hiding(table) if as_reported else {}
    for task in table.tasks:
        for name, metric in table.metrics[task].items():
            rows = rows_of.get((task, name))
            if rows is not None and metric.shown and (task, name) in hiding:
                rows = rows[~np.isin(models[rows], hiding[task, name])]
            if rows is not None and len(rows):
                column, item_keys = pd.factorize(units[rows] * len(ids) + items[rows], sort=True)
                row, ran = pd.factorize(models[rows], sort=True)
                row_of = np.full(len(table.models), -1)
                row_of[ran] = np.arange(len(ran))
                responses = columns.responses(rows, row * len(item_keys) + column)
                clusters = Clusters.of(item_keys // len(ids))
                yield Panel(task, name, metric, row_of, ids[item_keys % len(ids)], clusters, responses)


def _models_hiding(table: Table) -> dict[tuple[str, str], list[int]]:
    hiding: dict[tuple[str, str], list[int]] = {}
    for run in table.runs:
        for name in (name for name, metric in run.metrics.items() if not metric.shown):
            hiding.setdefault((run.task, name), []).append(table.models.index(run.model))
    return hiding


def _coded(frame: pd.DataFrame, name: str) -> tuple[Ints, Objects]:
    if name not in frame:
        return np.full(len(frame), -1, dtype=np.int8), np.empty(0, dtype=object)
    column = frame[name].astype("category").cat
    return column.codes.to_numpy(), column.categories.to_numpy(dtype=object)


def _units(frame: pd.DataFrame, task_items: Ints, tasks: Ints, families: Ints) -> Ints:
    """Each row's independent unit: its cluster, else its item. Tasks share the clusters and items they both hold."""
    item_of_row, distinct = pd.factorize(task_items, sort=True)
    rows = np.empty(len(distinct), dtype=np.int64)  # one for each item of each task
    rows[item_of_row] = np.arange(len(item_of_row))
    cluster_codes, names = _coded(frame, "cluster")
    clusters = cluster_codes[rows].astype(np.int64)
    units = np.where(clusters >= 0, clusters, len(names) + _item_units(frame, rows, tasks[rows]))
    # Unrelated evaluations may number their clusters alike.
    units = units * len(families) + np.where(clusters >= 0, families[tasks[rows]], 0)
    numbered: Ints = pd.factorize(units, sort=True)[0]
    return numbered[item_of_row]


def _item_units(frame: pd.DataFrame, rows: Ints, tasks: Ints) -> Ints:
    """A number for each of these rows' items, which is the same where several tasks hold one item."""
    codes, fingerprints = _coded(frame, "fingerprint")
    contents = codes[rows].astype(np.int64)
    is_repeat = pd.Index(tasks.astype(np.int64) * (len(fingerprints) + 1) + contents).duplicated() & (contents >= 0)
    units = np.where((contents >= 0) & ~is_repeat, len(rows) + _in_logged_order(frame, rows), np.arange(len(rows)))
    if is_repeat.any():
        # Content that one task repeats, such as the prompt of an agent, does not say which item another task holds.
        unclear = np.flatnonzero(np.isin(contents, contents[is_repeat]))
        ids = frame["item"].array[rows[unclear]].to_numpy(dtype=object)
        first_with_id: dict[tuple[int, str], int] = {}
        claimed: set[int] = set()
        for position, item in zip(unclear.tolist(), ids, strict=True):
            unit = position if units[position] in claimed else int(units[position])
            claimed.add(unit)
            if not item.isdecimal():  # a number is only a position in its own task
                unit = first_with_id.setdefault((contents[position], item), unit)
            units[position] = unit
    return units


def _in_logged_order(frame: pd.DataFrame, rows: Ints) -> Ints:
    """Numbers the rows' contents. Resampling follows this order, so a new catalogue must not change it."""
    codes, fingerprints = _coded(frame, "fingerprint")
    contents = codes[rows].astype(np.int64)
    if LOGGED_FINGERPRINT not in frame:
        return contents
    logged = frame[LOGGED_FINGERPRINT].array[rows].to_numpy(dtype=object, na_value=None)
    keys = first_values(logged, contents % (len(fingerprints) + 1), len(fingerprints) + 1)[:-1]
    order = np.argsort(np.where(pd.notna(keys), keys, fingerprints), kind="stable")
    return np.argsort(order)[contents]


class _ResponseColumns:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.numbers = {
            name: frame[name].to_numpy(dtype=float) for name in ("score", "weight", "out_of") if name in frame
        }
        self.parts = _coded(frame, "parts")

    def responses(self, rows: Ints, cells: Ints) -> Responses:
        counts, weights = self._given("out_of", rows), self._given("weight", rows)
        counts = np.broadcast_to(1.0, rows.shape) if counts is None else np.nan_to_num(counts, nan=1.0)
        return Responses(rows, cells, self.numbers["score"][rows], counts, weights, self._parts(rows))

    def _given(self, name: str, rows: Ints) -> Floats | None:
        values = self.numbers[name][rows] if name in self.numbers else None
        return None if values is None or np.isnan(values).all() else values

    def _parts(self, rows: Ints) -> Floats | None:
        used, where = np.unique(self.parts[0][rows], return_inverse=True)
        if used[-1] < 0:
            return None
        parsed = np.array([self.parts[1][code].split() for code in used[used >= 0]], dtype=float)
        return np.vstack([np.full((int(used[0] < 0), parsed.shape[1]), np.nan), parsed])[where]
