"""Limits on input, far above real logs, so that a damaged or hostile file is refused before it fills memory."""

import io
from typing import IO, Any

from evalstats_core.errors import UnusableLog

MIB = 2**20
LONGEST_LINE = 256 * MIB
LARGEST_RECORD = 1024 * MIB  # a JSON file, or a member of an archive
LARGEST_WHOLE = 4096 * MIB  # of a file that is held in memory at once
ALWAYS_UNPACKED = 256 * MIB  # however small the packed file is
MOST_EXPANSION = 1000  # times the packed size
MOST_EMPTY_LINES = 100_000
TOO_DEEP = "its JSON is nested deeper than the limit of about 1,000 levels"


def check_size(size: int, what: str, limit: int = LARGEST_RECORD) -> None:
    if size > limit:
        raise UnusableLog(
            f"{what} is over the limit of {limit // MIB:,} MiB. Split it, or check that it is not damaged"
        )


def unpacked_limit(packed_size: int) -> int:
    return max(ALWAYS_UNPACKED, MOST_EXPANSION * packed_size)


class Unpacked(io.RawIOBase):
    """A decompressing stream that stops at the limit for its packed size."""

    def __init__(self, stream: IO[bytes], packed_size: int) -> None:
        self.stream = stream
        self.limit = unpacked_limit(packed_size)

    def readinto(self, buffer: Any) -> int:
        chunk = self.stream.read(min(len(buffer), 16 * MIB))
        check_size(self.stream.tell(), "what it unpacks to", self.limit)
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self.stream.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
