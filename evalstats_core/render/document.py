"""What a result says, apart from how any format draws it. All text in it is plain text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evalstats_core.notes import Note

LONG_ROWS = 1000  # the most that a table on a page has, unless the page is to be full

Tone = Literal["good", "bad", "unsure"]


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["conclusion", "body", "aside"] = "body"


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # to sort by
    tone: Tone | None = None
    mark: str = ""  # a superscript for a paper, such as "*"; the grid's `marks` explains it


@dataclass(frozen=True)
class Column:
    title: str
    align: Literal["left", "right"] = "right"


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell | str]
    remark: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    rows: Sequence[Row]


@dataclass(frozen=True)
class Grid:
    """A table. Its first column names the row, and may be long."""

    title: str
    columns: Sequence[Column]
    sections: Sequence[Section]
    caption: str = ""
    marks: str = ""


@dataclass(frozen=True)
class Notes:
    notes: Sequence[Note]
    n_hidden: int = 0


@dataclass(frozen=True)
class Lists:
    """Detail for those who want it. Each entry is a heading and its lines, which a page folds away."""

    title: str
    entries: Sequence[tuple[str, Sequence[str]]]
    caption: str = ""


Block = Paragraph | Grid | Notes | Lists


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]


def as_cell(cell: Cell | str) -> Cell:
    return Cell(cell) if isinstance(cell, str) else cell


def notes_block(notes: Sequence[Note], *, full: bool) -> list[Block]:
    """Short documents show the first few notes, and at most two of a kind."""
    shown = [note for i, note in enumerate(notes) if full or i < 2 or notes[i - 2].code != note.code]
    shown = shown if full else shown[:7]
    return [Notes(shown, len(notes) - len(shown))] if notes else []
