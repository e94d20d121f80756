"""Results for programs: strict JSON, and CSV."""

import re
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from evalstats_core.files.spreadsheet import escape_cell
from evalstats_core.render.numbers import printable

SCHEMA = 1


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as plain values, with None for anything undefined."""
    columns = []
    for name in frame:
        column = frame[name]
        defined = np.isfinite(column.to_numpy()) if column.dtype.kind == "f" else column.notna().to_numpy()
        columns.append(np.where(defined, column.to_numpy(dtype=object), np.array(None)).tolist())
    names = list(map(str, frame.columns))
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def render_json(content: dict[str, Any]) -> str:
    compact = msgspec.json.encode(content, enc_hook=lambda numpy_scalar: numpy_scalar.item())
    return msgspec.json.format(compact).decode() + "\n"


def render_csv(frame: pd.DataFrame) -> str:
    texts = {str(name): frame[name].map(_safe_cell) for name in frame if frame[name].dtype.kind == "O"}
    return frame.assign(**texts).rename(columns=_safe_cell).to_csv(index=False, lineterminator="\n")


def _safe_cell(cell: Any) -> Any:
    """Line breaks and tabs stay, for whole texts. Other control codes could drive a terminal."""
    if not isinstance(cell, str):
        return cell
    return re.sub(r"[^\n\t]+", lambda part: printable(part[0]), escape_cell(cell))
