"""The table of scores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evalstats_core.describe.sections import ENDPOINT, by_endpoint, endpoint_title
from evalstats_core.errors import counted
from evalstats_core.render.document import Cell, Column, Grid, Row, Section
from evalstats_core.render.numbers import count_cell, decimals_for, interval_cell, number_cell, percent

if TYPE_CHECKING:
    from evalstats_core.analysis.report import Report

MOST_ROWS = 48
FEW_DF = 30


def score_grid(report: Report, names: Mapping[str, str], *, ranked: bool, full: bool) -> Grid:
    shown = report.scores if full else leading_scores(report, MOST_ROWS)
    clustered, missing = (shown["n_clusters"] < shown["n_items"]).any(), shown["n_missing"].any()
    columns = [
        Column("", "left"),
        Column("score"),
        Column(f"{percent(report.options.confidence)} interval"),
        Column("items"),
    ]
    columns += [Column("clusters")] * int(clustered) + [Column("missing")] * int(missing) + [Column("tie")] * ranked
    sections = []
    for own in by_endpoint(shown):
        own = best_score_first(own)
        decimals = decimals_for(own["ci_high"] - own["ci_low"], own["estimate"])
        groups = tie_groups(own, report.comparisons) if ranked else {}
        rows = []
        for row in own.itertuples():
            cells = [Cell(names[str(row.model)]), *_estimate_cells(row, decimals)]
            cells += [_clusters_cell(row)] * int(clustered) + [_missing_cell(row)] * int(missing)
            rows.append(Row(cells + [Cell(groups.get(str(row.model), ""))] * ranked))
        sections.append(Section(endpoint_title(next(own.itertuples()), report.table), rows))
    return Grid("Scores", columns, sections, _caption(len(report.scores) - len(shown), ranked=ranked, full=full))


def best_score_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("estimate", ascending=not rows["higher_is_better"].iloc[0], kind="stable")


def tie_groups(scores: pd.DataFrame, comparisons: pd.DataFrame) -> dict[str, str]:
    """Down one endpoint's ranking, a new group starts at the first model that the group's leader beats."""
    first = scores.iloc[0]
    same = comparisons
    for name in ENDPOINT:
        same = same[same[name].isna() if pd.isna(first[name]) else same[name] == first[name]]
    beats = winners_and_losers(same)
    beaten, tested = (
        set(zip(beats["winner"], beats["loser"], strict=True)),
        {*same["model"], *same["baseline"]},
    )
    groups, leader, number = {}, None, 0
    for model in (model for model in scores["model"] if model in tested):
        if leader is None or (leader, model) in beaten:
            leader, number = model, number + 1
        groups[model] = str(number)
    return groups


def winners_and_losers(comparisons: pd.DataFrame) -> pd.DataFrame:
    decided = comparisons[comparisons["verdict"].isin(["better", "worse"])]
    better = (decided["verdict"] == "better").to_numpy()
    sides = decided["model"].to_numpy(), decided["baseline"].to_numpy()
    return decided.assign(winner=np.where(better, *sides), loser=np.where(better, *sides[::-1]))


def leading_scores(report: Report, most: int) -> pd.DataFrame:
    """All scores if they are few, else those of the endpoints compared, and of those as many as fit."""
    scores = report.scores
    if len(scores) > most // 2:
        scores = scores[pd.MultiIndex.from_frame(scores[["task", "metric"]]).isin(report.headline)]
    endpoint = scores.groupby(ENDPOINT, sort=False, dropna=False).ngroup().to_numpy()
    fitting = max(int((np.cumsum(np.bincount(endpoint)) <= most).sum()), 1)
    kept = scores[endpoint < fitting]
    return best_score_first(kept).head(most) if len(kept) > most else kept


def _estimate_cells(row: Any, decimals: int) -> list[Cell]:
    return [
        number_cell(row.estimate, decimals),
        interval_cell(row.ci_low, row.ci_high, decimals),
        count_cell(row.n_items),
    ]


def _clusters_cell(row: Any) -> Cell:
    """Unequal clusters are worth fewer than their number, and the df says how many."""
    if row.n_clusters == row.n_items:
        return Cell("-")
    uneven = row.df < FEW_DF and row.df < 0.75 * (row.n_clusters - 1)
    return Cell(f"{row.n_clusters:,}" + f" ({row.df:.1f} df)" * uneven, row.n_clusters)


def _missing_cell(row: Any) -> Cell:
    return Cell(f"{row.n_missing:,}", row.n_missing, "unsure") if row.n_missing else Cell("-", 0)


def _caption(n_hidden: int, *, ranked: bool, full: bool) -> str:
    said = []
    if ranked:
        said.append(
            "A new tie group starts at the first model that the group's leader beats. "
            "Models in a group may still differ: this run cannot tell them from its leader."
        )
        said += [] if full else ["--baseline MODEL tests against one model, with more power; --full lists every pair."]
    if n_hidden:
        said.append(f"{counted(n_hidden, 'more score')}: --full shows all, and --task or --metric picks some.")
    return " ".join(said)
