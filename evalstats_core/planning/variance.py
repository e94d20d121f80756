"""Where the noise in a score or a paired difference comes from, and what would reduce it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalstats_core.analysis.columns import Columns, as_frame, select
from evalstats_core.analysis.comparisons import pairs
from evalstats_core.analysis.ordering import best_first
from evalstats_core.analysis.scores import design_columns, score_frame
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, listing
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.options import CompareOptions
from evalstats_core.planning.options import VarianceOptions
from evalstats_core.planning.results.variance import KEY, Variance
from evalstats_core.stats.arrays import Bools, Floats, Ints, divide
from evalstats_core.stats.components import ResponseNoise, anova, response_noise
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import mean_influence
from evalstats_core.table.panel import Panel

CELLS_AT_ONCE = 2_000_000

COLUMNS = (
    *(*KEY, "estimate", "se", "df", "n_items", "n_clusters", "epochs"),
    *("var_cluster", "var_item", "var_response", "share_cluster", "share_item", "share_response"),
    *("icc", "icc_low", "icc_high", "design_effect", "n_effective", "se_floor", "se_double_epochs", "se_double_items"),
)


@verb
def variance(inputs: Inputs, options: VarianceOptions) -> Variance:
    """Split the noise of each score and paired difference into clusters, items and responses.

    The parts come from a one-way analysis of variance of item means, less the spread between an item's epochs.

    >>> split = variance([[1, 1], [0, 1], [0, 0], [1, 1]]).components
    >>> split["var_response"].item()
    0.125
    """
    table = inputs.load(options)
    study = Study(table, CompareOptions.within(options))
    study.require_a_metric()
    order = best_first(study, score_frame(study, study.scored))
    first, second = pairs(study, CompareOptions.within(options), order)
    pieces = [piece for panel in _plain_means(study) for piece in _pieces(study, panel, order, first, second)]
    rows = as_frame(pieces, COLUMNS)
    _check_there_is_a_split(rows, study)
    return Variance(components=rows, notes=by_importance(study.notes), sources=table.sources)


def _plain_means(study: Study) -> list[Panel]:
    panels = list(dict.fromkeys(panel for endpoint in study.main for panel in endpoint.panels))
    plain = [panel for panel in panels if panel.is_mean and panel.weights is None]
    if others := [f"{panel.name} in {panel.task}" for panel in panels if panel not in plain]:
        message = f"Only a plain mean of item scores can be split, which leaves out {listing(others)}."
        if not plain:
            raise InputError(f"{message} Pick another with --metric.")
        study.notes.append(Note("metric-left-out", message))
    return plain


def _pieces(study: Study, panel: Panel, order: Ints, first: Ints, second: Ints) -> Iterator[Columns]:
    names, rows = np.array(study.models, dtype=object), panel.row_of[order]
    present = panel.present[rows]
    noise = _noise(panel, rows, present)
    columns = _split(panel, panel.scores[rows], present, noise, panel.n_scored[rows], study.options.alpha)
    yield select(columns | {"model": names[order], "baseline": None}, present.any(-1))
    step = max(CELLS_AT_ONCE // len(panel.items), 1)
    for models, baselines in ((first[i : i + step], second[i : i + step]) for i in range(0, len(first), step)):
        columns = split_differences(panel, models, baselines, study.options.alpha)
        yield select(columns | {"model": names[models], "baseline": names[baselines]}, columns["n_items"] > 0)


def split_differences(panel: Panel, models: Ints, baselines: Ints, alpha: float) -> Columns:
    rows, others = panel.row_of[models], panel.row_of[baselines]
    shared = panel.present[rows] & panel.present[others]
    noise = _noise(panel, rows, shared) + _noise(panel, others, shared)
    epochs = (panel.n_scored[rows] + panel.n_scored[others]) / 2
    return _split(panel, panel.scores[rows] - panel.scores[others], shared, noise, epochs, alpha)


def _noise(panel: Panel, rows: Ints, present: Bools) -> ResponseNoise:
    return response_noise(panel.within_variances[rows], panel.n_scored[rows], present)


def _split(panel: Panel, values: Floats, present: Bools, noise: ResponseNoise, epochs: Floats, alpha: float) -> Columns:
    found, split = estimate(mean_influence(values, panel.clusters, present)), anova(values, present, panel.clusters)
    n, left = found.n_items, np.nan_to_num(noise.in_item_means)
    cluster, item = np.maximum(split.between, 0), np.maximum(split.within_square - left, 0)
    parts = np.stack([cluster * found.cluster_size, item, noise.in_item_means])
    shares = divide(parts, np.nansum(parts, axis=0))
    from_responses = found.variance * np.where(np.isnan(noise.per_response), np.nan, np.nan_to_num(shares[2]))
    low, high = split.icc_interval(alpha)
    return design_columns(found) | {
        "task": panel.task,
        "metric": panel.label,
        "estimate": found.value,
        "epochs": divide(noise.per_response, left, divide((epochs * present).sum(-1), n)),  # as if all had as many
        "var_cluster": cluster,
        "var_item": item,
        "var_response": noise.per_response,
        **dict(zip(("share_cluster", "share_item", "share_response"), shares, strict=True)),
        "icc": split.icc,
        "icc_low": low,
        "icc_high": high,
        "se_floor": np.sqrt(found.variance - from_responses),
        "se_double_epochs": np.sqrt(found.variance - from_responses / 2),
        "se_double_items": np.sqrt(found.variance / 2),
    }


def _check_there_is_a_split(rows: pd.DataFrame, study: Study) -> None:
    if rows["se"].isna().all():
        raise InputError(
            f"{listing(rows['task'].unique())} has one cluster, and a spread needs at least two. "
            "Choose a finer field with --cluster FIELD, or use --cluster none."
        )
    unrepeated = rows.groupby("task")["var_response"].count().loc[lambda count: count == 0].index
    if rows["var_response"].isna().all() and rows["var_cluster"].isna().all():
        raise InputError(
            "There is nothing to split: no item has repeats, and no clusters are set. "
            "Run two or more epochs, pool reruns with --runs pool, or name the clusters with --cluster FIELD."
        )
    if len(unrepeated):
        message = f"In {listing(unrepeated)}, no item has repeats, so response noise is counted with the items."
        study.notes.append(Note("no-repeats", f"{message} Two epochs would tell them apart."))
