"""Cuts a task's items into the cells that the jackknife leaves out, the same way for every run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalstats_core.options import ReadOptions
from evalstats_core.stats.arrays import Bools, Ints
from evalstats_core.table.items import clusters
from evalstats_core.table.items.task_items import task_items
from evalstats_core.table.run import Run
from evalstats_core.table.runs.selection import Attempt

# docs/methods.md, "A metric that only its function can compute".
ITEM_VISITS = 250_000  # of a metric, for one run: up to 500 items, each cluster is left out by itself
FEWEST_CELLS = 100


@dataclass(frozen=True)
class Cells:
    """One entry for each row of one run.

    A cell of several clusters has one influence, and one of them carries it all. The engine then finds the
    variance between the cells, without having to know of them.
    """

    cell: Ints
    carries: Bools
    n_cells: int


def cut_into_cells(
    attempts: Sequence[Attempt], rows_of: dict[Run, list[int]], options: ReadOptions
) -> dict[Run, Cells]:
    """`rows_of` gives one response of each item that a run has a score for."""
    runs = [run for attempt in attempts for run in attempt]
    items = task_items(list(attempts), options, [])
    labels = clusters.item_clusters(runs, clusters.cluster_key(runs, options, []), items, [])
    cluster, names = pd.factorize(labels, sort=True)
    cluster = np.where(cluster >= 0, cluster, len(names) + np.arange(len(cluster)))
    starts = dict(zip(runs, np.cumsum([0, *(len(run.items) for run in runs)]), strict=False))
    items_of = {run: items.of_response[starts[run] + np.array(rows, dtype=np.int64)] for run, rows in rows_of.items()}
    present = np.zeros((len(cluster), len(items_of)), dtype=bool)
    for column, scored in enumerate(items_of.values()):
        present[scored, column] = True
    _, run_sets = np.unique(present, axis=0, return_inverse=True)
    cell, carries = _cells(cluster, run_sets.ravel())
    return {run: Cells(cell[scored], carries[scored], int(cell.max()) + 1) for run, scored in items_of.items()}


def _cells(cluster: Ints, run_sets: Ints) -> tuple[Ints, Bools]:
    """`run_sets` numbers the set of runs that have each item. A cell never mixes two, so that pairs stay apart."""
    pieces, piece_of_item = np.unique(np.column_stack([cluster, run_sets]), axis=0, return_inverse=True)
    is_split = np.bincount(pieces[:, 0])[pieces[:, 0]] > 1
    n_groups = max(ITEM_VISITS // len(cluster), FEWEST_CELLS)
    group = np.random.default_rng(0).permutation(len(pieces))
    group = np.where(is_split, n_groups + group, group % n_groups)
    _, first_piece, cell_of_piece = np.unique(
        np.column_stack([group, pieces[:, 1]]), axis=0, return_index=True, return_inverse=True
    )
    piece_of_item = piece_of_item.ravel()
    return cell_of_piece.ravel()[piece_of_item], np.isin(piece_of_item, first_piece)
