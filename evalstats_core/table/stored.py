"""The table as a file that loads back to the same report.

It is a plain long table with one more column, `evalstats`. On the first row of each model and task, that
holds JSON with what is known beside the rows.
"""

from __future__ import annotations

import json
import os
from dataclasses import asdict
from typing import IO, TYPE_CHECKING

import msgspec
import numpy as np
import pandas as pd

from evalstats_core.errors import InputError
from evalstats_core.files.spreadsheet import guard_cell
from evalstats_core.files.writing import PathLike, whole_file

if TYPE_CHECKING:
    from evalstats_core import Table

FORMAT_VERSION = 2
ABOUT = "evalstats"
FORMATS = ("csv", "tsv", "jsonl", "parquet")


def save_table(table: Table, path: PathLike) -> None:
    kind = os.path.splitext(path)[1].lower().lstrip(".")
    if kind not in FORMATS:
        raise InputError(
            f"Cannot tell which format {os.fspath(path)} is to be. End it in .csv, .tsv, .jsonl or .parquet."
        )
    with whole_file(path, table.sources) as stream:
        write_table(table, stream, kind)


def write_table(table: Table, stream: IO[bytes], kind: str) -> None:
    frame = table.frame.assign(**{ABOUT: _about_column(table)})
    if kind == "parquet":
        frame.to_parquet(stream, index=False)
    elif kind == "jsonl":
        encoder, names = msgspec.json.Encoder(), list(frame.columns)
        for start in range(0, len(frame), 100_000):
            columns = [frame[name].iloc[start : start + 100_000].tolist() for name in names]
            stream.write(
                encoder.encode_lines([dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)])
            )
    else:
        worded = map(str, frame.select_dtypes("category"))
        guarded = {name: frame[name].cat.rename_categories(guard_cell) for name in worded}
        frame.assign(**guarded).rename(columns=guard_cell).to_csv(
            stream, sep="," if kind == "csv" else "\t", index=False, lineterminator="\r\n"
        )


def _about_column(table: Table) -> pd.Categorical:
    firsts = table.frame[["model", "task"]].reset_index(drop=True).drop_duplicates()
    row_of = {(model, task): row for row, model, task in firsts.itertuples()}
    runs = [run for run in table.runs if (run.model, run.task) in row_of]
    cells, codes, unplaced = list[str](), np.full(len(table.frame), -1), list(table.notes)
    for run in runs:
        own = [n for n in unplaced if run is runs[-1] or (n.task == run.task and n.model in (None, run.model))]
        unplaced = [note for note in unplaced if note not in own]
        codes[row_of[run.model, run.task]] = len(cells)
        cells.append(json.dumps({"format": FORMAT_VERSION, "run": asdict(run), "notes": list(map(asdict, own))}))
    return pd.Categorical.from_codes(codes, pd.Index(cells, dtype=object))
