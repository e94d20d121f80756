"""The games that `ratings` fits: from tables of battles, or else from item scores."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from evalstats_core.analysis.better import say_direction
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, counted, listing
from evalstats_core.leaderboards.options import RatingOptions
from evalstats_core.loading.inputs import Inputs
from evalstats_core.notes import Note
from evalstats_core.option_set import flag
from evalstats_core.options import ScoreOptions
from evalstats_core.patterns import choose, matches
from evalstats_core.stats.arrays import Bools, Ints
from evalstats_core.stats.games import Battles, Games, ItemContests
from evalstats_core.stats.influence import Clusters
from evalstats_core.table.runs.selection import is_model
from evalstats_core.tabular.battles import BattleTable, has_battles
from evalstats_core.tabular.columns import among
from evalstats_core.tabular.plain import plain_tables

MOST_MODELS = 1000
FOR_SCORES = ("lower_is_better", "range", "wide", "repeats", "sheet", "metadata")
PROMPTS = ("prompt_id", "question_id", "item", "item_id", "task_id", "prompt", "question", "instruction")
VOTERS = ("voter", "voter_id", "rater", "rater_id", "annotator", "annotator_id", "worker", "user", "user_id", "judge")
FEWEST_VOTERS = 10  # fewer are a fixed panel, and no sample of voters


@dataclass(frozen=True)
class Contests:
    """`games` holds the same games under each clustering that may apply, by its key. "" stands for no clusters."""

    models: tuple[str, ...]
    games: dict[str, Games]
    options: RatingOptions
    sources: tuple[str, ...]
    notes: list[Note] = field(default_factory=list)
    guessed: bool = False  # the keys come from the columns' names, and not from the user
    study: Study | None = None  # whose item scores are the games; None for battles


def read_contests(inputs: Inputs, options: RatingOptions) -> Contests:
    wanted, refusals = partial(has_battles, options=options), list[str]()
    tables = plain_tables(inputs.sources, wanted, refusals)
    if any(wanted(table.names) for table in tables):
        if refusals:
            raise InputError(refusals[0])
        notes: list[Note] = []
        return _of_battles(BattleTable.read(tables, options, notes), options, tuple(t.source for t in tables), notes)
    table = inputs.load(options)
    score_options = ScoreOptions.within(options.for_reading(), missing=options.missing)
    return contests_of_scores(Study(table, score_options), options)


def _check_size(models: Sequence[str], source: str) -> None:
    if not 2 <= len(models) <= MOST_MODELS:
        raise InputError(
            f"{source} has games of {counted(len(models), 'model')}, and ratings need from 2 to {MOST_MODELS:,}. "
            "Check the columns that name the models, and --model."
        )


def contests_of_scores(study: Study, options: RatingOptions) -> Contests:
    _check_size(study.models, listing(study.table.sources))
    study.require_a_metric()
    if options.position_effect:
        raise InputError("Item scores have no first and second side. Drop --position-effect, or give battles.")
    panels = list(dict.fromkeys(panel for endpoint in study.main for panel in endpoint.panels))
    if undirected := [panel for panel in panels if panel.metric.higher_is_better is None]:
        advice = say_direction(panel.name for panel in undirected)
        panels = [panel for panel in panels if panel not in undirected]
        if not panels:
            raise InputError(f"Ratings need a direction. {advice}")
        left_out = listing(panel.task for panel in undirected)
        study.notes.append(Note("doubtful-direction", f"The ratings leave out {left_out}. {advice}"))
    if other := next((panel for panel in panels if not panel.is_mean), None):
        raise InputError(f"{other.name} in {other.task} is no mean of item scores. Choose another with --metric.")
    gains = np.hstack([p.scores[p.row_of] * (1 if p.metric.higher_is_better else -1) for p in panels])
    clusters = Clusters.of(np.concatenate([panel.units for panel in panels]))
    what = listing(f"{panel.name} in {panel.task}" for panel in panels)
    message = f"Each item is a game between every two models that have it, won by the better score ({what})."
    games = ItemContests(gains.round(12), clusters, options.ties == "split")
    key = listing(sorted(set(study.table.clusters.values())))
    notes = [*study.notes, Note("games", message)]
    return Contests(study.models, {key: games}, options, study.table.sources, notes, study=study)


def _of_battles(table: BattleTable, options: RatingOptions, sources: tuple[str, ...], notes: list[Note]) -> Contests:
    unused = [flag(name) for name in FOR_SCORES if getattr(options, name)]
    unused += [flag(name) for name, _ in options.format_keywords]
    if unused:
        raise InputError(f"{table.table.source} holds battles, to which {listing(unused)} cannot apply. Drop that.")
    _check_size(table.models, table.table.source)
    kept = _usable(table, _chosen(table, options), options, notes)
    if not kept.any():
        raise InputError(f"{table.table.source} has no battle left to rate. Check the winners, --model and --ties.")
    first, second, outcome = table.first[kept], table.second[kept], (2 * table.points[kept]).astype(np.int64)
    playing = np.bincount(np.concatenate([first, second]), minlength=len(table.models)) > 0
    place, models = np.cumsum(playing) - 1, tuple(np.array(table.models, dtype=object)[playing])
    if options.ties == "drop" and not options.model and not options.task and not options.metric and not playing.all():
        absent = listing(np.array(table.models, dtype=object)[~playing])
        notes.append(Note("not-rated", f"No game with a winner is left for {absent}, so there is no rating."))
    keys, guessed = _cluster_keys(table, options)
    clusterings = {"+".join(key): _clusters(table, key, kept, notes) for key in keys}
    if guessed:
        clusterings = {name: own for name, own in clusterings.items() if _groups_battles(name, own, table)}
    games: dict[str, Games] = {
        name: Battles.of(len(models), place[first], place[second], outcome, own)
        for name, own in (clusterings or {"": None}).items()  # type: ignore[dict-item]
    }
    return Contests(models, games, options, sources, notes, guessed and bool(clusterings))


def _chosen(table: BattleTable, options: RatingOptions) -> Bools:
    kept = np.ones(len(table.first), dtype=bool)
    if options.model:
        wanted = np.isin(table.models, list(choose("model", options.model, table.models, is_model)))
        kept &= wanted[table.first] & wanted[table.second]
    for role, wanted_names in (("task", options.task), ("metric", options.metric)):
        if wanted_names:
            if role not in table.roles:
                raise InputError(
                    f"{table.table.source} has no {role} column. Name one for --{role}: --column {role}=NAME."
                )
            codes, names = table.codes(table.roles[role])
            kept &= np.append(np.isin(names, list(choose(role, wanted_names, names, matches))), False)[codes]
    if "metric" in table.roles and not options.metric:
        codes, names = table.codes(table.roles["metric"])
        if len(names := names[np.unique(codes[kept & (codes >= 0)])]) > 1:
            raise InputError(
                f"{table.table.source} has battles on {listing(map(repr, names))}. Choose one, as in "
                f"--metric {shlex.quote(names[0])}, or pool them with --metric '*'."
            )
    return kept


def _usable(table: BattleTable, kept: Bools, options: RatingOptions, notes: list[Note]) -> Bools:
    source, blank, alone = table.table.source, np.isnan(table.points), table.first == table.second
    if n_blank := int((kept & blank).sum()):
        said = f"{source} has no winner for {counted(n_blank, 'battle')}"
        if options.missing != "exclude":
            raise InputError(f"{said}. Fill them in, or use --missing exclude.")
        notes.append(Note("missing", f"{said}; they are left out, and not counted as ties."))
    if n_alone := int((kept & alone).sum()):
        message = f"{source} has {counted(n_alone, 'battle')} of a model against itself; they are left out."
        notes.append(Note("self-battles", message))
    return np.asarray(kept & ~blank & ~alone & ((table.points != 0.5) | (options.ties == "split")))


def _cluster_keys(table: BattleTable, options: RatingOptions) -> tuple[list[tuple[str, ...]], bool]:
    """The key that was asked for, else a cluster column, else guesses: the prompt and the voter."""
    if options.cluster:
        if set(options.cluster_rules) != {"*"}:
            raise InputError(f"Battles take one key, such as --cluster prompt, but got {shlex.join(options.cluster)}.")
        key = tuple(map(table.table.named, options.cluster_rules["*"]))
        return [key] * bool(key), False
    if "cluster" in table.roles:
        return [(table.roles["cluster"],)], False
    found = ([name for usual in kind for name in among(table.table.names, [usual])] for kind in (PROMPTS, VOTERS))
    return [(names[0],) for names in found if names], True


def _clusters(table: BattleTable, key: Sequence[str], kept: Bools, notes: list[Note]) -> Ints:
    cluster, blank = np.zeros(kept.sum(), dtype=np.int64), np.zeros(kept.sum(), dtype=bool)
    for name in key:
        codes, values = table.codes(name)
        cluster, blank = (
            pd.factorize(cluster * (len(values) + 1) + codes[kept], sort=True)[0],
            blank | (codes[kept] < 0),
        )
    if blank.any():
        message = f"{'+'.join(key)} is blank for {counted(blank.sum(), 'battle')}; each counts as a cluster of its own."
        notes.append(Note("cluster-field", message))
        kinds = (table.points[kept][blank], table.second[kept][blank], table.first[kept][blank])
        cluster[np.flatnonzero(blank)[np.lexsort(kinds)]] = len(cluster) + np.arange(blank.sum())
    return cluster


def _groups_battles(name: str, cluster: Ints, table: BattleTable) -> bool:
    fewest = FEWEST_VOTERS if among([name], VOTERS) else 2
    return fewest <= int(np.count_nonzero(np.bincount(cluster))) < len(cluster)
