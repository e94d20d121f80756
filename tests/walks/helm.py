"""Checks our headline and winner on every run group of HELM's schemas, with scripted runs.

    python tests/walks/helm.py PATH/TO/helm

The path is the folder of the `helm` package (crfm-helm). It is read, and never imported. In each group's runs, the
good model is better on the main metric in the main split, and worse on every other metric and in the other split.
"""

import ast
import json
import re
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import yaml

import evalstats_core as es

N_ITEMS = 40
DECOYS = ("exact_match", "quasi_exact_match", "f1_score", "rouge_2", "bleu_4")
RATES = {True: 0.9, False: 0.2}  # of a score that is high, and of one that is low


@dataclass
class Group:
    name: str
    split: str
    main: list[str] = field(default_factory=list)  # several where the schemas differ
    shown: set[str] = field(default_factory=set)


def read_schemas(package):
    """The run groups, and whether lower is better for each metric."""
    groups, lower = {}, defaultdict(set)
    for path in sorted((package / "benchmark" / "static").glob("schema_*.yaml")):
        schema = yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)
        tables = {table["name"]: [metric["name"] for metric in table["metrics"]] for table in schema["metric_groups"]}
        for metric in schema.get("metrics", ()):
            if "lower_is_better" in metric:
                lower[metric["name"]].add(metric["lower_is_better"])
        for entry in schema["run_groups"]:
            environment = entry.get("environment")
            if not environment or environment["main_split"] == "none":  # it only gathers the runs of other groups
                continue
            shown = [name for table in entry.get("metric_groups", ()) for name in tables.get(table, ())]
            group = groups.setdefault(entry["name"], Group(entry["name"], environment["main_split"]))
            group.main.append(environment.get("main_name") or shown[0])
            group.shown.update(name for name in shown if "$" not in name)
    return list(groups.values()), {name: values.pop() for name, values in lower.items() if len(values) == 1}


def read_run_specs(package):
    """By group, the scenario and all the groups of a run spec that spells them out."""
    found = {}
    for path in sorted((package / "benchmark" / "run_specs").glob("*.py")):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "RunSpec":
                given = {keyword.arg: keyword.value for keyword in call.keywords}
                scenario = re.match(r"f?'(\w+)[:']", ast.unparse(given["name"]))
                listed = getattr(given.get("groups"), "elts", ())
                if scenario and all(isinstance(group, ast.Constant) for group in listed):
                    names = [group.value for group in listed]
                    found |= dict.fromkeys(names[-1:], (scenario[1], names))
    return found


def whole_set_metrics(package):
    """A pattern for the metrics that HELM writes for no single instance."""
    names = {"classification_.*"}  # their names are put together at run time
    for path in (package / "benchmark" / "metrics").rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and "EvaluateInstancesMetric" in map(ast.unparse, node.bases):
                names.update(re.findall(r"MetricName\((?:name=)?'(\w+)'", ast.unparse(node)))
    # One such class reuses the names of the basic metrics, which every other scenario has for each instance.
    return re.compile("|".join(sorted(names - set(DECOYS))))


def instance_values(metric, is_high):
    """The statistics that HELM writes for each instance."""
    values = [float(item < RATES[is_high] * N_ITEMS) for item in range(N_ITEMS)]
    if metric == "bits_per_byte":
        return {"logprob": [-10 - 10 * value for value in values], "num_bytes": [10] * N_ITEMS}
    return {metric: values}


def write_run(folder, model, group, run_spec, lower, whole_set):
    entries, figures = [], []
    for split in ("test", "valid"):
        columns = {}
        for metric in sorted({*group.main, *group.shown, *DECOYS}):
            is_better = (model == "good") == (metric in group.main and split == group.split)
            is_high = is_better != lower.get(metric, False)
            if metric != "bits_per_byte":
                figures.append({"name": {"name": metric, "split": split}, "mean": RATES[is_high]})
            if not whole_set.fullmatch(metric) and metric not in ("logprob", "num_bytes"):
                columns |= instance_values(metric, is_high)
        for item in range(N_ITEMS):
            stats = [{"name": {"name": name, "split": split}, "mean": values[item]} for name, values in columns.items()]
            entries.append({"instance_id": f"{split}{item}", "train_trial_index": 0, "stats": stats})
    scenario, groups = run_spec
    spec = {
        "name": f"{scenario}:model={model}",
        "scenario_spec": {},
        "adapter_spec": {"model": model},
        "groups": groups,
    }
    (folder / model).mkdir()
    for name, content in (("run_spec", spec), ("stats", figures), ("per_instance_stats", entries)):
        (folder / model / f"{name}.json").write_text(json.dumps(content))


def judge(folder, group):
    """The outcome, and what the report said."""
    try:
        rows = es.compare(folder).comparisons
    except es.InputError as error:
        return "declined", str(error).partition(" --metric")[0]
    decided = rows[rows["verdict"].isin(["better", "worse"])]
    if decided.empty:
        return "declined", f"no winner on {group.main[0]}"
    row = decided.iloc[0]
    winner = row["model"] if row["verdict"] == "better" else row["baseline"]
    outcome = "right" if winner == "good" and row["metric"] in group.main else "wrong"
    return outcome, f"{winner} wins on {row['metric']}, and the main metric is {group.main[0]}"


def main(package):
    groups, lower = read_schemas(package)
    run_specs, whole_set = read_run_specs(package), whole_set_metrics(package)
    outcomes = {"right": [], "declined": [], "wrong": []}
    for group in groups:
        with tempfile.TemporaryDirectory() as folder:
            for model in ("good", "bad"):
                run_spec = run_specs.get(group.name, ("scenario", [group.name]))
                write_run(Path(folder), model, group, run_spec, lower, whole_set)
            outcome, said = judge(folder, group)
        outcomes[outcome].append(f"{group.name}: {said}")
    for outcome in ("declined", "wrong"):
        for line in outcomes[outcome]:
            print(f"{outcome:8} {line}")
    print(f"{len(groups)} run groups: " + ", ".join(f"{len(lines)} {outcome}" for outcome, lines in outcomes.items()))
    return 1 if outcomes["wrong"] or not groups else 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
