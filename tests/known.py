"""Simulated fixtures, with the values that R and ppi-python give for them."""

import json
from pathlib import Path

TESTS = Path(__file__).parent
REFERENCE = TESTS / "reference"
LOGS = TESTS / "logs"
EXAMPLES = TESTS.parent / "examples"

EXPECTED = {entry["id"]: entry for entry in json.loads((REFERENCE / "expected.json").read_text())["entries"]}
