"""The numbers that a metric may have been computed from, as columns over all the runs of a task."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evalstats_core.stats.arrays import Floats, divide
from evalstats_core.table.values import Missing, parse_score

MOST_KEYS = 60
RAREST_KEY = 10  # a key must be in one of this many dicts
MOST_LEVELS = 11  # a rating from 0 to 10
MOST_LEVELS_TO_COMBINE = 4


@dataclass(frozen=True, eq=False)
class InputColumn:
    name: str  # to compare with a figure's name
    values: Floats  # NaN where a score has no such number

    @property
    def is_flag(self) -> bool:
        return bool(((self.values == 0) | (self.values == 1) | np.isnan(self.values)).all())


def number_columns(
    values: Sequence[object], details: Sequence[Mapping[str, float]], meanings: Mapping[str, float]
) -> Iterator[InputColumn]:
    """The score itself, each common key of a dict, what all its entries come to, and the numbers beside it."""
    for name, leaves in _leaves(values).items():
        numbers = np.array([_number(leaf, meanings) for leaf in leaves])
        if not np.isnan(numbers).all():
            yield InputColumn(name, numbers)
    if any(isinstance(value, dict | list) for value in values):
        yield from _summaries_of_entries(values, meanings)
    for name in _common_keys(details):
        yield InputColumn(name, np.array([beside.get(name, math.nan) for beside in details], dtype=float))


def level_columns(values: Sequence[object], meanings: Mapping[str, float]) -> Iterator[InputColumn]:
    """Where scores take few values: which responses have each one, or reach it, or have one of several."""
    for name, leaves in _leaves(values).items():
        levels = [_level(leaf, meanings) for leaf in leaves]
        distinct = sorted(set(levels) - {None}, key=str)
        absent = np.array([math.nan if level is None else 0.0 for level in levels])
        numbers = np.array([level if isinstance(level, float) else math.nan for level in levels])
        if set(distinct) <= {0.0, 1.0}:
            continue
        few = len(distinct) <= MOST_LEVELS
        if few:
            flags = {level: absent + np.array([given == level for given in levels]) for level in distinct}
            yield from (InputColumn(f"{name} {level}", flag) for level, flag in flags.items())
            if len(distinct) <= MOST_LEVELS_TO_COMBINE:
                yield from _combined_levels(name, list(flags.values()))
        thresholds = [level for level in distinct if isinstance(level, float)] if few else [0.5, 1.0]
        if not np.isnan(numbers).all():
            yield from (InputColumn(name, absent + (numbers >= threshold)) for threshold in thresholds)
            yield InputColumn(name, absent + (numbers > 0))


def _combined_levels(name: str, flags: Sequence[Floats]) -> Iterator[InputColumn]:
    for first, second in combinations(flags, 2):
        yield from (InputColumn(name, mixed) for mixed in (first + second, first + second / 2, first / 2 + second))


def _leaves(values: Sequence[object]) -> dict[str, list[object]]:
    leaves: dict[str, list[object]] = {}
    if any(not isinstance(value, dict | list) for value in values):
        leaves[""] = [None if isinstance(value, dict | list) else value for value in values]
    dicts = [value if isinstance(value, dict) else {} for value in values]
    for key in _common_keys(dicts):
        leaves[key] = [entries.get(key) for entries in dicts]
    return leaves


def _common_keys(dicts: Sequence[Mapping[str, object]]) -> list[str]:
    """Keys that only an item or two has, such as the ids of its subproblems, are no columns."""
    uses = Counter(key for entries in dicts for key in entries)
    common = sorted(key for key, count in uses.items() if count >= len(dicts) / RAREST_KEY)
    return common[:MOST_KEYS]


def _summaries_of_entries(values: Sequence[object], meanings: Mapping[str, float]) -> Iterator[InputColumn]:
    totals, counts, least, most = np.full((4, len(values)), math.nan)
    for row, value in enumerate(values):
        if not isinstance(value, dict | list):
            continue
        entries = value.values() if isinstance(value, dict) else value
        numbers = [_number(entry, meanings) for entry in entries]
        numbers = [number for number in numbers if not math.isnan(number)]
        if numbers:
            totals[row], counts[row], least[row], most[row] = sum(numbers), len(numbers), min(numbers), max(numbers)
    yield InputColumn("", divide(totals, counts))
    yield from (InputColumn("", summary) for summary in (least, most, totals, counts))


def _number(value: object, meanings: Mapping[str, float]) -> float:
    number = parse_score(value, meanings)
    return math.nan if isinstance(number, Missing) or math.isinf(number) else number


def _level(value: object, meanings: Mapping[str, float]) -> float | str | None:
    number = _number(value, meanings)
    if not math.isnan(number):
        return number
    return value if isinstance(value, str) else None
