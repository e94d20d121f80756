"""The commands `judge ...`."""

import sys
from typing import Any

import typer

import evalstats_core as es
from evalstats_core.cli.commands import Group
from evalstats_core.cli.flags import Flags, Paths, with_options
from evalstats_core.cli.output import OutputOptions, run_verb
from evalstats_core.judges.options import AgreementOptions, BudgetOptions, DebiasOptions, SampleOptions

Pilot = typer.Argument(None, metavar="[PILOT]...", help="Judged logs or tables, with some human labels.")


@with_options(options=AgreementOptions, output=OutputOptions, skip=("keep",))
def agreement(paths: Paths, options: Flags, output: Flags) -> None:
    """Measure how well judges agree with human labels."""
    run_verb(es.judge_agreement, *paths, output=output, **options)


@with_options(options=DebiasOptions, output=OutputOptions, skip=("keep",))
def debias(paths: Paths, options: Flags, output: Flags) -> None:
    """Correct judged scores and differences with human labels."""
    run_verb(es.judge_debias, *paths, output=output, **options)


@with_options(options=BudgetOptions, output=OutputOptions, skip=("keep",))
def budget(options: Flags, output: Flags, paths: list[str] | None = Pilot) -> None:
    """Say how many human labels a target needs."""
    run_verb(es.judge_budget, *paths or (), output=output, **options)


@with_options(options=SampleOptions, output=OutputOptions, skip=("range", "lower_is_better", "plot", "figure"))
def sample(paths: Paths, options: Flags, output: Flags) -> None:
    """Draw a random sheet of responses for people to label.

    The sheet is CSV unless --format or the output file's ending says otherwise.
    """
    from textwrap import fill

    from evalstats_core.judges.results.sample import instructions
    from evalstats_core.render.numbers import printable

    output = output if "output" in output else {"format": "csv"} | output
    result: Any = run_verb(es.judge_sample, *paths, output=output, **options)
    if output.get("format") == "csv" or "output" in output:  # the sheet itself has no room for words
        said = [*instructions(result), *(note.message for note in result.notes)]
        sys.stderr.write("".join(fill(printable(text), 80) + "\n" for text in said))


COMMANDS = (Group("judge", "Check and correct a model judge.", (sample, agreement, debias, budget)),)
