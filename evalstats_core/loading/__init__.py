"""From paths and Python objects to the long table."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from evalstats_core.errors import InputError
from evalstats_core.files.sources import split_name
from evalstats_core.loading.paths import KNOWN_FORMATS, Named, read_paths, under_name
from evalstats_core.loading.reading import Found, read_object
from evalstats_core.loading.workers import Progress
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.registry import registry
from evalstats_core.table.model import Table

if TYPE_CHECKING:
    from concurrent.futures import Executor

Options = TypeVar("Options", bound=ReadOptions)


def load(*sources: Any, executor: Executor | None = None, progress: Progress | None = None, **options: Any) -> Table:
    """Read logs and tables into one long table.

    A source is a file, a folder, a URL, `"NAME=PATH"`, a DataFrame, a `Table`, an array of scores, what
    lm-eval's `simple_evaluate()` returns, or a list of those, or a dict of those by model name. The options
    are those of `ReadOptions`. Files are read on the `executor`, if one is given: any from `concurrent.futures`.

    >>> load({"old": [1, 0, 0], "new": [1, 1, 0]}).models
    ('new', 'old')
    """
    return load_with(ReadOptions, sources, {"executor": executor, "progress": progress, **options})[0]


def load_with(kind: type[Options], sources: Sequence[Any], keywords: Mapping[str, Any]) -> tuple[Table, Options]:
    """The start of every verb: its keywords checked as options of this `kind`, and its sources as a table."""
    given = dict(keywords)
    executor, progress = given.pop("executor", None), given.pop("progress", None)
    named = [entry for source in sources for entry in _flattened(None, source)]
    if named and all(_is_array(source) for _, source in named) and not isinstance(given.get("cluster"), str | None):
        from evalstats_core.table.frames.objects import frame_of_array

        labels = given.pop("cluster")  # arrays have no fields to name, so these are the items' clusters
        named = [(name, frame_of_array(source, cluster=labels)) for name, source in named]
    metadata = [given.pop("metadata")] if hasattr(given.get("metadata"), "columns") else []
    options = kind.of(given)
    return _load(named, [*metadata, *options.metadata], options.for_reading(), executor, progress), options


def _load(
    named: list[Named], metadata: list[Any], options: ReadOptions, executor: Executor | None, progress: Progress | None
) -> Table:
    name, table = named[0] if len(named) == 1 else (None, None)
    if name is None and isinstance(table, Table) and options == ReadOptions() and not metadata:
        return table
    if not named:
        raise InputError(f"Nothing to read. Give {KNOWN_FORMATS}.")
    paths = [(name, os.fspath(source)) for name, source in named if isinstance(source, str | os.PathLike)]
    found = read_paths(paths, options, executor, progress)
    found += [under_name(name, [_read_value(v, options)]) for name, v in named if not isinstance(v, str | os.PathLike)]
    notes = [note for one in found for note in one.notes]
    notes += [Note("plugin", f"The plugin {n} did not load: {why}.") for n, why in registry().broken.items()]

    from evalstats_core.table.assemble import assemble
    from evalstats_core.table.frames.metadata import join_metadata

    runs = [run for one in found for run in one.runs]
    notes += [note for source in metadata for note in join_metadata(runs, source, options)]
    return assemble(runs, notes, options)


def _flattened(name: str | None, source: Any) -> Iterator[Named]:
    if isinstance(source, str) and name is None:
        yield split_name(source)
    elif isinstance(source, Mapping) and not isinstance(source.get("results"), Mapping):
        for model, own in source.items():
            yield from _flattened(str(model), own)
    elif isinstance(source, list | tuple) and not _is_array(source) and not _is_records(source):
        for entry in source:
            yield from _flattened(name, entry)
    else:
        yield name, source


def _is_records(entries: Sequence[Any]) -> bool:
    """Rows of a table, which hold a number somewhere, as opposed to sources by model name."""
    return all(isinstance(entry, Mapping) and "results" not in entry for entry in entries) and any(
        isinstance(value, int | float) for entry in entries for value in entry.values()
    )


def _is_array(value: Any) -> bool:
    """Scores, or a list of them for each item, as opposed to a list of sources."""
    if not isinstance(value, list | tuple):
        return hasattr(value, "__array__") and not hasattr(value, "columns")
    first = value[0] if value else ""
    inner = first[0] if isinstance(first, list | tuple) and first else first
    return inner is None or isinstance(inner, int | float) or getattr(inner, "shape", None) == ()


def _read_value(value: Any, options: ReadOptions) -> Found:
    if (found := read_object(value, options)).recognised:
        return found

    from evalstats_core.table.frames.objects import runs_of_object

    return found.take(runs_of_object(value, options))
