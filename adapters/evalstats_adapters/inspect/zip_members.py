"""What `zipfile` cannot do for an .eval log, done on the bytes of the ZIP format. Only its public API is used.

The layouts are in section 4.3 of PKWARE's APPNOTE.TXT.
"""

import os
import re
import struct
import sys
import zipfile
import zlib
from io import BytesIO
from typing import IO

from evalstats_core.errors import UnusableLog

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdDecompressor
else:
    from backports.zstd import ZstdDecompressor

ZSTANDARD = 93  # the number of this compression method

_LOCAL_LENGTHS_AT = 26  # in a member's local header: the lengths of its name and its extra field

# Places in an entry of the central directory.
_PACKED_SIZE_AT = 20
_LENGTHS_AT = 28  # of the name, the extra field and the comment
_OFFSET_AT = 42
_NAME_AT = 46

_ENTRY_SIGNATURE = b"PK\x01\x02"
_END_SIGNATURE = b"PK\x05\x06"
_TAIL_BYTES = 1024  # holds the directory's last entries
_LONGEST_LOCAL_HEADER = 1024


def members_by_name(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """A name that was written twice maps to the later member."""
    return {member.filename: member for member in archive.infolist()}


def unpack(archive: zipfile.ZipFile, stream: IO[bytes], member: zipfile.ZipInfo) -> bytes:
    """The content of a member. `stream` is the file that `archive` was opened on."""
    if member.compress_type != ZSTANDARD:
        return archive.read(member)
    # zipfile stops at the end of the first frame, and Inspect writes large members as several.
    packed = _packed_bytes(stream, member)
    frames = []
    room = member.file_size + 1  # never unpack much more than was declared
    while packed and room > 0:
        decompressor = ZstdDecompressor()
        frame = decompressor.decompress(packed, room)
        frames.append(frame)
        room -= len(frame)
        packed = decompressor.unused_data
    content = b"".join(frames)
    if zlib.crc32(content) != member.CRC:
        raise UnusableLog(f"its member {member.filename} is damaged. Copy it again, or rerun the evaluation")
    return content


def _packed_bytes(stream: IO[bytes], member: zipfile.ZipInfo) -> bytes:
    stream.seek(member.header_offset + _LOCAL_LENGTHS_AT)
    name_length, extra_length = struct.unpack("<HH", stream.read(4))
    stream.seek(name_length + extra_length, os.SEEK_CUR)
    return stream.read(member.compress_size)


def archive_of_late_member(stream: IO[bytes], name: str) -> BytesIO | None:
    """An archive of this member alone, if it is among the last. That saves parsing an entry for each of the others."""
    entry = _last_entry(stream, name.encode())
    if entry is None:
        return None
    (packed_size,) = struct.unpack_from("<I", entry, _PACKED_SIZE_AT)
    (offset,) = struct.unpack_from("<I", entry, _OFFSET_AT)
    stream.seek(offset)
    member = stream.read(packed_size + _LONGEST_LOCAL_HEADER)
    directory = entry[:_OFFSET_AT] + struct.pack("<I", 0) + entry[_NAME_AT:]
    # On disk 0 there is 1 entry. Then come the directory's size and offset, and no comment.
    end = struct.pack("<4s4H2IH", _END_SIGNATURE, 0, 0, 1, 1, len(directory), len(member), 0)
    return BytesIO(member + directory + end)


def _last_entry(stream: IO[bytes], name: bytes) -> bytes | None:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(max(size - _TAIL_BYTES, 0))
    pattern = b"%b.{%d}%b" % (_ENTRY_SIGNATURE, _NAME_AT - len(_ENTRY_SIGNATURE), re.escape(name))
    entries: list[bytes] = re.findall(pattern, stream.read(), re.DOTALL)
    if not entries:
        return None
    if struct.unpack_from("<HHH", entries[-1], _LENGTHS_AT) != (len(name), 0, 0):
        return None  # it has extra fields, as in a very large archive
    return entries[-1]
