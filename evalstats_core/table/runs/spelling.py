"""Reads labels and settings as a plan or a converted table wrote them, perhaps under an earlier release."""

import re
from collections.abc import Mapping, Sequence

from evalstats_core.files.secrets import SHORT_HASH, digest, hashed, is_hash, snake_case
from evalstats_core.table.records import RunInfo
from evalstats_core.table.runs.labels import differing

# What the first tables and plans of format 1 left out of their settings.
_ONCE_IGNORED = re.compile(
    r"(^|_)(shuffled?|devices?|gpus?|retries|concurrent|concurrency|connections|workers|threads)(_|$)"
    r"|batch_size|parallel_size|(gpu|cpu|max)_memory|^((attempt|request|client|read|connect|stream_idle)_)?timeout$"
    r"|^(limit|batch|max_samples|max_tasks|parallelize|(use_)?cache(_prompt)?)$"
    r"|(private|client)_?key|^(keys?|auth|headers?|token)$|(default|extra|http)_headers|(^|_)(pwd?|pass)$"
    r"|secret|passw|passphrase|credential|authoriz|bearer|cookie"
)
_ONCE_UNREAD = ("tags", "metadata", "token_limit_type", "approval", "review", "sentinel", "spec", "suite", "oaieval")


def split_label(label: str) -> tuple[str, dict[str, str]]:
    """`m[style=a]` as `m` and its settings. Brackets that hold anything else are part of the name."""
    name, _, inside = label.partition("[")
    if not inside.endswith("]") or "=" not in inside:
        return label, {}
    pairs = (pair.partition("=") for pair in re.split(r",(?=[\w.-]+=)", inside[:-1]))
    return name, {setting: value for setting, _, value in pairs}


def was_ignored(name: str, value: object) -> bool:
    """Whether a file may lack this setting although its run had it."""
    parts = name.split(".")
    if parts[0] in _ONCE_UNREAD or value in ("[]", '""'):
        return True
    return any(_ONCE_IGNORED.search(snake_case(part)) for part in parts[1:])


def spells(written: str, value: object) -> bool:
    """Whether `written` is this value: as it is, shortened, or with only one of the two hashed."""
    text = str(value)
    if written == text:
        return True
    if is_hash(written) and len(written) > SHORT_HASH:
        return written == hashed(text)
    short = hashed(text)[:SHORT_HASH]
    if is_hash(written):
        return written == short
    if is_hash(text) or "(hidden)" in written:
        return short == f"#{digest(written)[:6]}"
    return False


def has_setting(run: RunInfo, short_name: str, written: str) -> bool:
    """Whether a label could say `short_name=written` of this run."""
    values = [value for name, value in run.settings.items() if f".{name}".endswith(f".{short_name}")]
    return any(
        spells(choice, value) or str(value).endswith(f"/{choice}")
        for choice in {written, *written.split("|")}
        for value in values
    )


def bare_name(label: str, run: RunInfo) -> str:
    """The label without its brackets, if they hold nothing but settings of this run."""
    name, shown = split_label(label)
    return name if all(has_setting(run, *pair) for pair in shown.items()) else label


def with_safe_values(label: str, written: Mapping[str, object], cleaned: Mapping[str, object]) -> str:
    """A stored label, with a hash for each value that is no longer shown."""
    name, bracket, inside = label.partition("[")
    for setting, value in written.items():
        if cleaned.get(setting, value) != value:
            short = str(cleaned[setting])[:SHORT_HASH]
            inside = re.sub(f"={re.escape(str(value))}(?=[,\\]])", f"={short}", inside)
    return name + bracket + inside


def respell(stored: RunInfo, others: Sequence[RunInfo]) -> None:
    """Puts an old table's run in the terms of newer runs of its task, so that only true differences remain."""
    settings = dict(stored.settings)
    # The closest run comes last, and so has the last word: the same run, else the same model.
    for other in sorted(others, key=lambda other: _closeness(stored, other)):
        for name in stored.settings.keys() & other.settings.keys():
            written = str(stored.settings[name])
            if spells(written[:SHORT_HASH] if is_hash(written) else written, other.settings[name]):
                settings[name] = other.settings[name]
    closest = max(others, key=lambda other: _closeness(stored, other))
    for name in differing([settings, closest.settings]) - settings.keys():
        if was_ignored(name, closest.settings[name]) or _was_unread(name, stored.harness):
            settings[name] = closest.settings[name]
    stored.settings = dict(sorted(settings.items()))


def _was_unread(name: str, harness: str) -> bool:
    """Settings that the first tables hold for other harnesses, but not for this one."""
    if harness == "promptfoo":
        return not re.match(r"model\.(prompt$|config\.)", name)
    return harness == "Every Eval Ever" or (harness, name) == ("OpenAI evals", "model.specs")


def _closeness(stored: RunInfo, other: RunInfo) -> tuple[bool, bool, int, float, tuple[str, ...]]:
    same_model = split_label(stored.model)[0] == split_label(other.model)[0]
    n_same = sum(spells(str(value), other.settings.get(name)) for name, value in stored.settings.items())
    return same_model, stored.created == other.created, n_same, other.created or 0.0, other.sources
