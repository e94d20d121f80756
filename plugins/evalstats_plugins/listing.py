"""`eval-stats plugins`"""

from importlib.metadata import PackageNotFoundError, version

from evalstats_core.registry import registry
from evalstats_core.render.document import Block, Column, Document, Grid, Paragraph, Row, Section
from evalstats_core.render.text import render_text
from evalstats_plugins.after_run.outcome import is_off

_ROLES = {
    "evalstats_read": "reader",
    "evalstats_read_object": "object reader",
    "evalstats_catalogue": "catalogue",
    "evalstats_metric_function": "metric functions",
    "evalstats_report_section": "report section",
    "evalstats_commands": "commands",
}


def describe_plugins() -> str:
    found, by_package = registry(), dict[str, list[Row]]()
    for name, point in sorted(found.points.items()):
        adds = ", ".join(role for hook, role in _ROLES.items() if hook in found.hooks_of(name)) or "nothing"
        row = Row([name, "broken, and skipped" if name in found.broken else adds], found.broken.get(name, ""))
        by_package.setdefault(f"{point.dist.name} {point.dist.version}" if point.dist else "", []).append(row)
    sections = [Section(package, rows) for package, rows in sorted(by_package.items())]
    blocks: list[Block] = [Grid("Plugins", [Column("", "left"), Column("adds", "left")], sections)]
    return render_text(Document("Plugins", [*blocks, Paragraph(_inspect_hook())]))


def _inspect_hook() -> str:
    try:
        installed = version("inspect-ai")
    except PackageNotFoundError:
        return "Inspect is not installed in this environment, so its runs get no report."
    return f"The hook for Inspect {installed} is {'off (EVAL_STATS)' if is_off() else 'on'}."
