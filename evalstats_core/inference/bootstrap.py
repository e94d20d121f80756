"""The cluster bootstrap for any statistic of item scores."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, listing
from evalstats_core.inference.options import BootstrapOptions
from evalstats_core.inference.results.bootstrap import Bootstrapped
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.options import ScoreOptions
from evalstats_core.stats.arrays import Bools, Floats
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import Clusters, mean_influence
from evalstats_core.stats.resampling import Bootstrap, replicate_statistic
from evalstats_core.table.panel import Panel

Statistic = Callable[[Floats], Any]

ENOUGH_CLUSTERS = 20
NAMED: dict[str, Statistic] = {"mean": np.mean, "median": np.median, "sd": partial(np.std, ddof=1)}


@verb
def bootstrap(inputs: Inputs, options: BootstrapOptions) -> Bootstrapped:
    """An interval for any function of a model's item scores, by resampling whole clusters (Efron's bootstrap).

    `statistic` is a name, or a function from an array of item scores to a number. The percentiles are widened for the
    number of clusters, as docs/methods.md says.

    Returns
    -------
    Bootstrapped
        The statistic of each model on each task and, with a `baseline`, each model's less that one's.

    Examples
    --------
    >>> bootstrap(np.arange(101), statistic=np.median).to_frame()["estimate"].item()
    50.0
    """
    table = inputs.load(options)
    statistic: str | Statistic = options.statistic
    study = Study(table, ScoreOptions.within(options))
    study.require_a_metric()
    function = _function(statistic)
    subjects = [[model] for model in study.everyone]
    if options.baseline:
        baseline = study.model(options.baseline, "baseline")
        subjects += [[model, baseline] for model in study.everyone if model != baseline]
    found = [
        _row(study, panel, models, function, options)
        for panel in _plain_panels(study)
        for models in subjects
        if _shared_items(panel, models).any()
    ]
    rows = pd.DataFrame([row for row, _ in found])
    return Bootstrapped(
        estimates=rows,
        replicates=np.stack([replicates for _, replicates in found]),
        statistic=getattr(statistic, "__name__", "statistic") if callable(statistic) else statistic,
        options=options,
        notes=by_importance(study.notes + _cautions(rows)),
        sources=table.sources,
    )


def _function(statistic: str | Statistic) -> Statistic:
    if callable(statistic):
        return statistic
    if statistic in NAMED:
        return NAMED[statistic]
    return partial(np.percentile, q=float(statistic.removeprefix("p")))


def _plain_panels(study: Study) -> list[Panel]:
    panels = list(dict.fromkeys(panel for endpoint in study.main for panel in endpoint.panels))
    others = [f"{panel.name} in {panel.task}" for panel in panels if not panel.is_mean or panel.weights is not None]
    if others:
        raise InputError(
            f"The items of {listing(others)} have no plain scores. Use report --method bootstrap for them."
        )
    return panels


def _shared_items(panel: Panel, models: list[Any]) -> Bools:
    return np.asarray(panel.present[panel.row_of[models]].all(0))


def _row(
    study: Study, panel: Panel, models: list[Any], function: Statistic, options: BootstrapOptions
) -> tuple[dict[str, Any], Floats]:
    """A row of the result and its replicates. `models` is one model, or a model and its baseline."""
    shared = _shared_items(panel, models)
    scores = panel.scores[panel.row_of[models]][:, shared]
    _, clusters = np.unique(panel.units[shared], return_inverse=True)
    if clusters.max() == 0:
        raise InputError(f"{panel.task} has one cluster, so there is nothing to resample. Try --cluster none.")

    def contrast(sample: Floats) -> float:
        if len(sample) == 1:
            return float(function(sample[0]))
        return float(function(sample[0])) - float(function(sample[1]))

    value = contrast(scores)
    replicates = replicate_statistic(contrast, scores, clusters, options.resamples, options.seed)
    defined = replicates[np.isfinite(replicates)]
    df = estimate(mean_influence(scores[:1], Clusters.of(clusters))).df
    low, high = np.nan, np.nan
    if len(defined) > 1:
        low, high = np.ravel(Bootstrap(defined[None], df).interval(study.options.alpha))
    if options.interval == "basic":
        low, high = 2 * value - high, 2 * value - low
    if panel.bounds and len(models) == 1 and function in (np.mean, np.median):
        low, high = np.clip([low, high], *panel.bounds)
    row = {
        "model": study.models[models[0]],
        "baseline": study.models[models[1]] if len(models) > 1 else None,
        "task": panel.task,
        "metric": panel.label,
        "estimate": value,
        "se": defined.std(ddof=1) if len(defined) > 1 else np.nan,
        "ci_low": low if low < high else np.nan,
        "ci_high": high if low < high else np.nan,
        "n_items": int(shared.sum()),
        "n_clusters": int(clusters.max()) + 1,
        "n_undefined": len(replicates) - len(defined),
        "method": options.interval,
    }
    return row, replicates


def _cautions(rows: pd.DataFrame) -> list[Note]:
    few_clusters = (
        f"there are under {ENOUGH_CLUSTERS} clusters or items, so the bootstrap's intervals can be too narrow. "
        "For a mean, use report"
    )
    undefined = "the statistic is undefined in some resamples, which are left out and may bias the interval"
    causes = {
        few_clusters: rows["n_clusters"] < ENOUGH_CLUSTERS,
        undefined: rows["n_undefined"] > 0,
        "nearly all resamples give one value, so there is no interval": rows["ci_low"].isna(),
    }
    return [
        Note("bootstrap", f"In {listing(rows['task'][where].unique())}, {cause}.")
        for cause, where in causes.items()
        if where.any()
    ]
