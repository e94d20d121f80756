"""A mean, sharpened by references whose true means are known: the intercept of a regression on them."""

from dataclasses import dataclass, replace

import numpy as np

from evalstats_core.stats.arrays import ROUNDING, Floats, divide, row_dot
from evalstats_core.stats.engine import Correction, Estimate, estimate
from evalstats_core.stats.influence import Clusters, mean_influence


@dataclass(frozen=True)
class Controlled:
    estimate: Estimate
    slopes: Floats
    residuals: Floats


def control_variate(scores: Floats, offsets: Floats, clusters: Clusters, correction: Correction) -> Controlled | None:
    """`offsets` are references by items: each score less its known mean. None if they do not vary on their own."""
    basis, triangle = np.linalg.qr(np.column_stack([np.ones(len(scores)), offsets.T]))
    if len(scores) <= len(offsets) + 1 or np.abs(np.diag(triangle)).min() < 1e-9 * np.abs(triangle).max():
        return None
    inverse = np.linalg.inv(triangle)
    coefficients, residuals = inverse @ (basis.T @ scores), scores - basis @ (basis.T @ scores)
    leverages = np.moveaxis(clusters.sums(basis.T[:, None] * basis.T[None]), -1, 0)
    directions = inverse[0] @ _inverse_root_of_rest(leverages) if correction == "cr2" else inverse[:1]
    sums = row_dot(clusters.sums(basis.T * residuals).T, directions)
    plain = mean_influence(scores[None], clusters)
    # The engine corrects for a mean's leverage, and CR2 here has already corrected for the regression's.
    undo = np.sqrt(1 - plain.shares) if correction == "cr2" else np.ones((1, 1))
    found = replace(estimate(replace(plain, sums=sums * undo), correction), value=coefficients[:1])
    if correction == "cr2":
        found = replace(found, df=np.where(np.isnan(found.df), np.nan, _df(directions, leverages)))
    return Controlled(found, coefficients[1:], residuals)


def _inverse_root_of_rest(leverages: Floats) -> Floats:
    values, vectors = np.linalg.eigh(leverages)
    scales = divide(1.0, np.sqrt(np.where(1 - values > ROUNDING, 1 - values, 0.0)), 0.0)
    return np.asarray((vectors * scales[:, None]) @ vectors.swapaxes(1, 2))


def _df(directions: Floats, leverages: Floats) -> Floats:
    """Bell and McCaffrey's df for the intercept, without forming the matrix of clusters by clusters."""
    pulls = np.einsum("gi,gij->gj", directions, leverages)
    own, overlap = row_dot(pulls, directions), row_dot(pulls, pulls)
    return divide((own - overlap).sum() ** 2, (own**2 - 2 * own * overlap).sum() + ((pulls.T @ pulls) ** 2).sum())
