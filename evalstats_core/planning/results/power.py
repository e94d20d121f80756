"""A plan in words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalstats_core.errors import counted
from evalstats_core.planning.options import PowerOptions
from evalstats_core.render.document import Block, Cell, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.figures import Curves, Figure, Series
from evalstats_core.render.numbers import count_cell, decimals_for, number_cell, percent, short_names
from evalstats_core.render.result import Result

MOST_ROWS = 24


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Power(Result):
    """`plans` has a row for each comparison. `n_items`, `mde` and `power` are those of the hardest one."""

    plans: pd.DataFrame
    solved_for: str
    hardest: int
    curve: pd.DataFrame  # power by number of items, for the hardest comparison
    options: PowerOptions
    family_size: int

    @property
    def n_items(self) -> int:
        return int(self.plans["n_items"].iloc[self.hardest])

    @property
    def mde(self) -> float:
        return float(self.plans["mde"].iloc[self.hardest])

    @property
    def power(self) -> float:
        return float(self.plans["power"].iloc[self.hardest])

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"plans": self.plans}

    def facts(self) -> dict[str, Any]:
        family = {"size": self.family_size, "alpha": self.options.alpha}
        return {"family": family} | {name: getattr(self, name) for name in ("solved_for", "n_items", "mde", "power")}

    def document(self, *, full: bool = False) -> Document:
        return describe_power(self, full=full)

    def figures(self) -> dict[str, Figure]:
        return power_figures(self)

    def methods(self) -> str:
        return power_methods(self)


def describe_power(result: Power, *, full: bool) -> Document:
    row: Any = next(result.plans.iloc[[result.hardest]].itertuples())
    blocks: list[Block] = [Paragraph(_answer(row, result.solved_for), "conclusion"), Paragraph(_terms(result, row))]
    if result.sources or row.model is not None:
        blocks.append(_grid(result, full=full))
    return Document("Power", blocks + notes_block(result.notes, full=full))


def power_figures(result: Power) -> dict[str, Figure]:
    series = Series(f"difference {result.mde:.3g}", result.curve["n_items"].tolist(), result.curve["power"].tolist())
    title = f"Chance of detecting a difference of {result.mde:.3g}"
    return {"power": Curves(title, "items", "power", [series], (result.n_items, result.power))}


def power_methods(result: Power) -> str:
    pilot = result.plans["model"].notna().any()
    basis = "the cluster-robust variance of a pilot run" if pilot else "assumed variances"
    if (result.plans["method"] == "textbook").all():
        return f"The plan uses {basis} and the normal approximation (Miller, 2024). {_test(result)}"
    return f"The plan uses {basis}, with the degrees of freedom and small-sample terms of the test. {_test(result)}"


def _answer(row: Any, solved_for: str) -> str:
    items = counted(row.n_items, "item") + f" in {row.n_clusters:,} clusters" * (row.n_clusters < row.n_items)
    chance = "over 99%" if row.power > 0.995 else f"{row.power:.0%}" if solved_for == "power" else percent(row.power)
    if solved_for == "n_items":
        return f"You need {items} to detect a difference of {row.mde:g}, {chance} of the time."
    if solved_for == "mde":
        return f"{items} can detect a difference of {row.mde:#.3g}, {chance} of the time."
    return f"{items} detect a difference of {row.mde:g} {chance} of the time."


def _terms(result: Power, row: Any) -> str:
    said = [_test(result)]
    if len(result.plans) > 1:
        names = short_names({*result.plans["model"], *result.plans["baseline"]})
        said.insert(
            0, f"That is for the hardest comparison: {names[row.model]} vs {names[row.baseline]} on {row.task}."
        )
    if row.n_clusters < row.n_items:
        said.append("Add whole clusters: more items in the same ones buy less.")
    return " ".join(said)


def _test(result: Power) -> str:
    options = result.options
    kind = f"{'one' if options.one_sided else 'two'}-sided and {'unpaired' if options.unpaired else 'paired'}"
    family = f", shared among {result.family_size:,} comparisons" * (result.family_size > 1)
    each = " Each model needs that many items of its own." * options.unpaired
    return f"The test is {kind}, at alpha = {options.alpha:.3g}{family}.{each}"


def _grid(result: Power, *, full: bool) -> Grid:
    plans, names = result.plans, short_names({*result.plans["model"], *result.plans["baseline"]})
    shown = plans if full else plans.head(MOST_ROWS)
    decimals = decimals_for(shown["mde"], shown["mde"])
    sections = [
        Section(
            f"{task}: {metric}",
            [_row(row, f"{names[str(row.model)]} vs {names[str(row.baseline)]}", decimals) for row in own.itertuples()],
        )
        for (task, metric), own in shown.groupby(["task", "metric"], sort=False)
    ]
    caption = f"{counted(len(plans) - len(shown), 'more row')}: --full shows all." * (len(plans) > len(shown))
    return Grid(
        "Plans", [Column("", "left"), *map(Column, ("items", "clusters", "difference", "power"))], sections, caption
    )


def _row(row: Any, name: str, decimals: int) -> Row:
    clusters = count_cell(row.n_clusters) if row.n_clusters < row.n_items else Cell("-")
    return Row(
        [name, count_cell(row.n_items), clusters, number_cell(row.mde, decimals), Cell(f"{row.power:.0%}", row.power)]
    )
