"""The table as a file that loads back to the same report.

It is a plain long table with one more column, `evalstats`. On the first row of each model and task, that
holds JSON with what is known beside the rows.
"""

import json
import os
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import asdict, replace
from typing import IO, Any

import msgspec
import numpy as np
import pandas as pd

from evalstats_core.catalogue import direction_by_name, known_evaluation
from evalstats_core.errors import InputError, listing
from evalstats_core.files.spreadsheet import guard_cell, unguard_cell
from evalstats_core.files.writing import PathLike, whole_file
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.stats.statistics import STATISTICS
from evalstats_core.table.frames.cells import keys, texts
from evalstats_core.table.frames.columns import Roles
from evalstats_core.table.frames.rows import Rows
from evalstats_core.table.model import COLUMNS, Metric, RunInfo, Table
from evalstats_core.table.run import Run
from evalstats_core.table.values import UNKNOWN_TEXT

FORMAT_VERSION = 2
ABOUT = "evalstats"
FORMATS = ("csv", "tsv", "jsonl", "parquet")


def save_table(table: Table, path: PathLike) -> None:
    kind = os.path.splitext(path)[1].lower().lstrip(".")
    if kind not in FORMATS:
        raise InputError(
            f"Cannot tell which format {os.fspath(path)} is to be. End it in .csv, .tsv, .jsonl or .parquet."
        )
    with whole_file(path, table.sources) as stream:
        write_table(table, stream, kind)


def write_table(table: Table, stream: IO[bytes], kind: str) -> None:
    frame = table.frame.assign(**{ABOUT: _about_column(table)})
    if kind == "parquet":
        frame.to_parquet(stream, index=False)
    elif kind == "jsonl":
        encoder, names = msgspec.json.Encoder(), list(frame.columns)
        for start in range(0, len(frame), 100_000):
            columns = [frame[name].iloc[start : start + 100_000].tolist() for name in names]
            stream.write(
                encoder.encode_lines([dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)])
            )
    else:
        worded = map(str, frame.select_dtypes("category"))
        guarded = {name: frame[name].cat.rename_categories(guard_cell) for name in worded}
        frame.assign(**guarded).rename(columns=guard_cell).to_csv(
            stream, sep="," if kind == "csv" else "\t", index=False, lineterminator="\r\n"
        )


def _about_column(table: Table) -> pd.Categorical:
    firsts = table.frame[["model", "task"]].reset_index(drop=True).drop_duplicates()
    row_of = {(model, task): row for row, model, task in firsts.itertuples()}
    runs = [run for run in table.runs if (run.model, run.task) in row_of]
    cells, codes, unplaced = list[str](), np.full(len(table.frame), -1), list(table.notes)
    for run in runs:
        own = [n for n in unplaced if run is runs[-1] or (n.task == run.task and n.model in (None, run.model))]
        unplaced = [note for note in unplaced if note not in own]
        codes[row_of[run.model, run.task]] = len(cells)
        cells.append(json.dumps({"format": FORMAT_VERSION, "run": asdict(run), "notes": list(map(asdict, own))}))
    return pd.Categorical.from_codes(codes, pd.Index(cells, dtype=object))


def runs_of_stored(frame: pd.DataFrame, options: ReadOptions, source: str, *, is_csv: bool) -> Iterator[Run | Note]:
    if is_csv:
        frame = frame.rename(columns=unguard_cell)
        frame = frame.assign(**{str(name): frame[name].astype("category").map(_unguarded) for name in frame})
    if absent := [name for name in COLUMNS if name not in frame]:
        raise InputError(f"{source} was written by convert, but has lost its column {absent[0]!r}. Convert again.")
    described = [_parsed_about(cell, source) for cell in pd.unique(texts(frame[ABOUT])) if pd.notna(cell)]
    described.sort(key=lambda entry: (entry[0].task, entry[0].model))
    notes = tuple(note for _, own in described for note in own)
    table = Table(frame.drop(columns=ABOUT), tuple(run for run, _ in described), notes)
    yield from runs_of_table(_without_assumed_directions(table), options, source)


