import sys
from typing import Annotated, Any

import typer

import evalstats_core as es
from evalstats_core.cli.flags import Paths, with_options
from evalstats_core.cli.output import OutputOptions, reading_progress, run_verb, show
from evalstats_core.cli.plan import PlanFile

Explain = Annotated[str | None, typer.Option(metavar="ID", help="Say why this hypothesis got its verdict.")]


@with_options(shown=OutputOptions, skip=("output",))
def gate(
    plan: PlanFile,
    paths: Paths,
    shown: dict[str, Any],
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="DIR", help="Write the receipt here.")] = None,
    explain: Explain = None,
    rerun: Annotated[str | None, typer.Option(metavar="REASON", help="Why scores already gated were redone.")] = None,
) -> None:
    """Decide a release by a frozen plan.

    Exits with 0 for pass, 1 for fail, 3 for inconclusive and 2 for an error.
    """
    how = OutputOptions.of(shown)
    with reading_progress() as progress:
        decision = es.gate(plan, *paths, output=output, explain=explain, rerun=rerun, progress=progress)
    show(decision, how)
    if output is not None:
        sys.stderr.write(f"Wrote the receipt to {output}\n")
    raise typer.Exit(decision.exit_code)


@with_options(output=OutputOptions)
def verify(
    receipt: Annotated[str, typer.Argument(metavar="DIR", help="The folder that gate -o wrote.")],
    paths: Paths,
    output: dict[str, Any],
    plan: Annotated[str | None, typer.Option(metavar="FILE", help="Also check this plan and its ledger.")] = None,
    explain: Explain = None,
) -> None:
    """Recompute a receipt from the logs, and name what differs.

    Exits with 0 if nothing does, whatever the receipt's outcome, and otherwise with 1.
    """
    raise typer.Exit(0 if run_verb(es.verify, receipt, *paths, output=output, plan=plan, explain=explain) else 1)
