"""Bradley-Terry ratings on the Elo scale."""

import numpy as np
import pandas as pd
from scipy.special import expit

from evalstats_core.analysis.columns import Columns
from evalstats_core.analysis.hypotheses import Hypothesis
from evalstats_core.errors import InputError, listing
from evalstats_core.leaderboards.contests import Contests, read_contests
from evalstats_core.leaderboards.graph import Graph
from evalstats_core.leaderboards.options import RatingOptions
from evalstats_core.leaderboards.results.ratings import Ratings
from evalstats_core.leaderboards.standings import marginal_tests, standings
from evalstats_core.leaderboards.strengths import Strengths, fit_strengths
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import by_importance
from evalstats_core.patterns import choose
from evalstats_core.stats.arrays import Floats, Ints
from evalstats_core.stats.bradley_terry import ELO_PER_LOGIT
from evalstats_core.stats.differences import TPivot
from evalstats_core.stats.games import Tally
from evalstats_core.stats.multiplicity import adjust_p, is_significant
from evalstats_core.stats.ranks import ranks_of
from evalstats_core.table.runs.selection import is_model


@verb
def ratings(inputs: Inputs, options: RatingOptions) -> Ratings:
    """Rate models from their games, with cluster-robust intervals and the ranks that each could truly have.

    A source is a table of battles (`model_a`, `model_b`, `winner`), or anything that `load` takes, whose items
    then are the games. The options are those of `RatingOptions`. docs/leaderboards.md gives the formulas.

    >>> battles = pd.DataFrame({"model_a": "new", "model_b": "old", "winner": ["new", "new", "tie", "old"] * 50})
    >>> ratings(battles).ratings["estimate"].round().tolist()
    [1544.0, 1456.0]
    """
    contests = read_contests(inputs, options)
    tally = next(iter(contests.games.values())).tally
    graph = Graph.of(tally, contests.models)
    strengths = fit_strengths(contests, graph.rated)
    pairs = _pairs(graph, strengths, graph.sweeps(contests.games[strengths.key]), tally, contests.options)
    board = _board(contests, graph, strengths, pairs, tally)
    order = np.argsort(board.index)  # each model's place on the board
    pairs = pairs.iloc[np.lexsort((order[pairs["baseline"]], order[pairs["model"]]))]
    return Ratings(
        ratings=board.reset_index(drop=True),
        win_probabilities=pairs.assign(**{s: graph.names[pairs[s]] for s in ("model", "baseline")}).reset_index(
            drop=True
        ),
        position_effect=_position_effect(strengths, contests.options),
        cluster=strengths.key or None,
        n_games=int(tally.games.sum()),
        options=contests.options,
        notes=(*graph.notes(), *by_importance([*contests.notes, *strengths.notes])),
        sources=contests.sources,
    )


def _in_points(pivot: TPivot, alpha: float, centre: float = 0.0) -> Columns:
    low, high = pivot.interval(alpha)
    low, high = np.where(low < high, (low, high), np.nan)
    return {
        "estimate": centre + ELO_PER_LOGIT * pivot.value,
        "se": ELO_PER_LOGIT * np.sqrt(pivot.variance),
        "df": pivot.df,
        "ci_low": centre + ELO_PER_LOGIT * low,
        "ci_high": centre + ELO_PER_LOGIT * high,
    }


def _position_effect(strengths: Strengths, options: RatingOptions) -> dict[str, float] | None:
    if not options.position_effect or not len(strengths.known.parameters):
        return None
    pivot = strengths.known.each()
    columns = _in_points(pivot, options.alpha) | {"p": Hypothesis().p(pivot, True)}
    return {name: float(column[-1]) for name, column in columns.items()}


