"""Tells scores from the other tables in a folder: datasets, summaries, label sheets and our own reports."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evalstats_core import ReadOptions
from evalstats_core.table.stored import ABOUT
from evalstats_core.tabular.cells import distinct, numbers
from evalstats_core.tabular.columns import MATCHED_ROLES, among, candidates, is_given, named_column
from evalstats_core.tabular.ids import OUTPUTS, QUESTIONS

_OF_OUR_REPORTS = ("ci_low", "n_items")
_CHOICES = ("choices", "options", "option_a", "choice_a", "distractors", "incorrect")


def may_hold_scores(names: Sequence[str], options: ReadOptions) -> bool:
    """By the names alone, so that a huge dataset is not read."""
    if ABOUT in names:
        return True
    if set(_OF_OUR_REPORTS) <= set(names) or (not options.column and _is_label_sheet(names)):
        return False
    given = {role: name.partition(",")[0] for role, name in options.columns}

    def has(role: str) -> bool:
        if role not in given:
            return bool(candidates(role, names))
        return any(named_column(name, names) for name in (given[role], given[role].rpartition(".")[2]))

    if options.wide:
        return has("item")
    return (has("score") and not given.keys() & set(MATCHED_ROLES)) or all(map(has, MATCHED_ROLES))


def _is_label_sheet(names: Sequence[str]) -> bool:
    return bool(among(names, ["human"])) and not candidates("score", names)


def holds_item_scores(frame: pd.DataFrame, options: ReadOptions) -> bool:
    """By the cells too, which tell a summary or a dataset from the scores of items."""
    names = list(map(str, frame.columns))
    if not may_hold_scores(names, options):
        return False
    has_items = bool(candidates("item", names)) or is_given(options, "item")
    if not has_items and _is_summary(frame, names):
        return False
    return bool(options.column) or not _is_dataset(frame, names)


def _is_summary(frame: pd.DataFrame, names: list[str]) -> bool:
    """It has one row for each model and task, or for each subject."""
    for name in candidates("score", names):
        is_rate = among([name], ("acc", "accuracy")) and _has_fractions(frame, name)
        if is_rate or ("." in name and not among(names, QUESTIONS)):
            return True
    labels = [name for role in ("model", "task", "metric", "epoch") for name in candidates(role, names)]
    return not frame[labels].astype(str).duplicated().any() if labels else len(frame) == 1


def _has_fractions(frame: pd.DataFrame, name: str) -> bool:
    scores, _ = numbers(frame[name], {})
    return bool((np.nan_to_num(scores) % 1).any())


def _is_dataset(frame: pd.DataFrame, names: list[str]) -> bool:
    """Nothing in it comes from a model, and its `correct` is the answer key."""
    if candidates("model", names) or candidates("prediction", names) or among(names, OUTPUTS):
        return False
    correct = among(names, ["correct"])
    if not correct:
        return False
    column = frame[correct[0]]
    scores, _ = numbers(column, {})
    is_text = np.isnan(scores).mean() > 0.5 and len(distinct(column)[1]) > 2
    numbers_the_choices = among(names, _CHOICES) and not np.isin(np.nan_to_num(scores), (0, 1)).all()
    return bool(is_text or numbers_the_choices)
