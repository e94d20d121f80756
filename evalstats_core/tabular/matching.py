"""Scores from a column of predictions and a column of answers."""

import re

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted
from evalstats_core.stats.arrays import Bools, Ints
from evalstats_core.table.values import as_text
from evalstats_core.tabular.cells import distinct
from evalstats_core.tabular.columns import MATCHED_ROLES, column_flag, is_given
from evalstats_core.tabular.shapes import Sheet

LEAST_LIKE_ANSWERS = 0.9  # of the predictions
MOST_CHOICES = 10  # more distinct numbers than this are answers of any value

_NUMBER = re.compile(r"-?[\d.]+")


def match_answers(sheet: Sheet) -> None:
    """Scores 1 where the prediction is the answer, or one of a list of answers."""
    predicted, expected = sheet.columns_for(*MATCHED_ROLES)
    guess_codes, guess_cells = distinct(sheet.frame[predicted])
    answer_codes, answer_cells = distinct(sheet.frame[expected])
    # The last entry of each is for a blank cell, whose code is -1.
    guesses = [*map(_comparable, guess_cells), None]
    accepted = [*map(_accepted, answer_cells), set()]
    if not is_given(sheet.options, *MATCHED_ROLES):
        _check_like_answers(sheet, [guesses[code] for code in guess_codes], set().union(*accepted))

    has_answer = np.array([bool(answers) for answers in accepted])[answer_codes]
    scores = np.where(has_answer, _matches(guess_codes, guesses, answer_codes, accepted), np.nan)
    sheet.frame = sheet.frame.drop(columns="match", errors="ignore").assign(match=scores)
    sheet.scores = ("match",)

    remark = "scored exact matches of the two, apart from letter case"
    is_blank = np.array([guess is None for guess in guesses])[guess_codes]
    n_blank = int((is_blank & has_answer).sum())
    if n_blank:
        remark += f", counting {counted(n_blank, 'blank prediction')} as wrong"
    sheet.remarks.append(remark)


def _matches(guess_codes: Ints, guesses: list[object], answer_codes: Ints, accepted: list[set[object]]) -> Bools:
    """For each row. A pair of a guess and an answer is compared once, however many rows have it."""
    n_answers = len(accepted)
    pair_codes, pairs = pd.factorize((guess_codes % len(guesses)) * n_answers + answer_codes % n_answers)
    matches = [guesses[pair // n_answers] in accepted[pair % n_answers] for pair in pairs.tolist()]
    return np.array(matches)[pair_codes]


def _comparable(value: object) -> object:
    """Without letter case, extra spaces, and zeros at the end of a decimal. None if it is blank."""
    if value is None or value != value:  # NaN
        return None
    text = " ".join(as_text(value).casefold().split())
    if re.fullmatch(r"-?\d+\.\d*", text):
        return re.sub(r"\.0*$|(\.\d*[1-9])0+$", r"\1", text)
    return text or None


def _accepted(answer: object) -> set[object]:
    answers = answer if isinstance(answer, list | np.ndarray) else [answer]
    return set(map(_comparable, answers)) - {None}


def _check_like_answers(sheet: Sheet, guesses: list[object], answers: set[object]) -> None:
    """Exact matching would give free text a low score that looks real."""
    numeric = all(_NUMBER.fullmatch(str(answer)) for answer in answers) and len(answers) > MOST_CHOICES
    given = [guess for guess in guesses if guess is not None]
    alike = sum(guess in answers or (numeric and bool(_NUMBER.fullmatch(str(guess)))) for guess in given)
    if alike < LEAST_LIKE_ANSWERS * len(given) or not given:
        predicted, expected = sheet.columns_for(*MATCHED_ROLES)
        raise InputError(
            f"{sheet.source} has no score column, and many cells of {predicted!r} are none of the answers in "
            f"{expected!r}. Grade them first or, if an exact match is what counts, use "
            f"{column_flag('prediction', predicted)} {column_flag('answer', expected)}."
        )
