"""Stops a plain table that would give a plausible, wrong number."""

import re
import shlex
from collections import Counter
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted, listing
from evalstats_core.table.metrics.checks import unknown_texts
from evalstats_core.table.run import Run
from evalstats_core.table.values import NO_SCORE, UNKNOWN_TEXT
from evalstats_core.tabular.cells import VERDICT_WORDS, distinct, keys, numbers, texts
from evalstats_core.tabular.columns import COUNT_NAMES, PASS_FAIL_NAMES, among, check_spellings, column_flag
from evalstats_core.tabular.formats.layout import UNNAMED
from evalstats_core.tabular.ids import MOST_DISTINCT, QUESTIONS
from evalstats_core.tabular.rows import Rows
from evalstats_core.tabular.totals import MOST_SUMMARY_ROWS

_TOTALS = ("n", "total", "n_total", "n_samples", "num_samples", "samples", "attempts", "trials", "count")
_NO_VERDICT = re.compile(r"#.*|(api[ _]?)?err(or)?\b.*|skip(ped)?|invalid|missing|pending|\?+", re.IGNORECASE)


def check_rows(rows: Rows) -> None:
    for check in (
        _check_split_decimals,
        _check_words,
        _check_last_rows,
        _check_pass_fail,
        _check_spellings,
        _check_row_ids,
        _check_duplicates,
    ):
        check(rows)


def scored_errors(rows: Rows) -> list[str]:
    """Pipelines often write 0 for a call that failed. Whether that is the model's fault is the user's to say."""
    for name in among(rows.frame.columns, ["error"]):
        flags, reasons = numbers(pd.Series(keys(rows.frame[name])), {})
        failed = (flags == 1) | (np.isnan(flags) & (reasons != NO_SCORE))
        if count := int((failed & (next(iter(rows.scores.values()))[0] == 0)).sum()):
            return [f"counted the 0 in {counted(count, 'row')} with an {name!r} (a blank score would be missing)"]
    return []


def check_readable(run: Run) -> None:
    """Unknown text is a missing score, but not when it is half of what a model has."""
    for name, scores in run.scores.items():
        unknown = Counter(reason for reason in scores.reasons.values() if reason.startswith(UNKNOWN_TEXT))
        if 0 < len(scores.values) - len(scores.reasons) <= unknown.total():
            share = f"{unknown.total():,} of {len(scores.values):,}"
            raise _unreadable(f"{run.source}: {share} scores of {run.info.model} in {name!r}", unknown_texts(unknown))


def _check_split_decimals(rows: Rows) -> None:
    """An unquoted 0,5 fits the header if that ends in a comma."""
    for name, after in pairwise(rows.frame.columns):
        if name in rows.scores and after.startswith(UNNAMED):
            digits = np.array([str(cell).isdecimal() for cell in texts(rows.frame[after])])
            rows.refuse(name, digits, "is followed by digits in a column with no name. Use a decimal point, or name it")


def _check_row_ids(rows: Rows) -> None:
    """A database's `id` numbers the rows, and would make each response an item."""
    n_runs = max(len(rows.models[1]), len(np.unique(rows.epochs))) if len(rows.items[1]) == len(rows.frame) else 1
    if n_runs > 1 and not any(role == "item" for role, _ in rows.options.columns):
        for name in among(rows.frame.columns, QUESTIONS):
            if len(set(texts(rows.frame[name]))) <= MOST_DISTINCT * len(rows.frame):
                raise InputError(
                    f"{rows.source}: {rows.roles.columns['item']!r} differs in every row, while {name!r} repeats. "
                    f"Choose the item, as in {column_flag('item', name)}."
                )


def _check_words(rows: Rows) -> None:
    """With `pass` known and `nope` not, every model would be perfect."""
    for name, (scores, reasons) in rows.scores.items():
        gaps = np.isnan(scores)
        unknown = [text for text in unknown_texts(set(reasons[gaps])) if not _NO_VERDICT.fullmatch(text)]
        if unknown and not gaps.all() and np.nanmin(scores) == np.nanmax(scores):
            known = str(distinct(rows.frame[name][~gaps])[1][0]).strip()
            if known.lower() in (*VERDICT_WORDS, "yes", "no") or known in rows.options.meanings:
                raise _unreadable(f"{rows.source}: the scores in {name!r} other than {known!r}", unknown)


