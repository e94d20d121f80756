"""A table's contents in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import counted
from evalstats_core.render.document import Block, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.numbers import count_cell, short_names
from evalstats_core.render.result import Result

MOST_ROWS = 30
COUNTS = {"n_items": "items", "n_epochs": "epochs", "n_clusters": "clusters", "n_missing": "missing"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Contents(Result):
    """`n_epochs` is the most that any item has. `low` and `high` are the extremes of the scores."""

    rows: pd.DataFrame
    summary: str
    clusters: dict[str, str]

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"contents": self.rows}

    def document(self, *, full: bool = False) -> Document:
        return describe_contents(self, full=full)


def describe_contents(result: Contents, *, full: bool) -> Document:
    shown, names = result.rows if full else result.rows.head(MOST_ROWS), short_names(result.rows["model"].unique())
    sections = [
        Section(
            f"{task}: {metric}" + (f" (clustered by {result.clusters[task]})" if task in result.clusters else ""),
            [_row(names[row["model"]], row, task in result.clusters) for row in rows.to_dict("records")],
        )
        for (task, metric), rows in shown.groupby(["task", "metric"], sort=False)
    ]
    hidden = len(result.rows) - len(shown)
    caption = f"{counted(hidden, 'more row')}: --full shows all." * bool(hidden)
    columns = [Column("", "left"), *map(Column, [*COUNTS.values(), "scores"])]
    blocks: list[Block] = [Paragraph(result.summary, "conclusion"), Grid("Contents", columns, sections, caption)]
    return Document("Table contents", blocks + notes_block(result.notes, full=full))


def _row(name: str, row: dict[Any, Any], is_clustered: bool) -> Row:
    items, epochs, clusters, missing = (count_cell(row[key]) for key in COUNTS)
    span = "-" if np.isnan(row["low"]) else f"{row['low']:.3g} to {row['high']:.3g}"
    return Row([name, items, epochs, clusters if is_clustered else "-", missing, span])
