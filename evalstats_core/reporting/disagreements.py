"""The shared items on which two models score differently."""

import numpy as np
import pandas as pd

from evalstats_core.analysis.columns import Columns, as_frame, select
from evalstats_core.analysis.study import Study
from evalstats_core.table.panel import Panel

COLUMNS = ("task", "metric", "item", "score", "baseline_score", "better")


def disagreements(study: Study, model: int, baseline: int) -> pd.DataFrame:
    """On the metrics that are compared. Those that are no mean of items, such as BLEU, have no score for an item."""
    panels = dict.fromkeys(panel for endpoint in study.main for panel in endpoint.panels if panel.is_mean)
    return as_frame([_differing(study, panel, model, baseline) for panel in panels], COLUMNS)


def _differing(study: Study, panel: Panel, model: int, baseline: int) -> Columns:
    ours, theirs = panel.scores[panel.row_of[[model, baseline]]]
    differ = np.flatnonzero(~np.isclose(ours, theirs, rtol=1e-12, atol=0) & ~np.isnan(ours - theirs))
    ids = panel.items[differ].astype(str)
    # Shorter ids go first, so that 9 comes before 10.
    order = differ[np.lexsort((ids, np.char.str_len(ids), -np.abs(ours - theirs)[differ].round(12)))]
    wins = (ours > theirs)[order] == (panel.metric.higher_is_better is not False)
    names = np.array([study.models[baseline], study.models[model]], dtype=object)
    better = None if panel.metric.higher_is_better is None else names[wins.astype(int)]
    values = panel.task, panel.label, panel.items[order], ours[order], theirs[order], better
    return select(dict(zip(COLUMNS, values, strict=True)), np.ones(len(order), dtype=bool))
