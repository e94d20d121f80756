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
        several = len(set(zip(items["task"], items["metric"], strict=True))) > items["task"].nunique()
        for (task, metric), own in items.groupby(["task", "metric"], sort=False):
            where = f" on {task}" * (task != DEFAULT_TASK) + f" ({metric})" * several
            heading = f"{outline.names[model]} vs {outline.names[baseline]}{where}: {counted(len(own), 'item')}"
            ids, winners, verb = own["item"].to_numpy(), own["better"].to_numpy(), "does better"
            if own["better"].isna().any():
                winners, verb = np.where(own["score"] > own["baseline_score"], model, baseline), "scores higher"
            sides = [(outline.names[side], list(ids[winners == side])) for side in (model, baseline)]
            yield heading, [_line(f"{name} {verb}", won, most) for name, won in sides if won]


def _line(subject: str, ids: list[str], most: int) -> str:
    rest = f" and {len(ids) - most:,} more" * (len(ids) > most)
    return f"{subject} on {len(ids):,}: {', '.join(ids[:most])}{rest}"
