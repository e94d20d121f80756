"""The built-in commands, registered as any plugin's are."""

import typer

from evalstats_core.cli import convert, report
from evalstats_core.hookspecs import hookimpl


@hookimpl(tryfirst=True)
def evalstats_commands(app: typer.Typer) -> None:
    app.command()(report.report)
    app.command()(convert.convert)
