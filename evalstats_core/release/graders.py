"""What the logs say of how their responses were scored."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from evalstats_core.analysis.endpoints import Endpoint
from evalstats_core.files.secrets import scrub
from evalstats_core.table.model import Table
from evalstats_core.table.records import RunInfo

# A task's version stands for its scoring code, which no log holds.
_GRADING = ("scorer", "role", "grader", "task_version")


def is_grading(setting: str) -> bool:
    return setting.partition(".")[0] in _GRADING


def grades_itself(run: RunInfo) -> bool:
    model = run.model.partition("[")[0]
    return any(name.endswith(".grader") and value == model for name, value in run.settings.items())


def grader_of(table: Table, endpoint: Endpoint, models: Iterable[str], field: str | None) -> dict[str, str]:
    """The grader's settings in these models' runs. `field` is a column that names each score's grader."""
    names = set(models)
    tasks = {panel.task for panel in endpoint.panels}
    values: dict[str, set[str]] = defaultdict(set)
    for run in table.runs:
        if run.model in names and run.task in tasks:
            for name in filter(is_grading, run.settings):
                values[name].add(str(run.settings[name]))
    if field in table.frame:
        scored = np.concatenate([panel.responses.rows[~np.isnan(panel.responses.values)] for panel in endpoint.panels])
        rows = table.frame[["model", field]].iloc[scored]
        values[str(field)] = {scrub(str(value)) for value in rows[field][rows["model"].isin(names)].unique()}
    return {name: " | ".join(sorted(choices)) for name, choices in sorted(values.items())}
