"""Keeps text in a CSV file from running as a formula when a spreadsheet opens it."""

import re

_FORMULA = re.compile(r"'*(?![-+]?\.?\d[\d.]*(e[-+]?\d+)?\Z)\s*[-+=@\t\r]")


def escape_cell(text: str) -> str:
    """`text` behind an apostrophe, if it starts like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    """`text` as it was before `escape_cell`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text
