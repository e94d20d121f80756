"""From a verb's sources, nested in lists and in dicts by model name, to a flat list."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalstats_core.files.sources import split_name

Wanted = Callable[[Sequence[str]], bool]  # whether a table with these column names has the roles that a verb wants


@dataclass(frozen=True)
class Source:
    """A path or a Python object. `name` is the model's, from NAME=PATH or from a dict's key."""

    name: str | None
    value: Any

    @property
    def is_path(self) -> bool:
        return isinstance(self.value, str | os.PathLike)


def flatten(sources: Iterable[Any], wanted: Wanted | None = None) -> list[Source]:
    return [source for given in sources for source in _flattened(None, given, wanted)]


def _flattened(name: str | None, given: Any, wanted: Wanted | None) -> Iterator[Source]:
    if isinstance(given, str) and name is None:
        yield Source(*split_name(given))
    elif isinstance(given, Mapping) and not isinstance(given.get("results"), Mapping):
        for model, scores in given.items():
            yield from _flattened(str(model), scores, wanted)
    elif isinstance(given, list | tuple) and not is_array(given) and not _is_rows(given, wanted):
        for entry in given:
            yield from _flattened(name, entry, wanted)
    else:
        yield Source(name, given)


def _is_rows(entries: Sequence[Any], wanted: Wanted | None) -> bool:
    """Rows of a table, as opposed to sources by model name. They have the wanted columns, or a number somewhere."""
    if not entries or not all(isinstance(entry, Mapping) and "results" not in entry for entry in entries):
        return False
    names = [str(key) for key in entries[0]]
    if wanted and len(names) > 1 and wanted(names):
        return True
    return any(isinstance(value, int | float) for entry in entries for value in entry.values())


def is_array(value: Any) -> bool:
    """Scores, or a list of them for each item, as opposed to a list of sources."""
    if not isinstance(value, list | tuple):
        return hasattr(value, "__array__") and not hasattr(value, "columns")
    if not value:
        return False
    first = value[0]
    if isinstance(first, list | tuple) and first:
        first = first[0]
    return first is None or isinstance(first, int | float) or getattr(first, "shape", None) == ()
