"""Assembles runs under the user's catalogue files, which must fit them."""

from collections.abc import Mapping
from dataclasses import replace

from evalstats_core.catalogue.checks import UNUSED, LoadedRun, check_catalogue
from evalstats_core.notes import Note, by_importance
from evalstats_core.options import ReadOptions
from evalstats_core.table.assemble import assemble
from evalstats_core.table.model import Table
from evalstats_core.table.run import Run
from evalstats_core.table.runs.settings import task_arguments


def assemble_and_check(runs: list[Run], notes: list[Note], options: ReadOptions) -> Table:
    """Assembling renames tasks, drops some metrics and derives others, so the names of before and after both count."""
    loaded = [_as_loaded(run, options) for run in runs]
    table = assemble(list(runs), notes, options)
    for run, described in zip(runs, loaded, strict=True):
        described.metrics |= _metric_names(run)
    unused = [note for path in options.catalogue for note in check_catalogue(path, loaded)]
    others = [note for note in table.notes if note.code != UNUSED]  # a converted table may bring an old one
    return replace(table, notes=by_importance([*others, *unused]))


def _as_loaded(run: Run, options: ReadOptions) -> LoadedRun:
    info = run.info
    groups = {name for group in info.groups for name in (group.name, *group.within)}
    arguments = task_arguments(info.settings) if run.stored else info.settings.get("task")
    return LoadedRun(
        harness=info.harness,
        task=info.task,
        names={info.task, info.task.rpartition("/")[2], *groups},
        arguments=arguments if isinstance(arguments, Mapping) else {},
        metrics=_metric_names(run),
        has_all_metrics=not (run.stored or info.incomplete or options.metric or options.column),
    )


def _metric_names(run: Run) -> set[str]:
    names = {*run.scores, *run.info.metrics, *run.info.reported, *run.custom, *run.readings}
    if run.info.unreproduced:
        names.add(run.info.unreproduced)
    return names
