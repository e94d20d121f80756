"""One family of comparisons: who is compared on what, with intervals, adjusted p-values and verdicts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats_core.analysis.better import has_direction, lower_is_better, say_direction
from evalstats_core.analysis.columns import Columns, as_frame
from evalstats_core.analysis.contrasts import Contrasts
from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.analysis.hypotheses import INCONCLUSIVE, Hypothesis
from evalstats_core.analysis.known_scores import KnownScore
from evalstats_core.analysis.published import published_rows
from evalstats_core.analysis.scores import SCORE_COLUMNS, endpoint_columns
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, counted, listing
from evalstats_core.notes import Note
from evalstats_core.options import CompareOptions
from evalstats_core.stats.arrays import Floats, Ints
from evalstats_core.stats.differences import Mixed, Pivot, Tango, TPivot
from evalstats_core.stats.multiplicity import adjust_p, is_significant
from evalstats_core.stats.power import USUAL_POWER, Design
from evalstats_core.stats.resampling import step_down_max_t

COMPARISON_COLUMNS = (
    *("model", "baseline", *SCORE_COLUMNS[1:], "p", "p_adjusted", "verdict"),
    *("n_unmatched", "correlation", "se_unpaired", "mde", "items_needed"),
)
SIMULTANEOUS_COLUMNS = ("simultaneous_low", "simultaneous_high")
FEWEST_FOR_SCORE_TEST = 50  # with fewer items, its power is better told by the t formula
KEY = ["model", "baseline", "task", "metric", "slice"]


def comparison_frame(study: Study, options: CompareOptions, order: Ints, scores: pd.DataFrame) -> pd.DataFrame:
    """`order` lists the models, best first, and a pair's better model is its `model`."""
    rows = family_rows(study, options, order)
    names = COMPARISON_COLUMNS + SIMULTANEOUS_COLUMNS * options.simultaneous
    if rows is None:
        return as_frame([], names)
    _undo_fragile_verdicts(rows, study, options, order)
    _note_coarse_tests(rows, study, options)
    rows |= _what_it_could_detect(rows, options)
    frame = as_frame([rows], names)
    return frame.assign(se_unpaired=np.nan if options.unpaired else _unpaired_se(frame, scores))


def pairs(study: Study, options: CompareOptions, order: Ints) -> tuple[Ints, Ints]:
    published = {KnownScore.parse("published", word).name for word in options.published}
    if (
        not len(order)
        or options.baseline in published
        or (options.baseline is None and options.alternative not in ("different", "equivalent"))
    ):
        return order[:0], order[:0]
    if options.baseline is None:
        better, worse = np.triu_indices(len(order), 1)
        return order[better], order[worse]
    baseline = study.model(options.baseline, "baseline")
    return order[order != baseline], np.full(len(order) - 1, baseline)


def family_rows(
    study: Study, options: CompareOptions, order: Ints, endpoints: list[Endpoint] | None = None
) -> Columns | None:
    """Every comparison, with its verdict from the adjusted p-value.

    Beside the public columns are the makings of each row's test (`variance`, `guard`, and for Tango's `wins` and
    `losses`), the width of its scores' range (`span`), and the positions of its `endpoint` and `pair`.
    """
    first, second = pairs(study, options, order)
    chosen = list(endpoints or study.compared)
    if not chosen:
        return None
    pieces = list(Contrasts(study, options, first, second).rows(chosen))
    if not endpoints and not options.subtasks:
        pieces += _tasks_of_partial_groups(study, options, first, second, chosen)
    names = np.array(study.models, dtype=object)
    pieces = [own | {"model": names[first[own["pair"]]], "baseline": names[second[own["pair"]]]} for own in pieces]
    for word in options.published:
        own = published_rows(KnownScore.parse("published", word), study, chosen)
        pieces.append(own | {"pair": np.full(len(own["model"]), len(first))})
    if not sum(len(piece["pair"]) for piece in pieces):
        return None
    rows = _joined(pieces, chosen)
    return rows | _inference(rows, options)


def _tasks_of_partial_groups(
    study: Study, options: CompareOptions, first: Ints, second: Ints, endpoints: list[Endpoint]
) -> Iterator[Columns]:
    """A model that ran only part of a group is compared on the tasks that it has, which join `endpoints`."""
    for group in (endpoint for endpoint in study.main if endpoint.level == "group"):
        if len(apart := np.flatnonzero(~(group.ran(first) & group.ran(second)))):
            inside = {(panel.task, panel.name) for panel in group.panels}
            tasks = [task for task in study.tasks if (task.task, task.panels[0].name) in inside]
            for piece in Contrasts(study, options, first[apart], second[apart]).rows(tasks):
                yield piece | {"endpoint": piece["endpoint"] + len(endpoints), "pair": apart[piece["pair"]]}
            endpoints += tasks


