"""What the data say of each hypothesis of a plan, before the ledger is consulted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evalstats_core.release import blockers, missing
from evalstats_core.release.blockers import Blocker
from evalstats_core.release.evidence import Evidence, gather, labels_of
from evalstats_core.release.measures import Measure, Measurer, intervals
from evalstats_core.release.naming import in_plans_terms
from evalstats_core.release.pairs import Pairs
from evalstats_core.release.plan import Plan
from evalstats_core.release.rules import Rules, is_worthwhile
from evalstats_core.stats.arrays import Bools, Floats
from evalstats_core.stats.multiplicity import adjust_p, is_significant
from evalstats_core.table.model import Table


@dataclass(frozen=True)
class Scenario:
    """The family under one reading of its missing scores. Arrays run over `plan.claims`."""

    measures: list[Measure | None]
    rules: Rules
    alpha: float

    def each(self, name: str) -> Floats:
        return np.array([getattr(measure, name) if measure else np.nan for measure in self.measures])

    @cached_property
    def p(self) -> Floats:
        return self.each("p")

    @cached_property
    def adjusted(self) -> Floats:
        """NaN outside the family."""
        return self._padded(self.rules.adjusted(self.p[: len(self.rules.ids)]))

    @cached_property
    def against(self) -> Floats:
        """Holm's adjustment of the opposite tests, so that false fails are as rare as false passes."""
        return self._padded(adjust_p(self.each("p_against")[: len(self.rules.ids)], "holm", len(self.rules.ids)))

    @cached_property
    def worthwhile(self) -> Bools:
        claims = self.rules.plan.claims
        return is_worthwhile(self.each("gain"), *np.array([(c.threshold, c.margin) for c in claims]).T)

    @cached_property
    def shown(self) -> Bools:
        return is_significant(self.adjusted, self.alpha)

    @cached_property
    def passed(self) -> Bools:
        return self.shown & self.worthwhile

    @cached_property
    def failed(self) -> Bools:
        return is_significant(self.against, self.alpha)

    def _padded(self, of_family: Floats) -> Floats:
        return np.concatenate([of_family, np.full(len(self.measures) - len(of_family), np.nan)])


class Assessment:
    def __init__(self, plan: Plan, table: Table) -> None:
        table = in_plans_terms(table, plan)
        self.plan, self.table, self.rules, self.claims = plan, table, Rules(plan), plan.claims
        self.found, self.labels = gather(plan, table), labels_of(plan, table)
        self.evidence = {name: own for name, own in self.found.items() if isinstance(own, Evidence)}
        self.pairs = {name: Pairs(own) for name, own in self.evidence.items()}
        self.missing = {name: list(missing.counts(own)) for name, own in self.evidence.items()}
        self.look = self.rules.look_reached([self.n_given(name) for name in self.rules.ids])
        self.alpha = float(self.rules.alphas[max(self.look, 1) - 1])
        # Also at an interim look: rows that are yet to come cannot be told from rows that were dropped.
        self.unmatched_count = plan.unmatched == "missing"
        self._measurer = Measurer(plan)
        planned = {n: self._measurer.measure(e, missing.as_planned(e, plan.missing)) for n, e in self.evidence.items()}
        self.planned = Scenario([planned.get(claim.id) for claim in self.claims], self.rules, self.alpha)
        self.worst, self.best = self._extreme(worst=True), self._extreme(worst=False)

    def n_given(self, name: str) -> int:
        return self.evidence[name].n_given if name in self.evidence else 0

    def gaps(self, name: str) -> list[dict[str, Any]]:
        """The counts of missing scores that the best and worst case fill."""
        return [one for one in self.missing.get(name, ()) if self.unmatched_count or one["reason"] != missing.NOT_RUN]

    @cached_property
    def blockers(self) -> list[Blocker]:
        found = list(blockers.of_logs(self.plan, self.table))
        for claim in self.claims:
            planned, n_missing = self.rules.planned_items(claim, max(self.look, 1)), len(self.gaps(claim.id))
            own = blockers.of_claim(self.found[claim.id], self.plan, planned, n_missing)
            found += [Blocker(code, cause, claim.id) for code, cause in own]
        return found

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return intervals([measure for measure in self.planned.measures if measure], self.alpha)

    def _extreme(self, *, worst: bool) -> Scenario:
        measures = list(self.planned.measures)
        for index, claim in enumerate(self.claims):
            if self.gaps(claim.id):
                own = self.evidence[claim.id]
                filled = missing.extreme(own, self.plan.missing, worst=worst, unmatched=self.unmatched_count)
                measures[index] = self._measurer.measure(own, filled)
        return Scenario(measures, self.rules, self.alpha)
