"""Splits a plain long table into runs."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, listing
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.stats.arrays import Floats, Ints, Objects
from evalstats_core.table.columns import Roles, find_roles
from evalstats_core.table.model import Metric
from evalstats_core.table.run import Column, Run, Scores
from evalstats_core.table.values import NO_SCORE, Missing, as_key, as_text, parse_score

DEFAULT_MODEL = "model"
DEFAULT_TASK = "task"

_VERDICTS = dict.fromkeys(("pass", "passed", "correct"), 1.0) | dict.fromkeys(("fail", "failed", "incorrect"), 0.0)
VERDICT_WORDS = {case(word): score for word, score in _VERDICTS.items() for case in (str, str.upper, str.title)}


def runs_of_frame(
    frame: pd.DataFrame, options: ReadOptions, source: str = "the data", model: str = DEFAULT_MODEL
) -> Iterator[Run | Note]:
    """`model` names the model of a table that has no column for it."""
    frame = frame.rename(columns=as_text)
    if frame.columns.has_duplicates:
        twice = listing(map(repr, frame.columns[frame.columns.duplicated()].unique()))
        raise InputError(f"{source} has more than one column named {twice}. Rename or remove one.")
    roles = find_roles(list(frame.columns), options, source)
    if frame.empty:
        raise InputError(f"{source} has a header but no rows of scores.")
    rows = Rows(frame, roles, options, source, model)
    for name in frame.columns:
        if name in options.wanted_fields or (name not in roles.used and frame[name].dtype.kind != "f"):
            rows.fields[name] = keys(frame[name])
    for run in rows.runs():
        run.part_of = "table"
        yield run
    chosen = [*roles.columns.items(), *(("score", name) for name in roles.scores)]
    if said := [f"{name!r} as the {role}" for role, name in chosen if name != role or role == "weight"]:
        yield Note("columns", f"{source}: read column {listing(said, 9)}. --column ROLE=NAME changes that.")


def _distinct(column: "pd.Series[Any]") -> tuple[Ints, list[object]]:
    """Codes, with -1 for no value, and what they stand for."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists and dicts cannot be hashed
        return np.arange(len(column)), column.tolist()
    return codes, values.tolist()


def _converted(column: "pd.Series[Any]", convert: Callable[[object], object]) -> Objects:
    codes, values = _distinct(column)
    converted: Objects = np.array([*map(convert, values), None], dtype=object)[codes]
    return converted


def keys(column: "pd.Series[Any]") -> Objects:
    return _converted(column, as_key)


def texts(column: "pd.Series[Any]") -> Objects:
    return _converted(column, lambda value: as_text(value) or None)


def numbers(column: "pd.Series[Any]", meanings: Mapping[str, float]) -> tuple[Floats, Objects]:
    """The column as scores, and the reason for each that is NaN."""
    if column.dtype.kind in "fiub":
        scores = column.to_numpy(dtype=float, na_value=np.nan)
        return scores, np.array([None, NO_SCORE], dtype=object)[np.isnan(scores).astype(np.int8)]
    codes, values = _distinct(column)
    parsed = [*(parse_score(value, meanings) for value in values), Missing(NO_SCORE)]
    scores = np.array([np.nan if isinstance(score, Missing) else score for score in parsed])
    return scores[codes], np.array([getattr(score, "reason", None) for score in parsed], dtype=object)[codes]


def split_rows(*columns: Objects) -> list[Ints]:
    """The positions of the rows with each combination of values, in the order of the values."""
    key = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column, sort=True)
        key = key * len(values) + codes
    order = np.argsort(key, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(key[order])) + 1)


class Rows:
    """A table's columns, cleaned, by role."""

    def __init__(self, frame: pd.DataFrame, roles: Roles, options: ReadOptions, source: str, model: str) -> None:
        self.frame, self.roles, self.options, self.source = frame, roles, options, source
        self.models, self.tasks = self._names("model", model), self._names("task", DEFAULT_TASK)
        self.metrics = self._names("metric", "") if "metric" in roles.columns else None
        self.items, self.epochs = self._items(), self._epochs()
        self.fingerprints = np.full(len(frame), None, dtype=object)
        self.scores = {name: numbers(frame[name], VERDICT_WORDS | options.meanings) for name in roles.scores}
        self.details: dict[str, Column] = {r: self._amounts(r) for r in ("weight", "out_of") if r in roles.columns}
        self.fields = {"cluster": keys(frame[roles.columns["cluster"]])} if "cluster" in roles.columns else {}

    def runs(self) -> Iterator[Run]:
        for own in split_rows(self.tasks, self.models):
            run = Run(self.options, model=self.models[own[0]], task=self.tasks[own[0]], sources=(self.source,))
            run.items, run.epochs, run.fingerprints = (
                self.items[own],
                self.epochs[own],
                self.fingerprints[own],
            )
            run.fields = {name: values[own] for name, values in self.fields.items()}
            run.info.cluster = ("cluster",) if "cluster" in self.fields else ()
            for responses in [np.arange(len(own))] if self.metrics is None else split_rows(self.metrics[own]):
                for column in self.scores:
                    name = self._metric_name(own[responses[0]], column)
                    run.scores[name], run.info.metrics[name] = (
                        self._scores(column, own[responses], responses),
                        Metric(),
                    )
            yield run

    def _metric_name(self, row: int, column: str) -> str:
        if self.metrics is None:
            return column
        return str(self.metrics[row]) if len(self.scores) == 1 else f"{self.metrics[row]}.{column}"

    def _scores(self, column: str, rows: Ints, responses: Ints) -> Scores:
        values, reasons = self.scores[column]
        why = {int(row): reasons[rows[row]] for row in np.flatnonzero(np.isnan(values[rows]))}
        details = {name: detail[rows] for name, detail in self.details.items()}
        return Scores(responses, values[rows], why, details)

    def _names(self, role: str, default: str) -> Objects:
        if role not in self.roles.columns:
            return np.full(len(self.frame), default, dtype=object)
        names = texts(self.frame[self.roles.columns[role]])
        self._refuse(role, pd.isna(names), "is blank. Fill it in, or remove the row")
        return names

    def _items(self) -> Objects:
        if "item" in self.roles.columns:
            return self._names("item", "")
        if (self.models != self.models[0]).any() or "epoch" in self.roles.columns:
            raise InputError(
                f"{self.source} has no item column, so rows about the same item cannot be matched. Its columns are "
                f"{listing(map(repr, self.frame.columns), 12)}. Name it: --column item=NAME."
            )
        return np.arange(1, len(self.frame) + 1).astype(str).astype(object)

    def _epochs(self) -> Ints:
        if "epoch" not in self.roles.columns:
            return np.ones(len(self.frame), dtype=np.int64)
        codes, names = pd.factorize(self._names("epoch", ""), sort=True)
        numbered = all(name.isdecimal() and len(name) < 18 for name in names)
        return np.array([int(name) for name in names])[codes] if numbered else codes + 1

    def _amounts(self, role: str) -> Floats:
        amounts, reasons = numbers(self.frame[self.roles.columns[role]], {})
        wrong = (amounts < 0) | np.isinf(amounts) | (np.isnan(amounts) & (reasons != NO_SCORE))
        self._refuse(role, wrong, "is not a number from 0 up")
        return amounts

    def _refuse(self, role: str, wrong: Column, problem: str) -> None:
        if wrong.any():
            name = self.roles.columns[role]
            raise InputError(f"{self.source}: in data row {np.argmax(wrong) + 1:,}, column {name!r} {problem}.")
