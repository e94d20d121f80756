"""The methods behind a decision, as a paragraph for a paper."""

from collections.abc import Iterator

from evalstats_core.analysis.wording.methods import DIFFERENCE_METHODS
from evalstats_core.release.findings import DecisionData
from evalstats_core.release.plan import PlanSpec
from evalstats_core.release.wording.plans import CORRECTIONS, release_rule

_METHODS = DIFFERENCE_METHODS | {
    "sign-flip": "sign flips of clusters, which take the two models to be exchangeable if neither is better (with the "
    "default interval and opposite test)"
}
_MISSING_RULES = {"exclude": "were left out", "worst": "counted as the worst score", "block": "were not allowed"}


def release_methods(decision: DecisionData) -> str:
    methods = sorted(decision.decisions["method"].dropna().unique())
    return " ".join([*_tests(decision.plan, methods), *_rules(decision.plan)])


def _tests(plan: PlanSpec, methods: list[str]) -> Iterator[str]:
    yield "Each effect is the candidate's score minus the baseline's, on the items that both have."
    if methods:
        tests = "; ".join(_METHODS.get(method, method) for method in methods)
        yield f"Tests use {tests}. Each assumes independent items, or independent clusters where there are any."
    if plan.sides == 2:
        yield "Each p is one-sided, for its claim, and doubled."
    else:
        yield "Each p is one-sided, for its claim."
        if "tango" in methods:
            yield "In Tango's test, a claim must clear its boundary by one item more."


def _rules(plan: PlanSpec) -> Iterator[str]:
    correction = CORRECTIONS[plan.correction]
    yield (
        f"The family of {len(plan.family):,} has {correction.name}{correction.citation} at alpha {plan.alpha:g}, "
        f"which controls {correction.controls}."
    )
    if len(plan.looks) > 1:
        yield f"Alpha is split among {len(plan.looks)} looks by the {plan.spending} function."
    yield "A claim fails when the opposite test is significant after Holm's correction."
    yield (
        f"Missing scores {_MISSING_RULES[plan.missing]}, and each verdict had to survive the least favourable values "
        "of those that only one model lacks."
    )
    yield release_rule(plan)
