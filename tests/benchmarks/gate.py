"""CPU seconds of the release commands beside `report`, on simulated tables: python tests/benchmarks/gate.py"""

import os
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd

SIZES = ((5, 1000), (100, 1000), (5, 100_000))  # tasks, and items in each
COMMANDS = {
    "report": "report scores.csv",
    "plan init": "plan init scores.csv --baseline old --candidate new",
    "plan freeze": "plan freeze plan.toml",
    "gate": "gate plan.toml scores.csv -o receipt",
    "verify": "verify receipt scores.csv",
    "plan simulate": "plan simulate plan.toml scores.csv",
}


def write_scores(path, n_tasks, n_items):
    rng = np.random.default_rng(0)
    keys = [["old", "new"], [f"t{task}" for task in range(n_tasks)], range(n_items)]
    frame = pd.MultiIndex.from_product(keys, names=["model", "task", "item"]).to_frame(index=False)
    draws = rng.random(len(frame))
    frame.assign(score=np.where(draws < 0.001, np.nan, draws < 0.7)).to_csv(path, index=False)


def cpu_seconds(command, folder):
    before = os.times()
    run = subprocess.run([sys.executable, "-m", "evalstats_core", *command.split()], cwd=folder, capture_output=True)
    after = os.times()
    assert run.returncode in (0, 3), run.stderr
    return after.children_user + after.children_system - before.children_user - before.children_system


if __name__ == "__main__":
    for n_tasks, n_items in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_scores(os.path.join(folder, "scores.csv"), n_tasks, n_items)
            times = ", ".join(f"{name} {cpu_seconds(command, folder):.2f}" for name, command in COMMANDS.items())
        print(f"{n_tasks} tasks of {n_items:,} items: {times}")
