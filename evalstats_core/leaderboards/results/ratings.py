"""Ratings as a document, figures and a methods paragraph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalstats_core.errors import counted, listing
from evalstats_core.leaderboards.options import RatingOptions
from evalstats_core.leaderboards.results import standings
from evalstats_core.render.document import Block, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.figures import Facet, Figure, Forest
from evalstats_core.render.numbers import count_cell, interval_cell, number, number_cell, p_cell, percent, short_names
from evalstats_core.render.result import Result

MOST_PAIRS = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ratings(Result):
    """`ratings` has a row for each model, and `win_probabilities` one for each pair, the stronger model first.

    `position_effect` is the advantage of side A in rating points, if it was asked for.
    """

    ratings: pd.DataFrame
    win_probabilities: pd.DataFrame
    position_effect: dict[str, float] | None
    cluster: str | None
    n_games: int
    options: RatingOptions

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"ratings": self.ratings, "win_probabilities": self.win_probabilities}

    def facts(self) -> dict[str, Any]:
        options, n_tests = self.options, int(self.win_probabilities["p"].notna().sum())
        return {
            "family": {"size": n_tests, "adjust": "holm", "alpha": options.alpha},
            "confidence": options.confidence,
            "rank_intervals": "marginal" if options.marginal else "simultaneous",
            "ties": options.ties,
            **{name: getattr(self, name) for name in ("cluster", "n_games", "position_effect")},
        }

    def document(self, *, full: bool = False) -> Document:
        return describe_ratings(self, full=full)

    def figures(self) -> dict[str, Figure]:
        return rating_figures(self)

    def methods(self) -> str:
        return rating_methods(self)


def describe_ratings(result: Ratings, *, full: bool) -> Document:
    board = result.ratings
    names, unrated = short_names(board["model"]), board["model"][board["estimate"].isna()]
    blocks: list[Block] = [Paragraph(standings.who_is_best(board, names), "conclusion")]
    if len(unrated):
        blocks.append(Paragraph(f"The games give no rating for {listing(unrated.map(names))}: see the notes."))
    blocks.append(_rating_grid(result, names, full=full))
    if effect := result.position_effect:
        estimate, low, high = (number(effect[name], 0, signed=True) for name in ("estimate", "ci_low", "ci_high"))
        blocks.append(Paragraph(f"Being model_a is worth {estimate} points ({_level(result)} {low} to {high})."))
    if 0 < len(result.win_probabilities) <= MOST_PAIRS or full:
        blocks.append(_pair_grid(result, names))
    return Document("Ratings", [*blocks, *notes_block(result.notes, full=full)])


def rating_figures(result: Ratings) -> dict[str, Figure]:
    board, names = result.ratings, short_names(result.ratings["model"])
    rated: list[Any] = list(board[board["estimate"].notna()].itertuples())
    points = [standings.point(row, names, row.estimate, row.ci_low, row.ci_high) for row in rated]
    ranks = standings.rank_facet("", board, names)
    figures: dict[str, Figure] = {
        "ratings": Forest("Ratings", f"rating, with its {_level(result)}", [Facet("", points)]),
        "ranks": Forest("Ranks", f"rank, with its {_level(result)}", [ranks], whole_numbers=True),
    }
    return figures if rated else {}


def rating_methods(result: Ratings) -> str:
    options = result.options
    errors = {"auto": "leverage-adjusted sandwich", "cr2": "leverage-adjusted sandwich", "cr1": "CR1 sandwich"}
    return (
        f"Strengths (Bradley and Terry, 1952) were fitted by maximum likelihood to {counted(result.n_games, 'game')}, "
        f"{_ties(result)}{', with a position effect' * options.position_effect}, and put on the Elo scale with "
        f"{_anchor(result)}. Standard errors are {errors[options.method]} estimates"
        f"{f', {_clustered(result)}' * bool(result.cluster)}. Intervals use Student's t"
        f"{', widened for two unseen upsets' * (options.method == 'auto')}. "
        + standings.rank_method(options.confidence, "Holm", marginal=options.marginal)
    )


def _level(result: Ratings) -> str:
    return f"{percent(result.options.confidence)} interval"


def _clustered(result: Ratings) -> str:
    return f"clustered by {result.cluster}".removesuffix(" by cluster")


def _ties(result: Ratings) -> str:
    return "ties counting half" if result.options.ties == "split" else "ties left out"


def _anchor(result: Ratings) -> str:
    model, rating = result.options.anchor_point
    return f"{model or 'the average'} at {rating:g}"


def _rating_grid(result: Ratings, names: Mapping[str, str], *, full: bool) -> Grid:
    board, options = result.ratings, result.options
    decimals = int((board["ci_high"] - board["ci_low"]).min() < 5)
    rows = []
    for row in list[Any](board.itertuples()):
        rating = [number_cell(row.estimate, decimals), interval_cell(row.ci_low, row.ci_high, decimals)]
        record = f"won {row.n_wins:,}, tied {row.n_ties:,}, lost {row.n_losses:,}" * (row.estimate != row.estimate)
        rows.append(Row([names[row.model], *standings.rank_cells(row), *rating, count_cell(row.n_games)], record))
    columns = [Column("", "left"), *standings.RANK_COLUMNS, Column("rating"), Column(_level(result)), Column("games")]
    facts = [counted(result.n_games, "game"), _ties(result), _anchor(result)]
    facts += [_clustered(result)] * bool(result.cluster)
    caption = standings.rank_caption(options.confidence, marginal=options.marginal)
    caption += " --full lists each pair's chance of a win." * (len(result.win_probabilities) > MOST_PAIRS and not full)
    return Grid("Ratings", columns, [Section(", ".join(facts), rows)], caption)


def _pair_grid(result: Ratings, names: Mapping[str, str]) -> Grid:
    rows = []
    for row in list[Any](result.win_probabilities.itertuples()):
        chance = [number_cell(row.estimate), interval_cell(row.ci_low, row.ci_high)]
        p = p_cell(row.p_adjusted, result.options.alpha)
        rows.append(Row([f"{names[row.model]} over {names[row.baseline]}", *chance, count_cell(row.n_games), p]))
    columns = [Column("", "left"), Column("chance"), Column(_level(result)), Column("games"), Column("adjusted p")]
    caption = f"The chance of a win as the ratings predict it, {_ties(result)}. Intervals are for each row alone."
    return Grid("Pairs", columns, [Section("", rows)], caption)
