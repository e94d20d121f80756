"""Reads tables of battles: two models and a winner in each row."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted, listing, suggestion
from evalstats_core.files.secrets import scrub
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.stats.arrays import Floats, Ints, Objects
from evalstats_core.table.values import NO_SCORE, Missing, parse_score
from evalstats_core.tabular.cells import coded, numbers, text_or_none, whole_ids
from evalstats_core.tabular.columns import among, check_spellings, column_flag, plain
from evalstats_core.tabular.plain import PlainTable

USUAL_NAMES = {
    "model_a": ("model_1", "left", "left_model", "player_a", "system_a", "a"),
    "model_b": ("model_2", "right", "right_model", "player_b", "system_b", "b"),
    "winner": ("outcome", "result", "preference", "preferred", "vote", "verdict", "choice", "label"),
    "cluster": ("cluster_id",),
    "task": ("task_name", "benchmark", "dataset"),
    "metric": ("metric_name", "criterion", "dimension", "aspect"),
    "count": ("n_battles", "num_battles", "n_games", "num_games"),
}
_PERHAPS_COUNTS = ("n", "counts", "battles", "games", "votes", "freq", "frequency", "size", "weight", "proportion")
MOST_COUNTED = 20_000_000  # battles in a table of counts
ONE_HOT = {"winner_model_a": 1.0, "winner_model_b": 0.0, "winner_tie": 0.5}
# Side A's points, by the winner's label without its case and punctuation.
LABELS = {
    **dict.fromkeys(("modela", "a", "left", "first", "model1"), 1.0),
    **dict.fromkeys(("modelb", "b", "right", "second", "model2"), 0.0),
    **dict.fromkeys(("tie", "draw", "equal", "tiebothbad", "bothbad", "tiebothgood", "bothgood"), 0.5),
}
FEWEST_FOR_A_COPY = 20  # tables that agree on fewer battles may do so by chance
TIE = 0.5
POINTS = (0.0, TIE, 1.0)
NO_MODEL = -1


def has_battles(names: Sequence[str], options: ReadOptions) -> bool:
    """By a table's column names. Single letters and words like `result` are too common to tell by."""
    given = [name for role, name in options.columns if role in ("model_a", "model_b", "winner")]
    sides = [bool(among(names, [role, *USUAL_NAMES[role][:-1]])) for role in ("model_a", "model_b")]
    return bool(among(names, [*given, "winner", *ONE_HOT]) or all(sides))


@dataclass(frozen=True)
class BattleTable:
    """`first` and `second` are positions in `models`. `points` are side A's, and NaN where no winner is given."""

    table: PlainTable
    roles: dict[str, str]
    models: tuple[str, ...]
    first: Ints
    second: Ints
    points: Floats

    @classmethod
    def read(cls, tables: Sequence[PlainTable], options: ReadOptions, notes: list[Note]) -> Self:
        parts = [cls._of(table, options, notes) for table in sorted(tables, key=lambda table: table.source)]
        if len(parts) == 1:
            return parts[0]
        _refuse_copies(parts)
        frame = pd.concat([part._named_by_roles() for part in parts], ignore_index=True)
        joined = PlainTable(listing(table.source for table in tables), frame)
        roles = {role: role for part in parts for role in part.roles}
        models, first, second = _sides(joined, roles)
        return cls(joined, roles, models, first, second, np.concatenate([part.points for part in parts]))

    def _named_by_roles(self) -> pd.DataFrame:
        return self.table.frame.rename(columns={name: role for role, name in self.roles.items()})

    @classmethod
    def _of(cls, table: PlainTable, options: ReadOptions, notes: list[Note]) -> Self:
        roles = _roles(table, options)
        if table.frame.empty:
            raise InputError(f"{table.source} has a header but no battles.")
        models, first, second = _sides(table, roles)
        if "winner" in roles:
            points = _Winners(table, roles, models, options.meanings).points(first, second, notes)
        else:
            points = _one_hot_points(table)
        if "count" in roles:
            rows = _counted_rows(table, roles["count"], notes)
            table = PlainTable(table.source, table.frame.iloc[rows].reset_index(drop=True))
            first, second, points = first[rows], second[rows], points[rows]
        return cls(table, roles, models, first, second, points)

    def outcomes(self, n_rows: int) -> list[tuple[str, str, float]]:
        """The first rows' two models and points, with -1 for no winner."""
        names = np.array(self.models, dtype=object)
        points = np.nan_to_num(self.points[:n_rows], nan=-1)
        return list(zip(names[self.first[:n_rows]], names[self.second[:n_rows]], points.tolist(), strict=True))

    def codes(self, name: str) -> tuple[Ints, Objects]:
        """A column as positions in its sorted values, with -1 for a blank."""
        return coded(whole_ids(self.table.frame[name]), text_or_none)