def _unreadable(what: str, unknown: list[str]) -> InputError:
    return InputError(
        f"{what} are text with no known meaning ({listing(map(repr, unknown))}). Give each one, as in "
        f"--map {shlex.quote(f'{unknown[0]}=0')} or --map {shlex.quote(f'{unknown[0]}=missing')}."
    )


def _check_pass_fail(rows: Rows) -> None:
    """A column called `correct` that holds an 8 is a count or an answer key, unless the user says otherwise."""
    if "out_of" in rows.details or rows.options.range or any(role == "score" for role, _ in rows.options.columns):
        return
    for name in among(rows.scores, PASS_FAIL_NAMES + COUNT_NAMES):
        scores = rows.scores[name][0]
        if (odd := scores[(scores < 0) | (scores > 1)]).size or among([name], COUNT_NAMES):
            total = next(iter(among(rows.frame.columns, _TOTALS)), "NAME")
            holds = f"holds {odd.max():g}, which is no pass or fail" if odd.size else "looks like a count"
            raise InputError(
                f"{rows.source}: column {name!r} {holds}. If it counts correct responses, name the number of "
                f"responses: {column_flag('out_of', total)}. To average it as it is, use {column_flag('score', name)}."
            )


def _check_last_rows(rows: Rows) -> None:
    """Whatever it is called, a row that adds up the passes above it is a summary."""
    if "out_of" in rows.details or rows.options.range:
        return
    for name, (scores, _) in rows.scores.items():
        odd = ~np.isin(np.nan_to_num(scores), (0, 1))
        if (first := int(np.argmax(odd))) >= max(4, len(scores) - MOST_SUMMARY_ROWS) and np.nansum(scores[:first]):
            total, mean = np.nansum(scores[:first]), np.nanmean(scores[:first])
            if (np.abs(scores[first:, None] - [total, mean, 100 * mean]) <= [0, 0.005, 0.5]).any():
                rows.refuse(name, odd, "looks like a summary. Remove such rows or, if they are items, give --range")


def _check_duplicates(rows: Rows) -> None:
    """Names the columns that tell an item's rows apart. Without any, the long table refuses them later."""
    if (options := rows.options).repeats or options.model or options.task or options.metric:
        return
    key = rows.epochs.astype(np.uint64)
    for codes, names in (rows.tasks, rows.models, rows.metrics, rows.items):
        key = key * np.uint64(len(names)) + codes.astype(np.uint64)
    if not (count := int((np.diff(np.sort(key)) == 0).sum())):
        return
    free = {name: distinct(rows.frame[name])[0] for name in rows.frame if name not in rows.roles.used}
    few = [str(name) for name, codes in free.items() if 2 * codes.max() < len(codes)]
    if found := [name for name in few if not pd.MultiIndex.from_arrays([key, free[name]]).has_duplicates]:
        raise InputError(
            f"{rows.source}: {counted(count, 'duplicate row')} for the items in {rows.roles.columns['item']!r}, told "
            f"apart by {listing(map(repr, found))}. Say what that is, as in {column_flag('model', found[0])} (or task, "
            "metric, epoch). If they are repeated attempts, use --repeats."
        )


def _check_spellings(rows: Rows) -> None:
    check_spellings("model", list(rows.models[1]), rows.source, partial(_share_rows, rows))
    check_spellings("task", list(rows.tasks[1]), rows.source)
    check_spellings("metric", list(rows.metrics[1]), rows.source)


def _share_rows(rows: Rows, *models: int) -> bool:
    """As two real models would."""
    columns, masks = (rows.tasks[0], rows.metrics[0], rows.items[0], rows.epochs), (rows.models[0] == m for m in models)
    mine, theirs = (set(zip(*(column[own].tolist() for column in columns), strict=True)) for own in masks)
    return 2 * len(mine & theirs) > min(len(mine), len(theirs))
