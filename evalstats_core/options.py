"""The options that commands share. Each is declared once, for the command line, Python and the environment."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, Self

from evalstats_core.errors import InputError, suggestion

Names = tuple[str, ...]


def option(default: Any, help: str, metavar: str | None = None, choices: Names = (), aliases: Names = ()) -> Any:
    return field(default=default, metadata={"help": help, "metavar": metavar, "choices": choices, "aliases": aliases})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class OptionSet:
    """Checks its fields once. A repeatable option takes one name, several, or a mapping for NAME=VALUE."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        known = [declared.name for declared in fields(cls)]
        for name in given:
            if name not in known:
                raise InputError(f"There is no option {name!r}. {suggestion(name, known)}")
        return cls(**{name: value for name, value in given.items() if value is not None})

    @classmethod
    def within(cls, other: "OptionSet", **changes: Any) -> Self:
        """These options as another set has them, with defaults for those that it lacks."""
        return cls(**{one.name: getattr(other, one.name) for one in fields(cls) if hasattr(other, one.name)} | changes)

    def __post_init__(self) -> None:
        for declared in fields(self):
            object.__setattr__(self, declared.name, _checked(declared, getattr(self, declared.name)))
        self.check()

    def check(self) -> None:
        """Raise InputError for values that cannot go together."""


def _checked(declared: Field[Any], value: Any) -> Any:
    if isinstance(declared.default, tuple):
        return _names(value)
    if (
        (choices := declared.metadata.get("choices"))
        and value is not None
        and (value := str(value).lower()) not in choices
    ):
        raise InputError(f"{flag(declared.name)} cannot be {value!r}. {suggestion(value, choices)}")
    return value


