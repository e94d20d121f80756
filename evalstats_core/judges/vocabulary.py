"""Gives labels that are words their numbers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from evalstats_core.errors import InputError, counted
from evalstats_core.judges.options import JudgeOptions
from evalstats_core.table.values import UNKNOWN_TEXT, parse_score
from evalstats_core.tabular.cells import distinct, numbers

MOST_LEVELS = 50


def spellings(columns: "Iterable[pd.Series[Any]]") -> list[str]:
    """The different texts in some columns."""
    cells = (cell for column in columns for cell in distinct(column)[1])
    return sorted({cell.strip() for cell in cells if isinstance(cell, str)} - {""})


def unknown_words(texts: Sequence[str], meanings: Mapping[str, float]) -> list[str]:
    words = [text for text in texts if any(map(str.isalpha, text))]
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
        texts, declared = sorted({*judge_texts, *human_texts}), options.level_names
        values = [parse_score(name, {}) for name in declared if not any(map(str.isalpha, name))]
        if declared and len(values) == len(declared) and all(isinstance(value, float) for value in values):
            return cls(dict(sorted(zip(values, declared, strict=True))))  # type: ignore[arg-type]
        if declared:
            variants = [case(name) for name in declared for case in (str, str.lower, str.upper, str.title)]
            return cls._numbered(declared, [*texts, *variants], ordered=True)
        judge, human = (
            {word.casefold() for word in unknown_words(own, options.meanings)} for own in (judge_texts, human_texts)
        )
        is_numeric = any(not any(map(str.isalpha, text)) and any(map(str.isdigit, text)) for text in human_texts)
        if is_numeric or judge.isdisjoint(human):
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
    def _numbered(cls, levels: Sequence[str], texts: Iterable[str], *, ordered: bool) -> Self:
        """Two levels are 0 and 1, so that their mean is a rate. More count from 1."""
        names = {float(value): name for value, name in enumerate(levels, len(levels) > 2)}
        value_of = {name.casefold(): value for value, name in names.items()}
        return cls(names, {text: value_of[text.casefold()] for text in texts if text.casefold() in value_of}, ordered)


def _is_a_label(text: str, meanings: Mapping[str, float]) -> bool:
    """As opposed to a way of writing that there is none."""
    if text in meanings:
        return not math.isnan(meanings[text])
    return text.lower() == "none" or getattr(parse_score(text, {}), "reason", UNKNOWN_TEXT).startswith(UNKNOWN_TEXT)