def _joined(pieces: list[Columns], endpoints: list[Endpoint]) -> Columns:
    rows = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    in_order = np.lexsort((rows["pair"], rows["endpoint"]))
    rows = {name: column[in_order] for name, column in rows.items()}
    facts = [endpoint_columns(one) | {"span": one.span if one.bounds else np.inf} for one in endpoints]
    direction_kind = bool if all(endpoint.has_direction for endpoint in endpoints) else object
    for name, kind in (dict.fromkeys(facts[0], object) | {"higher_is_better": direction_kind, "span": float}).items():
        rows[name] = np.array([own[name] for own in facts], dtype=kind)[rows["endpoint"]]
    return rows


def pivot_of(rows: Columns) -> Pivot:
    tango = rows["tango"]
    usual = TPivot(rows["estimate"], rows["variance"], rows["df"], rows["guard"])
    return Mixed(usual, tango, Tango(rows["wins"][tango], rows["losses"][tango], rows["n_items"][tango]))


def design_of(rows: Columns) -> Design:
    """Tango's test has no guard and no df, unless the models never disagree and the guard is all there is."""
    score_test = rows["tango"] & (rows["variance"] > 0) & (rows["n_items"] >= FEWEST_FOR_SCORE_TEST)
    guard, df = np.where(score_test, 0.0, rows["guard"]), np.where(score_test, np.inf, rows["df"])
    return Design(rows["variance"], guard, np.minimum(df, 1e9), score_test / rows["n_items"])


def _inference(rows: Columns, options: CompareOptions) -> Columns:
    if (too_wide := options.margin >= rows["span"]).any():
        raise InputError(
            f"--margin {options.margin:g} is the whole range of {rows['task'][too_wide][0]} or more. "
            "It is in the metric's own units: for 2 points of accuracy, give 0.02."
        )
    hypothesis, pivot = Hypothesis(options.alternative, options.margin), pivot_of(rows)
    directed = has_direction(rows)
    if hypothesis.needs_direction and not directed.all():
        advice = say_direction(rows["metric"][~directed])
        raise InputError(f"--alternative {options.alternative} needs a direction. {advice}")
    usual = hypothesis.p(pivot, ~lower_is_better(rows))
    # Differences are not symmetric about a margin: to resampling, each tie would look like evidence.
    p = np.fmax(rows["p"], usual) if options.margin else np.where(np.isnan(rows["p"]), usual, rows["p"])
    p = np.where(np.isnan(rows["variance"]), np.nan, p)
    adjusted = _max_t(rows["flips"], p) if options.adjust == "max-t" else adjust_p(p, options.adjust)
    limits = np.where(
        np.isnan(rows["ci_low"]), pivot.interval(options.interval_alpha), (rows["ci_low"], rows["ci_high"])
    )
    found: Columns = dict(zip(("ci_low", "ci_high"), _within_range(limits, rows, options), strict=True))
    if options.simultaneous:
        limits = np.stack(pivot.interval(options.interval_alpha / family_size(p)))
        found |= zip(SIMULTANEOUS_COLUMNS, _within_range(limits, rows, options), strict=True)
    verdicts = hypothesis.verdicts(gains(rows), is_significant(adjusted, options.alpha), directed)
    return found | {"p": p, "p_adjusted": adjusted, "verdict": verdicts}


def gains(rows: Columns | pd.DataFrame) -> Floats:
    return np.where(lower_is_better(rows), -rows["estimate"], rows["estimate"])


def family_size(p: Floats) -> int:
    return max(int(np.count_nonzero(~np.isnan(p))), 1)


def _max_t(flips: Floats, p: Floats) -> Floats:
    adjusted, tested = np.full(len(p), np.nan), ~np.isnan(p)
    adjusted[tested] = step_down_max_t(flips[tested])
    return np.asarray(np.maximum(adjusted, p))


def _within_range(limits: Floats, rows: Columns, options: CompareOptions) -> Floats:
    limits = np.where((limits[0] < limits[1]) & ~np.isnan(rows["variance"]), limits, np.nan)
    return limits if options.method in ("cr1", "cr2") else np.clip(limits, -rows["span"], rows["span"])


