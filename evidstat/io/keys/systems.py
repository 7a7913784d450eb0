"""Systems whose scores are in separate files, as the columns of one table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.option_markup import either
from evidstat.io.column import Column, describe
from evidstat.io.keys.ids import matching_ids, trial_ids
from evidstat.io.keys.join import refuse_repeats
from evidstat.io.labels import merged_spellings
from evidstat.io.pieces import labels_of
from evidstat.io.reading import Reading
from evidstat.io.roles import Roles, find_roles
from evidstat.io.roles.scores import unlabelled_scores
from evidstat.io.table import Table


def side_by_side(tables: Mapping[str, Table], roles: Mapping[str, Roles]) -> Table:
    """The first system's table, with a column of scores named after each system."""
    first, lead = next(iter(tables.values())), next(iter(roles.values()))
    shared = first.with_columns(column for column in first if column.name not in lead.scores)
    if clash := [name for name in tables if shared.find(name)]:
        cause = f"{first.file} has a column {listed(clash)}."
        raise InputError(cause, "Call that `--system` otherwise.", option="systems")
    scores, notices = [], list(first.remarks)
    for name, table in tables.items():
        column = table.columns[roles[name].scores[0]]
        if table is not first:
            rows = _rows_like(shared, lead, table, roles[name])
            column, notices = column.take(rows), [*notices, *table.notices]
        scores.append(replace(column, name=name, unnamed=False, role="score"))
    return replace(shared.with_columns([*shared, *scores]), remarks=tuple(dict.fromkeys(notices)))


def system_roles(table: Table, system: str, reading: Reading, labelled: bool) -> Roles:
    """The roles in one system's table, which has one score. Only the first system needs the conditions."""
    if not reading.score and (known := table.with_origin(reading.saved.origins.get(system))):
        reading = replace(reading, score=(known,))
    if labelled:
        wanted = (*reading.by, *reading.equalise, *reading.condition_names)
        names = (name for text in wanted for name in (text, *text.split(":")))
        present = tuple(name for name in names if table.find(name))
        reading = replace(reading, source=(), classes=(), by=present, equalise=(), conditions=())
        roles, _ = find_roles(table, reading)
    else:
        named = tuple(table.require(name, "for `--score`") for name in reading.score)
        free = table.without([*reading.condition_names, *reading.ignore])
        roles = Roles(None, named or unlabelled_scores(free)[0])
    if len(roles.scores) > 1:
        cause = f"A `--system` has one score, and {table.file} has {listed(roles.scores)}."
        raise InputError(cause, f"Choose with {either('--score', roles.scores)}.", option="score")
    return roles


def _rows_like(first: Table, lead: Roles, table: Table, roles: Roles) -> IntArray:
    """The row in `table` of each trial of the first system. They must have the same trials."""
    keyed = [column.lines for system in (first, table) for column in system if column.role == "key"]
    if keyed:  # both have every trial of the key, so the key's line numbers match them up
        return _places(*keyed)
    ids = table.with_columns(column for column in table if column.name != roles.label)
    pairs = matching_ids(ids, first, lead.label, roles.scores)
    columns = [pair.in_scores for pair in pairs], [pair.in_key for pair in pairs]
    ours, theirs = trial_ids(pairs)
    _refuse_unshared(theirs, columns[1], ours, table.file)
    _refuse_unshared(ours, columns[0], theirs, first.file)
    rows = _places(theirs, ours)
    if not lead.labelling:
        return rows
    if (differ := _class_names(table, roles)[rows] != _class_names(first, lead)).any():
        raise InputError(
            f"{table.file} has another label for {counted(int(differ.sum()), 'trial')}: the first "
            f"is {describe(columns[1], int(differ.argmax()))}.",
            "Give the true labels with `--key`.",
            option="key",
        )
    return rows


def _places(wanted: IntArray, among: IntArray) -> IntArray:
    place = np.empty(int(among.max()) + 1, dtype=np.intp)
    place[among] = np.arange(len(among))
    return place[wanted]


def _refuse_unshared(ids: IntArray, columns: Sequence[Column], others: IntArray, file: str) -> None:
    refuse_repeats(ids, columns)
    if (lacking := ~np.isin(ids, others)).any():
        raise InputError(
            f"{quoted(file)} lacks {counted(int(lacking.sum()), 'trial')}: the first is "
            f"{describe(columns, int(lacking.argmax()))}.",
            "Score the same trials with every system, or list the shared ones in a `--key`.",
            option="key",
        )


def _class_names(table: Table, roles: Roles) -> np.ndarray:
    labels = labels_of(table, roles)
    return np.array(merged_spellings(labels.values.to_pylist()), dtype=object)[labels.codes]
