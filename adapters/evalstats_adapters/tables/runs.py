"""A table file as runs."""

import pandas as pd

from evalstats_adapters.tables.recognition import is_bystander, may_hold_scores
from evalstats_core import File, InputError, Note, ReadOptions, Run
from evalstats_core.errors import listing
from evalstats_core.patterns import choose, matches
from evalstats_core.table.stored import ABOUT
from evalstats_core.tabular.columns import NoScoreColumn
from evalstats_core.tabular.formats import DELIMITED, column_names, read_sheets, table_format
from evalstats_core.tabular.runs import DEFAULT_MODEL, runs_of_frame
from evalstats_core.tabular.stored import runs_of_stored


def read_runs(file: File, options: ReadOptions) -> list[Run | Note] | None:
    if (kind := table_format(file)) is None:
        return None
    if not file.named and (names := column_names(file)) is not None and not may_hold_scores(names, options):
        return None
    damaged: list[int] = []
    sheets = read_sheets(file, damaged)
    if ABOUT in (first := next(iter(sheets.values()))):
        if damaged:
            raise InputError(f"{file}: line {damaged[0]:,} is damaged. Convert the logs again.")
        return list(runs_of_stored(first, options, str(file), is_csv=kind == DELIMITED))
    try:
        found = _read_chosen(_chosen(sheets, file, options), file, options)
    except NoScoreColumn:
        if file.named:
            raise
        return None
    for run in (run for run in found if damaged and isinstance(run, Run)):
        run.info.incomplete = f"line {damaged[0]:,} is not a JSON object"
    return found or None


def _chosen(sheets: dict[str, pd.DataFrame], file: File, options: ReadOptions) -> dict[str, pd.DataFrame]:
    if options.sheet and "" not in sheets:
        return {name: sheets[name] for name in sorted(choose("sheet", options.sheet, sheets, matches))}
    scored = {name: frame for name, frame in sheets.items() if may_hold_scores(list(map(str, frame)), options)}
    if len(scored) > 1:
        scored = {name: frame for name, frame in scored.items() if not is_bystander(frame, options)} or scored
    if len(scored) > 1:
        raise InputError(
            f"{file} has scores on the sheets {listing(map(repr, scored), 9)}. Choose with --sheet NAME, "
            "or read them all with --sheet '*'."
        )
    return scored or dict([max(sheets.items(), key=lambda sheet: len(sheet[1]))])


def _read_chosen(sheets: dict[str, pd.DataFrame], file: File, options: ReadOptions) -> list[Run | Note]:
    found: list[Run | Note] = []
    for name, frame in sheets.items():
        if file.named or not is_bystander(frame, options):
            model = name if options.sheet and name else file.stem if file.content is None else DEFAULT_MODEL
            found += runs_of_frame(frame, options, str(file), model)
    return found
