"""Table files as DataFrames, with every cell as it was written and text as categoricals."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from evalstats_core.errors import InputError
from evalstats_core.files.sources import File
from evalstats_core.files.text import as_utf8, is_wide_encoding
from evalstats_core.tabular.formats import delimited, nested, workbook
from evalstats_core.tabular.parsed_file import ParsedFile, only_sheet

DELIMITED = "CSV"
JSON = "JSON"
PARQUET = "Parquet"
WORKBOOK = "a workbook"
JSON_PREVIEW_BYTES = 2**22
DELIMITED_PREVIEW_BYTES = 2**18

_PARQUET_START = b"PAR1"
_ZIP_START = b"PK\x03\x04"  # of xlsx and ods too
_XLS_START = b"\xd0\xcf\x11\xe0"
_BYTES_OF_ORDER_MARKS = b"\0\xbb\xbf\xef\xfe\xff"
_NOT_ASCII = bytes(range(128, 256))
_TABLE_NAME = re.compile(r"\.(csv|tsv|tab|jsonl?|ndjson|parquet|xls[xmb]?|ods)(\.\w{2,3})?$", re.IGNORECASE)
_JSON_START = re.compile(rb"\s*(```\w*\s+)?((//|#).*\s+)*(\{|\[\s*[{\]])")


def table_format(file: File) -> str | None:
    """Told by content. A file that was only found in a folder must have a table's ending too."""
    if not file.named and not _TABLE_NAME.search(file.name):
        return None
    if file.head.startswith(_PARQUET_START):
        return PARQUET
    if not file.head.startswith((_ZIP_START, _XLS_START)):
        return _text_format(file)
    inner = _unzipped(file)
    if inner is not file:
        return table_format(inner)
    return None if file.name.endswith(".zip") else WORKBOOK


def _text_format(file: File) -> str | None:
    start = file.head.lstrip(_BYTES_OF_ORDER_MARKS).replace(b"\0", b"")  # ASCII shows through UTF-16
    if _JSON_START.match(start):
        return JSON
    is_binary = re.search(rb"[\x01-\x08]", start[:40])
    if is_binary or not start.strip():
        return None
    has_separator = re.search(rb"[,;|\t]", start)
    return DELIMITED if has_separator or _TABLE_NAME.search(file.name) else None


def read_frame(file: File) -> pd.DataFrame:
    """The one table in a CSV, TSV, JSON, JSON Lines, Parquet or spreadsheet file."""
    return only_sheet(file, read_sheets(file))


def read_sheets(file: File, damaged: list[int] | None = None) -> dict[str, pd.DataFrame]:
    """A workbook's tables by their sheets' names, or another file's table under "".

    Given `damaged`, the numbers of broken JSON lines go there and are no error.
    """
    if isinstance(file, ParsedFile):
        return file.sheets
    with _as_input_error(file):
        kind = table_format(file)
        inner = _unzipped(file)
        if kind is None:
            cause = "is not a table" if file.head.strip() else "is empty"
            raise InputError(f"{file} {cause}. Give a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file.")
        if kind == WORKBOOK:
            return workbook.read_workbook(inner)
        if kind == PARQUET:
            return {"": _parquet(inner)}
        data = as_utf8(inner.read())
        if kind == JSON:
            return {"": nested.read_json(data, file, damaged)}
        return {"": delimited.read_delimited(data, file)}


def column_names(file: File) -> list[str] | None:
    """A quick look that works on a huge or damaged file too. For JSON, it gives keys at any depth."""
    with _as_input_error(file):
        kind = table_format(file)
        inner = _unzipped(file)
        if kind == WORKBOOK:
            return None
        with inner.open() as stream:
            if kind == PARQUET:
                from pyarrow.parquet import read_schema

                return [leaf.name for column in read_schema(stream) for leaf in column.flatten()]
            start = stream.read(JSON_PREVIEW_BYTES if kind == JSON else DELIMITED_PREVIEW_BYTES)
        if not is_wide_encoding(start):
            start = start.rstrip(_NOT_ASCII)  # the preview may end inside a character
        start = as_utf8(start)
        return nested.keys_in(start) if kind == JSON else delimited.find_layout(start).names


@contextmanager
def _as_input_error(file: File) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each parser and codec has errors of its own
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({type(error).__name__})"
        raise InputError(f"{file} cannot be read as a table: {cause}. Copy or save it again.") from None


def _unzipped(file: File) -> File:
    """The only file in a zip archive, else the file itself."""
    if not file.head.startswith(_ZIP_START):
        return file
    with _as_input_error(file), file.open() as stream, zipfile.ZipFile(stream) as archive:
        members = [
            entry for entry in archive.infolist() if not (entry.is_dir() or entry.filename.startswith("__MACOSX"))
        ]
        if len(members) != 1 or not _TABLE_NAME.search(members[0].filename):
            return file
        with archive.open(members[0]) as member:
            return File(file.path, content=file.whole(member, members[0].file_size))


def _parquet(file: File) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    with file.open() as stream:
        frame = ParquetFile(stream).read().to_pandas(strings_to_categorical=True, integer_object_nulls=True)
    return nested.flattened(frame)
