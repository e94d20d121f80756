"""The shared items on which two models score differently."""

import numpy as np
import pandas as pd

from evalstats_core.analysis.study import Study
from evalstats_core.stats.arrays import Floats
from evalstats_core.table.panel import Panel

COLUMNS = ("task", "metric", "item", "score", "baseline_score", "better")
DIGITS = 12  # scores, and gaps, that agree to so many are equal


def disagreements(study: Study, model: int, baseline: int) -> pd.DataFrame:
    """On the metrics that are compared. Those that are no mean of items, such as BLEU, have no score for an item."""
    panels = dict.fromkeys(panel for endpoint in study.main for panel in endpoint.panels if panel.is_mean)
    pieces = [_differing(study, panel, model, baseline) for panel in panels]
    if not pieces:
        return pd.DataFrame(np.empty((0, len(COLUMNS))), columns=COLUMNS)
    columns = (np.concatenate(parts) for parts in zip(*pieces, strict=True))
    # Without its dtype, pandas would make the None in a column of names a NaN.
    return pd.DataFrame(
        {name: pd.Series(column, dtype=column.dtype) for name, column in zip(COLUMNS, columns, strict=True)}
    )


def _differing(study: Study, panel: Panel, model: int, baseline: int) -> tuple[np.ndarray, ...]:
    """An array for each of the `COLUMNS`."""
    scores, baseline_scores = panel.scores[panel.row_of[[model, baseline]]]
    order = _largest_gaps_first(scores, baseline_scores, panel.items)
    scores, baseline_scores = scores[order], baseline_scores[order]
    better = np.full(len(order), None)
    if panel.metric.higher_is_better is not None:
        wins = (scores > baseline_scores) == panel.metric.higher_is_better
        better[wins] = study.models[model]
        better[~wins] = study.models[baseline]
    tasks = np.full(len(order), panel.task, dtype=object)
    metrics = np.full(len(order), panel.label, dtype=object)
    return tasks, metrics, panel.items[order], scores, baseline_scores, better


def _largest_gaps_first(scores: Floats, baseline_scores: Floats, items: np.ndarray) -> np.ndarray:
    """The positions of the items that have two scores which differ."""
    gaps = np.abs(scores - baseline_scores)
    equal = np.isclose(scores, baseline_scores, rtol=10.0**-DIGITS, atol=0)
    differing = np.flatnonzero(~equal & ~np.isnan(gaps))
    ids = items[differing].astype(str)
    # Among equal gaps, shorter ids go first, so that 9 comes before 10.
    return differing[np.lexsort((ids, np.char.str_len(ids), -gaps[differing].round(DIGITS)))]
