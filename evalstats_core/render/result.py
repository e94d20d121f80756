"""What every result can do. A new analysis gives its rows and its document, and gets every format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalstats_core.errors import InputError, suggestion
from evalstats_core.files.writing import PathLike, write_text
from evalstats_core.notes import Note
from evalstats_core.render.data import SCHEMA, records, render_csv, render_json
from evalstats_core.render.document import Document
from evalstats_core.render.figures import Figure
from evalstats_core.render.formats import FORMATS, format_of
from evalstats_core.render.markdown import render_markdown
from evalstats_core.render.references import references_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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

    def long_document(self) -> Document:
        """What a page shows. A result whose full document can be slow to make gives a part of it here."""
        return self.document(full=True)

    def facts(self) -> dict[str, Any]:
        """The JSON keys that are no lists of rows."""
        return {}

    def figures(self) -> dict[str, Figure]:
        """What there is to plot, by name, with the main plot first."""
        return {}

    def methods(self) -> str:
        """What was computed, as a paragraph for a paper."""
        return ""

    def references(self) -> list[str]:
        """The works that `methods()` cites."""
        return references_in(self.methods())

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
        """The result as text, json, markdown, csv, latex or html."""
        if format == "json":
            return render_json(self.to_dict())
        if format == "csv":
            return render_csv(self.to_frame())
        if format == "markdown":
            return render_markdown(self.document(full=full), self.methods())
        if format == "latex":
            from evalstats_core.render.latex import render_latex

            return render_latex(self.document(full=True) if full else self.long_document(), self.methods())
        if format == "html":
            from evalstats_core.render.page import render_page

            return render_page(self, full=full)
        if format == "text":
            return self.to_text(full=full)
        raise InputError(f"There is no format {format!r}. {suggestion(format, FORMATS)}")

    def to_text(self, *, full: bool = False, width: int = 80, colour: bool = False) -> str:
        from evalstats_core.render.text import render_text

        return render_text(self.document(full=full), width, colour=colour, methods=self.methods() if full else "")

    def save(self, path: PathLike, format: str | None = None, *, full: bool = False) -> None:
        """Write the result, in the format that the file's ending names."""
        write_text(path, self.render(format or format_of(path), full=full), self.sources)

    def plot(self, figure: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw one of `figures()`, by default the first, on `ax` or in a new matplotlib figure."""
        from evalstats_core.render.plots import plot

        return plot(self._figure(figure), ax)

    def save_plot(self, path: PathLike, figure: str | None = None) -> None:
        """Write one of `figures()` as SVG, PNG or PDF."""
        from evalstats_core.render.plots import save_plot

        save_plot(self._figure(figure), path, self.sources)

    def _figure(self, name: str | None) -> Figure:
        if not (figures := self.figures()):
            raise InputError("This result has nothing to plot.")
        if name is not None and name not in figures:
            raise InputError(f"This result has no figure {name!r}. {suggestion(str(name), figures)}")
        return figures[name or next(iter(figures))]

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        from evalstats_core.render.page import render_fragment

        return render_fragment(self.document())
