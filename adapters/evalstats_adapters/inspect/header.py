"""What an Inspect log's header says of the run."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

Record = dict[str, Any]

_BUDGETS = ("message_limit", "token_limit", "time_limit", "working_limit", "cost_limit", "turn_limit")
_STATUS = {"error": "the run ended in an error", "cancelled": "the run was cancelled"}


def created(spec: Record) -> float | None:
    try:
        moment = datetime.fromisoformat(spec.get("created") or "")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def unfinished(header: Record) -> str | None:
    status = header.get("status")
    return None if status == "success" else _STATUS.get(str(status), "the run started but did not finish")


def settings(header: Record) -> Record:
    spec, plan = header["eval"], header.get("plan") or {}
    steps = plan.get("steps") or []
    found = {
        "task": spec.get("task_args"),
        "task_version": spec.get("task_version") or None,
        "solver": "+".join(str(step.get("solver")) for step in steps) or spec.get("solver"),
        "generate": (spec.get("model_generate_config") or {}) | (plan.get("config") or {}),
        **{name: (spec.get("config") or {}).get(name) for name in _BUDGETS},
    }
    if (reducers := (spec.get("config") or {}).get("epochs_reducer") or ["mean"]) != ["mean"]:
        # The mean of more epochs measures the same thing, but the best of more does not.
        found |= {"epochs": spec["config"].get("epochs"), "reducer": "+".join(map(str, reducers))}
    for position, step in enumerate(steps, 1):
        found[f"solver.{position}"] = step.get("params")
    for role, model in (spec.get("model_roles") or {}).items():
        name, config = (model.get("model"), model.get("config")) if isinstance(model, dict) else (model, None)
        found |= {f"role.{role}": name, f"role.{role}.config": config}
    for scorer in spec.get("scorers") or []:
        options = dict(scorer.get("options") or {})
        grader = options.pop("model", None)
        grader = grader.get("model") if isinstance(grader, dict) else grader
        role = options.get("model_role", "grader")
        if not grader and "model_graded" in scorer["name"] and role not in (spec.get("model_roles") or {}):
            grader = spec["model"]  # with no grader named, each model grades itself
        found[f"scorer.{scorer['name']}"] = options | {"grader": grader}
    return found


def model_args(spec: Record) -> Record:
    return (spec.get("model_args") or {}) | {"base_url": spec.get("model_base_url")}


def score_entries(header: Record) -> list[Record]:
    """The results, in today's shape whatever version wrote them."""
    results = header.get("results") or {}
    if results.get("scorer"):
        return [results["scorer"] | {"metrics": results.get("metrics")}]
    return results.get("scores") or results.get("scorers") or []


def metric_name(scorer: str | None, score: str) -> str:
    return score if scorer in (None, score) else f"{scorer}.{score}"


def declared_cluster(header: Record) -> tuple[str, ...]:
    spec = header["eval"]
    places = [
        spec.get("metrics"),
        *(one.get("metrics") for one in (spec.get("scorers") or []) + score_entries(header)),
    ]
    return next(((key,) for key in cluster_keys(places)), ())


def cluster_keys(value: object) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("cluster"), str):
        yield value["cluster"]
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from cluster_keys(inner)
