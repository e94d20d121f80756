"""Sort the default report on a script's two logs into right, declined or wrong."""

import math
from dataclasses import dataclass
from fnmatch import fnmatchcase

from inspect_ai.log import read_eval_log
from script import MODELS

import evalstats_core as es

RIGHT, DECLINED, WRONG = "right", "declined", "wrong"


@dataclass(frozen=True)
class Outcome:
    kind: str
    cause: str


@dataclass(frozen=True)
class Figure:
    """A logged figure, with its value for each model."""

    scorer: str
    score: str
    metric: str
    reducer: str | None
    values: dict

    @property
    def label(self):
        name = f"{self.score}/{self.metric}"
        return f"{name}@{self.reducer}" if self.reducer else name

    def matches(self, pattern):
        return fnmatchcase(self.label, pattern) or fnmatchcase(f"{self.score}/{self.metric}", pattern)

    def equals(self, estimates):
        return all(_is_close(estimates.get(model), self.values.get(model)) for model in MODELS)

    def is_called(self, name):
        """Whether a reader would take a metric of this name for this figure."""
        owners = ["", f"{self.scorer}.", f"{self.score}.", f"{self.scorer}.{self.score}."]
        without_package = self.metric.rpartition("/")[2]
        names = [owner + metric for owner in owners for metric in (self.metric, without_package)]
        return name.removesuffix(f"/{self.reducer}") in names


def _is_close(estimate, value):
    return estimate is not None and value is not None and math.isclose(estimate, value, rel_tol=1e-6, abs_tol=1e-9)


def logged_figures(folder):
    """The figures in the order of the log, whose first is Inspect's headline."""
    values = {}
    for model in MODELS:
        log = read_eval_log(folder / f"{model}.eval", header_only=True)
        for score in log.results.scores:
            for name, metric in score.metrics.items():
                values.setdefault((score.scorer, score.name, name, score.reducer), {})[model] = metric.value
    return [Figure(*key, by_model) for key, by_model in values.items()]


def headline_figures(script, figures):
    if script.headline is None:
        return figures[:1]
    headlines = [figure for figure in figures if any(map(figure.matches, script.headline))]
    if script.headline and not headlines:
        raise ValueError(f"{script.name}: no figure is {script.headline}; there are {[f.label for f in figures]}")
    return headlines


def judge(script, folder):
    figures = logged_figures(folder)
    headlines = headline_figures(script, figures)
    try:
        report = es.report(str(folder)).to_dict()
    except es.InputError as error:
        if not figures:
            return Outcome(RIGHT, "there are no scores, and no report")
        return Outcome(DECLINED, f"no report: {' '.join(str(error).split())}")
    except Exception as error:
        return Outcome(WRONG, f"crash: {error!r}")
    return judge_report(script, report, figures, headlines)


def judge_report(script, report, figures, headlines):
    scores = {}
    for row in report["scores"]:
        if row["level"] == "task":
            scores.setdefault(row["metric"], {})[_model(row["model"])] = row
    outcomes = [_misnamed(metric, rows, figures) for metric, rows in scores.items()]
    for row in report["comparisons"]:
        if row["level"] == "task":
            outcomes.append(_comparison(script, row, scores[row["metric"]], figures, headlines))
    for kind in (WRONG, RIGHT, DECLINED):
        for outcome in outcomes:
            if outcome and outcome.kind == kind:
                return outcome
    return Outcome(DECLINED, f"no comparison; the report shows {', '.join(scores) or 'nothing'}")


def _model(label):
    (model,) = [model for model in MODELS if model in label]
    return model


def _estimates(rows):
    return {model: row["estimate"] for model, row in rows.items()}


def _numbers(values):
    return " and ".join("none" if values.get(model) is None else f"{values[model]:.4g}" for model in MODELS)


def _misnamed(metric, rows, figures):
    namesakes = [figure for figure in figures if figure.is_called(metric)]
    shown = {model: estimate for model, estimate in _estimates(rows).items() if estimate is not None}
    for figure in namesakes:
        if all(_is_close(estimate, figure.values.get(model)) for model, estimate in shown.items()):
            return None
    if namesakes:
        return Outcome(WRONG, f"{metric} is shown as {_numbers(shown)}, and logged as {_numbers(namesakes[0].values)}")
    return None


def _comparison(script, row, rows, figures, headlines):
    metric, verdict = row["metric"], row["verdict"]
    estimates = _estimates(rows)
    winner = {"better": row["model"], "worse": row["baseline"]}.get(verdict)
    if winner and script.neither:
        return Outcome(WRONG, f"a winner is named on {metric}, though {script.neither}")
    if winner and _model(winner) == "bad":
        return Outcome(WRONG, f"the bad model is called better on {metric} ({_numbers(estimates)})")
    if not any(figure.equals(estimates) for figure in headlines):
        found = next((figure.label for figure in figures if figure.equals(estimates)), "no logged figure")
        wanted = " or ".join(figure.label for figure in headlines) or "not in the log"
        cause = f"compares {metric} ({_numbers(estimates)}), which is {found}; the headline is {wanted}"
        return Outcome(WRONG if winner else DECLINED, cause)
    if any(score["ci_low"] is None or score["ci_high"] is None for score in rows.values()):
        return Outcome(WRONG if winner else DECLINED, f"{metric} has no interval")
    if winner:
        return Outcome(RIGHT, metric)
    return _without_winner(script, row, estimates)


def _without_winner(script, row, estimates):
    metric, verdict = row["metric"], row["verdict"]
    difference = estimates[_model(row["model"])] - estimates[_model(row["baseline"])]
    if verdict in ("higher", "lower"):
        if (verdict == "higher") != (difference > 0):
            return Outcome(WRONG, f"the verdict on {metric} is {verdict}, and the difference is {difference:.4g}")
        if script.neither:
            return Outcome(RIGHT, metric)
        return Outcome(DECLINED, f"the direction of {metric} is unknown")
    if script.neither and difference == 0:
        return Outcome(RIGHT, metric)
    return Outcome(DECLINED, f"the verdict on {metric} ({_numbers(estimates)}) is {verdict}")
