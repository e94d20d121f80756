"""Names for runs: a model's name, and the settings that set it apart from other runs of that name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from evalstats_core.table.model import RunInfo
from evalstats_core.table.settings import MODEL_PREFIX

# Other weights are another model even when they ran on other tasks.
_WEIGHTS = {f"{MODEL_PREFIX}{name}" for name in ("model", "revision", "peft", "delta", "subfolder", "gguf_file")}


def differing(settings: Iterable[Mapping[str, object]]) -> set[str]:
    """The names whose values are not the same in all of `settings`."""
    every = list(settings)
    return {name for name in set().union(*every) if len({one.get(name) for one in every}) > 1}


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Each dotted name's last part, where that is enough to tell it from the others."""
    last = {name: name.rpartition(".")[2] for name in names}
    uses = Counter(last.values())
    return {name: short if uses[short] == 1 else name for name, short in last.items()}


def label_runs(runs: Sequence[RunInfo]) -> list[str]:
    by_model: dict[str, list[RunInfo]] = defaultdict(list)
    for run in runs:
        by_model[run.model].append(run)
    telling = {model: short_names(sorted(_telling_settings(own))) for model, own in by_model.items()}
    labels = []
    for run in runs:
        shown = [f"{short}={run.settings[name]}" for name, short in telling[run.model].items() if name in run.settings]
        labels.append(f"{run.model}[{','.join(shown)}]" if shown else run.model)
    return labels


def _telling_settings(runs: list[RunInfo]) -> set[str]:
    by_task = defaultdict(list)
    for run in runs:
        by_task[run.task].append(run.settings)
    within_tasks = set().union(*map(differing, by_task.values()))
    return within_tasks | (differing(run.settings for run in runs) & _WEIGHTS)
