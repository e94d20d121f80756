"""Goes through every task that lm-eval ships, and sorts it into right, declined or wrong.

    python tests/walks/lm_eval_tasks.py [FAMILY ...]

Two scripted models get results as lm-eval would save them, by the task's own aggregation. A task is right if we show
its headline figure and the good model wins, or nobody does where neither way is better. It is declined if we name no
winner and show no other figure under that name. Tasks of a family that are alike in all that matters are run once.
"""

import json
import math
import sys
import tomllib
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import lm_eval.api.metrics
import numpy as np
from lm_eval.api import registry
from lm_eval.tasks._yaml_loader import load_yaml
from lm_eval_scripts import definitions, shape_of, stand_in

import evalstats_core as es
from evalstats_core.catalogue import known_evaluation

TASKS = Path(lm_eval.__file__).parent / "tasks"
TRUTH = tomllib.loads(Path(__file__).with_name("lm_eval_truth.toml").read_text())
N_ITEMS = 124
GOOD, BAD = 0.85, 0.35

# Tasks that are classes declare nothing in YAML. Their metrics and aggregations are from reading.
CLASSES = {
    "squadv2": {"exact": "squad_v2_exact", "f1": "squad_v2_f1"},
    "scrolls_contractnli": {"acc": "mean", "acc_norm": "mean"},
    "scrolls_quality": {"acc": "mean", "acc_norm": "mean"},
    "scrolls_qasper": {"f1": "scrolls"},
    "scrolls_narrativeqa": {"f1": "scrolls"},
    "scrolls": {"rouge1": "scrolls"},
    "unitxt": {"f1_micro": "unitxt"},
    **{family: {"contains": "mean"} for family in ("fda", "swde", "squad_completion")},
}


@dataclass(frozen=True)
class Declared:
    name: str  # in the results
    saved_as: str  # in the saved configuration
    aggregation: str  # its function's name
    saved_aggregation: str | None
    module: str | None
    higher_is_better: bool | None  # as the YAML has it
    logged_direction: bool | None


@dataclass(frozen=True)
class Case:
    family: str
    metrics: tuple[Declared, ...]
    filters: tuple[str, ...]
    is_class: bool
    headline: str
    direction: str


def declared_metric(entry):
    module, _, name = entry["metric"].rpartition(".") if "/" in entry["metric"] else ("", "", entry["metric"])
    saved_as = f"def {name}(items): ..." if module else name
    stated = entry.get("higher_is_better")
    logged = stated
    if stated is None and name in registry.higher_is_better_registry:
        logged = registry.is_higher_better(name)
    if name == "pass_at_k":  # it returns its own names, for which the log has no direction
        name, logged = "pass@1", None
    given = entry.get("aggregation")
    if given and "/" in given:
        module, _, function = given.rpartition(".")
        return Declared(name, saved_as, function, f"def {function}(items): ...", module + ".py", stated, logged)
    if given:
        function = registry.get_aggregation(given).__name__
    elif name in registry.metric_agg_registry:
        function = registry.get_metric_aggregation(name).__name__
    else:  # a function that passes texts through to an outside scorer
        function = name
    return Declared(name, saved_as, function, given, None, stated, logged)


def case_of(family, config):
    task = config["task"]
    if "class" in config:
        read = CLASSES.get(task) or CLASSES[family]
        metrics = [Declared(name, name, function, None, None, True, True) for name, function in read.items()]
    else:
        output = config.get("output_type", "generate_until")
        entries = config.get("metric_list") or [{"metric": name} for name in registry.DEFAULT_METRIC_REGISTRY[output]]
        metrics = [declared_metric(entry) for entry in entries]
        if output == "loglikelihood_rolling":
            metrics = [metric for metric in metrics if metric.name != "perplexity"]  # declared, but never computed
    truth = next((entry for entry in TRUTH["task"] if any(fnmatchcase(task, name) for name in entry["names"])), {})
    headline = next(metric for metric in metrics if metric.name == truth.get("headline", metrics[0].name))
    filters = tuple(entry["name"] for entry in config.get("filter_list") or []) or ("none",)
    direction = truth.get("direction") or declared_direction(headline)
    return Case(family, tuple(metrics), filters, "class" in config, headline.name, direction)


def declared_direction(metric):
    if metric.higher_is_better is None:
        return next(direction for direction, names in TRUTH["undeclared"].items() if metric.name in names)
    return "higher" if metric.higher_is_better else "lower"


def all_cases(families):
    """Each kind of case, with its tasks. Tasks that our catalogue tells apart are different kinds."""
    cases = defaultdict(list)
    for path in sorted(TASKS.rglob("*.yaml")):
        family = path.relative_to(TASKS).parts[0]
        if families and family not in families:
            continue
        config = load_yaml(path, resolve_func=False)
        if isinstance(config.get("task"), str):
            cases[case_of(family, config), known_evaluation("lm-eval", config["task"], {})].append(config["task"])
    return [(case, tasks) for (case, _), tasks in cases.items()]


