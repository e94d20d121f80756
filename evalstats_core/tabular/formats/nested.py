"""JSON and JSON Lines as tables. A nested value gets a column named by its dotted path."""

import json
import re
from collections.abc import Collection
from io import BytesIO
from typing import Any

import pandas as pd

from evalstats_core.errors import InputError
from evalstats_core.files.records import json_lines, parse_json
from evalstats_core.files.sources import File
from evalstats_core.tabular.formats.layout import LIST_KEY, UNNAMED, UNREAD, with_categories

DEEPEST = 6
MOST_KEYS = 1000  # an object with more is data, such as log probabilities by token
MOST_NAMED_COLUMNS = 20  # more keys than this are likely ids
INDEX = f"{UNNAMED}0"

# Beside a list of rows, these describe every row. Other keys there, such as `accuracy`, describe the whole.
_OF_EVERY_ROW = re.compile(r"(model|task)(_?name)?|model_?id|benchmark|dataset", re.IGNORECASE)


def keys_in(data: bytes) -> list[str]:
    keys = re.findall(rb'"([^"\\\n]{1,80})"\s*:', data)
    listed = re.search(rb'"columns"\s*:\s*\[([^]]*)', data)
    if listed:
        keys += re.findall(rb'"([^"]*)"', listed[1])
    return [key.decode() for key in dict.fromkeys(keys)]


def read_json(data: bytes, file: File, damaged: list[int] | None) -> pd.DataFrame:
    if data.startswith(b"```"):
        data = re.sub(rb"(?m)^```.*", b"", data)
    if b"\n" not in data[:4096]:  # lines may end in a bare carriage return
        data = data.replace(b"\r", b"\n")
    unread: list[str] = []
    if _is_lines(data, file):
        broken = [] if damaged is None else damaged
        frame = pd.DataFrame(list(json_lines(BytesIO(data), parse_json, broken)), dtype=object)
        if broken and (damaged is None or frame.empty):
            raise InputError(f"{file}: line {broken[0]:,} is not a JSON object. Mend or remove it.")
    else:
        try:
            frame = _frame_of(parse_json(data), unread)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno:,}, column {error.colno:,}"
            raise InputError(f"{file} is not valid JSON at {place}: {error.msg}. Mend it, or save it again.") from None
    frame = with_categories(flattened(frame))
    frame.attrs = {UNREAD: sorted(unread)} if unread else {}
    return frame


def _is_lines(data: bytes, file: File) -> bool:
    if re.match(rb"\s*\[", data):
        return False
    return bool(re.search(r"\.(jsonl|ndjson)\b", file.name.lower()) or re.search(rb"\}\s*\n\s*\{", data))


def _frame_of(value: Any, unread: list[str]) -> pd.DataFrame:
    """The table in a JSON document. The keys of the lists of rows that it leaves out go into `unread`."""
    if isinstance(value, list):
        return pd.DataFrame([row if isinstance(row, dict) else {"value": row} for row in value], dtype=object)
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return pd.DataFrame(value["data"], columns=value["columns"], dtype=object)
    lists = {key: rows for key, rows in value.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)}
    if lists:
        return _described(_frame_of_lists(lists, unread), value)
    if _is_columns(value):
        return pd.DataFrame(value, dtype=object)
    objects = {key: inner for key, inner in value.items() if isinstance(inner, dict)}
    if not objects:
        return pd.DataFrame({INDEX: list(value), "value": list(value.values())}, dtype=object)
    largest = max(objects.values(), key=len)
    share_keys = all(2 * len(largest.keys() & inner) >= len(inner) for inner in objects.values())
    if len(objects) == len(value) > 1 and share_keys:
        return _frame_of_objects(objects)
    return _described(_frame_of(largest, unread), value)


def _is_columns(value: dict[str, Any]) -> bool:
    """It holds only lists, all of one length."""
    return all(isinstance(inner, list) for inner in value.values()) and len(set(map(len, value.values()))) == 1


def _frame_of_lists(lists: dict[str, list[Any]], unread: list[str]) -> pd.DataFrame:
    """The longest list of rows. Others like it are joined to it, and a column tells them apart."""
    longest = max(lists.values(), key=lambda rows: (len(rows), len(rows[0])))
    alike = {key: rows for key, rows in lists.items() if rows is longest or _are_alike(rows[0], longest[0])}
    unread += lists.keys() - alike.keys()
    if len(alike) == 1:
        return _frame_of(longest, unread)
    frames = [_frame_of(rows, unread).assign(**{LIST_KEY: key}) for key, rows in alike.items()]
    return pd.concat(frames, ignore_index=True)


def _are_alike(row: dict[str, Any], row_of_longest: dict[str, Any]) -> bool:
    """They share two keys, such as an id and a score, or the only one that the longest list has."""
    keys = {key for key in row_of_longest if not _OF_EVERY_ROW.fullmatch(key)}
    n_needed = 1 if len(keys) == 1 else 2
    return len(keys.intersection(row)) >= n_needed


def _frame_of_objects(objects: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """Rows by id, or columns by name."""
    inner_keys = {key for inner in objects.values() for key in inner}
    if _likeness_to_ids(objects) >= _likeness_to_ids(inner_keys):
        frame = pd.DataFrame(list(objects.values()), index=list(objects), dtype=object)
    else:
        frame = pd.DataFrame(objects, dtype=object)
    return frame.reset_index(names=INDEX)


def _likeness_to_ids(keys: Collection[str]) -> tuple[int, bool, bool, int]:
    """Ids are many or, in a small table, numbered."""
    many = len(keys) if len(keys) > MOST_NAMED_COLUMNS else 0
    return many, all(map(str.isdecimal, keys)), all(re.search(r"\d", key) for key in keys), len(keys)


def _described(frame: pd.DataFrame, outer: dict[str, Any]) -> pd.DataFrame:
    about = {key: value for key, value in outer.items() if _OF_EVERY_ROW.fullmatch(key) and isinstance(value, str)}
    return frame.assign(**{key: value for key, value in about.items() if key not in frame})


def flattened(frame: pd.DataFrame, depth: int = 1) -> pd.DataFrame:
    """With a column for each key of a nested object, and for the index if that has a name or holds text."""
    if isinstance(frame.columns, pd.MultiIndex):
        frame = frame.set_axis([".".join(filter(None, map(str, name))) for name in frame.columns], axis=1)
    if frame.index.names == [None] and frame.index.inferred_type == "string":
        frame = frame.rename_axis(INDEX)
    keeps_index = any(frame.index.names) and not any(name in frame for name in frame.index.names)
    frame = frame.reset_index(drop=not keeps_index)
    parts = [_expanded(str(name), column, depth) for name, column in frame.items()]
    return frame if all(isinstance(part, pd.Series) for part in parts) else pd.concat(parts, axis=1)


def _expanded(name: str, column: "pd.Series[Any]", depth: int) -> "pd.Series[Any] | pd.DataFrame":
    if column.dtype != object or depth >= DEEPEST:
        return column
    kinds = set(map(type, column.to_numpy()))
    if dict not in kinds:
        return column
    objects = [cell if isinstance(cell, dict) else {} for cell in column]
    if len(set().union(*objects)) > MOST_KEYS:
        return column
    inner = flattened(pd.DataFrame(objects, dtype=object), depth + 1).add_prefix(f"{name}.")
    if kinds == {dict}:
        return inner
    other_cells = column.mask(column.map(type).isin([dict]))
    return pd.concat([other_cells, inner], axis=1) if other_cells.notna().any() else inner
