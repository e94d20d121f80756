"""Walks one large JSON document a value at a time. Streaming parsers reject the bare NaN that harnesses write."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from evalstats_core.errors import UnusableLog
from evalstats_core.files.limits import MIB, TOO_DEEP, check_size

_SPACE = re.compile(r"\s*")
_DECODE = json.JSONDecoder().raw_decode


class JsonStream:
    """After each step of `keys` or `entries`, the caller reads one value: whole, or by walking into it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.decode = codecs.getincrementaldecoder("utf-8-sig")().decode
        self.text = ""
        self.at = 0

    def keys(self) -> Iterator[str]:
        for _ in self._parts("{", "}"):
            key = self.value()
            self._take(":")
            yield key

    def entries(self) -> Iterator[None]:
        return self._parts("[", "]")

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODE(self.text, self.at)
            except RecursionError:
                raise UnusableLog(TOO_DEEP) from None
            except json.JSONDecodeError:
                if not self._read_more():
                    raise
                continue
            may_go_on = end + len("e-") >= len(self.text)  # as a number does that the end of a chunk cuts
            if not may_go_on or not self._read_more():
                self.at = end
                return value

    def peek(self) -> str:
        """The next character that is no white space, or nothing at the end."""
        while True:
            self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise json.JSONDecodeError(f"Expecting {mark!r}", self.text, self.at)
        self.at += 1

    def _read_more(self) -> bool:
        pending = len(self.text) - self.at
        check_size(pending, "one of its records")
        chunk = self.stream.read(max(pending, 8 * MIB))
        if not chunk:
            return False
        self.text = self.text[self.at :] + self.decode(chunk)
        self.at = 0
        return True
