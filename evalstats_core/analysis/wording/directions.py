"""The words for a difference, which depend on whether anything says which way is better."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Wording:
    beats: str
    beat: str
    loses_to: str
    lose_to: str
    is_better: str
    is_best: str
    leads: str


DIRECTED = Wording("beats", "beat", "loses to", "lose to", "is better", "is best", "leads")
UNDIRECTED = Wording(
    beats="scores higher than",
    beat="score higher than",
    loses_to="scores lower than",
    lose_to="score lower than",
    is_better="scores higher",
    is_best="scores highest",
    leads="scores highest",
)


def wording_of(row: Any) -> Wording:
    return UNDIRECTED if row.higher_is_better is None else DIRECTED


def direction_remarks(row: Any) -> list[str]:
    """For a heading."""
    if row.higher_is_better is None:
        return ["direction unknown"]
    return [] if row.higher_is_better else ["lower is better"]
