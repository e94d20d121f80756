"""The commands for release decisions."""

import typer

from evalstats_core.cli import gate, plan
from evalstats_core.hookspecs import hookimpl


@hookimpl
def evalstats_commands(app: typer.Typer) -> None:
    plans = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Draft, freeze or simulate a release plan.")
    for command in (plan.init, plan.freeze, plan.simulate):
        plans.command()(command)
    app.command()(gate.gate)
    app.command()(gate.verify)
    app.add_typer(plans, name="plan")