def _refuse_copies(parts: Sequence[BattleTable]) -> None:
    """Another export of the same battles, or an earlier one that they continue, would count them twice."""
    by_opening: dict[tuple[object, ...], BattleTable] = {}
    for part in parts:
        opening = tuple(part.outcomes(FEWEST_FOR_A_COPY))
        if len(opening) < FEWEST_FOR_A_COPY:
            continue
        # Sorted tables start alike by chance, so they must be equally long too.
        length = len(part.points) if len(set(opening)) == 1 else None
        other = by_opening.setdefault((opening, length), part)
        n_shared = min(len(part.points), len(other.points))
        if other is not part and part.outcomes(n_shared) == other.outcomes(n_shared):
            raise InputError(
                f"{other.table.source} and {part.table.source} start with the same {n_shared:,} battles, "
                "which would count twice. Give only one of the two or, if they are different battles, join them."
            )


def _roles(table: PlainTable, options: ReadOptions) -> dict[str, str]:
    """The column that has each role."""
    given = dict(options.columns)
    unknown = sorted(given.keys() - USUAL_NAMES.keys())
    if unknown:
        raise InputError(f"--column has no role {unknown[0]!r} for battles. {suggestion(unknown[0], USUAL_NAMES)}")
    roles = {}
    for role, usual in USUAL_NAMES.items():
        name = table.named(given[role]) if role in given else table.find(role, usual)
        if name:
            roles[role] = name
    _check_needed_roles(table, roles)
    if "count" not in roles:
        _check_no_counts(table, roles)
    return roles


def _check_needed_roles(table: PlainTable, roles: Mapping[str, str]) -> None:
    needed = ["model_a", "model_b"]
    if len(among(table.names, ONE_HOT)) != len(ONE_HOT):
        needed.append("winner")
    for role in needed:
        if role not in roles:
            raise InputError(
                f"{table.source} has no {role} column. Its columns are {listing(map(repr, table.names), 12)}. "
                f"Name it: --column {role}=NAME. If it holds no battles, give it in a command of its own."
            )


def _check_no_counts(table: PlainTable, roles: Mapping[str, str]) -> None:
    unclear = [name for name in among(table.names, _PERHAPS_COUNTS) if name not in roles.values()]
    if unclear:
        raise InputError(
            f"{table.source}: column {unclear[0]!r} may say how many battles a row stands for. If so, use "
            f"{column_flag('count', unclear[0])}. If not, rename or remove it."
        )


def _counted_rows(table: PlainTable, name: str, notes: list[Note]) -> Ints:
    """Each row's position, once for each of its battles."""
    counts = numbers(table.frame[name], {}, table.source)[0]
    wrong = ~(counts >= 0) | (counts != np.floor(counts))
    if wrong.any():
        raise InputError(
            f"{_row(table, wrong)}, column {name!r} is no whole number of battles. Mend or remove the row."
        )
    if counts.sum() > MOST_COUNTED:
        raise InputError(f"{table.source}: {name!r} adds up to over {MOST_COUNTED:,} battles, the limit. Check it.")
    notes.append(Note("columns", f"Read column {name!r} as the number of battles that a row stands for."))
    return np.repeat(np.arange(len(counts)), counts.astype(np.int64))


