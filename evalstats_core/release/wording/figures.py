"""A decision's effects, drawn against their margins and thresholds."""

from typing import Any

from evalstats_core.release.findings import DecisionData, DecisionRow
from evalstats_core.release.wording.phrases import TONES, interval_level, models_compared
from evalstats_core.render.figures import Facet, Forest, Point


def effects_figure(decision: DecisionData) -> Forest:
    """Rows that share a metric and a boundary share a panel."""
    rows = decision.decisions[decision.decisions["estimate"].notna()]
    signs = rows["higher_is_better"].map({True: 1, False: -1})
    boundaries = signs * (rows["threshold"] - rows["margin"])
    groups: Any = rows.groupby([rows["role"], rows["kind"], rows["metric"], signs, boundaries], sort=False)
    facets = []
    for (role, kind, metric, sign, boundary), group in groups:
        title = f"{metric}: {kind}"
        if sign == -1:
            title += " (lower is better)"
        if role != "confirmatory":
            title += " (exploratory)"
        points = [_point(row) for row in group.itertuples()]
        facets.append(Facet(title, points, 0.0, [boundary] if boundary else []))
    axis = f"candidate minus baseline, with {interval_level(decision)} intervals"
    caption = "Dashed lines are margins and thresholds. Each interval is for its own row; the action allows for all."
    return Forest(f"Effects of {models_compared(decision.decisions)}", axis, facets, caption=caption)


def _point(row: DecisionRow) -> Point:
    return Point(row.id, row.estimate, row.ci_low, row.ci_high, TONES.get(row.outcome), row.action)
