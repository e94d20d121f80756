"""The main verbs: scores, comparisons, and the report that holds both."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evalstats_core.analysis import cautions
from evalstats_core.analysis.comparisons import comparison_frame, pairs
from evalstats_core.analysis.disagreements import disagreements
from evalstats_core.analysis.hypotheses import INCONCLUSIVE
from evalstats_core.analysis.ordering import best_first
from evalstats_core.analysis.scores import score_frame, with_reported_figures
from evalstats_core.analysis.study import Study
from evalstats_core.describe.figures import report_figures
from evalstats_core.describe.methods import report_methods
from evalstats_core.describe.report import describe_report
from evalstats_core.errors import InputError, listing, suggestion
from evalstats_core.loading import load_with
from evalstats_core.notes import by_importance
from evalstats_core.options import CompareOptions, ScoreOptions
from evalstats_core.registry import registry
from evalstats_core.render.document import Block, Document
from evalstats_core.render.figures import Figure
from evalstats_core.render.result import Result
from evalstats_core.stats.arrays import Floats
from evalstats_core.stats.multiplicity import METHODS, adjust_p, is_significant
from evalstats_core.table.model import Table


@dataclass(frozen=True)
class Family:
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
class Report(Result):
    """`scores` and `comparisons` are DataFrames with one row for each estimate. `models` are best first."""

    scores: pd.DataFrame
    comparisons: pd.DataFrame
    options: CompareOptions
    models: tuple[str, ...]
    table: Table
    study: Study
    headline: tuple[tuple[str, str], ...]  # the tasks and metrics that the report leads with
    shows: tuple[str, ...] = ("scores", "comparisons")
    sections: tuple[Block, ...] = field(default=())  # from plugins

    @property
    def family(self) -> Family:
        options, rows = self.options, self.comparisons
        return Family(
            size=int(rows["p"].notna().sum()),
            adjust=options.adjust,
            alpha=options.alpha,
            alternative=options.alternative,
            margin=options.margin,
            test=options.test,
            n_significant_unadjusted=int(is_significant(rows["p"].to_numpy(), options.alpha).sum()),
            n_decided=int((rows["verdict"] != INCONCLUSIVE).sum()),
        )

    def lists(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in self.shows}

    def facts(self) -> dict[str, Any]:
        return {
            "confidence": self.options.confidence,
            "family": asdict(self.family),
            "clusters": self.table.clusters,
        }

    def document(self, *, full: bool = False) -> Document:
        return describe_report(self, "full" if full else "short")

    def long_document(self) -> Document:
        return describe_report(self, "long")

    def figures(self) -> dict[str, Figure]:
        return report_figures(self)

    def methods(self) -> str:
        return report_methods(self)

    def disagreements(self, model: str, baseline: str) -> pd.DataFrame:
        """The shared items on which two models score differently, task by task, with the largest gaps first.

        >>> report({"old": [0, 1, 1], "new": [1, 1, 0]}).disagreements("new", "old")["better"].tolist()
        ['new', 'old']
        """
        return disagreements(self.study, self.study.model(model), self.study.model(baseline, "baseline"))


def report(*sources: Any, **options: Any) -> Report:
    """Score every model, compare them in pairs, and correct for the number of comparisons.

    Sources are those of `load`. The options are the command line's, as keywords (see `CompareOptions`).
    docs/methods.md gives the formulas and their sources.

    >>> result = report({"old": [0, 1, 0, 0] * 10, "new": [1, 1, 1, 0] * 10})
    >>> result.scores["estimate"].tolist(), result.family.n_decided
    ([0.75, 0.25], 1)
    """
    return _with_sections(analyse(*load_with(CompareOptions, sources, options)))


def score(*sources: Any, **options: Any) -> Report:
    """Each model's scores, with cluster-robust standard errors and intervals.

    >>> score([1] * 50).to_frame()["ci_low"].round(3).item()
    0.929
    """
    table, own = load_with(ScoreOptions, sources, options)
    return analyse(table, CompareOptions(**asdict(own)), shows=("scores",))


def compare(*sources: Any, **options: Any) -> Report:
    """Differences between models on the items that they share, as one corrected family."""
    result = analyse(*load_with(CompareOptions, sources, options), shows=("comparisons",))
    if result.comparisons.empty:
        causes = [note.message for note in result.notes if note.code in ("not-compared", "not-reproduced")]
        raise InputError(
            causes[0] if causes else f"No two models ran the same task. The models are {listing(result.models)}."
        )
    return result


@overload
def adjust(tests: Report, method: str = ..., *, family_size: int | None = ...) -> Report: ...
@overload
def adjust(tests: ArrayLike, method: str = ..., *, family_size: int | None = ...) -> Floats: ...
def adjust(tests: Report | ArrayLike, method: str = "holm", *, family_size: int | None = None) -> Report | Floats:
    """Correct p-values, or a report's comparisons, by holm, hochberg, hommel, bonferroni, bh, by or none.

    `family_size` counts hypotheses that were declared but have no p-value. The values equal R's `p.adjust`.

    >>> adjust([0.01, 0.04, 0.03]).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    if isinstance(tests, Report):
        if family_size is not None:
            raise InputError("A report is its own family. To declare a larger one, adjust report.comparisons['p'].")
        again = analyse(tests.table, replace(tests.options, adjust=method), tests.shows)
        return _with_sections(again) if tests.sections else again
    if method.lower() not in METHODS:
        raise InputError(f"There is no adjustment {method!r} for plain p-values. {suggestion(method, METHODS)}")
    p = np.asarray(tests, dtype=float)
    if p.ndim != 1 or ((p < 0) | (p > 1)).any() or (family_size or len(p)) < np.count_nonzero(~np.isnan(p)):
        raise InputError("Give a flat list of p-values from 0 to 1, and a family_size no smaller than their number.")
    return adjust_p(p, method.lower(), family_size)


def analyse(table: Table, options: CompareOptions, shows: Sequence[str] = ("scores", "comparisons")) -> Report:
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
    return Report(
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


def _with_sections(result: Report) -> Report:
    sections, notes = list[Block](), list(result.notes)
    for plugin in registry().implementations("evalstats_report_section", report=result, table=result.table):
        try:
            sections += list(plugin.call() or ())
        except Exception as error:
            notes.append(plugin.failure(error))
    return replace(result, sections=tuple(sections), notes=by_importance(notes))
