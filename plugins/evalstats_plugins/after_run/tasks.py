"""Which logs hold the same task, by the rule that the report uses."""

import time
from collections.abc import Sequence

from evalstats_core import File, ReadOptions
from evalstats_core.catalogue import known_evaluation
from evalstats_core.loading.reading import read_file
from evalstats_core.table.runs.datasets import TaskVariant, data_arguments
from evalstats_core.table.runs.settings import task_arguments
from evalstats_plugins.after_run.history import Heading


class TaskMatcher:
    """Samples are read only where task arguments differ, and of one log for each choice of them."""

    def __init__(self, options: ReadOptions, seconds: float) -> None:
        self.options = options
        self.seconds_left = seconds
        self.data: dict[object, TaskVariant] = {}

    def group(self, runs: Sequence[Heading]) -> list[list[Heading]]:
        tasks: list[list[Heading]] = []
        for run in runs:
            same = next((task for task in tasks if self.are_same(task[0], run)), None)
            if same is None:
                tasks.append([run])
            else:
                same.append(run)
        return tasks

    def are_same(self, first: Heading, second: Heading) -> bool:
        if first.task != second.task:
            return False
        if task_arguments(first.info.settings) == task_arguments(second.info.settings):
            return True
        return not data_arguments([self._data(first), self._data(second)])

    def _data(self, heading: Heading) -> TaskVariant:
        arguments = task_arguments(heading.info.settings)
        key = heading.task, *arguments.items()
        if key not in self.data:
            self.data[key] = self._read(heading, arguments)
        return self.data[key]

    def _read(self, heading: Heading, arguments: dict[str, str]) -> TaskVariant:
        given = heading.settings.get("task")
        given = given if isinstance(given, dict) else {}
        known = known_evaluation(heading.harness, heading.task, given, self.options.catalogue)
        if known.data_arguments or self.seconds_left <= 0:
            return TaskVariant(arguments, known)
        start = time.monotonic()
        runs = read_file(File(heading.path, named=False), ReadOptions(catalogue=self.options.catalogue)).runs
        self.seconds_left -= time.monotonic() - start
        for run in runs:
            if run.info.task == heading.task:
                return TaskVariant.of(run, arguments)
        return TaskVariant(arguments, known)
