"""Decides which items of a run are items that earlier runs had, where ids and content do not simply agree.

Content comes first. Ids then tell apart items with equal content, unless they prove to be mere positions. Metadata
can say that two items differ, but a solver may have written it, so a field counts only if it behaves like a fact
about the item.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from evalstats_core.stats.arrays import Objects

SHARED_BY = 4  # content that this many items have is a common prompt, and no question

Metadata = Mapping[str, Objects]  # by field, a value or None for each response


@dataclass(frozen=True, eq=False)
class Sighting:
    """An item as one run has it."""

    id: str
    content: str
    response: int  # its first


@dataclass
class SameContent:
    """The items with one content: those of earlier runs, and those of this run."""

    earlier: list[Sighting] = field(default_factory=list)
    later: list[Sighting] = field(default_factory=list)

    @property
    def is_single(self) -> bool:
        return len(self.earlier) == len(self.later) == 1


Matches = dict[Sighting, Sighting]  # the earlier item for a later one


class Matching:
    def __init__(self, groups: Iterable[SameContent], earlier_ids: set[str], metadata: Callable[[], Metadata]) -> None:
        shared = [group for group in groups if group.earlier and group.later]
        self.singles = {group.later[0]: group.earlier[0] for group in shared if group.is_single}
        self.repeats = [group for group in shared if not group.is_single]
        self.ids_are_positions = any(_takes_another_id(group, earlier_ids) for group in shared)
        self.certain = {
            later: earlier
            for later, earlier in self.singles.items()
            if self.ids_are_positions or later.id == earlier.id
        }
        self._read_metadata = metadata

    def matches(self) -> Matches:
        renamed = self._renamed_singles()
        matches = self.certain | renamed
        ids_mislead = self.ids_are_positions or bool(self._identifying_fields)
        for group in self.repeats:
            same_id = _by_id(group)
            if ids_mislead:
                same_id = self._agreeing(same_id, self._telling_fields)
            matches |= same_id
            if ids_mislead or renamed:
                matches |= self._in_order(group, same_id)
        return matches

    def _renamed_singles(self) -> Matches:
        doubtful = {later: earlier for later, earlier in self.singles.items() if later not in self.certain}
        if not doubtful:
            return {}
        if self.certain:
            return self._agreeing(doubtful, self._telling_fields)
        # A field may hold the outcome, and to pair only the items that agree in it would hide a difference.
        agreeing = self._agreeing(doubtful, self._shared_fields)
        return doubtful if len(agreeing) == len(doubtful) else {}

    def _in_order(self, group: SameContent, matched: Matches) -> Matches:
        """Pairs what is left of a group, among items whose metadata agrees."""
        taken = set(matched.values())
        spare = defaultdict(list)
        for earlier in reversed(group.earlier):
            if earlier not in taken:
                spare[self._values(earlier, self._telling_fields)].append(earlier)
        matches = {}
        for later in group.later:
            candidates = spare[self._values(later, self._telling_fields)]
            if later not in matched and candidates:
                matches[later] = candidates.pop()
        return matches

    def _agreeing(self, matches: Matches, names: Sequence[str]) -> Matches:
        return {
            later: earlier
            for later, earlier in matches.items()
            if self._values(later, names) == self._values(earlier, names)
        }

    def _values(self, item: Sighting, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(str(self._metadata[name][item.response]) for name in names)

    @cached_property
    def _metadata(self) -> Metadata:
        return self._read_metadata()

    @cached_property
    def _shared_fields(self) -> list[str]:
        earlier = [*self.singles.values(), *(item for group in self.repeats for item in group.earlier)]
        later = [*self.singles, *(item for group in self.repeats for item in group.later)]
        return [
            name
            for name, values in self._metadata.items()
            if any(values[item.response] is not None for item in earlier)
            and any(values[item.response] is not None for item in later)
        ]

    @cached_property
    def _telling_fields(self) -> list[str]:
        """The fields in which one item never differs from itself."""
        if not self.certain:
            return self._identifying_fields
        return [name for name in self._shared_fields if self._is_steady(name)]

    def _is_steady(self, name: str) -> bool:
        values = self._metadata[name]
        return all(
            str(values[later.response]) == str(values[earlier.response]) for later, earlier in self.certain.items()
        )

    @cached_property
    def _identifying_fields(self) -> list[str]:
        """With no certain pair to go by: the fewest fields that pair the repeats, if they do so against the ids."""
        if self.certain or not self.repeats:
            return []
        same_id = {later: earlier for group in self.repeats for later, earlier in _by_id(group).items()}
        most_pairs = sum(min(len(group.earlier), len(group.later)) for group in self.repeats)

        def promise(name: str) -> tuple[int, int]:
            return len(self._common_keys([name])), len(self._agreeing(same_id, [name]))

        names: list[str] = []
        for name in sorted(self._shared_fields, key=promise, reverse=True):
            names.append(name)
            if self._tell_repeats_apart(names):
                n_pairs = len(self._common_keys(names))
                follows_ids = len(self._agreeing(same_id, names)) > n_pairs / 2
                if not follows_ids and n_pairs > most_pairs / 2:
                    return names
                # Neither a shared prompt nor a mere number says which problem a sample is.
                is_open = most_pairs >= SHARED_BY * len(self.repeats) and all(item.id.isdecimal() for item in same_id)
                return names if is_open and not follows_ids and not self._has_proof(same_id) else []
        return []

    def _has_proof(self, same_id: Matches) -> bool:
        """Whether some field tells the repeats apart, and agrees with the ids."""
        return any(
            self._tell_repeats_apart([name]) and len(self._agreeing(same_id, [name])) == len(same_id)
            for name in self._shared_fields
        )

    def _keys(self, items: list[Sighting], names: Sequence[str]) -> set[tuple[str, ...]]:
        return {self._values(item, names) for item in items}

    def _common_keys(self, names: Sequence[str]) -> list[tuple[str, ...]]:
        return [
            key for group in self.repeats for key in self._keys(group.earlier, names) & self._keys(group.later, names)
        ]

    def _tell_repeats_apart(self, names: Sequence[str]) -> bool:
        sides = (side for group in self.repeats for side in (group.earlier, group.later))
        return all(len(self._keys(side, names)) == len(side) for side in sides)


def _by_id(group: SameContent) -> Matches:
    earlier = {item.id: item for item in group.earlier}
    return {later: earlier[later.id] for later in group.later if later.id in earlier}


def _takes_another_id(group: SameContent, earlier_ids: set[str]) -> bool:
    """Known content has an id that other content had, as happens when items are numbered after a shuffle."""
    ids = {item.id for item in group.earlier}
    return any(item.id in earlier_ids and item.id not in ids for item in group.later)
