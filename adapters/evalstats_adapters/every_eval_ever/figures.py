"""Makes a run's scores give the figures that its aggregate record states."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from evalstats_adapters.every_eval_ever.aggregate import StatedResult
from evalstats_adapters.lm_eval.aggregations import AggregatedRows, candidates
from evalstats_core import Metric, Missing, Note, Reported, Run
from evalstats_core.catalogue import known_evaluation

Values = dict[int, object]  # by response

_USUAL_DECIMALS = (2, 3, 4)


def add_metric(run: Run, name: str, values: Values, result: StatedResult | None) -> None:
    """A metric whose figure the samples do not give is left out."""
    if result is None or result.figure is None:
        _add_mean(run, name, values)
    else:
        run.info.reported[name] = Reported(result.figure)
        _add_figure(run, name, values, result, result.figure)
    if result and name in run.scores:
        run.info.metrics[name] = replace(run.info.metrics[name], higher_is_better=result.higher_is_better)


def _add_figure(run: Run, name: str, values: Values, result: StatedResult, figure: float) -> None:
    given = {response: value for response, value in values.items() if not isinstance(value, Missing | None)}
    readings = list(_readings(result.metric, list(given.values()))) if given else []
    rows = next((rows for rows in readings if _gives(rows, figure)), None)
    is_partial = run.info.incomplete or len(given) < max(len(values), result.n_samples or 0)
    if rows is None and is_partial:  # there is nothing to check against, so the metric's name decides
        rows = next(iter(readings), None)
    if not given:
        _add_mean(run, name, values)
    elif rows and rows.statistic == "mean" and rows.weights is None:
        _add_mean(run, name, values | dict(zip(given, rows.scores.tolist(), strict=True)))
    elif rows:
        run.info.metrics[name] = Metric(rows.statistic, bounds=rows.bounds)
        run.scores[name] = rows.as_scores(list(given), [response for response in values if response not in given])
    else:
        message = f"{name} in {run.info.task} is left out. No statistic that we know gives its stated {figure:.6g}."
        run.notes.append(Note("metric-left-out", f"{run.source}: {message}", run.info.task))


def _add_mean(run: Run, name: str, values: Values) -> None:
    for response, value in values.items():
        run.score(response, name, value)


def _readings(metric: str, values: list[object]) -> Iterator[AggregatedRows]:
    """The record does not say how a figure was aggregated: in the usual way for its name, or in some other."""
    yield from candidates(metric, None, values)
    if len(values) > 1:
        yield from candidates(metric, "a function", values)


def _gives(rows: AggregatedRows, figure: float) -> bool:
    """Figures copied from a paper are rounded."""
    return rows.gives(figure) or any(round(rows.figure, digits) == figure for digits in _USUAL_DECIMALS)


def apply_harness_catalogue(run: Run, harness: str, results: Mapping[str, StatedResult]) -> None:
    """What is known of an evaluation still holds once its log is converted."""
    task = run.info.task.partition("/")[0] if harness == "lm-eval" else run.info.task  # it may end in a filter
    known = known_evaluation(harness, task, {})
    names = {name: _name_in_harness(harness, result) for name, result in results.items()}
    headline = known.headline_among(list(names.values()))
    directions = [(name, known.direction_of(original)) for name, original in names.items()]
    run.known = replace(
        run.known,
        headline=run.known.headline or tuple(name for name, original in names.items() if original == headline),
        directions=(*run.known.directions, *((name, direction) for name, direction in directions if direction)),
    )


def _name_in_harness(harness: str, result: StatedResult) -> str:
    """Inspect's results are named SCORER:METRIC, and its scores by their scorer."""
    return result.id.partition(":")[0] if harness == "Inspect" else result.metric
