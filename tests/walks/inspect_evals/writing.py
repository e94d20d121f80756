"""Write a script's two logs with Inspect's own results code and log writer, and the evaluation's own metrics."""

import inspect
import os
import sys
from importlib.metadata import version
from pathlib import Path

import inspect_evals
import inspect_evals._registry
import yaml
from inspect_ai import Task
from inspect_ai._eval.task.log import resolve_eval_metrics, resolve_eval_scorers
from inspect_ai._eval.task.results import eval_results
from inspect_ai._eval.task.task import task_score_names
from inspect_ai._util import registry
from inspect_ai.log import EvalConfig, EvalDataset, EvalLog, EvalSample, EvalSpec, EvalStats, write_eval_log
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import SampleScore, Score, mean, scorer
from inspect_ai.scorer._metric import to_metric_specs
from inspect_ai.scorer._reducer import reducer_log_names
from inspect_ai.scorer._scorer import as_scorer_spec, unique_scorer_name
from scoring import scoring_of
from script import MODELS, SAMPLES, Response, Scored

CREATED = "2026-01-01T12:00:00+00:00"


def stay_offline():
    """Fail, in place of downloading, if building a scorer reaches for the network."""

    def refuse(event, arguments):
        if event in ("socket.connect", "socket.getaddrinfo"):
            raise RuntimeError("the walk must not use the network")

    os.environ["INSPECT_EVAL_MODEL"] = "mockllm/model"
    sys.addaudithook(refuse)


def evaluation_of_each_task():
    """Every task that the package registers or lists, with the evaluation that it belongs to."""
    evaluations = {}
    for function in registry.registry_find(lambda info: info.type == "task"):
        package, _, name = registry.registry_info(function).name.partition("/")
        if package == "inspect_evals":
            evaluations[name] = function.__module__.split(".")[1]
    for listing in Path(inspect_evals.__file__).parent.glob("*/eval.yaml"):
        for task in yaml.safe_load(listing.read_text())["tasks"]:
            evaluations[task["name"]] = listing.parent.name
    return evaluations


def write_logs(script, folder):
    function = registry.registry_lookup("task", f"inspect_evals/{script.task}")
    task = task_without_data(script, function)
    folder.mkdir(parents=True, exist_ok=True)
    for model in MODELS:
        write_eval_log(log_of(script, function, task, model), folder / f"{model}.eval")


def task_without_data(script, function):
    if script.outside_scorer:
        scoring = {"scorer": scorer([mean()], name=script.outside_scorer)(_idle_scorer)()}
    else:
        given = {"get_model": lambda *args, **kwargs: get_model("mockllm/model")} | script.given
        adapt = _without_building if script.heavy_scorers else None
        scoring = scoring_of(function, script.arguments, given, adapt)
    task = Task(**scoring)
    registry.set_registry_info(task, registry.registry_info(function))
    return task


def _idle_scorer():
    async def score(state, target):
        return None

    return score


def _without_building(value):
    """For a scorer's factory, one that gives the same name, arguments and metrics without running it."""
    if not (inspect.isfunction(value) and registry.is_registry_object(value, "scorer")):
        return value

    def factory(*args, **kwargs):
        score = _idle_scorer()
        registry.registry_tag(inspect.unwrap(value), score, registry.registry_info(value), *args, **kwargs)
        return score

    return factory


def log_of(script, function, task, model):
    names = score_names(task)
    epochs = range(1, (task.epochs or 1) + 1)
    samples = [sample_of(script, names, model, index, epoch) for epoch in epochs for index in range(SAMPLES)]
    results, reductions = eval_results(
        samples=len(samples),
        scores=[sample_scores(sample, task, names) for sample in samples],
        reducers=task.epochs_reducer,
        scorers=task.scorer,
        metrics=task.metrics,
        scorer_names=names,
        headline_metric=task.headline_metric,
    )
    log = EvalLog(
        status="success",
        eval=header_of(script, function, task, model),
        results=results,
        stats=EvalStats(started_at=CREATED, completed_at=CREATED),
        samples=samples,
    )
    log.reductions = reductions
    return log


def score_names(task):
    names = []
    for task_scorer in task.scorer:
        names.append(unique_scorer_name(task_scorer, names))
    return task_score_names(task) or names


def sample_of(script, names, model, index, epoch):
    metadata = script.sample_metadata(index)
    drawn = script.score(Response(script, model, index, epoch, metadata))
    values = drawn if isinstance(drawn, tuple) else (drawn,)
    scores = {}
    for name, value in zip(names, values, strict=True):
        if isinstance(value, Scored):
            scores[name] = Score(value=value.value, answer=value.answer, metadata=value.metadata)
        elif value is not None:
            scores[name] = Score(value=value)
    return EvalSample(
        id=index + 1,
        epoch=epoch,
        input=f"Simulated question {index + 1} of {script.task}",
        target="",
        output=ModelOutput.from_content(f"mockllm/{model}", "A simulated answer"),
        metadata=metadata,
        scores=scores,
    )


def sample_scores(sample, task, names):
    return {
        name: SampleScore(
            score=sample.scores[name],
            sample_id=sample.id,
            sample_metadata=sample.metadata,
            scorer=registry.registry_unqualified_name(task_scorer),
        )
        for name, task_scorer in zip(names, task.scorer, strict=True)
        if name in sample.scores
    }


def header_of(script, function, task, model):
    identity = f"{script.name}-{model}"
    return EvalSpec(
        eval_id=identity,
        run_id=identity,
        task_id=identity,
        created=CREATED,
        task=task.name,
        task_version=task.version,
        task_registry_name=task.registry_name,
        task_display_name=task.display_name,
        task_args=registry.extract_named_params(inspect.unwrap(function), True, **script.arguments),
        task_args_passed=script.arguments,
        model=f"mockllm/{model}",
        dataset=EvalDataset(samples=SAMPLES, sample_ids=list(range(1, SAMPLES + 1)), shuffled=False),
        scorers=resolve_eval_scorers([as_scorer_spec(each) for each in task.scorer], task_score_names(task)),
        metrics=resolve_eval_metrics(to_metric_specs(task.metrics)) if task.metrics else None,
        headline_metric=task.headline_metric,
        config=EvalConfig(epochs=task.epochs or 1, epochs_reducer=reducer_log_names(task.epochs_reducer)),
        packages={name: version(name) for name in ("inspect_ai", "inspect_evals")},
    )