def aggregate(metric, values):
    """The figure, and whether lm-eval's own function gave it."""
    try:
        if metric.module:
            return definitions(metric.module)[metric.aggregation](values), True
        return vars(lm_eval.api.metrics)[metric.aggregation](values), True
    except (ImportError, NameError, KeyError, ValueError):
        if stand_in(metric.aggregation) is None:
            raise
        return stand_in(metric.aggregation)(values), False


def scripted_results(case, task, skill):
    """As simple_evaluate() returns them. Also whether the headline's figure is from lm-eval's own function."""
    rng = np.random.default_rng(round(100 * skill))
    figures, samples, is_real = {}, [], False
    for filter_name in case.filters:
        rows = [{"doc_id": item, "doc": {"n": item}, "filter": filter_name} for item in range(N_ITEMS)]
        for metric in case.metrics:
            is_headline, shape = metric.name == case.headline, shape_of(metric.aggregation)
            if shape is None and not is_headline:
                continue
            # A plain score has no direction of its own, so the good model gets less of what is bad.
            is_reversed = is_headline and case.direction == "lower" and metric.aggregation == "mean"
            values = [shape(rng, item, 1 - skill if is_reversed else skill) for item in range(N_ITEMS)]
            with warnings.catch_warnings(record=True):  # discrim_eval's regression complains of scripted scores
                figures[f"{metric.name},{filter_name}"], by_lm_eval = aggregate(metric, values)
            is_real |= is_headline and by_lm_eval
            for row, value in zip(rows, values, strict=True):
                row[metric.name] = value
        samples += rows
    config = {"filter_list": [{"name": name} for name in case.filters]}
    if not case.is_class:
        config["metric_list"] = [{"metric": m.saved_as, "aggregation": m.saved_aggregation} for m in case.metrics]
    results = {
        "results": {task: figures},
        "configs": {task: config},
        "higher_is_better": {task: {metric.name: metric.logged_direction for metric in case.metrics}},
        "samples": {task: samples},
    }
    return json.loads(json.dumps(results, default=float)), is_real


def judge(case, task, logs):
    """The outcome, and what we did if that is wrong."""
    key = f"{case.headline},{case.filters[0]}"
    name = key.removesuffix(",none")
    try:
        result = es.report(logs, baseline="bad")
    except es.InputError as error:
        if "cannot reproduce" not in str(error):
            raise
        return "declined", "no metric is reproduced"
    shown = result.scores[result.scores["metric"] == name].set_index("model")["estimate"].dropna()
    for model, estimate in shown.items():
        reported = logs[model]["results"][task][key]
        if not math.isclose(estimate, reported, rel_tol=1e-5):
            return "wrong", f"{name} is {estimate:.6g}, not {reported:.6g}"
    verdicts = list(zip(result.comparisons["metric"], result.comparisons["verdict"], strict=True))
    expected = ["higher", "lower"] if case.direction == "none" else ["better"]
    if any(verdicts == [(name, verdict)] for verdict in expected) and len(shown) == 2:
        return "right", ""
    if all(metric == name and verdict not in ("better", "worse") for metric, verdict in verdicts):
        return "declined", name
    return "wrong", f"{verdicts}, though the headline is {name} and its direction {case.direction}"


def main(families):
    np.random.seed(0)  # noqa: NPY002 (ROUGE's bootstrap uses the global generator)
    n_tasks, n_real, by_family, details = Counter(), 0, defaultdict(set), defaultdict(Counter)
    cases = all_cases(families)
    for case, tasks in cases:
        (good, is_real), (bad, _) = (scripted_results(case, tasks[0], skill) for skill in (GOOD, BAD))
        outcome, detail = judge(case, tasks[0], {"good": good, "bad": bad})
        n_tasks[outcome] += len(tasks)
        n_real += len(tasks) if is_real else 0
        by_family[case.family].add(outcome)
        if outcome != "right":
            details[outcome, case.family][detail] += len(tasks)
    for (outcome, family), found in sorted(details.items()):
        print(f"{outcome}: {family}: " + ", ".join(f"{detail} ({count})" for detail, count in found.items()))
    print(f"{n_tasks.total()} tasks of {len(cases)} kinds, {n_real} with lm-eval's own aggregation")
    print("tasks: " + ", ".join(f"{n_tasks[outcome]} {outcome}" for outcome in ("right", "declined", "wrong")))
    mixes = Counter(" and ".join(sorted(outcomes, reverse=True)) for outcomes in by_family.values())
    print(f"{len(by_family)} families: " + ", ".join(f"{count} {mix}" for mix, count in mixes.most_common()))
    return 1 if n_tasks["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
