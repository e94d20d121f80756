"""Tells which columns or scorers hold a judge's scores, and which hold human labels."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, listing
from evalstats_core.judges.options import JudgeOptions
from evalstats_core.judges.vocabulary import spellings, unknown_words
from evalstats_core.notes import Note
from evalstats_core.patterns import choose, is_metric
from evalstats_core.stats.arrays import Floats
from evalstats_core.tabular.columns import among, candidates, named_column, plain
from evalstats_core.tabular.plain import PlainTable

_JUDGE = re.compile(r"judge|modelgraded|autorater|^(llm|ai|auto)(score|label|grade|rating|verdict)$|^verdict$")
_HUMAN = re.compile(r"^(human|expert|manual)(?!eval)|^gold(label|score)?$|human$")
_REMARK = re.compile(
    r"(model|name|ids?|reason\w*|rationale|explanation|comments?|notes?|prompt|response|version"
    r"|errors?|confidence|latency\w*|tokens|cost)$"
)
_OWN_NAMES = {
    "judge": ("judge", "verdict", "judge_score", "judge_verdict", "judge_label", "judge_rating", "judge_grade"),
    "human": ("human", "human_score", "human_verdict", "human_label", "human_rating", "human_grade"),
}
_WHAT = {"judge": "the judge's scores", "human": "the human labels"}
_KEYS_OF_LOGS = frozenset(("eval", "doc_hash", "results", "event_id", "spec"))


def is_named(name: str, pattern: str) -> bool:
    return is_metric(name, pattern) or plain(name) == plain(pattern)


def likely_judges(names: Iterable[str]) -> list[str]:
    return [name for name in names if _JUDGE.search(plain(name)) and not is_remark(name) and not likely_humans([name])]


def likely_humans(names: Iterable[str]) -> list[str]:
    return [name for name in names if _HUMAN.search(plain(name)) and not is_remark(name)]


def is_remark(name: str) -> bool:
    return bool(_REMARK.search(plain(name)))


def could_each_be(role: str, names: Sequence[str], source: str, why: str = "") -> InputError:
    return InputError(
        f"{source}: {listing(map(repr, names), 9)} could each be {_WHAT[role]}{why}. Choose one, as in "
        f"--{role} {shlex.quote(names[0])}, or repeat that for several."
    )


def default_humans(names: Sequence[str], source: str, notes: list[Note]) -> list[str]:
    """Several are raters only if they are numbered, as human_1 and human_2 are."""
    found = _by_own_name("human", likely_humans(names), source, notes)
    if len({re.sub(r"\d+", "#", plain(name)) for name in found}) > 1:
        raise could_each_be("human", found, source)
    return found


def _by_own_name(role: str, found: list[str], source: str, notes: list[Note]) -> list[str]:
    """`human` wins over `human_minutes`."""
    own = among(found, _OWN_NAMES[role])
    if len(own := among(own, [role]) or own) > 1:
        raise could_each_be(role, own, source)
    if own and (others := [name for name in found if name not in own]):
        said = f"Read {own[0]!r} as {_WHAT[role]}, and not {listing(map(repr, others))}. --{role} NAME picks others."
        notes.append(Note("judge-columns", said))
    return own or found


def _default_judges(found: list[str], scores: list[str], table: PlainTable, notes: list[Note]) -> list[str]:
    found = _by_own_name("judge", found, table.source, notes)
    if not among(found, _OWN_NAMES["judge"]) and (rivals := [name for name in scores if name not in found]):
        raise could_each_be("judge", [*rivals, *found], table.source)
    criteria = {_subject(name) for name in likely_humans(table.names)} - {""}
    if len(found) > 1 and criteria & set(map(_subject, found)):
        raise could_each_be("judge", found, table.source, ", on different criteria")
    return found


def _subject(name: str) -> str:
    return re.sub(r"judge|human|expert|manual|score|label|rating|\d", "", plain(name))


def check_one_scale(role: str, scores: Mapping[str, Floats], source: str, options: JudgeOptions) -> None:
    """Scorers that the user did not name are combined only if their numbers look alike."""
    if len(scores) < 2 or patterns(role, options):
        return
    seen = [known for own in scores.values() if (known := own[np.isfinite(own)]).any()]
    tops, whole = [np.abs(own).max() for own in seen], {bool((own % 1 == 0).all()) for own in seen}
    if seen and (max(tops) >= 2 * min(tops) or len(whole) > 1):
        raise could_each_be(role, sorted(scores), source, ", and their scales differ")


def patterns(role: str, options: JudgeOptions) -> list[str]:
    """`--column judge=NAME` means `--judge NAME`."""
    return [*getattr(options, role), *(name for own, name in options.columns if own == role)]


def could_be_judged(names: Sequence[str], options: JudgeOptions) -> bool:
    """By a table's column names. The logs of harnesses have scorers and no columns, whatever their keys are."""
    named = any(is_named(name, pattern) for name in names for pattern in patterns("judge", options))
    return bool(named or likely_judges(names)) and _KEYS_OF_LOGS.isdisjoint(names)


