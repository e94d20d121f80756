"""Each hypothesis's effect and p-values, from the same contrasts as a report's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalstats_core.analysis.columns import Columns
from evalstats_core.analysis.comparisons import design_of, gains, pivot_of
from evalstats_core.analysis.contrasts import Contrasts
from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.analysis.hypotheses import Hypothesis
from evalstats_core.options import CompareOptions
from evalstats_core.release.evidence import Evidence
from evalstats_core.release.plan import Plan
from evalstats_core.release.plan_tables import Claim
from evalstats_core.stats.power import USUAL_POWER


@dataclass(frozen=True)
class Measure:
    """`row` is a batch of one contrast."""

    claim: Claim
    endpoint: Endpoint
    row: Columns
    sides: int

    def __getitem__(self, name: str) -> float:
        return float(self.row[name][0])

    @property
    def gain(self) -> float:
        return float(gains(self.row | {"higher_is_better": self.endpoint.higher_is_better})[0])

    @cached_property
    def p(self) -> float:
        """For the hypothesis's claim."""
        if self.claim.test == "sign-flip":
            return self._reported(self["p"])
        step = continuity(self.sides, self["n_items"]) * self["tango"]
        return self._tested(Hypothesis("non-inferior", self.claim.margin - step))

    @cached_property
    def p_against(self) -> float:
        """For its opposite: a loss beyond the margin, or a gain short of the threshold."""
        return self._tested(Hypothesis("worse", self.claim.margin - self.claim.threshold))

    def within_range(self, low: float, high: float) -> tuple[float, float]:
        span = self.endpoint.span if self.endpoint.bounds and self.claim.test != "t" else np.inf
        return (max(low, -span), min(high, span)) if low < high else (np.nan, np.nan)

    def items_to_show(self, distance: float, level: float) -> float:
        """How many items would show a gain this far from a boundary, at the usual power."""
        design = design_of(self.row)
        effect = np.array([distance if distance > 1e-9 * self.endpoint.span else 0.0])
        return float(np.ceil(design.growth_needed(effect, level / self.sides, USUAL_POWER)[0] * self["n_items"]))

    def _tested(self, hypothesis: Hypothesis) -> float:
        if self.endpoint.bounds and abs(hypothesis.margin) >= self.endpoint.span:
            return np.nan
        return self._reported(hypothesis.p(pivot_of(self.row), self.endpoint.sign > 0)[0])

    def _reported(self, one_sided: float) -> float:
        return np.nan if np.isnan(self["variance"]) else float(np.minimum(self.sides * one_sided, 1))


def continuity(sides: int, n_items: float) -> float:
    """Tango's test is approximate. A doubled p has room for that; an undoubled one must clear one item more."""
    return (sides == 1) / n_items


def intervals(measures: Sequence[Measure], alpha: float) -> dict[str, tuple[float, float]]:
    """By id, at the level that agrees with a test at `alpha`."""
    if not measures:
        return {}
    rows = {name: np.concatenate([measure.row[name] for measure in measures]) for name in measures[0].row}
    limits = zip(measures, *pivot_of(rows).interval(2 * alpha / measures[0].sides), strict=True)
    return {measure.claim.id: measure.within_range(low, high) for measure, low, high in limits}


class Measurer:
    """Keeps the contrasts of each pair of models, so that their random signs are drawn once."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._contrasts: dict[tuple[str, str, str], Contrasts] = {}

    def measure(self, evidence: Evidence, endpoint: Endpoint) -> Measure | None:
        """None if the two models share no scored item."""
        key = (evidence.candidate, evidence.baseline, evidence.claim.test)
        if key not in self._contrasts:
            self._contrasts[key] = Contrasts(evidence.study, self._options(evidence), *evidence.models[:, None])
        rows = [row for row in self._contrasts[key].rows([endpoint]) if len(row["pair"])]
        return Measure(evidence.claim, endpoint, rows[0], self.plan.sides) if rows else None

    def _options(self, evidence: Evidence) -> CompareOptions:
        test = evidence.claim.test
        return CompareOptions(
            baseline=evidence.baseline,
            alternative="better",
            test="sign-flip" if test == "sign-flip" else "auto",
            method="cr2" if test == "t" else "auto",
            resamples=self.plan.resamples,
            seed=self.plan.seed,
        )
