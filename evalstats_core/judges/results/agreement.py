"""A judge's agreement with the humans as a document, figures and a methods paragraph."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalstats_core.errors import counted, listing
from evalstats_core.judges.options import AgreementOptions
from evalstats_core.judges.results.titles import clustered, subject
from evalstats_core.render.document import Block, Cell, Column, Document, Grid, Paragraph, Row, Section, notes_block
from evalstats_core.render.figures import Facet, Figure, Forest, Point, Scatter, Series
from evalstats_core.render.numbers import count_cell, decimals_for, interval_cell, number, number_cell, p_cell, percent
from evalstats_core.render.result import Result

WHERE = ["task", "metric", "slice"]
MOST_SECTIONS = 8
MOST_LEVELS_SHOWN = 11

NAMES = {
    "accuracy": "accuracy (the same label)",
    "sensitivity": "sensitivity (passes found)",
    "specificity": "specificity (fails found)",
    "kappa": "Cohen's kappa",
    "kappa_linear": "kappa, linear weights",
    "kappa_quadratic": "kappa, quadratic weights",
    "pearson": "Pearson's correlation",
    "spearman": "Spearman's correlation",
    "judge_mean": "judge's mean",
    "human_mean": "humans' mean",
    "bias": "bias (judge - humans)",
    "lower_limit": "lower limit of agreement",
    "upper_limit": "upper limit of agreement",
}
# The first that all judges have ranks them.
LEADING = {"kappa_quadratic": "weighted kappa", "kappa": "kappa", "pearson": "correlation"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Agreement(Result):
    """`agreement` has a row for each judge and statistic, and `confusion` one for each pair of labels.

    `pairs` holds the two scores of every response that has both.
    """

    agreement: pd.DataFrame
    confusion: pd.DataFrame
    pairs: pd.DataFrame
    options: AgreementOptions
    humans: tuple[str, ...]
    clusters: dict[str, str]

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"agreement": self.agreement, "confusion": self.confusion}

    def facts(self) -> dict[str, Any]:
        return {"confidence": self.options.confidence, "humans": self.humans, "clusters": self.clusters}

    def document(self, *, full: bool = False) -> Document:
        return describe_agreement(self, full=full)

    def figures(self) -> dict[str, Figure]:
        return agreement_figures(self)

    def methods(self) -> str:
        return agreement_methods(self)


def describe_agreement(result: Agreement, *, full: bool) -> Document:
    parts = _parts(result.agreement)
    first, *rest = _conclusion(parts[0], result)
    blocks: list[Block] = [Paragraph(first, "conclusion"), *map(Paragraph, rest)]
    if len(each := _parts(result.agreement, "judge")) > 1:
        blocks.append(_side_by_side(parts, result, full=full))
    for rows in each if full or len(each) == 1 else []:
        blocks += [_measure_grid(rows, result, named=len(each) > 1), *_confusion_grid(rows, result)]
    return Document("Judge agreement", [*blocks, *notes_block(result.notes, full=full)])


def agreement_figures(result: Agreement) -> dict[str, Figure]:
    parts, facets = _parts(result.agreement)[:MOST_SECTIONS], []
    for rows in parts:
        ranked = _ranked(rows)
        points = [
            Point(row.judge, row.estimate, row.ci_low, row.ci_high) for row in ranked if not pd.isna(row.estimate)
        ]
        facets.append(Facet(", ".join(filter(None, [_subject(rows, result), LEADING[ranked[0].statistic]])), points))
    pairs = _parts(result.pairs)[0]
    series = [
        Series(str(j), own["human_score"].tolist(), own["judge_score"].tolist()) for j, own in pairs.groupby("judge")
    ]
    title = ": ".join(filter(None, ["Judge against humans", _subject(parts[0], result)]))
    forest = Forest("Agreement with the humans", f"agreement, with its {_level(result)}", facets)
    scatter = Scatter(title, "human label", "judge's score", series)
    if parts[0]["scale"].iloc[0] == "nominal":
        return {"agreement": forest}
    return {"scores": scatter, "agreement": forest} if len(series) == 1 else {"agreement": forest, "scores": scatter}


def agreement_methods(result: Agreement) -> str:
    rates = {"auto": "Clopper-Pearson intervals on", "wilson": "Wilson intervals on"}.get(result.options.method)
    errors = "CR1" if result.options.method == "cr1" else "CR2; Bell and McCaffrey, 2002"
    return (
        f"Judges were compared with the human labels ({listing(result.humans)}) on the responses that have both. "
        f"Standard errors are cluster-robust ({errors}), with all responses to an item in one cluster. Rates and "
        f"kappas (Cohen, 1960) have {f'{rates} an effective sample size' if rates else 't intervals'}, and "
        "correlations have intervals on Fisher's z scale."
    )


def _parts(rows: pd.DataFrame, *also: str) -> list[pd.DataFrame]:
    return [own for _, own in rows.groupby([*WHERE, *also], sort=False, dropna=False)]


def _level(result: Agreement) -> str:
    return f"{percent(result.options.confidence)} interval"


def _subject(rows: pd.DataFrame, result: Agreement) -> str:
    return subject(next(rows.itertuples()), tuple(result.agreement["judge"].unique()))


def _by_statistic(rows: pd.DataFrame) -> dict[str, Any]:
    return {str(row.statistic): row for row in rows.itertuples()}


def _ranked(rows: pd.DataFrame) -> list[Any]:
    """Each judge's row of the leading statistic, best first."""
    counts = rows["statistic"].value_counts()
    name = max(LEADING, key=lambda name: counts.get(name, 0))
    return list(rows[rows["statistic"] == name].sort_values("estimate", ascending=False, kind="stable").itertuples())


