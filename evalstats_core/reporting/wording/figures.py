"""A report's plots: scores, differences, and who beats whom."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.analysis.findings import Findings
from evalstats_core.analysis.wording.sections import endpoint_name, endpoint_title, rows_by_endpoint
from evalstats_core.analysis.wording.verdicts import winners_and_losers
from evalstats_core.errors import counted
from evalstats_core.options import ADJUSTMENTS, CompareOptions
from evalstats_core.render.document import Cell
from evalstats_core.render.figures import Facet, Figure, Forest, Matrix, Point
from evalstats_core.render.numbers import percent
from evalstats_core.reporting.wording.comparisons import pair_name, verdict_cell
from evalstats_core.reporting.wording.outline import Outline, involving
from evalstats_core.reporting.wording.scores import in_shown_order

MOST_POINTS = 150
RANKING_POINTS = 40
CLOSEST_RIVALS = 30


def report_figures(report: Findings) -> dict[str, Figure]:
    outline, figures = Outline(report), dict[str, Figure]()
    if "scores" in report.shows:
        figures["scores"] = _scores(outline)
    if len(report.comparisons):
        figures["differences"] = _differences(outline)
        if outline.all_pairs and outline.has_direction and len(outline.contenders) > 2:
            figures["matrix"] = _matrix(outline)
    return figures


def _scores(outline: Outline) -> Forest:
    report = outline.report
    shown = outline.scores(min(max(len(report.models), RANKING_POINTS), MOST_POINTS) if outline.ranked else MOST_POINTS)
    facets = [
        Facet(endpoint_title(own[0]), [_point(outline.names[row.model], row) for row in in_shown_order(outline, own)])
        for own in rows_by_endpoint(shown)
    ]
    said = ["Two models can differ though their intervals overlap: see the differences."] * bool(outline.baselines)
    said += _left_out(len(report.scores) - len(shown), "score")
    axis = f"score, with {percent(report.options.confidence)} interval"
    return Forest("Scores", axis, _turned_if_alike(facets), caption=" ".join(said))


def _differences(outline: Outline) -> Forest:
    report, options = outline.report, outline.report.options
    shown, title = outline.comparisons(MOST_POINTS), "Differences"
    if outline.ranked:
        shown = _seen_from_the_others(outline.main, outline.contenders).head(CLOSEST_RIVALS)
    # A shared baseline is named once, which leaves the rows room for long names.
    shared = shown["baseline"].iloc[0] if shown["baseline"].nunique() == 1 < shown["model"].nunique() else None
    facets = []
    for own in rows_by_endpoint(shown):
        points = [
            _point(outline.names[r.model] if shared else pair_name(outline, r), r, verdict_cell(r, options))
            for r in own
        ]
        facets.append(Facet(endpoint_title(own[0]), points, 0.0, _margins(options, own[0])))
    said = []
    if len(report.comparisons) > 1 and options.adjust != "none":
        said.append(
            f"Verdicts allow for making {report.family.size:,} comparisons ({ADJUSTMENTS[options.adjust]}). Intervals "
            "do not, so one can miss the line and still be inconclusive."
        )
    said += _left_out(len(report.comparisons) - len(shown), "comparison")
    title += f" from {outline.names[shared]}" if shared else ""
    axis = "difference" if shared else "first model minus second"
    axis += f", with {percent(1 - options.interval_alpha)} interval"
    return Forest(title, axis, _turned_if_alike(facets), caption=" ".join(said))


def _seen_from_the_others(rows: pd.DataFrame, ranking: Sequence[str]) -> pd.DataFrame:
    """The leader's comparisons, each turned so that the leader is the baseline."""
    rows = rows[involving(rows, ranking[0])]
    turned = rows.assign(
        model=rows["baseline"],
        baseline=rows["model"],
        estimate=-rows["estimate"],
        ci_low=-rows["ci_high"],
        ci_high=-rows["ci_low"],
        verdict=rows["verdict"].replace({"better": "worse", "worse": "better", "higher": "lower", "lower": "higher"}),
    )
    both = pd.concat([rows, turned])
    place = {model: index for index, model in enumerate(ranking)}
    return both[both["baseline"] == ranking[0]].sort_values("model", key=lambda models: models.map(place))


def _turned_if_alike(facets: list[Facet]) -> list[Facet]:
    """Where every facet has one point of the same name, the name becomes the heading and the headings rows."""
    if len(facets) < 2 or len({point.label for facet in facets for point in facet.points}) > 1:
        return facets
    return [
        replace(facet, title=facet.points[0].label * (index == 0), points=[replace(facet.points[0], label=facet.title)])
        for index, facet in enumerate(facets)
    ]


def _margins(options: CompareOptions, row: Any) -> tuple[float, ...]:
    if not options.margin:
        return ()
    if options.alternative == "equivalent":
        return -options.margin, options.margin
    return (options.margin if (options.alternative == "better") == row.higher_is_better else -options.margin,)


def _matrix(outline: Outline) -> Matrix:
    models, own = pd.Index(outline.contenders[:MOST_POINTS]), outline.main
    own = own[own["model"].isin(models) & own["baseline"].isin(models)]
    outcomes, decided = np.full((len(models), len(models)), None), winners_and_losers(own)
    first, second = (models.get_indexer(pd.Index(own[side])) for side in ("model", "baseline"))
    outcomes[first, second] = outcomes[second, first] = "unsure"
    winners, losers = (models.get_indexer(pd.Index(decided[side])) for side in ("winner", "loser"))
    outcomes[winners, losers], outcomes[losers, winners] = "good", "bad"
    title = f"Who beats whom on {endpoint_name(outline.main.iloc[0])}"
    caption = " ".join(_left_out(len(outline.contenders) - len(models), "model"))
    return Matrix(title, [outline.names[model] for model in models], outcomes.tolist(), caption)


def _point(label: str, row: Any, verdict: Cell | None = None) -> Point:
    verdict = verdict or Cell("")
    return Point(label, row.estimate, row.ci_low, row.ci_high, verdict.tone, verdict.text)


def _left_out(count: int, noun: str) -> list[str]:
    return [f"Not drawn: {counted(count, f'more {noun}')}."] * bool(count)
