"""Comparisons with a score that someone published, known only by its n or its standard error."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evalstats_core.analysis.contrasts import DEFAULTS, unpaired_columns
from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.analysis.scores import Columns, correction_of, select
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, listing
from evalstats_core.options import assignments, number
from evalstats_core.stats.engine import Estimate, estimate


@dataclass(frozen=True)
class Published:
    name: str
    score: float
    n: float | None
    se: float | None

    @classmethod
    def parse(cls, word: str) -> Self:
        first, *rest = word.split(",")
        ((name, score),) = assignments("published", (first,), "NAME=SCORE,n=ITEMS").items()
        given = {
            key.strip(): number("published", text)
            for key, text in assignments("published", tuple(rest), "n=ITEMS").items()
        }
        if not given or given.keys() - {"n", "se"} or given.get("n", 2) < 2 or given.get("se", 0) < 0:
            raise InputError(
                f"--published needs the score's n (2 or more) or se, as in {first},n=500 or {first},se=0.02."
            )
        return cls(name, number("published", score), given.get("n"), given.get("se"))

    def rows(self, study: Study, endpoints: list[Endpoint]) -> Columns:
        """Each model less this score."""
        if len(endpoints) != 1:
            names = listing(f"{endpoint.task} {endpoint.metric}" for endpoint in endpoints)
            raise InputError(f"--published is one score, and the logs have {names}. Pick one with --task and --metric.")
        (endpoint,) = endpoints
        ours = estimate(endpoint.average(lambda panel: panel.influence(study.everyone)), correction_of(study.options))
        guarded = endpoint.bounds and study.options.method not in ("cr1", "cr2")
        columns = unpaired_columns(
            ours, self._estimate(endpoint, len(study.models)), endpoint.span if guarded else None
        )
        columns |= {
            "endpoint": 0,
            "n_items": ours.n_items + (self.n or 0),
            "n_clusters": ours.n_clusters + (self.n or 0),
        }
        return select(
            DEFAULTS | columns | {"model": np.array(study.models, dtype=object), "baseline": self.name},
            ours.n_items > 0,
        )

    def _estimate(self, endpoint: Endpoint, size: int) -> Estimate:
        low, high = endpoint.bounds or (-np.inf, np.inf)
        if not low <= self.score <= high:
            raise InputError(f"The published {self.score:g} is outside {endpoint.metric}'s range, {low:g} to {high:g}.")
        if self.se is None and not all(panel.is_pass_fail for panel in endpoint.panels):
            raise InputError(
                f"{endpoint.metric} is not pass or fail, so n alone gives no error. Add se= to --published."
            )
        n = self.n or 1e12  # a standard error on its own is taken as exact
        variance = (self.score - low) * (high - self.score) / (n - 1) if self.se is None else self.se**2
        mean_square = self.score**2 + variance * (n - 1)
        facts = (self.score, variance, n - 1, n, n, variance, mean_square, abs(self.score), n, n, 1.0, 1 / n)
        return Estimate(*(np.full(size, fact, dtype=float) for fact in facts))
