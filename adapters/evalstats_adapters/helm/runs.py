"""A HELM run's per-instance statistics as a run."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalstats_adapters.json_logs import load_json
from evalstats_core import File, Note, ReadOptions, Reported, Run
from evalstats_core.errors import UnusableLog, counted, listing, suggestion
from evalstats_core.files.records import decoder, shape
from evalstats_core.files.secrets import scrub
from evalstats_core.table.model import Metric

Record = dict[str, Any]

PER_INSTANCE = "per_instance_stats.json"
_COMPANIONS = (
    "run_spec.json",
    "stats.json",
    "scenario_state.json",
    "display_predictions.json",
    "display_requests.json",
)
_SETTINGS = ("method", "instructions", "max_train_instances", "temperature", "max_tokens")
_BOOKKEEPING = re.compile(r"(num|finish_reason|training|inference)_.*|batch_size|prompt_truncated|max_prob|logprob")
_LOWER_IS_BETTER = re.compile(
    r"bits_per_byte|perplexity|absolute_value_difference|(edit_)?distance|longest_common_prefix_length"
    r"|.*toxic.*|(training|inference)_.*"
)
# A run does not say which metric HELM's leaderboards show. The first of these that it has usually is that one.
_HEADLINES = (
    *("final_number_exact_match", "math_equiv_chain_of_thought", "math_equiv", "chain_of_thought_correctness"),
    *("ifeval_strict_accuracy", "omni_math_accuracy", "wildbench_score_rescaled", "safety_score", "bbq_accuracy"),
    *("exact_match_indicator", "f1_set_match", "pass", "test_avg", "rouge_2", "f1_score"),
)
_STATS = list[shape("name", "mean")]  # type: ignore[misc, valid-type]
_decode = decoder(list[shape("instance_id", "train_trial_index", "perturbation", stats=_STATS)])  # type: ignore[misc]


def read_runs(file: File, options: ReadOptions) -> list[Run | Note] | None:
    if file.name in _COMPANIONS and (main := file.beside(PER_INSTANCE)).exists():
        return list(_read(main, options)) if file.named else []
    is_per_instance = re.search(rb'"instance_id"', file.head) and re.search(rb'"stats"\s*:\s*\[', file.head)
    if is_per_instance:
        return list(_read(file, options))
    if file.name == "run_spec.json":
        raise UnusableLog(f"there is no {PER_INSTANCE} beside it, so the HELM run has no scores of single items")
    return None


def _read(file: File, options: ReadOptions) -> Iterator[Run | Note]:
    spec = _companion(file, "run_spec.json") or {}
    run, entries = _start(file, spec, options), load_json(file, _decode)
    originals = [entry for entry in entries if not entry.get("perturbation")]
    splits = Counter(split for _, split in {(e["instance_id"], _split(e)) for e in originals if e["stats"]})
    split = _chosen_split(splits, options.split)
    _add_scores(run, [entry for entry in originals if entry["stats"] and split in (_split(entry), "all")], options)
    if not run.scores:
        raise UnusableLog("it holds only counts and timings. HELM computes this scenario's metrics on the whole set")
    _declare_metrics(run, spec)
    for stat in _companion(file, "stats.json") or ():
        if stat["name"] == {"name": stat["name"]["name"], "split": split} and stat["name"]["name"] in run.scores:
            run.info.reported[stat["name"]["name"]] = Reported(stat.get("mean", float("nan")))
    yield run
    if split != "all" and (set(splits) != {options.split}):
        others = listing(sorted(set(splits) - {split}))
        rest = f", not on {others}; --split changes that" if others else ", the only one that was run"
        yield Note("helm", f"{run.info.task} is scored on HELM's {split} split{rest}.", run.info.task)
    if perturbed := len({entry["instance_id"] for entry in entries if entry.get("perturbation")}):
        message = f"In {run.info.task}, the perturbed copies of {counted(perturbed, 'item')} are left out."
        yield Note("helm", message, run.info.task)


def _companion(file: File, name: str) -> Any:
    return load_json(other) if file.content is None and (other := file.beside(name)).exists() else None


def _start(file: File, spec: Record, options: ReadOptions) -> Run:
    """With no run_spec.json, the folder's name has the same facts: `mmlu:subject=law,model=openai_gpt2`."""
    adapter, folder = spec.get("adapter_spec", {}), os.path.dirname(os.path.abspath(str(file)))
    scenario, _, words = spec.get("name", os.path.basename(folder)).partition(":")
    named = dict(word.partition("=")[::2] for word in words.split(",") if word)
    arguments = spec["scenario_spec"].get("args", {}) if spec else {k: v for k, v in named.items() if "model" not in k}
    model = adapter.get("model") or named.get("model")
    if not model:
        raise UnusableLog("there is no run_spec.json beside it to name the model and scenario. Copy the whole folder")
    run = Run(
        options,
        model=model,
        task=scrub(f"{scenario}:{','.join(f'{key}={arguments[key]}' for key in sorted(arguments))}".rstrip(":")),
        harness="HELM",
        sources=(str(file),),
        settings={name: adapter.get(name) for name in _SETTINGS},
    )
    run.identity, run.model_args = folder, {"backend": adapter.get("model_deployment")}
    return run


def _split(entry: Record) -> str:
    return str(entry["stats"][0]["name"].get("split"))


def _chosen_split(splits: Counter[str], wanted: str) -> str:
    if wanted == "all" or wanted in splits:
        return wanted
    if wanted == "test" and len(splits) == 1:
        return next(iter(splits))
    raise UnusableLog(f"it has no split {wanted!r} for --split. {suggestion(wanted, splits)}".rstrip("."))


def _add_scores(run: Run, entries: list[Record], options: ReadOptions) -> None:
    """Each of HELM's metric classes writes an entry of its own for an instance, and they may repeat a statistic."""
    responses: dict[tuple[str, int], tuple[Record, Record]] = {}
    for entry in entries:
        about = {key: entry["stats"][0]["name"].get(key) for key in ("split", "sub_split")}
        scores, _ = responses.setdefault((entry["instance_id"], entry.get("train_trial_index", 0)), ({}, about))
        for stat in entry["stats"]:
            if (name := stat["name"]["name"]) in options.metric or not _BOOKKEEPING.fullmatch(name):
                scores.setdefault(name, stat.get("mean"))
    for (item, trial), (scores, about) in responses.items():
        run.add(item, scores, epoch=trial + 1, metadata=about)


def _declare_metrics(run: Run, spec: Record) -> None:
    is_choice = "multiple_choice" in spec.get("adapter_spec", {}).get("method", "multiple_choice")
    matches = ("exact_match", "quasi_exact_match")[:: 1 if is_choice else -1]
    order = (*["bleu_4"] * run.info.task.startswith("wmt"), *_HEADLINES, *matches, *sorted(run.scores))
    run.info.metrics = {
        name: Metric(higher_is_better=not _LOWER_IS_BETTER.fullmatch(name)) for name in order if name in run.scores
    }
