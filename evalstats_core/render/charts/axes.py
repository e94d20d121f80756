"""The range and ticks of an axis."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evalstats_core.render.numbers import number

PADDING = 0.04  # at each end, as a share of the values' range
MOST_STEPS = 6  # between ticks
ROUNDING_ERROR = 1e-9
WIDE_LOG_RATIO = 500  # a logarithmic axis that spans this factor has ticks only at powers of ten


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
        if self.log:
            return (math.log(value) - math.log(self.low)) / (math.log(self.high) - math.log(self.low))
        return (value - self.low) / (self.high - self.low)


def extent(values: Iterable[float]) -> tuple[float, float]:
    finite = [float(value) for value in values if math.isfinite(value)]
    return min(finite, default=0.0), max(finite, default=1.0)


def linear_axis(title: str, values: Iterable[float], *, whole: bool = False, signed: bool = False) -> Axis:
    """With `whole`, ticks stand only at whole numbers."""
    smallest, largest = extent(values)
    padding = _padding(smallest, largest)
    low, high = smallest - padding, largest + padding
    step = _round_step(high - low)
    if whole:
        step = max(step, 1)
    places = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if whole and smallest >= 1:  # ranks start at 1, so a tick at 0 moves there
        places = sorted({max(at, 1) for at in places})
    decimals = max(-math.floor(math.log10(step) + ROUNDING_ERROR), 0)
    ticks = [(at, number(at, decimals, signed=signed) if at else "0") for at in places]
    return Axis(title, low, high, ticks)


def _padding(smallest: float, largest: float) -> float:
    if largest - smallest > ROUNDING_ERROR * abs(largest):
        return PADDING * (largest - smallest)
    return max(abs(largest) / 10, 0.5)  # a single value still needs a range


def _round_step(length: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that covers `length` in `MOST_STEPS` steps."""
    unit = 10.0 ** math.floor(math.log10(length / MOST_STEPS))
    steps = (unit * times for times in (1, 2, 5, 10, 20))
    return next(step for step in steps if step * MOST_STEPS >= length)


def log_axis(title: str, values: Iterable[float]) -> Axis:
    smallest, largest = extent(values)
    padding = (largest / smallest) ** PADDING
    low, high = smallest / padding, largest * padding
    powers = range(math.floor(math.log10(smallest)), math.ceil(math.log10(largest)) + 1)
    multiples = (1, 3) if largest / smallest < WIDE_LOG_RATIO else (1,)
    places = (times * 10.0**power for power in powers for times in multiples)
    ticks = [(at, f"{at:,.10g}") for at in places if low <= at <= high]
    stride = len(ticks) // (MOST_STEPS + 1) + 1
    return Axis(title, low, high, ticks[::stride], log=True)
