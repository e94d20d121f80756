"""A tour of the Python API on the example logs, whose scores are simulated.

Run `python examples/tour.py [FOLDER]`; it writes a page, a table and a plot into FOLDER (default: a temporary one).
VS Code runs the `# %%` blocks as notebook cells, where a result on a line of its own shows as tables.
"""

# %% Load logs once. Every verb takes this table, or paths, a DataFrame or plain lists.
import sys
import tempfile
from pathlib import Path

from matplotlib import pyplot as plt

import evalstats_core as es

table = es.load(Path(__file__).parent / "logs")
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

# %% A leaderboard, with the ranks that each model could truly have.
print(es.rank(table, task="arithmetic"))
print(es.ratings(table, task="spelling"))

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
