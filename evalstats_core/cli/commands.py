"""The built-in commands, registered as any plugin's are."""

import typer

from evalstats_core.cli import convert, noise, report
from evalstats_core.hookspecs import hookimpl


@hookimpl(tryfirst=True)
def evalstats_commands(app: typer.Typer) -> None:
    for command in (
        report.report,
        convert.convert,
        noise.power,
        noise.variance,
        noise.pool,
        noise.control_variate,
        noise.bootstrap,
    ):
        app.command()(command)
