"""What a HELM run is a run of: its scenario, its task and its settings."""

import re
from dataclasses import dataclass
from typing import Any

from evalstats_core.errors import UnusableLog
from evalstats_core.files.secrets import scrub

_ADAPTER_SETTINGS = ("method", "instructions", "max_train_instances", "temperature", "max_tokens")
# Arguments in a run's name that say which model ran, on how many items, how often or where.
_NO_SETTING = re.compile(r"model|model_deployment|max_eval_instances|num_(train_)?trials|device|groups")
# Those that say how the model was asked or judged. Any other is taken to choose the data.
_METHOD = re.compile(
    r"method|instructions|prompt|prompt_style|newline|stop|add_to_stop|global_prefix|chatml|tokenizer|k|tpr|random"
    r"|(increase_)?(temperature|max_tokens)|max_train_instances|data_augmentation|timeout|jury_config_path"
    r"|num_(outputs|output_tokens|respondents|logprobs|human_examples)|process_output|run_human_eval|compute_fid"
    r"|.*format.*|(use|normalize|annotator|skip)_.*"
)


@dataclass(frozen=True)
class Naming:
    model: str
    scenario: str
    task: str
    settings: dict[str, object]


def name_run(spec: dict[str, Any], folder_name: str) -> Naming:
    """With no run_spec.json, the folder's name has the same facts: `mmlu:subject=law,model=openai_gpt2`."""
    adapter = spec.get("adapter_spec", {})
    scenario, *words = re.split(r"[:,](?=[^:,=]+=)", spec.get("name", folder_name))
    scenario = scenario.partition(":")[0]
    named = dict(word.partition("=")[::2] for word in words)
    model = adapter.get("model") or named.get("model")
    if not model:
        raise UnusableLog("there is no run_spec.json beside it to name the model and scenario. Copy the whole folder")
    arguments = dict(spec["scenario_spec"].get("args", {})) if spec else {}
    rest = {key: value for key, value in named.items() if key not in arguments and not _NO_SETTING.fullmatch(key)}
    settings: dict[str, object] = {key: value for key, value in rest.items() if _METHOD.fullmatch(key)}
    arguments |= {key: value for key, value in rest.items() if key not in settings and not _restates(value, arguments)}
    settings |= {key: adapter[key] for key in _ADAPTER_SETTINGS if key in adapter}
    listed = ",".join(f"{key}={arguments[key]}" for key in sorted(arguments))
    return Naming(model, scenario, scrub(f"{scenario}:{listed}" if listed else scenario), settings)


def _restates(value: str, arguments: dict[str, object]) -> bool:
    """As `language_pair=de-en` does a scenario's source and target languages."""
    given = {str(argument) for argument in arguments.values()}
    return value in given or given.issuperset(value.split("-"))
