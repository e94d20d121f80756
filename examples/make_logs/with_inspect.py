"""Runs `reading` and `arithmetic` through Inspect. Usage: with_inspect.py LOG_FOLDER"""

import os
import sys

import inspect_ai
import scripted
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelAPI, ModelOutput, modelapi
from inspect_ai.scorer import accuracy, match, stderr
from inspect_ai.solver import solver


@modelapi(name="scripted")
class Scripted(ModelAPI):
    async def generate(self, input, tools, tool_choice, config):
        return ModelOutput.from_content(
            self.model_name, scripted.answer(f"scripted/{self.model_name}", input[-1].text, config.seed)
        )


@solver
def answer_once():
    async def solve(state, generate):
        return await generate(state, seed=state.epoch)

    return solve


def task(items, epochs=1, cluster=None):
    samples = [
        Sample(item["question"], target=item["answer"], metadata={cluster: item[cluster]} if cluster else None)
        for item in items()
    ]
    metrics = [accuracy(), stderr(cluster=cluster)]
    return inspect_ai.Task(
        samples, solver=answer_once(), scorer=match(), metrics=metrics, epochs=epochs, name=items.__name__
    )


if __name__ == "__main__":
    os.environ["EVAL_STATS"] = "off"
    tasks = [task(scripted.reading, cluster="passage"), task(scripted.arithmetic, epochs=2)]
    inspect_ai.eval(tasks, model=list(scripted.SKILL), log_dir=sys.argv[1], display="plain")
