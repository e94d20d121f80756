"""The hooks that plugins implement. The built-in readers and commands use the same ones."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from os import PathLike

    import typer

    from evalstats_core.analysis.report import Report
    from evalstats_core.files.sources import File
    from evalstats_core.notes import Note
    from evalstats_core.options import ReadOptions
    from evalstats_core.render.document import Block
    from evalstats_core.table.custom.model import MetricFunction
    from evalstats_core.table.model import Table
    from evalstats_core.table.run import Run

NAME = "evalstats_core"
hookspec = pluggy.HookspecMarker(NAME)
hookimpl = pluggy.HookimplMarker(NAME)


@hookspec(firstresult=True)
def evalstats_read(file: File, options: ReadOptions) -> Iterable[Run | Note] | None:
    """The runs in this file, or None if it is not in your format."""


@hookspec(firstresult=True)
def evalstats_read_object(value: object, options: ReadOptions) -> Iterable[Run | Note] | None:
    """The runs in this Python object, or None if it is not of your kind."""


@hookspec
def evalstats_catalogue(harness: str) -> Iterable[str | PathLike[str]] | None:
    """Catalogue files with what you know of evaluations. `harness` names the one whose runs are being read."""


@hookspec(firstresult=True)
def evalstats_metric_function(source: object, may_import: bool) -> MetricFunction | None:
    """The function behind a reader's custom metric, if you know its `source`. Import nothing slow unless you may."""


@hookspec
def evalstats_report_section(report: Report, table: Table) -> Iterable[Block] | None:
    """Blocks to add to the end of a report."""


@hookspec
def evalstats_commands(app: typer.Typer) -> None:
    """Add commands to `eval-stats`."""
