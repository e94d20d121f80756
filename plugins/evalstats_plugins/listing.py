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
    found = registry()
    by_package: dict[str, list[Row]] = {}
    for name, point in sorted(found.points.items()):
        if name in found.broken:
            row = Row([name, "broken, and skipped"], found.broken[name])
        else:
            roles = [role for hook, role in _ROLES.items() if hook in found.hooks_of(name)]
            row = Row([name, ", ".join(roles) if roles else "nothing"], "")
        package = f"{point.dist.name} {point.dist.version}" if point.dist else ""
        by_package.setdefault(package, []).append(row)
    sections = [Section(package, rows) for package, rows in sorted(by_package.items())]
    blocks: list[Block] = [Grid("Plugins", [Column("", "left"), Column("adds", "left")], sections)]
    return render_text(Document("Plugins", [*blocks, Paragraph(_inspect_hook())]))


def _inspect_hook() -> str:
    try:
        installed = version("inspect-ai")
    except PackageNotFoundError:
        return "Inspect is not installed in this environment, so its runs get no report."
    return f"The hook for Inspect {installed} is {'off (EVAL_STATS)' if is_off() else 'on'}."
