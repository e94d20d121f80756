"""Joins a table of facts about items to runs of any format."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted, listing
from evalstats_core.files.sources import one_file
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.table.run import Run
from evalstats_core.table.runs.selection import task_names
from evalstats_core.table.values import as_text
from evalstats_core.tabular.cells import keys, texts, whole_ids
from evalstats_core.tabular.columns import among, candidates, named_column
from evalstats_core.tabular.formats import read_frame
from evalstats_core.tabular.objects import frame_of_object
from evalstats_core.tabular.runs import fields_of, with_text_names


def join_metadata(runs: Sequence[Run], given: Any, options: ReadOptions) -> Iterator[Note]:
    """`given` is a path or a DataFrame. Its columns replace the runs' fields of the same names."""
    file = one_file(given) if isinstance(given, str) else None
    source = str(file or "the metadata")
    frame = with_text_names(read_frame(file) if file else frame_of_object(given), source)
    if not (runs := [run for run in runs if len(run.items)]):
        return
    facts = _facts(frame, runs, options, source)
    lacking: dict[str, set[str]] = {}
    for run in runs:
        own = facts[facts["(task)"].isin({"", *task_names(run.info)})].drop_duplicates("(item)")
        rows = pd.Index(own["(item)"]).get_indexer(pd.Index(run.items, dtype=object))
        lacking.setdefault(run.info.task, set()).update(np.asarray(run.items, dtype=object)[rows < 0])
        if (rows >= 0).any():
            run.fields |= {name: np.append(own[name].to_numpy(), [None])[rows] for name in facts.columns[2:]}
            run.info.cluster = ("cluster",) if "cluster" in facts else run.info.cluster
            run.info.sources += (source,) * bool(file and source not in run.info.sources)
    for task, items in lacking.items():
        if items:
            message = f"{source} has no row for {counted(len(items), 'item')} of {task}, such as {min(items)!r}."
            yield Note("metadata", message, task)


def _facts(frame: pd.DataFrame, runs: Sequence[Run], options: ReadOptions, source: str) -> pd.DataFrame:
    """The columns (task), (item), and then the fields."""
    item, tasks = _item_column(frame, runs, options, source), set().union(*(task_names(run.info) for run in runs))
    task = [name for name in candidates("task", list(frame.columns)) if tasks & set(texts(frame[name]))][:1]
    free = [name for name in frame.columns if name not in (item, *task)]
    fields = {name: values for name, values in fields_of(frame, free, options).items() if pd.notna(values).any()}
    for name in candidates("cluster", free)[:1]:
        fields["cluster"] = keys(whole_ids(frame[name]))
    about = {"(task)": texts(frame[task[0]]) if task else "", "(item)": texts(whole_ids(frame[item]))}
    facts = pd.DataFrame(about | fields, dtype=object).dropna(subset="(item)")
    for name in fields if facts.duplicated(list(about)).any() else ():
        versions = facts.drop_duplicates([*about, name])
        if len(clashes := versions["(item)"][versions.duplicated(list(about))]):
            if name in ("cluster", *options.wanted_fields):
                raise InputError(
                    f"{source} gives item {min(clashes)!r} more than one {name}. "
                    "Keep one row for each item, or add a task column if tasks share ids."
                )
            del facts[name]
    return facts


def _item_column(frame: pd.DataFrame, runs: Sequence[Run], options: ReadOptions, source: str) -> str:
    """The column that holds the runs' ids. One with a usual name is tried before any other."""
    names, ids = list(frame.columns), set[str]().union(*(run.items for run in runs))
    given = [named_column(name, names) for role, name in options.columns if role == "item"]
    usual = [*filter(None, given)] or among(names, ["item"]) or candidates("item", names)
    shared = {name: ids & set(texts(whole_ids(frame[name]))) for name in usual or names}
    # Any column of small numbers shares a few ids by chance.
    fitting = [name for name, found in shared.items() if len(found) > (0 if usual else min(len(ids), len(frame)) / 2)]
    if len(fitting) > 1:
        raise InputError(
            f"{source}: {listing(map(repr, fitting))} could each be the item. Rename the right one to 'item'."
        )
    if not fitting:
        seen = f"its {usual[0]!r} has {as_text(frame[usual[0]].iloc[0])!r}" if usual and len(frame) else "it has none"
        raise InputError(
            f"{source} shares no item with the scores: they have ids such as {min(ids)!r}, and {seen}. "
            "Give it a column named 'item' with the same ids. convert writes those out."
        )
    return fitting[0]
