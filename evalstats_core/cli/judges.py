"""The commands for leaderboards and model judges."""

import typer

from evalstats_core.cli import leaderboards
from evalstats_core.hookspecs import hookimpl


@hookimpl
def evalstats_commands(app: typer.Typer) -> None:
    app.command()(leaderboards.rank)
    app.command()(leaderboards.ratings)
