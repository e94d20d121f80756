"""Tells which column of a plain table plays which role."""

import re
import shlex
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from evalstats_core.errors import InputError, listing, suggestion
from evalstats_core.options import ReadOptions

PASS_FAIL_NAMES = ("correct", "is_correct", "passed", "pass", "resolved", "solved", "success")
COUNT_NAMES = ("n_correct", "num_correct", "n_passed", "num_passed", "successes")

# A role's own name wins over the others.
USUAL_NAMES = {
    "model": ("model_name", "model_id", "model_name_or_path", "system", "llm"),
    "task": ("task_name", "benchmark", "dataset", "eval_name"),
    "metric": ("metric_name", "scorer"),
    "item": (
        *("id", "item_id", "question_id", "task_id", "sample_id", "instance_id", "doc_id", "example_id"),
        *("problem_id", "test_id", "case_id", "qid", "uid", "unique_id"),
    ),
    "epoch": ("trial", "repeat", "repetition", "attempt"),
    "cluster": ("cluster_id",),
    "score": (*PASS_FAIL_NAMES, *COUNT_NAMES, "acc", "accuracy", "exact_match", "em", "f1", "reward", "grade"),
    "weight": (),
    "out_of": (),
    "prediction": ("pred", "predicted", "predicted_answer", "predicted_label", "model_answer", "extracted_answer"),
    "answer": ("correct_answer", "gold", "gold_answer", "target", "label", "reference", "expected", "ground_truth"),
}
MATCHED_ROLES = ("prediction", "answer")
_VAGUE_SCORES = ("success", "grade")  # also of the call, and at school

# `judge.model` is not the model, nor `response.id` the item.
_ABOUT_THE_ROW = re.compile(r"(meta|metadata|info|config|doc|item|sample|question|example)\.[^.]+", re.IGNORECASE)


class NoScoreColumn(InputError):
    """The file is a table, but perhaps not one of scores."""


@dataclass(frozen=True)
class Roles:
    """The name of the column in each role, and those of the columns of scores."""

    columns: dict[str, str]
    scores: tuple[str, ...]

    @property
    def used(self) -> set[str]:
        return {*self.columns.values(), *self.scores}


def find_roles(names: Sequence[str], options: ReadOptions, source: str, prose: Iterable[str] = ()) -> Roles:
    """With no scores, there is a prediction and an answer, or the table is wide. `prose` names no model or task."""
    given = _given(names, options, source)
    free = [name for name in names if not any(name in taken for taken in given.values())]
    if not options.wide and not given.keys() & {"score", *MATCHED_ROLES}:
        given["score"] = usual_column("score", free, source)
        _check_vague_score(given["score"], free, source)
    if not options.wide and not given.get("score"):
        given |= _matched(given, free, names, source)
    labels = [name for name in free if name not in prose]
    for role in USUAL_NAMES:
        if role not in (*given, "score", *MATCHED_ROLES):
            given[role] = usual_column(role, labels if role in ("model", "task") else free, source)
    scores = tuple(dict.fromkeys(given.pop("score", ())))
    return Roles({role: found[-1] for role, found in given.items() if found}, scores)


def _given(names: Sequence[str], options: ReadOptions, source: str) -> dict[str, list[str]]:
    given: dict[str, list[str]] = {}
    for role, wanted in options.columns:
        if role not in USUAL_NAMES:
            raise InputError(f"--column has no role {role!r}. {suggestion(role, USUAL_NAMES)}")
        is_list = role == "score" and named_column(wanted, names) is None
        words = wanted.split(",") if is_list else [wanted]
        for word in words:
            name = named_column(word, names)
            if name is None:
                fault = NoScoreColumn if role in ("score", *MATCHED_ROLES) else InputError
                raise fault(f"{source} has no column {word!r}. {suggestion(word, names)}")
            given.setdefault(role, []).append(name)
    return given


