"""From paths to what their files hold."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from evalstats_core.errors import InputError, listing
from evalstats_core.files.secrets import without_credentials
from evalstats_core.files.sources import File, find_files
from evalstats_core.loading.folders import settle_files
from evalstats_core.loading.reading import Found, read_file
from evalstats_core.loading.workers import Progress, read_files
from evalstats_core.options import ReadOptions
from evalstats_core.registry import registry

if TYPE_CHECKING:
    from concurrent.futures import Executor

Named = tuple[str | None, Any]


def known_formats() -> str:
    *others, last = (one.name for one in registry().formats())
    return f"a table of scores, or logs of {', '.join(others)} or {last}"


def _side_files(options: ReadOptions) -> set[str]:
    """Files that an option names are no logs, even if they lie among the logs."""
    paths = list(options.metadata)
    for name, value in options.format_keywords:
        if registry().format_options()[name].metavar == "FILE":
            paths += value if isinstance(value, tuple) else [value]
    return {os.path.realpath(os.path.expanduser(path)) for path in paths}


def read_paths(
    paths: list[Named], options: ReadOptions, executor: Executor | None, progress: Progress | None
) -> list[Found]:
    files_of: dict[str | None, dict[str, File]] = {}
    below = {path: find_files(path) for _, path in paths}
    side_files = _side_files(options)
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
    return [under_name(name, own) for name, own in by_name.items()]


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
            raise InputError(f"{file} {cause}. Give {known_formats()}.")
    if unknown:
        raise InputError(
            f"No logs were found in {listing(map(without_credentials, unknown))}. Give {known_formats()}. "
            "If a table there holds scores, give its own path to see what it lacks."
        )


def under_name(name: str | None, found: list[Found]) -> Found:
    """Everything found under one NAME=. Models that the name would merge stay apart, by their old names."""
    joined = Found([run for one in found for run in one.runs], [note for one in found for note in one.notes])
    if name is not None:
        several = len({run.info.model for run in joined.runs}) > 1
        for run in joined.runs:
            if several:
                run.model_args["model"] = run.info.model
            run.info.model = name
    return joined
