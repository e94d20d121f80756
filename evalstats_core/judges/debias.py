"""Scores and differences as the humans would give them, from a judge's scores and some human labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats_core.analysis.better import has_direction
from evalstats_core.analysis.columns import Columns, as_frame
from evalstats_core.analysis.comparisons import gains
from evalstats_core.analysis.hypotheses import INCONCLUSIVE, Hypothesis
from evalstats_core.analysis.wording.verdicts import winners_and_losers
from evalstats_core.errors import InputError, counted, listing
from evalstats_core.judges.corrections import Corrections
from evalstats_core.judges.judged import Judged, judged_parts
from evalstats_core.judges.options import DebiasOptions
from evalstats_core.judges.randomness import selection_notes
from evalstats_core.judges.responses import Responses, read_responses
from evalstats_core.judges.results.debias import Debiased
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.patterns import choose
from evalstats_core.stats.arrays import Ints
from evalstats_core.stats.multiplicity import adjust_p, is_significant
from evalstats_core.stats.prediction_powered import FEWEST_LABELS, TRUSTED_FROM
from evalstats_core.table.runs.selection import is_model

_SHARED = (
    *("task", "metric", "level", "slice", "estimate", "se", "df", "ci_low", "ci_high"),
    *("n_items", "n_clusters", "n_missing", "method", "higher_is_better", "n_labels", "labels_worth"),
    *(f"{source}_{name}" for source in ("judge", "human") for name in ("estimate", "ci_low", "ci_high")),
)


@verb
def judge_debias(inputs: Inputs, options: DebiasOptions) -> Debiased:
    """Correct each model's judged score, and each difference, with human labels on a random subset (PPI++).

    Sources are those of `load`, and the options those of `DebiasOptions`. docs/judges.md gives the formulas.

    >>> rows = pd.DataFrame({"judge": [1, 1, 1, 1, 0] * 80, "human": ([1, 1, 1, 0, 0] + [None] * 15) * 20})
    >>> judge_debias(rows).scores[["judge_estimate", "estimate"]].round(2).to_numpy().tolist()
    [[0.8, 0.6]]
    """
    result = _debiased(read_responses(inputs, options), options)
    decided = result.comparisons[result.comparisons["verdict"] != INCONCLUSIVE]
    if options.missing != "exclude" or not decided["n_missing"].any():
        return result
    worst = replace(options, missing="worst")
    return _without_fragile_verdicts(result, _debiased(read_responses(inputs, worst), worst))


def _debiased(responses: Responses, options: DebiasOptions) -> Debiased:
    parts, baseline = judged_parts(responses, options), _baseline(options.baseline, responses.table.models)
    frames, pieces, n_pairs = [], list[Columns](), 0
    for part in parts:
        corrections = Corrections(part, options)
        frame = as_frame([corrections.scores()], ("model", *_SHARED, "judge_weight"))
        frames.append(frame.iloc[np.argsort(-gains(frame).round(12), kind="stable")])
        first, second = _pairs(part, frames[-1], baseline)
        pieces += corrections.differences(first, second)
        n_pairs += len(first)
    scores, doubts = pd.concat(frames, ignore_index=True), list(selection_notes(parts, responses, options))
    if scores["estimate"].isna().all():
        raise InputError(
            f"In {listing(responses.sources)}, no model has labels on {FEWEST_LABELS} items of a task. "
            f"Label at least {TRUSTED_FROM} for each model: 'eval-stats judge sample' draws them."
        )
    notes = [*responses.notes, *_label_notes(scores, baseline), *_judge_notes(parts, options)]
    if apart := n_pairs - sum(len(piece["model"]) for piece in pieces):
        notes.append(Note("not-compared", f"No judged items are shared by {counted(apart, 'pair')} of models."))
    return Debiased(
        scores=scores,
        comparisons=_with_verdicts(as_frame(pieces, ("model", "baseline", *_SHARED, "p")), options),
        options=options,
        judges=tuple(responses.judges),
        humans=responses.human_names,
        clusters=responses.table.clusters,
        labels_look_random=not doubts,
        notes=(*doubts, *by_importance(notes)),
        sources=responses.sources,
    )


def _without_fragile_verdicts(result: Debiased, worst: Debiased) -> Debiased:
    """A judge that fails on one model's bad answers hides them, so a verdict must also hold if they count as bad."""
    rows, key = result.comparisons, ["task", "metric", "winner", "loser"]
    decided, still = (winners_and_losers(one.comparisons) for one in (result, worst))
    lost = ~pd.MultiIndex.from_frame(decided[key]).isin(list(still[key].itertuples(index=False)))
    if not len(undone := decided.index[lost & (decided["n_missing"] > 0)]):
        return result
    message = (
        f"The judge's missing scores could explain {counted(len(undone), 'difference')}: if they count as the worst "
        "score, the verdict changes, so it is inconclusive. Judge those responses again, or use --missing worst."
    )
    comparisons = rows.assign(verdict=rows["verdict"].mask(rows.index.isin(undone), INCONCLUSIVE))
    return replace(result, comparisons=comparisons, notes=(Note("fragile-verdict", message), *result.notes))


