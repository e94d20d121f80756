"""Picks out of a verb's sources the tables with other roles than a score, such as battles or a judge's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from evalstats_core.errors import InputError
from evalstats_core.files.secrets import without_credentials
from evalstats_core.files.sources import File
from evalstats_core.loading.discovery import FileFinder, SourceFiles
from evalstats_core.loading.flatten import Source, Wanted
from evalstats_core.loading.reading import note_or_raise
from evalstats_core.loading.workers import Progress, map_here
from evalstats_core.notes import Note
from evalstats_core.table.stored import ABOUT
from evalstats_core.tabular.formats import JSON, column_names, table_format
from evalstats_core.tabular.plain import PlainTable, is_frame

_ALONE = "Give it in a command of its own."


@dataclass
class PlainTables:
    """The tables that may be wanted, each once.

    `notes` and `refusals` are about the other sources, which may yet be logs. They are for a verb that reads nothing
    but these tables. One that goes on to `Inputs.load` hears of real faults there.
    """

    tables: list[PlainTable] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    def add(self, other: "PlainTables") -> None:
        self.tables += other.tables
        self.notes += other.notes
        self.refusals += other.refusals


def find_tables(
    sources: Sequence[Source], files: SourceFiles, finder: FileFinder, wanted: Wanted, progress: Progress | None
) -> PlainTables:
    found = PlainTables()
    for source in sources:
        if not source.is_path:
            found.add(_of_object(source.value))

    distinct = files.distinct()
    done, total = 0, sum(file.size for file in distinct)
    passed_over = set()
    for file, in_file in zip(distinct, map_here(partial(_of_file, finder, wanted), distinct), strict=True):
        found.add(in_file)
        if not (in_file.tables or in_file.notes or in_file.refusals):
            passed_over.add(file.path)
        if in_file.tables and progress:
            done += file.size
            progress(done, total)

    for path, below in files.by_path.items():
        if all(file.path in passed_over for file in below):
            found.refusals.append(f"{without_credentials(path)} holds no table like the others. {_ALONE}")
    return found


def _of_object(value: object) -> PlainTables:
    if is_frame(value):
        table = PlainTable.in_memory(value)
        if ABOUT not in table.names:
            return PlainTables([table])
    return PlainTables(refusals=[f"The {type(value).__name__} is not a table like the others. {_ALONE}"])


def _of_file(finder: FileFinder, wanted: Wanted, file: File) -> PlainTables:
    try:
        return _table_or_note(finder, wanted, file)
    except InputError as error:
        return PlainTables(refusals=[str(error)])


def _table_or_note(finder: FileFinder, wanted: Wanted, file: File) -> PlainTables:
    file = replace(file)  # a copy, whose head is let go
    try:
        table = PlainTable.in_file(finder.parse(file)) if _is_worth_parsing(file, wanted) else None
    except Exception as error:
        return PlainTables(notes=[note_or_raise(file, error)])
    if table and ABOUT not in table.names:
        return PlainTables([table])
    if file.named:
        raise InputError(f"{file} is not a table like the others. {_ALONE}")
    return PlainTables()


def _is_worth_parsing(file: File, wanted: Wanted) -> bool:
    """Logs are long, so JSON and a folder's files are parsed only if their columns look wanted."""
    kind = table_format(file)
    if kind is None:
        return False
    if file.named and kind != JSON:
        return True
    names = column_names(file)
    return names is None or wanted(names)
