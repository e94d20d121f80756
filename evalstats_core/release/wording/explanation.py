"""Why a hypothesis got its verdict, and the methods behind a decision."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalstats_core.analysis.wording.methods import DIFFERENCE_METHODS
from evalstats_core.errors import counted, listing
from evalstats_core.render.numbers import decimals_for, interval_cell, number, percent, roughly

if TYPE_CHECKING:
    from evalstats_core.release.decision import Decision
    from evalstats_core.release.plan import Plan

# The name, the rule, and what it controls.
_CORRECTIONS = {
    "holm": (
        "Holm's correction",
        "Holm's rule goes from the smallest p up, compares each with alpha / (family size - rank + 1), and stops at "
        "the first that misses.",
        "the chance of any false claim, under any dependence",
    ),
    "bh": (
        "the Benjamini-Hochberg correction",
        "The Benjamini-Hochberg rule finds the largest rank whose p is at most alpha * rank / family size, and accepts "
        "all up to it.",
        "the expected share of false claims, if the tests are independent or positively dependent",
    ),
    "primary": (
        "the primary claim tested first",
        "The primary claim is tested at the full alpha. Only if it holds are the others tested, by Holm's rule.",
        "the chance of any false claim, under any dependence",
    ),
    "fixed-order": (
        "fixed-order testing",
        "Claims are tested at the full alpha in the planned order, which stops at the first that misses.",
        "the chance of any false claim, under any dependence",
    ),
    "none": (
        "no correction",
        "Each claim is tested at the full alpha, since the release needs every one of its claims.",
        "the chance of a false release, but not of a false claim in one row",
    ),
}
_METHODS = DIFFERENCE_METHODS | {
    "sign-flip": "sign flips of clusters, which take the two models to be exchangeable if neither is better (with the "
    "default interval and opposite test)"
}
_CITED = {"holm": " (Holm, 1979)", "bh": " (Benjamini and Hochberg, 1995)"}


def correction_name(plan: Plan) -> str:
    return _CORRECTIONS[plan.correction][0]


def release_rule(plan: Plan) -> str:
    if plan.release == ("all",):
        return "The release needs every confirmatory claim."
    if plan.release == ("any",):
        guards = any(claim.is_guard for claim in plan.family)
        return f"The release needs one confirmatory gain{', and every margin to hold' * guards}."
    return f"The release needs {listing(sorted(plan.release), 12)}."


def interval_level(decision: Decision) -> str:
    level = 1 - 2 * decision.findings.alpha / decision.plan.sides
    return percent(level) if level < 0.9999 else f"{100 * level:.8g}%"


def row_decimals(row: Any) -> int:
    return decimals_for([row.ci_high - row.ci_low], [row.estimate])


def endpoint_words(row: Any) -> str:
    words = " ".join(word for word in (row.task, row.metric, row.slice) if isinstance(word, str))
    return words + ", lower is better" * (not row.higher_is_better)


def explain(decision: Decision, name: str) -> Iterator[str]:
    row = decision.rows[name]
    if row.margin:
        claim = f"is worse than {row.baseline} by less than {row.margin:g}"
    else:
        claim = f"is better than {row.baseline}" + f", by {row.threshold:g} or more" * bool(row.threshold)
    yield f"{name} ({row.role}) claims that {row.model} {claim}, on {endpoint_words(row)}."
    if row.n_items:
        yield _effect(row, decision)
    if row.role == "confirmatory":
        yield _correction(row, decision)
    causes = [blocker.message.rstrip(".") for blocker in decision.findings.blockers if blocker.id in (name, None)]
    why = f"It is blocked: {'; '.join(causes)}." if causes and row.outcome else _why(row, decision.findings.alpha)
    if not pd.isna(row.items_needed) and not causes:
        why += f" If the effect stays, about {roughly(row.items_needed)} more items would settle it 80% of the time."
    yield f"{why} Action: {row.action}. {release_rule(decision.plan)}"


def _effect(row: Any, decision: Decision) -> str:
    decimals = row_decimals(row)
    effect, worst, best = (
        number(x, decimals, signed=True) for x in (row.estimate, row.worst_estimate, row.best_estimate)
    )
    interval = interval_cell(row.ci_low, row.ci_high, decimals, signed=True).text
    clusters = f" in {counted(row.n_clusters, 'cluster')}" * bool(row.n_clusters < row.n_items)
    said = (
        f"On {counted(row.n_items, 'item')}{clusters} the effect is {effect}, with {interval_level(decision)} interval "
        f"{interval}. The raw p is {_p(row.p)} ({row.method})."
    )
    if math.isnan(row.worst_estimate):
        return said
    return (
        f"{said} The candidate lacks {counted(row.n_missing_candidate, 'score')} and the baseline "
        f"{row.n_missing_baseline:,}, so the effect could be from {worst} at worst to {best} at best."
    )


def _correction(row: Any, decision: Decision) -> str:
    plan, alpha = decision.plan, decision.findings.alpha
    spent = f" (this look's share of {plan.alpha:g})" * (len(plan.looks) > 1)
    said = f"The family has size {len(plan.family):,} and alpha {alpha:.3g}{spent}. {_CORRECTIONS[plan.correction][1]}"
    said += f" This row has rank {row.rank}, so its threshold is {row.level:.3g}."
    return f"{said} The adjusted p is {_p(row.p_adjusted)}."


def _why(row: Any, alpha: float) -> str:
    bar = "the loss is beyond the margin" if row.margin else "the gain is under the threshold"
    bar = bar if row.margin or row.threshold else "the candidate is worse"
    return {
        "shown": f"That is at most alpha{', and the effect reaches the threshold' * bool(row.threshold)}: it holds.",
        "refuted": f"The opposite test shows that {bar} (p {_p(row.p_against)} after Holm's correction): it fails.",
        "missing-scores": "The verdict would change if the missing scores of the family fell the other way.",
        "untestable": "There are too few items, clusters or differences for a test.",
        "trivial": "The gain is real, but its estimate is under the threshold: clear but trivial.",
        "waiting": "The raw p meets its threshold, but testing stopped at an earlier claim.",
        "unclear": f"That is above {alpha:.3g}, and the data do not show that {bar} either.",
        "exploratory": "It is outside the family, so it is not corrected and can neither approve nor stop the release.",
    }[row.reason]


def _p(p: float) -> str:
    return "undefined" if math.isnan(p) else f"{p:.3g}"


def release_methods(decision: Decision) -> str:
    plan = decision.plan
    name, _, controls = _CORRECTIONS[plan.correction]
    name += _CITED.get(plan.correction, "")
    tests = "; ".join(_METHODS.get(method, method) for method in sorted(decision.decisions["method"].dropna().unique()))
    rule = {"exclude": "were left out", "worst": "counted as the worst score", "block": "were not allowed"}
    said = [
        "Each effect is the candidate's score minus the baseline's, on the items that both have.",
        f"Tests use {tests}. Each assumes independent items, or independent clusters where there are any."
        * bool(tests),
        f"Each p is one-sided, for its claim{', and doubled' * (plan.sides == 2)}.",
        "In Tango's test, a claim must clear its boundary by one item more."
        * (plan.sides == 1 and "tango" in set(decision.decisions["method"])),
        f"The family of {len(plan.family):,} has {name} at alpha {plan.alpha:g}, which controls {controls}.",
        f"Alpha is split among {len(plan.looks)} looks by the {plan.spending} function." * (len(plan.looks) > 1),
        "A claim fails when the opposite test is significant after Holm's correction.",
        f"Missing scores {rule[plan.missing]}, and each verdict had to survive the least favourable values of those "
        "that only one model lacks.",
        release_rule(plan),
    ]
    return " ".join(filter(None, said))
