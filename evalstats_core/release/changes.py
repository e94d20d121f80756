"""Names what differs between two JSON values."""

import json
import math
from collections.abc import Iterator
from typing import Any

CLOSE = 1e-8  # machines differ in the last digits of special functions


def changes(old: Any, new: Any, path: str = "", *, tolerance: float = 0.0) -> Iterator[str]:
    """A phrase for each difference, such as "alpha was 0.05 and is 0.1". `path` is the name of the two values."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in dict.fromkeys([*old, *new]):
            yield from changes(old.get(key), new.get(key), f"{path}.{key}" if path else key, tolerance=tolerance)
    elif old is None and isinstance(new, dict):
        yield f"{path} was added"
    elif new is None and isinstance(old, dict) and old:  # an empty table is shown as a value
        yield f"{path} was removed"
    elif not _same(old, new, tolerance):
        yield f"{path} was {_shown(old)} and is {_shown(new)}"


def _same(old: Any, new: Any, tolerance: float) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=tolerance, abs_tol=tolerance**2 * 100)
    return bool(old == new)


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.9g}"
    text = "unset" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:40]}..."
