"""Coded remarks that travel with a table or a result."""

from collections.abc import Iterable
from dataclasses import dataclass

# From those that can change a conclusion to those that only inform. Codes of plugins come before the last group.
_FIRST = (
    "unreadable",
    "incomplete",
    "not-reproduced",
    "headlines-differ",
    "aggregations-differ",
    "stopped-early",
    "partial-run",
    "fragile-verdict",
    "doubtful-direction",
    "direction",
    "reruns-differ",
    "newer-run-ignored",
    "edited",
    "not-compared",
    "possible-cluster",
    "columns",
    "unknown-text",
    "missing",
    "metric-left-out",
    "one-cluster",
    "coarse-test",
    "settings-differ",
    "harness-differs",
    "unmatched",
    "copies",
    "reruns",
    "subset",
)
_LAST = ("suite", "harness-se")


@dataclass(frozen=True)
class Note:
    """`task` and `model` say what the note is about, so that it can be filtered with the rows."""

    code: str
    message: str
    task: str | None = None
    model: str | None = None


def by_importance(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Each note once, in an order that does not depend on the order of the input."""
    rank = {code: index - len(_FIRST) for index, code in enumerate(_FIRST)}
    rank |= {code: index + 1 for index, code in enumerate(_LAST)}
    return tuple(sorted(set(notes), key=lambda n: (rank.get(n.code, 0), n.code, n.message, str(n.task), str(n.model))))
