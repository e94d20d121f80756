"""Judges and humans are all loaded as metrics. This tells who gave each metric, and on which criterion."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalstats_core.errors import listing
from evalstats_core.judges import scorers
from evalstats_core.judges.options import JudgeOptions
from evalstats_core.notes import Note
from evalstats_core.patterns import choose
from evalstats_core.table.model import Table
from evalstats_core.tabular.columns import metric_name


@dataclass(frozen=True)
class MetricRole:
    """`name` is the judge's or the rater's. `criterion` is "" if there is none."""

    criterion: str
    name: str
    is_human: bool = False

    @property
    def subject(self) -> str:
        """What --metric knows it by."""
        return self.criterion or self.name


MetricRoles = dict[tuple[str, str], MetricRole]  # by task and metric


def roles_of_columns(table: Table, columns: scorers.ScorerColumns, options: JudgeOptions) -> MetricRoles:
    """For plain tables, whose metrics are called COLUMN or PREFIX.COLUMN."""
    roles = {
        (task, metric): _role_of_column(metric, columns)
        for task, metrics in table.metrics.items()
        for metric in metrics
    }
    wanted = choose("metric", options.metric, (role.subject for role in roles.values()), scorers.is_named)
    if not wanted:
        return roles
    return {
        key: role for key, role in roles.items() if role.subject in wanted or (role.is_human and not role.criterion)
    }


def _role_of_column(metric: str, columns: scorers.ScorerColumns) -> MetricRole:
    prefix, column = _split(metric, columns.names)
    is_human = column in columns.humans
    if not columns.judge_names:
        return MetricRole(prefix, column, is_human)
    # In a table with a row for each judge, the prefix is the judge.
    return MetricRole("", column if is_human else prefix, is_human)


def _split(metric: str, columns: Sequence[str]) -> tuple[str, str]:
    """A metric's prefix, and the column that it was read from."""
    longest_first = sorted(columns, key=len, reverse=True)
    for column in longest_first:
        if metric_name(column) == metric:
            return "", column
    for column in longest_first:
        if metric.endswith(f".{column}"):
            return metric.removesuffix(f".{column}"), column
    return metric, longest_first[0]


def roles_of_scorers(table: Table, options: JudgeOptions, with_humans: bool, notes: list[Note]) -> MetricRoles:
    """For logs and long tables, where each metric is a scorer."""
    names = sorted({name for metrics in table.metrics.values() for name in metrics})
    judges, humans = scorers.choose_scorers(names, options, with_humans, listing(table.sources), notes)
    roles = {}
    for task, metrics in table.metrics.items():
        others = [name for name, metric in metrics.items() if name not in humans and not metric.reduced]
        task_judges = judges or scorers.judges_of_task(task, others, notes)
        for name in task_judges + humans:
            if name in metrics:
                roles[task, name] = MetricRole("", name, name in humans)
    return roles
