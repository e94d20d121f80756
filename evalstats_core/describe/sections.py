"""Splits result rows by what they measure."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from evalstats_core.table.model import Table

ENDPOINT = ["level", "task", "metric", "slice"]


def by_endpoint(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for _, own in rows.groupby(ENDPOINT, sort=False, dropna=False):
        yield own


def endpoint_name(row: Any) -> str:
    """For a sentence."""
    if row.level == "suite":
        return "the suite's average"
    return f"{row.task} ({row.slice})" if isinstance(row.slice, str) else str(row.task)


def endpoint_title(row: Any, table: Table | None = None) -> str:
    """For a heading. With the `table`, it also says how the items are clustered."""
    title = (
        "suite: equal-weight average of the tasks" if row.level == "suite" else f"{endpoint_name(row)}: {row.metric}"
    )
    remarks = ["group"] * (row.level == "group") + ["lower is better"] * (not row.higher_is_better)
    if table and (key := table.clusters.get(row.task)):
        remarks.append("clustered" if key == "cluster" else f"clustered by {key}")
    return f"{title} ({', '.join(remarks)})" if remarks else title
