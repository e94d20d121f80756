"""Corrected scores as a document, figures and a methods paragraph."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import pandas as pd

from evalstats_core.analysis.better import has_direction, say_direction
from evalstats_core.analysis.wording.directions import direction_remarks, wording_of
from evalstats_core.analysis.wording.sections import by_endpoint
from evalstats_core.analysis.wording.verdicts import TONES, winners_and_losers
from evalstats_core.errors import counted, listing
from evalstats_core.judges.options import DebiasOptions
from evalstats_core.judges.results.titles import clustered, subject
from evalstats_core.options import ADJUSTMENTS
from evalstats_core.render import numbers
from evalstats_core.render.document import (
    Block,
    Cell,
    Column,
    Document,
    Grid,
    Paragraph,
    Row,
    Section,
    notes_block,
)
from evalstats_core.render.figures import Facet, Figure, Forest, Point
from evalstats_core.render.numbers import interval_cell, number, number_cell, percent
from evalstats_core.render.result import Result

MOST_ROWS = 24
_SOURCES = {"judge_": "judge only", "human_": "humans only", "": "corrected"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Debiased(Result):
    """`scores` and `comparisons` are corrected. Their `judge_` and `human_` columns use one source alone."""

    scores: pd.DataFrame
    comparisons: pd.DataFrame
    options: DebiasOptions
    judges: tuple[str, ...]
    humans: tuple[str, ...]
    clusters: dict[str, str]
    labels_look_random: bool

    def lists(self) -> dict[str, pd.DataFrame]:
        return {"scores": self.scores, "comparisons": self.comparisons}

    def facts(self) -> dict[str, Any]:
        size, options = int(self.comparisons["p"].notna().sum()), self.options
        return {
            "family": {"size": size, "adjust": options.adjust, "alpha": options.alpha},
            "confidence": options.confidence,
            **{name: getattr(self, name) for name in ("judges", "humans", "clusters", "labels_look_random")},
        }

    def document(self, *, full: bool = False) -> Document:
        return describe_debias(self, full=full)

    def figures(self) -> dict[str, Figure]:
        return debias_figures(self)

    def methods(self) -> str:
        return debias_methods(self)


def describe_debias(result: Debiased, *, full: bool) -> Document:
    names = numbers.short_names(result.scores["model"].unique())
    said = [_finding(result, names), " ".join([*_winners(result, names), _worth(result)])]
    if not result.labels_look_random:
        said = ["The labelled items do not look random, so these figures may be biased: see the notes.", " ".join(said)]
    blocks: list[Block] = [Paragraph(said[0], "conclusion"), Paragraph(said[1]), _score_grid(result, names, full=full)]
    if 0 < len(result.comparisons) <= MOST_ROWS or (full and len(result.comparisons)):
        blocks.append(_difference_grid(result, names))
    return Document("Judged scores, corrected by human labels", [*blocks, *notes_block(result.notes, full=full)])


def debias_figures(result: Debiased) -> dict[str, Figure]:
    names, level = numbers.short_names(result.scores["model"].unique()), _level(result)

    def scores(rows: pd.DataFrame) -> list[Point]:
        sources = _SOURCES if len(rows) <= MOST_ROWS // 3 else {"": ""}
        return [
            Point(": ".join(filter(None, [names[row.model] * (len(names) > 1), source])), *_figures(row, prefix))
            for row in _each(rows)
            for prefix, source in sources.items()
            if not pd.isna(getattr(row, f"{prefix}estimate"))
        ]

    def differences(rows: pd.DataFrame) -> list[Point]:
        return [
            Point(_pair(row, names), *_figures(row, ""), TONES.get(row.verdict, "good"), row.verdict)
            for row in _each(rows)
        ]

    facets = [Facet(_title(rows, result), scores(rows)) for rows in _leading(result.scores)]
    figures: dict[str, Figure] = {"scores": Forest("Corrected scores", f"score, with its {level}", facets)}
    if len(tested := result.comparisons.dropna(subset="estimate").head(2 * MOST_ROWS)):
        facets = [Facet(_title(rows, result), differences(rows), 0.0) for rows in by_endpoint(tested)]
        figures["differences"] = Forest("Corrected differences", f"difference, with its {level}", facets)
    return figures


def debias_methods(result: Debiased) -> str:
    method = result.options.method
    errors = (
        "Intervals are normal and take items as independent, as in ppi-python."
        if method == "ppi-python"
        else f"Standard errors are cluster-robust ({'CR1' if method == 'cr1' else 'CR2'}), and intervals use Student's "
        f"t{', widened for two unseen errors of the judge' * (method == 'auto')}."
    )
    tests = f" Differences are paired, with {ADJUSTMENTS[result.options.adjust]} correction." * bool(
        len(result.comparisons)
    )
    return (
        f"The scores of the judge ({listing(result.judges)}) were corrected for each model by prediction-powered "
        f"inference (PPI++; Angelopoulos, Duchi and Zrnic, 2023), with "
        f" {counted(result.scores['n_labels'].sum(), 'labelled item')} in all. {errors}{tests}"
    )


def _each(rows: pd.DataFrame) -> list[Any]:
    return list(rows.itertuples())


def _level(result: Debiased) -> str:
    return f"{percent(result.options.confidence)} interval"


def _figures(row: Any, prefix: str) -> tuple[float, float, float]:
    return getattr(row, f"{prefix}estimate"), getattr(row, f"{prefix}ci_low"), getattr(row, f"{prefix}ci_high")


def _pair(row: Any, names: Mapping[str, str]) -> str:
    return f"{names[row.model]} vs {names[row.baseline]}"


def _leading(rows: pd.DataFrame) -> list[pd.DataFrame]:
    parts = list(by_endpoint(rows))
    return parts[: max(sum(n_rows <= 2 * MOST_ROWS for n_rows in accumulate(map(len, parts))), 1)]


def _title(rows: pd.DataFrame, result: Debiased) -> str:
    row = _each(rows.head(1))[0]
    remarks = clustered(row.task, result.clusters) + direction_remarks(row)
    return ", ".join(filter(None, [subject(row, result.judges), *remarks]))


def _finding(result: Debiased, names: Mapping[str, str]) -> str:
    if total := len(result.comparisons):
        n_decided, adjust = int((result.comparisons["verdict"] != "inconclusive").sum()), result.options.adjust
        if total == 1:
            return f"Corrected by the labels, the difference {'holds' if n_decided else 'is inconclusive'}."
        how = f"{'with' if adjust == 'none' else 'after'} {ADJUSTMENTS[adjust]} correction for their number"
        return f"{n_decided:,} of {total:,} corrected differences hold{'s' * (n_decided == 1)}, {how}."
    row = _each(result.scores.dropna(subset="estimate"))[0]
    decimals = numbers.decimals_for([row.ci_high - row.ci_low], [row.estimate])
    value, low, high, judged = (number(one, decimals) for one in (*_figures(row, ""), row.judge_estimate))
    where, interval = subject(row, result.judges), f" ({_level(result)} {low} to {high})" * (not pd.isna(row.ci_low))
    whose = f" of {names[row.model]}" * (len(names) > 1) + f" on {where}" * bool(where)
    return f"The corrected score{whose} is {value}{interval}; the judge alone says {judged}."


def _winners(result: Debiased, names: Mapping[str, str]) -> list[str]:
    if not 0 < len(decided := winners_and_losers(result.comparisons)) <= 3:
        return []
    sentences = []
    for row in _each(decided):
        where = subject(row, result.judges)
        place = f" on {where}" if where else ""
        sentences.append(f"{names[row.winner]} {wording_of(row).beats} {names[row.loser]}{place}.")
    if not has_direction(decided).all():
        sentences.append(say_direction(decided["metric"][~has_direction(decided)]))
    return sentences


def _worth(result: Debiased) -> str:
    known = result.scores.dropna(subset="labels_worth")
    n_labels, worth = int(known["n_labels"].sum()), known["labels_worth"].sum()
    if worth < 1.05 * n_labels:
        return f"The judge adds little here: your {counted(n_labels, 'label')} do about as well alone."
    return f"With the judge, your {counted(n_labels, 'label')} carry the precision of {worth:,.0f}." * bool(n_labels)


def _three_ways(row: Any, decimals: int, *, signed: bool) -> list[Cell]:
    cells = [number_cell(getattr(row, f"{prefix}estimate"), decimals, signed=signed) for prefix in _SOURCES]
    return [*cells, interval_cell(row.ci_low, row.ci_high, decimals, signed=signed)]


def _columns(result: Debiased, *last: str) -> list[Column]:
    return [Column("", "left"), *map(Column, ("judge", "humans", "corrected", _level(result), *last))]


def _score_grid(result: Debiased, names: Mapping[str, str], *, full: bool) -> Grid:
    sections = []
    for own in by_endpoint(result.scores) if full else _leading(result.scores):
        decimals = numbers.decimals_for(own["ci_high"] - own["ci_low"], own["estimate"])
        rows = [
            Row(
                [
                    names[r.model],
                    *_three_ways(r, decimals, signed=False),
                    *map(numbers.count_cell, (r.n_items, r.n_labels, r.labels_worth)),
                ]
            )
            for r in _each(own)
        ]
        sections.append(Section(_title(own, result), rows))
    hidden = len(result.scores) - sum(len(section.rows) for section in sections)
    sources = [
        f"'{title}'" + f" ({listing(own, 2)})" * (own != (usual,))
        for title, usual, own in (("judge", "judge", result.judges), ("humans", "human", result.humans))
    ]
    caption = f"The columns {listing(sources)} use one source alone. 'Worth' is how many labels would be as precise "
    caption += "with no judge."
    caption += f" {counted(hidden, 'more score')}: --full shows all." * bool(hidden)
    many = len(result.comparisons) > MOST_ROWS and not full
    caption += " --full lists every difference; --baseline MODEL tests against one model, with more power." * many
    return Grid("Scores", _columns(result, "items", "labels", "worth"), sections, caption)


def _difference_grid(result: Debiased, names: Mapping[str, str]) -> Grid:
    sections = []
    for own in by_endpoint(result.comparisons):
        decimals, rows = numbers.decimals_for(own["ci_high"] - own["ci_low"], own["estimate"]), []
        for row in _each(own):
            test = [
                numbers.p_cell(row.p_adjusted, result.options.alpha),
                Cell(row.verdict, tone=TONES.get(row.verdict, "good")),
            ]
            rows.append(Row([_pair(row, names), *_three_ways(row, decimals, signed=True), *test]))
        sections.append(Section(_title(own, result), rows))
    caption = "Intervals are for each row alone; verdicts come from the adjusted p. Inconclusive does not mean equal."
    return Grid("Differences", [*_columns(result, "adj. p"), Column("verdict", "left")], sections, caption)
