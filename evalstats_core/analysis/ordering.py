"""Puts models in one order for a whole report, so that a pair reads the same way round on every task."""

import numpy as np
import pandas as pd

from evalstats_core.analysis.comparisons import gains
from evalstats_core.analysis.study import Study
from evalstats_core.stats.arrays import Ints


def best_first(study: Study, scores: pd.DataFrame) -> Ints:
    """By suite score if all models have one, else by their average place where they have rivals."""
    if not study.main:
        return study.everyone
    rows = scores.assign(gain=gains(scores).round(12))
    telling = [endpoint for endpoint in study.main if endpoint.has_direction] or study.main
    main = pd.MultiIndex.from_frame(rows[["task", "metric"]]).isin([(e.task, e.metric) for e in telling])
    own = rows[main & rows["slice"].isna()]
    rivals = own.groupby(["task", "metric"])["gain"]
    place = ((rivals.rank() - 1) / (rivals.transform("count") - 1)).groupby(own["model"]).mean()
    suite = rows[rows["level"] == "suite"].set_index("model")["gain"]
    keys = [place, suite] if suite.count() == len(study.models) else [place]
    return np.lexsort([np.nan_to_num(-key.reindex(study.models).to_numpy(dtype=float), nan=np.inf) for key in keys])
