"""Every score and comparison of a table: what a report says, and what ranks are made from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.analysis import cautions
from evalstats_core.analysis.comparisons import comparison_frame, pairs
from evalstats_core.analysis.hypotheses import INCONCLUSIVE
from evalstats_core.analysis.ordering import best_first
from evalstats_core.analysis.scores import score_frame, with_reported_figures
from evalstats_core.analysis.study import Study
from evalstats_core.notes import Note, by_importance
from evalstats_core.options import CompareOptions
from evalstats_core.stats.multiplicity import is_significant
from evalstats_core.table.model import Table


@dataclass(frozen=True)
class FamilySummary:
    """The comparisons that were corrected together."""

    size: int
    adjust: str
    alpha: float
    alternative: str
    margin: float
    test: str
    n_significant_unadjusted: int
    n_decided: int


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Findings:
    scores: pd.DataFrame
    comparisons: pd.DataFrame
    options: CompareOptions
    models: tuple[str, ...]
    table: Table
    study: Study
    headline: tuple[tuple[str, str], ...]  # the tasks and metrics that the report leads with
    shows: tuple[str, ...] = ("scores", "comparisons")
    notes: tuple[Note, ...] = ()
    sources: tuple[str, ...] = ()

    @property
    def family(self) -> FamilySummary:
        options, rows = self.options, self.comparisons
        return FamilySummary(
            size=int(rows["p"].notna().sum()),
            adjust=options.adjust,
            alpha=options.alpha,
            alternative=options.alternative,
            margin=options.margin,
            test=options.test,
            n_significant_unadjusted=int(is_significant(rows["p"].to_numpy(), options.alpha).sum()),
            n_decided=int((rows["verdict"] != INCONCLUSIVE).sum()),
        )

    def facts(self) -> dict[str, Any]:
        return {
            "confidence": self.options.confidence,
            "family": asdict(self.family),
            "clusters": self.table.clusters,
        }


def analyse(table: Table, options: CompareOptions, shows: Sequence[str] = ("scores", "comparisons")) -> Findings:
    study = Study(table, options)
    scores = score_frame(study, study.scored)
    headline = tuple((endpoint.task, endpoint.metric) for endpoint in study.compared if not endpoint.slice)
    order = best_first(study, scores)
    scores = with_reported_figures(study, scores)
    position = dict(zip(np.array(study.models, dtype=object)[order], study.everyone, strict=True))
    endpoint = scores.groupby(["level", "task", "metric", "slice"], sort=False, dropna=False).ngroup()
    scores = scores.iloc[np.lexsort((scores["model"].map(position), endpoint))].reset_index(drop=True)
    study.notes += cautions.score_notes(study, scores)
    compared = order if "comparisons" in shows else order[:0]
    comparisons = comparison_frame(study, options, compared, scores)
    study.notes += cautions.comparison_notes(study, options, pairs(study, options, compared), comparisons)
    return Findings(
        scores=scores,
        comparisons=comparisons,
        options=options,
        models=tuple(position),
        table=table,
        study=study,
        headline=headline,
        shows=tuple(shows),
        notes=by_importance(study.notes),
        sources=table.sources,
    )
