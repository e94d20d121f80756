"""Puts models in one order for a whole report, so that a pair reads the same way round on every task."""

import numpy as np
import pandas as pd

from evalstats_core.analysis.better import gains
from evalstats_core.analysis.study import Study
from evalstats_core.stats.arrays import Ints

DIGITS_OF_A_TIE = 12  # scores that agree to this many decimals differ only by rounding


def best_first(study: Study, scores: pd.DataFrame) -> Ints:
    """By suite score if all models have one, else by their average place where they have rivals."""
    if not study.main:
        return study.everyone
    rows = scores.assign(gain=gains(scores).round(DIGITS_OF_A_TIE))
    keys = [_average_place(study, rows)]
    suite = rows[rows["level"] == "suite"].set_index("model")["gain"]
    if suite.count() == len(study.models):
        keys.append(suite)  # lexsort goes by its last key first
    descending = [-key.reindex(study.models).to_numpy(dtype=float) for key in keys]
    return np.lexsort(np.nan_to_num(descending, nan=np.inf))


def _average_place(study: Study, rows: pd.DataFrame) -> "pd.Series[float]":
    """For each model, from 0 for always last to 1 for always first. Tasks with a direction decide, if there are any."""
    directed = [endpoint for endpoint in study.main if endpoint.has_direction]
    deciding = [(endpoint.task, endpoint.metric) for endpoint in directed or study.main]
    rows = rows[pd.MultiIndex.from_frame(rows[["task", "metric"]]).isin(deciding) & rows["slice"].isna()]
    rivals = rows.groupby(["task", "metric"])["gain"]
    places = (rivals.rank() - 1) / (rivals.transform("count") - 1)
    return places.groupby(rows["model"]).mean()
