"""Which of the files that hold one run counts: the best of its retries, and the latest of its copies."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from evalstats_core.errors import InputError, listing
from evalstats_core.notes import Note
from evalstats_core.table.run import Run

# What scoring or editing a log can change in it.
_EDITABLE = ("scorer", "role", "reducer", "epochs", "tags", "metadata")


class EditableRun(Run):
    """A run from a log that its harness can score again or edit."""

    last_scored: Callable[[], float | None]  # slow, so it is called only when copies differ
    last_edited: float  # of anything but the scores


def grouped(runs: Iterable[Run], key: Callable[[Run], Hashable]) -> list[list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return list(groups.values())


def once_each(runs: list[Run], policy: str) -> list[Run]:
    """Without shards that were merged, and with one of each run's copies and retries."""
    replaced = {name for run in runs for name in run.replaces}
    kept = sorted((run for run in runs if os.path.basename(run.source) not in replaced), key=lambda run: run.source)
    originals = grouped(kept, lambda run: (_run_key(run, with_edits=policy == "all"), run.info.created))
    kept = [run for copies in originals for run in _latest(copies)]
    return [
        max(retries, key=lambda run: (*_extent(run), run.info.created or 0))
        for retries in grouped(kept, lambda run: _run_key(run, with_edits=True))
    ]


def _run_key(run: Run, *, with_edits: bool) -> Hashable:
    settings = list(run.info.settings.items())
    if isinstance(run, EditableRun) and not with_edits:
        settings = [(name, value) for name, value in settings if name.partition(".")[0] not in _EDITABLE]
    return run.identity or id(run), run.info.model, run.info.task, tuple(settings)


def _extent(run: Run) -> tuple[bool, int]:
    return not run.info.incomplete, len(run.items)


def _latest(copies: list[Run]) -> list[Run]:
    """One copy, or several if nothing orders them and their settings tell them apart."""
    fullest = max(map(_extent, copies))
    copies = [run for run in copies if _extent(run) == fullest]
    if len(copies) == 1 or _are_alike(copies):
        return [max(copies, key=_last_edited)]
    latest = _last_scored(copies)
    last_edit = max(map(_last_edited, latest))
    if _have_same_scores(latest):
        latest = [run for run in latest if _last_edited(run) == last_edit]
    kept = [_with_every_score(same) for same in grouped(latest, lambda run: tuple(run.info.settings.items()))]
    if len(kept) == 1:
        kept[0].notes.append(_copies_note(kept[0], len(copies)))
    return kept


def _last_edited(run: Run) -> float:
    return run.last_edited if isinstance(run, EditableRun) else 0.0


def _last_scored(copies: list[Run]) -> list[Run]:
    """Those that were scored last, or all if one does not tell."""
    times = [_scoring_time(run) for run in copies]
    if None in times:
        return copies
    latest = max(time or 0.0 for time in times)
    return [run for run, time in zip(copies, times, strict=True) if time == latest]


def _scoring_time(run: Run) -> float | None:
    try:
        return run.last_scored() if isinstance(run, EditableRun) else None
    except Exception:  # a damaged transcript, which the scores did not need, tells no time
        return None


def _are_alike(copies: list[Run]) -> bool:
    return all(run.info.settings == copies[0].info.settings for run in copies) and _have_same_scores(copies)


def _have_same_scores(copies: list[Run]) -> bool:
    first = copies[0]
    return all(run.scores.keys() == first.scores.keys() and _holds(first, run) for run in copies[1:])


def _with_every_score(copies: list[Run]) -> Run:
    """A copy that only adds a scorer contradicts nothing."""
    fullest = max(copies, key=lambda run: len(run.scores))
    if all(run is fullest or _holds(fullest, run) for run in copies):
        return fullest
    raise InputError(
        f"{listing(run.source for run in copies)} are copies of one run of {fullest.info.task} with different scores, "
        "and they do not record which was scored or edited last. Give only the one that counts, or name each with "
        "NAME=PATH."
    )


def _holds(run: Run, other: Run) -> bool:
    return all(name in run.scores and _rows(run, name) == _rows(other, name) for name in other.scores)


def _rows(run: Run, metric: str) -> dict[tuple[str, int], float]:
    scores = run.scores[metric]
    return {
        (run.items[response], run.epochs[response]): value
        for response, value in zip(scores.responses, scores.values, strict=True)
        if not math.isnan(value)
    }


def _copies_note(run: Run, n_copies: int) -> Note:
    message = (
        f"A run of {run.info.task} is there in {n_copies} copies that were scored or edited differently. The latest "
        f"counts: {os.path.basename(run.source)}. To compare copies, name each with NAME=PATH."
    )
    return Note("copies", message, run.info.task, run.info.model)
