"""The gate's decision in words: the answer, the decision table, and what the ledger knows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalstats_core.analysis.wording.verdicts import HOPELESS_GROWTH
from evalstats_core.errors import counted, listing
from evalstats_core.release.wording.explanation import (
    correction_name,
    endpoint_words,
    explain,
    interval_level,
    release_rule,
    row_decimals,
)
from evalstats_core.render.document import (
    Block,
    Cell,
    Column,
    Document,
    Grid,
    Lists,
    Paragraph,
    Row,
    Section,
    Tone,
    notes_block,
)
from evalstats_core.render.figures import Facet, Forest, Point
from evalstats_core.render.numbers import count_cell, interval_cell, number_cell, p_cell, percent, roughly, short_names

if TYPE_CHECKING:
    from evalstats_core.release.decision import Decision

MOST_EARLIER = 3
MOST_EXPLAINED = 40  # more would not fit in a pull request's comment

TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "unsure"}
_OPEN = {
    "no-data": "No data for {}.",
    "too-few-items": "Fewer items than planned for {}.",
    "too-many-missing": "Too many missing scores in {}.",
    "damaged-log": "A log is damaged or incomplete.",
    "grader-changed": "The grader changed for {}.",
    "newer-run": "A newer, smaller run was passed over for {}.",
    "edited-scores": "Scores were edited by hand in {}.",
    "other-items": "The items are not the planned ones for {}.",
    "plan-mismatch": "The logs do not fit the plan for {}.",
    "unplanned-look": "The plan does not allow this look.",
    "promoted": "Fresh items are needed for {}.",
    "missing-scores": "Missing scores could change the verdict on {}.",
    "untestable": "Too few items, clusters or differences to test {}.",
    "trivial": "Clear but trivial: {}.",
    "unclear": "The data do not settle {}.",
}


def describe_decision(decision: Decision, *, full: bool) -> Document:
    title = ": ".join(filter(None, ["Release gate", decision.plan.name]))
    blocks: list[Block] = [Paragraph(_conclusion(decision), "conclusion")]
    blocks += [Paragraph(blocker.message) for blocker in decision.findings.blockers if blocker.id is None]
    if decision.explained:
        return Document(title, [*blocks, *map(Paragraph, explain(decision, decision.explained))])
    blocks.append(_decision_grid(decision))
    blocks += [_missing_grid(decision)] if len(decision.missing) else []
    blocks += [Paragraph(text) for text in (_next_step(decision), *_record(decision, full=full)) if text]
    if full and len(decision.decisions) <= MOST_EXPLAINED:
        blocks.append(Lists("Why", [(name, list(explain(decision, name))) for name in decision.decisions["id"]]))
    return Document(title, blocks + notes_block(decision.notes, full=full))


def _conclusion(decision: Decision) -> str:
    rows, history = decision.decisions, decision.findings.history
    family = rows[rows["role"] == "confirmatory"]
    passed, failed = (family["id"][family["outcome"] == outcome] for outcome in ("pass", "fail"))
    count = f"{len(passed):,} of {len(family):,} confirmatory claims accepted"
    said = [f"{decision.outcome.upper()}. {count} for {_who(family)}."]
    if len(failed):
        said.append(f"The data rule out {listing(failed)}.")
    if decision.outcome == "inconclusive":
        for reason, sentence in _OPEN.items():
            said += [sentence.format(listing(names))] if len(names := family["id"][family["reason"] == reason]) else []
        if len(needy := family[family["items_needed"].notna()]):
            said.append(f"Items still needed: {listing(f'{_more(row)} for {row.id}' for row in needy.itertuples())}.")
    if decision.findings.seen_before:
        said.append("This candidate was gated on these items before the plan took this form, so alpha is not assured.")
    return " ".join(said + ["This is a rerun."] * bool(history.rerun))


def _who(rows: pd.DataFrame) -> str:
    names = short_names({*rows["model"], *rows["baseline"]})
    return " against ".join(listing(sorted({names[n] for n in rows[side]}), 2) for side in ("model", "baseline"))


def _more(row: Any) -> str:
    if row.reason in ("no-data", "too-few-items") or row.items_needed + row.n_items == row.n_planned:
        return f"{row.items_needed:,}"
    return f"about {roughly(row.items_needed)}" if row.items_needed < HOPELESS_GROWTH * row.n_items else "very many"


def _decision_grid(decision: Decision) -> Grid:
    plan, rows = decision.plan, decision.decisions
    names = short_names({*rows["model"], *rows["baseline"]})
    columns = [Column("", "left"), *map(Column, ("n", "effect", f"{interval_level(decision)} interval", "p", "adj. p"))]

    sections = []
    for role, own in rows.groupby("role"):
        pairs = [f"{names[model]} vs {names[baseline]}" for model, baseline in own[["model", "baseline"]].to_numpy()]
        several = len(set(pairs)) > 1
        title = str(role).capitalize() + f": {pairs[0]}" * (not several)
        title += " (not corrected; cannot approve)" * (role == "exploratory")
        shown = [_row(row, decision, pair * several) for row, pair in zip(own.itertuples(), pairs, strict=True)]
        sections.append(Section(title, shown))
    caption = (
        f"Each p tests its row's claim, with {correction_name(plan)} for the family of {len(plan.family):,} at alpha "
        f"{decision.findings.alpha:.3g}. Each interval is for its own row. {release_rule(plan)}"
    )
    caption += " No scores are missing." * bool(decision.missing.empty and rows["n_items"].all())
    return Grid("Decisions", [*columns, Column("action", "left")], sections, caption)


def _row(row: Any, decision: Decision, comparison: str) -> Row:
    decimals, alpha = row_decimals(row), decision.findings.alpha
    cells = [Cell(row.id), count_cell(row.n_items), number_cell(row.estimate, decimals, signed=True)]
    cells += [interval_cell(row.ci_low, row.ci_high, decimals, signed=True), p_cell(row.p, alpha)]
    cells += [p_cell(row.p_adjusted, alpha), Cell(row.action, tone=TONES.get(row.outcome))]
    causes = [blocker.message for blocker in decision.findings.blockers if blocker.id == row.id]
    missing = f"missing {row.n_missing_candidate:,} vs {row.n_missing_baseline:,}"
    facts = [
        endpoint_words(row),
        comparison,
        row.method,
        missing * bool(row.n_missing_candidate + row.n_missing_baseline),
    ]
    return Row(cells, f"{'; '.join([*_reading(row), *causes])} ({', '.join(filter(None, facts))})")


def _reading(row: Any) -> Iterator[str]:
    """The statistical and the practical verdict."""
    if not row.n_items:
        return
    bar = f" {row.margin:g}" if row.margin else f", threshold {row.threshold:g}" * bool(row.threshold)
    if (row.verdict, row.practical) == ("better", "trivial"):
        yield f"clear but trivial{bar}"
    elif (row.reason, row.practical) == ("unclear", "valuable"):
        yield f"valuable but underpowered{bar}"
    else:
        yield row.verdict if row.practical == "gain" else f"{row.verdict}, {row.practical}{bar}"
    if row.reason == "missing-scores":
        yield "missing scores could change it"
    if row.reason == "waiting":
        yield "held back by a claim that is tested before it"


def _missing_grid(decision: Decision) -> Grid:
    why, sections = defaultdict(list), []
    for one in decision.missing.itertuples():
        why[one.id].append(f"{one.role} {one.n:,} ({one.reason})")
    for own in (row for name, row in decision.rows.items() if name in why):
        decimals, alpha = row_decimals(own), decision.findings.alpha
        cells: list[Cell | str] = [own.id]
        for estimate, p in ((own.worst_estimate, own.worst_p_adjusted), (own.best_estimate, own.best_p_adjusted)):
            cells += [number_cell(estimate, decimals, signed=True), p_cell(p, alpha)]
        sections.append(Row(cells, listing(why[own.id], 6)))
    columns = [Column("", "left"), *map(Column, ("worst effect", "adj. p", "best effect", "adj. p"))]
    caption = "A claim must also hold if each score that one model lacks goes against the candidate."
    return Grid("Missing scores", columns, [Section("", sections)], caption)


def _next_step(decision: Decision) -> str:
    reasons, findings = set(decision.decisions["reason"]), decision.findings
    if decision.outcome != "inconclusive" or findings.blockers:
        return ""
    if findings.look < len(decision.plan.looks):
        return f"Go on to look {findings.look + 1}, at {percent(decision.plan.looks[findings.look])} of the items."
    if "missing-scores" in reasons:
        return 'Score the missing items, then gate again with --rerun "REASON".'
    return "That was the plan's last look. To try again, revise the plan and freeze it, and prefer fresh items."


def _record(decision: Decision, *, full: bool) -> Iterator[str]:
    plan, findings, history = decision.plan, decision.findings, decision.findings.history
    last = history.revisions[-1]
    early = sorted({run.model for run in findings.runs if run.predates_freeze})
    timing = {
        True: f"Runs of {listing(early)} predate the freeze.",
        False: "All runs were made after the freeze.",
        None: "The logs do not say whether the runs predate the freeze.",
    }[findings.runs_predate_freeze]
    look = f" This is look {findings.look} of {len(plan.looks)}." * (len(plan.looks) > 1 and findings.look > 0)
    yield f"Plan {last.plan_sha256[:12]}, revision {last.revision}, frozen {last.at[:10]}. {timing}{look}"
    for one in history.revisions[1:] if full else history.revisions[1:][-1:]:
        yield f"Revision {one.revision} ({one.reason}): {listing(one.changes, 12 if full else 3)}."
    yield f"Reason for the rerun: {history.rerun}" * bool(history.rerun)
    if history.earlier:
        runs = (
            f"{listing(run.candidates) or 'no data'} on {run.at[:10]} ({run.result}, "
            f"{'the same' if same else 'other'} items)"
            for run, same in zip(history.earlier[::-1], findings.same_items[::-1], strict=True)
        )
        most = 50 if full else MOST_EARLIER
        yield f"{counted(len(history.earlier), 'earlier look')} at these tasks: {listing(runs, most)}."
    recorded = (plan.policy.model_dump() if full else {}) | plan.signoff.model_dump()
    yield from (f"{key.replace('_', ' ').capitalize()}: {text}" for key, text in recorded.items() if text)


def effects_figure(decision: Decision) -> Forest:
    """Rows that share a metric and a boundary share a panel."""
    rows = decision.decisions[decision.decisions["estimate"].notna()]
    sign = rows["higher_is_better"].map({True: 1, False: -1})
    facets = []
    keys = [rows["role"], rows["kind"], rows["metric"], sign, sign * (rows["threshold"] - rows["margin"])]
    groups: Any = rows.groupby(keys, sort=False)
    for (role, kind, metric, direction, bar), own in groups:
        title = (
            f"{metric}: {kind}" + " (lower is better)" * (direction == -1) + " (exploratory)" * (role != "confirmatory")
        )
        facets.append(Facet(title, [_point(row) for row in own.itertuples()], 0.0, [bar] if bar else []))
    axis = f"candidate minus baseline, with {interval_level(decision)} intervals"
    caption = "Dashed lines are margins and thresholds. Each interval is for its own row; the action allows for all."
    return Forest(f"Effects of {_who(decision.decisions)}", axis, facets, caption=caption)


def _point(row: Any) -> Point:
    return Point(row.id, row.estimate, row.ci_low, row.ci_high, TONES.get(row.outcome), row.action)
