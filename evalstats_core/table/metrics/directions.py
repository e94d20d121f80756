"""Which way each metric of a task is better, if anything says so."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalstats_core.catalogue import direction_by_name
from evalstats_core.errors import InputError, listing
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.patterns import choose, is_metric
from evalstats_core.table.metrics.group_directions import group_names, settle_group_directions
from evalstats_core.table.run import Run


def settle_directions(tasks: Sequence[Sequence[Run]], options: ReadOptions, notes: list[Note]) -> None:
    """The user comes first, then the catalogue, the logs and the names. `tasks` holds the runs of each task."""
    every_run = [run for runs in tasks for run in runs]
    groups = {group for run in every_run for group in run.info.groups}
    metrics = {name for run in every_run for name in run.scores}
    given = _given_directions(metrics, {name for group in groups for name in group_names(group)}, options)
    settle_group_directions(every_run, given, options)
    lower_by_name = set()
    for runs in tasks:
        for name in dict.fromkeys(name for run in runs for name in run.scores):
            having = [run for run in runs if name in run.scores]
            opinions = {given[name]} if name in given else _stated(having, name)
            if not opinions:
                opinions = set(_guessed(having, name))
                if opinions == {False} and having[0].info.metrics[name].shown:
                    lower_by_name.add(name)
            higher_is_better = opinions.pop() if len(opinions) == 1 else None
            for run in having:
                run.info.metrics[name] = replace(run.info.metrics[name], higher_is_better=higher_is_better)
    if lower_by_name:
        names = listing(sorted(lower_by_name))
        notes.append(Note("direction", f"Lower is taken as better for {names}. --higher-is-better NAME changes that."))


def _given_directions(names: set[str], groups: set[str], options: ReadOptions) -> dict[str, bool]:
    """A metric's own name counts for more than a pattern, so that `all` can have exceptions."""
    both = set(options.higher_is_better) & set(options.lower_is_better)
    if both:
        raise InputError(f"{listing(sorted(both))} is given to both --higher-is-better and --lower-is-better.")
    rules = [(pattern, True) for pattern in options.higher_is_better]
    rules += [(pattern, False) for pattern in options.lower_is_better]
    given: dict[str, bool] = {}
    for pattern, higher_is_better in sorted(rules, key=lambda rule: rule[0] != "all" and "*" not in rule[0]):
        if pattern in groups and pattern not in names:
            continue
        given |= dict.fromkeys(choose("metric", [pattern], names, is_metric), higher_is_better)
    return given


def _stated(runs: Sequence[Run], name: str) -> set[bool | None]:
    """A converted table's direction may have come from a flag, so the catalogue does not overrule it."""
    declared = {run.info.metrics[name].higher_is_better for run in runs} - {None}
    open_runs = [run for run in runs if not run.stored or run.info.metrics[name].higher_is_better is None]
    known = {run.known.direction_of(name) for run in open_runs} - {None}
    if not known:
        return declared
    return {None if direction == "none" else direction == "higher" for direction in known}


def _guessed(runs: Sequence[Run], name: str) -> Iterator[bool | None]:
    for run in runs:
        if run.stored:
            continue
        figure = run.info.reported.get(name)
        hint = direction_by_name(name, figure.name if figure else None, run.info.task)
        if hint is not None:
            yield None if hint == "doubt" else hint == "higher"
