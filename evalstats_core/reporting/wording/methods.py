"""The methods paragraph of a report. Each sentence is there only if its method was used."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import pandas as pd

from evalstats_core import __version__
from evalstats_core.analysis.findings import Findings
from evalstats_core.analysis.wording.methods import CORRECTIONS, DIFFERENCE_METHODS, SCORE_METHODS
from evalstats_core.errors import counted, listing
from evalstats_core.options import CompareOptions
from evalstats_core.render.numbers import percent
from evalstats_core.stats.differences import ASSUMED_ICC
from evalstats_core.stats.resampling import EXACT_UP_TO
from evalstats_core.stats.statistics import PSEUDO_VALUES
from evalstats_core.table.model import DEFAULT_TASK

_REDUCED = {"mean": "averaged", "max": "reduced to their best", "majority": "reduced by majority"}


def report_methods(report: Findings) -> str:
    said = [*_data(report), *_averages(report), *_standard_errors(report)]
    if "scores" in report.shows:
        level = percent(report.options.confidence)
        said.append(f"The {level} intervals of scores are {_by_method(report.scores, SCORE_METHODS)}.")
    if len(report.comparisons):
        said += [*_design(report), *_tests(report), *_multiplicity(report)]
    return " ".join([*said, *_resampling(report.options)])


def _data(report: Findings) -> Iterator[str]:
    options, panels = report.options, report.study.panels
    scope = f"{counted(len(report.models), 'model')} on {counted(len(report.table.tasks), 'task')}"
    yield f"We analysed {scope} with eval-stats {__version__}, treating items as a sample from a larger population."
    if options.reduce != "mean" or any((panel.n_scored > 1).any() for panel in panels):
        how = _REDUCED.get(options.reduce, f"reduced to {options.reduce}")
        yield f"Repeated responses to an item were {how} first, so that each item counts once."
    if any(panel.metric.reduced for panel in panels):
        yield "Where the harness had reduced an item's responses to one score, we used that score."
    if report.scores["n_missing"].any():
        yield f"Responses with no score were {'given the worst score' if options.missing == 'worst' else 'left out'}."


def _averages(report: Findings) -> Iterator[str]:
    study = report.study
    if (report.scores["level"] == "suite").any() or (report.comparisons["level"] == "suite").any():
        yield "The suite's average gives equal weight to the tasks that share a scale, and treats them as fixed strata."
    weights = sorted({"by their numbers of items" if group.by_size else "equally" for group in study.groups.values()})
    if weights:
        yield f"A group weights its subtasks {' or '.join(weights)}, as in the harness."
    if others := sorted({panel.name for panel in study.panels if not panel.is_mean}):
        yield f"Metrics that are not means ({listing(others, 6)}) were linearized to obtain standard errors."
    if any(panel.metric.statistic == PSEUDO_VALUES for panel in study.panels):
        yield "Where no formula gave a metric, its own function was resampled, by the jackknife or by half-samples."


def _standard_errors(report: Findings) -> Iterator[str]:
    clustered = {panel.task for panel in report.study.panels if panel.clusters.grouped}
    kind = "CR1" if report.options.method == "cr1" else "CR2, with the degrees of freedom of Bell and McCaffrey, 2002"
    if not clustered:
        shared = bool((report.scores["n_clusters"] < report.scores["n_items"]).any())
        yield f"Items were taken as independent{', and one that several tasks hold as a single unit' * shared}."
        return
    tasks_by_key: dict[str, list[str]] = {}
    for task in sorted(clustered):
        key = report.table.clusters.get(task, "cluster")
        tasks_by_key.setdefault("the given labels" if key == "cluster" else key, []).append(task)
    keys = (f"by {key}" + f" in {listing(own, 3)}" * (own != [DEFAULT_TASK]) for key, own in tasks_by_key.items())
    elsewhere = "; other items were taken as independent" * (len(clustered) < len(report.table.tasks))
    yield f"Standard errors are cluster-robust ({kind}), with items clustered {listing(keys)}{elsewhere}."


def _by_method(rows: pd.DataFrame, phrases: Mapping[str, str]) -> str:
    """The methods that made the rows' intervals, and where each applies if there are several."""
    defined = rows["ci_low"].notna()
    used = (rows[["method", "task"]][defined] if defined.any() else rows[["method", "task"]]).drop_duplicates()
    tasks: dict[str, list[str]] = {}
    for method, task in used.itertuples(index=False):
        tasks.setdefault(phrases.get(method, f"the {method} method"), []).append(
            "the suite" if task == "suite" else task
        )
    if len(tasks) == 1:
        return next(iter(tasks))
    *first, last = (f"{phrase}, for {listing(own, 3)}" for phrase, own in tasks.items())
    return f"{'; '.join(first)}; and {last}"


