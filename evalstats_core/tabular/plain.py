"""Tables that hold something other than one score a row, such as battles or labels, with their cells as written."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from evalstats_core.errors import InputError, listing, suggestion
from evalstats_core.files.sources import File, find_files, split_name
from evalstats_core.table.stored import ABOUT
from evalstats_core.tabular.columns import among, column_flag, named_column
from evalstats_core.tabular.formats import JSON, column_names, read_frame, table_format
from evalstats_core.tabular.objects import frame_of_object
from evalstats_core.tabular.runs import with_text_names

IN_MEMORY = "the data"
Wanted = Callable[[Sequence[str]], bool]  # by a table's column names


@dataclass(frozen=True)
class PlainTable:
    source: str
    frame: pd.DataFrame

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a `File`, or a table in memory."""
        source, frame = (
            (str(given), read_frame(given)) if isinstance(given, File) else (IN_MEMORY, frame_of_object(given))
        )
        return cls(source, with_text_names(frame.reset_index() if any(frame.index.names) else frame, source))

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def find(self, role: str, usual: Sequence[str] = ()) -> str | None:
        """The column with the role's own name, else the one with a usual name for it."""
        found = among(self.names, [role]) or among(self.names, usual)
        if len(found) > 1:
            choices = listing(map(repr, found))
            raise InputError(
                f"{self.source}: {choices} could each be the {role}. Choose one: {column_flag(role, found[0])}."
            )
        return found[0] if found else None

    def named(self, wanted: str) -> str:
        if (name := named_column(wanted, self.names)) is None:
            raise InputError(f"{self.source} has no column {wanted!r}. {suggestion(wanted, self.names)}")
        return name


def is_frame(value: Any) -> bool:
    """A table in memory: a DataFrame of any library, or a list of rows."""
    is_rows = isinstance(value, list) and value and isinstance(value[0], Mapping) and len(value[0]) > 1
    return hasattr(value, "columns") or hasattr(value, "to_pandas") or bool(is_rows and "results" not in value[0])


def plain_tables(sources: Any, wanted: Wanted, refusals: list[str] | None = None) -> list[PlainTable]:
    """The tables among a verb's sources that may be `wanted`, each once.

    A damaged table, or a named file that is none, adds its fault to `refusals`. It may yet be a log.
    """
    leaves, refusals = list(_leaves(sources)), [] if refusals is None else refusals
    paths = (split_name(os.fspath(leaf))[1] for leaf in leaves if isinstance(leaf, str | os.PathLike))
    files = {os.path.realpath(file.path): file for path in paths for file in find_files(path)}
    found = [PlainTable.of(leaf) for leaf in leaves if is_frame(leaf)]
    for _, file in sorted(files.items()):
        try:
            found += _of_file(file, wanted)
        except (InputError, OSError) as error:
            refusals.append(str(error) if isinstance(error, InputError) else f"{file} cannot be read.")
    return [table for table in found if ABOUT not in table.names]


def _leaves(source: Any) -> Iterator[Any]:
    if isinstance(source, Mapping) and "results" not in source:
        yield from _leaves(tuple(source.values()))
    elif isinstance(source, list | tuple) and not is_frame(source):
        yield from (leaf for entry in source for leaf in _leaves(entry))
    else:
        yield source


def _of_file(file: File, wanted: Wanted) -> list[PlainTable]:
    """Logs are long, so JSON and a folder's files are parsed only if their names look `wanted`."""
    if (kind := table_format(file)) is not None:
        names = column_names(file) if kind == JSON or not file.named else None
        if names is None or wanted(names):
            return [PlainTable.of(file)]
    if file.named:
        raise InputError(f"{file} is not a table like the others. Give it in a command of its own.")
    return []
