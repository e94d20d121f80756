"""Headings that the judge results share."""

from collections.abc import Mapping
from typing import Any

from evalstats_core.table.model import DEFAULT_TASK


def subject(row: Any, judges: tuple[str, ...] = ()) -> str:
    """What was judged. It is empty for a lone table with one kind of score."""
    names = [row.task] * (row.task != DEFAULT_TASK) + [row.metric] * (row.metric not in (*judges, "judges"))
    return ", ".join(name for name in (*names, getattr(row, "slice", None)) if isinstance(name, str))


def clustered(task: str, clusters: Mapping[str, str]) -> list[str]:
    return [f"clustered by {clusters[task]}".removesuffix(" by cluster")] if task in clusters else []
