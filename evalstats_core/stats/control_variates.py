"""A mean, sharpened by references whose true means are known: the intercept of a regression on them."""

from dataclasses import dataclass

import numpy as np

from evalstats_core.stats.arrays import Floats
from evalstats_core.stats.influence import Clusters, RegressionInfluence, mean_influence

COLLINEAR = 1e-9  # a regressor that adds less than this, relative to the largest, adds nothing


@dataclass(frozen=True)
class Controlled:
    intercept: RegressionInfluence
    slopes: Floats
    residuals: Floats


def control_variate(scores: Floats, offsets: Floats, clusters: Clusters) -> Controlled | None:
    """`offsets` are references by items: each score less its known mean. None if they do not vary on their own."""
    if len(scores) <= len(offsets) + 1:
        return None
    basis, triangle = np.linalg.qr(np.column_stack([np.ones(len(scores)), offsets.T]))
    if np.abs(np.diag(triangle)).min() < COLLINEAR * np.abs(triangle).max():
        return None
    inverse = np.linalg.inv(triangle)
    in_basis = basis.T @ scores
    coefficients = inverse @ in_basis
    residuals = scores - basis @ in_basis
    intercept = RegressionInfluence(
        value=float(coefficients[0]),
        direction=inverse[0],
        sums=clusters.sums(basis.T * residuals).T,
        leverages=np.moveaxis(clusters.sums(basis.T[:, None] * basis.T[None]), -1, 0),
        mean=mean_influence(scores[None], clusters),
    )
    return Controlled(intercept, coefficients[1:], residuals)
