"""From paths and Python objects to the long table."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from evalstats_core.errors import InputError, listing
from evalstats_core.files.secrets import without_credentials
from evalstats_core.files.sources import File, find_files, split_name
from evalstats_core.folders import settle_files
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.reading import Found, read_file, read_object
from evalstats_core.registry import registry
from evalstats_core.table.model import Table
from evalstats_core.workers import Progress, read_files

if TYPE_CHECKING:
    from concurrent.futures import Executor

Options = TypeVar("Options", bound=ReadOptions)
Named = tuple[str | None, Any]

KNOWN_FORMATS = (
    "a table of scores, or logs of Inspect, lm-eval (with samples), OpenAI evals, promptfoo, HELM, SWE-bench, "
    "HumanEval, EvalPlus or Every Eval Ever"
)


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
        from evalstats_core.table.objects import frame_of_array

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
    found = _read_paths(paths, options, executor, progress)
    found += [_named(name, [_read_value(v, options)]) for name, v in named if not isinstance(v, str | os.PathLike)]
    notes = [note for one in found for note in one.notes]
    notes += [Note("plugin", f"The plugin {n} did not load: {why}.") for n, why in registry().broken.items()]

    from evalstats_core.table.assemble import assemble
    from evalstats_core.table.metadata import join_metadata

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

    from evalstats_core.table.objects import runs_of_object

    return found.take(runs_of_object(value, options))


def _read_paths(
    paths: list[Named], options: ReadOptions, executor: Executor | None, progress: Progress | None
) -> list[Found]:
    files_of: dict[str | None, dict[str, File]] = {}
    below = {path: find_files(path) for _, path in paths}
    side_files = {os.path.realpath(os.path.expanduser(str(p))) for p in (*options.metadata, options.instances) if p}
    for name, path in paths:
        for file in (file for file in below[path] if os.path.realpath(file.path) not in side_files):
            own = files_of.setdefault(name, {})
            key = os.path.realpath(file.path)
            own[key] = min(own.get(key, file), file, key=lambda one: (not one.named, one.path))
    files = [(name, file) for name, own in files_of.items() for file in own.values()]
    found = read_files([file for _, file in files], options, executor, progress)
    found = _with_declared_clusters([file for _, file in files], found, options)
    _check_recognised(below, {file.path: one for (_, file), one in zip(files, found, strict=True)})
    by_name: dict[str | None, list[Found]] = {}
    settled = settle_files([file for _, file in files], found, [name for name, _ in files], options)
    for (name, _), one in zip(files, settled, strict=True):
        by_name.setdefault(name, []).append(one)
    return [_named(name, own) for name, own in by_name.items()]


def _with_declared_clusters(files: list[File], found: list[Found], options: ReadOptions) -> list[Found]:
    """A key that one run of a task declares holds for the others too, so those are read again with it."""
    declared = {
        run.info.task: run.info.cluster for one in found for run in one.runs if run.info.cluster and not run.stored
    }
    again = []
    for file, one in zip(files, found, strict=True):
        lacking = {
            n for run in one.runs for n in declared.get(run.info.task, ()) if n in run.fields and n not in run.wanted
        }
        is_log = any(run.info.harness != "table" and not run.stored for run in one.runs)
        again.append(read_file(file, replace(options, keep=(*options.keep, *lacking))) if lacking and is_log else one)
    return again


def _check_recognised(below: dict[str, list[File]], found: dict[str, Found]) -> None:
    """A file that was named must be known. So must something in the folders."""
    unknown = [
        path
        for path, files in below.items()
        if not any(found.get(f.path, Found([], [], True)).recognised for f in files)
    ]
    for path in unknown:
        file = below[path][0]
        if file.named:
            cause = "is in no format that eval-stats knows" if file.head.strip() else "is empty"
            raise InputError(f"{file} {cause}. Give {KNOWN_FORMATS}.")
    if unknown:
        raise InputError(
            f"No logs were found in {listing(map(without_credentials, unknown))}. Give {KNOWN_FORMATS}. "
            "If a table there holds scores, give its own path to see what it lacks."
        )


def _named(name: str | None, found: list[Found]) -> Found:
    """Everything found under one NAME=. Models that the name would merge stay apart, by their old names."""
    joined = Found([run for one in found for run in one.runs], [note for one in found for note in one.notes])
    if name is not None:
        several = len({run.info.model for run in joined.runs}) > 1
        for run in joined.runs:
            if several:
                run.model_args["model"] = run.info.model
            run.info.model = name
    return joined
