"""Stops a plain table that would give a plausible, wrong number."""

import re
import shlex
import unicodedata
from collections import Counter

import numpy as np

from evalstats_core.errors import InputError, listing
from evalstats_core.table.cells import VERDICT_WORDS, distinct
from evalstats_core.table.checks import unknown_texts
from evalstats_core.table.columns import COUNT_NAMES, PASS_FAIL_NAMES, among, column_flag
from evalstats_core.table.rows import Rows
from evalstats_core.table.run import Run
from evalstats_core.table.values import UNKNOWN_TEXT

_TOTALS = ("n", "total", "n_total", "n_samples", "num_samples", "samples", "attempts", "trials", "count")
_NO_VERDICT = re.compile(r"#.*|(api[ _]?)?err(or)?\b.*|skip(ped)?|invalid|missing|pending|\?+", re.IGNORECASE)


def check_readable(run: Run) -> None:
    """Unknown text is a missing score, but not when it is half of what a model has."""
    for name, scores in run.scores.items():
        unknown = Counter(reason for reason in scores.reasons.values() if reason.startswith(UNKNOWN_TEXT))
        if 0 < len(scores.values) - len(scores.reasons) <= unknown.total():
            share = f"{unknown.total():,} of {len(scores.values):,}"
            raise _unreadable(f"{run.source}: {share} scores of {run.info.model} in {name!r}", unknown_texts(unknown))


def check_words(rows: Rows) -> None:
    """With `pass` known and `nope` not, every model would be perfect."""
    for name, (scores, reasons) in rows.scores.items():
        gaps = np.isnan(scores)
        unknown = [text for text in unknown_texts(set(reasons[gaps])) if not _NO_VERDICT.fullmatch(text)]
        if unknown and not gaps.all() and np.nanmin(scores) == np.nanmax(scores):
            known = str(distinct(rows.frame[name][~gaps])[1][0]).strip()
            if known.lower() in (*VERDICT_WORDS, "yes", "no") or known in rows.options.meanings:
                raise _unreadable(f"{rows.source}: the scores in {name!r} other than {known!r}", unknown)


def _unreadable(what: str, texts: list[str]) -> InputError:
    return InputError(
        f"{what} are text with no known meaning ({listing(map(repr, texts))}). Give each one, as in "
        f"--map {shlex.quote(f'{texts[0]}=0')} or --map {shlex.quote(f'{texts[0]}=missing')}."
    )


def check_pass_fail(rows: Rows) -> None:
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


def check_spellings(rows: Rows) -> None:
    """A slip in a name would split a model or a task in two. Two real ones would share items."""
    for role, (codes, names) in (("model", rows.models), ("task", rows.tasks), ("metric", rows.metrics)):
        first_of: dict[str, int] = {}
        for code, name in enumerate(names):
            first = first_of.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), code)
            if first != code and (role != "model" or not _share_rows(rows, codes == first, codes == code)):
                raise InputError(
                    f"{rows.source}: the {role}s {names[first]!r} and {name!r} differ only in spelling. "
                    "Write them alike or, if they are different, rename one."
                )


def _share_rows(rows: Rows, first: np.ndarray, second: np.ndarray) -> bool:
    columns = (rows.tasks[0], rows.metrics[0], rows.items[0], rows.epochs)
    mine, theirs = (set(zip(*(column[own].tolist() for column in columns), strict=True)) for own in (first, second))
    return 2 * len(mine & theirs) > min(len(mine), len(theirs))
