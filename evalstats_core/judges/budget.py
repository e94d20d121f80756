"""How many human labels a target needs, from a pilot or from assumptions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats_core.analysis.columns import Columns, as_frame, select
from evalstats_core.errors import InputError, listing
from evalstats_core.judges.judged import Judged, judged_parts
from evalstats_core.judges.options import BudgetOptions
from evalstats_core.judges.randomness import selection_notes
from evalstats_core.judges.responses import read_responses
from evalstats_core.judges.results.budget import Budget
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.stats.arrays import Floats, divide
from evalstats_core.stats.distributions import t_quantile
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import mean_influence
from evalstats_core.stats.label_budget import LabelDesign
from evalstats_core.stats.prediction_powered import FEWEST_LABELS, TRUSTED_FROM, Corrected, Scores, tuned_slope

PASS_FAIL_SD = 0.5  # the most that pass/fail labels can have
COLUMNS = (
    *("model", "baseline", "task", "metric", "labels", "labels_without_judge", "target_se", "se", "best_se"),
    *("n_items", "n_pilot_labels", "sd", "correlation"),
)


@verb
def judge_budget(inputs: Inputs, options: BudgetOptions) -> Budget:
    """The human labels that a corrected score needs for a standard error (`se`), or to detect a difference (`mde`).

    Give a pilot as for `judge_debias`, or assume `items`, `correlation` and `sd`. The options are those of
    `BudgetOptions`, and docs/judges.md gives the formula.

    >>> judge_budget(items=20_000, correlation=0.8, se=0.01).budget["labels"].tolist()
    [979]
    """
    facts, notes, read = _from_pilot(inputs, options) if inputs.sources else ([_assumed(options)], [], ())
    known = as_frame(facts, tuple(facts[0]))
    alone = LabelDesign(*(known[name].to_numpy(dtype=float) for name in ("floor", "variance", "guard", "n_items")))
    judged = replace(alone, residual=alone.residual * (1 - known["correlation"].to_numpy() ** 2))
    rows = known.assign(**_answers(known, judged, alone, options))
    order = np.argsort(-rows["labels"].to_numpy(dtype=float, na_value=np.inf), kind="stable")
    with_judge, without = (LabelDesign(*(part[order[:1]] for part in vars(one).values())) for one in (judged, alone))
    budget = rows.iloc[order][list(COLUMNS)].reset_index(drop=True)
    return Budget(
        budget=budget, options=options, curves=(with_judge, without), notes=by_importance(notes), sources=read
    )


def _answers(known: pd.DataFrame, judged: LabelDesign, alone: LabelDesign, options: BudgetOptions) -> Columns:
    df = known["df"].to_numpy()
    reach = t_quantile(df, 1 - options.alpha / 2) + t_quantile(df, options.power)
    target = options.mde / reach if options.mde else np.full(len(df), options.se)
    labels, without = (
        np.minimum(np.maximum(np.ceil(one.labels_for(target).round(8)), TRUSTED_FROM), one.n_items)
        for one in (judged, alone)
    )
    return {
        "labels": pd.array(labels, dtype="Int64"),
        "labels_without_judge": pd.array(without, dtype="Int64"),
        "target_se": target,
        "se": judged.se(labels),
        "best_se": judged.se(judged.n_items),
        "sd": np.sqrt(alone.residual),
    }


def _assumed(options: BudgetOptions) -> Columns:
    if options.items is None or options.correlation is None:
        raise InputError(
            "Give a pilot with some human labels, or say how many items the judge scores and how well it tracks the "
            "humans, as in --items 20000 --correlation 0.8."
        )
    variance, design_effect = (options.sd or PASS_FAIL_SD) ** 2, 1 + (options.cluster_size - 1) * options.icc
    facts = dict.fromkeys(("model", "baseline", "task", "metric")) | {
        "n_items": options.items,
        "n_pilot_labels": 0,
        "df": np.inf,
        "guard": 0.0,
        "variance": variance,
        "floor": variance * design_effect / options.items,
        "correlation": options.correlation,
    }
    return select(facts, np.ones(1, dtype=bool))


def _from_pilot(inputs: Inputs, options: BudgetOptions) -> tuple[list[Columns], list[Note], tuple[str, ...]]:
    if options.correlation is not None or options.sd or options.icc:
        raise InputError("A pilot gives its own correlation, spread and clusters. Drop --correlation, --sd and --icc.")
    responses = read_responses(inputs, options)
    parts = judged_parts(responses, options)
    facts = [own for part in parts for own in _measured(part, options) if len(own["model"])]
    if not facts:
        raise InputError(
            f"{listing(responses.sources)} is too small a pilot: it needs labels that vary, on {FEWEST_LABELS} or more "
            "items in different clusters, and the same items for models that are compared. Label more."
        )
    notes = [*responses.notes, *selection_notes(parts, responses, options)]
    if (fewest := min(own["n_pilot_labels"].min() for own in facts)) < 50:
        notes.append(
            Note("few-labels", f"A pilot of {fewest} labels gives a rough figure. Plan again when you have more.")
        )
    if left_out := {*responses.table.models} - {m for own in facts for m in (*own["model"], *own["baseline"])}:
        notes.append(
            Note("no-labels", f"The pilot has too few labels that vary to plan for {listing(sorted(left_out))}.")
        )
    return facts, notes, responses.sources


def _measured(part: Judged, options: BudgetOptions) -> Iterator[Columns]:
    """A difference to detect is one between models, where there are several."""
    own = part.by_item
    about = {"task": part.task, "metric": part.metric}
    if not options.mde or len(own.models) == 1:
        yield _spread(part, _predictions(own.scores), options, about | {"model": own.models, "baseline": None})
        return
    predicted = _predictions(own.scores)
    for model, name in enumerate(own.models[:-1]):
        gaps = Scores(*(scores[model] - scores[model + 1 :] for scores in predicted))
        yield _spread(part, gaps, options, about | {"model": name, "baseline": own.models[model + 1 :]})


def _predictions(scores: Scores) -> Scores:
    """The judge's scores on the humans' scale, as `judge_debias` will weigh them."""
    slope = tuned_slope(scores)[:, None]
    return Scores(slope * scores.judge, slope * scores.judged, scores.human)


def _spread(part: Judged, scores: Scores, options: BudgetOptions, about: Columns) -> Columns:
    def variance_of(values: Floats) -> Floats:
        found = estimate(mean_influence(values, clusters, ~np.isnan(values)))
        return np.asarray(found.independent_variance * found.n_items)

    clusters, n_labels = part.by_item.clusters, scores.labelled.sum(-1)
    everywhere = estimate(mean_influence(scores.judge, clusters, ~np.isnan(scores.judge)))
    pivot = Corrected.of(scores, clusters, np.ones(len(n_labels)), part.span, "cr2").pivot(guarded=True)
    variance, n_items = variance_of(scores.human), everywhere.n_items
    residual = np.minimum(variance_of(scores.human - scores.judged) * divide(n_labels - 1, n_labels - 2), variance)
    # What labelling every item would leave: the pilot's own variance, less the part that more labels remove.
    left = pivot.variance - residual * (divide(1, n_labels) - divide(1, n_items))
    least = divide(variance, n_items) + np.maximum(everywhere.variance - everywhere.independent_variance, 0)
    floor = np.maximum(left, least) if clusters.grouped else least
    growth = divide(options.items or n_items, n_items)
    facts = about | {
        "n_items": options.items or n_items,
        "n_pilot_labels": n_labels,
        "variance": variance,
        "df": np.maximum((everywhere.df + 1) * growth - 1, 1),
        "floor": floor / growth,
        "guard": pivot.guard * n_labels**2 * bool(options.mde),
        "correlation": np.sqrt(1 - divide(residual, variance)),
    }
    return select(facts, (variance > 0) & ~np.isnan(pivot.variance))
