"""Names for runs: a model's name, and the settings that set it apart from other runs of that name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from evalstats_core.table.model import RunInfo
from evalstats_core.table.settings import MODEL_PREFIX
from evalstats_core.table.values import digest

# Other weights are another model even when they ran on other tasks.
_WEIGHTS = {f"{MODEL_PREFIX}{name}" for name in ("model", "revision", "peft", "delta", "subfolder", "gguf_file")}

Shown = dict[str, str]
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
    shown = [_shown_settings(run, variants[run.model]) for run in runs]
    labels = [_label(run.model, own) for run, own in zip(runs, shown, strict=True)]
    joint = _joint_labels(runs, shown, labels)
    return [joint.get((run.task, label), label) for run, label in zip(runs, labels, strict=True)]


def _joint_labels(runs: Sequence[RunInfo], shown: list[Shown], labels: list[str]) -> dict[tuple[str, str], str]:
    """One call of a harness is one model, even if a setting, such as the few-shot count, differs between its tasks."""
    calls = defaultdict(list)
    for index, run in enumerate(runs):
        if run.created is not None:
            calls[run.model, run.created, run.sources[-1:], tuple(shown[index])].append(index)
    joint: dict[tuple[str, str], str] = {}
    for (model, *_), own in sorted(calls.items(), key=lambda call: (-len(call[1]), call[0])):
        cells = {(runs[index].task, labels[index]) for index in own}
        if len({label for _, label in cells}) > 1 and len({task for task, _ in cells}) == len(cells):
            label = _label(model, {name: _all_of({shown[i][name] for i in own}) for name in shown[own[0]]})
            if label not in joint.values() and cells.isdisjoint(joint):
                joint |= dict.fromkeys(cells, label)
    return joint


def _all_of(values: set[str]) -> str:
    text = "|".join(sorted(values, key=lambda value: (len(value), value)))
    return text if len(values) == 1 or len(text) <= 12 else f"#{digest(text)[:6]}"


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


def _shown_settings(run: RunInfo, variants: Variants) -> Shown:
    """A value that only this task has, such as its own prompt, tells nothing apart and is left out."""
    return {
        short: str(run.settings[name])
        for name, short in short_names(sorted(variants)).items()
        if name in run.settings and (name.startswith(MODEL_PREFIX) or {run.settings[name], None} & variants[name])
    }


def _label(model: str, shown: Shown) -> str:
    return f"{model}[{','.join(f'{name}={value}' for name, value in shown.items())}]" if shown else model
