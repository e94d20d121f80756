"""What a script of simulated scores is made of. Nothing here imports Inspect or inspect_evals."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace

SAMPLES = 60
MODELS = ("good", "bad")
SKILL = {"good": 0.9, "bad": 0.2}


@dataclass
class Scored:
    """A score with more than a value."""

    value: object
    answer: str | None = None
    metadata: dict | None = None


class Response:
    """One model's response to one sample in one epoch: the seeded source of all that a script draws."""

    def __init__(self, script, model, index, epoch, metadata):
        self.is_good = model == "good"
        self.skill = SKILL[model]
        self.index = index
        self.metadata = metadata
        self._sample_seed = f"{script.name} {model} {index}"
        self.random = random.Random(f"{self._sample_seed} {epoch}")

    def succeeds(self, aspect="", ease=1.0):
        """Whether the model does well. Aspects are independent, and epochs of a sample mostly agree."""
        is_able = random.Random(f"{self._sample_seed} {aspect}").random() < self.skill * ease
        return self.random.random() < (0.94 if is_able else 0.01)

    def grade(self, aspect="", ease=1.0):
        return "C" if self.succeeds(aspect, ease) else "I"

    def fraction(self, aspect=""):
        """A mark from 0 to 1, high where the model does well."""
        low, high = (0.6, 1.0) if self.succeeds(aspect) else (0.0, 0.45)
        return round(self.random.uniform(low, high), 4)

    def by_chance(self, probability):
        return self.random.random() < probability


def no_metadata(index):
    return {}


@dataclass(frozen=True)
class Script:
    """One task with its arguments, and how a good and a bad model score on it."""

    task: str
    # The value, or `Scored`, of a `Response`. A task with several scorers gives a tuple.
    score: Callable = Response.grade
    arguments: dict = field(default_factory=dict)
    # The sample metadata: fields with groups of uneven size, a field shared by a few neighbours, and any more by index.
    groups: dict = field(default_factory=dict)
    cluster: str | None = None
    metadata: Callable = no_metadata
    # Patterns for the figures that are a fair headline, as `score/metric` or `score/metric@reducer`. None stands for
    # Inspect's own headline, and an empty list says that the log has no figure for the whole task.
    headline: list | None = None
    # Why neither model is better, where that is so.
    neither: str | None = None
    # Stand-ins for variables of the task function that need data or a model provider.
    given: dict = field(default_factory=dict)
    # Whether the scorers load a model or a missing package. They then keep their names and metrics, and are not built.
    heavy_scorers: bool = False
    # The name of a scorer that is in another package, and whose only metric, by reading its source, is the mean.
    outside_scorer: str | None = None

    @property
    def name(self):
        return ",".join([self.task, *(f"{key}={_short(value)}" for key, value in self.arguments.items())])

    def sample_metadata(self, index):
        metadata = {}
        for key, names in self.groups.items():
            sizes = range(2, len(names) + 2)
            metadata[key] = random.Random(f"{self.task} {key} {index}").choices(names, sizes)[0]
        if self.cluster:
            metadata[self.cluster] = cluster_of(index)
        return metadata | self.metadata(index)


def _short(value):
    if isinstance(value, dict):
        value = next(iter(value.values()))
    if isinstance(value, list):
        value = len(value)
    return str(value).rpartition("/")[2]


def cluster_of(index):
    """Clusters of one, two and three samples in turn."""
    block, place = divmod(index, 6)
    return f"c{block}{'abbccc'[place]}"


def each(tasks, *args, **kwargs):
    """The same script for each of several tasks, whose names are separated by spaces."""
    return [Script(task, *args, **kwargs) for task in tasks.split()]


def variants(script, *argument_sets):
    """A script as it is, and again under each set of task arguments."""
    return [script, *(replace(script, arguments=arguments) for arguments in argument_sets)]
