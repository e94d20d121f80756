"""Reads a table of human labels, and finds the response that each row is about."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted, listing
from evalstats_core.files.sources import one_file
from evalstats_core.files.spreadsheet import unguard_cell
from evalstats_core.judges import scorers
from evalstats_core.judges.options import JudgeOptions
from evalstats_core.judges.vocabulary import spellings
from evalstats_core.notes import Note
from evalstats_core.patterns import choose
from evalstats_core.stats.arrays import Floats, Ints, Objects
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
    def read(cls, source: Any, options: JudgeOptions, notes: list[Note]) -> Self:
        if not is_frame(source) and not isinstance(source, str | os.PathLike):
            raise InputError("labels takes a path or a DataFrame, with an item column and a human column.")
        table = PlainTable.of(source if is_frame(source) else one_file(os.fspath(source)))
        keys = key_columns(table, options)
        free = [name for name in table.names if name not in keys.values()]
        columns = sorted(choose("column", scorers.patterns("human", options), free, scorers.is_named))
        columns = columns or scorers.default_humans(free, table.source, notes) or _lone_label(free, table.source)
        if columns and not options.human and not among(columns, ["human"]):
            said = f"Read {listing(map(repr, columns))} in {table.source} as the human labels."
            notes.append(Note("judge-columns", f"{said} --human NAME picks another column."))
        if "item" not in keys or not columns:
            lacks, remedy = ("human", "Name it: --human NAME") if "item" in keys else ("item", "Call it 'item'")
            known = listing(map(repr, table.names), 12)
            raise InputError(f"{table.source} has no {lacks} column. Its columns are {known}. {remedy}.")
        return cls(table, keys, columns)

    def labels(
        self, responses: pd.DataFrame, meanings: Mapping[str, float], options: JudgeOptions, notes: list[Note]
    ) -> tuple[Ints, Floats]:
        """Each label that is filled in, and the row of `responses` that it belongs to."""
        cells, source = [self.table.frame[name] for name in self.columns], self.table.source
        read = [numbers(own, _letter_grades(spellings(cells)) | dict(meanings), source) for own in cells]
        values, reasons = (np.concatenate(part) for part in zip(*read, strict=True))
        check_unknown(source, values, reasons)
        scorers.check_one_scale(
            "human", {c: own[0] for c, own in zip(self.columns, read, strict=True)}, source, options
        )
        if not (filled := ~np.isnan(values)).any():
            raise InputError(f"{self.table.source} has no labels in {listing(map(repr, self.columns))}. Fill some in.")
        rows = np.tile(np.arange(len(self.table.frame)), len(self.columns))[filled]
        own = key_frame(self.table, self.keys, responses).iloc[rows]
        found = self._matches(own, responses)
        self._report_unmatched(own, found < 0, responses, options, notes)
        return found[found >= 0], values[filled][found >= 0]

    def _matches(self, own: pd.DataFrame, responses: pd.DataFrame) -> Ints:
        known, wanted = pd.MultiIndex.from_frame(responses[list(own)].astype(str)), pd.MultiIndex.from_frame(own)
        first = np.flatnonzero(~known.duplicated())
        found: Ints = np.append(first, -1)[known[first].get_indexer(wanted)]
        if (unclear := np.append(known.duplicated(keep=False), False)[found]).any():
            same = responses[known.isin([wanted[int(np.argmax(unclear))]])]
            lacking = [name for name in KEYS if same[name].nunique() > 1]
            remedy = f", or pick one with --{lacking[0]}" * (lacking[0] != "epoch")
            raise InputError(
                f"{self.table.source}: the label of item {same['item'].iloc[0]!r} could be for any of {len(same):,} "
                f"responses. Add a column for the {listing(lacking)}{remedy}."
            )
        return found

    def _report_unmatched(
        self, own: pd.DataFrame, unmatched: Any, responses: pd.DataFrame, options: JudgeOptions, notes: list[Note]
    ) -> None:
        if not unmatched.any():
            return
        examples = listing(sorted({" / ".join(map(str, row)) for row in own[unmatched].to_numpy()}), 2)
        said = (
            f"{self.table.source}: {unmatched.sum():,} of {counted(len(own), 'label')} match no response ({examples})"
        )
        like = " / ".join(str(responses[name].iloc[0]) for name in own)
        if unmatched.all():
            raise InputError(
                f"{said}. The scores' {' / '.join(map(str, own))} look like {like}. Write them the same way."
            )
        cause = "Some may be for what you filtered out." if options.model or options.task or options.metric else ""
        notes.append(Note("unmatched-labels", f"{said}, and are not used. {cause or f'One that matches: {like}.'}"))


def _lone_label(names: list[str], source: str) -> list[str]:
    """Beside another column, `score` may be the judge's own, and `label` the dataset's answer."""
    others = [
        name for name in names if not scorers.is_remark(name) and not name.startswith(UNNAMED) and name != "cluster"
    ]
    if (found := among(others, _LABEL_NAMES)) and len(others) > 1:
        raise scorers.could_each_be("human", others[::-1], source)  # people add their column last
    return found


def _letter_grades(texts: list[str]) -> dict[str, float]:
    """P is partly correct beside C, but a pass beside F."""
    letters = {text for text in texts if len(text) == 1 and text.isalpha()}
    return _LETTER_GRADES if letters <= _LETTER_GRADES.keys() and ("C" in letters or "P" not in letters) else {}


def key_columns(table: PlainTable, options: JudgeOptions) -> dict[str, str]:
    given = {role: named_column(name, table.names) for role, name in options.columns if role in KEYS}
    free = [name for name in table.names if name not in given.values()]
    found = {role: given.get(role) or next(iter(usual_column(role, free, table.source)), None) for role in KEYS}
    return {role: name for role, name in found.items() if name}


def key_frame(table: PlainTable, keys: Mapping[str, str], responses: pd.DataFrame) -> pd.DataFrame:
    """The key columns as `responses` spell them."""
    columns = {role: pd.Series(texts(whole_ids(table.frame[name])), dtype=object) for role, name in keys.items()}
    own = pd.DataFrame(columns).fillna("").map(unguard_cell)
    if "model" in own:
        models = list(responses["model"].unique())
        fitting = {
            name: [m for m in models if is_model(m, name)] for name in own["model"].unique() if name not in models
        }
        own["model"] = own["model"].replace({name: found[0] for name, found in fitting.items() if len(found) == 1})
    return own


def check_unknown(source: str, values: Floats, reasons: Objects) -> None:
    """Even a rare word may be the one for a failure, so none is left out unasked."""
    if unknown := [reason for reason in reasons[np.isnan(values)] if str(reason).startswith(UNKNOWN_TEXT)]:
        words = unknown_texts(unknown)
        raise InputError(
            f"{source} has {counted(len(unknown), 'label')} of unknown meaning ({listing(map(repr, words))}). Give "
            f"each, as in --map {shlex.quote(f'{words[0]}=NUMBER')} or --map {shlex.quote(f'{words[0]}=missing')}, "
            "or list the labels from worst to best with --levels A,B."
        )
