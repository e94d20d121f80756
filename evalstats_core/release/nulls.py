"""Simulated results of a hypothesis that is false, but only just: the candidate is at its margin, or is no better."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import ndtr

from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.release.evidence import Evidence, with_panels
from evalstats_core.release.freeze import USUAL_DISAGREEMENT
from evalstats_core.release.measures import Measurer, continuity
from evalstats_core.release.missing import as_planned
from evalstats_core.release.plan import Plan
from evalstats_core.release.plan_tables import Claim
from evalstats_core.release.rules import Rules
from evalstats_core.stats.arrays import Floats, divide
from evalstats_core.stats.differences import Tango, TPivot
from evalstats_core.stats.distributions import t_upper_tail
from evalstats_core.stats.resampling import TIE, Signs, flipped_t, sign_test
from evalstats_core.table.panel import Panel

Look = tuple[Floats, Floats]  # for each draw, the one-sided p and the gain


def pass_fail_looks(claim: Claim, rules: Rules, draws: int, rng: np.random.Generator) -> Iterator[Look]:
    """Independent pass/fail items. A margin too wide for those is on another scale, and is left aside."""
    margin = claim.margin if claim.margin < 1 - USUAL_DISAGREEMENT else 0.0
    shares = [USUAL_DISAGREEMENT / 2, USUAL_DISAGREEMENT / 2 + margin, 1 - USUAL_DISAGREEMENT - margin]
    counts, seen = np.zeros((draws, 3)), 0
    for look in range(1, len(rules.alphas) + 1):
        n = rules.planned_items(claim, look)
        counts, seen = counts + rng.multinomial(n - seen, shares, draws), n
        wins, losses, _ = counts.T
        gain = (wins - losses) / n
        if claim.test == "sign-flip":
            yield sign_test(wins, losses)[1], gain
        elif claim.test == "t":
            variance = np.maximum((wins + losses) / n - gain**2, 0) / max(n - 1, 1)
            yield TPivot(gain, variance, np.full(draws, n - 1.0)).tails(-margin)[1], gain
        else:
            yield Tango(wins, losses, np.full(draws, float(n))).tails(continuity(rules.plan.sides, n) - margin)[1], gain


class Flipper:
    """Real differences with each cluster's sign flipped, in all hypotheses at once, and moved to the margin."""

    def __init__(self, plan: Plan, n_units: int, draws: int, seed: int) -> None:
        self.plan, self.measurer = plan, Measurer(plan)
        self.signs = Signs.draw(n_units, draws, seed)
        self.arrival = np.random.default_rng([seed, 1]).permutation(n_units)
        flips = any(claim.test == "sign-flip" for claim in plan.family)
        self.test_signs = Signs.draw(n_units * flips, plan.resamples, seed + 1)

    def looks(self, evidence: Evidence) -> Iterator[Look]:
        whole = as_planned(evidence, self.plan.missing)
        for share in self.plan.looks:
            yield self._flipped(
                evidence, whole if share == 1 else with_panels(whole, partial(self._early, share=share))
            )

    def _early(self, panel: Panel, share: float) -> Panel:
        """The clusters that come first in a random order."""
        arrival = self.arrival[panel.units]
        return panel.sliced((arrival <= np.quantile(arrival, share))[panel.responses.cells % panel.shape[1]])

    def _flipped(self, evidence: Evidence, endpoint: Endpoint) -> Look:
        claim, measure = evidence.claim, self.measurer.measure(evidence, endpoint)
        if measure is None or np.isnan(measure["variance"]):
            return np.full(self.signs.draws, np.nan), np.zeros(self.signs.draws)
        sides = evidence.models[:, None]
        average = endpoint.average(lambda panel: panel.difference(*sides), *sides)
        terms, units = average.totals_and_shares()[0], average.units
        gain = self.signs.flipped_sums(terms, units)[0]
        if claim.test == "sign-flip":
            others = np.sort(self.test_signs.flipped_sums(terms, units)[0])
            as_large = len(others) - np.searchsorted(others, gain - TIE * np.abs(terms).sum())
            p = (as_large + 1) / (len(others) + 1)
        elif measure["tango"]:  # with no margin left, Tango's statistic is the sum over the root of its squares
            step = continuity(self.plan.sides, measure["n_items"])
            p = ndtr(-divide(gain - step, np.sqrt((terms**2).sum()), 0.0))
        else:
            p = t_upper_tail(measure["df"], flipped_t(average, measure.row["guard"], 0.0, self.signs)[0, 1:])
        return p, gain - claim.margin