def _without_assumed_directions(table: Table) -> Table:
    """Format 1 stored higher as better even under a name such as toxicity, and kept a note of its doubt."""
    doubts = [note for note in table.notes if note.code == "doubtful-direction"]
    for doubt in doubts:
        for run in (run for run in table.runs if run.harness != "lm-eval"):
            for name, metric in run.metrics.items():
                named = name in doubt.message or " more." in doubt.message
                if named and metric.higher_is_better and direction_by_name(name, None, "") in ("doubt", "lower"):
                    run.metrics[name] = replace(metric, higher_is_better=None)
    return replace(table, notes=tuple(note for note in table.notes if note not in doubts))


def _unguarded(cell: object) -> object:
    return unguard_cell(cell) if isinstance(cell, str) else cell


def _parsed_about(cell: str, source: str) -> tuple[RunInfo, list[Note]]:
    try:
        about: dict[str, Any] = json.loads(cell)
        if about["format"] > FORMAT_VERSION:
            raise InputError(f"{source} was written by a newer eval-stats. Upgrade to read it.")
        run = msgspec.convert(about["run"], RunInfo)
        _ = [STATISTICS[metric.statistic] for metric in run.metrics.values()]
        return run, msgspec.convert(about["notes"], list[Note])
    except (json.JSONDecodeError, msgspec.ValidationError, KeyError, TypeError):
        raise InputError(f"{source}: a cell of the {ABOUT!r} column is damaged. Convert the logs again.") from None


def runs_of_table(table: Table, options: ReadOptions, source: str | None = None) -> Iterator[Run | Note]:
    """The table as runs again, so that it can take new options or join other input."""
    frame, infos = table.frame, {(run.model, run.task): run for run in table.runs}
    by_name = ("model", "task", "metric", "item", "epoch", "cluster", "weight", "out_of")
    roles = Roles({name: name for name in by_name if name in frame}, ("score",))
    rows = Rows(frame, roles, options, source or "the table", "")
    rows.fields |= {name: keys(frame[name]) for name in table.fields}
    _restore_details(rows, frame, options)
    reasons = set(frame["reason"].dropna().unique()) if "reason" in frame else set()
    if unused := [text for text in options.meanings if UNKNOWN_TEXT + text not in reasons]:
        message = f"--map {listing(unused)} changes nothing in a table that was already loaded or converted."
        yield Note("unknown-text", f"{message} Give it when the logs are read.")
    for run in rows.runs():
        info = infos.get((run.info.model, run.info.task))
        run.info = deepcopy(info) if info else run.info
        declared = table.metrics.get(run.info.task)
        if declared is None:
            raise InputError(
                f"{run.source}: no row of {run.info.task} has its {ABOUT!r} cell, which says what the metrics are. "
                "Convert again, or remove that column to read plain means."
            )
        known = run.info.metrics if info else declared
        run.info.metrics = {name: known.get(name, Metric()) for name in (*known, *run.scores) if name in run.scores}
        if run.info.cluster:
            run.info.cluster = ("+".join(run.info.cluster),)
            run.fields[run.info.cluster[0]] = run.fields["cluster"]
        arguments = {name.removeprefix("task."): value for name, value in run.info.settings.items()}
        run.known = known_evaluation(run.info.harness, run.info.task, arguments, options.catalogue)
        run.kept_fields, run.stored, run.kept_from = table.fields, True, source or id(table)
        yield run
    yield from table.notes


def _restore_details(rows: Rows, frame: pd.DataFrame, options: ReadOptions) -> None:
    details = {name: texts(frame[name]) for name in ("fingerprint", "parts", "reason") if name in frame}
    rows.fingerprints = details.get("fingerprint", rows.fingerprints)
    if "parts" in details:
        rows.details["parts"] = details["parts"]
    if "reason" in details:
        scores, reasons = rows.scores["score"]
        for text, meaning in options.meanings.items():
            scores = np.where(details["reason"] == UNKNOWN_TEXT + text, meaning, scores)
        rows.scores["score"] = scores, np.where(pd.notna(details["reason"]), details["reason"], reasons)
