"""The append-only record of every freeze and gate run, for all the plans of one folder.

Each line is sealed and names the line before it, so a changed or removed line shows. A lock orders concurrent runs.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from evalstats_core.errors import InputError
from evalstats_core.release import digests

FORMAT = 1
NAME = "evalstats-ledger.jsonl"
LONGEST_WAIT = 600  # seconds


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def stated_reason(text: str | None) -> str | None:
    """A blank reason is no reason."""
    return text.strip() if text and text.strip() else None


@dataclass(frozen=True, kw_only=True)
class Revision:
    """The entry for a freeze. docs/release-formats.md describes the entries."""

    at: str
    file: str
    revision: int
    plan_sha256: str
    reason: str | None = None
    changes: tuple[str, ...] = ()
    meaning: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class GateRun:
    """The entry for a run of the gate."""

    at: str
    file: str
    plan_sha256: str
    outcome: str
    revision: int | None = None
    look: int = 0
    counted: bool = False  # it used up its look
    blocked: bool = False
    rerun: str | None = None
    candidates: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    scores_sha256: str | None = None
    items_sha256: str | None = None
    item_marks: str = ""  # short digests of some items, with spaces between
    explored: tuple[str, ...] = ()  # a short digest of each exploratory hypothesis
    seen: dict[str, str] = field(default_factory=dict)  # short digests of each whole row: its items, and its scores
    receipt_sha256: str | None = None

    @property
    def result(self) -> str:
        return "blocked" if self.blocked and self.outcome == "inconclusive" else self.outcome

    def shares_items(self, marks: Iterable[str]) -> bool:
        return not set(self.item_marks.split()).isdisjoint(marks)


class Ledger:
    """What the ledger held when it was opened. To add to it, use `locked`."""

    def __init__(self, plan: Path) -> None:
        self.path = plan.with_name(NAME)
        self.revisions: list[Revision] = []
        self.runs: list[GateRun] = []
        self._last_seal: str | None = None
        self._seals: set[str | None] = {None}  # the first line follows None
        try:
            data = self.path.read_bytes() if self.path.exists() else b""
        except OSError as error:
            raise InputError(f"Cannot read the ledger {self.path}: {error.strerror}.") from None
        *lines, unended = data.split(b"\n")
        self.size = len(data)  # of the whole entries, in bytes
        self._lacks_line_end = _parsed(unended) is not None
        if self._lacks_line_end:
            lines.append(unended)
        else:
            # Part of a line is what a killed run leaves. It showed no result, and is no entry.
            self.size -= len(unended)
        for number, line in enumerate(lines, 1):
            if line.strip():
                self._take(self._checked(line, number))

    def _checked(self, line: bytes, number: int) -> dict[str, Any]:
        entry = _parsed(line)
        if entry and isinstance(entry.get("format"), int) and entry["format"] > FORMAT:
            raise InputError(f"{self.path}: line {number} was written by a later release. Upgrade eval-stats.")
        if not entry or not digests.is_intact(entry):
            cause = "was changed"
        # Any earlier line will do as the one before, so that the lines of two branches can be merged.
        elif entry.get("previous") not in self._seals:
            cause = "follows a line that was removed"
        else:
            return entry
        raise InputError(f"{self.path}: line {number} {cause}. Restore the ledger from version control.")

    def _take(self, entry: dict[str, Any]) -> None:
        if entry["event"] == "freeze":
            self.revisions.append(msgspec.convert(entry, Revision))
        elif entry["event"] == "gate":
            self.runs.append(msgspec.convert(entry, GateRun))
        self._last_seal = entry["sha256"]
        self._seals.add(self._last_seal)

    def append(self, event: Revision | GateRun) -> None:
        name = "freeze" if isinstance(event, Revision) else "gate"
        entry = digests.sealed({"format": FORMAT, "event": name, **asdict(event), "previous": self._last_seal})
        line = json.dumps(entry).encode() + b"\n"
        if self._lacks_line_end:
            line = b"\n" + line
        with self.path.open("ab") as stream:
            stream.write(line)
            stream.flush()
            os.fsync(stream.fileno())
        self._take(entry)
        self.size += len(line)
        self._lacks_line_end = False

    def lineage(self, file: str, sha256: str) -> list[Revision]:
        """A plan's revisions, oldest first. A file that was renamed is known by its meaning."""
        of_file = [revision for revision in self.revisions if revision.file == file]
        if of_file:
            return of_file
        matches = [index for index, revision in enumerate(self.revisions) if revision.plan_sha256 == sha256]
        if not matches:
            return []
        up_to_match = self.revisions[: matches[-1] + 1]
        former_file = up_to_match[-1].file
        return [revision for revision in up_to_match if revision.file == former_file]


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        entry = json.loads(line)
    except ValueError:
        return None
    return entry if isinstance(entry, dict) else None


@contextmanager
def locked(plan: Path) -> Iterator[Ledger]:
    """The ledger beside a plan, which no other run can add to until the block ends."""
    path = plan.with_name(NAME)
    try:
        with FileLock(plan.with_name(".evalstats-ledger.lock"), timeout=LONGEST_WAIT):
            ledger = Ledger(plan)
            if path.exists() and path.stat().st_size > ledger.size:
                os.truncate(path, ledger.size)
            yield ledger
    except Timeout:
        raise InputError(f"Another run has held {path} for {LONGEST_WAIT // 60} minutes. Try again later.") from None
    except OSError as error:
        raise InputError(f"Cannot write the ledger {path}: {error.strerror}. Every run must be recorded.") from None
