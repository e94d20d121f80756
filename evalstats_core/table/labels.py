"""Names for runs: a model's name, and the settings that set it apart from other runs of that name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from evalstats_core.table.model import RunInfo
from evalstats_core.table.settings import MODEL_PREFIX

# Other weights are another model even when they ran on other tasks.
_WEIGHTS = {f"{MODEL_PREFIX}{name}" for name in ("model", "revision", "peft", "delta", "subfolder", "gguf_file")}

Variants = dict[str, set[object]]  # the values that tell runs apart, by setting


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
    variants = {model: _variants(own) for model, own in by_model.items()}
    return [_label(run, variants[run.model]) for run in runs]


def _variants(runs: list[RunInfo]) -> Variants:
    by_task = defaultdict(list)
    for run in runs:
        by_task[run.task].append(run.settings)
    weights = [{name: run.settings[name] for name in _WEIGHTS & run.settings.keys()} for run in runs]
    variants: Variants = defaultdict(set)
    for settings in (*by_task.values(), weights):
        for name in differing(settings):
            variants[name] |= {one.get(name) for one in settings}
    return variants


def _label(run: RunInfo, variants: Variants) -> str:
    """A value that only this task has, such as its own prompt, tells nothing apart and is left out."""
    shown = [
        f"{short}={run.settings[name]}"
        for name, short in short_names(sorted(variants)).items()
        if name in run.settings and (name.startswith(MODEL_PREFIX) or {run.settings[name], None} & variants[name])
    ]
    return f"{run.model}[{','.join(shown)}]" if shown else run.model