@dataclass
class Columns:
    """Those of a plain table. In a table with a row for each judge, `judge_names` is the column that names them."""

    judges: list[str] = field(default_factory=list)
    humans: list[str] = field(default_factory=list)
    judge_names: str | None = None

    def cells(self, table: PlainTable, role: str) -> "list[pd.Series[str]]":
        return [table.frame[name] for name in getattr(self, role) if name in table.frame]


def find_columns(table: PlainTable, options: JudgeOptions, with_humans: bool, notes: list[Note]) -> Columns | None:
    """None where the table's scorers are no columns, but the values of a metric column."""
    taken = {
        named_column(name, table.names) for role, name in options.columns if role not in ("judge", "human", "score")
    }
    free = [name for name in table.names if name not in taken]
    wanted = patterns("judge", options) or [name for role, name in options.columns if role == "score"]
    wanted_humans = patterns("human", options)
    is_long = candidates("metric", table.names) or any(role == "metric" for role, _ in options.columns)
    if is_long and not all(any(is_named(name, pattern) for name in free) for pattern in patterns("judge", options)):
        return None
    humans = (_picked(wanted_humans, free, table) or default_humans(free, table.source, notes)) if with_humans else []
    free = [name for name in free if name not in humans]
    found = Columns(_picked(wanted, free, table) or likely_judges(free), humans)
    scores = [name for name in candidates("score", free) or among(free, ["rating"]) if name not in likely_humans(free)]
    for name in among(free, ["judge", "judge_name", "judge_model"]):
        others = [other for other in found.judges if other != name] or scores
        if others and not (wanted and name in found.judges) and _holds_names(table, name, humans):
            found = Columns(others, humans, None if is_long else name)
    if found.judges and not wanted:
        found.judges = _default_judges(found.judges, scores, table, notes)
    if not found.judges and (humans or not is_long):
        found.judges = scores[:1] if len(scores) == 1 else []
    if not found.judges and (humans or not (is_long or scores or options.wide)):
        raise InputError(
            f"{table.source} has no column of a judge's scores. Its columns are {listing(map(repr, table.names), 12)}. "
            "Name it: --judge NAME."
        )
    return found if found.judges else None


def _picked(wanted: Sequence[str], names: Sequence[str], table: PlainTable) -> list[str]:
    try:
        return sorted(choose("column", wanted, names, is_named))
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None


def _holds_names(table: PlainTable, column: str, humans: Sequence[str]) -> bool:
    """Judges' names are words that mean no score, and that no human used as a label."""
    own = spellings([table.frame[column]])
    labels = {text.casefold() for text in spellings(table.frame[name] for name in humans)}
    words = unknown_words(own, {})
    return 0 < len(own) == len(words) and labels.isdisjoint(word.casefold() for word in words)


def choose_scorers(
    names: Sequence[str], options: JudgeOptions, with_humans: bool, source: str, notes: list[Note]
) -> tuple[list[str], list[str]]:
    """Of a log's metrics: those named as judges, which may be none, and those with human labels."""
    humans = []
    if with_humans:
        humans = sorted(choose("scorer", patterns("human", options), names, is_named))
        humans = humans or default_humans(names, source, notes)
    others = [name for name in names if name not in humans]
    return sorted(choose("scorer", patterns("judge", options) or options.metric, others, is_named)), humans


def judges_of_task(task: str, names: Sequence[str], notes: list[Note]) -> list[str]:
    if found := _by_own_name("judge", likely_judges(names), task, notes):
        return found
    if len(found := [name for name in names if not likely_humans([name])]) > 1:
        raise could_each_be("judge", found, task)
    return found
