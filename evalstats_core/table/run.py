"""One model's responses on one task: what a reader builds."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from zlib import crc32

from evalstats_core.catalogue import known_evaluation
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.table.custom_metric import CustomMetric
from evalstats_core.table.records import Metric, RunInfo
from evalstats_core.table.values import LONGEST_KEY, Missing, as_key, as_text, parse_score
from evalstats_core.table.values import fingerprint as fingerprint_of

Column = Any  # a list, or a numpy array

_BATCH = 256
_DEEPEST_FIELD = 3
_MOST_FIELDS = 100

# A column of the table: a response's fingerprint as its log gave it, where its item has another.
LOGGED_FINGERPRINT = "logged_fingerprint"


@dataclass(frozen=True)
class MediaFingerprint:
    """Of an item with images or sound, which another run may have left out of its log."""

    whole: str
    without_media: str


@dataclass
class Scores:
    """One metric's rows. `responses` are positions in the run, and `details` are columns such as `weight`."""

    responses: Column = field(default_factory=list)
    values: Column = field(default_factory=list)
    reasons: dict[int, str] = field(default_factory=dict)  # by row, where the value is NaN
    details: dict[str, Column] = field(default_factory=dict)

    def append(self, response: int, score: float | Missing) -> None:
        if isinstance(score, Missing):
            self.reasons[len(self.values)] = score.reason
            score = math.nan
        self.responses.append(response)
        self.values.append(score)


