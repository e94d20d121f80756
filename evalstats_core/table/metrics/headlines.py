"""Settles which metric leads a task whose runs have different headlines."""

from collections.abc import Sequence

from evalstats_core.errors import listing
from evalstats_core.notes import Note
from evalstats_core.table.run import Run


def follow_declared_headline(runs: Sequence[Run]) -> None:
    """The newest that a task declares holds for all its runs that report that metric."""
    declaring = [run for run in runs if run.info.declares_headline]
    if not declaring:
        return
    headline = max(declaring, key=lambda run: (run.info.created or 0, run.source)).info.headline
    for run in runs:
        metric = run.info.metrics.get(headline or "")
        if metric is not None and metric.shown:
            run.info.headline = headline


def disputed_headline_note(runs: Sequence[Run]) -> list[Note]:
    headlines = sorted({run.info.headline for run in runs if run.info.headline and run.info.headline in run.scores})
    if len(headlines) < 2:
        return []
    task = runs[0].info.task
    message = (
        f"The runs of {task} lead with different metrics ({listing(headlines)}). Each is compared among the runs "
        "that report it. --metric NAME picks one, and --reduce HOW reduces all the runs' epochs alike."
    )
    return [Note("headlines-differ", message, task)]
