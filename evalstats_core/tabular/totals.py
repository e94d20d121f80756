"""Leaves out the rows that sum a table up."""

import re

import numpy as np
import pandas as pd

from evalstats_core.errors import counted, listing
from evalstats_core.stats.arrays import Bools
from evalstats_core.tabular.cells import distinct, numbers, texts
from evalstats_core.tabular.shapes import TOTAL, Sheet

MOST_SUMMARY_ROWS = 8
_AT_THE_END = re.compile(
    r"(?P<also_an_id>(total|overall|average|avg|mean|median|min|max|count|accuracy|score|pass rate|sd|std(ev|err)?"
    r"|standard (deviation|error))(\.? ?(correct|passed|score|accuracy|dev|err))?)",
    re.IGNORECASE,
)


def drop_totals(sheet: Sheet) -> None:
    """A totals row is no item. An item may be called `sum`, but then it passes or fails, and is not among totals."""
    for name in dict.fromkeys([*sheet.labels("item", "model", "task"), *sheet.frame.columns[:1]]):
        codes, values = distinct(sheet.frame[name])
        words = {code: word for code, value in enumerate(values) if (word := _total_word(value, TOTAL))}
        last = np.zeros(len(codes), dtype=bool)
        for row in range(len(codes))[::-1][:MOST_SUMMARY_ROWS]:
            if codes[row] < 0 or not (word := words.get(codes[row]) or _total_word(values[codes[row]], _AT_THE_END)):
                break
            words[codes[row]], last[row] = word, True
        totals = np.zeros(len(codes), dtype=bool)
        for code, word in words.items():
            totals[codes == code] = _are_totals(sheet, sheet.frame[codes == code], name, bool(word["also_an_id"]))
        if name == sheet.columns.get("item") and (totals & last).any():
            totals |= last
        if totals.any():
            called = listing(repr(words[code][0]) for code in np.unique(codes[totals]))
            sheet.frame = sheet.frame[~totals].reset_index(drop=True)
            sheet.said.append(f"left out {counted(totals.sum(), 'row')} of totals ({called})")


def _total_word(value: object, words: re.Pattern[str]) -> re.Match[str] | None:
    return words.fullmatch(value.strip(" :.")) if isinstance(value, str) and len(value) < 24 else None


def _are_totals(sheet: Sheet, rows: pd.DataFrame, name: str, also_an_id: bool) -> Bools:
    item = sheet.columns.get("item")
    if item not in (name, None):
        return np.asarray(pd.isna(texts(rows[item])))
    if item is None and (len(rows) > 1 or name in sheet.labels("prediction", "answer")):
        return np.zeros(len(rows), dtype=bool)
    scores = np.array([numbers(rows[column], {}, sheet.source)[0] for column in sheet.scores or sheet.free or [name]])
    return np.asarray(~np.isin(np.nan_to_num(scores), (0, 1)).all(axis=0) | (not also_an_id))
