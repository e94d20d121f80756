"""Missing scores: how many and why, and the best and worst that they could have been."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.release.evidence import Evidence, with_panels
from evalstats_core.stats.arrays import Bools, Ints
from evalstats_core.table.panel import Panel, Responses
from evalstats_core.table.values import NO_SCORE

NOT_RUN = "not run"
ROLES = ("candidate", "baseline")


def counts(evidence: Evidence) -> Iterator[dict[str, Any]]:
    """Responses with no score, by model and reason. One that only the other model has counts too."""
    frame = evidence.study.table.frame
    for side, (role, model) in enumerate(zip(ROLES, (evidence.candidate, evidence.baseline), strict=True)):
        reasons: Counter[str] = Counter()
        for panel in evidence.endpoint.panels:
            rows, own = panel.row_of[evidence.models], panel.responses
            lost = np.isnan(own.values) & _of_row(panel, rows[side])
            why = frame["reason"].iloc[own.rows[lost]] if "reason" in frame else [None] * lost.sum()
            for reason, count in zip(why, own.counts[lost], strict=True):
                reasons[reason if isinstance(reason, str) else NO_SCORE] += int(count)
            reasons[NOT_RUN] += int(_unmatched(panel, rows[1 - side], rows[side]).counts.sum())
        for reason, count in sorted(reasons.items()):
            if count:
                yield {"id": evidence.claim.id, "role": role, "model": model, "reason": reason, "n": count}


def as_planned(evidence: Evidence, rule: str) -> Endpoint:
    return with_panels(evidence.endpoint, Panel.with_worst) if rule == "worst" else evidence.endpoint


def extreme(evidence: Evidence, rule: str, *, worst: bool, unmatched: bool) -> Endpoint:
    """With each gap filled against the candidate, or in its favour.

    An item that neither model has a score for is no evidence of either, and follows the plan's rule.
    """

    def filled(panel: Panel) -> Panel:
        rows = panel.row_of[evidence.models]
        panel = _padded(panel, rows) if unmatched else panel
        own, low = panel.responses, panel.with_worst().responses
        upside_down = replace(panel.metric, higher_is_better=not panel.metric.higher_is_better)
        high = replace(panel, metric=upside_down).with_worst().responses
        one_sided = np.logical_or(*panel.present[rows])[own.cells % panel.shape[1]]
        raised = one_sided & _of_row(panel, rows[1] if worst else rows[0])
        lowered = (one_sided | (rule == "worst")) & ~raised
        values = np.select([raised, lowered], [high.values, low.values], own.values)
        parts = None if high.parts is None or low.parts is None else np.where(raised[:, None], high.parts, low.parts)
        return replace(panel, responses=replace(own, values=values, parts=parts))

    return with_panels(evidence.endpoint, filled)


def _of_row(panel: Panel, row: int) -> Bools:
    return np.asarray(panel.responses.cells // panel.shape[1] == row)


def _unmatched(panel: Panel, row: int, other: int) -> Responses:
    """The responses in `row` that the `other` lacks: whole items, and epochs that it has on some items only."""
    own, given = panel.responses, panel.per_item(panel.responses.counts)
    due = np.where(given[other] > 0, np.minimum(given[row], given[other].max()), given[row])
    theirs = own.where(_of_row(panel, row) & (due > given[other])[own.cells % panel.shape[1]])
    items, upto = theirs.cells % panel.shape[1], pd.Series(theirs.counts).groupby(theirs.cells).cumsum().to_numpy()
    lacking = np.minimum(upto, due[items]) - np.maximum(upto - theirs.counts, given[other][items])
    return replace(theirs, counts=lacking).where(lacking > 0)


def _padded(panel: Panel, rows: Ints) -> Panel:
    """With an unscored response wherever only the other model has one."""
    pieces = [panel.responses]
    for row, other in (rows, rows[::-1]):
        theirs = _unmatched(panel, row, other)
        cells = theirs.cells + (other - row) * panel.shape[1]
        pieces.append(replace(theirs, cells=cells, values=np.full(len(cells), np.nan)))
    columns: Any = zip(*(vars(piece).values() for piece in pieces), strict=True)
    joined: Any = [None if column[0] is None else np.concatenate(column) for column in columns]
    return replace(panel, responses=Responses(*joined))
