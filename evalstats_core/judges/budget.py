"""How many human labels a target needs, from a pilot or from assumptions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evalstats_core.analysis.columns import as_frame
from evalstats_core.errors import InputError, listing
from evalstats_core.judges.judged import Judged, judged_parts
from evalstats_core.judges.options import BudgetOptions
from evalstats_core.judges.randomness import selection_notes
from evalstats_core.judges.responses import read_responses
from evalstats_core.judges.results.budget import Budget
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.stats.arrays import Floats, Ints, Objects, divide
from evalstats_core.stats.distributions import t_quantile
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import Clusters, mean_influence
from evalstats_core.stats.label_budget import LabelDesign
from evalstats_core.stats.prediction_powered import FEWEST_LABELS, TRUSTED_FROM, Corrected, LabelledScores, tuned_slope

PASS_FAIL_SD = 0.5  # the most that pass/fail labels can have
RELIABLE_PILOT = 50  # labels
COLUMNS = (
    *("model", "baseline", "task", "metric", "labels", "labels_without_judge", "target_se", "se", "best_se"),
    *("n_items", "n_pilot_labels", "sd", "correlation"),
)


@dataclass(frozen=True)
class BudgetSubjects:
    """What a batch of rows plans for: a model's score or, where there is a baseline, a difference."""

    model: Objects
    baseline: Objects
    task: Objects
    metric: Objects


@dataclass(frozen=True)
class LabelNoise:
    """For a batch of rows, the terms of the variance in docs/judges.md, "judge budget"."""

    n_items: Floats | Ints
    n_pilot_labels: Ints
    variance: Floats  # of one label
    correlation: Floats  # of the labels with the judge
    floor: Floats  # the estimate's variance if every item had a label
    guard: Floats
    df: Floats


Batch = tuple[BudgetSubjects, LabelNoise]


@verb
def judge_budget(inputs: Inputs, options: BudgetOptions) -> Budget:
    """The human labels that a corrected score needs for a standard error (`se`), or to detect a difference (`mde`).

    Give a pilot as for `judge_debias`, or assume `items`, `correlation` and `sd`. The plan is for a prediction-powered
    (PPI++) estimate from labels drawn at random, and docs/judges.md gives the formula.

    Returns
    -------
    Budget
        Its `budget` has a row for each model or pair of models, with the costliest first.

    Examples
    --------
    >>> judge_budget(items=20_000, correlation=0.8, se=0.01).budget["labels"].tolist()
    [979]
    """
    if inputs.sources:
        known, notes, sources = _from_pilot(inputs, options)
    else:
        known, notes, sources = _joined([_assumed(options)]), [], ()
    alone = LabelDesign(
        floor=known["floor"].to_numpy(dtype=float),
        residual=known["variance"].to_numpy(dtype=float),
        guard=known["guard"].to_numpy(dtype=float),
        n_items=known["n_items"].to_numpy(dtype=float),
    )
    with_judge = replace(alone, residual=alone.residual * (1 - known["correlation"].to_numpy() ** 2))
    rows = _with_answers(known, with_judge, alone, options)
    costliest_first = np.argsort(-rows["labels"].to_numpy(dtype=float, na_value=np.inf), kind="stable")
    costliest = costliest_first[:1]
    return Budget(
        budget=rows.iloc[costliest_first][list(COLUMNS)].reset_index(drop=True),
        options=options,
        curves=(_design_at(with_judge, costliest), _design_at(alone, costliest)),
        notes=by_importance(notes),
        sources=sources,
    )


def _joined(batches: list[Batch]) -> pd.DataFrame:
    pieces = [vars(subjects) | vars(noise) for subjects, noise in batches]
    return as_frame(pieces, tuple(pieces[0]))


def _design_at(design: LabelDesign, rows: Ints) -> LabelDesign:
    return LabelDesign(design.floor[rows], design.residual[rows], design.guard[rows], design.n_items[rows])


def _with_answers(
    known: pd.DataFrame, with_judge: LabelDesign, alone: LabelDesign, options: BudgetOptions
) -> pd.DataFrame:
    target = _target_se(known["df"].to_numpy(), options)
    labels = _labels_needed(with_judge, target)
    return known.assign(
        labels=pd.Series(labels, index=known.index, dtype="Int64"),
        labels_without_judge=pd.Series(_labels_needed(alone, target), index=known.index, dtype="Int64"),
        target_se=target,
        se=with_judge.se(labels),
        best_se=with_judge.se(with_judge.n_items),
        sd=np.sqrt(alone.residual),
    )


def _target_se(df: Floats, options: BudgetOptions) -> Floats:
    if options.mde:
        return options.mde / (t_quantile(df, 1 - options.alpha / 2) + t_quantile(df, options.power))
    return np.full(len(df), options.se)


def _labels_needed(design: LabelDesign, target_se: Floats) -> Floats:
    """NaN where labelling every item would not do."""
    needed = np.ceil(design.labels_for(target_se).round(8))  # a rounding error must not cost a label
    return np.minimum(np.maximum(needed, TRUSTED_FROM), design.n_items)


