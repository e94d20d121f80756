"""promptfoo's results as runs: one for each provider and prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from evalstats_adapters.json_logs import first_record, load_json, load_lines
from evalstats_core import File, Missing, Note, ReadOptions, Reported, Run, fingerprint
from evalstats_core.errors import UnusableLog
from evalstats_core.files.secrets import scrub
from evalstats_core.table.values import as_text

Record = dict[str, Any]

ERROR = 2  # the failureReason of a call that failed, which promptfoo scores as 0
LONGEST_LABEL = 30


def read_runs(file: File, options: ReadOptions) -> list[Run | Note] | None:
    if {"promptIdx", "testIdx", "success"} <= first_record(file).keys():
        if _has_fuller_twin(file):
            return []
        lines, incomplete = load_lines(file)
        return list(_runs({"results": {"results": lines}}, options, incomplete))
    if "evalId" in first_record(file) and ".jsonl" in file.name:  # someone else's rows, with a key of that name
        return None
    log = load_json(file)
    log = {"results": {"results": log}} if isinstance(log, list) else log
    results = log["results"].get("results") if isinstance(log.get("results"), dict) else None
    if results == []:
        raise UnusableLog("it holds no results")
    return list(_runs(log, options)) if results and {"provider", "success"} <= set(results[0]) else None


def refuse_csv(file: File) -> list[Run | Note]:
    if _has_fuller_twin(file):
        return []
    raise UnusableLog("promptfoo's CSV is a view for people to read. Run promptfoo with -o results.json")


def _has_fuller_twin(file: File) -> bool:
    twins = (file.beside(f"{file.stem}.json{ending}") for ending in ("", ".gz"))
    return not file.named and any(twin.path != file.path and twin.exists() for twin in twins)


def _runs(log: Record, options: ReadOptions, incomplete: str | None = None) -> Iterator[Run]:
    results = sorted(log["results"]["results"], key=lambda result: result.get("testIdx", 0))
    columns: dict[tuple[int, str, str], list[tuple[Record, str, str]]] = defaultdict(list)
    for result, (item, content) in zip(results, _items(results), strict=True):
        provider, prompt = (
            result["provider"].get("label") or result["provider"]["id"],
            result["prompt"].get("label", ""),
        )
        columns[result.get("promptIdx", 0), provider, prompt].append((result, item, content))
    for (column, provider, prompt), model in _names(sorted(columns)).items():
        run, seen = _start(log, model, provider, column, options), Counter[str]()
        run.info.incomplete = incomplete
        for result, item, content in columns[column, provider, prompt]:
            seen[item] += 1
            fields = {**_variables(result), "vars": _variables(result), **(_test(result).get("metadata") or {})}
            run.add(item, _scores(result), epoch=seen[item], fingerprint=content, metadata=fields)
        yield run


def _names(columns: list[tuple[int, str, str]]) -> dict[tuple[int, str, str], str]:
    """The provider, with the prompt if there are several, and with the column if that is not enough."""
    prompts = list(dict.fromkeys(prompt for *_, prompt in columns))
    alike = Counter(column[1:] for column in columns)
    names = {}
    for column, provider, prompt in columns:
        is_label = len(prompt) <= LONGEST_LABEL and not re.search(r"[\n{]", prompt)
        details = [prompt if is_label else f"prompt={prompts.index(prompt) + 1}"] * (len(prompts) > 1)
        details += [f"column={column + 1}"] * (alike[provider, prompt] > 1)
        names[column, provider, prompt] = as_text(f"{provider}[{','.join(details)}]" if details else provider)
    return names


def _start(log: Record, model: str, provider: str, column: int, options: ReadOptions) -> Run:
    config, summary = log.get("config") or {}, log["results"]
    run = Run(options, model=model, task=scrub(config.get("description") or "promptfoo"), harness="promptfoo")
    run.identity = log.get("evalId")
    if summary.get("timestamp"):
        run.info.created = datetime.fromisoformat(summary["timestamp"]).timestamp()
    prompt: Record = next(iter(summary.get("prompts", [])[column:]), {})
    declared = [one for one in config.get("providers") or () if isinstance(one, dict)]
    own = [one for one in declared if (one.get("label") or one.get("id")) == provider]
    run.model_args = {"prompt": prompt.get("raw"), "config": own[0].get("config") if len(own) == 1 else None}
    counts = [prompt.get("metrics", {}).get(f"test{outcome}Count", 0) for outcome in ("Pass", "Fail", "Error")]
    if sum(counts):
        run.info.reported["pass"] = Reported(counts[0] / sum(counts))
    return run


def _test(result: Record) -> Record:
    return result.get("testCase") or {}


def _variables(result: Record) -> Record:
    given = _test(result).get("vars") or result.get("vars") or {}
    return {name: value for name, value in given.items() if not name.startswith("_") and name != "sessionId"}


def _items(results: list[Record]) -> list[tuple[str, str]]:
    """Each result's item and content. Every repeat has a testIdx of its own, so that is no id."""
    inputs = [fingerprint([_variables(result), _test(result).get("description")]) for result in results]
    checks = [fingerprint(_test(result).get("assert")) for result in results]
    n_tests = Counter(given for given, _ in set(zip(inputs, checks, strict=True)))
    contents = [fingerprint(pair) if n_tests[pair[0]] > 1 else pair[0] for pair in zip(inputs, checks, strict=True)]
    titles = {content: _test(result).get("description") for content, result in zip(contents, results, strict=True)}
    uses = Counter(titles.values())
    return [(scrub(str(titles[one])) if titles[one] and uses[titles[one]] == 1 else one, one) for one in contents]


def _scores(result: Record) -> Record:
    named = {
        as_text(name): score
        for name, score in (result.get("namedScores") or {}).items()
        if name not in ("pass", "score")
    }
    scores = {"pass": result.get("success"), "score": result.get("score"), **dict(sorted(named.items()))}
    grading = result.get("gradingResult") or {}
    if result.get("failureReason") == ERROR or (result.get("error") and not grading):
        asked = [check["metric"] for check in _test(result).get("assert") or () if check.get("metric")]
        return dict.fromkeys([*scores, *sorted(as_text(name) for name in asked if "{" not in name)], Missing("error"))
    checks = grading.get("componentResults") or ()
    unjudged = [check for check in checks if (check.get("metadata") or {}).get("graderError")]
    lost = ["pass", "score", *((check.get("assertion") or {}).get("metric") for check in unjudged)] * bool(unjudged)
    return {name: Missing("invalid judge verdict") if name in lost else score for name, score in scores.items()}
