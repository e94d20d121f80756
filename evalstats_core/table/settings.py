"""Which of a run's settings make it a different model, as short text that is safe to show."""

import json
import re
from collections.abc import Iterator, Mapping

from evalstats_core.files.secrets import may_name_a_credential, names_a_credential, scrub
from evalstats_core.table.values import as_text, digest

MODEL_PREFIX = "model."
LONGEST_SHOWN = 40

# They change how a run was carried out, but not what it measures.
_NO_SETTING = re.compile(
    r"(^|_)(shuffled?|devices?|gpus?|retries|concurrent|concurrency|connections|workers|threads)(_|$)|(^|_)seeds?$"
    r"|batch_size|parallel_size|(gpu|cpu|max)_memory|^((attempt|request|client|read|connect|stream_idle)_)?timeout$"
    r"|^(limit|batch|max_samples|max_tasks|verbose|parallelize|trust_remote_code|(use_)?cache(_prompt|_dir)?)$"
)
# Model arguments may hold anything, so only these ever have their text shown.
_SHOWN_MODEL_ARGS = {"pretrained", "model", "peft", "delta", "revision", "subfolder", "gguf_file", "tokenizer"}
_SHOWN_MODEL_ARGS |= {"engine", "backend", "dtype", "quantization", "base_url", "reasoning_effort"}
_ADDRESS = re.compile(r"(?: at )?0x[0-9a-fA-F]{6,}")


def clean_settings(settings: Mapping[str, object], model_args: Mapping[str, object]) -> dict[str, object]:
    """Flat settings with text values. Cleaning them again changes nothing."""
    own: dict[str, object] = {
        name: _shown(value, not may_name_a_credential(name)) for name, value in _flattened(settings, "")
    }
    for name, value in _flattened(model_args, MODEL_PREFIX):
        own[name] = _shown(value, name.removeprefix(MODEL_PREFIX) in _SHOWN_MODEL_ARGS)
    return dict(sorted(own.items()))


def _flattened(settings: Mapping[str, object], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in settings.items():
        last = str(key).rpartition(".")[2].lower()
        if value is None or (isinstance(value, list | str) and not value):
            continue
        if _NO_SETTING.search(last) or (
            names_a_credential(str(key).rpartition(".")[2]) and str(value).lower() not in ("true", "false")
        ):
            continue
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield scrub(f"{prefix}{key}"), value


def _shown(value: object, may_show_text: bool) -> str:
    if isinstance(value, list | tuple):
        entries = [dict(_flattened(entry, "")) if isinstance(entry, Mapping) else entry for entry in value]
        value = json.dumps(entries, sort_keys=True, default=str, separators=(",", ":"))
    text = scrub(_ADDRESS.sub("", as_text(value)))
    if text.lower() in ("true", "false") or re.fullmatch("#[0-9a-f]{6}", text):
        return text.lower()
    if re.fullmatch(r"-?\d{1,9}(\.\d+)?(e-?\d+)?", text):
        return as_text(float(text))
    is_plain = len(text) <= LONGEST_SHOWN and "\n" not in text and not _looks_secret(text)
    return text if may_show_text and is_plain else f"#{digest(text)[:6]}"


def _looks_secret(text: str) -> bool:
    """A key or a password can hide under an innocent name."""
    words = re.findall(r"[A-Za-z0-9]{12,}", text)
    is_random = any(re.search(r"\d", word) or re.search(r"[A-Z].*[A-Z].*[A-Z]", word) for word in words)
    return is_random or bool(re.search(r":\S*@|key|token|secret|passw|[0-9a-f]{4}-[0-9a-f]{4}-", text, re.IGNORECASE))
