"""A column's cells as ids, keys or numbers. Each distinct cell is converted once."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError
from evalstats_core.stats.arrays import Floats, Ints, Objects
from evalstats_core.table.values import NO_SCORE, Missing, as_key, as_text, parse_score

_PASSES = ("pass", "passed", "correct", "right", "success", "resolved", "solved", "y", "✓", "✔", "✅")
_FAILS = ("fail", "failed", "incorrect", "wrong", "failure", "unresolved", "unsolved", "n", "✗", "✘", "❌")
_TRANSLATED = {"wahr": 1.0, "vrai": 1.0, "verdadero": 1.0, "falsch": 0.0, "faux": 0.0, "falso": 0.0}  # by Excel
VERDICT_WORDS = dict.fromkeys(_PASSES, 1.0) | dict.fromkeys(_FAILS, 0.0) | _TRANSLATED

_NUMERAL = r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?"
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d+)?") for mark, other in (",.", ".,")}


def distinct(column: "pd.Series[Any]") -> tuple[Ints, list[Any]]:
    """Codes, with -1 for no value, and what they stand for."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists and dicts cannot be hashed
        return np.arange(len(column)), column.tolist()
    return codes, np.asarray(values, dtype=object).tolist()


def coded(column: "pd.Series[Any]", convert: Callable[[object], str | None]) -> tuple[Ints, Objects]:
    """Codes into the sorted, converted values, with -1 for no value."""
    codes, values = distinct(column)
    recoding, names = pd.factorize(np.array([*map(convert, values), None], dtype=object), sort=True)
    return recoding[codes], np.asarray(names, dtype=object)


def _converted(column: "pd.Series[Any]", convert: Callable[[object], object]) -> Objects:
    codes, values = distinct(column)
    converted: Objects = np.array([*map(convert, values), None], dtype=object)[codes]
    return converted


def text_or_none(value: object) -> str | None:
    return None if value is None else as_text(value) or None


def keys(column: "pd.Series[Any]") -> Objects:
    return _converted(column, as_key)


def texts(column: "pd.Series[Any]") -> Objects:
    return _converted(column, text_or_none)


def whole_ids(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Ids that all end in .0 were whole numbers until a program made floats of them."""
    codes, values = distinct(column)
    if not all(isinstance(value, str) and re.fullmatch(r"\s*(\d+\.0)?\s*", value) for value in values):
        return column
    return pd.Series(np.array([*(value.strip().removesuffix(".0") for value in values), None], dtype=object)[codes])


def numbers(
    column: "pd.Series[Any]", meanings: Mapping[str, float], source: str = "the data", *, as_typed: bool = True
) -> tuple[Floats, Objects]:
    """The column as scores, and the reason for each that is NaN.

    `as_typed` also reads words for pass and fail, percentages, decimal commas and thousands separators.
    """
    if column.dtype.kind in "fiub":
        scores = column.to_numpy(dtype=float, na_value=np.nan)
        return scores, np.array([None, NO_SCORE], dtype=object)[np.isnan(scores).astype(np.int8)]
    codes, values = distinct(column)
    values.append(None)
    scores, reasons = _numerals(values, meanings), np.full(len(values), None, dtype=object)
    read = _typed_reader(values, scores, meanings, f"{source}: column {column.name!r}") if as_typed else parse_score
    for code in np.flatnonzero(np.isnan(scores)):
        score = read(values[code], meanings)
        if isinstance(score, Missing) or np.isnan(score):
            reasons[code] = getattr(score, "reason", NO_SCORE)
        else:
            scores[code] = score
    return scores[codes], reasons[codes]


def _numerals(values: list[Any], meanings: Mapping[str, float]) -> Floats:
    """The cells that are plain numbers, at once, and NaN for the rest."""
    words = pd.Series([value if isinstance(value, str) else "" for value in values], dtype=object)
    scores = np.array([value if isinstance(value, float) else np.nan for value in values])
    is_numeral = (words.str.fullmatch(_NUMERAL) & ~words.isin(meanings)).to_numpy(dtype=bool)
    scores[is_numeral] = words.to_numpy()[is_numeral].astype(float)
    return scores


def _typed_reader(
    values: list[Any], numerals: Floats, meanings: Mapping[str, float], where: str
) -> Callable[[object, Mapping[str, float]], float | Missing]:
    """How a cell is written can be told only from its whole column."""
    odd = [values[code].strip() for code in np.flatnonzero(np.isnan(numerals)) if isinstance(values[code], str)]
    odd = sorted(text for text in odd if text not in meanings)
    point = _decimal_mark([_bare(text) for text in odd if "," in text], values, where)
    if (numerals > 1).any() and (percent := next((text for text in odd if re.search(r"\d\s*%$", text)), None)):
        raise InputError(f"{where} mixes {percent!r} with plain {np.nanmax(numerals):g}. Write all of them one way.")
    return lambda value, meanings: _typed(value, meanings, point)


def _bare(text: str) -> str:
    return re.sub(r"(?<=\d)[\s'](?=\d{3}\b)|\s*%$", "", text).replace("\N{MINUS SIGN}", "-")


def _decimal_mark(with_commas: list[str], values: list[Any], where: str) -> str:
    decimals = [text for text in with_commas if _DECIMAL_COMMA.fullmatch(text)]
    if not decimals:
        return "."
    written = sorted(_bare(value.strip()) for value in values if isinstance(value, str))
    if not all(map(_GROUPED[","].fullmatch, decimals)):
        mark, unclear = ",", [text for text in written if "," not in text and _GROUPED["."].fullmatch(text)]
    else:
        mark, unclear = ".", [] if any(re.fullmatch(r".*(\d\.\d+|,\d{3},\d{3})", t) for t in written) else decimals
    if unclear:
        raise InputError(
            f"{where} has {unclear[0]!r}, which could be a decimal or thousands. "
            "Save it with decimal points and no thousands separators."
        )
    return mark


def _typed(value: object, meanings: Mapping[str, float], point: str) -> float | Missing:
    score = parse_score(value, meanings)
    if not isinstance(score, Missing) or not isinstance(value, str):
        return score
    text = value.strip()
    if (word := text.lower().rstrip(".\N{VARIATION SELECTOR-16}")) in VERDICT_WORDS:
        return VERDICT_WORDS[word]
    bare = _bare(text)
    if point == "," and _DECIMAL_COMMA.fullmatch(bare):
        bare = bare.replace(".", "").replace(",", ".")
    elif point == "." and _GROUPED[","].fullmatch(bare):
        bare = bare.replace(",", "")
    try:
        return float(f"{bare}e-2" if text.endswith("%") else bare)
    except ValueError:
        return score
