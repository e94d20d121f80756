"""The names of the agreement statistics, and how their rows are grouped and ordered for a reader."""

from typing import Any

import pandas as pd

from evalstats_core.judges.results.titles import subject

SECTION_KEYS = ["task", "metric", "slice"]
MOST_SECTIONS = 8

STATISTIC_NAMES = {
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
RANKING_STATISTICS = {"kappa_quadratic": "weighted kappa", "kappa": "kappa", "pearson": "correlation"}


def sections_of(rows: pd.DataFrame, *more_keys: str) -> list[pd.DataFrame]:
    """The rows of each task, metric and slice."""
    return [section for _, section in rows.groupby([*SECTION_KEYS, *more_keys], sort=False, dropna=False)]


def section_subject(section: pd.DataFrame, all_rows: pd.DataFrame) -> str:
    return subject(next(section.itertuples()), tuple(all_rows["judge"].unique()))


def by_statistic(rows: pd.DataFrame) -> dict[str, Any]:
    """One judge's rows in a section."""
    return {str(row.statistic): row for row in rows.itertuples()}


def best_judges_first(section: pd.DataFrame) -> list[Any]:
    """Each judge's row of the statistic that ranks them."""
    n_judges = section["statistic"].value_counts()
    statistic = max(RANKING_STATISTICS, key=lambda name: n_judges.get(name, 0))
    rows = section[section["statistic"] == statistic]
    return list(rows.sort_values("estimate", ascending=False, kind="stable").itertuples())
