"""What a report comes to: who is ahead, and then how much of the evidence holds."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from evalstats_core.analysis.better import has_direction, say_direction
from evalstats_core.analysis.wording.directions import DIRECTED, UNDIRECTED, wording_of
from evalstats_core.analysis.wording.sections import endpoint_name
from evalstats_core.analysis.wording.verdicts import winners_and_losers
from evalstats_core.errors import counted, listing
from evalstats_core.options import ADJUSTMENTS, CompareOptions
from evalstats_core.render.numbers import decimals_of, number, percent
from evalstats_core.reporting.wording.outline import Outline, involving
from evalstats_core.stats.multiplicity import is_significant
from evalstats_core.table.metrics.aggregations import AGGREGATIONS_DIFFER

MOST_NAMES = 2

# The notes that can overturn a conclusion, which a reader of only the first lines must hear of.
_DOUBTS = {
    "unreadable": "some input is damaged or incomplete",
    "incomplete": "some input is damaged or incomplete",
    "stopped-early": "a run was stopped early",
    "headlines-differ": "the runs lead with different metrics",
    "subset": "a run covers only a subset of its task",
    "reruns-differ": "reruns of one model differ by more than noise",
    "fragile-verdict": "missing scores could explain a difference",
    "possible-cluster": "related items may make the intervals too narrow",
}


def conclusion(outline: Outline) -> tuple[str, str]:
    """The main sentence, and those that qualify it."""
    report = outline.report
    aggregated_apart = listing((note.task for note in report.notes if note.code == AGGREGATIONS_DIFFER), 2)
    if not report.headline:
        main, *rest = _declined(outline)
    elif report.comparisons.empty and aggregated_apart and "comparisons" in report.shows:
        main = f"The runs of {aggregated_apart} aggregate their scores in different ways, so no model is called better."
        rest = ["The notes say how."]
    elif report.comparisons.empty:
        main, *rest = _scores_only(outline)
    elif report.options.alternative != "different":
        main, *rest = *_claim(outline), *_tally(outline)
    elif len(outline.baselines) == 1 and report.comparisons["model"].nunique() == 1:
        main, *rest = *_one_pair(outline), *_tally(outline)
    else:
        main, *rest = *(_leader if outline.all_pairs else _against_baseline)(outline), *_tally(outline)
    rest[:0] = _unknown_directions(outline)
    if report.headline and report.study.unreproduced:
        tasks = listing(dict.fromkeys(panel.task for panel in report.study.unreproduced), 2)
        rest.append(f"This leaves out {tasks}, where we cannot reproduce the harness's figure.")
    if aggregated_apart and not report.comparisons.empty:
        rest.append(f"On {aggregated_apart}, runs that aggregate their scores in different ways are not compared.")
    codes = {note.code for note in report.notes}
    if doubts := list(dict.fromkeys(doubt for code, doubt in _DOUBTS.items() if code in codes)):
        rest.append(f"See the notes: {listing(doubts)}.")
    return main, " ".join(rest)


def _declined(outline: Outline) -> Iterator[str]:
    report, (panel, *others) = outline.report, outline.report.study.unreproduced
    harness = next(run.harness for run in report.table.runs if run.task == panel.task)
    tasks = listing(dict.fromkeys(one.task for one in (panel, *others)), 2)
    what = f"figures on {tasks}" if others else f"{panel.name} on {tasks}"
    outcome = "no model is called better" if len(report.models) > 1 else "there is no interval"
    yield f"We cannot reproduce {harness}'s {what} from the samples, so {outcome}."
    yield "The notes say why."


def _unknown_directions(outline: Outline) -> list[str]:
    if outline.report.comparisons.empty or outline.report.options.alternative != "different":
        return []
    compared = outline.report.study.compared
    names = [endpoint.name_for_direction for endpoint in compared if not endpoint.has_direction]
    return [say_direction(names)] if names else []


def _scores_only(outline: Outline) -> Iterator[str]:
    report = outline.report
    if len(report.models) > 1:
        yield f"Scores of {counted(len(report.models), 'model')} on {counted(len(report.table.tasks), 'task')}."
        if "comparisons" in report.shows:
            has_rivals = any(endpoint.ran(report.study.everyone).sum() > 1 for endpoint in report.study.main)
            yield f"No two share {'items' if has_rivals else 'a task and its metric'}, so none are compared."
        return
    main = report.scores[pd.MultiIndex.from_frame(report.scores[["task", "metric"]]).isin(report.headline)]
    row: Any = next(main.itertuples())
    score, interval = number(row.estimate, decimals_of([row])), _interval(row, report.options.confidence)
    yield f"{outline.names[row.model]} scores {score} on {endpoint_name(row)}{interval}."


def _interval(row: Any, level: float, *, sign: int = 1, signed: bool = False) -> str:
    low, high = (
        number(at, decimals_of([row]), signed=signed) for at in sorted([sign * row.ci_low, sign * row.ci_high])
    )
    return "" if math.isnan(row.ci_low) else f" ({percent(level)} interval {low} to {high})"


def _places(outline: Outline, rows: pd.DataFrame) -> str:
    """The endpoints of some comparisons, with their metrics where a task has several compared."""
    metrics = Counter(task for task, _ in set(outline.report.headline))
    named = (
        endpoint_name(row) + f" ({row.metric})" * (metrics[str(row.task)] > 1 and row.level != "suite")
        for row in rows.itertuples()
    )
    return listing(dict.fromkeys(named), 3)


def _some(outline: Outline, models: Sequence[str], noun: str = "model", joiner: str = " and ") -> str:
    return joiner.join(outline.names[m] for m in models) if len(models) <= MOST_NAMES else counted(len(models), noun)


def _one_pair(outline: Outline) -> Iterator[str]:
    rows, names, level = outline.report.comparisons, outline.names, outline.report.options.confidence
    row: Any = next(rows.itertuples())
    directed = has_direction(rows)
    wins, rises = _wins(outline, rows[directed], DIRECTED.beats), _wins(outline, rows[~directed], UNDIRECTED.beats)
    if not wins:
        wins, rises = rises, []
    if len(rows) == 1 and wins:
        gap = number(abs(row.estimate), decimals_of([row]))
        yield f"{wins[0]}, by {gap}{_interval(row, level, sign=-1 if row.estimate < 0 else 1)}."
    elif wins:
        yield f"{', but '.join(wins)}."
        if rises:
            yield f"{', and '.join(rises)}."
    else:
        where = f" on {_places(outline, rows)}" * (len(rows) == 1)
        either = f"{names[row.model]} or {names[row.baseline]}"
        yield f"This run cannot tell whether {either} {wording_of(row).is_better}{where}."
        yield from _gap(outline, row)


def _wins(outline: Outline, rows: pd.DataFrame, verb: str) -> list[str]:
    return [
        f"{outline.names[str(winner)]} {verb} {outline.names[str(loser)]} on {_places(outline, won)}"
        for (winner, loser), won in winners_and_losers(rows).groupby(["winner", "loser"], sort=False)
    ]


def _gap(outline: Outline, row: Any) -> Iterator[str]:
    where = f" on {endpoint_name(row)}" * (len(outline.report.comparisons) > 1)
    interval = _interval(row, 1 - outline.report.options.interval_alpha, signed=True)
    if math.isfinite(row.estimate):
        yield f"The difference{where} is {number(row.estimate, decimals_of([row]), signed=True)}{interval}."


def _leader(outline: Outline) -> Iterator[str]:
    rows, (leader, *others) = outline.report.comparisons, outline.contenders
    name, where = outline.names[leader], _places(outline, outline.main.head(1))
    decided = winners_and_losers(outline.main)
    beaten = set(decided["loser"][decided["winner"] == leader])
    rivals = [model for model in others if model not in beaten]
    words = wording_of(outline.main.iloc[0])
    if not rivals:
        everyone = _some(outline, others) if len(others) <= MOST_NAMES else "every other model"
        yield f"{name} {words.beats} {everyone} on {where}."
    elif decided.empty:
        yield f"This run cannot tell which of {len(others) + 1} models {words.is_best} on {where}."
    else:
        close = _some(outline, rivals, "other model", " or ")
        yield f"{name} {words.leads} on {where}, but is not shown to {words.beat} {close}."
    decided = winners_and_losers(rows[involving(rows, leader) & has_direction(rows)])
    if len(losses := decided[decided["loser"] == leader]):
        yield f"{name} loses to {_some(outline, list(losses['winner'].unique()))} on {_places(outline, losses)}."


def _against_baseline(outline: Outline) -> Iterator[str]:
    rows, baseline = outline.report.comparisons, outline.baselines[-1]
    main, name = outline.main[outline.main["baseline"] == baseline], outline.names[baseline]
    better = list(main["model"][main["verdict"].isin(["better", "higher"])])
    worse = list(main["model"][main["verdict"].isin(["worse", "lower"])])
    words, said = wording_of(outline.main.iloc[0]), []
    if better:
        said.append(f"{_some(outline, better)} {words.beats if len(better) == 1 else words.beat} {name}")
    if worse:
        verb = words.loses_to if len(worse) == 1 else words.lose_to
        said.append(f"{_some(outline, worse)} {verb} {'it' if better else name}")
    where = _places(outline, outline.main.head(1))
    yield f"On {where}, {', and '.join(said) or f'this run cannot tell any model from {name}'}."
    losses = rows[(rows["verdict"] == "worse") & (rows["baseline"] == baseline) & ~rows["model"].isin(worse)]
    if losers := list(losses["model"].unique()):
        yield f"But {_some(outline, losers)} lose{'s' * (len(losers) == 1)} to {name} on {_places(outline, losses)}."


def _claim(outline: Outline) -> Iterator[str]:
    """For tests that set out to show one thing."""
    report, names = outline.report, outline.names
    rows = report.comparisons
    row: Any = next(rows.itertuples())
    claim = _claimed(report.options, names[row.baseline] if len(outline.baselines) == 1 else "the other")
    shown = list(rows["model"][rows["verdict"] != "inconclusive"])
    if len(rows) == 1:
        said = f"{names[row.model]} is {claim} on {endpoint_name(row)}."
        yield said if shown else f"This run does not show that {said}"
        yield from _gap(outline, row)
    elif shown and len(outline.baselines) == 1 and len(rows) == len(outline.main):
        yield f"{_some(outline, shown)} {'is' if len(shown) == 1 else 'are'} {claim} on {endpoint_name(row)}."
    else:
        extent = "Every" if len(shown) == len(rows) else "Not every" if shown else "No"
        who = names[row.model] if rows["model"].nunique() == 1 else "a model"
        yield f"{extent} comparison shows that {who} is {claim}."


def _claimed(options: CompareOptions, baseline: str) -> str:
    if options.alternative == "equivalent":
        return f"within {options.margin:g} of {baseline}"
    if options.alternative == "non-inferior":
        return f"at most {options.margin:g} worse than {baseline}"
    return f"{f'more than {options.margin:g} ' * bool(options.margin)}{options.alternative} than {baseline}"


def _tally(outline: Outline) -> Iterator[str]:
    rows, family = outline.report.comparisons, outline.report.family
    two_sided, n_open = family.alternative == "different", len(rows) - family.n_decided
    if len(rows) > 1:
        lost = family.n_significant_unadjusted > is_significant(rows["p_adjusted"], family.alpha).sum()
        correction = f"after {ADJUSTMENTS[family.adjust]} correction"
        correction = "with no correction for their number" if family.adjust == "none" else correction
        correction += f" ({family.n_significant_unadjusted:,} looked significant before it)" * bool(lost)
        noun = "differences" if two_sided else "claims"
        yield f"{family.n_decided:,} of {len(rows):,} {noun} hold{'s' * (family.n_decided == 1)} {correction}."
    if n_open:
        others = "The other is" if n_open == 1 else f"The other {n_open:,} are"
        which = others if family.n_decided else "All are" if n_open > 1 else "That is"
        yield f"{which} inconclusive, which {'does not mean equal' if two_sided else 'here means not shown'}."
