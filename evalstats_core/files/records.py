"""JSON records as harnesses write them."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any, TypedDict

import msgspec

from evalstats_core.errors import UnusableLog

MAX_RECORD_BYTES = 2**30
BYTE_ORDER_MARK = b"\xef\xbb\xbf"

Decoder = Callable[[bytes], Any]


def shape(*keys: str, **nested: Any) -> Any:
    """The keys of a JSON object that a reader needs. The rest, such as transcripts, is never built."""
    wanted: Mapping[str, Any] = dict.fromkeys(keys, Any) | nested
    return TypedDict("Record", wanted, total=False)  # type: ignore[operator]


def decoder(wanted: Any = Any) -> Decoder:
    """A function from bytes to plain values, which holds at least the keys of the `wanted` shape."""
    partial = msgspec.json.Decoder(wanted).decode

    def decode(data: bytes) -> Any:
        try:
            return partial(data)
        except msgspec.DecodeError:  # harnesses write bare NaN and lone surrogates, which strict JSON forbids
            return json.loads(data)

    return decode


parse_json = decoder()


def check_size(size: int, what: str) -> None:
    if size > MAX_RECORD_BYTES:
        raise UnusableLog(f"{what} is over the limit of {MAX_RECORD_BYTES // 2**20:,} MiB for one record")


def first_byte(head: bytes) -> bytes:
    return head.removeprefix(BYTE_ORDER_MARK).lstrip()[:1]


def json_lines(stream: IO[bytes], decode: Decoder, damaged: list[int]) -> Iterator[dict[str, Any]]:
    """The objects of a JSON Lines stream. The numbers of the lines that hold none go into `damaged`."""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_RECORD_BYTES + 1), b""), 1):
        if len(line) > MAX_RECORD_BYTES:
            check_size(len(line), f"line {number}")
        try:
            record = decode(line)
        except ValueError:
            record = None
        if isinstance(record, dict):
            yield record
        elif line.strip():
            damaged.append(number)
