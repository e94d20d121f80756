"""What a reader hands over of a figure that is no plain mean."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

# From the ids of some items to the harness's figures on those items alone, by the name of each output.
MetricFunction = Callable[[Sequence[str]], Mapping[str, float]]


@dataclass(eq=False)
class MetricInput:
    """The scores that a metric was computed from. Its sibling figures share it."""

    responses: list[int]  # positions in the run
    values: list[object]  # a number, text, a dict or a list for each
    details: list[Mapping[str, float]] = field(default_factory=list)  # numbers logged with each score or its item


@dataclass(eq=False)
class CustomMetric:
    value: float  # as the harness reports it
    by_response: MetricInput | None  # None if the harness reduced the epochs by anything but their mean
    by_item: MetricInput | None  # with the epochs as the harness reduced them, each at an item's first scored response
    unscored: Mapping[int, str]  # the responses that have no usable score, and why
    function: Hashable = None  # tells a plugin which function computed it; equal for the outputs of one
    output: str = ""  # which of that function's outputs it is
