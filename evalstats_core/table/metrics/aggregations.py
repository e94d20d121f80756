"""Settles a metric's statistic among the runs of a task, which may have aggregated it in different ways."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from evalstats_core.errors import listing
from evalstats_core.notes import Note
from evalstats_core.table.run import Run

AGGREGATIONS_DIFFER = "aggregations-differ"


def settle_statistic(runs: Sequence[Run], name: str, notes: list[Note]) -> None:
    """Runs that do not fit the commonest statistic keep their own, under a name that pairs only with its like."""
    sides = _by_statistic(runs, name)
    for statistic, side in sides.items():
        for run in side:
            run.scores[name] = next(scores for metric, scores in run.readings[name] if metric.statistic == statistic)
            run.info.metrics[name] = replace(run.info.metrics[name], statistic=statistic)
    if len(sides) < 2:
        return
    leading = [run for run in runs if _lead(run) == name]
    for run in leading:
        run.info.headline = name  # so that no metric that the runs do share is compared in its place
    for statistic, side in list(sides.items())[1:]:
        for run in side:
            _rename(run, name, f"{name} ({statistic})")
    task = runs[0].info.task
    ways = "; ".join(f"{statistic} for {listing(run.info.model for run in side)}" for statistic, side in sides.items())
    message = f"The runs of {task} aggregate {name} in different ways ({ways}). Only runs that agree are compared."
    notes.append(Note(AGGREGATIONS_DIFFER if leading else "metric-left-out", message, task))


def _by_statistic(runs: Sequence[Run], name: str) -> dict[str, list[Run]]:
    """A perfect or a zero score fits many statistics by luck, so the runs that fit fewer decide."""
    fits = {run: list(dict.fromkeys(metric.statistic for metric, _ in run.readings[name])) for run in runs}
    left = sorted(runs, key=lambda run: len(run.readings[name]))
    sides = {}
    while left:
        statistic = Counter(statistic for run in left for statistic in fits[run]).most_common(1)[0][0]
        sides[statistic] = [run for run in left if statistic in fits[run]]
        left = [run for run in left if statistic not in fits[run]]
    return sides


def _lead(run: Run) -> str | None:
    return run.info.headline if run.info.headline in run.scores else next(iter(run.info.metrics))


def _rename(run: Run, old: str, new: str) -> None:
    info = run.info
    info.metrics = {new if name == old else name: metric for name, metric in info.metrics.items()}
    run.scores[new] = run.scores.pop(old)
    if old in info.reported:
        info.reported[new] = info.reported.pop(old)
    if info.headline == old:
        info.headline = new
