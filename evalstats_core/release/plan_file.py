"""Reads a plan as a person typed it. A message names the key and the remedy."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from evalstats_core.errors import InputError, suggestion
from evalstats_core.release.plan_tables import Claim, Part, Policy, Reading, Signoff

Model = TypeVar("Model", bound=Part)

MOST_BYTES = 2**22
MOST_FAULTS = 5

_TABLES: dict[str | int, type[Part]] = {"hypothesis": Claim, "reading": Reading, "policy": Policy, "signoff": Signoff}
_EXAMPLES = {
    "format": "format = 2 as the first line",
    "baseline": 'baseline = "MODEL" at the top',
    "candidate": 'candidate = "MODEL" at the top',
    "hypothesis": "a [[hypothesis]] table; eval-stats plan init drafts them",
    "id": 'id = "NAME"',
    "task": 'task = "NAME"',
    "kind": 'kind = "non-inferiority" or "superiority"',
    "items": "the number of items that will be run, as items = 500",
}
_WANTED = {
    "float_type": "a number, with a point and no %, such as 0.05",
    "finite_number": "a finite number",
    "int_type": "a whole number without commas",
    "string_type": "text in quotes",
    "string_too_short": "filled in",
    "too_short": "a list that is not empty",
    "tuple_type": "a list in square brackets",
    "dict_type": 'a table, as { name = "value" }',
    "model_type": "a table under a heading in square brackets",
    "greater_than": "above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "below {lt:g}",
    "less_than_equal": "at most {le:,}",
    "literal_error": "{expected}",
}


def parse_toml(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"{file} is too large for a plan (over 4 MiB). Give the plan first, and then the logs.")
        text = file.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read the plan {file}: {error.strerror}. eval-stats plan init drafts one.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. If it is the plan, save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}. {_syntax_advice(text, str(error))}") from None


def _syntax_advice(text: str, cause: str) -> str:
    at = re.search(r"at line (\d+)", cause)
    line = text.split("\n")[int(at[1]) - 1 if at else -1]
    if "overwrite" in cause or "twice" in cause:
        return "Give each key once, and start each hypothesis with [[hypothesis]]."
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return 'That line has curly quotes: type straight ones (").'
    if line.startswith("```"):
        return "Remove the Markdown fence around the plan."
    if "\0" in text:
        return "Save it as UTF-8."
    if odd := re.search(r"[^\t -~]", line.partition("#")[0]):
        return f"That line has the character U+{ord(odd[0]):04X}: retype it, or put it in quotes."
    return 'Write key = "text" or key = 0.05, with no % or comma in a number.'


def validated(kind: type[Model], content: Any, source: str) -> Model:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        misspelt_first = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        faults = list(dict.fromkeys(_fault(one, kind, content) for one in misspelt_first))
    if len(faults) == 1:
        raise InputError(f"{source}: {faults[0]}")
    more = [f"... and {len(faults) - MOST_FAULTS} more."] * (len(faults) > MOST_FAULTS)
    raise InputError("\n  ".join([f"{source} has {len(faults)} faults:", *faults[:MOST_FAULTS], *more]))


def _fault(fault: ErrorDetails, top: type[Part], content: Any) -> str:
    place, kind, keys = _place(fault["loc"], top, content)
    key = ".".join(str(key) for key in keys if isinstance(key, str))
    if fault["type"] == "extra_forbidden":
        misplaced = "It belongs at the top, above the first [heading]." * (key in top.model_fields)
        misplaced = misplaced or "It belongs under a [[hypothesis]] heading." * (key in Claim.model_fields)
        said = f"there is no key {key!r}. {misplaced or suggestion(key, kind.model_fields)}"
    elif fault["type"] == "missing":
        said = f"{key} is missing. Add {_EXAMPLES.get(key, 'it')}"
    elif fault["type"] == "value_error":
        said = re.sub(r"--(?=[a-z])", "", str(fault["ctx"]["error"]))
    elif key == "hypothesis":
        said = "start each hypothesis with [[hypothesis]], in double brackets"
    elif wanted := _WANTED.get(fault["type"]):
        said = f"{key or 'it'} must be {wanted.format(**fault.get('ctx', {}))}, but is {fault['input']!r:.40}"
    else:
        said = f"{key}: {fault['msg']}"
    return place + said + "." * (said[-1] not in ".?")


def _place(path: tuple[str | int, ...], top: type[Part], content: Any) -> tuple[str, type[Part], tuple[str | int, ...]]:
    """The table that a fault is in, in words, and the keys within it."""
    if len(path) > 1 and path[0] == "hypothesis":
        own = content["hypothesis"][path[1]]
        name = repr(own["id"]) if isinstance(own, dict) and own.get("id") else f"number {int(path[1]) + 1}"
        return f"in hypothesis {name}, ", Claim, path[2:]
    if len(path) > 1 and path[0] in _TABLES:
        return f"in [{path[0]}], ", _TABLES[path[0]], path[1:]
    return "", top, path
