"""Splits a long table, whose columns have their roles, into runs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, listing
from evalstats_core.options import ReadOptions
from evalstats_core.stats.arrays import Floats, Ints, Objects
from evalstats_core.table.metrics.checks import unknown_texts
from evalstats_core.table.model import DEFAULT_TASK, Metric
from evalstats_core.table.run import Column, Run, Scores
from evalstats_core.table.values import NO_SCORE
from evalstats_core.tabular.cells import coded, keys, numbers, text_or_none
from evalstats_core.tabular.columns import USUAL_NAMES, Roles, among, metric_name

Coded = tuple[Ints, Objects]


def split_rows(*columns: Ints) -> list[Ints]:
    """The positions of the rows with each combination of codes, in the order of the codes."""
    key = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        key = key * (codes.max() + 1) + codes
    order = np.argsort(key, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(key[order])) + 1)


class Rows:
    """A table's columns, cleaned, by role. Unless it is `as_typed`, we wrote it, and its scores are numbers."""

    def __init__(
        self, frame: pd.DataFrame, roles: Roles, options: ReadOptions, source: str, model: str, as_typed: bool = False
    ) -> None:
        self.frame, self.roles, self.options, self.source, self.as_typed = frame, roles, options, source, as_typed
        self.models, self.tasks = self._names("model", model), self._names("task", DEFAULT_TASK)
        self.metrics, self.items, self.epochs = self._names("metric", ""), self._names("item", ""), self._epochs()
        self.fingerprints: Objects = np.broadcast_to(np.array(None, dtype=object), len(frame))
        self.scores = {name: self._numbers(name) for name in roles.scores}
        self.details: dict[str, Column] = {r: self._amounts(r) for r in ("weight", "out_of") if r in roles.columns}
        self.fields = {"cluster": keys(frame[roles.columns["cluster"]])} if "cluster" in roles.columns else {}

    def runs(self) -> Iterator[Run]:
        for own in split_rows(self.tasks[0], self.models[0]):
            model, task = (names[codes[own[0]]] for codes, names in (self.models, self.tasks))
            run = Run(self.options, model=model, task=task, sources=(self.source,))
            run.items = self.items[1][self.items[0][own]]
            run.epochs, run.fingerprints = self.epochs[own], self.fingerprints[own]
            run.fields = {name: values[own] for name, values in self.fields.items()}
            run.info.cluster = ("cluster",) if "cluster" in self.fields else ()
            for responses in split_rows(self.metrics[0][own]):
                for column in self.scores:
                    name = self._metric_name(own[responses[0]], column)
                    run.scores[name] = self._scores(column, own[responses], responses)
                    run.info.metrics[name] = Metric()
            if len(run.scores) > len(self.scores):  # rows have no order, so a name that means a score goes first
                usual = among(run.scores, ("score", *USUAL_NAMES["score"]))
                run.info.metrics = dict.fromkeys([*usual, *run.scores], Metric())
            yield run

    def refuse(self, name: str, wrong: Column, problem: str) -> None:
        if wrong.any():
            row = self.frame.iloc[int(np.argmax(wrong))]
            cells = [text_or_none(cell) for cell in row[row.index.isin(self.roles.used)].dropna()]
            about = f" ({', '.join(cell[:40] for cell in cells[:5] if cell)})" * any(cells)
            raise InputError(f"{self.source}: in data row {np.argmax(wrong) + 1:,}{about}, column {name!r} {problem}.")

    def _metric_name(self, row: int, column: str) -> str:
        if "metric" not in self.roles.columns:
            return metric_name(column)
        name = str(self.metrics[1][self.metrics[0][row]])
        return name if len(self.scores) == 1 else f"{name}.{column}"

    def _scores(self, column: str, rows: Ints, responses: Ints) -> Scores:
        values, reasons = self.scores[column]
        why = {int(row): reasons[rows[row]] for row in np.flatnonzero(np.isnan(values[rows]))}
        details = {name: detail[rows] for name, detail in self.details.items()}
        return Scores(responses, values[rows], why, details)

    def _names(self, role: str, default: str) -> Coded:
        if (name := self.roles.columns.get(role)) is None:
            return np.broadcast_to(np.int64(0), len(self.frame)), np.array([default], dtype=object)
        codes, names = coded(self.frame[name], text_or_none)
        self.refuse(name, codes < 0, "is blank. Fill it in, or remove the row")
        return codes, names

    def _epochs(self) -> Ints:
        codes, names = self._names("epoch", "1")
        numbered = all(name.isdecimal() and len(name) < 18 for name in names)
        return np.array([int(name) for name in names])[codes] if numbered else codes + 1

    def _numbers(self, name: str) -> tuple[Floats, Objects]:
        meanings = self.options.meanings if self.as_typed else {}
        scores, reasons = numbers(self.frame[name], meanings, self.source, as_typed=self.as_typed)
        if not self.as_typed and (found := unknown_texts(set(reasons[np.isnan(scores)]))):
            raise InputError(
                f"{self.source} has been changed since convert wrote it: its scores include "
                f"{listing(map(repr, found))}. Convert again, or remove the 'evalstats' column to read it as typed."
            )
        return scores, reasons

    def _amounts(self, role: str) -> Floats:
        name = self.roles.columns[role]
        amounts, reasons = numbers(self.frame[name], {}, self.source, as_typed=self.as_typed)
        wrong = (amounts < 0) | np.isinf(amounts) | (np.isnan(amounts) & (reasons != NO_SCORE))
        self.refuse(name, wrong, "is not a number from 0 up")
        return amounts
