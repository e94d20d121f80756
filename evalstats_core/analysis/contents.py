"""What a table holds, so that a user can check how the input was read."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalstats_core.errors import counted
from evalstats_core.render.document import Block, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.numbers import count_cell, short_names
from evalstats_core.render.result import Result
from evalstats_core.table.model import Table
from evalstats_core.table.panel import panels

MOST_ROWS = 30
COUNTS = {"n_items": "items", "n_epochs": "epochs", "n_clusters": "clusters", "n_missing": "missing"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Contents(Result):
    rows: pd.DataFrame
    summary: str

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"contents": self.rows}

    def document(self, *, full: bool = False) -> Document:
        shown, names = (
            self.rows if full else self.rows.head(MOST_ROWS),
            short_names(self.rows["model"].unique()),
        )
        sections = [
            Section(
                f"{task}: {metric}",
                [Row([names[m], *map(count_cell, own)]) for m, *own in rows[["model", *COUNTS]].values],
            )
            for (task, metric), rows in shown.groupby(["task", "metric"], sort=False)
        ]
        hidden = len(self.rows) - len(shown)
        caption = f"{counted(hidden, 'more row')}: --full shows all." * bool(hidden)
        grid = Grid("Contents", [Column("", "left"), *map(Column, COUNTS.values())], sections, caption)
        blocks: list[Block] = [Paragraph(self.summary, "conclusion"), grid]
        return Document("Table contents", blocks + notes_block(self.notes, full=full))


def contents(table: Table, *, written_to: str) -> Contents:
    rows = []
    for panel in panels(table):
        responses = panel.per_item(panel.responses.counts)
        counts = np.stack(
            [
                (responses > 0).sum(-1),
                responses.max(-1),
                (panel.clusters.sums(responses) > 0).sum(-1),
                panel.n_missing,
            ]
        )
        ran = ((model, row) for model, row in zip(table.models, panel.row_of, strict=True) if row >= 0)
        rows += [(model, panel.task, panel.name, *counts[:, row].astype(int)) for model, row in ran]
    found = f"{counted(len(table.models), 'model')} on {counted(len(table.tasks), 'task')}"
    return Contents(
        rows=pd.DataFrame(rows, columns=["model", "task", "metric", *COUNTS]),
        summary=f"Wrote {counted(len(table.frame), 'row')} to {written_to}: {found}.",
        notes=table.notes,
        sources=table.sources,
    )
