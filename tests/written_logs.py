"""Small Inspect logs, written without Inspect."""

import json


def sample(id, input, score, *, target="", epoch=1, **metadata):
    scores = {"accuracy": {"value": score}}
    return {"id": id, "epoch": epoch, "input": input, "target": target, "metadata": metadata, "scores": scores}


def write_inspect_log(folder, model, samples, task="quiz"):
    folder.mkdir(parents=True, exist_ok=True)
    spec = {"task": task, "task_id": f"{task}-{model}", "model": model, "created": "2026-01-01T00:00:00+00:00"}
    path = folder / f"{task}-{model}.json"
    path.write_text(json.dumps({"version": 2, "status": "success", "eval": spec, "samples": samples}))
    return path
