"""The faults that users can mend, and the phrases that messages about them share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or usage. The message gives the cause and the remedy."""


class UnusableLog(InputError):
    """A log that cannot be used. Among good logs it is left out with a note."""


def listing(names: Iterable[object], most: int = 4) -> str:
    """`a, b and c`, cut short after `most` names."""
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence that names what the user may have meant."""
    names = sorted(set(known))
    if near := get_close_matches(wanted, names):
        return f"Did you mean {' or '.join(map(repr, near))}?"
    return f"Choose from {listing(map(repr, names), 12)}." if names else "There are none."
