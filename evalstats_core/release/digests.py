"""SHA-256 digests that are the same on every machine. docs/release-formats.md defines them, so they cannot change."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

SHORT = 10  # hex digits, where the ledger holds many digests in a line


def of_bytes(*chunks: bytes) -> str:
    total = hashlib.sha256()
    for chunk in chunks:
        total.update(chunk)
    return total.hexdigest()


def of_value(value: Any) -> str:
    """Of a JSON value, whatever the order of its keys."""
    return of_bytes(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())


def short(value: Any) -> str:
    return of_value(value)[:SHORT]


def sealed(content: Mapping[str, Any]) -> dict[str, Any]:
    """With the digest of everything else under `sha256`."""
    rest = {key: value for key, value in content.items() if key != "sha256"}
    return rest | {"sha256": of_value(rest)}


def is_intact(content: Mapping[str, Any]) -> bool:
    return bool(content.get("sha256") == sealed(content)["sha256"])


def as_bytes(texts: Iterable[str]) -> bytes:
    """Each text with a zero byte after it."""
    return ("\0".join(texts) + "\0").encode(errors="backslashreplace")
