from typing import Any

import evalstats_core as es
from evalstats_core.analysis.inference.options import BootstrapOptions, ControlOptions, PoolOptions
from evalstats_core.cli.flags import Paths, with_options
from evalstats_core.cli.output import OutputOptions, run_verb

Flags = dict[str, Any]


@with_options(options=PoolOptions, output=OutputOptions, skip=("keep",))
def pool(paths: Paths, options: Flags, output: Flags) -> None:
    """Pool differences across tasks."""
    run_verb(es.pool, *paths, output=output, **options)


@with_options(options=ControlOptions, output=OutputOptions, skip=("keep",))
def control_variate(paths: Paths, options: Flags, output: Flags) -> None:
    """Sharpen scores with a reference model of known mean."""
    run_verb(es.control_variate, *paths, output=output, **options)


@with_options(options=BootstrapOptions, output=OutputOptions, skip=("keep",))
def bootstrap(paths: Paths, options: Flags, output: Flags) -> None:
    """Give an interval for a median, SD or percentile."""
    run_verb(es.bootstrap, *paths, output=output, **options)
