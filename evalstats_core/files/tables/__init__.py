"""Table files as DataFrames, with every cell as it was written."""

import re

import pandas as pd

from evalstats_core.errors import InputError
from evalstats_core.files.records import first_byte, json_lines, parse_json
from evalstats_core.files.sources import File

DELIMITED, JSON_LINES, PARQUET = "delimited", "JSON Lines", "Parquet"


def table_format(file: File) -> str | None:
    if file.head.startswith(b"PAR1"):
        return PARQUET
    header = file.head.lstrip().partition(b"\n")[0]
    if first_byte(header) == b"{":
        return JSON_LINES if header.rstrip().endswith(b"}") or len(header) == len(file.head) else None
    is_table = re.search(rb"[,\t]", header) and (file.named or file.name.lower().endswith((".csv", ".tsv")))
    return DELIMITED if is_table else None


def read_frame(file: File) -> pd.DataFrame:
    if (kind := table_format(file)) is None:
        raise InputError(f"{file} is not a table. Give a CSV, TSV, JSON Lines or Parquet file.")
    with file.open() as stream:
        if kind == PARQUET:
            return pd.read_parquet(stream)
        if kind == JSON_LINES:
            damaged: list[int] = []
            records = list(json_lines(stream, parse_json, damaged))
            if damaged:
                raise InputError(f"{file}: line {damaged[0]:,} is not a JSON object. Mend or remove it.")
            return pd.DataFrame(records, dtype=object)
        separator = "\t" if b"\t" in file.head.partition(b"\n")[0] else ","
        try:
            return pd.read_csv(stream, sep=separator, dtype="category", na_filter=False, index_col=False)
        except (pd.errors.ParserError, UnicodeDecodeError) as error:
            raise InputError(f"{file} cannot be read as a table: {str(error).strip()}") from None
