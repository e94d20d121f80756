"""The built-in commands, registered as any plugin's are."""

import typer

from evalstats_core.cli import convert, gate, inference, judge, leaderboards, plan, planning, report
from evalstats_core.hookspecs import hookimpl

COMMANDS = (
    *(report.report, convert.convert, planning.power, planning.variance),
    *(leaderboards.rank, leaderboards.ratings),
    *(inference.pool, inference.control_variate, inference.bootstrap),
    *(gate.gate, gate.verify),
)
GROUPS = {
    "plan": ("Draft, freeze or simulate a release plan.", (plan.init, plan.freeze, plan.simulate)),
    "judge": ("Check and correct a model judge.", (judge.sample, judge.agreement, judge.debias, judge.budget)),
}


@hookimpl(tryfirst=True)
def evalstats_commands(app: typer.Typer) -> None:
    for command in COMMANDS:
        app.command()(command)
    for name, (summary, members) in GROUPS.items():
        group = typer.Typer(help=summary, no_args_is_help=True, rich_markup_mode=None)
        for member in members:
            group.command()(member)
        app.add_typer(group, name=name)
