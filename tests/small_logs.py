"""Small Inspect logs in JSON, with scripted scores."""

import json


def write_log(folder, name, model="m", *, right=10, n=20, epochs=1, day=1, ids="", text="q", steps=(), **spec):
    """The first `right` of `n` items are answered correctly. `ids` and `text` are prefixes of the ids and questions."""
    samples = [
        {
            "id": f"{ids}{item}",
            "epoch": epoch,
            "input": f"{text} {item}?",
            "target": "A",
            "scores": {"match": {"value": "C" if item < right else "I"}},
        }
        for item in range(n)
        for epoch in range(1, epochs + 1)
    ]
    results = {"total_samples": n * epochs, "completed_samples": n * epochs, "scores": [{"name": "match"}]}
    log = {
        "version": 2,
        "status": "success",
        "eval": {"task": "t", "model": model, "task_id": name, "created": f"2026-01-{day:02}T00:00:00+00:00", **spec},
        "plan": {"steps": list(steps)},
        "results": results,
        "samples": samples,
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"2026-{name}.json"
    path.write_text(json.dumps(log))
    return path


def notes(result, code):
    return [note for note in result.notes if note.code == code]


def estimates(result):
    scores = result.scores[result.scores["level"] == "task"]
    return {(row.model, row.task): round(row.estimate, 6) for row in scores.itertuples()}
