"""What every result can do. A new analysis gives its rows and its document, and gets every format."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalstats_core.errors import InputError, suggestion
from evalstats_core.files.writing import PathLike, write_text
from evalstats_core.notes import Note
from evalstats_core.render.data import SCHEMA, records, render_csv, render_json
from evalstats_core.render.document import Document
from evalstats_core.render.figures import Figure
from evalstats_core.render.formats import FORMATS, format_of
from evalstats_core.render.markdown import render_markdown


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(ABC):
    notes: tuple[Note, ...] = ()
    sources: tuple[str, ...] = ()

    @abstractmethod
    def lists(self) -> dict[str, pd.DataFrame]:
        """The rows, by the key that they have in JSON."""

    @abstractmethod
    def document(self, *, full: bool = False) -> Document:
        """What to tell a person: short, or with every row and note."""

    def facts(self) -> dict[str, Any]:
        """The JSON keys that are no lists of rows."""
        return {}

    def figures(self) -> dict[str, Figure]:
        """What there is to plot, by name, with the main plot first."""
        return {}

    def methods(self) -> str:
        """What was computed, as a paragraph for a paper."""
        return ""

    def to_frame(self) -> pd.DataFrame:
        """All rows. Where there are several lists, the column `list` tells them apart."""
        lists = self.lists()
        if len(lists) == 1:
            return next(iter(lists.values())).copy()
        whole_numbers = {n: "Int64" for frame in lists.values() for n in frame if frame[n].dtype.kind == "i"}
        joined = pd.concat({name: frame for name, frame in lists.items() if len(frame)}, names=["list"])
        joined = joined.reset_index("list").reset_index(drop=True)
        return joined.astype({name: kind for name, kind in whole_numbers.items() if name in joined})

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        notes = [{"code": note.code, "message": note.message} for note in self.notes]
        lists = {name: records(frame) for name, frame in self.lists().items()}
        return {"schema": SCHEMA, "family": None} | self.facts() | lists | {"notes": notes}

    def render(self, format: str = "text", *, full: bool = False) -> str:
        if format == "json":
            return render_json(self.to_dict())
        if format == "csv":
            return render_csv(self.to_frame())
        if format == "markdown":
            return render_markdown(self.document(full=full))
        if format == "text":
            from evalstats_core.render.text import render_text

            return render_text(self.document(full=full))
        raise InputError(f"There is no format {format!r}. {suggestion(format, FORMATS)}")

    def save(self, path: PathLike, format: str | None = None, *, full: bool = False) -> None:
        """Write the result, in the format that the file's ending names."""
        write_text(path, self.render(format or format_of(path), full=full), self.sources)

    def __repr__(self) -> str:
        return self.render().rstrip()
