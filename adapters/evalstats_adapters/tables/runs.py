"""A table file as runs."""

import pandas as pd

from evalstats_adapters.tables.recognition import holds_item_scores, may_hold_scores
from evalstats_core import File, InputError, Note, ReadOptions, Run
from evalstats_core.errors import listing
from evalstats_core.patterns import choose, matches
from evalstats_core.table.stored import ABOUT
from evalstats_core.tabular.columns import NoScoreColumn
from evalstats_core.tabular.formats import DELIMITED, column_names, read_sheets, table_format
from evalstats_core.tabular.runs import DEFAULT_MODEL, runs_of_frame
from evalstats_core.tabular.stored import runs_of_stored


def read_runs(file: File, options: ReadOptions) -> list[Run | Note] | None:
    kind = table_format(file)
    if kind is None:
        return None
    if not file.named:
        names = column_names(file)
        if names is not None and not may_hold_scores(names, options):
            return None
    damaged: list[int] = []
    sheets = read_sheets(file, damaged)
    first = next(iter(sheets.values()))
    if ABOUT in first:
        if damaged:
            raise InputError(f"{file}: line {damaged[0]:,} is damaged. Convert the logs again.")
        return list(runs_of_stored(first, options, str(file), is_csv=kind == DELIMITED))
    try:
        found = _read_chosen(_chosen(sheets, file, options), file, options)
    except NoScoreColumn:
        if file.named:
            raise
        return None
    for run in found:
        if damaged and isinstance(run, Run):
            run.info.incomplete = f"line {damaged[0]:,} is not a JSON object"
    return found or None


def _chosen(sheets: dict[str, pd.DataFrame], file: File, options: ReadOptions) -> dict[str, pd.DataFrame]:
    if options.sheet and "" not in sheets:
        return {name: sheets[name] for name in sorted(choose("sheet", options.sheet, sheets, matches))}
    scored = {name: frame for name, frame in sheets.items() if may_hold_scores(list(map(str, frame)), options)}
    if len(scored) > 1:
        scored = {name: frame for name, frame in scored.items() if holds_item_scores(frame, options)} or scored
    if len(scored) > 1:
        raise InputError(
            f"{file} has scores on the sheets {listing(map(repr, scored), 9)}. Choose with --sheet NAME, "
            "or read them all with --sheet '*'."
        )
    if scored:
        return scored
    longest = max(sheets, key=lambda name: len(sheets[name]))
    return {longest: sheets[longest]}


def _read_chosen(sheets: dict[str, pd.DataFrame], file: File, options: ReadOptions) -> list[Run | Note]:
    found: list[Run | Note] = []
    for name, frame in sheets.items():
        if file.named or holds_item_scores(frame, options):
            found += runs_of_frame(frame, options, str(file), _model_name(name, file, options))
    return found


def _model_name(sheet: str, file: File, options: ReadOptions) -> str:
    """For a table with no column of models."""
    if options.sheet and sheet:
        return sheet
    is_piped = file.content is not None
    return DEFAULT_MODEL if is_piped else file.stem
