"""Scores sharpened by a reference model whose true mean is known."""

import numpy as np

from evalstats_core.analysis.columns import Columns, as_frame, select
from evalstats_core.analysis.known_scores import KnownScore
from evalstats_core.analysis.scores import correction_of, design_columns
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, counted, listing
from evalstats_core.inference.options import ControlOptions
from evalstats_core.inference.results.control_variate import ControlVariate
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.options import ScoreOptions
from evalstats_core.stats import control_variates
from evalstats_core.stats.arrays import Floats, divide
from evalstats_core.stats.differences import TPivot, guard
from evalstats_core.stats.engine import estimate
from evalstats_core.stats.influence import Clusters, mean_influence
from evalstats_core.table.panel import Panel

COLUMNS = (
    *("model", "task", "metric", "level", "estimate", "se", "df", "ci_low", "ci_high", "n_items", "n_clusters"),
    *("n_missing", "method", "raw_estimate", "raw_se", "slope", "items_worth"),
)


@verb
def control_variate(inputs: Inputs, options: ControlOptions) -> ControlVariate:
    """Correct each model's score for how easy its items were, judged by a `reference` with a known mean.

    The estimate is the intercept of a regression on the reference's scores less their known mean.

    >>> scores = {"new": [1, 1, 0, 1, 0, 1], "old": [1, 1, 0, 1, 0, 0]}
    >>> control_variate(scores, reference={"old": 0.4}).scores["estimate"].round(2).item()
    0.6
    """
    table = inputs.load(options)
    study = Study(table, ScoreOptions.within(options))
    study.require_a_metric()
    references = tuple(KnownScore.parse("reference", word) for word in options.reference)
    positions = [study.model(reference.name, "reference") for reference in references]
    panels = [panel for endpoint in study.main for panel in endpoint.panels if panel.has(np.array(positions)).all()]
    if len(panels) != 1 or not panels[0].is_mean or panels[0].weights is not None:
        found = listing(f"{panel.task} {panel.name}" for panel in panels) or "none"
        raise InputError(
            f"A known mean is for one plain mean, and the logs have {found}. Pick with --task and --metric."
        )
    others = [model for model in study.everyone if model not in positions and panels[0].has(model)]
    if not others:
        raise InputError("Only the reference ran this task, so there is no score to sharpen.")
    pieces = [_row(study, panels[0], int(model), positions, references) for model in others]
    return ControlVariate(
        scores=as_frame(pieces, COLUMNS),
        known_means=references,
        confidence=options.confidence,
        notes=by_importance(study.notes),
        sources=table.sources,
    )


def _row(study: Study, panel: Panel, model: int, positions: list[int], references: tuple[KnownScore, ...]) -> Columns:
    name, row, rows, options = study.models[model], panel.row_of[model], panel.row_of[positions], study.options
    shared, bounds = panel.present[row] & panel.present[rows].all(0), panel.bounds or (-np.inf, np.inf)
    if unshared := int(panel.n_present[row] - shared.sum()):
        study.notes.append(
            Note("unmatched", f"{name} has {counted(unshared, 'item')} that the reference lacks, left out.")
        )
    for reference in references:
        reference.check_within(bounds, panel.name)
    scores, clusters = panel.scores[row, shared], Clusters.of(panel.units[shared])
    offsets = panel.scores[rows][:, shared] - np.array([[reference.score] for reference in references])
    fit = control_variates.control_variate(scores, offsets, clusters, correction_of(options)) if shared.any() else None
    if fit is None or np.isnan(fit.estimate.df).any():
        raise InputError(
            f"The reference cannot sharpen {name}: that takes two clusters, three shared items, and reference scores "
            "that vary on them."
        )
    study.notes += _implausible_means(offsets, clusters, references)
    raw = estimate(mean_influence(scores[None], clusters), correction_of(options))
    unsure = np.array([reference.variance(bounds, panel.is_pass_fail) for reference in references])
    variance = fit.estimate.variance + (np.abs(fit.slopes) @ np.sqrt(unsure)) ** 2
    guarded = options.method == "auto" and panel.bounds is not None
    span = np.array([bounds[1] - bounds[0]])
    miss = span if panel.binary_rows[row] else divide(fit.residuals @ fit.residuals, np.abs(fit.residuals).sum(), span)
    pivot = TPivot(fit.estimate.value, variance, fit.estimate.df, guard(raw, miss) if guarded else 0.0)
    value, low, high = np.clip(
        [pivot.value, *pivot.interval(options.alpha)], *(bounds if guarded else (-np.inf, np.inf))
    )
    columns = design_columns(fit.estimate) | {
        "model": name,
        "task": panel.task,
        "metric": panel.label,
        "level": "task",
        "estimate": value,
        "se": variance**0.5,
        "ci_low": low,
        "ci_high": high,
        "n_missing": study.before_filling(panel).n_missing[row],
        "raw_estimate": raw.value,
        "raw_se": raw.se,
        "slope": fit.slopes[0],
        "method": "guarded-t" if guarded else correction_of(options),
        "items_worth": raw.n_items * divide(raw.variance + pivot.guard, variance + pivot.guard),
    }
    return select(columns, np.ones(1, dtype=bool))


def _implausible_means(offsets: Floats, clusters: Clusters, references: tuple[KnownScore, ...]) -> list[Note]:
    gaps = estimate(mean_influence(offsets, clusters))
    return [
        Note(
            "reference-mean",
            f"{reference.name} averages {reference.score + gap:.3g} here, too far from {reference.score:g} for chance. "
            "Check that mean, and that these items are a random sample of its pool: otherwise the scores are wrong.",
        )
        for reference, gap, se in zip(references, gaps.value, gaps.se, strict=True)
        if abs(gap) > 3 * np.hypot(se, reference.se or 0)
    ]
