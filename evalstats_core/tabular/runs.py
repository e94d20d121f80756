"""Runs from a plain table, whatever its shape."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats_core.errors import InputError, listing
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.stats.arrays import Objects, divide
from evalstats_core.table.model import COLUMNS
from evalstats_core.table.run import Run
from evalstats_core.table.values import NO_SCORE, as_text
from evalstats_core.tabular import ambiguities as plausible
from evalstats_core.tabular import shapes
from evalstats_core.tabular.cells import distinct, keys, whole_ids
from evalstats_core.tabular.columns import Roles, among, candidates, find_roles, named_column, plain
from evalstats_core.tabular.formats.layout import UNREAD
from evalstats_core.tabular.ids import find_items
from evalstats_core.tabular.matching import match_answers
from evalstats_core.tabular.rows import Rows
from evalstats_core.tabular.shapes import Sheet
from evalstats_core.tabular.totals import drop_totals

DEFAULT_MODEL = "model"
MOST_WORDS_IN_A_NAME = 8


def runs_of_frame(
    frame: pd.DataFrame, options: ReadOptions, source: str = "the data", model: str = DEFAULT_MODEL
) -> Iterator[Run | Note]:
    """`model` names the model of a table that has no column for it."""
    sheet = _shaped(shapes.with_deep_columns(with_text_names(frame, source), options), options, source)
    if unread := frame.attrs.get(UNREAD):
        sheet.said.append(f"did not read the rows under {listing(map(repr, unread))}, which have other keys")
    rows = Rows(sheet.frame, sheet.roles, options, source, model, as_typed=True)
    plausible.check_rows(rows)
    sheet.said += plausible.scored_errors(rows)
    if "out_of" in rows.details:
        sheet.said += _counts_as_shares(rows)
    if options.repeats:
        _number_repeats(rows)
    rows.fields = fields_of(sheet.frame, sheet.free, options) | rows.fields
    for run in rows.runs():
        plausible.check_readable(run)
        run.part_of = "table"
        yield run
    if "model" not in sheet.columns and model != DEFAULT_MODEL:
        sheet.said.append("named the model after its file or sheet")
    if sheet.said:  # with no file name, tables that are alike share one note
        said = "; ".join(sheet.said)
        yield Note("columns", f"{said[0].upper()}{said[1:]}. --column ROLE=NAME picks other columns.")


def with_text_names(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    frame = frame.rename(columns=as_text).reset_index(drop=True)
    if frame.columns.has_duplicates:
        twice = listing(map(repr, frame.columns[frame.columns.duplicated()].unique()))
        raise InputError(f"{source} has more than one column named {twice}. Rename or remove one, or add the header.")
    return frame


def _shaped(frame: pd.DataFrame, options: ReadOptions, source: str) -> Sheet:
    names = list(frame.columns)
    if options.wide and candidates("model", names) and candidates("score", names):  # a long table among wide ones
        options = replace(options, wide=False)
    roles = find_roles(names, options, source, _prose(frame))
    sheet = Sheet(frame, dict(roles.columns), roles.scores, options, source, _choices(roles, names, options))
    drop_totals(sheet)
    if sheet.frame.empty:
        raise InputError(f"{source} has a header but no rows of scores.")
    shapes.settle_ids(sheet)
    find_items(sheet)
    if options.wide:
        shapes.melt_models(sheet)
    elif not sheet.scores:
        match_answers(sheet)
    shapes.spread_lists(sheet)
    return sheet


def _prose(frame: pd.DataFrame) -> list[str]:
    """A column called `task` or `system` may hold the prompt."""
    names = among(frame.columns, ("task", "system"))
    lengths = {name: [len(str(value).split()) for value in distinct(frame[name])[1]] for name in names}
    return [name for name, words in lengths.items() if words and np.median(words) > MOST_WORDS_IN_A_NAME]


def _choices(roles: Roles, names: list[str], options: ReadOptions) -> list[str]:
    scores = () if options.wide else roles.scores
    chosen = [*roles.columns.items(), *(("score", name) for name in scores if len(scores) == 1)]
    said = [f"{name!r} as the {role}" for role, name in chosen if plain(name) != plain(role) or role == "weight"]
    said += [f"{listing(map(repr, scores), 9)} as scores"] * (len(scores) > 1)
    rivals = [name for name in names if name not in roles.used and candidates("score", [name])]
    if rivals and not options.wide and not any(role == "score" for role, _ in options.columns) and roles.scores:
        said.append(f"{roles.scores[0]!r} as the score, not {listing(map(repr, rivals))}")
    return [f"read column {listing(said, 9)}"] * bool(said)


def fields_of(frame: pd.DataFrame, free: list[str], options: ReadOptions) -> dict[str, Objects]:
    """The fields that were asked for, and the `free` columns that could group the items."""
    wanted = {name: named_column(name, list(frame.columns)) for name in options.wanted_fields}
    fields = {name: keys(whole_ids(frame[column])) for name, column in wanted.items() if column}
    for name in (name for name in free if name not in wanted.values()):
        could_group = frame[name].dtype.kind != "f" and len(distinct(frame[name])[1]) <= len(frame) / 1.2
        fields[name] = keys(frame[name]) if could_group else np.broadcast_to(np.array(None, dtype=object), len(frame))
    return fields


def _counts_as_shares(rows: Rows) -> list[str]:
    """The long table holds the share of an item's responses that are correct, and their number."""
    totals, total_name = rows.details["out_of"], rows.roles.columns["out_of"]
    rows.refuse(total_name, np.nan_to_num(totals) % 1 > 0, "is not a whole number")
    if set(COLUMNS) <= set(rows.frame.columns) and total_name == "out_of":  # the frame of a loaded table
        return []
    said = []
    for name, (counts, reasons) in rows.scores.items():
        rows.refuse(total_name, np.isnan(totals) & ~np.isnan(counts), "is blank. Fill it in, or remove the row")
        rows.refuse(name, (counts < 0) | (counts > totals), f"is not a count from 0 to {total_name!r}")
        known = ~np.isnan(counts)
        if (counts[known] <= 1).all() and (counts[known] % 1 > 0).any():
            passes = counts * totals
            rows.refuse(name, np.abs(passes - np.rint(passes)) > 0.0051 * totals, "is neither a count nor a share")
            counts = np.where(np.abs(passes - np.rint(passes)) < 0.25, np.rint(passes), passes)
            said.append(f"took {name!r} as shares, not counts")
        rows.scores[name] = divide(counts, totals), np.where(totals == 0, NO_SCORE, reasons)
    rows.details["out_of"] = np.where(totals == 0, np.nan, totals)
    return said


def _number_repeats(rows: Rows) -> None:
    """In the order of their scores, so that the order of the rows does not matter."""
    item = np.stack([codes for codes, _ in (rows.tasks, rows.models, rows.metrics, rows.items)])
    order = np.lexsort((*(scores for scores, _ in rows.scores.values()), rows.epochs, *item))
    starts = np.append(True, (np.diff(item[:, order]) != 0).any(axis=0))
    position = np.arange(len(order))
    rows.epochs = np.empty(len(order), dtype=np.int64)
    rows.epochs[order] = position - np.maximum.accumulate(position * starts) + 1
