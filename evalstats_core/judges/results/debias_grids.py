"""The tables of corrected scores and differences, and the headings that the figures share with them."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import pandas as pd

from evalstats_core.analysis.wording.directions import direction_remarks
from evalstats_core.analysis.wording.sections import by_endpoint
from evalstats_core.analysis.wording.verdicts import TONES
from evalstats_core.errors import counted, listing
from evalstats_core.judges.options import DebiasOptions
from evalstats_core.judges.results.titles import clustered, joined, subject
from evalstats_core.render.document import Cell, Column, Grid, Row, Section
from evalstats_core.render.numbers import count_cell, decimals_for, interval_cell, interval_name, number_cell, p_cell

MOST_DIFFERENCES = 24
MOST_SCORES = 48


@dataclass(frozen=True)
class DebiasGrids:
    """Lays out the parts of a `Debiased` that have these names. `names` are the models' short names."""

    scores: pd.DataFrame
    comparisons: pd.DataFrame
    options: DebiasOptions
    judges: tuple[str, ...]
    humans: tuple[str, ...]
    clusters: Mapping[str, str]
    names: Mapping[str, str]

    def grids(self, *, full: bool) -> list[Grid]:
        grids = [self._score_grid(full=full)]
        if len(self.comparisons) and not self._hides_differences(full=full):
            grids.append(self._difference_grid())
        return grids

    def title(self, rows: pd.DataFrame) -> str:
        row: Any = next(rows.itertuples())
        return joined(subject(row, self.judges), clustered(row.task, self.clusters), *direction_remarks(row))

    def pair_name(self, row: Any) -> str:
        return f"{self.names[row.model]} vs {self.names[row.baseline]}"

    def leading_scores(self) -> list[pd.DataFrame]:
        """The scores of as many endpoints as fit in a short document, and at least of one."""
        endpoints = list(by_endpoint(self.scores))
        n_fitting = sum(n_rows <= MOST_SCORES for n_rows in accumulate(map(len, endpoints)))
        return endpoints[: max(n_fitting, 1)]

    def _hides_differences(self, *, full: bool) -> bool:
        return len(self.comparisons) > MOST_DIFFERENCES and not full

    def _columns(self, *last: str) -> list[Column]:
        headings = ("judge", "humans", "corrected", interval_name(self.options.confidence), *last)
        return [Column("", "left"), *map(Column, headings)]

    def _score_grid(self, *, full: bool) -> Grid:
        sections = []
        for rows in by_endpoint(self.scores) if full else self.leading_scores():
            decimals = decimals_for(rows["ci_high"] - rows["ci_low"], rows["estimate"])
            sections.append(Section(self.title(rows), [self._score_row(row, decimals) for row in rows.itertuples()]))
        caption = (
            f"The columns {_column_name('judge', self.judges, usual='judge')} and "
            f"{_column_name('humans', self.humans, usual='human')} use one source alone. "
            "'Worth' is how many labels would be as precise with no judge."
        )
        n_hidden = len(self.scores) - sum(len(section.rows) for section in sections)
        if n_hidden:
            caption += f" {counted(n_hidden, 'more score')}: --full shows all."
        if self._hides_differences(full=full):
            caption += " --full lists every difference; --baseline MODEL tests against one model, with more power."
        return Grid("Scores", self._columns("items", "labels", "worth"), sections, caption)

    def _score_row(self, row: Any, decimals: int) -> Row:
        counts = map(count_cell, (row.n_items, row.n_labels, row.labels_worth))
        return Row([self.names[row.model], *_estimate_cells(row, decimals, signed=False), *counts])

    def _difference_grid(self) -> Grid:
        sections = []
        for rows in by_endpoint(self.comparisons):
            decimals = decimals_for(rows["ci_high"] - rows["ci_low"], rows["estimate"])
            lines = [self._difference_row(row, decimals) for row in rows.itertuples()]
            sections.append(Section(self.title(rows), lines))
        caption = (
            "Intervals are for each row alone; verdicts come from the adjusted p. Inconclusive does not mean equal."
        )
        return Grid("Differences", [*self._columns("adj. p"), Column("verdict", "left")], sections, caption)

    def _difference_row(self, row: Any, decimals: int) -> Row:
        p = p_cell(row.p_adjusted, self.options.alpha)
        verdict = Cell(row.verdict, tone=TONES.get(row.verdict, "good"))
        return Row([self.pair_name(row), *_estimate_cells(row, decimals, signed=True), p, verdict])


def _column_name(heading: str, scorers: tuple[str, ...], usual: str) -> str:
    """A column's heading, with the scorers behind it unless that is just the `usual` one."""
    if scorers == (usual,):
        return f"'{heading}'"
    return f"'{heading}' ({listing(scorers, 2)})"


def _estimate_cells(row: Any, decimals: int, *, signed: bool) -> list[Cell]:
    estimates = (row.judge_estimate, row.human_estimate, row.estimate)
    cells = [number_cell(estimate, decimals, signed=signed) for estimate in estimates]
    return [*cells, interval_cell(row.ci_low, row.ci_high, decimals, signed=signed)]
