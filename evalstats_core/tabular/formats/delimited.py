"""CSV and its kin. A row with too many or too few cells is an error, because its cells may have shifted."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from evalstats_core.errors import InputError, counted
from evalstats_core.files.sources import File
from evalstats_core.tabular.formats.layout import SAMPLE_ROWS, header_row, tidied

SEPARATORS = "\t;|,"  # of two that fit equally, the comma is more likely part of a cell
LONGEST_ROW = 2**25

_NO_ROW = re.compile(r'[\s,;|"\x1a\0]*|\s*(#(\s|$)|```).*')  # blank, a comment or a code fence


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    first_line: int  # of the data, counted from 0
    is_spaced: bool = False  # a space follows each separator


def read_delimited(data: bytes, file: File) -> pd.DataFrame:
    if b"\0" * 16 in data:  # what a crash leaves in place of rows
        raise InputError(f"{file} is damaged: it holds a run of zero bytes. Copy or save it again.")
    layout = find_layout(data)
    if layout.is_spaced:  # a quote counts only at the very start of a cell
        data = re.sub(rb'(?<=[%b]) +(?=")' % layout.separator.encode(), b"", data)
    ends = [end.end() for end in islice(re.finditer(rb"\r\n?|\n|\Z", data), layout.first_line)]
    try:
        table = _parsed(memoryview(data)[ends[-1] if ends else 0 :], layout)
    except pa.ArrowInvalid:
        cause = _first_fault(data, layout) or f"a row is over the limit of {LONGEST_ROW // 2**20} MiB."
        raise InputError(f"{file}: {cause}") from None
    may_have_swallowed_rows = b'"' in data and table.num_rows + layout.first_line < max(map(data.count, b"\r\n"))
    if may_have_swallowed_rows and (fault := _first_fault(data, layout)):
        raise InputError(f"{file}: {fault}")
    return tidied(table.to_pandas(), layout.names)


def find_layout(data: bytes) -> Layout:
    samples = {separator: _sample(data, separator) for separator in SEPARATORS}
    shapes = {separator: _usual_width([row for row, _ in sample]) for separator, sample in samples.items()}
    separator = max(SEPARATORS, key=lambda one: shapes[one][1])
    width, sample = shapes[separator][0], samples[separator]
    sample = [(row, end) for row, end in sample if len(row) == width or not _NO_ROW.fullmatch(separator.join(row))]
    if not sample:
        return Layout(separator, [""], 0)
    header = header_row([row for row, _ in sample])
    names, end = sample[header]
    if not any(cell.strip() for row, _ in sample[header:] for cell in row[min(width, len(names)) :]):
        names = [*names, *[""] * width][: max(width, len(names) - names[::-1].count(""))]  # a separator at the end
    written = next(islice(_lines(data), end - 1, None))
    return Layout(separator, names, end, f"{separator} " in written)


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")


def _sample(data: bytes, separator: str) -> list[tuple[list[str], int]]:
    """The first rows, each with the number of its last line."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    reader, rows = csv.reader(_lines(data[: 2**20]), delimiter=separator, skipinitialspace=True), []
    with suppress(csv.Error):
        for row in islice(reader, SAMPLE_ROWS):
            rows.append((row, reader.line_num))
    return rows


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have more than one."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = max(widths.items(), key=lambda entry: (entry[1], entry[0]), default=(1, 0))
    return width, count + widths.total()


def _parsed(body: memoryview, layout: Layout) -> pa.Table:
    places = [str(place) for place in range(len(layout.names))]
    return pyarrow.csv.read_csv(
        pa.BufferReader(body or b"\n"),
        pyarrow.csv.ReadOptions(column_names=places, block_size=LONGEST_ROW, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "skip" if _NO_ROW.fullmatch(row.text) else "error",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.dictionary(pa.int32(), pa.string()))),
    )


def _first_fault(data: bytes, layout: Layout) -> str | None:
    """pyarrow is fast, but counts no lines and lets a stray quote run on. This slow pass does neither."""
    reader = csv.reader(islice(_lines(data), layout.first_line, None), delimiter=layout.separator, strict=True)
    line = layout.first_line + 1
    while True:
        try:
            row = next(reader, None)
        except csv.Error:
            if layout.first_line + reader.line_num > line or reader.line_num == _n_lines(data) - layout.first_line:
                return f"a quote on line {line:,} is never closed. Close it, or double each quote inside a cell."
        else:
            if row is None:
                return None
            if len(row) != len(layout.names) and not _NO_ROW.fullmatch(layout.separator.join(row)):
                return _ragged(line, len(row), layout)
        line = layout.first_line + reader.line_num + 1


def _n_lines(data: bytes) -> int:
    return max(map(data.count, b"\r\n")) + (not data.endswith((b"\r", b"\n")))


def _ragged(line: int, n_cells: int, layout: Layout) -> str:
    remedy = (
        f"Put quotes around a cell that holds {layout.separator!r}, or give the header a name for each column."
        if n_cells > len(layout.names)
        else "Complete the row or remove it. The file may be cut short."
    )
    return f"line {line:,} has {counted(n_cells, 'cell')}, but the header has {len(layout.names)}. {remedy}"
