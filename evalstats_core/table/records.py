"""What is known beside the table's rows: of a metric, of a group of tasks, and of a run."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Metric:
    """How a metric's rows become its figure. `statistic` is a key of `stats.statistics.STATISTICS`."""

    statistic: str = "mean"
    higher_is_better: bool | None = None  # None if nothing says which way is better
    bounds: tuple[float, float] | None = None  # of one row's score or, if the rows are pseudo-values, of the figure
    reduced: bool = False  # the harness has already made one score of each item's epochs
    shown: bool = True  # false for epochs that the harness reports only reduced


@dataclass(frozen=True)
class Reported:
    """The harness's own figure. `why` explains it, if ours should differ."""

    value: float
    se: float | None = None
    why: str | None = None
    name: str | None = None  # what the harness calls it, where that is not the metric's name


@dataclass(frozen=True)
class Group:
    """A harness's average of one metric over some tasks."""

    name: str
    metric: str
    tasks: tuple[str, ...]
    by_size: bool | None = None  # None when the log fits both weightings
    within: tuple[str, ...] = ()
    direction: Literal["higher", "lower", "none"] | None = None  # only if the user declares one for the group itself
    counts_unscored: bool | None = None  # whether a task's size includes items with no score; None if both fit
    reproduced: bool = True  # false if no average of the tasks gives the harness's figure


@dataclass
class RunInfo:
    """What a log says of one model's run on one task."""

    model: str
    task: str
    sources: tuple[str, ...] = ()
    harness: str = "table"
    created: float | None = None  # seconds since 1970
    settings: dict[str, object] = field(default_factory=dict)
    metrics: dict[str, Metric] = field(default_factory=dict)  # the primary one first
    reported: dict[str, Reported] = field(default_factory=dict)
    groups: tuple[Group, ...] = ()
    cluster: tuple[str, ...] = ()  # the metadata fields that make its cluster key
    cluster_family: str | None = None  # if the catalogue gave that key, only tasks of one family share clusters
    incomplete: str | None = None  # why the run is not whole
    headline: str | None = None  # the metric to compare, where the reader has settled that
    declares_headline: bool = False  # the task names it, and it is not merely the first
    unreproduced: str | None = None  # its headline, in `reported`, if the rows cannot be made to give that
