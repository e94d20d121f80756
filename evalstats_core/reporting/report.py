"""The main verbs: scores, comparisons, and the report that holds both."""

from collections.abc import Sequence
from dataclasses import replace
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from evalstats_core.analysis.findings import analyse
from evalstats_core.errors import InputError, listing, suggestion
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import by_importance
from evalstats_core.options import CompareOptions, ScoreOptions
from evalstats_core.registry import registry
from evalstats_core.render.document import Block
from evalstats_core.reporting.results.report import Report
from evalstats_core.stats.arrays import Floats
from evalstats_core.stats.multiplicity import METHODS, adjust_p
from evalstats_core.table.model import Table


@verb
def report(inputs: Inputs, options: CompareOptions) -> Report:
    """Score every model, compare them in pairs, and correct for the number of comparisons.

    Sources are those of `load`. The options are the command line's, as keywords (see `CompareOptions`).
    docs/methods.md gives the formulas and their sources.

    >>> result = report({"old": [0, 1, 0, 0] * 10, "new": [1, 1, 1, 0] * 10})
    >>> result.scores["estimate"].tolist(), result.family.n_decided
    ([0.75, 0.25], 1)
    """
    return _with_sections(_reported(inputs.load(options), options))


@verb
def score(inputs: Inputs, options: ScoreOptions) -> Report:
    """Each model's scores, with cluster-robust standard errors and intervals.

    >>> score([1] * 50).to_frame()["ci_low"].round(3).item()
    0.929
    """
    table = inputs.load(options)
    return _reported(table, CompareOptions.within(options), shows=("scores",))


@verb
def compare(inputs: Inputs, options: CompareOptions) -> Report:
    """Differences between models on the items that they share, as one corrected family."""
    result = _reported(inputs.load(options), options, shows=("comparisons",))
    if result.comparisons.empty:
        causes = [note.message for note in result.notes if note.code in ("not-compared", "not-reproduced")]
        raise InputError(
            causes[0] if causes else f"No two models ran the same task. The models are {listing(result.models)}."
        )
    return result


@overload
def adjust(tests: Report, method: str = ..., *, family_size: int | None = ...) -> Report: ...
@overload
def adjust(tests: ArrayLike, method: str = ..., *, family_size: int | None = ...) -> Floats: ...
def adjust(tests: Report | ArrayLike, method: str = "holm", *, family_size: int | None = None) -> Report | Floats:
    """Correct p-values, or a report's comparisons, by holm, hochberg, hommel, bonferroni, bh, by or none.

    `family_size` counts hypotheses that were declared but have no p-value. The values equal R's `p.adjust`.

    >>> adjust([0.01, 0.04, 0.03]).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    if isinstance(tests, Report):
        if family_size is not None:
            raise InputError("A report is its own family. To declare a larger one, adjust report.comparisons['p'].")
        again = _reported(tests.table, replace(tests.options, adjust=method), tests.shows)
        return _with_sections(again) if tests.sections else again
    if method.lower() not in METHODS:
        raise InputError(f"There is no adjustment {method!r} for plain p-values. {suggestion(method, METHODS)}")
    p = np.asarray(tests, dtype=float)
    if p.ndim != 1 or ((p < 0) | (p > 1)).any() or (family_size or len(p)) < np.count_nonzero(~np.isnan(p)):
        raise InputError("Give a flat list of p-values from 0 to 1, and a family_size no smaller than their number.")
    return adjust_p(p, method.lower(), family_size)


def _reported(table: Table, options: CompareOptions, shows: Sequence[str] = ("scores", "comparisons")) -> Report:
    return Report(**vars(analyse(table, options, shows)))


def _with_sections(result: Report) -> Report:
    sections, notes = list[Block](), list(result.notes)
    for plugin in registry().implementations("evalstats_report_section", report=result, table=result.table):
        try:
            sections += list(plugin.call() or ())
        except Exception as error:
            notes.append(plugin.failure(error))
    return replace(result, sections=tuple(sections), notes=by_importance(notes))
