"""What a report comes to, in a sentence or two."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from evalstats_core.describe.scores import best_score_first, tie_groups, winners_and_losers
from evalstats_core.describe.sections import by_endpoint, endpoint_name
from evalstats_core.errors import counted, listing
from evalstats_core.options import ADJUSTMENTS
from evalstats_core.render.numbers import decimals_for, number, percent

if TYPE_CHECKING:
    from evalstats_core.analysis.report import Report

MOST_PAIRS = 3

_CLAIMS = {
    "better": "better than the baseline",
    "worse": "worse than the baseline",
    "non-inferior": "no worse than the baseline",
    "equivalent": "equivalent",
}


def conclusion(report: Report, names: Mapping[str, str], *, ranked: bool) -> list[str]:
    """The main sentence, and then any that explain it."""
    if report.comparisons.empty:
        return [_scores_only(report, names)]
    said = [_leader(report, names)] if ranked else _winners(report.comparisons, names)
    if (report.comparisons["verdict"] == "inconclusive").any():
        said.append("Inconclusive does not mean equal: this run cannot tell.")
    left_out = sum(note.code in ("unreadable", "incomplete") for note in report.notes)
    said += ["Some input is damaged or incomplete: see the notes."] * bool(left_out)
    return [_count(report), *filter(None, [" ".join(said)])]


def _count(report: Report) -> str:
    family, total = report.family, len(report.comparisons)
    if family.alternative != "different":
        within = {"better": " by more than", "worse": " by more than"}.get(family.alternative, " within")
        claim = f"{_CLAIMS[family.alternative]}{f'{within} {family.margin:g}' * bool(family.margin)}"
        head = f"{family.n_decided:,} of {counted(total, 'comparison')} find a model {claim}"
    elif total == 1:
        return "The difference holds." if family.n_decided else "The difference is inconclusive."
    else:
        head = f"{family.n_decided:,} of {total:,} differences hold{'s' * (family.n_decided == 1)}"
    if total == 1 or family.adjust == "none":
        return head + (", with no correction for their number." if total > 1 else ".")
    lost = family.n_significant_unadjusted > family.n_decided
    before = f"; {family.n_significant_unadjusted:,} looked significant before it" * lost
    return f"{head} after {ADJUSTMENTS[family.adjust]} correction{before}."


def _winners(comparisons: pd.DataFrame, names: Mapping[str, str]) -> list[str]:
    by_pair = list(winners_and_losers(comparisons).groupby(["winner", "loser"], sort=False))
    if len(by_pair) > MOST_PAIRS:
        return []
    said = []
    for (winner, loser), own in by_pair:
        several_metrics = comparisons.groupby("task")["metric"].nunique().max() > 1
        where = (
            endpoint_name(row) + f" {row.metric}" * bool(several_metrics and row.level != "suite")
            for row in own.itertuples()
        )
        said.append(f"{names[str(winner)]} beats {names[str(loser)]} on {listing(where, 3)}.")
    return said


def _leader(report: Report, names: Mapping[str, str]) -> str:
    for own in map(best_score_first, by_endpoint(report.scores)):
        if groups := tie_groups(own, report.comparisons):
            leader, rivals = next(iter(groups)), list(groups.values()).count("1") - 1
            ahead = f"but {counted(rivals, 'other model')} cannot be told from it" if rivals else "ahead of the next"
            return f"{names[leader]} scores highest on {endpoint_name(next(own.itertuples()))}, {ahead}."
    return ""


def _scores_only(report: Report, names: Mapping[str, str]) -> str:
    if len(report.models) > 1:
        scope = f"{counted(len(report.models), 'model')} on {counted(len(report.table.tasks), 'task')}"
        return f"Scores of {scope}." + " No two share items, so none are compared." * ("comparisons" in report.shows)
    main = pd.MultiIndex.from_frame(report.scores[["task", "metric"]]).isin(report.headline)
    row = next(report.scores[main].itertuples())
    estimate, low, high = (float(value) for value in (row.estimate, row.ci_low, row.ci_high))  # type: ignore[arg-type]
    decimals = decimals_for([high - low], [estimate])
    interval = f" ({percent(report.options.confidence)} interval {number(low, decimals)} to {number(high, decimals)})"
    interval = "" if math.isnan(low) else interval
    return f"{names[str(row.model)]} scores {number(estimate, decimals)} on {endpoint_name(row)}{interval}."
