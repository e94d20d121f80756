"""Comparisons with a score that someone published, known only by its n or its standard error."""

import numpy as np

from evalstats_core.analysis.columns import Columns, select
from evalstats_core.analysis.contrasts import DEFAULTS, unpaired_columns
from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.analysis.known_scores import KnownScore
from evalstats_core.analysis.scores import correction_of
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, listing
from evalstats_core.stats.engine import Estimate, estimate

VERY_MANY = 1e12  # a standard error with no n is taken as exact


def published_rows(published: KnownScore, study: Study, endpoints: list[Endpoint]) -> Columns:
    """Each model less the published score."""
    if len(endpoints) != 1:
        names = listing(f"{endpoint.task} {endpoint.metric}" for endpoint in endpoints)
        raise InputError(f"--published is one score, and the logs have {names}. Pick one with --task and --metric.")
    (endpoint,), n = endpoints, published.n or 0
    average = endpoint.average(lambda panel: panel.influence(study.everyone), study.everyone)
    ours = estimate(average, correction_of(study.options))
    guarded = endpoint.bounds and study.options.method not in ("cr1", "cr2")
    theirs = _as_estimate(published, endpoint, len(study.models))
    columns = DEFAULTS | unpaired_columns(ours, theirs, endpoint.span if guarded else None)
    columns |= {"endpoint": 0, "n_items": ours.n_items + n, "n_clusters": ours.n_clusters + n}
    columns |= {"model": np.array(study.models, dtype=object), "baseline": published.name, "can_grow": False}
    return select(columns, ours.n_items > 0)


def _as_estimate(published: KnownScore, endpoint: Endpoint, size: int) -> Estimate:
    if published.n is None and published.se is None:
        raise InputError(f"--published needs the score's n or se, as in {published.name}={published.score:g},n=500.")
    bounds, score, n = endpoint.bounds or (-np.inf, np.inf), published.score, published.n or VERY_MANY
    published.check_within(bounds, endpoint.metric)
    variance = published.variance(bounds, all(panel.is_pass_fail for panel in endpoint.panels))
    facts = {"value": score, "variance": variance, "independent_variance": variance, "df": n - 1, "item_weight": 1 / n}
    facts |= {"mean_square": score**2 + variance * (n - 1), "mean_abs": abs(score), "cluster_size": 1}
    facts |= dict.fromkeys(("n_items", "n_clusters", "kish_n", "prior_n"), n)
    return Estimate(**{name: np.full(size, fact, dtype=float) for name, fact in facts.items()})
