"""Plain tables of scores, and the tables that `convert` writes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from evalstats_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from evalstats_core import File, Note, ReadOptions, Run


@hookimpl(trylast=True)
def evalstats_read(file: File, options: ReadOptions) -> Iterable[Run | Note] | None:
    from evalstats_adapters.tables.runs import read_runs

    return read_runs(file, options)
