"""From any source to one row for each response, with its judges' scores and its human labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evalstats_core.analysis.policies import apply_missing
from evalstats_core.catalogue import direction_by_name
from evalstats_core.errors import InputError, listing
from evalstats_core.judges import scorers
from evalstats_core.judges.options import JudgeOptions
from evalstats_core.judges.sheets import KEYS, LabelSheet, check_unknown
from evalstats_core.judges.vocabulary import Vocabulary, spellings
from evalstats_core.loading.inputs import Inputs
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions, ScoreOptions
from evalstats_core.patterns import choose
from evalstats_core.stats.arrays import Floats, Ints
from evalstats_core.table.align import panels
from evalstats_core.table.model import Table
from evalstats_core.table.panel import Panel
from evalstats_core.tabular.columns import metric_name
from evalstats_core.tabular.plain import PlainTable, plain_tables

HUMAN = "human"
_UNNUMBERED = (
    "--repeats cannot tell which of an item's responses a label is for, unless both are in one row. "
    "Number the responses in a column called 'epoch', and drop --repeats."
)


@dataclass(frozen=True)
class Responses:
    """`rows` has the `KEYS`, each response's `unit` and any fields. Its metric is the criterion, or "" if none.

    A response may have several labels: `labelled` gives each label's row.
    """

    rows: pd.DataFrame
    judges: dict[str, Floats]
    labelled: Ints
    labels: Floats
    human_names: tuple[str, ...]
    vocabulary: Vocabulary
    table: Table
    plain: tuple[PlainTable, ...]
    notes: list[Note]
    sources: tuple[str, ...]


@dataclass(frozen=True)
class _Role:
    criterion: str
    name: str
    is_human: bool = False


def read_responses(
    inputs: Inputs,
    options: JudgeOptions,
    fields: Sequence[str] = (),
    *,
    labelled_yet: bool = True,
) -> Responses:
    sources = tuple(pd.DataFrame(one) if isinstance(one, Mapping) and "judge" in one else one for one in inputs.sources)
    chosen: list[Note] = []
    sheet = None if options.labels is None else LabelSheet.read(options.labels, options, chosen)
    with_humans = labelled_yet and not sheet
    plain = plain_tables(sources, lambda names: scorers.could_be_judged(names, options))
    found = [(table, own) for table in plain if (own := scorers.find_columns(table, options, with_humans, chosen))]
    columns = _same_columns(found)
    if options.repeats and not (columns and columns.humans):
        raise InputError(_UNNUMBERED)
    human_cells = [sheet.table.frame[name] for name in sheet.columns] if sheet else []
    human_cells += [cells for table, own in found for cells in own.cells(table, "humans")]
    judge_cells = [cells for table, own in found for cells in own.cells(table, "judges")]
    vocabulary = Vocabulary.of(spellings(judge_cells), spellings(human_cells), options)
    fields = [name for name in fields if name not in KEYS]
    table = replace(inputs, sources=sources).load(_for_loading(options, columns, vocabulary, fields))
    notes = [note for note in table.notes if not _is_expected(note, columns)]
    roles = (
        _roles_of_columns(table, columns, options)
        if columns
        else _roles_of_scorers(table, options, with_humans, chosen)
    )
    rows, judges, labelled, labels = _aligned(table, roles, options, fields, notes)
    if sheet:
        labelled, labels = sheet.labels(rows, vocabulary.meanings | options.meanings, options, notes)
    notes += {note.message: note for note in chosen}.values()
    humans = sheet.columns if sheet else sorted({role.name for role in roles.values() if role.is_human})
    read = (*table.sources, *([sheet.table.source] if sheet else []))
    return Responses(rows, judges, labelled, labels, tuple(humans), vocabulary, table, tuple(plain), notes, read)


def _same_columns(found: Sequence[tuple[PlainTable, scorers.Columns]]) -> scorers.Columns | None:
    for table, own in found[1:]:
        if own != (first := found[0][1]):
            raise InputError(
                f"{found[0][0].source} has the columns {listing(first.judges + first.humans, 9)}, but {table.source} "
                f"has {listing(own.judges + own.humans, 9)}. Give tables with the same columns, and a table of "
                "labels alone with --labels FILE."
            )
    return found[0][1] if found else None


def _for_loading(
    options: JudgeOptions, columns: scorers.Columns | None, vocabulary: Vocabulary, fields: Sequence[str]
) -> ReadOptions:
    """Judges and humans are all loaded as metrics, so the options about metrics are applied later."""
    dropped = ("judge", "human", "score") if columns else ("judge", "human")
    column = [f"{role}={name}" for role, name in options.columns if role not in dropped]
    if columns:
        column += [f"score={name}" for name in (*columns.judges, *columns.humans)]
        column += [f"metric={columns.judge_names}"] * bool(columns.judge_names)
    meanings = [f"{text}={value}" for text, value in vocabulary.meanings.items()]
    return ReadOptions.within(
        options,
        column=column,
        map=(*meanings, *options.map),
        keep=(*options.keep, *fields),
        **dict.fromkeys(("metric", "range", "lower_is_better", "higher_is_better"), ()),
    )


def _is_expected(note: Note, columns: scorers.Columns | None) -> bool:
    """We chose the columns ourselves and say so, and a model may well have no labels."""
    return bool(columns) and (note.code == "columns" or (note.code == "metric-left-out" and "no score" in note.message))


def _roles_of_columns(table: Table, columns: scorers.Columns, options: JudgeOptions) -> dict[tuple[str, str], _Role]:
    names, roles = sorted([*columns.judges, *columns.humans], key=len, reverse=True), {}
    for task, metric in ((task, metric) for task, metrics in table.metrics.items() for metric in metrics):
        whole = [name for name in names if metric_name(name) == metric]
        column = next(iter(whole or [name for name in names if metric.endswith(f".{name}")]), names[0])
        prefix, is_human = "" if whole else metric.removesuffix(f".{column}"), column in columns.humans
        roles[task, metric] = _Role("", prefix, is_human) if columns.judge_names else _Role(prefix, column, is_human)
        if columns.judge_names and is_human:
            roles[task, metric] = _Role("", column, True)
    wanted = choose(
        "metric", options.metric, (role.criterion or role.name for role in roles.values()), scorers.is_named
    )
    return {
        key: role
        for key, role in roles.items()
        if not wanted or (role.criterion or role.name) in wanted or (role.is_human and not role.criterion)
    }


def _roles_of_scorers(
    table: Table, options: JudgeOptions, with_humans: bool, notes: list[Note]
) -> dict[tuple[str, str], _Role]:
    names = sorted({name for own in table.metrics.values() for name in own})
    judges, humans = scorers.choose_scorers(names, options, with_humans, listing(table.sources), notes)
    roles = {}
    for task, metrics in table.metrics.items():
        others = [name for name, metric in metrics.items() if name not in humans and not metric.reduced]
        for name in (judges or scorers.judges_of_task(task, others, notes)) + humans:
            if name in metrics:
                roles[task, name] = _Role("", name, name in humans)
    return roles


def _aligned(
    table: Table,
    roles: Mapping[tuple[str, str], _Role],
    options: JudgeOptions,
    fields: Sequence[str],
    notes: list[Note],
) -> tuple[pd.DataFrame, dict[str, Floats], Ints, Floats]:
    own = [panel for panel in panels(table) if (panel.task, panel.name) in roles]
    humans = [panel for panel in own if roles[panel.task, panel.name].is_human]
    judges = [_directed(panel, roles[panel.task, panel.name], options) for panel in own if panel not in humans]
    if not judges:
        causes = [note.message for note in table.notes if note.code == "metric-left-out"]
        raise InputError(causes[0] if causes else f"{listing(table.sources)} has no judge's scores. Use --judge NAME.")
    _check_scales(own, roles, options, listing(table.sources))
    judges = apply_missing(judges, table, ScoreOptions(missing=options.missing), notes)
    long = pd.concat([_rows(table, panel, roles[panel.task, panel.name], fields) for panel in judges + humans])
    long = long.astype(dict.fromkeys(("metric", "scorer"), "category"))
    response = long.groupby(list(KEYS), observed=True, sort=True).ngroup().to_numpy()
    rows = long.iloc[np.unique(response, return_index=True)[1]][[*KEYS, "unit", *fields]].reset_index(drop=True)
    scores, is_label = long["score"].to_numpy(), long["is_human"].to_numpy()
    if "reason" in long:
        check_unknown(listing(table.sources), scores[is_label], long["reason"].to_numpy(dtype=object)[is_label])
    given = is_label & ~np.isnan(scores)
    # In a table with a row for each judge, every judge's row repeats the label.
    labels = pd.DataFrame({"row": response, "by": long["scorer"].array, "label": scores})[given].drop_duplicates()
    if options.repeats and labels.duplicated(["row", "by"]).any():
        raise InputError(_UNNUMBERED)
    return rows, dict(_by_judge(long, response, len(rows))), labels["row"].to_numpy(), labels["label"].to_numpy()


def _check_scales(
    own: Sequence[Panel], roles: Mapping[tuple[str, str], _Role], options: JudgeOptions, source: str
) -> None:
    groups: dict[tuple[str, str, bool], dict[str, Floats]] = {}
    for panel in own:
        role = roles[panel.task, panel.name]
        if role.is_human or (scorers.likely_judges([role.name]) and not options.metric):
            groups.setdefault((panel.task, role.criterion, role.is_human), {})[role.name] = panel.responses.values
    for (_, _, is_human), scores in groups.items():
        scorers.check_one_scale("human" if is_human else "judge", scores, source, options)


def _directed(panel: Panel, role: _Role, options: JudgeOptions) -> Panel:
    if not panel.is_mean or panel.weights is not None or (panel.responses.counts != 1).any():
        raise InputError(
            f"{panel.name} in {panel.task} is no plain score for each response, so it cannot be set against labels. "
            "Choose another with --judge NAME."
        )
    lower = any(
        scorers.is_named(n, pattern) for pattern in options.lower_is_better for n in (role.criterion, role.name)
    )
    names_say_lower = direction_by_name(role.criterion or role.name, None, panel.task) == "lower"
    higher = not lower and not names_say_lower and panel.metric.higher_is_better is not False
    return replace(panel, metric=replace(panel.metric, higher_is_better=higher))


def _rows(table: Table, panel: Panel, role: _Role, fields: Sequence[str]) -> pd.DataFrame:
    names = [name for name in dict.fromkeys((*KEYS, "reason", *fields)) if name in table.frame]
    return (
        table.frame[names]
        .iloc[panel.responses.rows]
        .assign(
            metric=role.criterion,
            scorer=role.name,
            is_human=role.is_human,
            score=panel.responses.values,
            unit=panel.units[panel.responses.cells % len(panel.items)],
        )
    )


def _by_judge(long: pd.DataFrame, response: Ints, n_responses: int) -> Iterator[tuple[str, Floats]]:
    is_judge, values = ~long["is_human"].to_numpy(), long["score"].to_numpy()
    for name in sorted(long["scorer"][is_judge].unique()):
        own, scores = is_judge & (long["scorer"] == name).to_numpy(), np.full(n_responses, np.nan)
        scores[response[own]] = values[own]
        yield name, scores
