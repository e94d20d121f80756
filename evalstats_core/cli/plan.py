from functools import partial
from typing import Annotated, Any

import typer

import evalstats_core as es
from evalstats_core.cli.flags import Paths, with_options
from evalstats_core.cli.output import OutputOptions, run_verb, show
from evalstats_core.release.options import DraftOptions, SimulateOptions

PlanFile = Annotated[str, typer.Argument(metavar="PLAN", help="The plan's TOML file.")]


@with_options(options=DraftOptions, shown=OutputOptions, skip=("output", "keep", "model", "allow_incomplete", "audit"))
def init(
    paths: Paths,
    options: dict[str, Any],
    shown: dict[str, Any],
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="The plan to write.")] = "plan.toml",
) -> None:
    """Draft a plan from the logs' tasks, items and graders. It does not use their scores."""
    from evalstats_core.release.draft import draft

    run_verb(partial(draft, path=output), *paths, output=shown, **options)


@with_options(shown=OutputOptions, skip=("output",))
def freeze(
    plan: PlanFile,
    shown: dict[str, Any],
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why a frozen plan was changed.")] = None,
) -> None:
    """Record the plan's meaning in the ledger beside it, so that any later edit shows."""
    how = OutputOptions.of(shown)
    show(es.Plan.read(plan).freeze(reason), how)


@with_options(options=SimulateOptions, output=OutputOptions)
def simulate(
    plan: PlanFile,
    options: dict[str, Any],
    output: dict[str, Any],
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help="Logs to flip the signs of.")] = None,
) -> None:
    """Show how often the plan gives false wins, with and without its correction."""
    run_verb(es.Plan.read(plan).simulate, *(paths or ()), output=output, **options)
