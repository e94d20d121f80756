"""Check the default report on every task of the inspect_evals package, with simulated scores.

    python tests/walks/inspect_evals/walk.py [NAME ...] [--logs DIR] [--hide-package] [--all]

Each task gets the logs of a clearly good and a clearly bad model, under its real name, arguments, scorers, metrics
and reducers. The report on the two is

- right, if it compares the evaluation's headline figure, with intervals, and calls the good model better (where
  neither way is better, if it says only which is higher);
- declined, if it names no winner;
- wrong, if it calls the bad model better, names a winner on another figure, shows another number under a figure's
  name, or crashes.

An evaluation is right if all its tasks are, and wrong if any is. The exit status is 1 if any is wrong.

Writing the logs needs inspect_evals, and downloads nothing. Judging logs that are already in DIR does not need it.
The scripts were written for inspect_evals 0.28.0. Their headlines and directions are model-labelled, from each
evaluation's README and code, and independently of the catalogue that they check.
"""

import argparse
import hashlib
import json
import multiprocessing
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import scripts_capability
import scripts_neutral
import scripts_plain
import scripts_safety
from script import MODELS, SAMPLES, Response

SCRIPTS = [*scripts_plain.SCRIPTS, *scripts_capability.SCRIPTS, *scripts_safety.SCRIPTS, *scripts_neutral.SCRIPTS]
TASK_LIST = "tasks.json"


def fingerprint(script):
    """A hash of what a script puts in its logs, by which stale logs are found."""
    drawn = [script.heavy_scorers, script.outside_scorer, script.arguments]
    for model in MODELS:
        for index in range(SAMPLES):
            metadata = script.sample_metadata(index)
            drawn += [metadata, script.score(Response(script, model, index, 1, metadata))]
    return hashlib.sha256(repr(drawn).encode()).hexdigest()


def stamp_of(script, logs):
    # Beside the script's folder, since the report would remark on a stray file within it.
    return logs / f"{script.name}.sha256"


def is_written(script, logs):
    stamp = stamp_of(script, logs)
    return stamp.exists() and stamp.read_text() == fingerprint(script)


def write(names, logs):
    """List the package's tasks, and write the logs of the named scripts."""
    import writing

    writing.stay_offline()
    logs.mkdir(parents=True, exist_ok=True)
    (logs / TASK_LIST).write_text(json.dumps(writing.evaluation_of_each_task(), indent=1, sort_keys=True))
    for script in SCRIPTS:
        if script.name in names:
            print(f"writing {script.name}", file=sys.stderr)
            writing.write_logs(script, logs / script.name)
            stamp_of(script, logs).write_text(fingerprint(script))


def write_apart(scripts, logs):
    """Write in another process, so that the report does not find the package's metrics already loaded."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        pool.submit(write, [script.name for script in scripts], logs).result()


def check_coverage(evaluations):
    scripted = {script.task for script in SCRIPTS}
    if scripted != set(evaluations):
        missing = sorted(set(evaluations) - scripted)
        unknown = sorted(scripted - set(evaluations))
        sys.exit(f"Tasks of the package without a script: {missing}. Scripts without a task: {unknown}.")


def chosen_scripts(names, evaluations):
    unknown = set(names) - set(evaluations) - set(evaluations.values())
    if unknown:
        sys.exit(f"No such evaluation or task: {', '.join(sorted(unknown))}")
    return [script for script in SCRIPTS if not names or script.task in names or evaluations[script.task] in names]


def counts(kinds):
    count = Counter(kinds)
    return f"{count['right']} right, {count['declined']} declined, {count['wrong']} wrong, of {count.total()}"


def judge_all(scripts, evaluations, logs, show_right):
    from judging import DECLINED, RIGHT, WRONG, judge

    outcomes = {script.name: judge(script, logs / script.name) for script in scripts}
    worst = {}
    for kind in (RIGHT, DECLINED, WRONG):
        for script in scripts:
            outcome = outcomes[script.name]
            if outcome.kind == kind:
                worst[evaluations[script.task]] = kind
                if kind != RIGHT or show_right:
                    print(f"{kind:9}{script.name}: {outcome.cause}")
    print(f"\nTasks and their variants: {counts(outcome.kind for outcome in outcomes.values())}")
    print(f"Evaluations: {counts(worst.values())}")
    by_reading = [script.name for script in scripts if script.outside_scorer]
    if by_reading:
        print(f"With metrics known by reading, since the scorer is in another package: {', '.join(by_reading)}")
    return int(WRONG in worst.values())


def walk(options, logs):
    if not (logs / TASK_LIST).exists():
        write_apart([], logs)
    evaluations = json.loads((logs / TASK_LIST).read_text())
    check_coverage(evaluations)
    scripts = chosen_scripts(options.names, evaluations)
    stale = [script for script in scripts if not is_written(script, logs)]
    if stale:
        write_apart(stale, logs)
    if options.hide_package:
        sys.modules["inspect_evals"] = None  # importing it now fails
    return judge_all(scripts, evaluations, logs, options.all)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="evaluations or tasks; all by default")
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep the logs here; empty it for a new inspect_evals")
    parser.add_argument("--hide-package", action="store_true", help="judge as if inspect_evals were not installed")
    parser.add_argument("--all", action="store_true", help="also list the tasks that are right")
    options = parser.parse_args()
    if options.logs:
        return walk(options, options.logs)
    with tempfile.TemporaryDirectory() as folder:
        return walk(options, Path(folder))


if __name__ == "__main__":
    sys.exit(main())
