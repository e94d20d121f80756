"""The variance split in words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evalstats_core.analysis.columns import Columns
from evalstats_core.analysis.wording.sections import row_name
from evalstats_core.errors import counted
from evalstats_core.render.document import Block, Cell, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.figures import Figure, Shares
from evalstats_core.render.numbers import decimals_for, number, number_cell, short_names
from evalstats_core.render.result import Result

if TYPE_CHECKING:
    import pandas as pd


MOST_ROWS = 24
PARTS = {"share_cluster": "clusters", "share_item": "items", "share_response": "responses"}

METHODS = (
    "Response variance is the mean over items of the sample variance between an item's responses. Cluster and item "
    "variances are the one-way analysis-of-variance components of item means, less the response variance left in "
    "those means, truncated at zero. Standard errors are cluster-robust (CR2); projections for other numbers of "
    "responses change only their response part."
)


EPOCHS_SHOWN = (1, 2, 4, 8, 16)
KEY = ("model", "baseline", "task", "metric")


def variance_at(epochs: Any, split: Columns | pd.DataFrame) -> Any:
    """The estimate's variance with another number of responses to each item."""
    floor = split["se_floor"] ** 2
    return floor + (split["se"] ** 2 - floor) * split["epochs"] / epochs


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Variance(Result):
    """`components` has a row for each score, and for each paired difference (those have a `baseline`).

    The `var_` columns are the variances of one response. The `share_` columns split the estimate's variance.
    """

    components: pd.DataFrame

    @property
    def projections(self) -> pd.DataFrame:
        """The standard error with other numbers of responses to each item."""
        rows = self.components.dropna(subset="var_response").merge(pd.Series(EPOCHS_SHOWN, name="k"), how="cross")
        return rows[list(KEY)].assign(epochs=rows["k"], se=np.sqrt(variance_at(rows["k"], rows)))

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"components": self.components, "projections": self.projections}

    def document(self, *, full: bool = False) -> Document:
        return describe_variance(self, full=full)

    def figures(self) -> dict[str, Figure]:
        return variance_figures(self)

    def methods(self) -> str:
        return METHODS


def describe_variance(result: Variance, *, full: bool) -> Document:
    rows, names = result.components, short_names(result.components["model"].unique())
    shown = rows if full else rows.head(MOST_ROWS)
    hidden = f"{counted(len(rows) - len(shown), 'more row')}: --full shows all. " * (len(rows) > len(shown))
    blocks: list[Block] = [*_advice(rows, names), _split_grid(shown, names, hidden)]
    if shown["var_response"].notna().any():
        blocks.append(_epochs_grid(result, shown, names))
    return Document("Where the noise comes from", blocks + notes_block(result.notes, full=full))


def variance_figures(result: Variance) -> dict[str, Figure]:
    shown = result.components.dropna(subset="share_item").head(MOST_ROWS)
    names, several = short_names(result.components["model"].unique()), shown["task"].nunique() > 1
    labels = [f"{row.task}: " * several + row_name(row, names) for row in shown.itertuples()]
    shares = shown[list(PARTS)].fillna(0).to_numpy().tolist()
    return {
        "variance": Shares("Where the noise comes from", list(PARTS.values()), list(zip(labels, shares, strict=True)))
    }


def _advice(rows: pd.DataFrame, names: Mapping[str, str]) -> list[Paragraph]:
    """For the noisiest difference or, if there is none, the noisiest score."""
    usable = rows[(rows["se"] > 0) & rows[["var_response", "var_cluster"]].notna().any(axis=1)]
    differences = usable[usable["baseline"].notna()]
    if usable.empty:
        return [Paragraph("The scores do not vary, so there is no noise to split.", "conclusion")]
    row: Any = next((differences if len(differences) else usable).nlargest(1, "se").itertuples())
    decimals = decimals_for([row.se])
    more = "items, in new clusters," if row.n_clusters < row.n_items else "items"
    said = (
        f"The noisiest {'difference' if len(differences) else 'score'} is {row_name(row, names)} on {row.task}. "
        f"Twice the {more} would take its standard error from {number(row.se, decimals)} to "
        f"{number(row.se_double_items, decimals)}."
    )
    if math.isnan(row.var_response):
        lead = (
            "To narrow the intervals, add clusters: they hold much of the noise."
            if row.share_cluster > 0.25
            else "To narrow the intervals, add items."
        )
        return [Paragraph(lead, "conclusion"), Paragraph(f"{said} What epochs would buy is unknown without repeats.")]
    close = row.se - row.se_double_epochs > 0.7 * (row.se - row.se_double_items)
    lead = (
        "More epochs would narrow the intervals nearly as much as more items."
        if close
        else "More items would narrow the intervals more than more epochs."
    )
    said += (
        f" Twice the epochs would take it to {number(row.se_double_epochs, decimals)}, and no number of epochs "
        f"below {number(row.se_floor, decimals)}."
    )
    return [Paragraph(lead, "conclusion"), Paragraph(said)]


def _share(value: float) -> Cell:
    return Cell("-") if math.isnan(value) else Cell(f"{value:.0%}", value)


def _ratio(value: float) -> Cell:
    return Cell("-") if math.isnan(value) else number_cell(value, 2)


def _split_grid(rows: pd.DataFrame, names: Mapping[str, str], hidden: str) -> Grid:
    sections = []
    for (task, metric), own in rows.groupby(["task", "metric"], sort=False):
        decimals = decimals_for(own["se"])
        lines = [_split_row(row, names, decimals) for row in own.itertuples()]
        sections.append(Section(f"{task}: {metric}", lines))
    columns = [Column("", "left"), *map(Column, ("SE", *PARTS.values(), "ICC", "design effect"))]
    caption = (
        f"{hidden}Percentages split the variance of the estimate. ICC is how alike a cluster's items are; "
        "the design effect is how many times as many items that makes you need."
    )
    return Grid("Noise", columns, sections, caption)


def _split_row(row: Any, names: Mapping[str, str], decimals: int) -> Row:
    shares = [_share(getattr(row, part)) for part in PARTS]
    effect = row.design_effect if row.n_clusters < row.n_items else math.nan
    return Row([row_name(row, names), number_cell(row.se, decimals), *shares, _ratio(row.icc), _ratio(effect)])


def _epochs_grid(result: Variance, rows: pd.DataFrame, names: Mapping[str, str]) -> Grid:
    repeated, projections = result.components.dropna(subset="var_response"), result.projections
    epochs = projections["epochs"].unique()
    se = dict(zip(repeated.index, projections["se"].to_numpy().reshape(-1, len(epochs)), strict=True))
    sections = []
    for (task, metric), own in rows.dropna(subset="var_response").groupby(["task", "metric"], sort=False):
        decimals = decimals_for(own["se"])
        records: list[Any] = list(own.itertuples())
        lines = [
            Row([row_name(row, names), *(number_cell(value, decimals) for value in (*se[row.Index], row.se_floor))])
            for row in records
        ]
        sections.append(Section(f"{task}: {metric} (now {own['epochs'].median():.3g} epochs)", lines))
    return Grid("SE by epochs", [Column("", "left"), *(Column(str(k)) for k in epochs), Column("floor")], sections)
