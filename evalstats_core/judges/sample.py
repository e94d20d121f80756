"""Draws the responses for people to label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, counted
from evalstats_core.judges.options import JudgeOptions, SampleOptions
from evalstats_core.judges.responses import HUMAN, Responses, read_responses
from evalstats_core.judges.results.sample import Sample
from evalstats_core.judges.scorers import likely_judges
from evalstats_core.judges.sheets import KEYS, key_columns, key_frame
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.table.values import digest
from evalstats_core.tabular.cells import texts


@verb
def judge_sample(inputs: Inputs, options: SampleOptions) -> Sample:
    """Draw random items for people to label, as a sheet that hides the judge's scores and that `labels=` reads back.

    Every model gets the same items, with one epoch of each. A larger draw with the same seed holds the smaller.

    >>> judge_sample(pd.DataFrame({"item": range(100), "judge": 1}), items=20).sheet.shape
    (20, 2)
    """
    as_judged = JudgeOptions.within(options)
    responses = read_responses(inputs, as_judged, options.keep, labelled_yet=False)
    rows = responses.rows.iloc[np.flatnonzero(~np.isnan(np.stack(list(responses.judges.values()))).all(0))]
    drawn = _drawn(rows, options)
    varying = [name for name in KEYS if name == "item" or responses.rows[name].nunique() > 1]
    shown = _shown(drawn, responses, as_judged, options.show)
    sheet = (
        drawn[[*varying, *(name for name in options.keep if name not in KEYS)]].astype(object).reset_index(drop=True)
    )
    sizes = rows.groupby("task", observed=True)["item"].nunique()
    notes = [
        Note("all-items", f"{t} has only {counted(n, 'item')}, so all are drawn.")
        for t, n in sizes.items()
        if n < options.items
    ]
    return Sample(
        sheet=sheet.assign(**shown, **{HUMAN: None}),
        n_items=int(sizes.clip(upper=options.items).sum()),
        options=options,
        notes=by_importance([*notes, *(note for note in responses.notes if note.code != "possible-cluster")]),
        sources=responses.sources,
    )


def _lots(rows: pd.DataFrame, names: Sequence[str], seed: int) -> np.ndarray:
    """A random number for each key that depends on nothing else, so that adding a model or a task keeps the draw."""
    codes, keys = pd.factorize(pd.MultiIndex.from_frame(rows[list(names)]))
    return np.array([int(digest(repr((seed, *map(str, key)))), 16) for key in keys], dtype=np.uint64)[codes]


def _drawn(rows: pd.DataFrame, options: SampleOptions) -> pd.DataFrame:
    rows = rows.assign(lot=_lots(rows, ["task", "item"], options.seed))
    rows = rows.assign(turn=rows.groupby("task", observed=True)["lot"].rank(method="dense"))
    rows = rows[rows["turn"] <= options.items]
    rows = rows.assign(lot=_lots(rows, ["task", "item", "model", "epoch"], options.seed))
    return rows.sort_values(["turn", "task", "lot", "metric"]).drop_duplicates(["task", "metric", "model", "item"])


def _shown(drawn: pd.DataFrame, responses: Responses, options: JudgeOptions, names: Sequence[str]) -> dict[str, Any]:
    """Cells of the user's table, whole. The long table keeps only the start of a long text."""
    if not names:
        return {}
    if len(responses.plain) != 1 or "item" not in (keys := key_columns(responses.plain[0], options)):
        raise InputError(
            "--show copies columns of one table that has an item column. For logs, --keep FIELD adds a field."
        )
    table = responses.plain[0]
    columns = [table.named(name) for name in names]
    if verdicts := [name for name in columns if name in responses.judges or likely_judges([name]) or name == HUMAN]:
        raise InputError(f"--show {verdicts[0]} would show a score to the people who label, and sway them. Drop it.")
    own = pd.MultiIndex.from_frame(key_frame(table, keys, responses.rows))
    first = np.flatnonzero(~own.duplicated())
    found = own[first].get_indexer(pd.MultiIndex.from_frame(drawn[list(keys)].astype(str)))
    return {name: np.append(texts(table.frame[name])[first], "")[found] for name in columns}
