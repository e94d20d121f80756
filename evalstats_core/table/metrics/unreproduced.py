"""A headline that the samples cannot be made to give. It is shown as reported, and nothing is compared in its place."""

import math
from collections.abc import Sequence

from evalstats_core.errors import listing
from evalstats_core.notes import Note
from evalstats_core.table.records import Metric, RunInfo
from evalstats_core.table.run import Run, Scores
from evalstats_core.table.values import Missing

NOT_REPRODUCED = "not reproduced"
MOST_QUOTED = 10


def decline_together(runs: Sequence[Run]) -> None:
    """For the runs of one task. A formula that fails on one run fits the others only by luck."""
    failed = {run.info.unreproduced for run in runs if not run.stored}
    for run in runs:
        if run.stored or run.info.unreproduced is not None:
            continue
        name = next((name for name in run.readings if name in failed), None)
        if name is not None:
            run.info.unreproduced = name
            run.scores[name] = Scores()
            del run.readings[name]


def add_blank_rows(run: Run) -> None:
    """They keep the run, with its items and the harness's figure, in the table."""
    name = run.info.unreproduced
    if name is None or run.stored:
        return
    for response in range(len(run.items)):
        run.score(response, name, Missing(NOT_REPRODUCED))
    run.info.metrics[name] = Metric()
    run.info.headline = name


def forget_if_filtered_out(run: Run) -> None:
    if run.info.unreproduced not in run.scores:
        run.info.unreproduced = None


def _has_cause(info: RunInfo) -> bool:
    figure = info.reported.get(str(info.unreproduced))
    return bool(figure and figure.why)


def _quoted_figures(infos: Sequence[RunInfo], name: str) -> str:
    """Where there is no report, this is all that the user sees of the scores."""
    figures = [(info.model, info.reported[name].value) for info in infos if name in info.reported]
    quotes = [f"{value:.6g} for {model}" for model, value in figures if not math.isnan(value)]
    return f" {infos[0].harness} reports {listing(quotes, MOST_QUOTED)}." if quotes else ""


def unreproduced_note(runs: Sequence[Run]) -> list[Note]:
    """For the runs of one task."""
    failed = [run for run in runs if run.info.unreproduced and not run.stored]
    if not failed:
        return []
    info = max((run.info for run in failed), key=_has_cause)
    name = str(info.unreproduced)
    figure = info.reported.get(name)
    cause = figure.why if figure and figure.why else "no formula that we know gives it from the samples"
    whose = "" if len(failed) == len(runs) else f" for {listing(run.info.model for run in failed)}"
    message = f"We cannot reproduce {info.harness}'s {name} on {info.task}{whose}: {cause}."
    message += _quoted_figures([run.info for run in failed], name)
    others = [other for other, scores in failed[0].scores.items() if not all(map(math.isnan, scores.values))]
    if others:
        message += f" --metric NAME compares another number: {listing(others, 3)}."
    return [Note("not-reproduced", message, info.task)]
