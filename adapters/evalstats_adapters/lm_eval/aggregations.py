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

from evalstats_core.stats.arrays import Floats, divide
from evalstats_core.stats.statistics import STATISTICS, figure
from evalstats_core.table.values import Missing, as_text, parse_score

Values = Sequence[Any]

MOST_CLASSES = 100


@dataclass(frozen=True)
class Rows:
    statistic: str
    scores: Floats
    weights: Floats | None = None
    parts: Floats | None = None
    bounds: tuple[float, float] | None = None

    @property
    def figure(self) -> float:
        return figure(self.statistic, self.scores, self.weights, self.parts)

    def gives(self, reported: float) -> bool:
        if math.isnan(reported):
            return bool(np.isnan(self.scores).any())
        return math.isclose(self.figure, reported, rel_tol=1e-5, abs_tol=1e-9)


def _scalars(values: Values) -> Floats:
    if all(type(value) is float for value in values):
        return np.array(values)
    parsed = [parse_score(value, {}) for value in values]
    if any(isinstance(value, list | tuple | dict) for value in values):
        raise ValueError("not single numbers")
    return np.array([math.nan if isinstance(score, Missing) else score for score in parsed])


def _plain(statistic: str, power: int = 1) -> Callable[[Values], Rows]:
    return lambda values: Rows(statistic, _scalars(values) ** power)


def _ratio(statistic: str, values: Values) -> Rows:
    """From [total, count] rows."""
    totals, counts = map(_scalars, zip(*values, strict=True))
    if not (counts >= 0).all():
        raise ValueError("not counts")
    return Rows(statistic, divide(totals, counts, 0.0), counts)


def _checks(values: Values) -> Rows:
    """From a list of passed and failed checks in each row."""
    if not all(isinstance(value, list | tuple) for value in values):
        raise ValueError("not lists")
    return _ratio("mean", [(_scalars(value).sum(), len(value)) for value in values])


def _binary_f1(values: Values) -> Rows:
    gold, predicted = (_scalars(column) == 1 for column in zip(*values, strict=True))
    return Rows("f1", (gold & predicted).astype(float), (gold | predicted).astype(float))


def _classes(statistic: str, values: Values) -> Rows:
    """From [gold, predicted] rows."""
    labels = np.array([[_class_number(gold), _class_number(predicted)] for gold, predicted in values], dtype=float)
    if len(np.unique(labels)) > MOST_CLASSES:
        raise ValueError("not classes")
    return Rows(statistic, (labels[:, 0] == labels[:, 1]).astype(float), parts=labels)


def _class_number(label: object) -> float:
    if isinstance(label, list | tuple | dict):
        raise ValueError("not a class")
    number = parse_score(label, {})
    return crc32(as_text(label).encode()) if isinstance(number, Missing) else number


def _brier(values: Values) -> Rows:
    scores = []
    for gold, given in values:
        chances = np.array(
            given.strip("[]").replace(",", " ").split() if isinstance(given, str) else given, dtype=float
        )
        scores.append(((chances - np.eye(len(chances))[int(gold)]) ** 2).sum())
    return Rows("mean", np.array(scores), bounds=(0.0, 2.0))


def _translation(name: str, values: Values) -> Rows:
    """From [reference or references, output] rows."""
    outputs = [output[0] if isinstance(output, list | tuple) else output for _, output in values]
    references = [[reference] if isinstance(reference, str) else reference for reference, _ in values]
    if not all(isinstance(text, str) for text in (*outputs, *(text for own in references for text in own))):
        raise ValueError("not text")

    from sacrebleu.metrics import BLEU, CHRF, TER

    # sacrebleu has no public way to each segment's counts. The check against the figure guards this one.
    metric = {"bleu": BLEU, "chrf": CHRF, "ter": TER}[name]()
    counts = np.array(metric._extract_corpus_statistics(outputs, list(zip(*references, strict=False))), dtype=float)
    if name == "ter":
        return _ratio("percent", counts.tolist())
    return Rows(name, STATISTICS[name].function(counts), parts=counts)


_BUILT_IN: dict[str, Callable[[Values], Rows]] = {
    "mean": _plain("mean"),
    "nanmean": _plain("mean"),
    "perplexity": _plain("perplexity"),
    "weighted_perplexity": partial(_ratio, "perplexity"),
    "bits_per_byte": partial(_ratio, "bits"),
    "f1": _binary_f1,
    "matthews_corrcoef": partial(_classes, "mcc"),
    "brier_score": _brier,
    **{name: partial(_translation, name) for name in ("bleu", "chrf", "ter")},
}
_DEFAULT_FOR_METRIC = {
    "word_perplexity": "weighted_perplexity",
    "byte_perplexity": "weighted_perplexity",
    "mcc": "matthews_corrcoef",
}
_FOR_CUSTOM_FUNCTIONS: list[Callable[[Values], Rows]] = [
    *(_plain("mean"), _plain("percent"), _plain("perplexity"), _plain("root", 2), _plain("root")),
    _checks,
    *(partial(_classes, name) for name in ("macro_f1", "weighted_f1", "mcc")),
    _binary_f1,
    *(partial(_ratio, name) for name in ("mean", "percent", "perplexity", "bits")),
]


def is_custom(aggregation: object) -> bool:
    return aggregation is not None and not str(aggregation).isidentifier()


def candidates(metric: str, aggregation: object, values: Values) -> Iterator[Rows]:
    """The ways to read the rows that their shape and the declared aggregation allow."""
    if is_custom(aggregation):
        builders = _FOR_CUSTOM_FUNCTIONS + [build for name, build in _BUILT_IN.items() if name == metric]
    elif aggregation is None:
        builders = [
            _BUILT_IN.get(_DEFAULT_FOR_METRIC.get(metric, metric), _BUILT_IN["mean"]),
            _BUILT_IN["mean"],
        ]
    elif aggregation == "median":  # it can equal the mean by luck
        builders = []
    else:
        builders = [_BUILT_IN[str(aggregation)]] if aggregation in _BUILT_IN else _FOR_CUSTOM_FUNCTIONS
    for build in builders:
        try:
            with np.errstate(all="ignore"):
                rows = build(values)
        except (ValueError, TypeError, IndexError, KeyError):
            continue
        yield rows
