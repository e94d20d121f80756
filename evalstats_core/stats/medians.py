"""A median of item scores. It has no derivative, so its slope is read off an interval of order statistics.

docs/methods.md, "A median", has the formulas.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from evalstats_core.stats.arrays import Bools, Floats, divide
from evalstats_core.stats.distributions import t_quantile
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import Average, Clusters, Influence, mean_influence

_SLOPE_ALPHA = 0.05  # the interval that gives the slope, whatever level is asked for later
_SLOPE_Z = float(ndtri(1 - _SLOPE_ALPHA / 2))


def upper_median(scores: Floats) -> float:
    """The middle score, or the upper of the two. NaN if there is none."""
    if len(scores) == 0:
        return np.nan
    return float(np.sort(scores)[len(scores) // 2])


@dataclass(frozen=True)
class _Window:
    """The sorted scores that could be one model's true median, and the side of it that each item is on."""

    median: float
    scores: Floats
    sides: Floats  # centred, and 0 for an absent item
    is_closed: bool  # false if there are too few items to rule out a median beyond all the scores

    @property
    def largest_step(self) -> float:
        return float(np.diff(self.scores).max(initial=0.0))


def median_interval(scores: Floats, present: Bools, clusters: Clusters, alpha: float) -> tuple[Floats, Floats]:
    """Woodruff's interval for each row of `scores`: two of its own scores, or NaN where it has too few."""
    low, high = np.full((2, len(scores)), np.nan)
    for row in np.flatnonzero(present.sum(-1) > 1):
        window = _window(scores[row], present[row], clusters, alpha)
        if window.is_closed:
            low[row], high[row] = window.scores[0], window.scores[-1]
    return low, high


def median_influence(scores: Floats, present: Bools, clusters: Clusters, less: Floats | None = None) -> Influence:
    """The median of each row of `scores`, or that less the median of the same row of `less`."""
    values, pseudo_values = np.zeros(len(scores)), np.zeros(scores.shape)
    for row in np.flatnonzero(present.any(-1)):
        window = _window(scores[row], present[row], clusters, _SLOPE_ALPHA)
        value = window.median
        step = window.largest_step
        influence = _item_influence(window, clusters)
        if less is not None:
            other = _window(less[row], present[row], clusters, _SLOPE_ALPHA)
            value -= other.median
            step = max(step, other.largest_step)
            influence = influence - _item_influence(other, clusters)
        # A median moves in jumps, which pairing does not cancel. So the interval is widened by the largest.
        spread = _spread(influence, clusters)
        widened = influence * divide(spread + step / _SLOPE_Z, spread, 0.0)
        values[row] = value
        pseudo_values[row] = value + widened * present[row].sum()
    return replace(mean_influence(pseudo_values, clusters, present), value=values)  # free of rounding


def _window(scores: Floats, present: Bools, clusters: Clusters, alpha: float) -> _Window:
    ordered = np.sort(scores[present])
    n = len(ordered)
    median = float(ordered[n // 2])
    # Scores that tie with the median go to the side that makes the two halves more even.
    above = min(scores > median, scores >= median, key=lambda side: abs(side[present].mean() - 0.5))
    share = estimate(Average.of(mean_influence(above[None].astype(float), clusters, present[None])))
    design_effect = np.fmax(share.design_effect[0], 1.0)
    reach = t_quantile(share.df, 1 - alpha / 2)[0] * np.sqrt(design_effect * n) / 2
    n_outside = int(np.floor(np.nan_to_num((n - 1) / 2 - reach, nan=-1.0, neginf=-1.0)))
    first = max(n_outside, 0)
    sides = np.where(present, above - above[present].mean(), 0.0)
    return _Window(median, ordered[first : n - first], sides, n_outside >= 0)


def _item_influence(window: _Window, clusters: Clusters) -> Floats:
    """Scaled to the standard error that the window's width implies."""
    error = (window.scores[-1] - window.scores[0]) / (2 * _SLOPE_Z)
    return window.sides * divide(error, _spread(window.sides, clusters), 0.0)


def _spread(influence: Floats, clusters: Clusters) -> float:
    """By clusters or by items, whichever is larger, since a few clusters can cancel by luck."""
    return float(max(np.linalg.norm(clusters.sums(influence)), np.linalg.norm(influence)))
