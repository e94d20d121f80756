"""Names for runs: a model's name, and the settings that set it apart from other runs of that name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from evalstats_core.files.secrets import SHORT_HASH, digest, hashed, is_hash
from evalstats_core.table.records import RunInfo
from evalstats_core.table.runs.settings import LONGEST_SHOWN, MODEL_PREFIX, TASK_PREFIX, VERSION

LONGEST_SETTINGS = 60  # between the brackets, unless more is needed to tell the runs apart
LONGEST_CHOICES = 12  # of one setting's several values, as in `fewshot=0|5`

# Other weights are another model even when they ran on other tasks.
_WEIGHTS = {f"{MODEL_PREFIX}{name}" for name in ("model", "revision", "peft", "delta", "subfolder", "gguf_file")}

Shown = dict[str, str]
Variants = dict[str, set[object]]  # the values that tell runs apart, by setting


def differing(settings: Iterable[Mapping[str, object]]) -> set[str]:
    """The names whose values are not the same in all of `settings`."""
    every = list(settings)
    names = set().union(*every) - {VERSION}
    return {name for name in names if len({of_run.get(name) for of_run in every}) > 1}


def differing_once(runs: Sequence[RunInfo]) -> list[str]:
    """The settings in which the runs differ, without those that only echo another."""
    names = sorted(differing(run.settings for run in runs))
    values = [{name: str(run.settings[name]) for name in names if name in run.settings} for run in runs]
    return _without_echoes(names, values)


def short_names(names: Iterable[str]) -> dict[str, str]:
    """The shortest ending of each dotted name that tells it from the others."""
    endings = {name: _endings(name) for name in names}
    uses = Counter(ending for of_name in endings.values() for ending in of_name)
    return {name: next((e for e in of_name if uses[e] == 1), name) for name, of_name in endings.items()}


def _endings(name: str) -> list[str]:
    parts = name.split(".")
    starts = [start for start in reversed(range(len(parts))) if not parts[start].isdigit()]
    return [".".join(parts[start:]) for start in starts]


def short_values(values: Collection[str]) -> dict[str, str]:
    """The start of a hash and the end of a long path, where no other value would look the same."""
    short = {value: _short_value(value) for value in values}
    uses = Counter(short.values())
    return {value: short[value] if uses[short[value]] == 1 else value for value in short}


def _short_value(value: str) -> str:
    if is_hash(value):
        return value[:SHORT_HASH]
    if len(value) <= LONGEST_SHOWN:
        return value
    end = value.rpartition("/")[2]
    return end if 0 < len(end) <= LONGEST_SHOWN else hashed(value)[:SHORT_HASH]


def with_settings(name: str, shown: Mapping[str, str]) -> str:
    if not shown:
        return name
    pairs = ",".join(f"{setting}={value}" for setting, value in shown.items())
    return f"{name}[{pairs}]"


def label_runs(runs: Sequence[RunInfo]) -> list[str]:
    """Runs of one model and task get the same label only if all their settings are the same."""
    positions: dict[str, list[int]] = defaultdict(list)
    for position, run in enumerate(runs):
        positions[run.model].append(position)
    shown: list[Shown] = [{} for _ in runs]
    for of_model in positions.values():
        for position, settings in zip(of_model, _shown_settings([runs[p] for p in of_model]), strict=True):
            shown[position] = settings
    labels = [with_settings(run.model, settings) for run, settings in zip(runs, shown, strict=True)]
    joint = _joint_labels(runs, shown, labels)
    return [joint.get((run.task, label), label) for run, label in zip(runs, labels, strict=True)]


def _shown_settings(runs: list[RunInfo]) -> list[Shown]:
    """For the runs of one model."""
    variants = _variants(runs)
    differences = [_differences(run, variants) for run in runs]
    distinct = list({tuple(shown.items()): shown for shown in differences}.values())
    names = _few_enough(_without_echoes(sorted(variants), distinct), distinct)
    return _abbreviated(names, differences)


def _variants(runs: list[RunInfo]) -> Variants:
    by_task = defaultdict(list)
    for run in runs:
        by_task[run.task].append(run.settings)
    weights = [{name: run.settings[name] for name in _WEIGHTS & run.settings.keys()} for run in runs]
    variants: Variants = defaultdict(set)
    for settings in (*by_task.values(), weights):
        for name in differing(settings):
            variants[name] |= {of_run.get(name) for of_run in settings}
    return variants


def _differences(run: RunInfo, variants: Variants) -> Shown:
    """A value that only this task has, such as its own prompt, tells nothing apart and is left out."""
    return {
        name: str(run.settings[name])
        for name in sorted(variants)
        if name in run.settings and (name.startswith(MODEL_PREFIX) or {run.settings[name], None} & variants[name])
    }


def _without_echoes(names: list[str], runs: list[Shown]) -> list[str]:
    """A task passes its arguments on to its solver, scorer and metadata, and a solver brings its own parameters."""
    kept: list[str] = []
    for name in sorted(names, key=_precedence):
        causes = [other for other in kept if other.startswith(TASK_PREFIX) or other == "solver"]
        is_derived = name.startswith("solver.") and _n_apart([*causes, name], runs) == _n_apart(causes, runs)
        if not is_derived and not any(_repeats(name, other, runs) for other in kept):
            kept.append(name)
    return sorted(kept)


def _precedence(name: str) -> tuple[bool, bool, int, str]:
    return not name.startswith(TASK_PREFIX), name.startswith(("solver.", "metadata.")), len(name), name


def _repeats(name: str, other: str, runs: list[Shown]) -> bool:
    same_name = name.rpartition(".")[2] == other.rpartition(".")[2]
    passed_on = other.startswith(TASK_PREFIX) and not name.startswith((TASK_PREFIX, MODEL_PREFIX))
    return (same_name or passed_on) and all(run.get(name) == run.get(other) for run in runs)


def _few_enough(names: list[str], runs: list[Shown]) -> list[str]:
    """While a label is too long, the least readable setting that is not needed goes."""
    n_needed = _n_apart(names, runs)

    def obscurity(name: str) -> tuple[bool, tuple[bool, bool, int, str]]:
        return any(is_hash(run.get(name, "")) for run in runs), _precedence(name)

    for name in sorted(names, key=obscurity, reverse=True):
        if all(len(with_settings("", shown)) <= LONGEST_SETTINGS + len("[]") for shown in _abbreviated(names, runs)):
            break
        others = [other for other in names if other != name]
        if _n_apart(others, runs) == n_needed:
            names = others
    return names


def _n_apart(names: list[str], runs: list[Shown]) -> int:
    """How many of the runs these settings tell apart."""
    return len({tuple(run.get(name) for name in names) for run in runs})


def _abbreviated(names: list[str], runs: list[Shown]) -> list[Shown]:
    short = short_names(names)
    values = {name: short_values({run[name] for run in runs if name in run}) for name in names}
    return [{short[name]: values[name][run[name]] for name in names if name in run} for run in runs]


def _joint_labels(runs: Sequence[RunInfo], shown: list[Shown], labels: list[str]) -> dict[tuple[str, str], str]:
    """One call of a harness is one model, even if a setting, such as the few-shot count, differs between its tasks."""
    calls = defaultdict(list)
    for index, run in enumerate(runs):
        if run.created is not None:
            calls[run.model, run.created, run.sources[-1:], tuple(shown[index])].append(index)
    joint: dict[tuple[str, str], str] = {}
    for (model, *_), members in sorted(calls.items(), key=lambda call: (-len(call[1]), call[0])):
        cells = {(runs[index].task, labels[index]) for index in members}
        if len({label for _, label in cells}) > 1 and len({task for task, _ in cells}) == len(cells):
            values = {name: _all_of({shown[index][name] for index in members}) for name in shown[members[0]]}
            label = with_settings(model, values)
            if label not in joint.values() and cells.isdisjoint(joint):
                joint |= dict.fromkeys(cells, label)
    return joint


def _all_of(values: set[str]) -> str:
    text = "|".join(sorted(values, key=lambda value: (len(value), value)))
    return text if len(values) == 1 or len(text) <= LONGEST_CHOICES else f"#{digest(text)[:6]}"
