"""Brings the shapes that tables come in to one: a row for each response, with an item and a score."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted, listing
from evalstats_core.files.tables.layout import UNNAMED
from evalstats_core.options import ReadOptions
from evalstats_core.stats.arrays import Bools
from evalstats_core.table.frames.cells import distinct, keys, numbers, texts, whole_ids
from evalstats_core.table.frames.columns import NoScoreColumn, Roles, among, candidates, named_column
from evalstats_core.table.run import look_up
from evalstats_core.table.values import NO_SCORE

QUESTIONS = ("question", "problem", "prompt", "input", "query")
_INDEXES = (f"{UNNAMED}0", "index", "idx")
_TOTAL = re.compile(r"((grand|sub) ?)?totals?|overall|(?P<also_an_id>average|avg|mean|sum)", re.IGNORECASE)


@dataclass
class Sheet:
    """A table on its way to that shape. `said` is what the user is to be told of how it was read."""

    frame: pd.DataFrame
    columns: dict[str, str]
    scores: tuple[str, ...]
    options: ReadOptions
    source: str
    said: list[str] = field(default_factory=list)

    @property
    def roles(self) -> Roles:
        return Roles(self.columns, self.scores)

    @property
    def free(self) -> list[str]:
        used = self.roles.used
        return [name for name in self.frame.columns if name not in used]

    def labels(self, *roles: str) -> list[str]:
        return [self.columns[role] for role in roles if role in self.columns]

    def add(self, role: str, values: Any) -> None:
        self.columns[role] = f"({role})"
        self.frame[f"({role})"] = values


def with_deep_columns(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """With a column for each path that the user named and that goes through a list, as `grades.0.value` does."""
    for path in (*(name for _, name in options.columns), *options.wanted_fields):
        starts = [name for name in frame.columns if path.startswith(f"{name}.") and frame[name].dtype == object]
        if starts and path not in frame:
            rest = path.removeprefix(start := max(starts, key=len))
            cells = (cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in frame[start])
            frame[path] = pd.Series([look_up({"cell": cell}, f"cell{rest}") for cell in cells], dtype=object)
    return frame


def settle_ids(sheet: Sheet) -> None:
    for name in sheet.labels("item", "epoch", "cluster"):
        sheet.frame[name] = whole_ids(sheet.frame[name])


def drop_totals(sheet: Sheet) -> None:
    """A totals row is no item. An item may be called `sum`, but then it passes or fails."""
    for name in dict.fromkeys([*sheet.labels("item", "model", "task"), *sheet.frame.columns[:1]]):
        codes, values = distinct(sheet.frame[name])
        for code in [code for code, value in enumerate(values) if isinstance(value, str) and len(value) < 16]:
            if word := _TOTAL.fullmatch(values[code].strip(" :")):
                totals = codes == code
                totals[totals] = _are_totals(sheet, sheet.frame[totals], name, bool(word["also_an_id"]))
                if totals.any():
                    sheet.frame, codes = sheet.frame[~totals].reset_index(drop=True), codes[~totals]
                    sheet.said.append(f"left out {counted(totals.sum(), 'row')} of totals ({word[0]!r})")


def _are_totals(sheet: Sheet, rows: pd.DataFrame, name: str, also_an_id: bool) -> Bools:
    item = sheet.columns.get("item")
    if item not in (name, None):
        return np.asarray(pd.isna(texts(rows[item])))
    if item is None and (len(rows) > 1 or name in sheet.labels("prediction", "answer")):
        return np.zeros(len(rows), dtype=bool)
    scores = np.array([numbers(rows[column], {}, sheet.source)[0] for column in sheet.scores or sheet.free or [name]])
    return np.asarray(~np.isin(np.nan_to_num(scores), (0, 1)).all(axis=0) | (not also_an_id))


def find_items(sheet: Sheet) -> None:
    """For a table with no ids: the question's text, an index, or the row's number."""
    if "item" in sheet.columns:
        return
    frame, runs = sheet.frame, sheet.labels("model", "task", "metric", "epoch")
    is_one_run = all(len(set(texts(frame[name]))) == 1 for name in sheet.labels("model", "metric", "epoch"))
    for name, ids in _possible_ids(sheet):
        may_repeat = sheet.options.repeats and among([name], QUESTIONS)
        is_id = ids.notna().all() and (may_repeat or not frame[runs].assign(**{"(id)": ids}).duplicated().any())
        if is_id and (is_one_run or ids.duplicated().any()):
            sheet.said.append("told the items apart by " + ("the index" if name == _INDEXES[0] else repr(name)))
            sheet.columns["item"], frame[name] = name, ids
            return
    is_summary = bool(runs) and len(frame) > 1 and not frame.duplicated(runs).any()
    if not is_one_run or is_summary or sheet.options.repeats:
        raise (NoScoreColumn if is_summary else InputError)(
            f"{sheet.source} has no item column, so rows about the same item cannot be matched. Its columns are "
            f"{listing(map(repr, frame.columns), 12)}. Name it: --column item=NAME."
        )
    # Files of different lengths cannot be paired by position, and with these ids they are not.
    sheet.add("item", [f"{row} of {len(frame)}" for row in range(1, len(frame) + 1)])
    sheet.said.append("numbered the items in the order of the rows, as no column holds ids")


def _possible_ids(sheet: Sheet) -> Iterator[tuple[str, "pd.Series[Any]"]]:
    """The first column of a wide table is one of them, if it holds text or numbers the rows."""
    named = [name for word in (*QUESTIONS, *_INDEXES) for name in among(sheet.free, [word])]
    first = [name for name in sheet.frame.columns[:1] if name in sheet.free and sheet.options.wide]
    for name in dict.fromkeys([*named, *first]):
        ids, scores = keys(whole_ids(sheet.frame[name])), pd.to_numeric(texts(sheet.frame[name]), errors="coerce")
        if name in named or np.isnan(scores).any() or (len(ids) > 2 and (np.diff(np.sort(scores)) == 1).all()):
            yield name, pd.Series(ids, dtype=object)


def melt_models(sheet: Sheet) -> None:
    """From a column for each model to a row for each model and item."""
    if "model" in sheet.columns:
        raise InputError(f"{sheet.source} names its models in column {sheet.columns['model']!r}, so drop --wide.")
    models, frame = sheet.scores or _model_columns(sheet), sheet.frame
    if not candidates("item", list(frame.columns)) and all(re.fullmatch(r"[01](\.\d*)?", name) for name in models):
        raise InputError(f"{sheet.source} has scores in its first row. Add a header that names the models.")
    scores = np.concatenate([_scores_or_text(sheet, name) for name in models])
    sheet.frame = frame.drop(columns=list(models)).iloc[np.tile(np.arange(len(frame)), len(models))]
    sheet.frame = sheet.frame.drop(columns=among(sheet.frame.columns, ["score"])).reset_index(drop=True)
    sheet.add("model", pd.Categorical.from_codes(np.repeat(np.arange(len(models)), len(frame)), pd.Index(models)))
    sheet.frame["score"], sheet.scores = scores, ("score",)
    sheet.said.append(f"read {counted(len(models), 'column')} as models")


def _scores_or_text(sheet: Sheet, name: str) -> Any:
    scores, reasons = numbers(sheet.frame[name], sheet.options.meanings, sheet.source)
    is_mapped = sheet.options.map or (np.isnan(scores) & (reasons != NO_SCORE)).any()
    return sheet.frame[name].to_numpy(dtype=object) if is_mapped else scores


def _model_columns(sheet: Sheet) -> tuple[str, ...]:
    wanted = [named_column(name, sheet.free) for name in sheet.options.wanted_fields]
    free = [name for name in sheet.free if name not in (*wanted, *among(sheet.free, _INDEXES))]
    read = {name: numbers(sheet.frame[name], sheet.options.meanings, sheet.source) for name in free}
    models = [
        name
        for name, (scores, reasons) in read.items()
        if 2 * (~np.isnan(scores)).sum() > (reasons != NO_SCORE).sum() and not _TOTAL.fullmatch(name)
    ]
    shares = [name for name in models if not ((read[name][0] < 0) | (read[name][0] > 1)).any()]
    if 2 * len(shares) > len(models):  # beside shares, a column of lengths or years is no model
        models = shares
    if not models:
        raise NoScoreColumn(
            f"{sheet.source} has no column of scores for --wide. Its columns are "
            f"{listing(map(repr, sheet.frame.columns), 12)}. If the scores are text, use --map TEXT=NUMBER."
        )
    if others := [name for name in free if name not in models]:
        sheet.said.append(f"took no model from {listing(map(repr, others), 9)}")
    return tuple(models)


def spread_lists(sheet: Sheet) -> None:
    """A list of scores in one cell holds the item's epochs."""
    column = sheet.frame[sheet.scores[0]]
    if len(sheet.scores) > 1 or "epoch" in sheet.columns or column.dtype != object:
        return
    if {list, np.ndarray} & set(map(type, column.to_numpy())):
        spread = sheet.frame.explode(sheet.scores[0])
        sheet.frame = spread.reset_index(drop=True)
        sheet.add("epoch", spread.groupby(level=0).cumcount().to_numpy() + 1)
        sheet.said.append("took each list of scores as an item's epochs")
