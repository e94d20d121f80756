"""Applies the catalogue's headlines and ranges to a run."""

from dataclasses import replace

from evalstats_core.table.run import Run


def apply_catalogue(run: Run) -> None:
    if run.stored:
        return
    metrics = run.info.metrics
    for name, metric in metrics.items():
        if metric.bounds is None and metric.statistic == "mean":
            metrics[name] = replace(metric, bounds=run.known.range_of(name))
    headline = None if run.info.headline else run.known.headline_among(list(metrics))
    if headline:
        run.info.headline = headline
        run.info.metrics = {headline: replace(metrics[headline], shown=True)} | {
            name: metric for name, metric in metrics.items() if name != headline
        }