def _baseline(name: str | None, models: Sequence[str]) -> str | None:
    found = sorted(choose("baseline", [name] if name else [], models, is_model))
    if len(found) > 1:
        raise InputError(f"The baseline {name!r} could be {listing(map(repr, found))}. Give the whole name.")
    return found[0] if found else None


def _pairs(part: Judged, best_first: pd.DataFrame, baseline: str | None) -> tuple[Ints, Ints]:
    names = best_first["model"][best_first["estimate"].notna()].to_numpy()
    order = pd.Index(part.by_item.models).get_indexer(pd.Index(names))
    if baseline is None:
        first, second = np.triu_indices(len(order), 1)
    else:
        first, second = np.nonzero((names != baseline)[:, None] & (names == baseline))
    return order[first], order[second]


def _with_verdicts(rows: pd.DataFrame, options: DebiasOptions) -> pd.DataFrame:
    adjusted = adjust_p(rows["p"], options.adjust)
    verdicts = Hypothesis().verdicts(gains(rows), is_significant(adjusted, options.alpha), has_direction(rows))
    return rows.assign(p_adjusted=adjusted, verdict=pd.Series(verdicts, dtype=object))


def _label_notes(scores: pd.DataFrame, baseline: str | None) -> Iterator[Note]:
    def who(chosen: "pd.Series[bool]") -> str:
        several_tasks = scores["task"].nunique() > 1
        return listing(
            dict.fromkeys(f"{r.model}{f' on {r.task}' * several_tasks}" for r in scores[chosen].itertuples())
        )

    if names := who(none := scores["n_labels"] < FEWEST_LABELS):
        why = "A judge can favour one model, so each needs labels of its own"
        yield Note("no-labels", f"There is no corrected score for {names}, with under {FEWEST_LABELS} labels. {why}.")
    if names := who(~none & (scores["n_labels"] < TRUSTED_FROM)):
        yield Note("few-labels", f"With under {TRUSTED_FROM} labels, the interval of {names} is only a rough guide.")
    if names := who(~none & scores["se"].isna()):
        yield Note("one-cluster", f"The labels of {names} are all in one cluster, so there is no interval.")
    if names := who(scores["se"].notna() & scores["ci_low"].isna()):
        yield Note(
            "no-spread", f"The labels of {names} do not vary, so there is no interval. --range LOW:HIGH gives one."
        )
    if baseline and baseline not in scores["model"][~none].to_numpy():
        yield Note("not-compared", "The baseline has no corrected score, so nothing is compared with it.")


def _judge_notes(parts: Sequence[Judged], options: DebiasOptions) -> Iterator[Note]:
    for part in parts:
        if len(part.judges) > 1:
            yield Note("several-judges", f"The judge is the average of {listing(part.judges)}. --judge NAME picks one.")
        if not part.same_scale:
            message = (
                f"In {part.task}, judge and humans seem to use different scales. Corrected scores are on the humans'."
            )
            yield Note("scales-differ", message, part.task)
        if options.method == "ppi-python" and part.by_item.clusters.grouped:
            yield Note(
                "clusters-ignored", "--method ppi-python ignores the clusters, so its intervals may be too narrow."
            )
