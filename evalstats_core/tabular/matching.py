"""Scores from a column of predictions and a column of answers."""

import re

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted
from evalstats_core.table.values import as_text
from evalstats_core.tabular.cells import distinct
from evalstats_core.tabular.columns import column_flag
from evalstats_core.tabular.shapes import Sheet

LEAST_LIKE_ANSWERS = 0.9


def match_answers(sheet: Sheet) -> None:
    """Scores 1 where the prediction is the answer, or one of a list of answers."""
    (predicted, expected), frame = sheet.labels("prediction", "answer"), sheet.frame
    (guess_codes, guesses), (key_codes, answers) = distinct(frame[predicted]), distinct(frame[expected])
    guesses, accepted = [*map(_comparable, guesses), None], [*map(_accepted, answers), set()]
    codes, pairs = pd.factorize(guess_codes % len(guesses) * len(accepted) + key_codes % len(accepted))
    matches = [guesses[pair // len(accepted)] in accepted[pair % len(accepted)] for pair in pairs.tolist()]
    has_answer = np.array(list(map(bool, accepted)))[key_codes]
    if not any(role in ("prediction", "answer") for role, _ in sheet.options.columns):
        _check_like_answers(sheet, [guesses[code] for code in guess_codes], set().union(*accepted))
    frame["(match)"] = np.where(has_answer, np.array(matches)[codes], np.nan)
    sheet.frame = frame.drop(columns="match", errors="ignore").rename(columns={"(match)": "match"})
    sheet.scores = ("match",)
    blank = int((np.array([guess is None for guess in guesses])[guess_codes] & has_answer).sum())
    wrong = f", counting {counted(blank, 'blank prediction')} as wrong" * bool(blank)
    sheet.said.append(f"scored exact matches of the two, apart from letter case{wrong}")


def _comparable(value: object) -> object:
    text = "" if value is None or value != value else " ".join(as_text(value).casefold().split())
    return re.sub(r"\.0*$|(\.\d*[1-9])0+$", r"\1", text) if re.fullmatch(r"-?\d+\.\d*", text) else text or None


def _accepted(answer: object) -> set[object]:
    return set(map(_comparable, answer if isinstance(answer, list | np.ndarray) else [answer])) - {None}


def _check_like_answers(sheet: Sheet, guesses: list[object], answers: set[object]) -> None:
    """Exact matching would give free text a low score that looks real."""
    numeric = all(re.fullmatch(r"-?[\d.]+", str(answer)) for answer in answers) and len(answers) > 10
    given = [guess for guess in guesses if guess is not None]
    alike = sum(guess in answers or (numeric and bool(re.fullmatch(r"-?[\d.]+", str(guess)))) for guess in given)
    if alike < LEAST_LIKE_ANSWERS * len(given) or not given:
        predicted, expected = sheet.labels("prediction", "answer")
        raise InputError(
            f"{sheet.source} has no score column, and many cells of {predicted!r} are none of the answers in "
            f"{expected!r}. Grade them first or, if an exact match is what counts, use "
            f"{column_flag('prediction', predicted)} {column_flag('answer', expected)}."
        )
