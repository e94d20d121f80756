"""Pools a pair's differences across tasks by their precision, and measures how much the tasks disagree."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evalstats_core.analysis.better import say_direction
from evalstats_core.analysis.columns import as_frame, select
from evalstats_core.analysis.comparisons import family_rows, gains
from evalstats_core.analysis.hypotheses import INCONCLUSIVE, Hypothesis
from evalstats_core.analysis.ordering import best_first
from evalstats_core.analysis.scores import score_frame
from evalstats_core.analysis.study import Study, sharing_a_scale
from evalstats_core.errors import InputError, listing
from evalstats_core.inference.options import PoolOptions
from evalstats_core.inference.results.pool import Pool
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.options import CompareOptions
from evalstats_core.stats.arrays import Ints
from evalstats_core.stats.influence import Average
from evalstats_core.stats.multiplicity import adjust_p, is_significant
from evalstats_core.stats.pooling import pool_estimates

COLUMNS = (
    *("model", "baseline", "effects", "estimate", "se", "df", "ci_low", "ci_high", "p", "p_adjusted", "verdict"),
    *("n_tasks", "q", "q_p", "i_squared", "tau_squared"),
)


@verb
def pool(
    inputs: Inputs, options: PoolOptions, *, estimates: ArrayLike | None = None, se: ArrayLike | None = None
) -> Pool:
    """Fixed- and random-effects (DerSimonian and Laird) pooling of paired differences, with Q and I squared.

    Give logs or tables, or the `estimates` and `se` of each task.

    >>> pool(estimates=[0.02, 0.04], se=[0.01, 0.01]).pooled["estimate"].round(2).tolist()
    [0.03, 0.03]
    """
    if estimates is not None and not inputs.sources:
        tasks = _given_differences(estimates, se)
        return Pool(pooled=_pooled(tasks, options), tasks=tasks, options=options)
    table = inputs.load(options)
    study = Study(table, CompareOptions.within(options, suite=False))
    study.require_a_metric()
    order = best_first(study, score_frame(study, study.scored))
    tasks = _task_differences(study, options, order)
    pooled = _pooled(tasks, options)
    if options.missing == "exclude" and any(panel.n_missing.any() for panel in study.panels):
        worst = Study(table, CompareOptions.within(options, suite=False, missing="worst"), assume_higher=True)
        study.notes += _undo_fragile_verdicts(pooled, _pooled(_task_differences(worst, options, order), options))
    return Pool(pooled=pooled, tasks=tasks, options=options, notes=by_importance(study.notes), sources=table.sources)


def _undo_fragile_verdicts(pooled: pd.DataFrame, worst: pd.DataFrame) -> list[Note]:
    other = pooled[["model", "baseline", "effects"]].merge(worst, how="left")["verdict"]
    fragile = (pooled["verdict"] != INCONCLUSIVE) & (pooled["verdict"] != other)
    pooled.loc[fragile, "verdict"] = INCONCLUSIVE
    message = "Missing scores could explain a pooled difference, so it is inconclusive. See --missing worst."
    return [Note("fragile-verdict", message)] * int(fragile.any())


def _task_differences(study: Study, options: PoolOptions, order: Ints) -> pd.DataFrame:
    compare = CompareOptions.within(options, adjust="none", method="auto")
    endpoints = sharing_a_scale(study.tasks if options.subtasks else study.main, "Pooling", study.notes)
    if study.main and not endpoints:
        raise InputError(f"Pooling needs a direction. {say_direction(e.name_for_direction for e in study.main)}")
    rows = family_rows(study, compare, order, endpoints)
    if rows is None:
        raise InputError("Pooling needs two models that ran the same items.")
    # A task where the models agree on every item would get all the weight, if not for its guard.
    guard = np.where((options.method == "auto") | (rows["variance"] == 0), rows["guard"], 0.0)
    strata = tuple(panel.influence(study.everyone[:1]) for endpoint in endpoints for panel in endpoint.panels)
    if len(Average(strata, np.ones((len(strata), 1))).blocks()) < len(endpoints):
        message = (
            "Some tasks share items or clusters, and pooling takes them as independent. The suite's average does not."
        )
        study.notes.append(Note("shared-items", message))
    names = ("model", "baseline", "task", "estimate", "df", "higher_is_better")
    frame = pd.DataFrame({name: rows[name] for name in names} | {"se": np.sqrt(rows["variance"] + guard)})
    if len(lone := frame["task"][~(frame["se"] > 0)].unique()):
        study.notes.append(Note("one-cluster", f"Pooling leaves out {listing(lone)}, with one cluster or one score."))
    return frame[frame["se"] > 0]


def _given_differences(estimates: ArrayLike, se: ArrayLike | None) -> pd.DataFrame:
    values, errors = np.atleast_1d(np.asarray(estimates, dtype=float)), np.atleast_1d(np.asarray(se, dtype=float))
    if values.shape != errors.shape or values.ndim != 1 or not (np.isfinite(values + errors) & (errors > 0)).all():
        raise InputError("Give one se above 0 for each estimate. For a task with no disagreements, pool the scores.")
    fixed = {"model": "model", "baseline": "baseline", "df": np.inf, "higher_is_better": True}
    return pd.DataFrame({"task": np.arange(1, len(values) + 1).astype(str), "estimate": values, "se": errors} | fixed)


def _pooled(tasks: pd.DataFrame, options: PoolOptions) -> pd.DataFrame:
    tasks = tasks[tasks.groupby(["model", "baseline"])["task"].transform("size") > 1]
    if tasks.empty:
        raise InputError("Pooling needs two models that share two or more tasks on one scale. Try --subtasks.")
    pairs = pd.MultiIndex.from_frame(tasks[["model", "baseline"]]).unique()
    values, se, df = (
        tasks.pivot(index=["model", "baseline"], columns="task", values=name).loc[pairs].to_numpy()
        for name in ("estimate", "se", "df")
    )
    found, alpha = pool_estimates(values, se**2, df, small_sample=options.method == "auto"), options.alpha
    common = {name: getattr(found, name) for name in COLUMNS[-5:]}
    common |= {name: pairs.get_level_values(name).to_numpy(dtype=object) for name in ("model", "baseline")}
    pieces = []
    for effects, pivot in (("fixed", found.fixed), ("random", found.random)):
        p, (low, high) = Hypothesis().p(pivot, True), pivot.interval(alpha)
        own = {
            "effects": effects,
            "estimate": pivot.value,
            "se": pivot.scale,
            "df": pivot.df,
            "ci_low": low,
            "ci_high": high,
        }
        own |= {"p": p, "p_adjusted": (adjusted := adjust_p(p, options.adjust))}
        gain = gains({"estimate": pivot.value, "higher_is_better": tasks["higher_is_better"].iloc[0]})
        own["verdict"] = Hypothesis().verdicts(gain, is_significant(adjusted, alpha))
        pieces.append(select(common | own, np.ones(len(pairs), dtype=bool)))
    by_pair = np.arange(2 * len(pairs)).reshape(2, -1).T.ravel()
    return as_frame(pieces, COLUMNS).iloc[by_pair].reset_index(drop=True)