def _names(value: Any) -> Names:
    if isinstance(value, Mapping):
        return tuple(f"{name}={','.join(_names(entry))}" for name, entry in value.items())
    return tuple(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else (str(value),)


def assignments(name: str, given: Names, form: str) -> dict[str, str]:
    """NAME=VALUE words as a mapping."""
    for word in given:
        if "=" not in word:
            raise InputError(f"{flag(name)} takes {form}, but got {word!r}.")
    return dict(word.split("=", 1) for word in given)


def number(name: str, text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{flag(name)} needs a number, but got {text!r}.")
    return value


def alpha_of(confidence: float) -> float:
    return round(1 - confidence, 12)  # 1 - 0.95 is a little over 0.05


def check_probability(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise InputError(f"{flag(name)} must lie between 0 and 1, such as 0.9, but got {value:g}.")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(OptionSet):
    """What to read, and what it means."""

    model: Names = option((), "Keep these models. * matches anything.", "NAME")
    task: Names = option((), "Keep these tasks or groups.", "NAME")
    metric: Names = option((), "Keep and compare these metrics, or 'all'. Default: compare the primary one.", "NAME")
    cluster: Names = option(
        (),
        "The field that groups related items, such as a passage. Also A,B or TASK=FIELD or 'none'.",
        "FIELD",
    )
    runs: str = option(
        "latest",
        "Of reruns: use the largest and newest, keep all apart, or pool them as epochs.",
        choices=("latest", "all", "pool"),
    )
    pair_on: str = option("content", "What makes two models' items the same item.", choices=("content", "id"))
    allow_incomplete: bool = option(False, "Use what unfinished or cut-short logs hold.")
    map: Names = option((), "Give a text score a number, or call it 'missing'.", "TEXT=NUMBER")
    lower_is_better: Names = option((), "Metrics where lower is better, or 'all'.", "METRIC")
    higher_is_better: Names = option((), "Metrics where higher is better, whatever the name or log says.", "METRIC")
    range: Names = option((), "The least and greatest possible score, such as 1:5 or METRIC=1:5.", "LOW:HIGH")
    catalogue: Names = option((), "A TOML file with your evaluations' headlines, directions and clusters.", "FILE")
    column: Names = option((), "Name a table's column for a role, such as score=passed.", "ROLE=NAME")
    wide: bool = option(False, "Tables have a column of scores for each model.")
    repeats: bool = option(False, "A table's rows that repeat an item are its epochs.")
    sheet: Names = option((), "Read these sheets of a workbook. * matches anything.", "NAME")
    metadata: Names = option((), "A table with a row for each item, whose columns become fields.", "FILE")
    keep: Names = option((), "Metadata fields to keep as columns of the table.", "FIELD")
    split: str = option("main", "The split of HELM runs to read: the scenario's main one, another, or 'all'.", "NAME")
    instances: str | None = option(
        None, "SWE-bench: score on this list of ids, or on 'all', and not only on those submitted.", "FILE"
    )
    audit: bool = option(False, "Read Inspect samples in full, to find scores that were edited by hand.")
    scheduler: str | None = option(None, "Read the files on the Dask cluster at this address.", "ADDRESS")

    def check(self) -> None:
        _ = self.meanings, self.ranges, self.columns

    def for_reading(self) -> "ReadOptions":
        return ReadOptions.within(self)

    @property
    def meanings(self) -> dict[str, float]:
        assignments("map", self.map, "TEXT=NUMBER")
        pairs = (word.rpartition("=") for word in self.map)
        return {text.strip(): math.nan if value == "missing" else number("map", value) for text, _, value in pairs}

    @property
    def columns(self) -> list[tuple[str, str]]:
        return [next(iter(assignments("column", (word,), "ROLE=NAME").items())) for word in self.column]

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """By the pattern of the metrics that each applies to."""
        ranges = {}
        for word in self.range:
            metric, _, limits = word.rpartition("=")
            low, _, high = limits.replace(",", ":").partition(":")
            if not high or number("range", low) >= number("range", high):
                raise InputError(f"--range takes LOW:HIGH, such as 1:5, but got {word!r}.")
            ranges[metric or "*"] = (float(low), float(high))
        return ranges

    @property
    def cluster_rules(self) -> dict[str, Names]:
        """The fields that make the cluster key, by the pattern of the tasks that they apply to."""
        rules: dict[str, Names] = {}
        for word in self.cluster:
            task, _, names = word.rpartition("=")
            named = tuple(name.strip() for name in names.split(",") if name.strip().lower() != "none")
            rules[task or "*"] = rules.get(task or "*", ()) + named
        return rules

    @property
    def wanted_fields(self) -> Names:
        """The metadata that a reader must give whole and exact."""
        return (*(name for names in self.cluster_rules.values() for name in names), *self.keep)


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(ReadOptions):
    """How scores and their intervals are computed."""

    confidence: float = option(0.95, "The level of intervals. Tests use alpha = 1 minus this.", "LEVEL")
    method: str = option(
        "auto",
        "How intervals and p-values are made. cr2 and cr1 are the textbook t.",
        choices=("auto", "cr2", "cr1", "wilson", "exact", "bootstrap"),
    )
    missing: str = option(
        "exclude",
        "Leave missing scores out, count them as the worst score, or stop.",
        choices=("exclude", "worst", "error"),
    )
    reduce: str = option("mean", "Reduce an item's epochs by mean, max, majority, pass@K or pass^K.", "HOW")
    by: Names = option((), "Also report each value of this field as a slice.", "FIELD")
    subtasks: bool = option(False, "Also show and compare the subtasks of groups.")
    suite: bool = option(True, "Add the average over tasks.")
    resamples: int = option(9999, "Draws for the bootstrap and for random sign flips.", "N")
    seed: int = option(0, "The seed of anything random.", "N")

    def check(self) -> None:
        super().check()
        check_probability("confidence", self.confidence)
        if not re.fullmatch(r"mean|max|majority|pass[@^][1-9]\d*", self.reduce):
            raise InputError(f"--reduce takes mean, max, majority, pass@K or pass^K, but got {self.reduce!r}.")
        if not 99 <= self.resamples <= 1_000_000 or self.seed < 0:
            raise InputError("--resamples must be from 99 to 1,000,000, and --seed cannot be negative.")

    def for_reading(self) -> ReadOptions:
        return ReadOptions.within(self, keep=self.keep + self.by)

    @property
    def alpha(self) -> float:
        return alpha_of(self.confidence)


ADJUSTMENTS = {
    "holm": "Holm",
    "hochberg": "Hochberg",
    "hommel": "Hommel",
    "bonferroni": "Bonferroni",
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "max-t": "max-t",
    "none": "no",
}


@dataclass(frozen=True, kw_only=True)
class CompareOptions(ScoreOptions):
    """Which comparisons are made, and how they are tested."""

    baseline: str | None = option(None, "Compare each model with this one, and not all pairs.", "MODEL")
    adjust: str = option("holm", "The correction for making many comparisons.", choices=tuple(ADJUSTMENTS))
    test: str = option("auto", "Where p-values come from.", choices=("auto", "sign-flip", "mcnemar"))
    alternative: str = option(
        "different",
        "What to show of each model against the baseline.",
        choices=("different", "better", "worse", "non-inferior", "equivalent"),
    )
    margin: float = option(0.0, "The difference that does not matter, in the metric's units.", "X")
    unpaired: bool = option(False, "Compare models as independent samples, even on different items.")
    published: Names = option(
        (), "Also compare with a published score: NAME=SCORE,n=ITEMS or NAME=SCORE,se=SE.", "SCORE"
    )
    simultaneous: bool = option(False, "Add intervals that hold for all comparisons at once.")

    def check(self) -> None:
        super().check()
        needs_margin = self.alternative in ("non-inferior", "equivalent")
        if not self.margin >= 0:
            raise InputError("--margin cannot be negative: it is the size of a difference that does not matter.")
        if needs_margin and self.margin == 0:
            raise InputError(f"--alternative {self.alternative} needs a --margin above 0, such as 0.02.")
        if self.margin and self.alternative == "different":
            raise InputError("--margin needs --alternative non-inferior, equivalent, better or worse.")
        if self.alternative in ("better", "worse", "non-inferior") and not (self.baseline or self.published):
            raise InputError(f"--alternative {self.alternative} needs --baseline MODEL to set the direction.")
        if (self.unpaired or self.published) and (self.test != "auto" or self.adjust == "max-t"):
            raise InputError("Sign flips, McNemar's test and max-t need pairs. Drop --unpaired and --published.")
        if self.test == "mcnemar" and self.margin:
            raise InputError("McNemar's test takes no margin. Drop --test: the default test does.")
        if self.adjust == "max-t" and self.alternative == "equivalent":
            raise InputError("max-t cannot adjust equivalence tests. Use --adjust holm.")

    @property
    def interval_alpha(self) -> float:
        """A one-sided test at alpha agrees with the two-sided interval at twice alpha."""
        return self.alpha if self.alternative == "different" else min(2 * self.alpha, 1.0)
