"""Gives labels that are words their numbers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from evalstats_core.errors import InputError, counted
from evalstats_core.judges.options import JudgeOptions
from evalstats_core.table.values import UNKNOWN_TEXT, Missing, parse_score
from evalstats_core.tabular.cells import distinct, numbers

MOST_LEVELS = 50


def spellings(columns: "Iterable[pd.Series[Any]]") -> list[str]:
    """The different texts in some columns."""
    cells = (cell for column in columns for cell in distinct(column)[1])
    return sorted({cell.strip() for cell in cells if isinstance(cell, str)} - {""})


def unknown_words(texts: Sequence[str], meanings: Mapping[str, float]) -> list[str]:
    words = [text for text in texts if _has_letters(text)]
    reasons = numbers(pd.Series(words, dtype=object), meanings)[1]
    return [word for word, reason in zip(words, reasons, strict=True) if str(reason).startswith(UNKNOWN_TEXT)]


@dataclass(frozen=True)
class Vocabulary:
    """`names` are the levels by their numbers, and `meanings` the number of each spelling."""

    names: dict[float, str] = field(default_factory=dict)
    meanings: dict[str, float] = field(default_factory=dict)
    ordered: bool = True

    @classmethod
    def of(cls, judge_texts: Sequence[str], human_texts: Sequence[str], options: JudgeOptions) -> Self:
        """The declared levels or, where judge and humans share a word that is no score, unordered categories."""
        texts = sorted({*judge_texts, *human_texts})
        if options.level_names:
            return cls._declared(options.level_names, texts)
        judge_words = {word.casefold() for word in unknown_words(judge_texts, options.meanings)}
        human_words = {word.casefold() for word in unknown_words(human_texts, options.meanings)}
        if any(map(_is_numeric, human_texts)) or judge_words.isdisjoint(human_words):
            return cls()
        given = [text for text in texts if _is_a_label(text, options.meanings)]
        levels = sorted({text.casefold(): text for text in given}.items())
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"The labels are {counted(len(levels), 'different text')}, and the limit is {MOST_LEVELS}. "
                "Name the columns with the verdicts: --judge NAME --human NAME."
            )
        return cls._numbered([name for _, name in levels], texts, ordered=False)

    @classmethod
    def _declared(cls, levels: Sequence[str], texts: Sequence[str]) -> Self:
        """Levels that are all numbers keep their values."""
        parsed = [(parse_score(name, {}), name) for name in levels if not _has_letters(name)]
        numeric = [(value, name) for value, name in parsed if isinstance(value, float)]
        if len(numeric) == len(levels):
            return cls(dict(sorted(numeric)))
        variants = [variant for name in levels for variant in (name, name.lower(), name.upper(), name.title())]
        return cls._numbered(levels, [*texts, *variants], ordered=True)

    @classmethod
    def _numbered(cls, levels: Sequence[str], texts: Iterable[str], *, ordered: bool) -> Self:
        """Two levels are 0 and 1, so that their mean is a rate. More count from 1."""
        lowest = 1 if len(levels) > 2 else 0
        names = {float(value): name for value, name in enumerate(levels, lowest)}
        value_of = {name.casefold(): value for value, name in names.items()}
        meanings = {text: value_of[text.casefold()] for text in texts if text.casefold() in value_of}
        return cls(names, meanings, ordered)


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _is_numeric(text: str) -> bool:
    return not _has_letters(text) and any(map(str.isdigit, text))


def _is_a_label(text: str, meanings: Mapping[str, float]) -> bool:
    """As opposed to a way of writing that there is none."""
    if text in meanings:
        return not math.isnan(meanings[text])
    if text.lower() == "none":
        return True
    score = parse_score(text, {})
    return not isinstance(score, Missing) or score.reason.startswith(UNKNOWN_TEXT)
