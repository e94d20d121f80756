"""`eval-stats oaieval ARGS...`"""

import argparse
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from evalstats_adapters.openai_evals import evalstats_read
from evalstats_core import File, InputError, ReadOptions, Run
from evalstats_core.files.records import parse_json
from evalstats_core.files.sources import is_url
from evalstats_core.table.runs.reruns import Size
from evalstats_plugins.after_run.ended import EndedRun
from evalstats_plugins.after_run.finish import finish
from evalstats_plugins.after_run.history import Heading, files_in
from evalstats_plugins.after_run.outcome import is_off
from evalstats_plugins.child import run_child

DEFAULT_FOLDER = "/tmp/evallogs"  # as oaieval has it, on every system


def run_oaieval(arguments: Sequence[str]) -> int:
    beside_us = os.path.dirname(sys.executable)
    program = shutil.which("oaieval") or shutil.which("oaieval", path=beside_us)
    if program is None:
        raise InputError("oaieval is not on the PATH. Run `pip install evals`, in this environment or another.")
    before = set(_default_logs())
    status = run_child([program, *arguments])
    if status == 0 and not is_off():
        finish(partial(_ended, list(arguments), before))
    return status


def _default_logs() -> list[File]:
    """A slash in the name of a completion function makes a subfolder."""
    return [File(str(path)) for path in Path(DEFAULT_FOLDER).rglob("*.jsonl")]


def _ended(arguments: list[str], before: set[File]) -> EndedRun | None:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--record_path")
    for flag in ("--dry-run", "--http-run", "--local-run", "--help"):
        parser.add_argument(flag, action=argparse.BooleanOptionalAction, default=flag == "--local-run")
    given, _ = parser.parse_known_args(arguments)
    if given.dry_run or given.http_run or given.help or "-h" in arguments or not given.local_run:
        return None
    neighbours: Callable[[], list[File]]
    if given.record_path:
        path = given.record_path if is_url(given.record_path) else os.path.abspath(given.record_path)
        runs = list(peek(File(path)))
        folder = os.path.dirname(path)
        neighbours = partial(files_in, folder)
    else:
        runs = _run_just_made(set(_default_logs()) - before, arguments)
        folder = DEFAULT_FOLDER
        neighbours = _default_logs
    if not runs:
        raise InputError(f"oaieval left no log with scores in {folder}.")
    return EndedRun(runs, folder, neighbours, partial(peek, task=runs[0].task))


def _run_just_made(new: set[File], arguments: list[str]) -> list[Heading]:
    """Other runs may share the folder. Ours has our arguments, and of several such it is the one just finished."""
    candidates = [file for file in new if _logged_arguments(file) == arguments]
    runs = [run for file in candidates for run in peek(file) if run.finished]
    return sorted(runs, key=lambda run: os.path.getmtime(run.path))[-1:]


def _logged_arguments(file: File) -> list[str]:
    command = _spec(file).get("run_config", {}).get("command", "")
    return shlex.split(command)[1:]


def _spec(file: File) -> dict[str, Any]:
    try:
        with file.open() as stream:
            return dict(parse_json(stream.readline())["spec"])
    except (OSError, ValueError, LookupError, TypeError):  # another run may be halfway through its first line
        return {}


def peek(file: File, task: str | None = None) -> Iterator[Heading]:
    """Only the whole log tells whether it finished, so one of another task is passed over by its first line."""
    if task is None or f'"{task}"'.encode() in file.head:
        for run in evalstats_read(file, ReadOptions()) or ():
            if isinstance(run, Run):
                info = run.info
                yield Heading(
                    path=file.path,
                    model=info.model,
                    task=info.task,
                    created=info.created or 0.0,
                    finished=not info.incomplete,
                    size=Size(run.n_items, len(run.items)),
                    harness=info.harness,
                    settings=info.settings,
                    model_args=run.model_args,
                )
