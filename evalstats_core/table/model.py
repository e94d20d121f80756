"""The long table, and what is known beside its rows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from evalstats_core.errors import counted, listing
from evalstats_core.notes import Note

if TYPE_CHECKING:
    import pandas as pd

    from evalstats_core.files.writing import PathLike

DEFAULT_TASK = "task"  # of a table that names none
COLUMNS = ("model", "task", "metric", "item", "epoch", "cluster", "score")
DETAIL_COLUMNS = ("reason", "weight", "parts", "out_of", "fingerprint")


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


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Scores from any source. `frame` has one row for each response and metric."""

    frame: pd.DataFrame
    runs: tuple[RunInfo, ...]
    notes: tuple[Note, ...] = ()

    @cached_property
    def models(self) -> tuple[str, ...]:
        return tuple(sorted({run.model for run in self.runs}))

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        return tuple(sorted({run.task for run in self.runs}))

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return tuple(sorted({source for run in self.runs for source in run.sources}))

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """The metadata columns."""
        return tuple(name for name in self.frame.columns if name not in COLUMNS + DETAIL_COLUMNS)

    @cached_property
    def clusters(self) -> dict[str, str]:
        """The name of each clustered task's key."""
        return {run.task: "+".join(run.cluster) for run in self.runs if run.cluster}

    @cached_property
    def metrics(self) -> dict[str, dict[str, Metric]]:
        """Each task's metrics. The primary one is a headline, and else the first declared of those most models have."""
        declared: dict[str, dict[str, list[Metric]]] = {}
        for run in self.runs:
            for name, metric in run.metrics.items():
                declared.setdefault(run.task, {}).setdefault(name, []).append(metric)
        return {
            task: {
                name: _agreed(metrics[name])
                for name in sorted(metrics, key=lambda name: (name not in self.headlines[task], -len(metrics[name])))
            }
            for task, metrics in declared.items()
        }

    @cached_property
    def headlines(self) -> dict[str, set[str]]:
        """By task. Its runs may disagree."""
        found: dict[str, set[str]] = {task: set() for task in self.tasks}
        for run in self.runs:
            if run.headline is not None:
                found[run.task].add(run.headline)
        return found

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        versions: dict[tuple[str, str], list[Group]] = {}
        for group in dict.fromkeys(group for run in self.runs for group in run.groups):
            versions.setdefault((group.name, group.metric), []).append(group)
        return tuple(map(_one_version, versions.values()))

    def save(self, path: PathLike) -> None:
        """Write the table as .csv, .tsv, .jsonl or .parquet. It loads back to the same report."""
        from evalstats_core.table.stored import save_table

        save_table(self, path)

    def __repr__(self) -> str:
        models, tasks = counted(len(self.models), "model"), counted(len(self.tasks), "task")
        rows = counted(len(self.frame), "row")
        return f"<Table: {rows}; {models} ({listing(self.models)}); {tasks} ({listing(self.tasks)})>"


def _one_version(versions: list[Group]) -> Group:
    """One average must give the harness's figure for every model."""
    fullest = max(versions, key=lambda group: (len(group.tasks), group.by_size is not None))
    alike = [group for group in versions if len(group.tasks) == len(fullest.tasks)]
    weightings = {group.by_size for group in alike} - {None}
    countings = {group.counts_unscored for group in alike} - {None}
    reproduced = len(weightings) < 2 and len(countings) < 2 and all(group.reproduced for group in alike)
    return replace(fullest, counts_unscored=True in countings, reproduced=reproduced)


def _agreed(metrics: list[Metric]) -> Metric:
    """Scores that are all zero fit a mean by luck, so a run that shows otherwise decides."""
    metric = max(metrics, key=lambda metric: (metric.statistic != "mean", metric.higher_is_better is False))
    return replace(metric, shown=any(one.shown for one in metrics))
