"""Differences between pairs of models, before any interval or adjustment. Pairs go through in batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from evalstats_core.analysis.columns import Columns, select
from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.analysis.hypotheses import Hypothesis
from evalstats_core.analysis.scores import correction_of, design_columns
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError
from evalstats_core.options import CompareOptions
from evalstats_core.stats.arrays import Bools, Floats, Ints
from evalstats_core.stats.differences import Discordant, McNemar, TPivot, paired_pivot, unpaired_pivot
from evalstats_core.stats.engine import Estimate, estimate
from evalstats_core.stats.influence import Average
from evalstats_core.stats.resampling import Bootstrap, SignFlip, Signs, flipped_t
from evalstats_core.table.panel import Panel

CELLS_AT_ONCE = 6_000_000
MOST_MAX_T_CELLS = 200_000_000

# What a row has where its test gives nothing of the kind.
DEFAULTS: Columns = {
    **dict.fromkeys(("wins", "losses", "p", "ci_low", "ci_high", "correlation", "se_unpaired"), np.nan),
    "tango": False,
    "can_grow": True,
    "smallest_p": 0.0,
    "n_unmatched": 0,
    "n_missing": 0,
    "one_sided_gaps": False,
}


def pivot_columns(pivot: TPivot) -> Columns:
    return {
        "estimate": pivot.value,
        "variance": pivot.variance,
        "df": pivot.df,
        "guard": pivot.guard,
        "se": pivot.variance**0.5,
    }


@dataclass
class Contrasts:
    """Each of the `first` models less its `second`, on some endpoints of a study."""

    study: Study
    options: CompareOptions
    first: Ints
    second: Ints

    def __post_init__(self) -> None:
        self.hypothesis = Hypothesis(self.options.alternative, self.options.margin)
        if self.options.adjust == "max-t" and self.options.margin:
            raise InputError("max-t flips signs, which cannot test a margin. Use --adjust holm.")
        self.guarded = self.options.method not in ("cr1", "cr2")

    def rows(self, endpoints: list[Endpoint]) -> Iterator[Columns]:
        """Batches of columns, for the pairs that share items on each endpoint."""
        n_items = sum(len(panel.items) for panel in {panel for endpoint in endpoints for panel in endpoint.panels})
        resampled = self.options.method == "bootstrap" or self.options.test == "sign-flip"
        step = max(CELLS_AT_ONCE // max(n_items, resampled * self.options.resamples, 1), 1)
        if (
            self.options.adjust == "max-t"
            and len(self.first) * len(endpoints) * self.options.resamples > MOST_MAX_T_CELLS
        ):
            raise InputError("There are too many comparisons for max-t. Use --baseline, fewer --resamples, or Holm.")
        for start in range(0, len(self.first), step):
            yield from self._batch(endpoints, np.arange(start, min(start + step, len(self.first))))

    @cached_property
    def signs(self) -> Signs:
        return Signs.draw(self.study.n_units, self.options.resamples, self.options.seed)

    def _batch(self, endpoints: list[Endpoint], pairs: Ints) -> Iterator[Columns]:
        first, second = self.first[pairs], self.second[pairs]
        difference = cache(lambda panel: panel.difference(first, second))
        for index, endpoint in enumerate(endpoints):
            if not (endpoint.ran(first) & endpoint.ran(second)).any():
                continue
            if self.options.unpaired:
                columns = self._unpaired(endpoint, first, second)
            else:
                columns = self._paired(endpoint, endpoint.average(difference, first, second), first, second)
            flips = columns.pop("flips", None)
            kept = select(DEFAULTS | columns | {"endpoint": index, "pair": pairs}, columns["n_items"] > 0)
            yield kept if flips is None else kept | {"flips": flips[columns["n_items"] > 0]}

    def _unpaired(self, endpoint: Endpoint, first: Ints, second: Ints) -> Columns:
        one, other = self._side(endpoint, first, second), self._side(endpoint, second, first)
        span = endpoint.span if self.guarded and endpoint.bounds else None
        return unpaired_columns(one, other, span) | self._gaps(endpoint, first, second, paired=False)

    def _side(self, endpoint: Endpoint, models: Ints, others: Ints) -> Estimate:
        def sizes(panel: Panel) -> Floats:
            return panel.n_present[panel.row_of[models]] * (panel.n_present[panel.row_of[others]] > 0)

        average = endpoint.average(lambda panel: panel.influence(models), models, sizes=sizes)
        return estimate(average, correction_of(self.options))

    def _paired(self, endpoint: Endpoint, average: Average, first: Ints, second: Ints) -> Columns:
        found = estimate(average, correction_of(self.options))
        # Without a range there is no guard, unless the interval would otherwise have no width.
        guarded = self.guarded & ((endpoint.bounds is not None) | (found.variance == 0))
        pivot, counts = paired_pivot(found, endpoint.span, guarded), Discordant.of(found)
        binary = endpoint.plain_binary(first) & endpoint.plain_binary(second)
        tango = binary & self.guarded & (found.n_items > 1) & (self.options.method != "bootstrap")
        method = np.where(tango, "tango", np.where(guarded, "guarded-t", correction_of(self.options))).astype(object)
        columns = design_columns(found) | pivot_columns(pivot) | self._gaps(endpoint, first, second, paired=True)
        columns |= {"wins": counts.wins, "losses": counts.losses, "tango": tango, "method": method}
        columns |= _pairing(endpoint, average, first, second)
        if self.options.method == "bootstrap":
            columns |= self._bootstrap(endpoint, average, found)
        if self.options.test == "mcnemar":
            _check_mcnemar(endpoint, binary | (found.n_items == 0))
            columns |= {"p": self.hypothesis.p(McNemar(**vars(counts)), endpoint.sign > 0)}
        if self.options.test == "sign-flip":
            test = SignFlip(average, self.signs)
            columns["p"] = self.hypothesis.p(test, endpoint.sign > 0)
            columns["smallest_p"] = self.hypothesis.n_tails * test.smallest_tail()
        if self.options.adjust == "max-t":
            columns["flips"] = self._flips(endpoint, average, pivot)
        return columns

    def _bootstrap(self, endpoint: Endpoint, average: Average, found: Estimate) -> Columns:
        resampled = Bootstrap.of(average, found.df, self.options.resamples, self.options.seed)
        low, high = resampled.interval(self.options.interval_alpha)
        p, smallest = (
            self.hypothesis.p(resampled, endpoint.sign > 0),
            resampled.smallest_tail,
        )
        # Resampling finds no spread in equal differences, so those keep the default test.
        low, high, p = np.where(low < high, (low, high, p), np.nan)
        method = np.where(low < high, "bootstrap", "guarded-t").astype(object)
        return {
            "ci_low": low,
            "ci_high": high,
            "p": p,
            "method": method,
            "smallest_p": self.hypothesis.n_tails * smallest,
        }

    def _flips(self, endpoint: Endpoint, average: Average, pivot: TPivot) -> Floats:
        sign = endpoint.sign
        gains = sign * flipped_t(average, pivot.guard, sign * self.hypothesis.null_gain, self.signs)
        return Hypothesis(self.options.alternative).distance(gains).astype(np.float32)

    def _gaps(self, endpoint: Endpoint, first: Ints, second: Ints, *, paired: bool) -> Columns:
        n_missing, one_sided = np.zeros(len(first)), np.zeros(len(first), dtype=bool)
        for panel in map(self.study.before_filling, endpoint.panels):
            rows, others = panel.row_of[first], panel.row_of[second]
            if panel.n_missing.any():
                both = panel.has(first) & panel.has(second)
                n_missing += both * (panel.n_missing[rows] + panel.n_missing[others])
                differ = (panel.gaps[rows] != panel.gaps[others]).any(-1)
                one_sided |= both & (differ | (panel.n_missing[rows] != panel.n_missing[others]) | (not paired))
        return {"n_missing": n_missing, "one_sided_gaps": one_sided & (n_missing > 0)}


def unpaired_columns(one: Estimate, other: Estimate, span: float | None) -> Columns:
    both = (one.n_items > 0) & (other.n_items > 0)
    return pivot_columns(unpaired_pivot(one, other, span)) | {
        "n_items": both * (one.n_items + other.n_items),
        "n_clusters": one.n_clusters + other.n_clusters,
        "design_effect": np.nan,
        "n_effective": np.nan,
        "method": "welch" if span is None else "guarded-welch",
    }


def _pairing(endpoint: Endpoint, average: Average, first: Ints, second: Ints) -> Columns:
    """How many items only one of the two has, and how alike the two score on the others."""
    unmatched = np.zeros(len(first))
    for panel, stratum, weight in zip(endpoint.panels, average.strata, average.weights, strict=True):
        own = panel.n_present[panel.row_of[first]] + panel.n_present[panel.row_of[second]]
        unmatched += (weight > 0) * (own - 2 * stratum.n_items)
    panel, *others = endpoint.panels
    if others or not panel.is_mean:
        return {"n_unmatched": unmatched}
    return {
        "n_unmatched": unmatched,
        "correlation": panel.correlations[panel.row_of[first], panel.row_of[second]],
    }


def _check_mcnemar(endpoint: Endpoint, applies: Bools) -> None:
    if not applies.all():
        suite = " Add --no-suite, or use" if endpoint.level == "suite" else " Use"
        raise InputError(
            f"McNemar's test needs one pass or fail on each independent item of one task, and {endpoint.metric} in "
            f"{endpoint.task} is not that.{suite} --test sign-flip, which is the same test for any scores and clusters."
        )
