"""Tells which column of a plain table plays which role."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from evalstats_core.errors import InputError, listing, suggestion
from evalstats_core.options import ReadOptions

# A role's own name wins over the others.
USUAL_NAMES = {
    "model": ("model_name", "model_id", "system"),
    "task": ("task_name", "benchmark", "dataset", "eval_name"),
    "metric": ("metric_name", "scorer"),
    "item": ("id", "item_id", "question_id", "task_id", "sample_id", "instance_id", "doc_id", "example_id"),
    "epoch": ("trial", "repeat", "attempt"),
    "cluster": ("cluster_id",),
    "score": ("correct", "is_correct", "passed", "resolved", "success", "acc", "accuracy"),
    "weight": (),
    "out_of": (),
}


class NoScoreColumn(InputError):
    """The file is a table, but perhaps not one of scores."""


@dataclass(frozen=True)
class Roles:
    columns: dict[str, str]
    scores: tuple[str, ...]

    @property
    def used(self) -> set[str]:
        return {*self.columns.values(), *self.scores}


def find_roles(names: Sequence[str], options: ReadOptions, source: str) -> Roles:
    given: dict[str, list[str]] = {}
    for role, name in options.columns:
        if role not in USUAL_NAMES:
            raise InputError(f"--column has no role {role!r}. {suggestion(role, USUAL_NAMES)}")
        given.setdefault(role, []).append(_named(name, role, names, source))
    free = [name for name in names if not any(name in taken for taken in given.values())]
    for role in sorted(USUAL_NAMES, key=lambda role: role != "score"):
        if role not in given and (found := _usual(role, free, source)):
            given[role] = found
        if "score" not in given:
            raise NoScoreColumn(
                f"{source} has no score column. Its columns are {listing(map(repr, names), 12)}. "
                "Name the one with the scores: --column score=NAME."
            )
    scores = tuple(given.pop("score"))
    return Roles({role: found[-1] for role, found in given.items()}, scores)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def _named(wanted: str, role: str, names: Sequence[str], source: str) -> str:
    found = [name for name in names if name == wanted] or [name for name in names if _plain(name) == _plain(wanted)]
    if len(found) != 1:
        fault = NoScoreColumn if role == "score" else InputError
        raise fault(f"{source} has no column {wanted!r}. {suggestion(wanted, names)}")
    return found[0]


def _usual(role: str, names: Sequence[str], source: str) -> list[str]:
    usual = set(map(_plain, USUAL_NAMES[role]))
    found = [name for name in names if _plain(name) == _plain(role)] or [n for n in names if _plain(n) in usual]
    if len(found) > 1:
        raise InputError(
            f"{source}: {listing(map(repr, found))} could each be the {role}. "
            f"Choose one, as in --column {shlex.quote(f'{role}={found[0]}')}."
        )
    return found
