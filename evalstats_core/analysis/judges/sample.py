"""Draws the responses for people to label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.analysis.judges.options import JudgeOptions, SampleOptions
from evalstats_core.analysis.judges.responses import HUMAN, Responses, read_responses, split_keywords
from evalstats_core.analysis.judges.scorers import likely_judges
from evalstats_core.analysis.judges.sheets import KEYS, key_columns, key_frame
from evalstats_core.describe.judges.sample import describe_sample
from evalstats_core.errors import InputError, counted
from evalstats_core.notes import Note, by_importance
from evalstats_core.options import ReadOptions
from evalstats_core.render.document import Document
from evalstats_core.render.result import Result
from evalstats_core.table.frames.cells import texts
from evalstats_core.table.values import digest


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Sample(Result):
    """`sheet` has a row for each response to label, in random order, and an empty `human` column."""

    sheet: pd.DataFrame
    n_items: int
    options: SampleOptions

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"sheet": self.sheet}

    def facts(self) -> dict[str, Any]:
        return {"seed": self.options.seed, "n_items": self.n_items}

    def document(self, *, full: bool = False) -> Document:
        return describe_sample(self, full=full)


def judge_sample(*sources: Any, **options: Any) -> Sample:
    """Draw random items for people to label, as a sheet that hides the judge's scores and that `labels=` reads back.

    Every model gets the same items, with one epoch of each. A larger draw with the same seed holds the smaller.

    >>> judge_sample(pd.DataFrame({"item": range(100), "judge": 1}), items=20).sheet.shape
    (20, 2)
    """
    own, reading = split_keywords(SampleOptions, options)
    as_judged = JudgeOptions(**vars(ReadOptions.within(own)), judge=own.judge)
    responses = read_responses(sources, as_judged, reading, own.keep, labelled_yet=False)
    rows = responses.rows.iloc[np.flatnonzero(~np.isnan(np.stack(list(responses.judges.values()))).all(0))]
    drawn = _drawn(rows, own)
    varying = [name for name in KEYS if name == "item" or responses.rows[name].nunique() > 1]
    shown = _shown(drawn, responses, as_judged, own.show)
    sheet = drawn[[*varying, *(name for name in own.keep if name not in KEYS)]].astype(object).reset_index(drop=True)
    sizes = rows.groupby("task", observed=True)["item"].nunique()
    notes = [
        Note("all-items", f"{t} has only {counted(n, 'item')}, so all are drawn.")
        for t, n in sizes.items()
        if n < own.items
    ]
    return Sample(
        sheet=sheet.assign(**shown, **{HUMAN: None}),
        n_items=int(sizes.clip(upper=own.items).sum()),
        options=own,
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
