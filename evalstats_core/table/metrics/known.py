"""Applies the catalogue's headlines and ranges to a run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalstats_core.table.run import Run


def apply_catalogue(runs: Sequence[Run]) -> None:
    """For the runs of one task."""
    names = {name for run in runs for name in run.scores}
    outside = {name for name in names if any(_is_outside_known_range(run, name) for run in runs)}
    for run in runs:
        if not run.stored:
            _apply(run, outside)


def _apply(run: Run, outside: set[str]) -> None:
    metrics = run.info.metrics
    for name, metric in metrics.items():
        if metric.bounds is None and metric.statistic == "mean" and name not in outside:
            metrics[name] = replace(metric, bounds=run.known.range_of(name))
    headline = None if run.info.headline else run.known.headline_among(list(metrics))
    if headline:
        run.info.headline = headline
        others = {name: metric for name, metric in metrics.items() if name != headline}
        run.info.metrics = {headline: replace(metrics[headline], shown=True), **others}


def _is_outside_known_range(run: Run, name: str) -> bool:
    """Scores outside it show that the entry is about another version, or another task of that name."""
    bounds = run.known.range_of(name)
    if bounds is None or name not in run.scores:
        return False
    values = np.asarray(run.scores[name].values, dtype=float)
    return bool(((values < bounds[0]) | (values > bounds[1])).any())
