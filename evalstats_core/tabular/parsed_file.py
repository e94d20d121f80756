"""A table file that brings its parsed tables along, so that no reader parses it again."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Self

from evalstats_core.errors import InputError, listing
from evalstats_core.files.sources import File

if TYPE_CHECKING:  # files are found before pandas loads
    import pandas as pd


@dataclass(frozen=True)
class ParsedFile(File):
    """`sheets` is what `read_sheets` gave for it."""

    sheets: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, file: File, sheets: dict[str, pd.DataFrame]) -> Self:
        return cls(**{part.name: getattr(file, part.name) for part in fields(File)}, sheets=sheets)


def only_sheet(file: File, sheets: dict[str, pd.DataFrame]) -> pd.DataFrame:
    if len(sheets) > 1:
        raise InputError(f"{file} has tables on the sheets {listing(map(repr, sheets))}. Save one of them alone.")
    return next(iter(sheets.values()))
