"""The commands that study a run's noise, or plan the next run."""

from typing import Annotated, Any

import typer

import evalstats_core as es
from evalstats_core.analysis.inference.options import BootstrapOptions, ControlOptions, PoolOptions
from evalstats_core.analysis.planning.options import Assumptions, PowerOptions, VarianceOptions
from evalstats_core.cli.flags import Paths, with_options
from evalstats_core.cli.output import OutputOptions, run_verb

Flags = dict[str, Any]
Pilot = Annotated[list[str] | None, typer.Argument(metavar="[PILOT]...", help="Logs of a small run of the models.")]


@with_options(options=VarianceOptions, output=OutputOptions, skip=("keep",))
def variance(paths: Paths, options: Flags, output: Flags) -> None:
    """Split the noise into clusters, items and responses."""
    run_verb(es.variance, *paths, output=output, **options)


@with_options(assumptions=Assumptions, options=PowerOptions, output=OutputOptions, skip=("keep",))
def power(assumptions: Flags, options: Flags, output: Flags, pilot: Pilot = None) -> None:
    """Find the items needed, what they can detect, or the power."""
    run_verb(es.power, *pilot or (), output=output, **assumptions, **options)


@with_options(options=PoolOptions, output=OutputOptions, skip=("keep",))
def pool(paths: Paths, options: Flags, output: Flags) -> None:
    """Pool differences across tasks, and test whether they agree."""
    run_verb(es.pool, *paths, output=output, **options)


@with_options(options=ControlOptions, output=OutputOptions, skip=("keep",))
def control_variate(paths: Paths, options: Flags, output: Flags) -> None:
    """Sharpen scores with a reference model of known mean."""
    run_verb(es.control_variate, *paths, output=output, **options)


@with_options(options=BootstrapOptions, output=OutputOptions, skip=("keep",))
def bootstrap(paths: Paths, options: Flags, output: Flags) -> None:
    """Give an interval for a median, SD or percentile."""
    run_verb(es.bootstrap, *paths, output=output, **options)
