"""An Inspect task that needs no model: how often `mockllm/NAME` is right depends on its name."""

import random

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import accuracy, match, stderr
from inspect_ai.solver import solver

from evalstats_plugins.inspect import cluster_count, clustered_se, design_effect, interval

SKILL = {"weak": 0.15, "strong": 0.95}


def is_right(model, item):
    return random.Random(f"{model}{item}").random() < SKILL.get(model, 0.5)


@solver
def scripted():
    async def solve(state, generate):
        from pathlib import Path

        if Path("broken").exists() and state.sample_id == 3:
            raise RuntimeError("scripted failure")
        right = is_right(state.model.name, state.sample_id * state.epoch)
        state.output = ModelOutput.from_content("scripted", "yes" if right else "no")
        return state

    return solve


def samples(n):
    return [Sample(f"Question {i}?", target="yes", id=i, metadata={"passage": f"p{i // 3}"}) for i in range(n)]


@task
def quiz(n=24, style="plain"):
    return Task(dataset=samples(n), solver=scripted(), scorer=match(), metrics=[accuracy(), stderr()])


@task
def measured(n=24, cluster="passage"):
    ours = [metric(cluster) for metric in (interval, clustered_se, cluster_count, design_effect)]
    return Task(dataset=samples(n), solver=scripted(), scorer=match(), metrics=[accuracy(), *ours])
