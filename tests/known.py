"""Simulated fixtures, with the values that R and ppi-python give for them."""

import json
from pathlib import Path

TESTS = Path(__file__).parent
REFERENCE = TESTS / "reference"
LOGS = TESTS / "logs"
EXAMPLES = TESTS.parent / "examples"

EXPECTED = {entry["id"]: entry for entry in json.loads((REFERENCE / "expected.json").read_text())["entries"]}


def values(entry):
    return EXPECTED[entry]["values"]


def only(frame, **where):
    """The one row that has these values."""
    for name, value in where.items():
        frame = frame[frame[name].isna() if value is None else frame[name] == value]
    assert len(frame) == 1, frame
    return frame.iloc[0]


def said(result, code):
    """The text of a result's notes with this code."""
    return " ".join(note.message for note in result.notes if note.code == code)
