"""What a table holds, so that a user can check how the input was read."""

import numpy as np
import pandas as pd

from evalstats_core.errors import counted, listing
from evalstats_core.notes import Note, by_importance
from evalstats_core.reporting.results.contents import COUNTS, Contents
from evalstats_core.stats.arrays import Floats
from evalstats_core.table.align import panels
from evalstats_core.table.metrics.checks import unknown_texts
from evalstats_core.table.model import Table
from evalstats_core.table.panel import Panel
from evalstats_core.table.values import NO_SCORE


def contents(table: Table, *, written_to: str | None = None) -> Contents:
    rows = []
    for panel in panels(table):
        figures = _figures(panel)
        ran = ((model, row) for model, row in zip(table.models, panel.row_of, strict=True) if row >= 0)
        rows += [(model, panel.task, panel.name, *figures[:, row]) for model, row in ran]
    frame = pd.DataFrame(rows, columns=["model", "task", "metric", *COUNTS, "low", "high"])
    found = f"{counted(len(table.models), 'model')} on {counted(len(table.tasks), 'task')}"
    size = counted(len(table.frame), "row")
    return Contents(
        rows=frame.astype(dict.fromkeys(COUNTS, int)),
        summary=f"Wrote {size} to {written_to}: {found}." if written_to else f"Found {size}: {found}.",
        clusters=table.clusters,
        notes=by_importance([*table.notes, *_missing_notes(table)]),
        sources=table.sources,
    )


def _figures(panel: Panel) -> Floats:
    """The counts, and then the lowest and highest score, for each of the panel's rows."""
    responses, extremes = panel.per_item(panel.responses.counts), np.full((2, panel.shape[0]), np.nan)
    for extreme, pick in zip(extremes, (np.fmin, np.fmax), strict=True):
        pick.at(extreme, panel.responses.cells // panel.shape[1], panel.responses.values)
    n_clusters = (panel.clusters.sums(responses) > 0).sum(-1)
    return np.stack([(responses > 0).sum(-1), responses.max(-1), n_clusters, panel.n_missing, *extremes])


def _missing_notes(table: Table) -> list[Note]:
    if "reason" not in table.frame:
        return []
    reasons = sorted(table.frame["reason"].value_counts().items(), key=lambda entry: (-entry[1], entry[0]))
    said = listing(
        f"{'left blank' if reason == NO_SCORE else reason} ({count:,})" for reason, count in reasons if count
    )
    remedy = " --map TEXT=NUMBER gives text a score." * bool(unknown_texts(str(reason) for reason, _ in reasons))
    return [Note("missing", f"Why scores are missing: {said}.{remedy}")]