class Run:
    """Create it with the keywords of `RunInfo`, then `add` each response.

    >>> run = Run(ReadOptions(), model="small", task="sums")
    >>> run.add("q1", {"correct": True}, metadata={"topic": "carry"})
    0
    """

    def __init__(self, options: ReadOptions, **info: Any) -> None:
        self.info = RunInfo(**info)
        arguments = self.info.settings.get("task")
        self.known = known_evaluation(
            self.info.harness,
            str(self.info.task),
            arguments if isinstance(arguments, Mapping) else {},
            options.catalogue,
        )
        self.identity: str | None = None  # retries and copies of one run share it, and only the best counts
        self.part_of: str | None = None  # the shards of one run share it, and are joined
        self.replaces: tuple[str, ...] = ()  # names of files whose responses this run already holds
        self.model_args: dict[str, object] = {}  # settings that may hold anything, so few are ever shown
        self.stored = False  # it comes from a table that was loaded before, and has had its notes
        self.notes: list[Note] = []  # shown only if this run is one that counts
        self.kept_fields: tuple[str, ...] = ()
        self.meanings = options.meanings
        # The metadata fields that a reader must give exactly.
        self.wanted = {*options.wanted_fields, *self.info.cluster, *self.known.question}
        self.wanted.update(*self.known.cluster_keys)
        # One entry for each response. A list of `fields` may stop short where the rest have no value.
        self.items: Column = []
        self.epochs: Column = []
        self.fingerprints: Column = []
        self.logged_fingerprints: dict[int, str] = {}  # by response, where the catalogue's question replaced one
        self.fingerprints_without_media: dict[int, str] = {}  # by response
        self.fields: dict[str, Column] = {}
        self.scores: dict[str, Scores] = {}
        self.readings: dict[str, list[tuple[Metric, Scores]]] = {}  # all that fit a figure, the likeliest first
        self.dataset: str | None = None  # its name, if the log gives one
        self.kept_from: object = None  # tells which table a stored run comes from
        self.custom: dict[str, CustomMetric] = {}  # figures for which the core is to find rows
        self._undescribed: list[Mapping[str, object]] = []

    def add(
        self,
        item: object,
        scores: Mapping[str, object] | None = None,
        *,
        epoch: int = 1,
        fingerprint: str | MediaFingerprint | None = None,
        metadata: Mapping[str, object] | None = None,
    ) -> int:
        """Add a response, and return its position. A score is a number, a bool, text, None or `Missing`."""
        response = len(self.items)
        self.items.append(as_text(item))
        self.epochs.append(epoch)
        if isinstance(fingerprint, MediaFingerprint):
            self.fingerprints_without_media[response] = fingerprint.without_media
            fingerprint = fingerprint.whole
        question = self._question(metadata)
        if question and fingerprint:
            self.logged_fingerprints[response] = fingerprint
        self.fingerprints.append(question or fingerprint)
        self._undescribed.append(metadata or {})
        if len(self._undescribed) >= _BATCH:
            self._describe()
        if scores:
            for metric, value in scores.items():
                self.score(response, metric, value)
        return response

    def _question(self, metadata: Mapping[str, object] | None) -> str | None:
        """The fingerprint of the fields that the catalogue says identify a question, if the response has them all."""
        if not self.known.question or not metadata:
            return None
        values = [look_up(metadata, name) for name in self.known.question]
        if any(value is None or value == "" for value in values):
            return None
        return fingerprint_of(values)

    def score(self, response: int, metric: str, value: object) -> None:
        if metric not in self.scores:
            self.scores[metric] = Scores()
            self.info.metrics.setdefault(metric, Metric())
        self.scores[metric].append(response, parse_score(value, self.meanings))

    def drop(self, metrics: Iterable[str]) -> None:
        for metric in list(metrics):
            for by_metric in (self.scores, self.info.metrics, self.info.reported):
                by_metric.pop(metric, None)

    @property
    def n_items(self) -> int:
        return len(set(self.items))

    @property
    def source(self) -> str:
        return self.info.sources[0] if self.info.sources else "the data"

    def finish(self) -> None:
        """Completes `fields`, and checks the types of what a log supplied. The core calls it on each run."""
        self._describe()
        info = self.info
        if not isinstance(info.model, str) or not isinstance(info.task, str):
            raise TypeError("a model and a task are named by text")
        if isinstance(self.epochs, list) and not all(isinstance(n, int) and abs(n) < 2**31 for n in self.epochs):
            raise TypeError("an epoch is a whole number")
        info.reported = {
            name: replace(figure, value=float(figure.value), se=figure.se and float(figure.se))
            for name, figure in info.reported.items()
        }
        self.identity = self.identity and str(self.identity)

    def _describe(self) -> None:
        """Turns a batch of metadata into columns, which is far quicker than one response at a time."""
        batch, self._undescribed = self._undescribed, []
        if not any(batch):
            return
        columns = dict(_traces(batch, "", 1))
        columns |= {name: [as_key(look_up(one, name), exact=True) for one in batch] for name in self.wanted}
        start = len(self.items) - len(batch)
        for name, values in columns.items():
            column = self.fields.setdefault(name, [])
            if values.count(None) < len(values):
                column += [None] * (start - len(column)) + values


def _traces(batch: list[Mapping[str, object]], prefix: str, depth: int) -> Iterator[tuple[str, list[object]]]:
    """A cheap trace of each field that nobody asked for, to notice one that groups the items."""
    keys = sorted(set().union(*batch), key=str)
    for key in keys[:_MOST_FIELDS] if depth == 1 or len(keys) <= _MOST_FIELDS else ():
        values = [one.get(key) for one in batch]
        yield f"{prefix}{key}", [
            (v if len(v) <= LONGEST_KEY else crc32(v.encode(errors="replace"))) if type(v) is str
            else v if isinstance(v, int) else None
            for v in values
        ]  # fmt: skip
        if depth < _DEEPEST_FIELD and dict in map(type, values):
            yield from _traces([v if isinstance(v, dict) else {} for v in values], f"{prefix}{key}.", depth + 1)


def look_up(metadata: Mapping[str, object], path: str) -> object:
    """The value at a dotted path. It may start with `metadata.` or `doc.`, as it does in the log."""
    if path in metadata:
        return metadata[path]
    head, dot, rest = path.partition(".")
    inner = metadata.get(head, metadata if head in ("metadata", "doc") else None)
    if isinstance(inner, list):
        inner = {str(index): value for index, value in enumerate(inner)}
    return look_up(inner, rest) if dot and isinstance(inner, Mapping) else None