def is_given(options: ReadOptions, *roles: str) -> bool:
    """Whether --column names a column for any of the roles."""
    return any(role in roles for role, _ in options.columns)


def _check_vague_score(found: list[str], free: list[str], source: str) -> None:
    if not among(found, _VAGUE_SCORES):
        return
    rivals = _other_source_of_scores([name for name in free if name not in found])
    if rivals:
        flags = " ".join(column_flag(role, name) for role, name in rivals.items())
        raise InputError(
            f"{source}: the score could be {found[0]!r}, or come from {listing(map(repr, rivals.values()))}. "
            f"Choose with {column_flag('score', found[0])}, or with {flags}."
        )


def _other_source_of_scores(names: list[str]) -> dict[str, str]:
    """By role: a column of scores, or a prediction and an answer, or nothing."""
    for roles in (("score",), MATCHED_ROLES):
        found = {role: candidates(role, names) for role in roles}
        if all(found.values()):
            return {role: columns[0] for role, columns in found.items()}
    return {}


def _matched(given: dict[str, list[str]], free: list[str], names: Sequence[str], source: str) -> dict[str, list[str]]:
    predictions = given.get("prediction") or usual_column("prediction", free, source)
    if predictions:
        answers = given.get("answer") or usual_column("answer", free, source)
        if answers:
            return {"prediction": predictions, "answer": answers}
    raise NoScoreColumn(
        f"{source} has no score column. Its columns are {listing(map(repr, names), 12)}. Name it with "
        "--column score=NAME, or use --column prediction=NAME --column answer=NAME, or --wide if each model "
        "has a column."
    )


def plain(name: str) -> str:
    """Without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).lower())


def check_spellings(
    role: str, names: Sequence[str], source: str, differ: Callable[[int, int], bool] | None = None
) -> None:
    """A slip in a name would split a model or a task in two. `differ` may know two of them to be real."""
    first_of: dict[str, int] = {}
    for code, name in enumerate(names):
        first = first_of.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), code)
        if first != code and not (differ and differ(first, code)):
            raise InputError(
                f"{source}: the {role}s {names[first]!r} and {name!r} differ only in spelling. "
                "Write them alike or, if they are different, rename one."
            )


def among(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """The `names` that are `wanted`, in any spelling."""
    spellings = set(map(plain, wanted))
    return [name for name in names if plain(name) in spellings]


def named_column(wanted: str, names: Sequence[str]) -> str | None:
    """The one column that a user's word means: itself, or in another spelling, or the end of a dotted path."""
    if wanted in names:
        return wanted
    found = among(names, [wanted]) or [name for name in names if name.lower().endswith(f".{wanted.lower()}")]
    return found[0] if len(found) == 1 else None


def candidates(role: str, names: Sequence[str]) -> list[str]:
    """The columns with the role's own name, else with a usual name for it, else with either at the end of a path."""
    nested = [name for name in names if "." in name and (role == "score" or _ABOUT_THE_ROW.fullmatch(name))]
    return (
        among(names, [role])
        or among(names, USUAL_NAMES[role])
        or [name for name in nested if among([name.rpartition(".")[2]], [role, *USUAL_NAMES[role]])]
    )


def usual_column(role: str, names: Sequence[str], source: str) -> list[str]:
    """The column with a usual name for the role, or none."""
    found = candidates(role, names)
    if len(found) > 1:
        several = ", or repeat that for several" if role == "score" else ""
        raise InputError(
            f"{source}: {listing(map(repr, found), 9)} could each be the {role}. "
            f"Choose one, as in {column_flag(role, found[0])}{several}."
        )
    return found


def column_flag(role: str, name: str) -> str:
    return f"--column {shlex.quote(f'{role}={name}')}"


@lru_cache(maxsize=256)
def metric_name(column: str) -> str:
    """`Correct` in one file is `correct` in another."""
    usual = among(("score", *USUAL_NAMES["score"]), [column])
    return usual[0] if usual else column
