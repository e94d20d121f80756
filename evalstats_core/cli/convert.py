from typing import Annotated, Any

import typer

import evalstats_core as es
from evalstats_core.cli.flags import Paths, with_options
from evalstats_core.cli.output import OutputOptions, reading_progress, show
from evalstats_core.options import ReadOptions

Output = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .jsonl or .parquet file. Default: only look."),
]


@with_options(options=ReadOptions, shown=OutputOptions, skip=("output", "plot", "figure"))
def convert(paths: Paths, options: dict[str, Any], shown: dict[str, Any], output: Output = None) -> None:
    """Show how logs are read, or save them as one table."""
    from evalstats_core.analysis.contents import contents

    how = OutputOptions.of(shown)
    with reading_progress() as progress:
        table = es.load(*paths, progress=progress, **options)
    if output:
        table.save(output)
    show(contents(table, written_to=output), how)
