"""Simulated scores and short plans."""

import numpy as np
import pandas as pd
import tomlkit

import evalstats_core as es


def scores(task="a", *, wins=0, losses=0, n=400, **columns):
    """Pass/fail scores of `old` and `new`. The first items are the wins, then the losses; both pass the rest."""
    position = np.arange(n)
    old, new = position >= wins, (position < wins) | (position >= wins + losses)
    return paired(task, old, new, **columns)


def paired(task, old, new, **columns):
    items = [f"q{index:04}" for index in range(len(old))]
    sides = {"old": old, "new": new}
    return pd.concat(
        [
            pd.DataFrame({"model": model, "task": task, "item": items, "score": np.asarray(values, float), **columns})
            for model, values in sides.items()
        ],
        ignore_index=True,
    )


def blanked(frame, model, positions):
    return frame.assign(score=frame["score"].mask(rows_of(frame, model, positions)))


def rows_of(frame, model, positions):
    return (frame["model"] == model) & frame["item"].isin([f"q{index:04}" for index in positions])


def no_worse(name="a", **keys):
    return {"id": name, "task": name, "kind": "non-inferiority", "margin": 0.05, "items": 400} | keys


def gain(name="a", **keys):
    return {"id": name, "task": name, "kind": "superiority", "items": 400} | keys


def content(*hypotheses, **keys):
    return (
        {"format": 1, "baseline": "old", "candidate": "new"} | keys | {"hypothesis": list(hypotheses or [no_worse()])}
    )


def written(folder, *hypotheses, file="plan.toml", **keys):
    folder.mkdir(exist_ok=True)
    (folder / file).write_text(tomlkit.dumps(content(*hypotheses, **keys)))
    return folder / file


def frozen(folder, *hypotheses, reason=None, **keys):
    path = written(folder, *hypotheses, **keys)
    es.Plan.read(path).freeze(reason)
    return path


def column(decision, name):
    return decision.decisions.set_index("id")[name].to_dict()


def codes(decision):
    return decision.outcome, [blocker.code for blocker in decision.findings.blockers]


def said(result):
    return " ".join((result if isinstance(result, str) else result.render(full=True)).split())
