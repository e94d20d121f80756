"""The output formats, and the endings that name them."""

import os

from evalstats_core.errors import InputError, listing

FORMATS = {"text": ".txt", "json": ".json", "markdown": ".md", "csv": ".csv"}


def format_of(path: str | os.PathLike[str]) -> str:
    ending = os.path.splitext(path)[1].lower()
    for name, own in FORMATS.items():
        if ending in (own, f".{name}"):
            return name
    raise InputError(
        f"Cannot tell the format of {path}. End it in one of {listing(FORMATS.values(), 9)}, or give --format."
    )
