"""The decision table: each hypothesis's numbers, verdicts and action."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.release.assessment import Assessment
from evalstats_core.release.blockers import Blocker
from evalstats_core.release.missing import ROLES
from evalstats_core.release.rules import FAIL, INCONCLUSIVE, PASS
from evalstats_core.stats.multiplicity import is_significant

Row = dict[str, Any]

NUMBERS = (
    *("margin", "threshold", "estimate", "se", "df", "ci_low", "ci_high", "p", "level", "p_adjusted", "p_against"),
    *("worst_estimate", "worst_p_adjusted", "best_estimate", "best_p_adjusted"),
)
COUNTS = ("rank", "n_planned", "n_items", "n_clusters", "n_missing_candidate", "n_missing_baseline", "items_needed")
COLUMNS = (
    *("id", "role", "kind", "task", "metric", "slice", "model", "baseline", "higher_is_better", "margin", "threshold"),
    *("n_planned", "n_items", "n_clusters", "n_missing_candidate", "n_missing_baseline"),
    *("estimate", "se", "df", "ci_low", "ci_high", "p", "method", "rank", "level", "p_adjusted", "p_against"),
    *("verdict", "practical", "outcome", "reason", "action", "items_needed"),
    *("worst_estimate", "worst_p_adjusted", "best_estimate", "best_p_adjusted"),
)
_ACTIONS = {
    "shown": "accept",
    "refuted": "reject",
    "missing-scores": "fill gaps",
    "too-many-missing": "fill gaps",
    "waiting": "wait",
    "exploratory": "explore",
    **dict.fromkeys(("unclear", "trivial", "untestable", "too-few-items", "no-data"), "add items"),
    **dict.fromkeys(("plan-mismatch", "other-items", "unplanned-look", "promoted"), "revise"),
    **dict.fromkeys(("damaged-log", "grader-changed", "newer-run", "edited-scores"), "mend logs"),
}


def as_frame(rows: Sequence[Row]) -> pd.DataFrame:
    kinds = dict.fromkeys(COLUMNS, "object") | dict.fromkeys(NUMBERS, "float") | dict.fromkeys(COUNTS, "Int64")
    return pd.DataFrame({name: pd.Series([row.get(name) for row in rows], dtype=kind) for name, kind in kinds.items()})


def decision_table(assessed: Assessment, blockers: Sequence[Blocker]) -> pd.DataFrame:
    """The family in the order that it is tested, and then the exploratory rows by p."""
    rules, family_p = assessed.rules, assessed.planned.p[: len(assessed.rules.ids)]
    rows = [_facts(assessed, index) | _numbers(assessed, index) for index in range(len(assessed.claims))]
    for row, rank, level in zip(rows, rules.ranks(family_p), rules.levels(family_p, assessed.alpha), strict=False):
        row |= {"rank": rank, "level": level}
    for index, row in enumerate(rows):
        reason = _reason(assessed, index, row, blockers)
        outcome = {"shown": PASS, "refuted": FAIL, "exploratory": None}.get(reason, INCONCLUSIVE)
        action = "replicate" if outcome == PASS and assessed.plan.correction == "bh" else _ACTIONS[reason]
        row |= {"outcome": outcome, "reason": reason, "action": action}
        row |= _verdicts(assessed, index) | {"items_needed": _items_needed(assessed, index, reason)}
    return as_frame(rows).sort_values(["rank", "p"], kind="stable", ignore_index=True)


def _facts(assessed: Assessment, index: int) -> Row:
    claim = assessed.claims[index]
    own, counts = assessed.evidence.get(claim.id), assessed.missing.get(claim.id, ())
    return {
        **claim.model_dump(include={"id", "role", "kind", "slice", "margin", "threshold"}),
        "task": "+".join(claim.task),
        "metric": own.endpoint.metric if own else claim.metric,
        "model": assessed.labels[claim.candidate] or claim.candidate,
        "baseline": assessed.labels[claim.baseline] or claim.baseline,
        "higher_is_better": own.endpoint.higher_is_better if own else claim.direction != "lower",
        "n_planned": claim.items,
        **{f"n_missing_{role}": sum(one["n"] for one in counts if one["role"] == role) for role in ROLES},
    }


def _numbers(assessed: Assessment, index: int) -> Row:
    planned = assessed.planned
    if (measure := planned.measures[index]) is None:
        return {"n_items": 0, "n_clusters": 0, "method": None}
    row: Row = {name: getattr(measure, name) for name in ("estimate", "se", "df", "n_items", "n_clusters")}
    row |= zip(("ci_low", "ci_high"), assessed.intervals[measure.claim.id], strict=True)
    row |= {"p": measure.p, "p_adjusted": planned.adjusted[index], "p_against": planned.against[index]}
    for case, scenario in (("worst", assessed.worst), ("best", assessed.best)):
        if (filled := scenario.measures[index]) and assessed.gaps(measure.claim.id):
            row |= {f"{case}_estimate": filled.estimate, f"{case}_p_adjusted": scenario.adjusted[index]}
    return row | {"method": measure.method}


def _reason(assessed: Assessment, index: int, row: Row, blockers: Sequence[Blocker]) -> str:
    claim, planned = assessed.claims[index], assessed.planned
    if not claim.confirmatory:
        return "exploratory"
    if own := [b for b in blockers if b.id == claim.id] or [b for b in blockers if b.id is None]:
        return own[0].code
    if planned.passed[index]:
        return "shown" if assessed.worst.passed[index] else "missing-scores"
    if planned.failed[index]:
        return "refuted" if assessed.best.failed[index] else "missing-scores"
    if np.isnan(planned.p[index]):
        return "untestable"
    if planned.shown[index]:
        return "trivial"
    return "waiting" if is_significant(planned.p, row["level"])[index] else "unclear"


def _verdicts(assessed: Assessment, index: int) -> Row:
    claim, planned = assessed.claims[index], assessed.planned
    if (measure := planned.measures[index]) is None:
        return {"verdict": INCONCLUSIVE, "practical": None}
    if planned.shown[index]:
        verdict = "non-inferior" if claim.is_guard else "better"
    elif planned.failed[index]:
        verdict = "below threshold" if claim.threshold else "worse"
    else:
        hint = not claim.confirmatory and is_significant(planned.p, assessed.alpha)[index]
        verdict = "suggestive" if hint else INCONCLUSIVE
    if claim.is_guard:
        practical = "within margin" if planned.worthwhile[index] else "beyond margin"
    elif measure.gain <= 1e-9 * measure.endpoint.span:
        practical = "no gain"
    else:
        practical = ("valuable" if planned.worthwhile[index] else "trivial") if claim.threshold else "gain"
    return {"verdict": verdict, "practical": practical}


def _items_needed(assessed: Assessment, index: int, reason: str) -> float:
    """How many more would settle it, for or against, if the effect is as it looks."""
    claim, planned, rules = assessed.claims[index], assessed.planned, assessed.rules
    to_run = claim.items - assessed.n_given(claim.id)
    if reason in ("no-data", "too-few-items"):
        return to_run
    if reason not in ("unclear", "trivial") or (measure := planned.measures[index]) is None:
        return np.nan
    size, final_alpha = len(rules.ids), float(rules.alphas[-1])
    if planned.worthwhile[index]:
        # Hypotheses that are already shown have left the correction.
        others = np.where(planned.shown[:size], 0.0, 1.0)
        others[index] = 0.5
        total = measure.items_to_show(measure.gain + claim.margin, rules.levels(others, final_alpha)[index])
    else:
        total = measure.items_to_show(claim.threshold - claim.margin - measure.gain, final_alpha / size)
    more = np.fmax(total - measure.n_items, to_run)
    return float(more) if more > 0 else np.nan
