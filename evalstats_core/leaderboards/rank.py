"""Ranks from scores, with intervals from the report's pairwise tests."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.analysis.better import has_direction, say_direction
from evalstats_core.analysis.columns import Columns
from evalstats_core.analysis.comparisons import gains
from evalstats_core.analysis.findings import Findings, analyse
from evalstats_core.analysis.hypotheses import INCONCLUSIVE
from evalstats_core.analysis.study import Study
from evalstats_core.analysis.wording.sections import by_endpoint, endpoint_key, endpoint_name
from evalstats_core.errors import InputError, listing
from evalstats_core.leaderboards.options import RankOptions
from evalstats_core.leaderboards.results.rank import Ranking
from evalstats_core.leaderboards.standings import marginal_tests, standings
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.options import CompareOptions
from evalstats_core.stats.arrays import Floats, divide
from evalstats_core.stats.ranks import ranks_of, share_won
from evalstats_core.stats.resampling import Bootstrap


@verb
def rank(inputs: Inputs, options: RankOptions) -> Ranking:
    """Rank the models on each task and on the suite, with the ranks that each could truly have.

    A model's interval runs from 1 plus the number of models that beat it, to the number of models less those
    that it beats. Sources are those of `load`, and the options those of `RankOptions`.

    >>> scores = {"a": [1, 1, 1, 0] * 10, "b": [1, 1, 1, 0] * 9 + [0] * 4, "c": [1, 0, 0, 0] * 10}
    >>> rank(scores).ranks[["rank", "rank_low", "rank_high"]].to_numpy().tolist()
    [[1, 1, 2], [2, 1, 2], [3, 3, 3]]
    """
    table = inputs.load(options)
    if options.marginal and options.adjust == "max-t":
        raise InputError("--marginal corrects each model's tests apart, which max-t cannot do. Drop one of the two.")
    adjust = "none" if options.marginal else options.adjust
    report = analyse(table, CompareOptions.within(options, adjust=adjust))
    report.study.require_a_metric()
    study = Study(table, options) if options.bootstrap_ranks else None
    boards = [_board(scores, tests, options, study) for scores, tests in _contests(report)]
    undirected = [endpoint for endpoint in report.study.main if not endpoint.has_direction]
    advice = say_direction(endpoint.name_for_direction for endpoint in undirected) if undirected else ""
    if undirected and not boards:
        raise InputError(f"Ranks need a direction. {advice}")
    if not boards:
        raise InputError(
            f"Ranking needs two models that ran the same task, and there are none among {listing(report.models)}. "
            "Give more logs, or name the table's model column with --column model=NAME."
        )
    notes = [*report.notes, *(_note_partial_models(boards) if len(report.comparisons) else ())]
    if undirected:
        notes.append(Note("doubtful-direction", f"The ranks leave out {listing(e.task for e in undirected)}. {advice}"))
    ranks = pd.concat(boards, ignore_index=True)
    return Ranking(ranks=ranks, report=report, options=options, notes=by_importance(notes), sources=table.sources)


def _contests(report: Findings) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The scores and the tests of each compared endpoint that has two models."""
    scores, tests = report.scores, report.comparisons
    compared = pd.MultiIndex.from_frame(scores[["task", "metric"]]).isin(report.headline)
    tests_of = {_key(own): own for own in by_endpoint(tests)}
    for own in by_endpoint(scores[compared & has_direction(scores) & scores["estimate"].notna()]):
        if len(own) > 1:
            among = tests_of.get(_key(own), tests.iloc[:0])
            yield own, among[among["model"].isin(own["model"]) & among["baseline"].isin(own["model"])]


def _key(rows: pd.DataFrame) -> tuple[str, ...]:
    return endpoint_key(rows.iloc[0])


def _board(scores: pd.DataFrame, tests: pd.DataFrame, options: RankOptions, study: Study | None) -> pd.DataFrame:
    def matrix(values: Any, mirrored: int) -> Floats:
        models, cells = pd.Index(scores["model"]), np.full((len(scores), len(scores)), np.nan)
        first, second = models.get_indexer(pd.Index(tests["model"])), models.get_indexer(pd.Index(tests["baseline"]))
        cells[first, second], cells[second, first] = values, mirrored * values
        return cells

    sign = 1 if scores["higher_is_better"].iloc[0] else -1
    gain = matrix(gains(tests), -1)
    comparable = _comparable(gains(scores), scores["n_items"].to_numpy(), gain)
    beats = (gain > 0) & (matrix(tests["verdict"] != INCONCLUSIVE, 1) == 1)
    own_tests = marginal_tests(matrix(tests["p"], 1), options.adjust, options.alpha) if options.marginal else None
    columns = standings(ranks_of(comparable), beats, own_tests) | {"ranked_by": sign * comparable}
    if study:
        columns |= _resampled(study, scores, comparable - gains(scores))
    return scores.assign(**columns).sort_values(["rank", "model"], kind="stable")


def _comparable(own: Floats, n_items: Floats, differences: Floats) -> Floats:
    """A model that lacks items may have had easy ones, so its paired differences from the fullest models place it."""
    fullest = n_items == n_items.max()
    placed = own[fullest] + differences[:, fullest]
    return np.where(fullest, own, divide(np.nansum(placed, 1), (~np.isnan(placed)).sum(1), own))


def _resampled(study: Study, scores: pd.DataFrame, shift: Floats) -> Columns:
    options, models = study.options, pd.Index(study.models).get_indexer(pd.Index(scores["model"]))
    endpoint = next(one for one in study.scored if endpoint_key(one) == _key(scores))
    average = endpoint.average(lambda panel: panel.influence(models), models)
    draws = Bootstrap.of(average, scores["df"].to_numpy(), options.resamples, options.seed)
    ranks = ranks_of(endpoint.sign * draws.replicates + shift[:, None])
    low, high = np.quantile(ranks, [options.alpha / 2, 1 - options.alpha / 2], axis=1, method="nearest")
    return {"bootstrap_rank_low": low, "bootstrap_rank_high": high, "share_won": share_won(ranks)}


def _note_partial_models(boards: list[pd.DataFrame]) -> Iterator[Note]:
    for board in boards:
        most, first = board["n_items"].max(), next(board.itertuples())
        if first.level in ("task", "group") and len(partial := board[board["n_items"] < most]):
            who = listing((f"{row.model} has {row.n_items:,}" for row in partial.itertuples()), 3)
            message = (
                f"On {endpoint_name(first)}, the fullest run has {most:,} items, but {who}. Each pair is tested on the "
                "items that both have, so the others lose none, and a model that lacks items is ranked by those paired "
                "differences, not by its own score."
            )
            yield Note("lacks-items", message, str(first.task))
