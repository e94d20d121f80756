"""What the small readers of JSON logs share."""

import re
from collections.abc import Collection
from typing import Any

from evalstats_core import File
from evalstats_core.errors import UnusableLog
from evalstats_core.files.limits import check_size
from evalstats_core.files.records import BYTE_ORDER_MARK, Decoder, json_lines, parse_json

_LONGEST_FIRST_LINE = 2**26  # bytes


def load_json(file: File, decode: Decoder = parse_json) -> Any:
    check_size(file.size, file.name)
    try:
        return decode(file.read().removeprefix(BYTE_ORDER_MARK))
    except ValueError:
        raise UnusableLog(f"{file.name} is damaged or cut short. Copy it again, or rerun the evaluation") from None


def first_record(file: File) -> dict[str, Any]:
    """The object on the first line, if the file is JSON Lines."""
    with file.open() as stream:
        line = stream.readline(_LONGEST_FIRST_LINE)
    try:
        record = parse_json(line.removeprefix(BYTE_ORDER_MARK))
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def load_lines(file: File, decode: Decoder = parse_json) -> tuple[list[dict[str, Any]], str | None]:
    """The records of a JSON Lines log, and why it is not whole."""
    damaged: list[int] = []
    with file.open() as stream:
        records = list(json_lines(stream, decode, damaged))
    incomplete = f"line {damaged[0]:,} is damaged" if damaged else None
    return records, incomplete


def without(record: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}


def named_values(text: str) -> dict[str, str]:
    """`a=1,b=x,y` as `a` and `b`. A comma that no name follows is part of a value."""
    values = {}
    for pair in re.split(r",(?=\s*[\w.-]+=)", text.strip(", ")):
        name, equals, value = pair.partition("=")
        if equals:
            values[name.strip()] = value
        elif pair:
            values["arguments"] = pair
    return values
