"""Error bars, paired comparisons and release decisions for language-model evaluations.

>>> import evalstats_core as es
>>> result = es.compare({"old": [0, 1, 0, 0] * 10, "new": [1, 1, 1, 0] * 10}, baseline="old")
>>> result.to_frame().loc[0, "verdict"]
'better'

Each name is imported when it is first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalstats_core.analysis.inference.bootstrap import bootstrap as bootstrap
    from evalstats_core.analysis.inference.control_variate import control_variate as control_variate
    from evalstats_core.analysis.inference.pool import pool as pool
    from evalstats_core.analysis.judges.agreement import judge_agreement as judge_agreement
    from evalstats_core.analysis.judges.budget import judge_budget as judge_budget
    from evalstats_core.analysis.judges.debias import judge_debias as judge_debias
    from evalstats_core.analysis.judges.sample import judge_sample as judge_sample
    from evalstats_core.analysis.leaderboards.rank import rank as rank
    from evalstats_core.analysis.leaderboards.ratings import ratings as ratings
    from evalstats_core.analysis.planning.power import mde as mde
    from evalstats_core.analysis.planning.power import power as power
    from evalstats_core.analysis.planning.variance import variance as variance
    from evalstats_core.analysis.report import Report as Report
    from evalstats_core.analysis.report import adjust as adjust
    from evalstats_core.analysis.report import compare as compare
    from evalstats_core.analysis.report import report as report
    from evalstats_core.analysis.report import score as score
    from evalstats_core.errors import InputError as InputError
    from evalstats_core.errors import UnusableLog as UnusableLog
    from evalstats_core.files.sources import File as File
    from evalstats_core.hookspecs import hookimpl as hookimpl
    from evalstats_core.loading import load as load
    from evalstats_core.notes import Note as Note
    from evalstats_core.options import ReadOptions as ReadOptions
    from evalstats_core.release.gate import gate as gate
    from evalstats_core.release.plan import Plan as Plan
    from evalstats_core.release.verify import verify as verify
    from evalstats_core.render.document import Column as Column
    from evalstats_core.render.document import Grid as Grid
    from evalstats_core.render.document import Paragraph as Paragraph
    from evalstats_core.render.document import Row as Row
    from evalstats_core.render.document import Section as Section
    from evalstats_core.table.model import Group as Group
    from evalstats_core.table.model import Metric as Metric
    from evalstats_core.table.model import Reported as Reported
    from evalstats_core.table.model import Table as Table
    from evalstats_core.table.run import Run as Run
    from evalstats_core.table.values import Missing as Missing
    from evalstats_core.table.values import fingerprint as fingerprint

__version__ = "0.2.0"

_NAMES = {
    "analysis.inference.bootstrap": ("bootstrap",),
    "analysis.inference.control_variate": ("control_variate",),
    "analysis.judges.agreement": ("judge_agreement",),
    "analysis.judges.budget": ("judge_budget",),
    "analysis.judges.debias": ("judge_debias",),
    "analysis.judges.sample": ("judge_sample",),
    "analysis.leaderboards.rank": ("rank",),
    "analysis.leaderboards.ratings": ("ratings",),
    "analysis.inference.pool": ("pool",),
    "analysis.planning.power": ("mde", "power"),
    "analysis.report": ("Report", "adjust", "compare", "report", "score"),
    "analysis.planning.variance": ("variance",),
    "errors": ("InputError", "UnusableLog"),
    "files.sources": ("File",),
    "hookspecs": ("hookimpl",),
    "loading": ("load",),
    "notes": ("Note",),
    "options": ("ReadOptions",),
    "release.gate": ("gate",),
    "release.plan": ("Plan",),
    "release.verify": ("verify",),
    "render.document": ("Column", "Grid", "Paragraph", "Row", "Section"),
    "table.model": ("Group", "Metric", "Reported", "Table"),
    "table.run": ("Run",),
    "table.values": ("Missing", "fingerprint"),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)
