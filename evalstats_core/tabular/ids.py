"""Finds what tells a table's items apart, where no column has a usual name for that."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, listing
from evalstats_core.tabular.cells import distinct, keys, texts, whole_ids
from evalstats_core.tabular.columns import MATCHED_ROLES, NoScoreColumn, among, candidates, column_flag, named_column
from evalstats_core.tabular.formats.layout import LIST_KEY
from evalstats_core.tabular.shapes import INDEXES, Sheet

QUESTIONS = ("question", "problem", "prompt", "input", "query")
OUTPUTS = ("response", "output", "completion", "generation")
MOST_DISTINCT = 0.75  # of the rows, in a column whose values repeat by design
_RUN_ROLES = ("model", "task", "metric", "epoch")
_ID = re.compile(r"(^|[\W_])(?i:(uu|gu)?id|idx|index|number|num|no|nr|hash)$|[a-z](Id|ID|Number)$")
_OF_ITEMS = re.compile(
    rf"{'|'.join(QUESTIONS)}|({'|'.join(QUESTIONS)}|item|sample|example|case|test|q)[\W_]?(id|idx|index|num(ber)?|no)",
    re.IGNORECASE,
)


def find_items(sheet: Sheet) -> None:
    """For a table with no usual name for its ids: the question's text, other ids, an index, or the row's number."""
    if "item" in sheet.columns:
        return
    is_one_run = all(len(set(texts(sheet.frame[name]))) == 1 for name in sheet.columns_for("model", "metric", "epoch"))
    asked = [named_column(name, sheet.free) for name in sheet.options.wanted_fields]
    for names in _possible_ids(sheet):
        found = {name: pd.Series(keys(whole_ids(sheet.frame[name])), dtype=object) for name in names}
        fits = [name for name, ids in found.items() if _holds_ids(sheet, name, ids, is_one_run, name in asked)]
        if len(fits) > 1:
            raise InputError(
                f"{sheet.source}: {listing(map(repr, fits), 9)} could each be the item. "
                f"Choose one, as in {column_flag('item', fits[0])}."
            )
        if fits:
            _use_as_ids(sheet, fits[0], found[fits[0]])
            return
    if LIST_KEY in sheet.free and LIST_KEY not in asked:
        _check_single_list(sheet)
    _number_the_rows(sheet, is_one_run)


def _use_as_ids(sheet: Sheet, name: str, ids: "pd.Series[Any]") -> None:
    sheet.columns["item"] = name
    sheet.frame[name] = ids
    called = "the index" if name == INDEXES[0] else repr(name)
    sheet.remarks.append(f"told the items apart by {called}")


def _check_single_list(sheet: Sheet) -> None:
    _, lists = distinct(sheet.frame[LIST_KEY])
    if len(lists) > 1:
        raise InputError(
            f"{sheet.source} has rows with no ids under the keys {listing(map(repr, lists))}. If those are models, add "
            f"ids and use --column model={LIST_KEY}. For tasks, use --column task={LIST_KEY}. "
            f"To pool them, use --keep {LIST_KEY}."
        )


def _number_the_rows(sheet: Sheet, is_one_run: bool) -> None:
    frame = sheet.frame
    run_columns = sheet.columns_for(*_RUN_ROLES)
    is_summary = bool(run_columns) and len(frame) > 1 and not frame.duplicated(run_columns).any()
    if not is_one_run or is_summary or sheet.options.repeats:
        fault = NoScoreColumn if is_summary else InputError
        raise fault(
            f"{sheet.source} has no item column, so rows about the same item cannot be matched. Its columns are "
            f"{listing(map(repr, frame.columns), 12)}. Name it: --column item=NAME."
        )
    # Files of different lengths cannot be paired by position, and with these ids they are not.
    sheet.add("item", [f"{row} of {len(frame)}" for row in range(1, len(frame) + 1)])
    sheet.remarks.append("numbered the items in the order of the rows, as no column is known to hold ids")


def _holds_ids(sheet: Sheet, name: str, ids: "pd.Series[Any]", is_one_run: bool, is_field: bool) -> bool:
    """A question that repeats by design is still the item, and its rows must then be told apart."""
    if ids.isna().any():
        return False
    if not is_one_run and not ids.duplicated().any():  # several runs would share items
        return False
    twice = sheet.frame[sheet.columns_for(*_RUN_ROLES)].assign(**{"(id)": ids}).duplicated()
    if not twice.any():
        return True
    by_design = not is_field and ids.nunique() > 1 and (~twice).mean() <= MOST_DISTINCT
    return bool(_OF_ITEMS.fullmatch(name) and (sheet.options.repeats or by_design))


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
