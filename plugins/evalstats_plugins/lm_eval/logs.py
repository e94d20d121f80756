"""The results files in an lm-eval output folder."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from evalstats_adapters.lm_eval import results as facts
from evalstats_adapters.lm_eval.finder import SamplesFinder
from evalstats_adapters.lm_eval.layout import load_results
from evalstats_core.files.sources import File
from evalstats_core.table.runs.reruns import Size
from evalstats_plugins.after_run.history import Heading
from evalstats_plugins.after_run.run_report import Ended


def ended_run(written: Sequence[str], output: str) -> Ended | None:
    """`written` are the JSON files that the run wrote. Only the first rank of a distributed run has results."""
    folder = os.path.abspath(output if os.path.isdir(output) else os.path.dirname(output))
    own = [File(path) for path in dict.fromkeys(written) if Path(path).is_relative_to(folder) and os.path.isfile(path)]
    if not (runs := [run for file in own for run in peek(file)]):
        return None
    tasks = {run.task for run in runs}
    return Ended(runs, os.path.dirname(runs[0].path), partial(_results_in, Path(folder)), partial(peek, tasks=tasks))


def _results_in(folder: Path) -> list[File]:
    return [File(str(path)) for pattern in ("*.json", "*/results*.json") for path in folder.glob(pattern)]


def peek(file: File, tasks: set[str] | None = None) -> Iterator[Heading]:
    if (results := load_results(file)) is None:
        return
    every = [task for task in results["configs"] if task in results["results"]]
    finder, date = SamplesFinder(file, results), results.get("date")
    for task in every if tasks is None else (task for task in every if task in tasks):
        samples = finder.find(task)
        n_items = facts.expected_rows(results, task) or 0
        yield Heading(
            path=(samples or file).path,
            model=facts.model_name(results),
            task=task,
            created=date if isinstance(date, float) else os.path.getmtime(file.path),
            finished=samples is not None and list(facts.declared(results, task)) != ["bypass"],
            size=Size(n_items, n_items),
            harness="lm-eval",
            settings=facts.settings(results, task),
            model_args=facts.model_args(results),
            whole=file.path,
            n_in_whole=len(every),
        )
