"""The ids of the items on which two models differ, so that a reader can go and look."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from evalstats_core.errors import counted
from evalstats_core.render.document import Block, Lists
from evalstats_core.reporting.disagreements import disagreements
from evalstats_core.reporting.wording.outline import Outline
from evalstats_core.table.model import DEFAULT_TASK

MOST_PAIRS = 10
MOST_ENTRIES = 60
MOST_IDS = 100
MOST_IDS_IN_FULL = 5000


def disagreement_blocks(outline: Outline, *, full: bool) -> list[Block]:
    if outline.report.options.unpaired:
        return []
    pairs = outline.report.comparisons[["model", "baseline"]].drop_duplicates()
    pairs = pairs[pairs["baseline"].isin(outline.report.models)]
    entries = _entries(outline, pairs.head(MOST_PAIRS), MOST_IDS_IN_FULL if full else MOST_IDS)
    shown = list(islice(entries, None if full else MOST_ENTRIES))
    caption = "The largest gaps come first."
    if len(pairs) > MOST_PAIRS or next(entries, None):
        caption += " Only the first pairs and tasks are here: --model and --task pick others."
    return [Lists("Items where models disagree", shown, caption)] if shown else []


def _entries(outline: Outline, pairs: pd.DataFrame, most: int) -> Iterator[tuple[str, list[str]]]:
    study = outline.report.study
    for model, baseline in pairs.itertuples(index=False):
        items = disagreements(study, study.model(model), study.model(baseline))
        n_endpoints = len(set(zip(items["task"], items["metric"], strict=True)))
        has_several_metrics = n_endpoints > items["task"].nunique()
        for (task, metric), task_items in items.groupby(["task", "metric"], sort=False):
            heading = f"{outline.names[model]} vs {outline.names[baseline]}"
            if task != DEFAULT_TASK:
                heading += f" on {task}"
            if has_several_metrics:
                heading += f" ({metric})"
            lines = list(_lines(outline, task_items, model, baseline, most))
            yield f"{heading}: {counted(len(task_items), 'item')}", lines


def _lines(outline: Outline, items: pd.DataFrame, model: str, baseline: str, most: int) -> Iterator[str]:
    """For each of the two models, the items on which it is ahead."""
    if items["better"].isna().any():
        verb = "scores higher"
        winners = np.where(items["score"] > items["baseline_score"], model, baseline)
    else:
        verb = "does better"
        winners = items["better"].to_numpy()
    for side in (model, baseline):
        ids = list(items["item"].to_numpy()[winners == side])
        if ids:
            rest = f" and {len(ids) - most:,} more" if len(ids) > most else ""
            yield f"{outline.names[side]} {verb} on {len(ids):,}: {', '.join(ids[:most])}{rest}"
