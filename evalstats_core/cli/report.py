from typing import Any

import evalstats_core as es
from evalstats_core.cli.flags import Paths, with_options
from evalstats_core.cli.output import OutputOptions, run_verb
from evalstats_core.options import CompareOptions


@with_options(options=CompareOptions, output=OutputOptions, skip=("keep",))
def report(paths: Paths, options: dict[str, Any], output: dict[str, Any]) -> None:
    """Score and compare models, and say which differences hold."""
    run_verb(es.report, *paths, output=output, **options)
