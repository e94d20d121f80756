"""A label budget as a document, a figure and a methods paragraph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.errors import counted
from evalstats_core.judges.options import BudgetOptions
from evalstats_core.judges.results.titles import subject
from evalstats_core.render.document import Block, Cell, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.figures import Curves, Figure, Series
from evalstats_core.render.numbers import count_cell, number_cell, percent, short_names
from evalstats_core.render.result import Result
from evalstats_core.stats.label_budget import LabelDesign
from evalstats_core.stats.prediction_powered import TRUSTED_FROM

MOST_ROWS = 12


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Budget(Result):
    """`budget` has a row for each model or pair. `labels` is for each model, and null where no number will do."""

    budget: pd.DataFrame
    options: BudgetOptions
    curves: tuple[LabelDesign, LabelDesign]  # of the costliest row, with the judge and without

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"budget": self.budget}

    def facts(self) -> dict[str, Any]:
        names = ("mde", "power", "confidence") if self.options.mde else ("se",)
        return {"target": {name: getattr(self.options, name) for name in names}}

    def document(self, *, full: bool = False) -> Document:
        return describe_budget(self, full=full)

    def figures(self) -> dict[str, Figure]:
        return budget_figures(self)

    def methods(self) -> str:
        return budget_methods(self)


def describe_budget(result: Budget, *, full: bool) -> Document:
    row: Any = next(result.budget.itertuples())
    blocks: list[Block] = [Paragraph(_answer(result, row), "conclusion"), Paragraph(" ".join(_reasons(result, row)))]
    blocks += [_grid(result, full=full)] if len(result.budget) > 1 else []
    return Document("Label budget", [*blocks, *notes_block(result.notes, full=full)])


def budget_figures(result: Budget) -> dict[str, Figure]:
    row: Any = next(result.budget.itertuples())
    reachable = not pd.isna(row.labels)
    most = min(3 * row.labels, row.n_items) if reachable else row.n_items
    labels = np.unique(np.geomspace(max(most / 20, 1), most, 60).round())
    names = ("with the judge", "labels alone")
    series = [
        Series(name, labels.tolist(), one.se(labels).tolist()) for name, one in zip(names, result.curves, strict=True)
    ]
    marked = (float(row.labels), row.se) if reachable else None
    return {"budget": Curves("What labels buy", "human labels", "standard error", series, marked)}


def budget_methods(result: Budget) -> str:
    source = "a pilot" if result.budget["n_pilot_labels"].any() else "assumptions"
    return (
        f"The number of human labels was planned {_target(result)} with a prediction-powered (PPI++) estimate, for "
        f"labels drawn at random from the judged items. The labels' spread, their correlation with the judge and the "
        f"effect of clusters came from {source}."
    )


def _target(result: Budget) -> str:
    options = result.options
    if options.mde:
        return f"to detect a difference of {options.mde:g} with {percent(options.power)} power"
    return f"for a standard error of {options.se:g}"


def _answer(result: Budget, row: Any) -> str:
    if pd.isna(row.labels):
        return f"No number of labels on these {row.n_items:,} items is enough {_target(result)}."
    each = " for each model" * (result.budget["model"].nunique() > 1 or isinstance(row.baseline, str))
    each += " and row below" * (len(result.budget[["task", "metric"]].drop_duplicates()) > 1 and not each)
    return f"Label {row.labels:,} of the {row.n_items:,} items{each} {_target(result)}."


def _reasons(result: Budget, row: Any) -> list[str]:
    said = ["That is for the costliest row below."] * (len(result.budget) > 1)
    if pd.isna(row.labels):
        said.append(
            f"Labelling all of them gives a standard error of {row.best_se:.3g}, and the target needs "
            f"{row.target_se:.3g}. Judge more items: --items N plans for that."
        )
    elif row.labels == TRUSTED_FROM:
        said.append(f"Fewer might do, but intervals are to be trusted from {TRUSTED_FROM} labels up.")
    elif not pd.isna(row.labels_without_judge):
        saving = 1 - row.labels / row.labels_without_judge
        said.append(f"Without the judge it would take {row.labels_without_judge:,}, so the judge saves {saving:.0%}.")
    source = f"The pilot's {counted(row.n_pilot_labels, 'label')} give" if row.n_pilot_labels else "This assumes"
    of = "differences between labels" if isinstance(row.baseline, str) else "labels"
    said.append(
        f"{source} a standard deviation of {row.sd:.3g} for {of}, "
        f"and a correlation of {row.correlation:.2f} with the judge."
    )
    if result.options.mde and isinstance(row.baseline, str):
        said.append("Each comparison is planned as if it were the only one.")
    elif result.options.mde:
        said.append("The difference is from a fixed value.")
        said += ["For two models, give --sd and --correlation of the items' differences."] * (not row.n_pilot_labels)
    return said


def _grid(result: Budget, *, full: bool) -> Grid:
    shown = result.budget if full else result.budget.head(MOST_ROWS)
    names = short_names(pd.concat([shown["model"], shown["baseline"]]).dropna().unique())
    several = len(result.budget[["task", "metric"]].drop_duplicates()) > 1
    columns = [Column("", "left"), *map(Column, ("labels", "with no judge", "correlation", "best SE"))]
    hidden = len(result.budget) - len(shown)
    caption = "Best SE is with every item labelled." + f" {counted(hidden, 'more row')}: --full shows all." * bool(
        hidden
    )
    return Grid("Labels", columns, [Section("", [_row(row, names, several) for row in shown.itertuples()])], caption)


def _row(row: Any, names: Mapping[str, str], with_subject: bool) -> Row:
    who = " vs ".join(names[name] for name in (row.model, row.baseline) if isinstance(name, str))
    counts = [Cell("too few items") if pd.isna(n) else count_cell(n) for n in (row.labels, row.labels_without_judge)]
    where = f" ({subject(row)})" * with_subject
    return Row([who + where, *counts, number_cell(row.correlation, 2), number_cell(row.best_se, 4)])
