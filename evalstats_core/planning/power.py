"""Plans a comparison: the items that it needs, the difference that it can detect, or its power."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.analysis.columns import Columns, as_frame, select
from evalstats_core.errors import InputError, listing
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.option_set import flag
from evalstats_core.planning.assumptions import SIZE, assumed_delta, assumed_design
from evalstats_core.planning.options import Assumptions, PowerOptions
from evalstats_core.planning.pilot import pilot_design
from evalstats_core.planning.results.power import Power
from evalstats_core.stats.arrays import Floats
from evalstats_core.stats.power import USUAL_POWER, Design, textbook_detectable

# The textbook answer, which anyone can check, stands where our test's power at it is this near the promise.
TEXTBOOK_TOLERANCE = 0.0225

COLUMNS = ("model", "baseline", "task", "metric", "level", "n_items", "n_clusters", "mde", "power", "method")


@dataclass(frozen=True)
class Question:
    delta: float | None
    n_items: Floats | None
    power: float
    tail: float

    @property
    def unknown(self) -> str:
        return "mde" if self.delta is None else "n_items" if self.n_items is None else "power"


@verb
def power(inputs: Inputs, options: PowerOptions, assumptions: Assumptions) -> Power:
    """Give two of `delta`, `n_items` and `power` (0.8), and get the third, from pilot logs or from assumptions.

    In large samples it is n = (z(1 - alpha/2) + z(power))^2 sd^2 / delta^2, as in Miller (2024).

    >>> power(delta=0.03, sd_diff=1 / 3).n_items
    969
    """
    return _planned(inputs, options, assumptions)


def _planned(inputs: Inputs, options: PowerOptions, assumptions: Assumptions) -> Power:
    if not inputs.sources:
        return _from_assumptions(assumptions, options)
    stated = [name for name, value in assumptions.keywords().items() if value is not None]
    if stated:
        raise InputError(f"The pilot already shows its noise and clustering. Drop {listing(map(flag, stated))}.")
    table = inputs.load(options)
    notes: list[Note] = []
    design, rows = pilot_design(table, options, notes)
    family_size, sizes = options.comparisons or len(rows["task"]), rows["n_items"]
    n_items = np.full(len(sizes), float(options.n_items)) if options.n_items else None if options.delta else sizes
    question = _question(options.delta and abs(options.delta), n_items, options, family_size)
    answer = _solve(question, design, sizes, sizes / rows["n_clusters"], textbook=False)
    return _result(rows | answer, question, design, sizes, options, family_size, notes, table.sources)


@verb
def mde(inputs: Inputs, options: PowerOptions, assumptions: Assumptions) -> Power:
    """The smallest true difference that `n_items` can detect. The options are those of `power`.

    >>> round(mde(n_items=500, p_a=0.72, p_b=0.7, correlation=0.7, icc=0.25, cluster_size=8).mde, 4)
    0.073
    """
    if options.delta is not None or not (inputs.sources or options.n_items):
        raise InputError("mde takes n_items, or a pilot, and no delta.")
    return _planned(inputs, options, assumptions)


def _from_assumptions(given: Assumptions, options: PowerOptions) -> Power:
    notes: list[Note] = []
    delta = assumed_delta(given, options, notes)
    n_items, family_size = np.array([float(options.n_items)]) if options.n_items else None, options.comparisons or 1
    question, sizes = _question(delta, n_items, options, family_size), np.array([SIZE])
    design = assumed_design(given, options, delta or _own_mde(given, options, question), notes)
    answer = _solve(question, design, sizes, np.array([given.cluster_size or 1.0]), textbook=True)
    if given.sd_diff is None and np.max(answer["mde"]) >= 1:
        raise InputError(f"With {options.n_items} items, not even a difference from 0 to 1 would be detected.")
    rows = dict.fromkeys(("model", "baseline", "task", "metric", "level")) | answer
    return _result(rows, question, design, sizes, options, family_size, notes, ())


def _own_mde(given: Assumptions, options: PowerOptions, question: Question) -> float:
    """With one pass rate, the other lies the difference away, so the noise depends on the answer."""
    if (given.p_a is None) == (given.p_b is None):
        return 0.0
    delta = 0.0
    for _ in range(40):
        design = assumed_design(given, options, delta, [])
        found = design.detectable(question.tail, question.power, (options.n_items or SIZE) / SIZE).item()
        delta = (delta + found) / 2
    return delta


def _question(delta: float | None, n_items: Floats | None, options: PowerOptions, family_size: int) -> Question:
    """With Holm's correction, a lone true difference has to reach alpha over the family's size."""
    tail = options.alpha / family_size / (1 if options.one_sided else 2)
    return Question(delta, n_items, options.power or USUAL_POWER, tail)


def _solve(question: Question, design: Design, sizes: Floats, cluster_size: Floats, *, textbook: bool) -> Columns:
    if question.n_items is None:
        return _items_needed(question, design, sizes, cluster_size, textbook)
    if (question.n_items < 2 * cluster_size).any():
        raise InputError("That many items make one cluster, and a test needs at least two. Raise --n-items.")
    growth = question.n_items / sizes
    if question.delta is not None:
        reached = design.power(question.delta, question.tail, growth)
        return _answer(question.n_items, cluster_size, question.delta, reached, False)
    plain = textbook_detectable(design.variance / growth, question.tail, question.power)
    use_textbook = textbook & _close_enough(design, plain, growth, question)
    delta = np.where(use_textbook, plain, design.detectable(question.tail, question.power, growth))
    return _answer(question.n_items, cluster_size, delta, question.power, use_textbook)


def _items_needed(question: Question, design: Design, sizes: Floats, cluster_size: Floats, textbook: bool) -> Columns:
    tail, wanted, delta = question.tail, question.power, np.full(len(sizes), question.delta)
    growth = (textbook_detectable(design.variance, tail, wanted) / delta) ** 2
    use_textbook = textbook & _close_enough(design, delta, growth, question)
    needed = np.where(use_textbook, growth, design.growth_needed(delta, tail, wanted)) * sizes
    n_items = np.ceil(np.maximum(np.ceil(needed / cluster_size), 2) * cluster_size - 1e-9)
    # One more cluster can add several points of power, and the answer says so.
    reached = np.clip(np.floor(100 * design.power(delta, tail, n_items / sizes)) / 100, wanted, max(wanted, 0.99))
    return _answer(n_items, cluster_size, delta, np.where(use_textbook, wanted, reached), use_textbook)


def _close_enough(design: Design, delta: Floats, growth: Floats, question: Question) -> Any:
    allowed = TEXTBOOK_TOLERANCE * min(1, (1 - question.power) / (1 - USUAL_POWER))
    return np.abs(design.power(delta, question.tail, np.maximum(growth, 1e-12)) - question.power) < allowed


def _answer(
    n_items: Floats, cluster_size: Floats, delta: Floats | float, power: Floats | float, use_textbook: Any
) -> Columns:
    method = np.where(use_textbook, "textbook", "small-sample").astype(object)
    return {
        "n_items": n_items,
        "n_clusters": np.rint(n_items / cluster_size),
        "mde": delta,
        "power": power,
        "method": method,
    }


def _result(
    rows: Columns,
    question: Question,
    design: Design,
    sizes: Floats,
    options: PowerOptions,
    family_size: int,
    notes: list[Note],
    sources: tuple[str, ...],
) -> Power:
    plans = as_frame([select({name: rows[name] for name in COLUMNS}, np.ones(len(sizes), dtype=bool))], COLUMNS)
    answers = plans[question.unknown].to_numpy()
    hardest = int(answers.argmin() if question.unknown == "power" else answers.argmax())
    one = Design(*(np.broadcast_to(part, sizes.shape)[[hardest]] for part in vars(design).values()))
    n_items = np.linspace(0.05, 2.5, 50) * plans["n_items"].iloc[hardest]
    curve = one.power(plans["mde"].iloc[hardest], question.tail, n_items / sizes[hardest])
    return Power(
        plans=plans,
        solved_for=question.unknown,
        hardest=hardest,
        curve=pd.DataFrame({"n_items": n_items, "power": curve}),
        options=options,
        family_size=family_size,
        notes=by_importance(notes),
        sources=sources,
    )
