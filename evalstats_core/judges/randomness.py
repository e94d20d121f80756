"""Notices labels that were not given to a random subset, which the correction needs."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtri

from evalstats_core.errors import listing
from evalstats_core.judges.judged import Judged
from evalstats_core.judges.options import JudgeOptions
from evalstats_core.judges.responses import Responses
from evalstats_core.judges.sheets import key_columns
from evalstats_core.notes import Note
from evalstats_core.stats.arrays import Bools, Floats, Objects, divide
from evalstats_core.stats.influence import Clusters
from evalstats_core.stats.prediction_powered import selection_z
from evalstats_core.tabular.cells import distinct, text_or_none

NOT_RANDOM = "labels-not-random"
BY_CHANCE = 0.005  # for each kind of sign, over all models and tasks


def selection_notes(parts: Sequence[Judged], responses: Responses, options: JudgeOptions) -> Iterator[Note]:
    chance = BY_CHANCE / sum(len(part.by_item.models) for part in parts)
    as_written = _items_as_written(responses, options)
    for part in parts:
        own, found = part.by_item, np.zeros(len(part.by_item.models), dtype=bool)
        for sign, shown in _signs(part, as_written, chance):
            if (new := shown & ~found).any():
                message = (
                    f"In {part.task} ({part.metric}), the labelled items of {listing(own.models[new])} do not look "
                    f"random: {sign}. The corrected scores may then be biased. 'eval-stats judge sample' draws a "
                    "random subset to label."
                )
                yield Note(NOT_RANDOM, message, part.task)
            found |= shown


def _signs(part: Judged, as_written: pd.Index, chance: float) -> Iterator[tuple[str, Bools]]:
    own, limit = part.by_item, -ndtri(chance / 2)
    labelled, present = own.scores.labelled, ~np.isnan(own.scores.judge)
    for order in (_places(own.items), as_written.get_indexer(pd.Index(own.items))):
        places = np.where(present & (order.min() >= 0), order, np.nan)
        z = selection_z(places, labelled & ~np.isnan(places), own.clusters)
        yield "they are mostly among the first", (z < -limit) | _are_the_first(places, labelled, own.clusters, chance)
        yield "they are mostly among the last", (z > limit) | _are_the_first(-places, labelled, own.clusters, chance)
    z = selection_z(own.scores.judge, labelled, own.clusters)
    yield "the judge scores them much lower than the rest", z < -limit
    yield "the judge scores them much higher than the rest", z > limit
    yield "they all have the judge's lowest score", _all_extreme(own.scores.judge, labelled, own.clusters, chance)
    yield "they all have the judge's highest score", _all_extreme(-own.scores.judge, labelled, own.clusters, chance)


def _places(items: Objects) -> np.ndarray:
    """Each id's place when 9 comes before 10."""
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), item) for item in items]
    return np.argsort(np.argsort(np.array(padded, dtype=object), kind="stable"))


def _items_as_written(responses: Responses, options: JudgeOptions) -> pd.Index:
    columns = [t.frame[name] for t in responses.plain if (name := key_columns(t, options).get("item"))]
    return pd.Index([text_or_none(item) for column in columns for item in distinct(column)[1]], dtype=object).unique()


def _n_clusters(chosen: Bools, clusters: Clusters) -> Floats:
    return np.asarray((clusters.sums(chosen) > 0).sum(-1), dtype=float)


def _are_the_first(places: Floats, labelled: Bools, clusters: Clusters, chance: float) -> Bools:
    """Labels on a few whole clusters move no mean far, but those are seldom just the first ones."""
    last_labelled = np.where(labelled, places, -np.inf).max(-1, keepdims=True)
    n, k = _n_clusters(~np.isnan(places), clusters), _n_clusters(labelled & ~np.isnan(places), clusters)
    is_rare = gammaln(k + 1) + gammaln(n - k + 1) - gammaln(n + 1) < np.log(chance)
    most_unlabelled = (labelled.sum(-1) < 0.9 * (~np.isnan(places)).sum(-1)) & (k > 1)
    partly = (clusters.sums(labelled) < clusters.sums(~np.isnan(places))) & (clusters.sums(labelled) > 0)
    exactly = ((places <= last_labelled) == labelled).all(-1)
    return np.asarray(exactly & (is_rare | (most_unlabelled & (partly.sum(-1) > 1))))


def _all_extreme(judge: Floats, labelled: Bools, clusters: Clusters, chance: float) -> Bools:
    lowest = judge == np.nanmin(judge)
    share = divide(lowest.sum(-1), (~np.isnan(judge)).sum(-1), 1.0)
    return np.asarray((lowest | ~labelled).all(-1) & (share ** _n_clusters(labelled, clusters) < chance))