def _pairs(graph: Graph, strengths: Strengths, sweeps: Floats, tally: Tally, options: RatingOptions) -> pd.DataFrame:
    """Every pair of rated models, and the pairs in which an unrated model won or lost every game."""
    order = np.argsort(-strengths.known.parameters[: len(graph.rated)].round(10), kind="stable")
    first, second = (order[side] for side in np.triu_indices(len(order), 1))
    pivot = strengths.known.differences(first, second)
    low, high = pivot.interval(options.alpha)
    fitted = {
        "model": graph.rated[first],
        "baseline": graph.rated[second],
        "estimate": expit(pivot.value),
        "ci_low": expit(low),
        "ci_high": expit(high),
        "rating_gap": ELO_PER_LOGIT * pivot.value,
        "p": Hypothesis().p(pivot, True),
    }
    winner, loser = np.nonzero(~np.isnan(sweeps))
    swept = dict.fromkeys(fitted, np.full(len(winner), np.nan)) | {"model": winner, "baseline": loser}
    swept["p"] = sweeps[winner, loser]
    rows = {name: np.concatenate([fitted[name], swept[name]]) for name in fitted}
    adjusted = adjust_p(rows["p"], "holm")
    return pd.DataFrame(rows).assign(
        p_adjusted=adjusted,
        verdict=Hypothesis().verdicts(np.ones(len(adjusted)), is_significant(adjusted, options.alpha)),
        n_games=(tally.games + tally.games.T)[rows["model"], rows["baseline"]].astype(np.int64),
    )


def _board(contests: Contests, graph: Graph, strengths: Strengths, pairs: pd.DataFrame, tally: Tally) -> pd.DataFrame:
    """Best first, and indexed by each model's position."""
    options, rated, known = contests.options, graph.rated, strengths.known
    columns = _in_points(_anchored(strengths, graph, options), options.alpha, options.anchor_point[1])
    columns |= {"strength": known.parameters, "n_clusters": pd.array(known.n_clusters, dtype="Int64")}
    fitted = pd.DataFrame({name: column[: len(rated)] for name, column in columns.items()}, index=rated)
    rank = np.zeros(len(graph.names), dtype=np.int64)
    rank[rated] = ranks_of(known.parameters[: len(rated)]) + graph.above.sum()
    board = fitted.reindex(range(len(rank))).assign(**_records(tally), **_standings(rank, pairs, options))
    board.insert(0, "model", graph.names)
    board.insert(2, "strength", board.pop("strength"))
    board = board.assign(**{name: board[name].astype("Int64").mask(rank == 0) for name in ("rank", "tie_group")})
    return board.iloc[np.lexsort((board["rank_low"], rank, (rank == 0) & ~graph.above))]


def _anchored(strengths: Strengths, graph: Graph, options: RatingOptions) -> TPivot:
    if not (name := options.anchor_point[0]):
        return strengths.known.each()
    found = sorted(choose("model", [name], graph.names, is_model))
    if len(found) > 1 or found[0] not in graph.names[graph.rated]:
        raise InputError(f"--anchor needs one model that has a rating, but {name!r} picks {listing(found)}.")
    everyone = np.arange(len(graph.rated))
    return strengths.known.differences(
        everyone, np.full(len(everyone), np.argmax(graph.names[graph.rated] == found[0]))
    )


def _records(tally: Tally) -> Columns:
    wins, ties = tally.wins + tally.losses.T, tally.ties + tally.ties.T
    counts = {"n_games": wins + wins.T + ties, "n_wins": wins, "n_ties": ties, "n_losses": wins.T}
    return {name: own.sum(1).astype(np.int64) for name, own in counts.items()}


def _standings(rank: Ints, pairs: pd.DataFrame, options: RatingOptions) -> Columns:
    ahead, p = np.zeros((len(rank), len(rank)), dtype=bool), np.full((len(rank), len(rank)), np.nan)
    first, second = pairs["model"].to_numpy(), pairs["baseline"].to_numpy()
    ahead[first, second] = options.marginal | (pairs["verdict"] == "better")
    p[first, second] = p[second, first] = pairs["p"]
    return standings(rank, ahead, marginal_tests(p, "holm", options.alpha) if options.marginal else None)
