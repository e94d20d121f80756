"""What a verb was given to read, and how that becomes the long table."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evalstats_core.errors import InputError
from evalstats_core.files.sources import split_name
from evalstats_core.loading.paths import Named, known_formats, read_paths, under_name
from evalstats_core.loading.reading import Found, read_object
from evalstats_core.loading.workers import Progress
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.registry import registry
from evalstats_core.table.model import Table

if TYPE_CHECKING:
    from concurrent.futures import Executor


@dataclass(frozen=True)
class Inputs:
    """A verb's sources, with those of its keywords that are objects and so have no flag."""

    sources: tuple[Any, ...]
    executor: Executor | None = None
    progress: Progress | None = None
    metadata_frames: tuple[Any, ...] = ()
    array_clusters: Any = None  # arrays have no fields to name, so their clusters are given item by item

    @classmethod
    def taken_from(cls, sources: tuple[Any, ...], keywords: dict[str, Any]) -> Inputs:
        """It removes the keywords that it takes."""
        frames, clusters = [], None
        if hasattr(keywords.get("metadata"), "columns"):
            frames.append(keywords.pop("metadata"))
        if not isinstance(keywords.get("cluster"), str | None):
            named = [entry for source in sources for entry in _flattened(None, source)]
            if named and all(_is_array(source) for _, source in named):
                clusters = keywords.pop("cluster")
        return cls(sources, keywords.pop("executor", None), keywords.pop("progress", None), tuple(frames), clusters)

    def load(self, options: ReadOptions) -> Table:
        options = options.for_reading()
        named = self._named()
        metadata = [*self.metadata_frames, *options.metadata]
        if not named:
            raise InputError(f"Nothing to read. Give {known_formats()}.")
        name, first = named[0]
        if isinstance(first, Table) and len(named) == 1 and name is None and options == ReadOptions() and not metadata:
            return first

        paths = [(name, os.fspath(source)) for name, source in named if isinstance(source, str | os.PathLike)]
        objects = [(name, source) for name, source in named if not isinstance(source, str | os.PathLike)]
        found = read_paths(paths, options, self.executor, self.progress)
        found += [under_name(name, [_read_value(value, options)]) for name, value in objects]
        return _assembled(found, metadata, options)

    def _named(self) -> list[Named]:
        named = [entry for source in self.sources for entry in _flattened(None, source)]
        if self.array_clusters is None:
            return named

        from evalstats_core.tabular.objects import frame_of_array

        return [(name, frame_of_array(source, cluster=self.array_clusters)) for name, source in named]


def _assembled(found: list[Found], metadata: list[Any], options: ReadOptions) -> Table:
    # These bring pandas, which need not load before the workers start.
    from evalstats_core.loading.user_catalogues import assemble_and_check
    from evalstats_core.table.assemble import assemble
    from evalstats_core.tabular.metadata import join_metadata

    runs = [run for one in found for run in one.runs]
    notes = [note for one in found for note in one.notes]
    notes += [Note("plugin", f"The plugin {name} did not load: {why}.") for name, why in registry().broken.items()]
    notes += [note for source in metadata for note in join_metadata(runs, source, options)]
    if options.catalogue:
        return assemble_and_check(runs, notes, options)
    return assemble(runs, notes, options)


def _flattened(name: str | None, source: Any) -> Iterator[Named]:
    if isinstance(source, str) and name is None:
        yield split_name(source)
    elif isinstance(source, Mapping) and not isinstance(source.get("results"), Mapping):
        for model, scores in source.items():
            yield from _flattened(str(model), scores)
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
    found = read_object(value, options)
    if found.recognised:
        return found

    from evalstats_core.tabular.objects import runs_of_object

    return found.take(runs_of_object(value, options))
