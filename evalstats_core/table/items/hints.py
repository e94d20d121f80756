"""Notices a metadata field that groups a task's items, when no cluster is set."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri

from evalstats_core.notes import Note
from evalstats_core.stats.arrays import Bools, Floats, Ints
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import Clusters, mean_influence
from evalstats_core.table.items.clusters import field_values
from evalstats_core.table.items.pairing import Items, first_values
from evalstats_core.table.run import Run

LARGE_DESIGN_EFFECT = 1.5
BY_CHANCE = 0.01
MOST_FIELDS = 60

# Scores depend on these, but items are not sampled by them.
_OUTCOME = re.compile(r"(^|[._])(label|answer|answerkey|target|gold|correct|score|pred|prediction)s?(_index)?$", re.I)


class _Hint(NamedTuple):
    design_effect: float
    field: str
    n_groups: int
    se: float
    independent_se: float


def cluster_hint(runs: Sequence[Run], items: Items, scores: Floats, present: Bools) -> Iterator[Note]:
    """`scores` are the primary metric's, models by items."""
    names = sorted({name for run in runs for name in run.fields if not _OUTCOME.search(name)})[:MOST_FIELDS]
    groupings = ((name, _groups(runs, name, items)) for name in names)
    hints = [_hint(name, groups, scores, present) for name, groups in groupings if groups is not None]
    if best := max(filter(None, hints), key=lambda hint: round(hint.design_effect, 9), default=None):
        task = runs[0].info.task
        yield Note(
            "possible-cluster",
            f"In {task}, items that share a value of {best.field} score alike ({best.n_groups:,} groups, design "
            f"effect {best.design_effect:.1f}). If they were sampled together, the standard error is "
            f"{best.se:.3g}, not {best.independent_se:.3g}: use --cluster {shlex.quote(best.field)}.",
            task,
        )


def _groups(runs: Sequence[Run], name: str, items: Items) -> Ints | None:
    values = field_values(runs, name)
    of_item = first_values(values, items.of_response, len(items.ids))
    groups, distinct = pd.factorize(of_item)
    if (groups < 0).any() or not 3 <= len(distinct) <= len(groups) / 1.2:
        return None
    describes_the_item = (pd.isna(values) | (values == of_item[items.of_response])).all()
    return groups if describes_the_item else None


def _hint(name: str, groups: Ints, scores: Floats, present: Bools) -> _Hint | None:
    clustered = estimate(mean_influence(scores, Clusters.of(groups), present))
    usable = np.flatnonzero(np.isfinite(clustered.design_effect))
    if not len(usable):
        return None
    typical = usable[np.argsort(clustered.design_effect[usable], kind="stable")[len(usable) // 2]]
    effect, df = float(clustered.design_effect[typical]), clustered.df[typical]
    if effect < max(LARGE_DESIGN_EFFECT, chdtri(df, BY_CHANCE) / df):
        return None
    se = float(clustered.se[typical])
    return _Hint(effect, name, int(clustered.n_clusters[typical]), se, se / effect**0.5)
