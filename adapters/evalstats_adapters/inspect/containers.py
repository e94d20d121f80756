"""The two containers of an Inspect log, behind one interface."""

import os
import re
import struct
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from typing import IO, Any, Protocol

from evalstats_adapters.inspect.samples import SAMPLE, Sample, slimmed, summary_may_mislead
from evalstats_core.errors import UnusableLog
from evalstats_core.files.json_stream import JsonStream
from evalstats_core.files.limits import check_size, unpacked_limit
from evalstats_core.files.records import decoder, first_byte, parse_json, shape
from evalstats_core.files.sources import File

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdDecompressor
else:
    from backports.zstd import ZstdDecompressor

Record = dict[str, Any]

ZSTANDARD = 93
START = "_journal/start.json"
_JOURNAL = re.compile(r"_journal/summaries/(\d+)\.json")
_SAMPLE_MEMBER = re.compile(r"samples/.*_epoch_\d+(\.json|/sample\.json)", re.DOTALL)

_REDUCTIONS = list[shape("scorer", "reducer", samples=list[shape("sample_id", "value", "reason", "metadata")])]  # type: ignore[misc, valid-type]
_decode_sample, _decode_summaries = decoder(SAMPLE), decoder(list[SAMPLE])
_decode_reductions = decoder(_REDUCTIONS)
_WITH_WHOLE_SCORES = ("id", "epoch", "metadata", "scores")
_decode_with_whole_scores = decoder(shape(*_WITH_WHOLE_SCORES))


class Log(Protocol):
    header: Record

    def samples(self, wanted: Iterable[str], in_full: bool = False) -> Iterable[Sample]:
        """Each response, with the `wanted` metadata exact. Of two with one id and epoch, the later counts."""

    def reductions(self) -> list[Record]: ...


@contextmanager
def open_log(file: File, *, whole_scores: bool = False) -> Iterator[Log | None]:
    """The log in this file, or None if it holds something else. `whole_scores` keeps all that a metric can read."""
    if not file.name.endswith(".eval") and not file.head.startswith(b"PK"):
        yield JsonLog.of(file, whole_scores)
        return
    with file.open() as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except zipfile.BadZipFile:
            log = JsonLog.of(file, whole_scores)
            if log is None and (file.name.endswith(".eval") or START.encode() in file.head[:99]):
                cause = "it is cut short, or still being written" if file.head else "it is empty"
                raise UnusableLog(f"{cause}. Copy it again, or rerun the evaluation") from None
            yield log
        else:
            is_log = START in archive.NameToInfo or "header.json" in archive.NameToInfo
            if is_log:
                unpacked = sum(member.file_size for member in archive.infolist())
                check_size(unpacked, "what it unpacks to", unpacked_limit(stream.seek(0, os.SEEK_END)))
            yield ArchiveLog(archive, stream, whole_scores) if is_log else None


class JsonLog:
    def __init__(self, content: Record) -> None:
        self.header = content

    @classmethod
    def of(cls, file: File, whole_scores: bool = False) -> "JsonLog | None":
        if first_byte(file.head) != b"{" or not re.search(rb'"eval"\s*:\s*\{', file.head):
            return None
        try:
            with file.open() as stream:
                content = _without_transcripts(JsonStream(stream), _with_whole_scores if whole_scores else slimmed)
        except (JSONDecodeError, UnicodeDecodeError):
            if re.match(rb'\W*"(version|status)"', file.head):
                raise UnusableLog("its JSON is damaged or cut short. Copy it again, or rerun the evaluation") from None
            return None
        spec = content.get("eval")
        return cls(content) if isinstance(spec, dict) and "task" in spec and "model" in spec else None

    def samples(self, wanted: Iterable[str], in_full: bool = False) -> Iterable[Sample]:
        return self.header.get("samples") or []

    def reductions(self) -> list[Record]:
        return self.header.get("reductions") or (self.header.get("results") or {}).get("sample_reductions") or []


def _with_whole_scores(sample: Sample) -> Sample:
    return {key: sample.get(key) for key in _WITH_WHOLE_SCORES}


def _without_transcripts(document: JsonStream, slim: Callable[[Sample], Sample]) -> Record:
    content: Record = {}
    for key in document.keys():  # noqa: SIM118
        if key == "samples" and document.peek() == "[":
            content[key] = [slim(document.value()) for _ in document.entries()]
        else:
            content[key] = document.value()
    return content


class ArchiveLog:
    def __init__(self, archive: zipfile.ZipFile, stream: IO[bytes], whole_scores: bool = False) -> None:
        self.archive, self.stream = archive, stream
        self.decode_sample = _decode_with_whole_scores if whole_scores else _decode_sample
        self.decode_reductions = parse_json if whole_scores else _decode_reductions
        self.members = archive.NameToInfo  # a name that was written twice maps to the later member
        finished = "header.json" in self.members
        self.header: Record = parse_json(self.read_member("header.json" if finished else START))
        self.header.setdefault("status", "started")

    def samples(self, wanted: Iterable[str], in_full: bool = False) -> Iterable[Sample]:
        names, summaries = list(filter(_SAMPLE_MEMBER.fullmatch, self.members)), self._summaries()
        if names and (
            in_full or len(summaries) < len(names) or self._summaries_mislead(summaries, names[0], list(wanted))
        ):
            return map(self._sample, names)
        return summaries

    def reductions(self) -> list[Record]:
        found: list[Record] = (
            self.decode_reductions(self.read_member("reductions.json")) if "reductions.json" in self.members else []
        )
        return found

    def _summaries(self) -> list[Sample]:
        journal = sorted((int(match[1]), name) for name in self.members if (match := _JOURNAL.fullmatch(name)))
        names = ["summaries.json"] if "summaries.json" in self.members else [name for _, name in journal]
        return [summary for name in names for summary in _decode_summaries(self.read_member(name))]

    def _summaries_mislead(self, summaries: list[Sample], first: str, wanted: list[str]) -> bool:
        if self.header.get("invalidated") or any(summary_may_mislead(summary, wanted) for summary in summaries):
            return True
        # The summaries of older versions leave these out, and only a full sample can show that.
        lacking = [key for key in ("metadata", "choices") if not any(summary.get(key) for summary in summaries)]
        return bool(lacking) and any(map(self._sample(first).get, lacking))

    def _sample(self, name: str) -> Sample:
        sample: Sample = self.decode_sample(self.read_member(name))
        if (
            name.endswith("/sample.json")
            and (beside := name.removesuffix("sample.json") + "metadata.json") in self.members
        ):
            sample["metadata"] = parse_json(self.read_member(beside))
        return sample

    def read_member(self, name: str) -> bytes:
        member = self.members[name]
        check_size(member.file_size, f"its member {name}")
        if member.compress_type != ZSTANDARD:
            return self.archive.read(member)
        # zipfile stops at the end of the first frame, and Inspect writes large members as several.
        self.stream.seek(member.header_offset + 26)
        self.stream.seek(sum(struct.unpack("<HH", self.stream.read(4))), 1)
        packed, frames, room = self.stream.read(member.compress_size), [], member.file_size + 1
        while packed and room > 0:
            decompressor = ZstdDecompressor()
            frames.append(decompressor.decompress(packed, room))
            packed, room = decompressor.unused_data, room - len(frames[-1])
        content = b"".join(frames)
        if zlib.crc32(content) != member.CRC:
            raise UnusableLog(f"its member {name} is damaged. Copy it again, or rerun the evaluation")
        return content
