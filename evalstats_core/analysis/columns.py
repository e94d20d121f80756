"""Gathers the columns of a result's table, which come in batches, into one DataFrame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


def select(columns: Mapping[str, Any], keep: Any) -> dict[str, np.ndarray]:
    """Some rows of a batch. A value that is no array stands for all rows."""
    n_kept = np.count_nonzero(keep)
    kept = {}
    for name, values in columns.items():
        column = np.asarray(values, dtype=object if isinstance(values, str) else None)
        kept[name] = column[keep] if column.shape == keep.shape else column.repeat(n_kept)
    return kept


def as_frame(batches: Sequence[Mapping[str, Any]], names: tuple[str, ...]) -> pd.DataFrame:
    """The columns of these `names`. Counts become whole numbers, and text stays as objects."""
    columns: dict[str, Any] = {}
    for name in names:
        column = np.concatenate([batch[name] for batch in batches]) if batches else np.zeros(0)
        if column.dtype == object:
            columns[name] = pd.Series(column, dtype=object)
        elif name.startswith("n_") and name != "n_effective":
            columns[name] = column.astype(np.int64)
        else:
            columns[name] = column
    return pd.DataFrame(columns, copy=False)
