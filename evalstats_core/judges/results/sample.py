"""A sheet to label, as a document."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalstats_core.errors import counted
from evalstats_core.judges.options import SampleOptions
from evalstats_core.render.document import Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.result import Result

MOST_ROWS = 10
WIDEST_CELL = 30


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Sample(Result):
    """`sheet` has a row for each response to label, in random order, and an empty `human` column."""

    sheet: pd.DataFrame
    n_items: int
    options: SampleOptions

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"sheet": self.sheet}

    def facts(self) -> dict[str, Any]:
        return {"seed": self.options.seed, "n_items": self.n_items}

    def document(self, *, full: bool = False) -> Document:
        return describe_sample(self, full=full)


def instructions(result: Sample) -> list[str]:
    return [
        f"Drew {counted(result.n_items, 'item')} with seed {result.options.seed}: "
        f"{counted(len(result.sheet), 'response')} to label.",
        "Fill in the 'human' column from the top down, on the judge's scale. The rows are in random order, so you can "
        "stop early. Then give the sheet to 'judge agreement' or 'judge debias' with --labels.",
    ]


def describe_sample(result: Sample, *, full: bool) -> Document:
    shown = result.sheet.fillna("") if full else result.sheet.fillna("").head(MOST_ROWS)
    rows = [Row([_cell(str(cell), full=full) for cell in row]) for row in shown.to_numpy()]
    hidden = len(result.sheet) - len(shown)
    caption = f"{counted(hidden, 'more row')}: -o sheet.csv writes all." * bool(hidden)
    grid = Grid("Sheet", [Column(str(name), "left") for name in shown], [Section("", rows)], caption)
    first, second = instructions(result)
    blocks = [Paragraph(first, "conclusion"), Paragraph(second)]
    return Document("Responses to label", [*blocks, grid, *notes_block(result.notes, full=full)])


def _cell(text: str, *, full: bool) -> str:
    return text if full or len(text) <= WIDEST_CELL else f"{text[: WIDEST_CELL - 3]}..."
