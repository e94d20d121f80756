"""A planned comparison's design, from a pilot run. Its variance already holds the clustering."""

import numpy as np

from evalstats_core.analysis.columns import Columns
from evalstats_core.analysis.comparisons import design_of, family_rows
from evalstats_core.analysis.ordering import best_first
from evalstats_core.analysis.scores import score_frame
from evalstats_core.analysis.study import Study
from evalstats_core.errors import InputError, listing
from evalstats_core.notes import Note
from evalstats_core.options import CompareOptions
from evalstats_core.planning.options import PowerOptions
from evalstats_core.planning.results.variance import variance_at
from evalstats_core.planning.variance import split_differences
from evalstats_core.stats.arrays import Floats, divide
from evalstats_core.stats.power import Design
from evalstats_core.table.model import Table

RELIABLE_DF = 20


def pilot_design(table: Table, options: PowerOptions, notes: list[Note]) -> tuple[Design, Columns]:
    """The design of each comparison that a report on the pilot would hold, and those comparisons."""
    compare = CompareOptions.within(options)
    study = Study(table, compare)
    study.require_a_metric()
    rows = family_rows(study, compare, best_first(study, score_frame(study, study.scored)))
    if rows is None:
        raise InputError("A pilot needs two models that ran the same items. Or plan from --p-a and --p-b alone.")
    if not (usable := rows["variance"] + rows["guard"] > 0).any():
        raise InputError("The pilot has one cluster, or one item, so it says nothing of the noise. Run a larger one.")
    rows = {name: column[usable] for name, column in rows.items()}
    if options.epochs:
        rows |= {"variance": _at_epochs(study, rows, options), "tango": rows["tango"] & (options.epochs == 1)}
    if options.unpaired:
        rows |= {name: rows[name] / 2 for name in ("n_items", "n_clusters")}
    notes += study.notes
    if (rough := (rows["df"] < RELIABLE_DF) | (rows["variance"] == 0)).any():
        message = (
            f"The pilot has few clusters or disagreements in {listing(dict.fromkeys(rows['task'][rough]))}, so its "
            "noise is known only roughly, and the items needed could be off by a factor of two."
        )
        notes.append(Note("small-pilot", message))
    return design_of(rows), rows


def _at_epochs(study: Study, rows: Columns, options: PowerOptions) -> Floats:
    """Each variance, with its response noise averaged over the planned epochs in place of the pilot's."""
    variance = rows["variance"].copy()
    first, second = (np.array(list(map(study.models.index, rows[side]))) for side in ("model", "baseline"))
    for index, endpoint in enumerate(study.compared):
        own = rows["endpoint"] == index
        splits = {panel: split_differences(panel, first[own], second[own], 0.05) for panel in endpoint.panels}
        now, planned = np.zeros((2, own.sum()))
        for panel, weight in endpoint.weights({p: split["n_items"] for p, split in splits.items()}.__getitem__).items():
            split, unrepeated = splits[panel], np.isnan(splits[panel]["var_response"])
            if (options.epochs != 1 and unrepeated[weight > 0].any()) or options.unpaired:
                raise InputError(
                    f"The pilot has no paired repeats in {panel.task}, so it cannot tell what epochs would buy. "
                    "Run it with two epochs, pick other tasks with --task, or drop --epochs."
                )
            now += weight**2 * np.nan_to_num(split["se"] ** 2)
            planned += weight**2 * np.nan_to_num(
                np.where(unrepeated, split["se"] ** 2, variance_at(options.epochs, split))
            )
        variance[own] *= divide(planned, now, 1.0)
    return np.asarray(variance)
