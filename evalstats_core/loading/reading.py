"""Offers one file, or one Python object, to the readers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from evalstats_core.errors import InputError, UnusableLog
from evalstats_core.files.secrets import scrub
from evalstats_core.files.sources import File
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.registry import describe_fault, registry
from evalstats_core.table.run import Run

_STAMP = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d"
_HARNESS_FILE_NAME = re.compile(rf"{_STAMP}[^.]*_[^.]*_\w{{22}}\.json|(results|samples_.*)_{_STAMP}[\d.]*\.jsonl?")


@dataclass
class Found:
    runs: list[Run] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    recognised: bool = False

    def take(self, entries: Iterable[Run | Note]) -> "Found":
        everything = list(entries)
        runs = [entry for entry in everything if isinstance(entry, Run)]
        for run in runs:
            run.finish()
        self.runs += runs
        self.notes += [entry for entry in everything if isinstance(entry, Note)]
        self.recognised = True
        return self


def read_file(file: File, options: ReadOptions) -> Found:
    """What the first reader that knows the file finds in it. A file that cannot be used becomes a note."""
    found = Found()
    try:
        _ask_readers(found, "evalstats_read", file=replace(file), options=options)  # a copy, whose head is let go
    except UnusableLog as error:
        return found.take([Note("unreadable", f"{file} is left out: {error}.")])
    except InputError as error:
        if file.named:
            raise
        return found.take([Note("unreadable", str(error))])
    except OSError as error:
        cause = scrub(error.strerror or describe_fault(error))
        return found.take([Note("unreadable", f"{file} is left out: it cannot be read ({cause}).")])
    except Exception as error:  # a damaged log can hold anything where a reader expects something else
        cause = f"it is damaged or cut short ({type(error).__name__}). Copy it again, or rerun the evaluation"
        return found.take([Note("unreadable", f"{file} is left out: {cause}.")])
    if not found.recognised and _HARNESS_FILE_NAME.fullmatch(file.name):
        return found.take(
            [Note("unreadable", f"{file} is left out: it is named like a log, but is empty or cut short.")]
        )
    for run in found.runs:
        run.info.sources = run.info.sources or (str(file),)
    return found


def read_object(value: object, options: ReadOptions) -> Found:
    found = Found()
    _ask_readers(found, "evalstats_read_object", value=value, options=options)
    return found


def _ask_readers(found: Found, hook: str, **arguments: Any) -> None:
    for reader in registry().implementations(hook, **arguments):
        try:
            if (entries := reader.call()) is not None:
                found.take(entries)
                return
        except Exception as error:
            if reader.built_in or isinstance(error, InputError):
                raise
            found.notes.append(reader.failure(error))
