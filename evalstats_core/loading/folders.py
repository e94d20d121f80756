"""What only the files together can tell: which tables are bystanders, and which models and metrics they share."""

import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath

from evalstats_core.files.sources import File
from evalstats_core.loading.reading import Found
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.table.run import Run
from evalstats_core.tabular.columns import PASS_FAIL_NAMES


def settle_files(
    files: Sequence[File], found: Sequence[Found], names: Sequence[str | None], options: ReadOptions
) -> list[Found]:
    """What counts of each file. `names` are those that the user gave with NAME=PATH."""
    originals = [(file, run) for file, one in zip(files, found, strict=True) for run in one.runs if not run.stored]
    among_logs = any(run.info.harness != "table" and not file.named for file, run in originals)
    settled = []
    for file, one, name in zip(files, found, names, strict=True):
        if not file.named and originals and any(run.stored for run in one.runs):
            one = Found()  # our own output, beside its logs
        elif not file.named and among_logs and not name and _is_loose_table(file, one):
            message = f"{file} lies among logs and names no model, so it is left out. Give its path to read it."
            one = Found(notes=[Note("passed-over", message)])
        settled.append(one)
    if options.runs == "latest":
        unnamed = [(file, one) for file, one, name in zip(files, settled, names, strict=True) if not name]
        _name_by_folders([(file, one) for file, one in unnamed if _is_named_by_file(file, one)])
    if not options.column:
        _unify_pass_fail([run for one in settled for run in one.runs if run.info.harness == "table" and not run.stored])
    return settled


def _unify_pass_fail(runs: list[Run]) -> None:
    """`correct` in one model's file and `passed` in another's are one metric."""
    by_task = defaultdict(list)
    for run in runs:
        by_task[run.info.task].append(run)
    for own in by_task.values():
        names = {name for run in own for name in run.scores}
        if len(names) > 1 and names <= set(PASS_FAIL_NAMES) and all(len(run.scores) == 1 for run in own):
            for run in own:
                run.scores = dict.fromkeys([min(names)], *run.scores.values())
                run.info.metrics = dict.fromkeys([min(names)], *run.info.metrics.values())


def _is_named_by_file(file: File, found: Found) -> bool:
    return bool(found.runs) and all(
        file.name.startswith(run.info.model) and run.info.created is None and not run.stored for run in found.runs
    )


def _is_loose_table(file: File, found: Found) -> bool:
    """Datasets have columns called `score` too, but not passes and fails."""
    return _is_named_by_file(file, found) and all(
        run.info.harness == "table" and not run.scores.keys() & {*PASS_FAIL_NAMES, "match"} for run in found.runs
    )


def _name_by_folders(own: list[tuple[File, Found]]) -> None:
    """In old/results.csv and new/results.csv, the models are old and new."""
    if len(own) < 2 or len({file.name for file, _ in own}) > 1:
        return
    folders = [PurePath(os.path.abspath(str(file))).parent.parts for file, _ in own]
    start = _n_shared(folders)
    end = _n_shared([parts[start:][::-1] for parts in folders])
    for parts, (_, one) in zip(folders, own, strict=True):
        for run in one.runs:
            run.info.model = "/".join(parts[start : len(parts) - end]) or run.info.model


def _n_shared(folders: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
