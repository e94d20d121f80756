"""The tables of an agreement document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalstats_core.errors import counted, listing
from evalstats_core.judges.options import AgreementOptions
from evalstats_core.judges.results.agreement_rows import (
    MOST_SECTIONS,
    RANKING_STATISTICS,
    SECTION_KEYS,
    STATISTIC_NAMES,
    best_judges_first,
    by_statistic,
    section_subject,
    sections_of,
)
from evalstats_core.judges.results.titles import clustered, joined
from evalstats_core.render.document import Cell, Column, Grid, Row, Section
from evalstats_core.render.numbers import (
    count_cell,
    decimals_for,
    interval_cell,
    interval_name,
    number_cell,
    p_cell,
    percent,
)

MOST_LEVELS_SHOWN = 11


@dataclass(frozen=True)
class AgreementGrids:
    """Lays out the parts of an `Agreement` that have these names."""

    agreement: pd.DataFrame
    confusion: pd.DataFrame
    options: AgreementOptions
    clusters: Mapping[str, str]

    def grids(self, *, full: bool) -> list[Grid]:
        """Every measure of a lone judge. Several judges or sections go side by side, with the detail only if `full`."""
        each_judge = sections_of(self.agreement, "judge")
        several = len(each_judge) > 1
        grids = []
        if several:
            grids.append(self._side_by_side(full=full))
        if full or not several:
            for rows in each_judge:
                grids.append(self._measures(rows, named=several))
                confusion = self._confusion(rows)
                if confusion:
                    grids.append(confusion)
        return grids

    def _title(self, rows: pd.DataFrame) -> str:
        scale = f"{listing(rows['scale'].unique())} scale"
        return joined(section_subject(rows, self.agreement), scale, clustered(rows["task"].iloc[0], self.clusters))

    def _measures(self, rows: pd.DataFrame, *, named: bool) -> Grid:
        statistics = by_statistic(rows)
        lines = [_measure_row(statistics[name]) for name in STATISTIC_NAMES if name in statistics]
        headings = ("estimate", interval_name(self.options.confidence), "SE", "responses")
        columns = [Column("", "left"), *map(Column, headings)]
        title = self._title(rows)
        if named:
            title = joined(rows["judge"].iloc[0], title)
        return Grid("Agreement", columns, [Section(title, lines)], self._measures_caption(statistics))

    def _measures_caption(self, statistics: Mapping[str, Any]) -> str:
        alpha = self.options.alpha
        sentences = []
        if "bias" in statistics:
            sentences.append(f"p for no bias: {p_cell(statistics['bias'].p, alpha).text}.")
        if "mcnemar" in statistics:
            test = statistics["mcnemar"]
            how = ", flipping whole clusters" if test.n_clusters < test.n_items else ""
            sentences.append(f"McNemar's exact test{how}: {p_cell(test.p, alpha).text}.")
        if "lower_limit" in statistics:
            sentences.append(f"About {percent(self.options.confidence)} of the judge's errors lie between the limits.")
        return " ".join(sentences)

    def _confusion(self, rows: pd.DataFrame) -> Grid | None:
        keys = [*SECTION_KEYS, "judge"]
        wanted = rows[keys].fillna("").iloc[0]
        cells = self.confusion[(self.confusion[keys].fillna("") == wanted).all(axis=1)]
        levels = list(cells["human_label"].unique())
        if not 0 < len(levels) <= MOST_LEVELS_SHOWN:
            return None
        matrix = cells["count"].to_numpy().reshape(len(levels), len(levels))
        lines = [Row([level, *map(count_cell, counts)]) for level, counts in zip(levels, matrix, strict=True)]
        caption = "Rows are the humans' labels, and columns the judge's."
        return Grid("Confusion", [Column("", "left"), *map(Column, levels)], [Section("", lines)], caption)

    def _side_by_side(self, *, full: bool) -> Grid:
        sections = sections_of(self.agreement)
        shown = sections if full else sections[:MOST_SECTIONS]
        extra = [name for name in ("accuracy", "bias") if name in self.agreement["statistic"].to_numpy()]
        headings = ("agreement", interval_name(self.options.confidence), *extra, "responses")
        caption = "The order is no test: judges whose intervals overlap may agree equally well."
        if len(sections) > len(shown):
            caption += f" {counted(len(sections) - len(shown), 'more section')}."
        if not full:
            caption += " --full shows every measure and confusion table."
        columns = [Column("", "left"), *map(Column, headings)]
        return Grid("Judges", columns, [self._judges_section(rows, extra) for rows in shown], caption)

    def _judges_section(self, rows: pd.DataFrame, extra: Sequence[str]) -> Section:
        ranked = best_judges_first(rows)
        lines = [_judge_row(row, by_statistic(rows[rows["judge"] == row.judge]), extra) for row in ranked]
        return Section(f"{self._title(rows)}: {RANKING_STATISTICS[ranked[0].statistic]}", lines)


def _measure_row(row: Any) -> Row:
    decimals = decimals_for([row.ci_high - row.ci_low], [row.estimate])
    signed = row.statistic == "bias"
    estimate = number_cell(row.estimate, decimals, signed=signed)
    interval = interval_cell(row.ci_low, row.ci_high, decimals, signed=signed)
    name = STATISTIC_NAMES[row.statistic]
    return Row([name, estimate, interval, number_cell(row.se, decimals), count_cell(row.n_items)])


def _judge_row(row: Any, statistics: Mapping[str, Any], extra: Sequence[str]) -> Row:
    """The `row` that ranks a judge, then the estimates of its `extra` statistics."""
    cells = [number_cell(row.estimate), interval_cell(row.ci_low, row.ci_high)]
    for name in extra:
        if name in statistics:
            cells.append(number_cell(statistics[name].estimate, signed=name == "bias"))
        else:
            cells.append(Cell("-"))
    return Row([row.judge, *cells, count_cell(row.n_items)])
