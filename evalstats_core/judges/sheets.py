"""Reads a table of human labels, and finds the response that each row is about."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted, listing
from evalstats_core.files.spreadsheet import unescape_cell
from evalstats_core.judges import scorers
from evalstats_core.judges.options import JudgeOptions
from evalstats_core.judges.vocabulary import spellings
from evalstats_core.loading.inputs import Inputs
from evalstats_core.notes import Note
from evalstats_core.patterns import choose
from evalstats_core.stats.arrays import Bools, Floats, Ints, Objects
from evalstats_core.table.metrics.checks import unknown_texts
from evalstats_core.table.runs.selection import is_model
from evalstats_core.table.values import UNKNOWN_TEXT
from evalstats_core.tabular.cells import numbers, texts, whole_ids
from evalstats_core.tabular.columns import among, named_column, usual_column
from evalstats_core.tabular.formats.layout import UNNAMED
from evalstats_core.tabular.plain import PlainTable, is_frame

KEYS = ("task", "metric", "model", "item", "epoch")
_LABEL_NAMES = ("label", "annotation", "score", "grade", "rating", "correct")
_LETTER_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0}  # as Inspect writes them


@dataclass(frozen=True)
class LabelSheet:
    """`keys` are the columns that say which response a row is about, by their role."""

    table: PlainTable
    keys: dict[str, str]
    columns: list[str]

    @classmethod
    def read(cls, inputs: Inputs, options: JudgeOptions, notes: list[Note]) -> Self:
        """The table that --labels gives."""
        if not is_frame(options.labels) and not isinstance(options.labels, str | os.PathLike):
            raise InputError("labels takes a path or a DataFrame, with an item column and a human column.")
        table = inputs.side_table(options.labels)
        keys = key_columns(table, options)
        free = [name for name in table.names if name not in keys.values()]
        columns = sorted(choose("column", scorers.patterns("human", options), free, scorers.is_named))
        columns = columns or scorers.default_humans(free, table.source, notes) or _lone_label(free, table.source)
        if columns and not options.human and not among(columns, ["human"]):
            said = f"Read {listing(map(repr, columns))} in {table.source} as the human labels."
            notes.append(Note("judge-columns", f"{said} --human NAME picks another column."))
        known = f"Its columns are {listing(map(repr, table.names), 12)}"
        if "item" not in keys:
            raise InputError(f"{table.source} has no item column. {known}. Call it 'item'.")
        if not columns:
            raise InputError(f"{table.source} has no human column. {known}. Name it: --human NAME.")
        return cls(table, keys, columns)

    def labels(
        self, responses: pd.DataFrame, meanings: Mapping[str, float], options: JudgeOptions, notes: list[Note]
    ) -> tuple[Ints, Floats]:
        """Each label that is filled in, and the row of `responses` that it belongs to."""
        values = self._values(meanings, options)
        filled = ~np.isnan(values)
        if not filled.any():
            raise InputError(f"{self.table.source} has no labels in {listing(map(repr, self.columns))}. Fill some in.")
        sheet_rows = np.tile(np.arange(len(self.table.frame)), len(self.columns))[filled]
        label_keys = key_frame(self.table, self.keys, responses).iloc[sheet_rows]
        rows = self._matches(label_keys, responses)
        matched = rows >= 0
        if not matched.all():
            notes.append(self._unmatched_note(label_keys, ~matched, responses, options))
        return rows[matched], values[filled][matched]

    def _values(self, meanings: Mapping[str, float], options: JudgeOptions) -> Floats:
        """The label columns as numbers, one after the other."""
        source = self.table.source
        meanings = _letter_grades(spellings(self.table.frame[name] for name in self.columns)) | dict(meanings)
        by_column, reasons = {}, []
        for name in self.columns:
            by_column[name], why_missing = numbers(self.table.frame[name], meanings, source)
            reasons.append(why_missing)
        values = np.concatenate(list(by_column.values()))
        check_unknown(source, values, np.concatenate(reasons))
        scorers.check_one_scale("human", by_column, source, options)
        return values

    def _matches(self, label_keys: pd.DataFrame, responses: pd.DataFrame) -> Ints:
        """The row of `responses` for each label, or -1."""
        known = pd.MultiIndex.from_frame(responses[list(label_keys)].astype(str))
        wanted = pd.MultiIndex.from_frame(label_keys)
        rows = first_matches(known, wanted)
        unclear = np.append(known.duplicated(keep=False), False)[rows]
        if unclear.any():
            same = responses[known.isin([wanted[int(np.argmax(unclear))]])]
            lacking = [name for name in KEYS if same[name].nunique() > 1]
            remedy = "" if lacking[0] == "epoch" else f", or pick one with --{lacking[0]}"
            raise InputError(
                f"{self.table.source}: the label of item {same['item'].iloc[0]!r} could be for any of {len(same):,} "
                f"responses. Add a column for the {listing(lacking)}{remedy}."
            )
        return rows

    def _unmatched_note(
        self, label_keys: pd.DataFrame, unmatched: Bools, responses: pd.DataFrame, options: JudgeOptions
    ) -> Note:
        """It is an error if no label matches."""
        examples = listing(sorted({" / ".join(map(str, row)) for row in label_keys[unmatched].to_numpy()}), 2)
        n_labels = counted(len(label_keys), "label")
        said = f"{self.table.source}: {unmatched.sum():,} of {n_labels} match no response ({examples})"
        like = " / ".join(str(responses[name].iloc[0]) for name in label_keys)
        if unmatched.all():
            roles = " / ".join(map(str, label_keys))
            raise InputError(f"{said}. The scores' {roles} look like {like}. Write them the same way.")
        if options.model or options.task or options.metric:
            hint = "Some may be for what you filtered out."
        else:
            hint = f"One that matches: {like}."
        return Note("unmatched-labels", f"{said}, and are not used. {hint}")


def first_matches(known: pd.MultiIndex, wanted: pd.MultiIndex) -> Ints:
    """The first place of each wanted key among the known, or -1."""
    first = np.flatnonzero(~known.duplicated())
    return np.append(first, -1)[known[first].get_indexer(wanted)]


def _lone_label(names: list[str], source: str) -> list[str]:
    """Beside another column, `score` may be the judge's own, and `label` the dataset's answer."""
    others = [
        name for name in names if not scorers.is_remark(name) and not name.startswith(UNNAMED) and name != "cluster"
    ]
    found = among(others, _LABEL_NAMES)
    if found and len(others) > 1:
        raise scorers.could_each_be("human", others[::-1], source)  # people add their column last
    return found


def _letter_grades(texts: list[str]) -> dict[str, float]:
    """P is partly correct beside C, but a pass beside F."""
    letters = {text for text in texts if len(text) == 1 and text.isalpha()}
    return _LETTER_GRADES if letters <= _LETTER_GRADES.keys() and ("C" in letters or "P" not in letters) else {}


def key_columns(table: PlainTable, options: JudgeOptions) -> dict[str, str]:
    given = {role: named_column(name, table.names) for role, name in options.columns if role in KEYS}
    free = [name for name in table.names if name not in given.values()]
    keys = {}
    for role in KEYS:
        name = given.get(role) or next(iter(usual_column(role, free, table.source)), None)
        if name:
            keys[role] = name
    return keys


def key_frame(table: PlainTable, keys: Mapping[str, str], responses: pd.DataFrame) -> pd.DataFrame:
    """The key columns as `responses` spell them."""
    columns = {role: pd.Series(texts(whole_ids(table.frame[name])), dtype=object) for role, name in keys.items()}
    frame = pd.DataFrame(columns).fillna("").map(unescape_cell)
    if "model" in frame:
        full_names = _full_names(list(frame["model"].unique()), list(responses["model"].unique()))
        frame["model"] = frame["model"].replace(full_names)
    return frame


def _full_names(written: list[str], models: list[str]) -> dict[str, str]:
    """The model that each shortened name stands for, where only one fits."""
    full_names = {}
    for name in written:
        if name not in models:
            fitting = [model for model in models if is_model(model, name)]
            if len(fitting) == 1:
                full_names[name] = fitting[0]
    return full_names


def check_unknown(source: str, values: Floats, reasons: Objects) -> None:
    """Even a rare word may be the one for a failure, so none is left out unasked."""
    unknown = [reason for reason in reasons[np.isnan(values)] if str(reason).startswith(UNKNOWN_TEXT)]
    if unknown:
        words = unknown_texts(unknown)
        raise InputError(
            f"{source} has {counted(len(unknown), 'label')} of unknown meaning ({listing(map(repr, words))}). Give "
            f"each, as in --map {shlex.quote(f'{words[0]}=NUMBER')} or --map {shlex.quote(f'{words[0]}=missing')}, "
            "or list the labels from worst to best with --levels A,B."
        )
