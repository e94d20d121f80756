"""Gives each item of a task one id in all runs, by its content where the logs have that."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalstats_core.stats.arrays import Ints, Objects


@dataclass(frozen=True)
class Items:
    """A task's items in the order of their ids, and the item that each response answers."""

    ids: Objects
    fingerprints: Objects
    of_response: Ints
    n_renamed: int = 0  # paired with an item of another id


def first_values(values: Objects, codes: Ints, size: int) -> Objects:
    """For each code, the first of its values that is not None."""
    known = np.flatnonzero(pd.notna(values))[::-1]
    first = np.full(size, None, dtype=object)
    first[codes[known]] = values[known]
    return first


def pair_items(ids: Objects, fingerprints: Objects, attempts: Ints) -> Items:
    """The arguments have one entry for each response. `attempts` numbers the runs."""
    items = _by_id(ids, fingerprints)
    known = pd.notna(fingerprints)
    if not known.any():
        return items
    one_content_per_id = (items.fingerprints[items.of_response[known]] == fingerprints[known]).all()
    if one_content_per_id and pd.Index(items.fingerprints).dropna().is_unique:
        return items
    labels, n_renamed = _by_content(ids, fingerprints, attempts)
    return _by_id(labels, fingerprints, n_renamed)


def _by_id(ids: Objects, fingerprints: Objects, n_renamed: int = 0) -> Items:
    codes, distinct = pd.factorize(ids, sort=True)
    return Items(np.asarray(distinct, dtype=object), first_values(fingerprints, codes, len(distinct)), codes, n_renamed)


def _by_content(ids: Objects, fingerprints: Objects, attempts: Ints) -> tuple[Objects, int]:
    contents: dict[int, dict[str, str]] = defaultdict(dict)
    for attempt, item, content in zip(attempts.tolist(), ids, fingerprints, strict=True):
        if content is not None:
            contents[attempt].setdefault(item, content)
    matcher = _Matcher()
    labels = {
        attempt: matcher.match(contents[attempt]) for attempt in sorted(contents, key=lambda a: -len(contents[a]))
    }
    paired = [labels.get(attempt, {}).get(item, item) for attempt, item in zip(attempts.tolist(), ids, strict=True)]
    return np.array(paired, dtype=object), len(matcher.renamed)


class _Matcher:
    """Items with equal content stay apart within a run, and pair across runs by id, else by occurrence."""

    def __init__(self) -> None:
        self.seen: dict[str, dict[str, str]] = defaultdict(dict)  # by content: each label's first id
        self.taken: set[str] = set()
        self.renamed: set[str] = set()

    def match(self, contents: dict[str, str]) -> dict[str, str]:
        by_content = defaultdict(list)
        for item in sorted(contents, key=lambda item: (len(item), item)):
            by_content[contents[item]].append(item)
        labels: dict[str, str] = {}
        for content, items in by_content.items():
            same_id = {item: label for label, item in self.seen[content].items()}
            own = {item: same_id[item] for item in items if item in same_id}
            used = set(own.values())
            spare = [label for label in reversed(self.seen[content]) if label not in used]
            for item in (item for item in items if item not in same_id):
                self.renamed.update(spare[-1:])
                own[item] = spare.pop() if spare else self._new(item, content)
            labels |= own
        return labels

    def _new(self, item: str, content: str) -> str:
        label = f"{item}#{content[:8]}" if item in self.taken else item
        self.taken.add(label)
        self.seen[content][label] = item
        return label
