"""The range and ticks of an axis."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evalstats_core.render.numbers import number

PADDING = 0.04
MOST_STEPS = 6


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    log: bool = False
    grid: bool = True

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        low, high, value = map(math.log, (self.low, self.high, value)) if self.log else (self.low, self.high, value)
        return (value - low) / (high - low)


def extent(values: Iterable[float]) -> tuple[float, float]:
    finite = [float(value) for value in values if math.isfinite(value)]
    return min(finite, default=0.0), max(finite, default=1.0)


def linear_axis(title: str, values: Iterable[float], *, whole: bool = False, signed: bool = False) -> Axis:
    low, high = extent(values)
    from_one = whole and low >= 1  # as ranks are
    padding = PADDING * (high - low) if high - low > 1e-9 * abs(high) else max(abs(high) / 10, 0.5)
    low, high = low - padding, high + padding
    unit = 10.0 ** math.floor(math.log10((high - low) / MOST_STEPS))
    step = max(next(unit * times for times in (1, 2, 5, 10, 20) if unit * times * MOST_STEPS >= high - low), whole)
    decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
    places = [index * step or int(from_one) for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return Axis(
        title, low, high, [(at, number(at, decimals, signed=signed) if at else "0") for at in dict.fromkeys(places)]
    )


def log_axis(title: str, values: Iterable[float]) -> Axis:
    low, high = extent(values)
    padding = (high / low) ** PADDING
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    places = (times * 10.0**power for power in powers for times in ((1, 3) if high / low < 500 else (1,)))
    ticks = [(at, f"{at:,.10g}") for at in places if low / padding <= at <= high * padding]
    return Axis(title, low / padding, high * padding, ticks[:: len(ticks) // (MOST_STEPS + 1) + 1], log=True)
