"""Results as one self-contained HTML page, and as a fragment for notebooks."""

from __future__ import annotations

import base64
import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from evalstats_core import __version__
from evalstats_core.errors import counted
from evalstats_core.files.secrets import without_credentials
from evalstats_core.render.charts import charts_of
from evalstats_core.render.charts.marks import COLOURS
from evalstats_core.render.document import LONG_ROWS, Block, Document, Grid, Notes, Paragraph, as_cell
from evalstats_core.render.numbers import printable
from evalstats_core.render.page import svg
from evalstats_core.render.references import references_in

if TYPE_CHECKING:
    from evalstats_core.render.result import Result

MOST_LINES = 200  # of notes and of sources, unless the page is to be full

_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def render_page(result: Result, *, full: bool = False) -> str:
    document = result.document(full=True) if full else result.long_document()
    opening = list(takewhile(lambda block: isinstance(block, Paragraph), document.blocks))
    rest = [block for block in document.blocks[len(opening) :] if not isinstance(block, Notes)]
    most, methods, script = None if full else MOST_LINES, result.methods(), _asset("page.js")
    return (
        _templates()
        .get_template("page.html")
        .render(
            title=document.title,
            opening=opening,
            figures=[(figure, charts_of(figure)) for figure in result.figures().values()],
            blocks=rest if full else list(map(_bounded, rest)),
            notes=Notes(result.notes[:most], len(result.notes) - len(result.notes[:most])),
            methods=methods,
            references=references_in(methods),
            sources=_source_names(result.sources)[:most],
            n_sources=len(result.sources),
            style=Markup(_colours() + _asset("page.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            version=__version__,
        )
    )


def render_fragment(document: Document) -> str:
    """It takes the notebook's own fonts and colours."""
    return _templates().get_template("fragment.html").render(blocks=document.blocks)


def _source_names(sources: Sequence[str]) -> list[str]:
    """From the last folder that they share: a page is sent on, and the rest tells only of its author's machine."""
    names = sorted(map(without_credentials, sources))
    parts = [re.split(r"[/\\]", name) for name in names]
    shared = takewhile(lambda level: len(set(level)) == 1, zip(*(own[:-1] for own in parts), strict=False))
    above = max(len(list(shared)) - 1, 0)
    return ["/".join(own[above:]) for own in parts]


def _bounded(block: Block) -> Block:
    if not isinstance(block, Grid) or (hidden := _n_rows(block) - LONG_ROWS) <= 0:
        return block
    sections, room = [], LONG_ROWS
    for section in block.sections:
        sections += [replace(section, rows=section.rows[:room])] * (room > 0)
        room -= len(section.rows)
    return replace(
        block, sections=sections, caption=f"{block.caption} {counted(hidden, 'more row')}: --full shows all."
    )


def _n_rows(grid: Grid) -> int:
    return sum(len(section.rows) for section in grid.sections)


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _colours() -> str:
    light, dark = (";".join(f"--{name}:{pair[side]}" for name, pair in COLOURS.items()) for side in (0, 1))
    classes = "".join(f".{name}{{color:var(--{name})}}" for name in COLOURS)
    return f":root{{{light}}}@media screen and (prefers-color-scheme:dark){{:root{{{dark}}}}}{classes}\n"


def _prose(text: str) -> Markup:
    """Flags are set as code."""
    return Markup(_FLAG.sub(r"<code>\g<0></code>", str(escape(printable(text)))))


def _as_text(value: Any) -> Any:
    return printable(value) if type(value) is str else value


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"prose": _prose, "cell": as_cell, "counted": counted, "n_rows": _n_rows}
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.tests["finite"] = lambda value: value is not None and math.isfinite(value)
    templates.globals["svg"] = svg
    return templates