def _undo_fragile_verdicts(rows: Columns, study: Study, options: CompareOptions, order: Ints) -> None:
    at_risk = rows["one_sided_gaps"] & (rows["verdict"] != INCONCLUSIVE)
    if options.missing != "exclude" or not at_risk.any():
        return
    keys = {row: tuple(rows[name][row] for name in KEY) for row in np.flatnonzero(at_risk)}
    # With no direction, either end of the range may be the worst score.
    assumptions = [True] if has_direction(rows)[at_risk].all() else [True, False]
    others = [_verdicts_at_worst(study, options, order, higher_is_better) for higher_is_better in assumptions]
    undone = [row for row, key in keys.items() if any(other.get(key) != rows["verdict"][row] for other in others)]
    if undone:
        rows["verdict"][undone] = INCONCLUSIVE
        which = listing((f"{keys[row][0]} vs {keys[row][1]} on {keys[row][2]}" for row in undone), 2)
        message = (
            f"Missing scores could explain {counted(len(undone), 'difference')} ({which}): if they count as the worst "
            "score, the verdict changes, so it is inconclusive. Rerun those items, or use --missing worst."
        )
        study.notes.append(Note("fragile-verdict", message))


def _verdicts_at_worst(
    study: Study, options: CompareOptions, order: Ints, assume_higher: bool
) -> dict[tuple[object, ...], str]:
    worst = family_rows(Study(study.table, replace(options, missing="worst"), assume_higher), options, order)
    if worst is None:
        return {}
    return dict(zip(zip(*(worst[name] for name in KEY), strict=True), worst["verdict"], strict=True))


def _strictest_alpha(rows: Columns, options: CompareOptions) -> float:
    """What the smallest p-value of the family must reach, if it is the only small one."""
    return options.alpha / (1 if options.adjust == "none" else family_size(rows["p"]))


def _note_coarse_tests(rows: Columns, study: Study, options: CompareOptions) -> None:
    smallest = np.where(np.isnan(rows["p"]), np.nan, rows["smallest_p"])
    if options.test == "mcnemar":
        smallest = Hypothesis(options.alternative).n_tails * np.exp2(-np.minimum(rows["n_items"], 1000))
    if options.adjust == "max-t":
        best = np.maximum(
            smallest, Hypothesis(options.alternative).n_tails * np.exp2(-np.minimum(rows["n_clusters"], 1000))
        )
    else:
        best = adjust_p(smallest, options.adjust) if smallest.any() else smallest
    if (coarse := ~np.isnan(best) & ~is_significant(best, options.alpha)).any():
        message = (
            f"This test is too coarse ever to reject {counted(coarse.sum(), 'comparison')} in this family "
            f"({listing(dict.fromkeys(rows['task'][coarse]))}): whatever the scores, the adjusted p is at least "
            f"{best[coarse].min():.3g}. Use the default test, more clusters or --resamples, or fewer comparisons."
        )
        study.notes.append(Note("coarse-test", message))


def _what_it_could_detect(rows: Columns, options: CompareOptions) -> Columns:
    hypothesis, open_rows = Hypothesis(options.alternative, options.margin), rows["verdict"] == INCONCLUSIVE
    design = design_of({name: rows[name][open_rows] for name in ("variance", "guard", "df", "tango", "n_items")})
    tail = _strictest_alpha(rows, options) / hypothesis.n_tails
    mde, needed = np.full((2, len(open_rows)), np.nan)
    mde[open_rows] = design.detectable(tail, USUAL_POWER)
    distance = hypothesis.distance(gains(rows)[open_rows])
    growth = design.growth_needed(np.where(distance > 1e-9 * mde[open_rows], distance, 0), tail, USUAL_POWER)
    needed[open_rows] = np.ceil(growth * rows["n_items"][open_rows])
    return {
        "mde": np.where((mde > 0) & (mde <= rows["span"]), mde, np.nan),
        "items_needed": np.where(rows["can_grow"], needed, np.nan),
    }


def _unpaired_se(frame: pd.DataFrame, scores: pd.DataFrame) -> Floats:
    """What the standard error would be if the two models had answered different items."""
    where = ["task", "metric", "slice"]
    se = scores[["model", *where, "se"]].drop_duplicates(["model", *where])
    sides = [frame[where].assign(model=frame[side]).merge(se, how="left")["se"] for side in ("model", "baseline")]
    return np.asarray(np.hypot(sides[0], sides[1]))
