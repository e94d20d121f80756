"""Tables that hold something other than one score a row, such as battles or labels, with their cells as written."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from evalstats_core.errors import InputError, listing, suggestion
from evalstats_core.files.sources import File, find_files, split_name
from evalstats_core.files.tables import read_frame, table_format
from evalstats_core.table.stored import ABOUT
from evalstats_core.table.values import as_text


def bare(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


@dataclass(frozen=True)
class PlainTable:
    source: str
    frame: pd.DataFrame

    @classmethod
    def of(cls, source: File | pd.DataFrame) -> Self:
        if isinstance(source, File):
            return cls(str(source), read_frame(source).rename(columns=as_text))
        return cls("the data", (source.reset_index() if any(source.index.names) else source).rename(columns=as_text))

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def find(self, role: str, usual: Sequence[str] = ()) -> str | None:
        """The column with the role's own name, else the one with a usual name for it."""
        found = self.matching([role]) or self.matching(usual)
        if len(found) > 1:
            raise InputError(
                f"{self.source}: {listing(map(repr, found))} could each be the {role}. Rename one, or choose it, "
                f"as in --column {shlex.quote(f'{role}={found[0]}')}."
            )
        return found[0] if found else None

    def named(self, wanted: str) -> str:
        found = [name for name in self.names if name == wanted] or self.matching([wanted])
        if len(found) > 1:
            raise InputError(f"{self.source} has more than one column named {wanted!r}. Rename or remove one.")
        if not found:
            raise InputError(f"{self.source} has no column {wanted!r}. {suggestion(wanted, self.names)}")
        return found[0]

    def matching(self, wanted: Sequence[str]) -> list[str]:
        return [name for name in self.names if bare(name) in map(bare, wanted)]


def plain_tables(sources: Any, mentioning: Sequence[str]) -> Iterator[PlainTable]:
    """The tables among a verb's sources, each once. Logs are long, so JSON must start `mentioning` one of some keys."""
    leaves = list(_leaves(sources))
    yield from (PlainTable.of(leaf) for leaf in leaves if isinstance(leaf, pd.DataFrame) and ABOUT not in leaf)
    paths = (split_name(os.fspath(leaf))[1] for leaf in leaves if isinstance(leaf, str | os.PathLike))
    files = {os.path.realpath(file.path): file for path in paths for file in find_files(path)}
    for _, file in sorted(files.items()):
        yield from _of_file(file, mentioning)


def _leaves(source: Any) -> Iterator[Any]:
    if isinstance(source, Mapping) and "results" not in source:
        yield from _leaves(list(source.values()))
    elif isinstance(source, list | tuple):
        yield from (leaf for entry in source for leaf in _leaves(entry))
    else:
        yield source


def _of_file(file: File, mentioning: Sequence[str]) -> Iterator[PlainTable]:
    try:
        start = file.head.lower()
        keys = "|".join(re.escape(word.lower().rstrip("*")) for word in mentioning).encode()
        is_log = start.lstrip().startswith((b"{", b"[")) and not re.search(b'"(' + keys + rb')[^"]*"\s*:', start)
        table = None if is_log or table_format(file) is None else PlainTable.of(file)
    except (InputError, OSError):
        return  # the readers of scores are offered the file next, and say what is wrong with it
    if table and ABOUT not in table.names:
        yield table
