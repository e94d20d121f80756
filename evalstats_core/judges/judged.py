"""One task's responses on one criterion, with the scale that their labels are on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.catalogue import direction_by_name
from evalstats_core.errors import InputError, counted, listing
from evalstats_core.judges.options import JudgeOptions
from evalstats_core.judges.responses import HUMAN, Responses
from evalstats_core.judges.scorers import is_named
from evalstats_core.notes import Note
from evalstats_core.patterns import choose
from evalstats_core.stats.arrays import Floats, Ints, Objects, divide
from evalstats_core.stats.influence import Clusters
from evalstats_core.stats.intervals import Bounds
from evalstats_core.stats.prediction_powered import Scores
from evalstats_core.table.model import Metric


@dataclass(frozen=True)
class Judged:
    """Arrays have an entry for each of the `rows`. `human` is the mean of a response's labels, or NaN."""

    task: str
    metric: str
    rows: pd.DataFrame
    judges: dict[str, Floats]
    human: Floats
    label_values: Floats  # the different labels that were given
    bounds: Bounds | None  # of the labels
    higher_is_better: bool | None

    @property
    def about(self) -> dict[str, Any]:
        return {"task": self.task, "metric": self.metric, "level": "task", "slice": None}

    @cached_property
    def judge(self) -> Floats:
        """The judges' average."""
        scores = np.stack(list(self.judges.values()))
        return divide(np.nansum(scores, 0), (~np.isnan(scores)).sum(0))

    @cached_property
    def same_scale(self) -> bool:
        """Whether the judge's numbers look comparable with the labels, unlike 0 to 100 against 1 to 5."""
        if not len(self.label_values):
            return True
        judge, human = np.nanmax(np.abs(self.judge)), np.abs(self.bounds or self.label_values).max()
        return bool(judge < 2 * human and human <= 4 * judge) or judge == 0

    @cached_property
    def span(self) -> float:
        """The width of the labels' range or, without one, of the scores seen."""
        if self.bounds:
            return self.bounds[1] - self.bounds[0]
        with_judge = self.same_scale or len(self.label_values) < 2
        seen = np.concatenate([self.label_values, *(list(self.judges.values()) if with_judge else [])])
        return float(np.nanmax(seen) - np.nanmin(seen))

    @cached_property
    def by_item(self) -> "ByItem":
        row, models = pd.factorize(self.rows["model"], sort=True)
        codes, ids = pd.factorize(self.rows["item"], sort=True)
        column, keys = pd.factorize(self.rows["unit"].to_numpy() * len(ids) + codes, sort=True)
        cells, shape = row * len(keys) + column, (len(models), len(keys))

        def means(values: Floats) -> Floats:
            totals = (np.bincount(cells, w, shape[0] * shape[1]) for w in (np.nan_to_num(values), ~np.isnan(values)))
            return divide(*totals).reshape(shape)

        both = ~np.isnan(self.judge + self.human)
        scores = Scores(means(self.judge), *(means(np.where(both, own, np.nan)) for own in (self.judge, self.human)))
        n_missing = np.bincount(row, np.isnan(self.judge), len(models))
        items = np.asarray(ids, dtype=object)[keys % len(ids)]
        return ByItem(np.asarray(models, dtype=object), items, Clusters.of(keys // len(ids)), scores, n_missing)


@dataclass(frozen=True)
class ByItem:
    """Epochs are averaged, so that an item counts once."""

    models: Objects
    items: Objects
    clusters: Clusters
    scores: Scores
    n_missing: Floats | Ints


def judged_parts(responses: Responses, options: JudgeOptions, *, ordered: bool = True) -> list[Judged]:
    """A part for each task and criterion that has labels. Notes on them go to `responses.notes`."""
    if not len(responses.labels):
        raise InputError(
            f"{listing(responses.sources)} has no human labels. Name their column or scorer with --human NAME, or give "
            "them with --labels FILE. 'eval-stats judge sample' makes a sheet to fill in."
        )
    if ordered and not responses.vocabulary.ordered:
        raise InputError(
            f"The labels are words ({listing(map(repr, responses.vocabulary.names.values()))}), which have no mean. "
            "List them from worst to best with --levels A,B, or use --map TEXT=NUMBER."
        )
    names = {HUMAN, *responses.human_names, *responses.judges, *responses.rows["metric"].unique()} - {""}
    choose("metric", [*options.lower_is_better, *options.higher_is_better, *options.ranges], names, is_named)
    parts = list(_parts(responses, options))
    responses.notes.extend(_notes(parts, responses))
    if not (labelled := [part for part in parts if (~np.isnan(part.judge + part.human)).any()]):
        raise InputError(f"In {listing(responses.sources)}, no response has both a judge's score and a human label.")
    return labelled


def _parts(responses: Responses, options: JudgeOptions) -> Iterator[Judged]:
    rows, labelled, labels = responses.rows, responses.labelled, responses.labels
    in_order = np.lexsort((labels, labelled))
    human = divide(*(np.bincount(labelled[in_order], w, len(rows)) for w in (labels[in_order], None)))
    rows_of: dict[Any, Any] = rows.groupby(["task", "metric"], observed=True).indices
    for (task, criterion), own in sorted(rows_of.items()):
        judges = {name: scores[own] for name, scores in responses.judges.items() if not np.isnan(scores[own]).all()}
        if not judges:
            continue
        values, humans = np.unique(labels[np.isin(labelled, own)]), [HUMAN, *responses.human_names]
        declared = [m for name, m in responses.table.metrics[task].items() if name in (*humans, *judges)]
        ranges = [
            own for word, own in sorted(options.ranges.items(), reverse=True) if _applies(word, criterion, humans)
        ]
        levels = [(min(known), max(known))] if (known := responses.vocabulary.names) else []
        bounds = _bounds([*ranges, *levels], [metric.bounds for metric in declared], values, judges, responses)
        higher = _direction(task, criterion, [*humans, *judges], declared, options)
        metric = criterion or (next(iter(judges)) if len(judges) == 1 else "judges")
        yield Judged(task, metric, rows.iloc[own], judges, human[own], values, bounds, higher)


def _direction(
    task: str, criterion: str, scorers: Sequence[str], declared: Sequence[Metric], options: JudgeOptions
) -> bool | None:
    """A judge's bare verdict is a bare score, so higher is better unless a name says otherwise."""
    if any(_applies(pattern, criterion, scorers) for pattern in options.lower_is_better):
        return False
    if any(_applies(pattern, criterion, scorers) for pattern in options.higher_is_better):
        return True
    if any(metric.higher_is_better is False for metric in declared):
        return False
    hints = {direction_by_name(name, None, task) for name in ([criterion] if criterion else scorers)}
    if "doubt" in hints or (criterion and hints == {None}):
        return None
    return "lower" not in hints


def _applies(pattern: str, criterion: str, humans: Sequence[str]) -> bool:
    return any(is_named(name, pattern) for name in (criterion, *humans))


def _bounds(
    asked: Sequence[Bounds],
    logged: Sequence[Bounds | None],
    labels: Floats,
    judges: Mapping[str, Floats],
    of: Responses,
) -> Bounds | None:
    def outside(bounds: Bounds) -> Floats:
        return np.asarray(labels[(labels < bounds[0]) | (labels > bounds[1])])

    if np.isinf(labels).any() or (asked and len(outside(asked[0]))):
        low, high = asked[0] if asked else (-1e100, 1e100)
        raise InputError(
            f"{of.sources[-1]} has a label of {outside((low, high))[0]:g}, outside the range {low:g} to {high:g}. "
            "Mend it, or give the right range with --range LOW:HIGH."
        )
    if not asked and not any(b and not len(outside(b)) for b in logged):
        _check_strays(labels, np.concatenate(list(judges.values())), of.sources[-1])
    # Labels that are all 1 may be the bottom of the judge's scale of 1 to 5.
    may_be_rates = len(labels) > 1 or all(np.nanmax(scores) <= 1 for scores in judges.values())
    return next((b for b in (*asked, *logged, *[(0.0, 1.0)] * may_be_rates) if b and not len(outside(b))), None)


def _check_strays(labels: Floats, judge: Floats, source: str) -> None:
    """People write -1, 99 or, on a scale from 1, 0 for no label. `labels` are distinct and sorted."""
    if not ((labels < 0) | (labels > 1)).any():
        return
    low, high, least, most = labels[0], labels[-1], np.nanmin(judge), np.nanmax(judge)
    apart = np.diff(labels)[[0, -1]] > 0.6 * (high - low) if len(labels) > 2 else (False, False)
    is_low = low < least and (low < 0 <= least or apart[0] or (low == 0 and least >= 1 and high > 1 and most <= 10))
    for label, is_stray in ((low, is_low), (high, high > most and apart[1])):
        if is_stray and label % 1 == 0:
            raise InputError(
                f"{source} has a label of {label:g}, while the judge's scores run from {least:g} to {most:g}. If it "
                f"means no label, use --map={label:g}=missing. If it is a real one, give --range=LOW:HIGH."
            )


def _notes(parts: Sequence[Judged], responses: Responses) -> Iterator[Note]:
    if unlabelled := [part.task for part in parts if np.isnan(part.human).all()]:
        yield Note("no-labels", f"There are no human labels for {listing(dict.fromkeys(unlabelled))}.")
    if lost := sum(int((np.isnan(part.judge) & ~np.isnan(part.human)).sum()) for part in parts):
        yield Note("unmatched-labels", f"Labels are not used for {counted(lost, 'response')} with no judge's score.")
    if several := int((np.bincount(responses.labelled) > 1).sum()):
        who = f" ({listing(responses.human_names)}); --human NAME picks one" * (len(responses.human_names) > 1)
        yield Note("several-labels", f"Several labels are combined for {counted(several, 'response')}{who}.")
