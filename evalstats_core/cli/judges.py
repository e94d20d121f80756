"""The commands for leaderboards and model judges."""

import typer

from evalstats_core.cli import judge, leaderboards
from evalstats_core.hookspecs import hookimpl


@hookimpl
def evalstats_commands(app: typer.Typer) -> None:
    app.command()(leaderboards.rank)
    app.command()(leaderboards.ratings)
    group = typer.Typer(help="Check a model judge against human labels, and correct its scores.", no_args_is_help=True)
    for command in (judge.sample, judge.agreement, judge.debias, judge.budget):
        group.command()(command)
    app.add_typer(group, name="judge")
