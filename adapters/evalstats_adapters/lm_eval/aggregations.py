"""Finds the statistic behind an lm-eval figure, by trying candidates on the rows until one gives it.

Names mislead (`f1` is a mean in some tasks), and a custom function is saved as source text that we never run.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from zlib import crc32

import numpy as np

from evalstats_adapters.lm_eval import answers
from evalstats_adapters.lm_eval.segment_counts import segment_counts
from evalstats_core.stats.arrays import Bools, Floats, divide
from evalstats_core.stats.statistics import STATISTICS, OfCounts, figure
from evalstats_core.table.run import Scores
from evalstats_core.table.values import Missing, as_text, parse_score

Values = Sequence[Any]

MOST_CLASSES = 100
PLACEHOLDER = -1  # what some tasks log in place of a score
SAME = 1e-5  # how close our figure must be to lm-eval's, relative to its size
SAME_NEAR_ZERO = 1e-9


@dataclass(frozen=True)
class AggregatedRows:
    statistic: str
    scores: Floats
    weights: Floats | None = None
    parts: Floats | None = None
    bounds: tuple[float, float] | None = None
    applies: Bools | None = None  # which of the logged values these rows are, if the metric is for only some items

    @property
    def figure(self) -> float:
        return figure(self.statistic, self.scores, self.weights, self.parts)

    def gives(self, reported: float) -> bool:
        if math.isnan(reported):
            return bool(np.isnan(self.scores).any())
        return math.isfinite(reported) and math.isclose(self.figure, reported, rel_tol=SAME, abs_tol=SAME_NEAR_ZERO)

    def as_scores(self, responses: list[int], unscored: list[int]) -> Scores:
        """For a run: these rows as the scores of `responses`, and a blank row for each of `unscored`."""
        scores = Scores(responses + unscored, self.scores.tolist() + [math.nan] * len(unscored))
        blanks = [None] * len(unscored)
        if self.weights is not None:
            scores.details["weight"] = [*self.weights.tolist(), *blanks]
        if self.parts is not None:
            texts = [" ".join(map(as_text, parts)) for parts in self.parts.tolist()]
            scores.details["parts"] = [*texts, *blanks]
        return scores


def _scalars(values: Values) -> Floats:
    if all(type(value) is float for value in values):
        return np.array(values)
    parsed = [parse_score(value, {}) for value in values]
    if any(isinstance(value, list | tuple | dict) for value in values):
        raise ValueError("not single numbers")
    return np.array([math.nan if isinstance(score, Missing) else score for score in parsed])


def _plain(statistic: str, power: int = 1) -> Callable[[Values], AggregatedRows]:
    return lambda values: AggregatedRows(statistic, _scalars(values) ** power)


def _without_placeholders(values: Values) -> AggregatedRows:
    scores = _scalars(values)
    if PLACEHOLDER not in scores:
        raise ValueError("no placeholders")
    return AggregatedRows("mean", np.where(scores == PLACEHOLDER, math.nan, scores))


def _ratio(statistic: str, values: Values) -> AggregatedRows:
    """From [total, count] rows."""
    totals, counts = map(_scalars, zip(*values, strict=True))
    if not (counts >= 0).all():
        raise ValueError("not counts")
    return AggregatedRows(statistic, divide(totals, counts, 0.0), counts)


def _checks(values: Values) -> AggregatedRows:
    """From a list of passed and failed checks in each row."""
    if not all(isinstance(value, list | tuple) for value in values):
        raise ValueError("not lists")
    return _ratio("mean", [(_scalars(value).sum(), len(value)) for value in values])


def _binary_f1(values: Values) -> AggregatedRows:
    gold, predicted = (_scalars(column) == 1 for column in zip(*values, strict=True))
    return AggregatedRows("f1", (gold & predicted).astype(float), (gold | predicted).astype(float))


def _classes(statistic: str, values: Values) -> AggregatedRows:
    """From [gold, predicted] rows."""
    labels = np.array([[_class_number(gold), _class_number(predicted)] for gold, predicted in values], dtype=float)
    if len(np.unique(labels)) > MOST_CLASSES:
        raise ValueError("not classes")
    return AggregatedRows(statistic, (labels[:, 0] == labels[:, 1]).astype(float), parts=labels)


def _agreement(values: Values) -> AggregatedRows:
    """The share of [gold, predicted] rows that agree, which is also their micro-averaged F1."""
    return AggregatedRows(
        "mean", np.array([_class_number(gold) == _class_number(given) for gold, given in values], dtype=float)
    )


def _correlation(values: Values) -> AggregatedRows:
    """From rows of two numbers. A row's own score is minus their distance, so that the worst row is the lowest."""
    first, second = map(_scalars, zip(*values, strict=True))
    return AggregatedRows("pearson", -np.abs(first - second), parts=np.column_stack([first, second]))


def _margin(values: Values) -> AggregatedRows:
    """From [gold, log-likelihoods] rows: how far the right choice is above the mean of the others."""
    margins = []
    for gold, given in values:
        likelihoods = _scalars(given)
        if len(likelihoods) < 2:
            raise ValueError("no other choice")
        margins.append(likelihoods[int(gold)] - np.delete(likelihoods, int(gold)).mean())
    return AggregatedRows("mean", np.array(margins))


