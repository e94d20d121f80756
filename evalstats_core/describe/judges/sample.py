"""A sheet to label, as a document."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalstats_core.errors import counted
from evalstats_core.render.document import Column, Document, Grid, Paragraph, Row, Section, notes_block

if TYPE_CHECKING:
    from evalstats_core.analysis.judges.sample import Sample

MOST_ROWS = 10
WIDEST_CELL = 30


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
