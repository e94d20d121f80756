"""A report's plots: scores, differences, and who beats whom."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evalstats_core.describe.comparisons import TONES, leading_comparisons
from evalstats_core.describe.scores import best_score_first, leading_scores, winners_and_losers
from evalstats_core.describe.sections import by_endpoint, endpoint_name, endpoint_title
from evalstats_core.errors import counted
from evalstats_core.options import ADJUSTMENTS, CompareOptions
from evalstats_core.render.figures import Facet, Figure, Forest, Matrix, Point
from evalstats_core.render.numbers import percent

if TYPE_CHECKING:
    from evalstats_core.analysis.report import Report

MOST_POINTS = 150


def report_figures(report: Report, names: Mapping[str, str], *, ranked: bool) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    if "scores" in report.shows:
        figures["scores"] = _scores(report, names)
    if len(report.comparisons):
        figures["differences"] = _differences(report, names, ranked=ranked)
        if matrix := _matrix(report, names):
            figures["matrix"] = matrix
    return figures


def _scores(report: Report, names: Mapping[str, str]) -> Forest:
    shown = leading_scores(report, MOST_POINTS)
    if len(report.models) == 1:
        facets = [Facet(names[report.models[0]], [_point(endpoint_title(row), row) for row in shown.itertuples()])]
    else:
        facets = [
            Facet(_title(own), [_point(names[str(row.model)], row) for row in best_score_first(own).itertuples()])
            for own in by_endpoint(shown)
        ]
    said = ["Overlap does not say whether two models differ: the differences do."] * bool(len(report.comparisons))
    said += _left_out(len(report.scores) - len(shown), "score")
    return Forest(
        "Scores", f"score, with {percent(report.options.confidence)} interval", facets, caption=" ".join(said)
    )


def _differences(report: Report, names: Mapping[str, str], *, ranked: bool) -> Forest:
    options, shown = report.options, leading_comparisons(report, MOST_POINTS, ranked=ranked)
    one_pair = len(shown.drop_duplicates(["model", "baseline"])) == 1
    facets = []
    for index, own in enumerate(by_endpoint(shown)):
        rows = list(own.itertuples())
        pairs = [f"{names[str(row.model)]} vs {names[str(row.baseline)]}" for row in rows]
        title, labels = (pairs[0] * (index == 0), [_title(own)]) if one_pair else (_title(own), pairs)
        points = [_point(label, row, str(row.verdict)) for label, row in zip(labels, rows, strict=True)]
        facets.append(Facet(title, points, 0.0, _margins(options, rows[0])))
    said = []
    if len(report.comparisons) > 1 and options.adjust != "none":
        said.append(
            f"Verdicts are after {ADJUSTMENTS[options.adjust]} correction for {report.family.size:,} comparisons and "
            "intervals are not, so an interval can miss the line and still be inconclusive."
        )
    said += _left_out(len(report.comparisons) - len(shown), "comparison")
    axis = f"first model minus second, with {percent(1 - options.interval_alpha)} interval"
    return Forest("Differences", axis, facets, caption=" ".join(said))


def _margins(options: CompareOptions, row: Any) -> tuple[float, ...]:
    if not options.margin or options.alternative == "equivalent":
        return (-options.margin, options.margin) if options.margin else ()
    return (options.margin if (options.alternative == "better") == row.higher_is_better else -options.margin,)


def _matrix(report: Report, names: Mapping[str, str]) -> Matrix | None:
    """On the first endpoint, where all pairs of three or more models were tested."""
    own = next(by_endpoint(report.comparisons))
    present = {*own["model"].unique(), *own["baseline"].unique()}
    models = pd.Index([model for model in report.models if model in present][:MOST_POINTS])
    if report.options.baseline or report.options.alternative != "different" or len(models) < 3:
        return None
    own = own[own["model"].isin(models) & own["baseline"].isin(models)]
    outcomes, decided = np.full((len(models), len(models)), None), winners_and_losers(own)
    for pairs, sides, tones in (
        (own, ("model", "baseline"), ("unsure",) * 2),
        (decided, ("winner", "loser"), ("good", "bad")),
    ):
        first, second = (models.get_indexer(pd.Index(pairs[side])) for side in sides)
        outcomes[first, second], outcomes[second, first] = tones
    title = f"Who beats whom on {endpoint_name(next(own.itertuples()))}"
    caption = " ".join(_left_out(len(present & set(report.models)) - len(models), "model"))
    return Matrix(title, [names[model] for model in models], outcomes.tolist(), caption)


def _title(own: pd.DataFrame) -> str:
    return endpoint_title(next(own.itertuples()))


def _point(label: str, row: Any, verdict: str = "") -> Point:
    return Point(label, row.estimate, row.ci_low, row.ci_high, TONES.get(verdict, "good") if verdict else None, verdict)


def _left_out(count: int, noun: str) -> list[str]:
    return [f"Not drawn: {counted(count, f'more {noun}')}."] * bool(count)
