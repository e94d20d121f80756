"""Has the real Inspect score made-up values with any metrics, and write its log."""

import os

from inspect_ai import Epochs, Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, scorer
from inspect_ai.solver import solver


@solver
def nothing():
    async def solve(state, generate):
        return state

    return solve


def write_logs(folder, values, metrics, *, name="quiz", metadata=None, epochs=None, reducer=None, **options):
    """`values` holds, by model, a value or `Score` for each item, or with `epochs` a list of them. None is an error."""

    @scorer(metrics=metrics, name="judge")
    def judge():
        async def score(state, target):
            value = values[state.model.name][state.sample_id]
            value = value[state.epoch - 1] if epochs else value
            if value is None:
                raise RuntimeError("scripted failure")
            return value if isinstance(value, Score) else Score(value=value)

        return score

    for model, given in values.items():
        samples = [Sample(f"Question {i}?", id=i, metadata=metadata[i] if metadata else {}) for i in range(len(given))]
        repeats = Epochs(epochs, reducer) if epochs else None
        task = Task(samples, solver=nothing(), scorer=judge(), name=name, epochs=repeats, **options)
        (log,) = eval(task, model=f"mockllm/{model}", log_dir=os.fspath(folder), display="none", fail_on_error=False)
        assert log.status == "success", log.error
        yield log


def figures(logs):
    """Each model's figures by their names, as Inspect reports them."""
    return {
        log.eval.model: {name: metric.value for score in log.results.scores for name, metric in score.metrics.items()}
        for log in logs
    }
