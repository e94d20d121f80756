"""A tour of the Python API on the example logs, whose scores are simulated.

Run `python examples/tour.py [FOLDER]`; it writes a page, a table and a plot into FOLDER (default: a temporary one).
VS Code runs the `# %%` blocks as notebook cells, where a result on a line of its own shows as tables.
"""

# %% Load logs once. Every verb takes this table, or paths, a DataFrame or plain lists.
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt

import evalstats_core as es

HERE = Path(__file__).parent
table = es.load(HERE / "logs")
print(table)

# %% The report: scores, paired comparisons and one correction over them all.
report = es.report(table)
print(report)

# %% Its rows are DataFrames.
print(report.comparisons.query("verdict == 'inconclusive'")[["model", "baseline", "task", "estimate", "p_adjusted"]])
print(report.disagreements("large", "medium").head())

# %% The options are the command line's. Is `medium` at most 0.25 worse than `large` at spelling?
print(es.compare(table, task="spelling", baseline="large", alternative="non-inferior", margin=0.25))

# %% Scores of your own need no logs.
print(es.compare({"old": [0, 1, 0, 0] * 10, "new": [1, 1, 1, 0] * 10}, baseline="old"))

# %% Where does the noise come from, and how many items would detect a gap of 0.05?
pair = es.load(table, task="reading", model=["large", "medium"])
print(es.variance(pair))
plan = es.power(pair, delta=0.05)
print(plan)

# %% Pool a difference across tasks, or put an interval on any statistic.
print(es.pool(table, model=["large", "medium"]))
print(es.bootstrap(table, task="arithmetic", statistic="sd"))

# %% A leaderboard, with the ranks that each model could truly have.
print(es.rank(table, task="arithmetic"))
print(es.ratings(table, task="spelling"))

# %% A lenient judge scores 2,000 answers, and 200 of them also have a reference label. Both are simulated.
rng = np.random.default_rng(0)
truth = rng.random(2000) < 0.6
judged = pd.DataFrame({"judge": 1.0 * (truth | (rng.random(2000) < 0.25)), "human": 1.0 * truth})
judged.loc[rng.permutation(2000)[200:], "human"] = None
print(es.judge_agreement(judged))
print(es.judge_debias(judged))

# %% Decide a release by a plan. Freezing starts a ledger beside the plan, so this works on a copy.
release = shutil.copy(HERE / "release" / "plan.toml", tempfile.mkdtemp())
es.Plan.read(release).freeze()
print(es.gate(release, HERE / "logs"))

# %% Send it on: the ending of a file picks its format.
folder = Path(sys.argv[1] if len(sys.argv) == 2 else tempfile.mkdtemp())
report.save(folder / "report.html")
report.save(folder / "report.tex")
print(report.methods())

# %% Plots go on your own axes, or straight to a file.
figure, (left, right) = plt.subplots(1, 2, figsize=(13, 5), layout="constrained")
report.plot("differences", ax=left)
plan.plot(ax=right)
figure.savefig(folder / "figure.png")
report.save_plot(folder / "scores.svg")
print(f"Wrote {folder}")