def _design(report: Findings) -> Iterator[str]:
    options = report.options
    if report.comparisons["baseline"].isin(report.models).any():
        who = "each pair of models" if len(report.models) > 2 else "the two models"
        who = f"each model with {options.baseline}" if options.baseline else who
        how = "as independent samples" if options.unpaired else "on the items that both answered"
        yield f"We compared {who} {how}."
    if options.published:
        yield "Published scores were taken as independent samples with their stated size or standard error."
    by = f" by more than {options.margin:g}" * bool(options.margin)
    yield {
        "different": "Tests are two-sided.",
        "equivalent": f"Equivalence within {options.margin:g} was tested by two one-sided tests (Schuirmann, 1987).",
        "non-inferior": f"Tests are one-sided, for non-inferiority with a margin of {options.margin:g}.",
    }.get(options.alternative, f"Tests are one-sided, for a model being {options.alternative}{by}.")


def _tests(report: Findings) -> Iterator[str]:
    options, rows = report.options, report.comparisons
    what = "intervals of differences" + " and their p-values" * (options.test == "auto")
    yield f"The {percent(1 - options.interval_alpha)} {what} come from {_by_method(rows, DIFFERENCE_METHODS)}."
    if (rows["method"].isin(["guarded-t", "guarded-welch"]) & (rows["n_clusters"] < rows["n_items"])).any():
        yield f"The safeguard assumes a correlation of {ASSUMED_ICC:g} within clusters."
    if options.test == "mcnemar":
        yield "P-values come from the exact test of McNemar (1947)."
    if options.test == "sign-flip":
        yield (
            "P-values come from flipping the sign of each cluster's or independent item's difference, "
            f"exactly for up to {EXACT_UP_TO} of them or differences of one size, and otherwise at random."
        )
    if options.margin and (options.test == "sign-flip" or options.method == "bootstrap"):
        yield "Against the margin, a resampled p-value was raised to that of the default test where that is larger."


def _multiplicity(report: Findings) -> Iterator[str]:
    options, size = report.options, report.family.size
    if size <= 1:
        yield f"The significance level is {options.alpha:g}."
    elif options.adjust == "none":
        yield f"Each of the {size:,} tests is at level {options.alpha:g}, with no correction for their number."
    else:
        method, rate = CORRECTIONS[options.adjust]
        yield f"We adjusted the {size:,} p-values together by {method}, to hold {rate} at {options.alpha:g}."
    if size > 1:
        yield "Intervals are not adjusted" + ", except the simultaneous ones (Bonferroni)" * options.simultaneous + "."
    if any(note.code == "fragile-verdict" for note in report.notes):
        yield "A difference that did not survive giving missing responses the worst score is reported as inconclusive."


def _resampling(options: CompareOptions) -> Iterator[str]:
    draws = f"{options.resamples:,} draws with seed {options.seed}"
    if options.method == "bootstrap":
        yield f"The bootstrap resamples whole clusters, or independent items, within each task ({draws})."
        yield "Its percentiles are widened to allow for the degrees of freedom."
    if options.test == "sign-flip" or options.adjust == "max-t":
        yield f"Random sign flips used {draws}."
