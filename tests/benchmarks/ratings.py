"""CPU seconds of `ratings` on 1,000,000 simulated battles among 100 models: python tests/benchmarks/ratings.py"""

import os
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd


def cpu_seconds(*arguments):
    before = os.times()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main(n_battles=1_000_000, n_models=100):
    rng = np.random.default_rng(0)
    strengths, first = rng.normal(0, 0.5, n_models), rng.integers(0, n_models, n_battles)
    second = (first + rng.integers(1, n_models, n_battles)) % n_models
    winner = np.where(rng.logistic(size=n_battles) < strengths[first] - strengths[second], "model_a", "model_b")
    names = np.array([f"m{model}" for model in range(n_models)])
    battles = pd.DataFrame({"model_a": names[first], "model_b": names[second], "winner": winner})
    clustered = battles.assign(prompt=rng.integers(0, 50_000, n_battles))
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "battles.csv")
        for name, frame in (("independent", battles), ("50,000 prompts", clustered)):
            frame.to_csv(path, index=False)
            ours = min(cpu_seconds("-m", "evalstats_core", "ratings", path) for _ in range(2))
            reading = cpu_seconds("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path)
            print(f"{name}: ratings {ours:.2f} s; pandas.read_csv alone {reading:.2f} s")


if __name__ == "__main__":
    main()
