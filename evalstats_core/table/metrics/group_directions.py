"""The directions that the user declares for a group's own name. Without one, a group follows its tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evalstats_core.catalogue.entries import Catalogue, as_names, read_catalogue
from evalstats_core.catalogue.evaluation import Direction, Evaluation
from evalstats_core.options import ReadOptions
from evalstats_core.patterns import matches
from evalstats_core.table.records import Group, RunInfo
from evalstats_core.table.run import Run
from evalstats_core.table.runs.settings import task_arguments
from evalstats_core.table.runs.spelling import split_label


def group_names(group: Group) -> set[str]:
    """With and without its data arguments."""
    return {group.name, split_label(group.name)[0]}


def settle_group_directions(runs: Sequence[Run], flagged_metrics: Mapping[str, bool], options: ReadOptions) -> None:
    """A flag for the group comes first, then a flag for its metric, a converted table, and the user's catalogues."""
    catalogues = [read_catalogue(Path(path).expanduser()) for path in reversed(options.catalogue)]
    holders = {group: run.info for run in runs for group in run.info.groups}
    stored = {(group.name, group.metric): group.direction for group in holders if group.direction}
    settled = {}
    for group, info in holders.items():
        direction = _flagged(group, options)
        if direction is None and group.metric not in flagged_metrics:
            direction = stored.get((group.name, group.metric)) or _catalogued(group, info, catalogues)
        settled[group] = replace(group, direction=direction)
    for run in runs:
        run.info.groups = tuple(settled[group] for group in run.info.groups)


def _flagged(group: Group, options: ReadOptions) -> Direction | None:
    if group_names(group).intersection(options.higher_is_better):
        return "higher"
    if group_names(group).intersection(options.lower_is_better):
        return "lower"
    return None


def _catalogued(group: Group, info: RunInfo, catalogues: Sequence[Catalogue]) -> Direction | None:
    directions: list[tuple[str, Direction]] = []
    for catalogue in catalogues:
        if (catalogue.harness or info.harness).lower() != info.harness.lower():
            continue
        for entry in reversed(catalogue.evaluation):
            is_named = any(_is_about(group, pattern) for pattern in as_names(entry.tasks))
            if is_named and entry.applies_with(task_arguments(info.settings)):
                directions += entry.directions
    return Evaluation(directions=tuple(directions)).direction_of(group.metric)


def _is_about(group: Group, pattern: str) -> bool:
    """A pattern such as `*` speaks of the tasks, and must not hide the exceptions among them."""
    names_group = any(matches(name, pattern) for name in group_names(group))
    return names_group and not any(matches(split_label(task)[0], pattern) for task in group.tasks)
