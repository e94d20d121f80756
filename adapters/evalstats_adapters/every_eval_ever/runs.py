"""Instance-level records as runs. There is a record for each sample and metric."""

from collections import Counter, defaultdict
from typing import Any

from evalstats_adapters.json_logs import first_record, load_json, load_lines
from evalstats_core import File, Missing, Note, ReadOptions, Reported, Run
from evalstats_core.errors import UnusableLog
from evalstats_core.files.records import decoder, shape
from evalstats_core.table.model import Metric
from evalstats_core.table.values import as_text

Record = dict[str, Any]

_RUN_KEYS = ("evaluation_id", "model_id", "evaluation_name")
_decode = decoder(
    shape(*_RUN_KEYS, "evaluation_result_id", "sample_id", "sample_hash", "evaluation", "error", "metadata")
)


def read_runs(file: File, options: ReadOptions) -> list[Run | Note] | None:
    if {*_RUN_KEYS, "sample_id", "evaluation"} <= first_record(file).keys():
        return _read_samples(file, options)
    if b'"schema_version"' not in file.head or b'"evaluation_results"' not in file.head:
        return None
    if not file.named:
        return []
    for samples in (file.beside(f"{file.stem}{ending}.jsonl") for ending in ("_samples", "")):
        if samples.exists():
            return _read_samples(samples, options)
    raise UnusableLog(f"it holds only totals. Give its instance-level file, {file.stem}_samples.jsonl")


def _read_samples(file: File, options: ReadOptions) -> list[Run | Note]:
    (records, incomplete), by_run = load_lines(file, _decode), defaultdict(list)
    for record in records:
        by_run[tuple(record[key] for key in _RUN_KEYS)].append(record)
    aggregate, runs = _aggregate(file), list[Run | Note]()
    for (identity, model, task), own in by_run.items():
        run = Run(options, model=model, task=task, harness="Every Eval Ever", sources=(str(file),))
        run.identity, run.info.incomplete = identity, incomplete
        _add_scores(run, own)
        _declare_metrics(run, aggregate.get("evaluation_results", []))
        runs.append(run)
    return runs


def _aggregate(file: File) -> Record:
    other = file.beside(f"{file.stem.removesuffix('_samples')}.json")
    found = load_json(other) if other.path != file.path and other.exists() else None
    return found if isinstance(found, dict) else {}


def _metric(record: Record) -> str:
    name = (record.get("evaluation_result_id") or "").removeprefix(record["evaluation_name"])
    return name.lstrip(".:/#_") or "score"


def _add_scores(run: Run, records: list[Record]) -> None:
    """A sample that comes again is another epoch, unless its content differs."""
    contents = Counter(item for item, _ in {(record["sample_id"], record.get("sample_hash")) for record in records})
    seen, responses = Counter[tuple[str, str]](), dict[tuple[str, int], int]()
    for record in records:
        item, content, metric = record["sample_id"], record.get("sample_hash"), _metric(record)
        content = as_text(content) if content else None
        item = f"{item}#{content[:8]}" if content and contents[item] > 1 else item
        seen[item, metric] += 1
        if (key := (item, seen[item, metric])) not in responses:
            responses[key] = run.add(item, epoch=key[1], fingerprint=content, metadata=record.get("metadata"))
        score = record["evaluation"].get("score", record["evaluation"].get("is_correct"))
        run.score(responses[key], metric, Missing("error") if record.get("error") else score)


def _declare_metrics(run: Run, results: list[Record]) -> None:
    """In the aggregate's order, with its directions and figures."""
    own = [result for result in results if result.get("evaluation_name") == run.info.task]
    declared = {"score": own[0]} if len(own) == 1 and list(run.scores) == ["score"] else {_metric(r): r for r in own}
    run.info.metrics = {}
    for name in (name for name in (*declared, *sorted(run.scores)) if name in run.scores):
        result = declared.get(name, {})
        run.info.metrics[name] = Metric(higher_is_better=not result.get("metric_config", {}).get("lower_is_better"))
        if isinstance(figure := result.get("score_details", {}).get("score"), int | float):
            run.info.reported[name] = Reported(figure)
