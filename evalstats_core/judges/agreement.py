"""How well each judge agrees with the human labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalstats_core.analysis.study import MOST_SLICES
from evalstats_core.errors import InputError, counted, listing
from evalstats_core.judges.judged import Judged, judged_parts
from evalstats_core.judges.measures import Ratings
from evalstats_core.judges.options import AgreementOptions
from evalstats_core.judges.responses import Responses, read_responses
from evalstats_core.judges.results.agreement import Agreement
from evalstats_core.judges.vocabulary import MOST_LEVELS
from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.notes import Note, by_importance
from evalstats_core.stats.agreement import confusion
from evalstats_core.stats.arrays import Bools, Floats
from evalstats_core.stats.prediction_powered import FEWEST_LABELS

MOST_ORDINAL_LEVELS = 11  # whole numbers, such as 0 to 10


@verb
def judge_agreement(inputs: Inputs, options: AgreementOptions) -> Agreement:
    """Measure each judge against the human labels: accuracy, kappa, bias and more, with cluster-robust intervals.

    Sources are those of `load`, and the options those of `AgreementOptions`. docs/judges.md gives the formulas.

    >>> rows = pd.DataFrame({"judge": [1, 1, 1, 0] * 25, "human": [1, 1, 0, 0] * 25})
    >>> judge_agreement(rows).agreement.set_index("statistic")["estimate"][["accuracy", "kappa"]].tolist()
    [0.75, 0.5]
    """
    responses = read_responses(inputs, options, options.by)
    notes, measures, counts, pairs = responses.notes, list[Any](), list[Any](), []
    for part in judged_parts(responses, options, ordered=False):
        for about, ratings in _each_judge(part, responses, options):
            measures += [about | {"scale": ratings.scale} | measure for measure in ratings.measures()]
            counts += [about | cell for cell in _cells(ratings, responses)]
            pairs.append(pd.DataFrame(about | {"human_score": ratings.human, "judge_score": ratings.judge}))
    if not measures:
        raise InputError(
            f"In {listing(responses.sources)}, fewer than {FEWEST_LABELS} responses have both scores. Label more."
        )
    rows = pd.DataFrame(measures)
    if rows["se"].isna().all():
        notes.append(Note("one-cluster", "All labels are in one cluster, so there are no intervals."))
    return Agreement(
        agreement=rows,
        confusion=pd.DataFrame(
            counts, columns=["judge", "task", "metric", "slice", "human_label", "judge_label", "count"]
        ),
        pairs=pd.concat(pairs, ignore_index=True),
        options=options,
        humans=responses.human_names,
        clusters=responses.table.clusters,
        notes=by_importance(notes),
        sources=responses.sources,
    )


def _each_judge(
    part: Judged, responses: Responses, options: AgreementOptions
) -> Iterator[tuple[dict[str, Any], Ratings]]:
    human = _consensus(part, responses, options)
    part, units = replace(part, human=human), part.rows["unit"].to_numpy()
    # A judge's words were given numbers like the labels', and a declared scale holds for both.
    comparable = part.same_scale or options.scale != "auto" or bool(responses.vocabulary.names)
    for name, chosen in _slices(part, options.by):
        for judge, scores in part.judges.items():
            both = ~np.isnan(scores + human)
            if (own := both & chosen).sum() < FEWEST_LABELS:
                where = f"{judge} in {part.task}" + f" ({name})" * bool(name)
                responses.notes.append(Note("no-labels", f"{where} has under {FEWEST_LABELS} labels, and is left out."))
                continue
            scale, levels = _scale(np.union1d(scores[~np.isnan(scores)], human[both]), part, responses, options)
            scale = scale if comparable else "continuous"
            about = {"judge": judge, "task": part.task, "metric": part.metric, "slice": name}
            yield about, Ratings(scores[own], human[own], units[own], scale, levels, part.span, comparable, options)
    if not comparable:
        message = f"In {part.task}, judge and humans seem to use different scales, so only correlations are shown."
        message += " If it is one scale, name its kind with --scale."
        responses.notes.append(Note("scales-differ", message, part.task))


def _consensus(part: Judged, responses: Responses, options: AgreementOptions) -> Floats:
    """Several labels give their majority where they are categories, and else their mean."""
    by_majority = not responses.vocabulary.ordered or options.scale in ("binary", "nominal", "ordinal")
    if np.bincount(responses.labelled).max() == 1 or not (by_majority or len(part.label_values) <= 2):
        return part.human
    votes = pd.crosstab(responses.labelled, responses.labels).reindex(part.rows.index, fill_value=0)
    counts = votes.to_numpy()
    leaders = (counts == counts.max(1, keepdims=True)).sum(1)
    if split := int(((leaders > 1) & counts.any(1)).sum()):
        message = f"In {part.task}, the humans are evenly split on {counted(split, 'response')}, which are left out."
        responses.notes.append(Note("several-labels", message, part.task))
    return np.where((leaders == 1) & counts.any(1), votes.columns.to_numpy(dtype=float)[counts.argmax(1)], np.nan)


def _slices(part: Judged, fields: Sequence[str]) -> Iterator[tuple[str | None, Bools]]:
    yield None, np.ones(len(part.rows), dtype=bool)
    for name in fields:
        codes, values = pd.factorize(part.rows[name], sort=True)
        if len(values) > MOST_SLICES:
            raise InputError(
                f"--by {name} makes {len(values):,} slices; the limit is {MOST_SLICES}. Choose a coarser field."
            )
        yield from ((f"{name}={value}", codes == code) for code, value in enumerate(values) if len(values) > 1)


def _scale(seen: Floats, part: Judged, responses: Responses, options: AgreementOptions) -> tuple[str, Floats]:
    """The kind of scale, and its levels."""
    whole = bool((seen % 1 == 0).all())
    declared = list(responses.vocabulary.names) or (list(part.bounds) if part.bounds and whole else [])
    levels, scale = np.union1d(seen, declared), options.scale
    if scale == "auto" and not responses.vocabulary.ordered:
        scale = "nominal"
    elif scale == "auto":
        few = len(levels) <= MOST_ORDINAL_LEVELS and (
            whole or (len(levels) <= 5 and np.isin(levels, part.label_values).all())
        )
        scale = "binary" if len(levels) == 2 else "ordinal" if few or len(declared) == len(levels) else "continuous"
    if not responses.vocabulary.ordered and scale != "nominal":
        raise InputError(f"--scale {scale} needs the labels' order. List them from worst to best with --levels A,B.")
    if (scale == "binary" and len(levels) != 2) or (scale != "continuous" and len(levels) > MOST_LEVELS):
        values = listing(f"{level:g}" for level in levels)
        raise InputError(
            f"--scale {scale} does not fit {part.task}, whose scores take {counted(len(levels), 'value')} ({values})."
        )
    return scale, levels


def _cells(ratings: Ratings, responses: Responses) -> Iterator[dict[str, Any]]:
    if ratings.scale != "continuous":
        names = [responses.vocabulary.names.get(level, f"{level:g}") for level in ratings.levels]
        for (row, column), count in np.ndenumerate(confusion(*ratings.codes, len(names))):
            yield {"human_label": names[row], "judge_label": names[column], "count": int(count)}
