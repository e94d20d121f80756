"""Builds small long tables for tests."""

import numpy as np
import pandas as pd


def long_table(scores, *, task="t", cluster=None, **columns):
    """From {model: one score for each item}."""
    frames = [
        pd.DataFrame({"model": model, "task": task, "item": np.arange(len(own)), "score": own, **columns})
        for model, own in scores.items()
    ]
    frame = pd.concat(frames, ignore_index=True)
    return frame if cluster is None else frame.assign(cluster=np.asarray(cluster)[frame["item"]])


def replications(scores, sizes=None):
    """From {model: replications by items}, with each replication as a task of its own."""
    frames = []
    for model, own in scores.items():
        reps, items = np.indices(own.shape).reshape(2, -1)
        frames.append(pd.DataFrame({"model": model, "task": reps, "item": items, "score": own.ravel().astype(float)}))
    frame = pd.concat(frames, ignore_index=True)
    if sizes is None or max(sizes) == 1:
        return frame
    return frame.assign(cluster=np.repeat(np.arange(len(sizes)), sizes)[frame["item"]])


def as_models(scores, sizes=None, task="t"):
    """Replications by items, with each replication as a model of its own."""
    return replications({"": scores}, sizes).assign(model=lambda frame: frame["task"], task=task)


def coverage(rows, truth):
    return ((rows["ci_low"] <= truth) & (truth <= rows["ci_high"])).mean()
