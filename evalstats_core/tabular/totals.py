"""Leaves out the rows that sum a table up."""

import re

import numpy as np
import pandas as pd

from evalstats_core.errors import counted, listing
from evalstats_core.stats.arrays import Bools, Ints
from evalstats_core.tabular.cells import distinct, numbers, texts
from evalstats_core.tabular.shapes import TOTAL, Sheet

MOST_SUMMARY_ROWS = 8
LONGEST_TOTAL_WORD = 23
_AT_THE_END = re.compile(
    r"(?P<also_an_id>(total|overall|average|avg|mean|median|min|max|count|accuracy|score|pass rate|sd|std(ev|err)?"
    r"|standard (deviation|error))(\.? ?(correct|passed|score|accuracy|dev|err))?)",
    re.IGNORECASE,
)


def drop_totals(sheet: Sheet) -> None:
    """A totals row is no item. An item may be called `sum`, but then it passes or fails, and is not among totals."""
    for name in dict.fromkeys([*sheet.columns_for("item", "model", "task"), *sheet.frame.columns[:1]]):
        _drop_totals_named_in(sheet, name)


def _drop_totals_named_in(sheet: Sheet, name: str) -> None:
    codes, values = distinct(sheet.frame[name])
    words = _total_words(values)
    last = _last_summary_rows(codes, values, words)
    totals = np.zeros(len(codes), dtype=bool)
    for code, word in words.items():
        rows = codes == code
        totals[rows] = _are_totals(sheet, sheet.frame[rows], name, bool(word["also_an_id"]))
    if name == sheet.columns.get("item") and (totals & last).any():
        totals |= last
    if totals.any():
        called = listing(repr(words[code].group()) for code in np.unique(codes[totals]))
        sheet.frame = sheet.frame[~totals].reset_index(drop=True)
        sheet.remarks.append(f"left out {counted(totals.sum(), 'row')} of totals ({called})")


def _total_words(values: list[object]) -> dict[int, re.Match[str]]:
    """The values that name a total in any row, by their codes."""
    words = {}
    for code, value in enumerate(values):
        word = _total_word(value, TOTAL)
        if word:
            words[code] = word
    return words


def _last_summary_rows(codes: Ints, values: list[object], words: dict[int, re.Match[str]]) -> Bools:
    """At the end of a table, more words name a summary. Those that are found there are added to `words`."""
    last = np.zeros(len(codes), dtype=bool)
    for row in reversed(range(len(codes))[-MOST_SUMMARY_ROWS:]):
        code = codes[row]
        if code < 0:
            break
        word = words.get(code) or _total_word(values[code], _AT_THE_END)
        if not word:
            break
        words[code] = word
        last[row] = True
    return last


def _total_word(value: object, words: re.Pattern[str]) -> re.Match[str] | None:
    if isinstance(value, str) and len(value) <= LONGEST_TOTAL_WORD:
        return words.fullmatch(value.strip(" :."))
    return None


def _are_totals(sheet: Sheet, rows: pd.DataFrame, name: str, also_an_id: bool) -> Bools:
    item = sheet.columns.get("item")
    if item not in (name, None):
        return np.asarray(pd.isna(texts(rows[item])))
    if item is None and (len(rows) > 1 or name in sheet.columns_for("prediction", "answer")):
        return np.zeros(len(rows), dtype=bool)
    columns = sheet.scores or sheet.free or [name]
    scores = np.array([numbers(rows[column], {}, sheet.source)[0] for column in columns])
    if not also_an_id:
        return np.ones(len(rows), dtype=bool)
    is_pass_or_fail = np.isin(np.nan_to_num(scores), (0, 1)).all(axis=0)
    return np.asarray(~is_pass_or_fail)