def _sides(table: PlainTable, roles: Mapping[str, str]) -> tuple[tuple[str, ...], Ints, Ints]:
    sides = {roles[role]: coded(table.frame[roles[role]], text_or_none) for role in ("model_a", "model_b")}
    if len(sides) < 2:
        raise InputError(f"{table.source}: model_a and model_b must be two columns. Check --column.")
    for name, (codes, _) in sides.items():
        if (codes < 0).any():
            raise InputError(f"{_row(table, codes < 0)}, column {name!r} is blank. Fill it in, or remove the row.")
    models = pd.Index(sorted({name for _, names in sides.values() for name in names}))
    first, second = (models.get_indexer(pd.Index(names))[codes] for codes, names in sides.values())
    check_spellings("model", list(models), table.source)
    return tuple(map(scrub, models)), first, second


def _row(table: PlainTable, wrong: np.ndarray) -> str:
    return f"{table.source}: in data row {np.argmax(wrong) + 1:,}"


def _one_hot_points(table: PlainTable) -> Floats:
    marks = np.nan_to_num([numbers(table.frame[table.named(name)], {})[0] for name in ONE_HOT])
    wrong = ~np.isin(marks, (0, 1)).all(0) | (marks.sum(0) > 1)
    if wrong.any():
        raise InputError(f"{_row(table, wrong)}, {listing(ONE_HOT)} must hold a single 1. Mend or remove the row.")
    return np.where(marks.any(0), np.array(list(ONE_HOT.values())) @ marks, np.nan)


class _Winners:
    """What each label in the winner column means: --map first, then a model's name, then a side or a tie."""

    def __init__(
        self, table: PlainTable, roles: Mapping[str, str], models: Sequence[str], meanings: Mapping[str, float]
    ) -> None:
        if any(points not in POINTS and not math.isnan(points) for points in meanings.values()):
            raise InputError("For battles, --map gives the points of model_a: 1 for a win, 0.5 for a tie or 0.")
        self.table = table
        self.models = models
        self.meanings = meanings
        self.codes, self.labels = coded(table.frame[roles["winner"]], text_or_none)
        self.words = LABELS | {plain(roles["model_a"]): 1.0, plain(roles["model_b"]): 0.0}

    def points(self, first: Ints, second: Ints, notes: list[Note]) -> Floats:
        # Each of these has an entry for each label, and a last one for a blank, whose code is -1.
        model_of_label = np.array([*self._models_named(), NO_MODEL])
        points_of_label = np.array([*map(self._meaning, self.labels), np.nan])

        winner = model_of_label[self.codes]
        is_model = winner != NO_MODEL
        self._refuse(is_model & (winner != first) & (winner != second), "is a model that did not play in it")
        means_nothing = (model_of_label == NO_MODEL) & np.isinf(points_of_label)
        self._refuse(means_nothing[self.codes], "is neither model, a side nor a tie")
        if any(map(self._is_number, self.labels[model_of_label[:-1] == NO_MODEL])):
            message = f"{self.table.source}: a winner of 1 is read as a win for model_a, and 0 as one for model_b."
            notes.append(Note("winner-labels", f"{message} If it is the other way round: --map 0=1 --map 1=0."))
        return np.where(is_model, winner == first, points_of_label[self.codes])

    def _models_named(self) -> list[int]:
        place = {name: index for index, name in enumerate(self.models)}
        return [NO_MODEL if label in self.meanings else place.get(scrub(label), NO_MODEL) for label in self.labels]

    def _is_number(self, label: str) -> bool:
        return label not in self.meanings and parse_score(label, {}) in (0, 1)

    def _meaning(self, label: str) -> float:
        """Side A's points: NaN for no winner, and infinite for a label that means nothing."""
        if label in self.meanings:
            return self.meanings[label]
        if plain(label) in self.words:
            return self.words[plain(label)]
        points = parse_score(label.replace(",", "."), {})
        if isinstance(points, Missing):
            return math.nan if points.reason == NO_SCORE else math.inf
        return points if points in POINTS else math.inf

    def _refuse(self, wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            label = scrub(self.labels[self.codes[np.argmax(wrong)]])[:60]
            raise InputError(
                f"{_row(self.table, wrong)}, the winner {label!r} {problem} ({counted(wrong.sum(), 'row')} like it). "
                "Write model_a, model_b, tie or the winner's name, or give the label model_a's points with "
                "--map LABEL=1, 0.5 or 0."
            )