def _assumed(options: BudgetOptions) -> Batch:
    if options.items is None or options.correlation is None:
        raise InputError(
            "Give a pilot with some human labels, or say how many items the judge scores and how well it tracks the "
            "humans, as in --items 20000 --correlation 0.8."
        )
    variance = (options.sd or PASS_FAIL_SD) ** 2
    design_effect = 1 + (options.cluster_size - 1) * options.icc
    noise = LabelNoise(
        n_items=np.array([options.items]),
        n_pilot_labels=np.array([0]),
        variance=np.array([variance]),
        correlation=np.array([options.correlation]),
        floor=np.array([variance * design_effect / options.items]),
        guard=np.zeros(1),
        df=np.array([np.inf]),
    )
    unnamed = _repeated(None, 1)
    return BudgetSubjects(unnamed, unnamed, unnamed, unnamed), noise


def _from_pilot(inputs: Inputs, options: BudgetOptions) -> tuple[pd.DataFrame, list[Note], tuple[str, ...]]:
    """What the pilot shows of each row that it can plan for, with the notes and the sources."""
    if options.correlation is not None or options.sd or options.icc:
        raise InputError("A pilot gives its own correlation, spread and clusters. Drop --correlation, --sd and --icc.")
    responses = read_responses(inputs, options)
    parts = judged_parts(responses, options)
    known = _joined([batch for part in parts for batch in _measured(part, options)])
    known = known[(known["variance"] > 0) & known["floor"].notna()]
    if known.empty:
        raise InputError(
            f"{listing(responses.sources)} is too small a pilot: it needs labels that vary, on {FEWEST_LABELS} or more "
            "items in different clusters, and the same items for models that are compared. Label more."
        )
    notes = [*responses.notes, *selection_notes(parts, responses, options)]
    notes += _pilot_notes(known, responses.table.models)
    return known, notes, responses.sources


def _pilot_notes(known: pd.DataFrame, models: Iterable[str]) -> Iterator[Note]:
    fewest = known["n_pilot_labels"].min()
    if fewest < RELIABLE_PILOT:
        yield Note("few-labels", f"A pilot of {fewest} labels gives a rough figure. Plan again when you have more.")
    left_out = set(models).difference(known["model"], known["baseline"])
    if left_out:
        yield Note("no-labels", f"The pilot has too few labels that vary to plan for {listing(sorted(left_out))}.")


def _measured(part: Judged, options: BudgetOptions) -> Iterator[Batch]:
    """A difference to detect is one between models, where there are several."""
    models = part.by_item.models
    predicted = _predictions(part.by_item.scores)
    if not options.mde or len(models) == 1:
        yield _subjects(part, models, _repeated(None, len(models))), _noise(part, predicted, options)
        return
    for index, model in enumerate(models[:-1]):
        baselines = models[index + 1 :]
        gaps = LabelledScores(*(scores[index] - scores[index + 1 :] for scores in predicted))
        yield _subjects(part, _repeated(model, len(baselines)), baselines), _noise(part, gaps, options)


def _subjects(part: Judged, models: Objects, baselines: Objects) -> BudgetSubjects:
    return BudgetSubjects(models, baselines, _repeated(part.task, len(models)), _repeated(part.metric, len(models)))


def _repeated(name: str | None, count: int) -> Objects:
    return np.full(count, name, dtype=object)


def _predictions(scores: LabelledScores) -> LabelledScores:
    """The judge's scores on the humans' scale, as `judge_debias` will weigh them."""
    slope = tuned_slope(scores)[:, None]
    return LabelledScores(slope * scores.judge, slope * scores.judged, scores.human)


def _noise(part: Judged, scores: LabelledScores, options: BudgetOptions) -> LabelNoise:
    """`floor` is NaN where the pilot's corrected score has no variance to plan from."""
    clusters = part.by_item.clusters
    n_labels = scores.labelled.sum(-1)
    judge_mean = estimate(mean_influence(scores.judge, clusters, ~np.isnan(scores.judge)))
    n_items = judge_mean.n_items
    pivot = Corrected.of(scores, clusters, np.ones(len(n_labels)), part.span, "cr2").pivot(guarded=True)

    variance = _item_variance(scores.human, clusters)
    slope_cost = divide(n_labels - 1, n_labels - 2)  # fitting the slope took a degree of freedom
    residual = np.minimum(_item_variance(scores.human - scores.judged, clusters) * slope_cost, variance)

    floor = divide(variance, n_items) + np.maximum(judge_mean.variance - judge_mean.independent_variance, 0)
    if clusters.grouped:
        # What labelling every item would leave: the pilot's variance, less the part that more labels remove.
        left = pivot.variance - residual * (divide(1, n_labels) - divide(1, n_items))
        floor = np.maximum(left, floor)

    planned_items = np.full(len(n_labels), options.items) if options.items else n_items
    growth = divide(planned_items, n_items)
    return LabelNoise(
        n_items=planned_items,
        n_pilot_labels=n_labels,
        variance=variance,
        correlation=np.sqrt(1 - divide(residual, variance)),
        floor=np.where(np.isnan(pivot.variance), np.nan, floor / growth),
        guard=pivot.guard * n_labels**2 if options.mde else np.zeros(len(n_labels)),
        df=np.maximum((judge_mean.df + 1) * growth - 1, 1),
    )


def _item_variance(values: Floats, clusters: Clusters) -> Floats:
    found = estimate(mean_influence(values, clusters, ~np.isnan(values)))
    return np.asarray(found.independent_variance * found.n_items)
