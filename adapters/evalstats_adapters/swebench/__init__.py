"""SWE-bench run reports, and the results.json of a leaderboard submission."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from evalstats_adapters.json_keys import mentions
from evalstats_adapters.swebench.options import SweBenchOptions
from evalstats_core.hookspecs import Format, hookimpl

if TYPE_CHECKING:
    from evalstats_core import File, Note, ReadOptions, Run

_TELLTALE_KEYS = rb'"(resolved_instances|resolved_ids|no_generation)"\s*:'


@hookimpl
def evalstats_format() -> Format:
    return Format("SWE-bench", SweBenchOptions)


@hookimpl
def evalstats_read(file: File, options: ReadOptions) -> Iterable[Run | Note] | None:
    if not mentions(file.head, _TELLTALE_KEYS):
        return None

    from evalstats_adapters.swebench.runs import read_runs

    return read_runs(file, options)
