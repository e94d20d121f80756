"""Corrected scores and differences for one task, as columns."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evalstats_core.analysis.columns import Columns, select
from evalstats_core.analysis.hypotheses import Hypothesis
from evalstats_core.judges.judged import Judged
from evalstats_core.judges.options import DebiasOptions
from evalstats_core.stats import prediction_powered as ppi
from evalstats_core.stats.arrays import Floats, Ints, divide
from evalstats_core.stats.differences import TPivot, paired_pivot
from evalstats_core.stats.engine import Correction, estimate
from evalstats_core.stats.influence import mean_influence
from evalstats_core.stats.intervals import Bounds, bounded_interval, t_interval
from evalstats_core.stats.prediction_powered import Corrected, Scores

CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Corrections:
    part: Judged
    options: DebiasOptions

    def scores(self) -> Columns:
        own = self.part.by_item
        corrected, weight = self._mean(own.scores, self.options.judge_weight)
        alone, n_labels = self._mean(own.scores, 0.0)[0], own.scores.labelled.sum(-1)
        columns = self._shared(own.scores, corrected, alone, self.part.bounds) | self._judge_only(own.scores.judge)
        columns |= {"model": own.models, "n_missing": own.n_missing, "n_labels": n_labels, "judge_weight": weight}
        columns["labels_worth"] = ppi.labels_worth(corrected, alone, n_labels)
        return select(columns, columns["n_items"] > 0)

    def differences(self, first: Ints, second: Ints) -> Iterator[Columns]:
        """Each model keeps its own calibration, on the items that both have."""
        own, step = self.part.by_item, max(CELLS_AT_ONCE // len(self.part.by_item.items), 1)
        for start in range(0, len(first), step):
            ones, others = first[start : start + step], second[start : start + step]
            one, other = own.scores.of_models(ones, others), own.scores.of_models(others, ones)
            corrected, alone = (self._difference(one, other, weight) for weight in (self.options.judge_weight, 0.0))
            limits = (-self.part.span, self.part.span) if self.part.bounds else None
            columns = self._shared(one, corrected, alone, limits) | self._judge_only_difference(one.judge - other.judge)
            columns |= {"model": own.models[ones], "baseline": own.models[others], "p": Hypothesis().p(corrected, True)}
            columns["n_missing"] = own.n_missing[ones] + own.n_missing[others]
            columns["n_labels"] = one.labelled.sum(-1) + other.labelled.sum(-1)
            columns["labels_worth"] = ppi.labels_worth(corrected, alone, columns["n_labels"])
            yield select(columns, columns["n_items"] > 0)

    @property
    def _correction(self) -> Correction:
        return "cr1" if self.options.method == "cr1" else "cr2"

    def _corrected(self, scores: Scores, weight: float | None) -> tuple[Corrected, Floats]:
        share = np.nan_to_num(ppi.unlabelled_share(scores))
        slope = ppi.tuned_slope(scores) if weight is None else divide(weight, share, 0.0)
        # With every item labelled the judge adds nothing, unless it saw epochs that the humans did not.
        slope = slope * (np.nan_to_num(scores.judge) != np.nan_to_num(scores.judged)).any(-1)
        return Corrected.of(scores, self.part.by_item.clusters, slope, self.part.span, self._correction), slope * share

    def _mean(self, scores: Scores, weight: float | None) -> tuple[TPivot, Floats]:
        if self.options.method == "ppi-python":
            return ppi.ppi_python(scores, weight)
        corrected, weights = self._corrected(scores, weight)
        return corrected.pivot(guarded=self.options.method == "auto"), weights

    def _difference(self, one: Scores, other: Scores, weight: float | None) -> TPivot:
        if self.options.method == "ppi-python":  # it knows one mean, so it takes the items' differences
            return ppi.ppi_python(Scores(*(a - b for a, b in zip(one, other, strict=True))), weight)[0]
        difference = self._corrected(one, weight)[0] - self._corrected(other, weight)[0]
        return difference.pivot(guarded=self.options.method == "auto")

    def _shared(self, scores: Scores, corrected: TPivot, alone: TPivot, bounds: Bounds | None) -> Columns:
        present, method = ~np.isnan(scores.judge), self.options.method
        return self.part.about | {
            **self._figures("", corrected, bounds),
            **self._figures("human_", alone, bounds),
            "se": np.sqrt(corrected.variance),
            "df": corrected.df,
            "n_items": present.sum(-1),
            "n_clusters": (self.part.by_item.clusters.sums(present) > 0).sum(-1),
            "method": {"auto": "guarded-ppi", "ppi-python": method}.get(method, f"ppi-{method}"),
            "higher_is_better": self.part.higher_is_better,
        }

    def _figures(self, prefix: str, pivot: TPivot, bounds: Bounds | None) -> Columns:
        if bounds and self.options.method == "auto":
            pivot = TPivot(np.clip(pivot.value, *bounds), pivot.variance, pivot.df, pivot.guard)
            return _named(prefix, pivot.value, *np.clip(pivot.interval(self.options.alpha), *bounds))
        return _named(prefix, pivot.value, *pivot.interval(self.options.alpha))

    def _judge_only(self, judge: Floats) -> Columns:
        found = estimate(mean_influence(judge, self.part.by_item.clusters, ~np.isnan(judge)), self._correction)
        are_rates = self.options.method == "auto" and np.nanmin(judge) >= 0 and np.nanmax(judge) <= 1
        alpha = self.options.alpha
        return _named(
            "judge_", found.value, *(bounded_interval(found, (0, 1), alpha) if are_rates else t_interval(found, alpha))
        )

    def _judge_only_difference(self, gaps: Floats) -> Columns:
        found = estimate(mean_influence(gaps, self.part.by_item.clusters, ~np.isnan(gaps)), self._correction)
        span = float(np.nanmax(self.part.judge) - np.nanmin(self.part.judge))
        return self._figures("judge_", paired_pivot(found, span, self.options.method == "auto"), None)


def _named(prefix: str, value: Floats, low: Floats, high: Floats) -> Columns:
    low, high = np.where(low < high, (low, high), np.nan)
    return {f"{prefix}estimate": value, f"{prefix}ci_low": low, f"{prefix}ci_high": high}
