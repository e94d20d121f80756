"""Reads the `higher_is_better` column of result rows, which is None where nothing says which way is better."""

import shlex
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import listing
from evalstats_core.stats.arrays import Bools, Floats


def has_direction(rows: Any) -> Bools:
    return np.asarray(pd.notna(rows["higher_is_better"]))


def lower_is_better(rows: Any) -> Bools:
    return np.asarray(np.asarray(rows["higher_is_better"]) == np.False_)


def gains(rows: pd.DataFrame) -> Floats:
    """Each row's estimate, turned so that higher is better. With no direction, it is left as it is."""
    return np.where(lower_is_better(rows), -rows["estimate"], rows["estimate"])


def say_direction(metrics: Iterable[str]) -> str:
    """A sentence with the flags that give these metrics a direction."""
    names = list(dict.fromkeys(metrics))
    if len(names) == 1:
        name, which = shlex.quote(names[0]), ""
    else:
        name, which = "NAME", f" for {listing(names, 2)}"
    return f"Nothing says which way is better{which}: add --higher-is-better {name} or --lower-is-better {name}."
