"""The output formats, and the endings that name them."""

import os

from evalstats_core.errors import InputError, listing

FORMATS = {"text": ".txt", "json": ".json", "markdown": ".md", "csv": ".csv", "latex": ".tex", "html": ".html"}
PLOT_FORMATS = ("svg", "png", "pdf")


def format_of(path: str | os.PathLike[str]) -> str:
    ending = os.path.splitext(path)[1].lower()
    if ending.removeprefix(".") in PLOT_FORMATS:
        raise InputError(f"{path} names a picture. Use --plot for it, or save_plot() in Python.")
    for name, usual_ending in FORMATS.items():
        if ending in (usual_ending, f".{name}"):
            return name
    raise InputError(
        f"Cannot tell the format of {path}. End it in one of {listing(FORMATS.values(), 9)}, or give --format."
    )


def plot_format_of(path: str | os.PathLike[str]) -> str:
    name = os.path.splitext(path)[1].lower().removeprefix(".")
    if name not in PLOT_FORMATS:
        raise InputError(f"Cannot tell what kind of picture {path} is. End it in .svg, .png or .pdf.")
    return name
