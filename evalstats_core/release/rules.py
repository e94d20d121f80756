"""A plan's arithmetic: from the p-values of its family to a release decision. The gate and the simulation share it."""

import math

import numpy as np

from evalstats_core.release.plan import Plan
from evalstats_core.release.plan_tables import Claim
from evalstats_core.stats.arrays import Bools, Floats, Ints
from evalstats_core.stats.multiplicity import adjust_p
from evalstats_core.stats.ordered import fixed_order, primary_first
from evalstats_core.stats.spending import look_alphas

PASS, FAIL, INCONCLUSIVE = "pass", "fail", "inconclusive"


class Rules:
    """Arrays run over `plan.family`. A hypothesis with no p-value stays in the family, as p = 1."""

    def __init__(self, plan: Plan) -> None:
        family = plan.family
        self.plan, self.ids = plan, [claim.id for claim in family]
        self.alphas = plan.sides * look_alphas(plan.looks, plan.alpha / plan.sides, plan.spending or "")
        # The release needs every one of `required`, and one of `choices` if there are any.
        self.choices = np.array([plan.release == ("any",) and not claim.is_guard for claim in family])
        named = plan.release not in (("all",), ("any",))
        self.required = np.isin(self.ids, plan.release) if named else ~self.choices

    def adjusted(self, p: Floats) -> Floats:
        p, correction = np.nan_to_num(p, nan=1.0), self.plan.correction
        if correction == "fixed-order":
            return fixed_order(p)
        return primary_first(p) if correction == "primary" else adjust_p(p, correction)

    def ranks(self, p: Floats) -> Ints:
        """Each hypothesis's turn in the procedure, from 1."""
        turn = np.nan_to_num(p, nan=2.0)
        if self.plan.correction == "fixed-order":
            turn = np.zeros(len(p))
        elif self.plan.correction == "primary":
            turn[0] = -1
        return np.argsort(np.argsort(turn, kind="stable")) + 1

    def levels(self, p: Floats, alpha: float, *, alone: bool = False) -> Floats:
        """What each raw p is compared with in its turn or, `alone`, if it were the only small one."""
        size, correction = len(p), self.plan.correction
        ranks = np.ones(size) if alone else self.ranks(p)
        if correction == "bh":
            return np.asarray(alpha * ranks / size)
        if correction == "primary":
            return np.where(np.arange(size) == 0, alpha, alpha / np.maximum(size + 1 - np.maximum(ranks, 2), 1))
        return alpha / (size + 1 - ranks) if correction == "holm" else np.full(size, alpha)

    def releases(self, passed: Bools) -> Bools:
        """Along the last axis."""
        chosen = passed[..., self.choices].any(-1) | ~self.choices.any()
        return np.asarray(passed[..., self.required].all(-1) & chosen)

    def outcome(self, passed: Bools, failed: Bools) -> str:
        """It fails when it could not pass even if every open hypothesis did."""
        return PASS if self.releases(passed) else INCONCLUSIVE if self.releases(~failed) else FAIL

    def planned_items(self, claim: Claim, look: int) -> int:
        """Looks count from 1."""
        return math.ceil(round(self.plan.looks[look - 1] * claim.items, 6))

    def look_reached(self, n_given: list[int]) -> int:
        """The last look that every hypothesis has the items for, or 0."""
        pairs = list(zip(self.plan.family, n_given, strict=True))
        looks = range(1, len(self.alphas) + 1)
        return sum(all(n >= self.planned_items(claim, look) for claim, n in pairs) for look in looks)


def is_worthwhile(gain: Floats, threshold: Floats, margin: Floats) -> Bools:
    """A gain that is the threshold but for rounding reaches it."""
    return np.asarray(gain >= threshold * (1 - 1e-9) - margin)
