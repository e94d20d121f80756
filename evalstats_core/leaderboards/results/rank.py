"""A ranking as a document, figures and a methods paragraph."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import pandas as pd

from evalstats_core.analysis.findings import Findings
from evalstats_core.analysis.wording.sections import by_endpoint, endpoint_name, endpoint_title
from evalstats_core.errors import counted
from evalstats_core.leaderboards.options import RankOptions
from evalstats_core.leaderboards.results import standings
from evalstats_core.options import ADJUSTMENTS
from evalstats_core.render.document import Cell, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.figures import Facet, Figure, Forest
from evalstats_core.render.numbers import count_cell, decimals_for, interval_cell, number_cell, percent, short_names
from evalstats_core.render.result import Result

MOST_ROWS = 60


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ranking(Result):
    """`ranks` has a row for each model on each task and the suite. `report` holds the tests behind them."""

    ranks: pd.DataFrame
    report: Findings
    options: RankOptions

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"ranks": self.ranks}

    def facts(self) -> dict[str, Any]:
        facts = self.report.facts() | {"rank_intervals": "marginal" if self.options.marginal else "simultaneous"}
        return facts | {"family": None} if self.options.marginal else facts

    def document(self, *, full: bool = False) -> Document:
        return describe_ranks(self, full=full)

    def figures(self) -> dict[str, Figure]:
        return rank_figures(self)

    def methods(self) -> str:
        return rank_methods(self)


def describe_ranks(result: Ranking, *, full: bool) -> Document:
    names, boards = short_names(result.report.models), list(by_endpoint(result.ranks))
    shown = boards if full else _leading(boards)
    where = f" on {endpoint_name(next(boards[0].itertuples()))}"
    options, hidden = result.options, len(boards) - len(shown)
    caption = standings.rank_caption(options.confidence, marginal=options.marginal)
    caption += f" {counted(hidden, 'more ranking')}: --full shows all, and --task picks some." * bool(hidden)
    columns = [Column("", "left"), *standings.RANK_COLUMNS, Column("score")]
    columns += [Column(f"{percent(options.confidence)} interval"), Column("items")]
    sections = [Section(_title(board, result), _rows(board, names)) for board in shown]
    grids = [Grid("Ranks", columns, sections, caption)]
    grids += [_bootstrap_grid(result, shown, names)] if options.bootstrap_ranks else []
    conclusion = Paragraph(standings.who_is_best(boards[0], names, where), "conclusion")
    return Document("Leaderboard", [conclusion, *grids, *notes_block(result.notes, full=full)])


def rank_figures(result: Ranking) -> dict[str, Figure]:
    names, boards = short_names(result.report.models), _leading(list(by_endpoint(result.ranks)))
    level = percent(result.options.confidence)
    ranks = [standings.rank_facet(_title(board, result), board, names) for board in boards]
    scores = [
        Facet(_title(board, result), [standings.point(r, names, r.estimate, r.ci_low, r.ci_high) for r in _each(board)])
        for board in boards
    ]
    return {
        "ranks": Forest("Ranks", f"rank, with its {level} interval", ranks, whole_numbers=True),
        "scores": Forest("Scores", f"score, with its {level} interval", scores),
    }


def rank_methods(result: Ranking) -> str:
    options = result.options
    return (
        "Models were ranked by score, and each pair was tested on the items that both have, allowing for any "
        f"clusters. {standings.rank_method(options.confidence, ADJUSTMENTS[options.adjust], marginal=options.marginal)}"
    )


def _each(board: pd.DataFrame) -> list[Any]:
    return list(board.itertuples())


def _leading(boards: list[pd.DataFrame]) -> list[pd.DataFrame]:
    return boards[: max(sum(n_rows <= MOST_ROWS for n_rows in accumulate(map(len, boards))), 1)]


def _title(board: pd.DataFrame, result: Ranking) -> str:
    return endpoint_title(next(board.itertuples()), result.report.table)


def _rows(board: pd.DataFrame, names: Mapping[str, str]) -> list[Row]:
    decimals = decimals_for(board["ci_high"] - board["ci_low"], board["estimate"])
    rows = []
    for row in _each(board):
        score, counts_as = number_cell(row.estimate, decimals), number_cell(row.ranked_by, decimals)
        cells = [*standings.rank_cells(row), score, interval_cell(row.ci_low, row.ci_high, decimals)]
        remark = f"lacks items: ranked as {counts_as.text}" * (counts_as.text != score.text)
        rows.append(Row([names[row.model], *cells, count_cell(row.n_items)], remark))
    return rows


def _bootstrap_grid(result: Ranking, boards: list[pd.DataFrame], names: Mapping[str, str]) -> Grid:
    def cells(row: Any) -> list[Cell | str]:
        ranks = Cell(f"{row.bootstrap_rank_low}-{row.bootstrap_rank_high}", row.bootstrap_rank_low)
        return [names[row.model], ranks, Cell(f"{row.share_won:.1%}", row.share_won)]

    return Grid(
        "Resamples",
        [Column("", "left"), Column(f"ranks in {percent(result.options.confidence)}"), Column("share won")],
        [Section(_title(board, result), [Row(cells(row)) for row in _each(board)]) for board in boards],
        "These describe the resamples. The ranks are no confidence interval: among near ties they often miss the true "
        "rank. The share won is not the probability of being best.",
    )
