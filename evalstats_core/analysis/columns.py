"""Result rows in batches: a dict of equally long arrays, until they become one DataFrame."""

from typing import Any

import numpy as np
import pandas as pd

Columns = dict[str, Any]


def select(columns: Columns, keep: Any) -> Columns:
    """Some rows of a batch. A value that is no array stands for all rows."""
    kept, n_kept = {}, np.count_nonzero(keep)
    for name, column in columns.items():
        column = np.asarray(column, dtype=object if isinstance(column, str) else None)
        kept[name] = column[keep] if column.shape == keep.shape else column.repeat(n_kept)
    return kept


def as_frame(pieces: list[Columns], names: tuple[str, ...]) -> pd.DataFrame:
    columns = {name: np.concatenate([piece[name] for piece in pieces] or [[]]) for name in names}
    counts = {name: columns[name].astype(np.int64) for name in names if name.startswith("n_") and name != "n_effective"}
    texts = {name: pd.Series(column, dtype=object) for name, column in columns.items() if column.dtype == object}
    return pd.DataFrame(columns | counts | texts, copy=False)
