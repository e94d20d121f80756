"""A table file as runs."""

from evalstats_core import File, Note, ReadOptions, Run
from evalstats_core.files.tables import DELIMITED, read_frame, table_format
from evalstats_core.table.columns import NoScoreColumn
from evalstats_core.table.frames import runs_of_frame
from evalstats_core.table.stored import ABOUT, runs_of_stored


def read_runs(file: File, options: ReadOptions) -> list[Run | Note] | None:
    if (kind := table_format(file)) is None:
        return None
    frame = read_frame(file)
    if ABOUT in frame:
        return list(runs_of_stored(frame, options, str(file), is_csv=kind == DELIMITED))
    try:
        return list(runs_of_frame(frame, options, str(file), model=file.stem))
    except NoScoreColumn:
        if file.named:
            raise
        return None
