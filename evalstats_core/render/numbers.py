"""Numbers and names as people read them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from evalstats_core.render.document import Cell

UNDEFINED = "n/a"
LONG_NAME = 24


def decimals_for(widths: Iterable[float], values: Iterable[float] = ()) -> int:
    """Enough decimals for two digits of the narrowest interval, and three for scores up to 1."""
    narrowest = min((width for width in widths if width > 0), default=math.inf)
    largest = max((abs(value) for value in values if math.isfinite(value)), default=1.0)
    usual = 3 if largest <= 2 else 2 if largest < 10 else 1 if largest < 1000 else 0
    return usual if math.isinf(narrowest) else min(max(usual, 1 - math.floor(math.log10(narrowest))), 8)


def decimals_of(rows: Sequence[Any]) -> int:
    """For rows with an `estimate`, a `ci_low` and a `ci_high`."""
    return decimals_for((row.ci_high - row.ci_low for row in rows), (row.estimate for row in rows))


def number(value: float, decimals: int = 3, *, signed: bool = False) -> str:
    if not math.isfinite(value):
        return UNDEFINED
    return f"{value:{'+' if signed else ''}z{'.3g' if abs(value) >= 1e7 else f',.{decimals}f'}}"


def number_cell(value: float, decimals: int = 3, *, signed: bool = False) -> Cell:
    return Cell(number(value, decimals, signed=signed), value)


def interval_cell(low: float, high: float, decimals: int = 3, *, signed: bool = False) -> Cell:
    if math.isnan(low) or math.isnan(high):
        return Cell(UNDEFINED)
    limits = (f"{at:+}" if math.isinf(at) else number(at, decimals, signed=signed) for at in (low, high))
    return Cell(f"[{', '.join(limits)}]", low)


def count_cell(count: float) -> Cell:
    return number_cell(count, 0)


def p_cell(p: float, alpha: float = 0.05) -> Cell:
    """Never rounded to the other side of alpha."""
    if p < 0.001 <= alpha:
        return Cell("<0.001", p)
    decimals = next((d for d in range(3, 12) if round(p, d) > 0 and (round(p, d) <= alpha) == (p <= alpha)), 3)
    return number_cell(p, decimals)


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def roughly(count: float) -> str:
    """Rounded up to two digits."""
    step = 10 ** max(math.floor(math.log10(max(count, 1))) - 1, 0)
    return f"{math.ceil(count / step) * step:,}"


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Models without their provider or folder, where all share it or a name is long, and nothing is confused."""
    prefixes = {name: match[0] if (match := re.match(r"[\w.~:@=/\\-]*[/\\](?=[\w.])", name)) else "" for name in names}
    short = {name: name.removeprefix(prefix) for name, prefix in prefixes.items()}
    worthwhile = (len(short) > 1 and len(set(prefixes.values())) == 1) or any(len(n) > LONG_NAME for n in short)
    uses = list(short.values())
    return {name: short[name] if worthwhile and uses.count(short[name]) == 1 else name for name in short}


def printable(text: str) -> str:
    """`text` on one line, with control and direction codes spelt out so that they do nothing."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", lambda m: ascii(m[0])[1:-1], text)