def _f1_of_counts(values: Values) -> AggregatedRows:
    """From [right, predicted, gold] rows."""
    right, predicted, gold = map(_scalars, zip(*values, strict=True))
    sizes = predicted + gold
    if not (sizes >= 0).all():
        raise ValueError("not counts")
    return AggregatedRows("mean", divide(2 * right, sizes, 0.0), sizes)


def _tag_accuracy(values: Values) -> AggregatedRows:
    return AggregatedRows("mean", np.array([answers.tag_accuracy(gold, predicted) for gold, predicted in values]))


def _squad(metric: str, statistic: str, values: Values) -> AggregatedRows:
    """From [prediction, reference] rows, as SQuAD's scorer takes them."""
    if metric.startswith("best_"):
        raise ValueError("its threshold is fitted to the same items")
    scorer = answers.word_f1 if "f1" in metric.lower() else answers.exact_match
    pairs = [(given["prediction_text"], answers.gold_answers(reference["answers"])) for given, reference in values]
    scores = np.array([scorer(prediction, golds) for prediction, golds in pairs])
    if not metric.startswith(("HasAns_", "NoAns_")):
        return AggregatedRows(statistic, scores)
    applies = np.array([bool(golds) == metric.startswith("HasAns_") for _, golds in pairs])
    return AggregatedRows(statistic, scores[applies], applies=applies)


def _class_number(label: object) -> float:
    if isinstance(label, list | tuple | dict):
        raise ValueError("not a class")
    number = parse_score(label, {})
    return crc32(as_text(label).encode()) if isinstance(number, Missing) else number


def _brier(values: Values) -> AggregatedRows:
    scores = []
    for gold, given in values:
        numbers = given.strip("[]").replace(",", " ").split() if isinstance(given, str) else given
        chances = np.array(numbers, dtype=float)
        truth = np.eye(len(chances))[int(gold)]
        scores.append(((chances - truth) ** 2).sum())
    return AggregatedRows("mean", np.array(scores), bounds=(0.0, 2.0))


def _translation(name: str, values: Values) -> AggregatedRows:
    """From [reference or references, output] rows."""
    outputs = [output[0] if isinstance(output, list | tuple) else output for _, output in values]
    references = [[reference] if isinstance(reference, str) else reference for reference, _ in values]
    if not all(isinstance(text, str) for text in (*outputs, *(text for texts in references for text in texts))):
        raise ValueError("not text")
    counts = segment_counts(name, outputs, references)
    if name == "ter":
        return _ratio("percent", counts.tolist())
    statistic = name.removesuffix("++")  # the words' n-grams are only more counts
    of_counts = STATISTICS[statistic]
    assert isinstance(of_counts, OfCounts)
    return AggregatedRows(statistic, of_counts.function(counts), parts=counts)


_BUILT_IN: dict[str, Callable[[Values], AggregatedRows]] = {
    "mean": _plain("mean"),
    "nanmean": _plain("mean"),
    "median": _plain("median"),
    "perplexity": _plain("perplexity"),
    "weighted_perplexity": partial(_ratio, "perplexity"),
    "bits_per_byte": partial(_ratio, "bits"),
    "f1": _binary_f1,
    "matthews_corrcoef": partial(_classes, "mcc"),
    "brier_score": _brier,
    **{name: partial(_translation, name) for name in ("bleu", "chrf", "chrf++", "ter")},
}
_DEFAULT_FOR_METRIC = {
    "word_perplexity": "weighted_perplexity",
    "byte_perplexity": "weighted_perplexity",
    "mcc": "matthews_corrcoef",
}
_FOR_CUSTOM_FUNCTIONS: list[Callable[[Values], AggregatedRows]] = [
    *(_plain("mean"), _plain("percent"), _plain("perplexity"), _plain("root", 2), _plain("root")),
    _checks,
    *(partial(_classes, name) for name in ("macro_f1", "weighted_f1", "mcc")),
    _binary_f1,
    *(partial(_ratio, name) for name in ("mean", "percent", "perplexity", "bits")),
    *(_agreement, _correlation, _margin, _f1_of_counts, _tag_accuracy, _without_placeholders),
]


def is_custom(aggregation: object) -> bool:
    return aggregation is not None and not str(aggregation).rstrip("+").isidentifier()


def candidates(metric: str, aggregation: object, values: Values) -> Iterator[AggregatedRows]:
    """The ways to read the rows that their shape and the declared aggregation allow, the likeliest first."""
    for build in _builders(metric, aggregation, values[0]):
        try:
            with np.errstate(all="ignore"):
                rows = build(values)
        except (ValueError, TypeError, IndexError, KeyError, AttributeError, OverflowError):
            continue
        yield rows


def _builders(metric: str, aggregation: object, first_value: object) -> list[Callable[[Values], AggregatedRows]]:
    if isinstance(first_value, list | tuple) and first_value and isinstance(first_value[0], dict):
        return [partial(_squad, metric, statistic) for statistic in ("percent", "mean")]
    if aggregation is None:
        default = _DEFAULT_FOR_METRIC.get(metric, metric)
        return [_BUILT_IN[name] for name in dict.fromkeys([default, "mean"]) if name in _BUILT_IN]
    if str(aggregation) in _BUILT_IN:
        return [_BUILT_IN[str(aggregation)]]
    builders = list(_FOR_CUSTOM_FUNCTIONS)
    if metric in _BUILT_IN:
        builders.append(_BUILT_IN[metric])
    # A median of scores with ties equals other figures by luck, so it is tried only where something names it.
    if "median" in str(aggregation):
        builders.append(_BUILT_IN["median"])
    return builders
