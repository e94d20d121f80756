"""The items of one task, across all its runs."""

import numpy as np

from evalstats_core.errors import counted
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.table.pairing import Items, pair_items
from evalstats_core.table.selection import Attempt


def task_items(attempts: list[Attempt], options: ReadOptions, notes: list[Note]) -> Items:
    runs = [run for attempt in attempts for run in attempt]
    ids = np.concatenate([np.asarray(run.items, dtype=object) for run in runs])
    contents = np.concatenate([np.asarray(run.fingerprints, dtype=object) for run in runs])
    sizes = [sum(len(run.items) for run in attempt) for attempt in attempts]
    if options.pair_on == "id":
        contents[:] = None
    items = pair_items(ids, contents, np.repeat(np.arange(len(attempts)), sizes))
    if items.n_renamed:
        task = runs[0].info.task
        message = f"In {task}, {counted(items.n_renamed, 'item')} changed id between runs, and were paired on content."
        notes.append(Note("paired-on-content", message, task))
    return items