def _conclusion(rows: pd.DataFrame, result: Agreement) -> Iterator[str]:
    best, *others = _ranked(rows)
    own, where = _by_statistic(rows[rows["judge"] == best.judge]), _subject(rows, result)
    figure = f"{LEADING[best.statistic]} {number(best.estimate, 2)}"
    figure += f", {_level(result)} {number(best.ci_low, 2)} to {number(best.ci_high, 2)}" * (not pd.isna(best.ci_low))
    who, where = "The judge" if best.judge == "judge" else best.judge, f" on {where}" * bool(where)
    if others:
        yield f"Of {len(others) + 1} judges, {best.judge} agreed most with the humans{where} ({figure})."
    elif "accuracy" in own:
        share, n = own["accuracy"].estimate, counted(best.n_items, "response")
        yield f"{who} gives the humans' label to {share:.1%} of {n}{where} ({figure})."
    else:
        yield f"{who} was set against {counted(best.n_items, 'human label')}{where} ({figure})."
    if (bias := own.get("bias")) and bias.p <= result.options.alpha:
        size = number(abs(bias.estimate), decimals_for([bias.ci_high - bias.ci_low], [bias.estimate]))
        yield (
            f"It scores {size} {'higher' if bias.estimate > 0 else 'lower'} than the humans on average. "
            "'eval-stats judge debias' corrects scores for that."
        )


def _title(rows: pd.DataFrame, result: Agreement, *first: str) -> str:
    row: Any = next(rows.itertuples())
    scale = f"{listing(rows['scale'].unique())} scale"
    return ", ".join(filter(None, [*first, _subject(rows, result), scale, *clustered(row.task, result.clusters)]))


def _measure_grid(rows: pd.DataFrame, result: Agreement, *, named: bool) -> Grid:
    own, shown, alpha = _by_statistic(rows), [], result.options.alpha
    for row in (own[name] for name in NAMES if name in own):
        decimals, signed = decimals_for([row.ci_high - row.ci_low], [row.estimate]), row.statistic == "bias"
        figures = [
            number_cell(row.estimate, decimals, signed=signed),
            interval_cell(row.ci_low, row.ci_high, decimals, signed=signed),
        ]
        shown.append(Row([NAMES[row.statistic], *figures, number_cell(row.se, decimals), count_cell(row.n_items)]))
    said = [f"p for no bias: {p_cell(own['bias'].p, alpha).text}."] if "bias" in own else []
    if test := own.get("mcnemar"):
        name = "McNemar's exact test" + ", flipping whole clusters" * (test.n_clusters < test.n_items)
        said.append(f"{name}: {p_cell(test.p, alpha).text}.")
    if "lower_limit" in own:
        said.append(f"About {percent(result.options.confidence)} of the judge's errors lie between the limits.")
    columns = [Column("", "left"), *map(Column, ("estimate", _level(result), "SE", "responses"))]
    title = _title(rows, result, rows["judge"].iloc[0] * named)
    return Grid("Agreement", columns, [Section(title, shown)], " ".join(said))


def _confusion_grid(rows: pd.DataFrame, result: Agreement) -> list[Grid]:
    keys, cells = [*WHERE, "judge"], result.confusion
    cells = cells[(cells[keys].fillna("") == rows[keys].fillna("").iloc[0]).all(axis=1)]
    if not 0 < len(levels := list(cells["human_label"].unique())) <= MOST_LEVELS_SHOWN:
        return []
    counts = cells["count"].to_numpy().reshape(len(levels), len(levels))
    shown = [Row([level, *map(count_cell, own)]) for level, own in zip(levels, counts, strict=True)]
    caption = "Rows are the humans' labels, and columns the judge's."
    return [Grid("Confusion", [Column("", "left"), *map(Column, levels)], [Section("", shown)], caption)]


def _side_by_side(parts: list[pd.DataFrame], result: Agreement, *, full: bool) -> Grid:
    shown, sections = parts if full else parts[:MOST_SECTIONS], []
    extra = [name for name in ("accuracy", "bias") if name in result.agreement["statistic"].to_numpy()]
    for rows in shown:
        lines, ranked = [], _ranked(rows)
        for row in ranked:
            own = _by_statistic(rows[rows["judge"] == row.judge])
            cells = [number_cell(own[n].estimate, signed=n == "bias") if n in own else Cell("-") for n in extra]
            leading = [number_cell(row.estimate), interval_cell(row.ci_low, row.ci_high)]
            lines.append(Row([row.judge, *leading, *cells, count_cell(row.n_items)]))
        sections.append(Section(f"{_title(rows, result)}: {LEADING[ranked[0].statistic]}", lines))
    columns = [Column("", "left"), *map(Column, ("agreement", _level(result), *extra, "responses"))]
    caption = "The order is no test: judges whose intervals overlap may agree equally well."
    caption += f" {counted(len(parts) - len(shown), 'more section')}." * (len(parts) > len(shown))
    return Grid("Judges", columns, sections, caption + " --full shows every measure and confusion table." * (not full))
