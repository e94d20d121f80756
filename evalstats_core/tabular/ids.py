"""Finds what tells a table's items apart, where no column has a usual name for that."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, listing
from evalstats_core.tabular.cells import distinct, keys, texts, whole_ids
from evalstats_core.tabular.columns import (
    MATCHED_ROLES,
    NoScoreColumn,
    among,
    candidates,
    column_flag,
    named_column,
)
from evalstats_core.tabular.formats.layout import LIST_KEY
from evalstats_core.tabular.shapes import INDEXES, Sheet

QUESTIONS = ("question", "problem", "prompt", "input", "query")
OUTPUTS = ("response", "output", "completion", "generation")
MOST_DISTINCT = 0.75  # of the rows, in a column whose values repeat by design
_ID = re.compile(r"(^|[\W_])(?i:(uu|gu)?id|idx|index|number|num|no|nr|hash)$|[a-z](Id|ID|Number)$")
_OF_ITEMS = re.compile(
    rf"{'|'.join(QUESTIONS)}|({'|'.join(QUESTIONS)}|item|sample|example|case|test|q)[\W_]?(id|idx|index|num(ber)?|no)",
    re.IGNORECASE,
)


def find_items(sheet: Sheet) -> None:
    """For a table with no usual name for its ids: the question's text, other ids, an index, or the row's number."""
    if "item" in sheet.columns:
        return
    frame, runs = sheet.frame, sheet.labels("model", "task", "metric", "epoch")
    is_one_run = all(len(set(texts(frame[name]))) == 1 for name in sheet.labels("model", "metric", "epoch"))
    asked = [named_column(name, sheet.free) for name in sheet.options.wanted_fields]
    for names in _possible_ids(sheet):
        found = {name: pd.Series(keys(whole_ids(frame[name])), dtype=object) for name in names}
        fits = [name for name, ids in found.items() if _holds_ids(sheet, name, ids, is_one_run, name in asked)]
        if len(fits) > 1:
            raise InputError(
                f"{sheet.source}: {listing(map(repr, fits), 9)} could each be the item. "
                f"Choose one, as in {column_flag('item', fits[0])}."
            )
        for name in fits:
            sheet.said.append("told the items apart by " + ("the index" if name == INDEXES[0] else repr(name)))
            sheet.columns["item"], frame[name] = name, found[name]
            return
    lists = distinct(frame[LIST_KEY])[1] if LIST_KEY in sheet.free and LIST_KEY not in asked else []
    if len(lists) > 1:
        raise InputError(
            f"{sheet.source} has rows with no ids under the keys {listing(map(repr, lists))}. If those are models, add "
            f"ids and use --column model={LIST_KEY}. For tasks, use --column task={LIST_KEY}. "
            f"To pool them, use --keep {LIST_KEY}."
        )
    is_summary = bool(runs) and len(frame) > 1 and not frame.duplicated(runs).any()
    if not is_one_run or is_summary or sheet.options.repeats:
        raise (NoScoreColumn if is_summary else InputError)(
            f"{sheet.source} has no item column, so rows about the same item cannot be matched. Its columns are "
            f"{listing(map(repr, frame.columns), 12)}. Name it: --column item=NAME."
        )
    # Files of different lengths cannot be paired by position, and with these ids they are not.
    sheet.add("item", [f"{row} of {len(frame)}" for row in range(1, len(frame) + 1)])
    sheet.said.append("numbered the items in the order of the rows, as no column is known to hold ids")


def _holds_ids(sheet: Sheet, name: str, ids: "pd.Series[Any]", is_one_run: bool, is_field: bool) -> bool:
    """A question that repeats by design is still the item, and its rows must then be told apart."""
    twice = sheet.frame[sheet.labels("model", "task", "metric", "epoch")].assign(**{"(id)": ids}).duplicated()
    by_design = not is_field and ids.nunique() > 1 and (~twice).mean() <= MOST_DISTINCT
    may_repeat = _OF_ITEMS.fullmatch(name) and (sheet.options.repeats or by_design)
    return bool(ids.notna().all() and (may_repeat or not twice.any()) and (is_one_run or ids.duplicated().any()))


def _possible_ids(sheet: Sheet) -> Iterator[list[str]]:
    """Groups of columns, the likeliest first. An index comes late, as it may only number the rows."""
    indexes = [name for word in INDEXES for name in among(sheet.free, [word])]
    yield from ([name] for word in QUESTIONS for name in among(sheet.free, [word]))
    yield [name for name in sheet.free if name not in indexes and (_ID.search(name) or _OF_ITEMS.fullmatch(name))]
    first = [name for name in sheet.frame.columns if name not in indexes][:1]
    if not (sheet.options.wide and indexes):
        yield [name for name in first if name in sheet.free and _looks_like_ids(sheet, name)]
    yield from ([name] for name in indexes)


def _looks_like_ids(sheet: Sheet, name: str) -> bool:
    """It numbers the rows, or holds words that are no model's output."""
    cells = texts(sheet.frame[name])
    values = pd.to_numeric(cells, errors="coerce")
    if not np.isnan(values).any():
        return len(cells) > 2 and bool((np.diff(np.sort(values)) == 1).all())
    is_output = among([name], OUTPUTS) or any(candidates(role, [name]) for role in MATCHED_ROLES)
    return sheet.options.wide or not (is_output or any(" " in str(cell) for cell in cells))
