"""Scores joined to their key by id, in any row order."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.io import vocabulary as known
from evidstat.io.options import Reading
from evidstat.io.roles import find_label
from evidstat.io.table import Coded, Column, Table


def join_key(scores: Table, key: Table, reading: Reading, notes: list[str]) -> tuple[Table, str]:
    """The key's trials, in the order of their scores, and the name of the label column."""
    label = find_label(key, reading, set(), optional=not key.headed) or list(key.columns)[-1]
    pairs = _id_columns(scores, key, label, reading, False) or _id_columns(
        scores, key, label, reading, True
    )
    if not pairs:
        raise InputError(
            f"{scores.file} and {key.file} share no id column: they have {listed(scores.columns)} "
            f"and {listed(key.columns)}. Give the id columns the same names in both."
        )
    ours, theirs = _trial_ids(pairs)
    own_ids, key_ids = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    _refuse_repeats(ours, own_ids)
    _refuse_repeats(theirs, key_ids)
    row_of = np.full(max(ours.max(), theirs.max()) + 1, -1)
    row_of[ours] = np.arange(len(ours))
    rows = row_of[theirs]
    extra = np.ones(len(ours), dtype=bool)
    extra[rows[rows >= 0]] = False
    if (rows < 0).any():
        message = (
            f"{counted(int((rows < 0).sum()), 'trial')} in the key with no score: the first is "
            f"{_describe(key_ids, int(np.argmin(rows)))}."
        )
        if extra.any():
            message += (
                f" {counted(int(extra.sum()), 'extra score')} with no key: the first is "
                f"{_describe(own_ids, int(np.argmax(extra)))}."
            )
        raise InputError(f"{message} Score every trial in the key, or remove it from the key.")
    notes.append(f"Joined to {key.file} on {listed(column.name for column in own_ids)}.")
    if extra.any():
        notes.append(f"Left out {counted(int(extra.sum()), 'score')} that the key does not list.")
    order = np.argsort(rows)
    columns = scores.take(rows[order]).columns
    for own, other in pairs:
        named = replace(columns[own.name], name=other.name, unnamed=False)
        rename = own.unnamed and not other.unnamed and other.name not in columns
        columns[own.name] = replace(named if rename else columns[own.name], role="id")
    columns = {column.name: column for column in columns.values()}
    for column in key.columns.values():
        if column not in key_ids:
            name = column.name
            if column.unnamed or name in columns:
                name = "label" if name == label and "label" not in columns else f"key.{name}"
            columns[name] = replace(column.take(order), name=name, unnamed=False, role="id")
            label = name if column is key.columns.get(label) else label
    return Table(scores.file, columns), label


def _id_columns(
    scores: Table, key: Table, label: str, reading: Reading, dotted: bool
) -> list[tuple[Column, Column]]:
    """The columns that hold the same ids in both files: by name, then by content, then by order.

    Ids such as 1.2 look like scores, so they are tried only if `dotted`.
    """
    from scipy.optimize import linear_sum_assignment

    stated = {scores.find(name) for name in reading.score}
    ours, theirs = (
        [
            c
            for c in table.columns.values()
            if not ((c.fractional and not dotted) or c.name in out or (c.unnamed and table.headed))
        ]
        for table, out in ((scores, stated), (key, {label}))
    )
    ours = [column for column in ours if not known.is_score_name(column.name)]
    values = {column: column.coded.values for column in (*ours, *theirs)}
    fit = np.zeros((len(ours), len(theirs)))
    for i, own in enumerate(ours):
        for j, other in enumerate(theirs):
            overlap = pc.mean(pc.is_in(values[other], values[own]).cast(pa.int8())).as_py()
            if not (own.unnamed or other.unnamed):
                same_name = known.normal(own.name) == known.normal(other.name)
                fit[i, j] = 2 if same_name else overlap * (overlap > 0.5 and len(values[other]) > 2)
            elif overlap > 0.5 or (own.numeric == other.numeric and len(ours) >= len(theirs)):
                fit[i, j] = overlap + 0.01
    in_order = -1e-9 * (np.arange(len(ours))[:, None] - np.arange(len(theirs))) ** 2
    chosen = zip(*linear_sum_assignment(fit + in_order, maximize=True), strict=True)
    return [(ours[i], theirs[j]) for i, j in chosen if fit[i, j]]


def _trial_ids(pairs: list[tuple[Column, Column]]) -> tuple[IntArray, IntArray]:
    """One number for each distinct combination of ids, in the scores and in the key."""
    count = len(pairs[0][0].values)
    ids = np.zeros(count + len(pairs[0][1].values), dtype=np.int64)
    for own, other in pairs:
        both = Coded.join([own.coded, other.coded])
        ids = np.unique(ids * len(both.values) + both.codes, return_inverse=True)[1]
    return ids[:count], ids[count:]


def _refuse_repeats(ids: IntArray, columns: list[Column]) -> None:
    repeated = np.bincount(ids)[ids] > 1
    if repeated.any():
        first, second = np.flatnonzero(ids == ids[repeated.argmax()])[:2]
        raise InputError(
            f"The trial {_describe(columns, first)} occurs again at {columns[0].unit} "
            f"{columns[0].lines[second]}. Keep one of them."
        )


def _describe(columns: list[Column], row: int) -> str:
    ids = " ".join(column.text()[row].as_py() for column in columns)
    return f"{quoted(ids, 160)} ({columns[0].file}, {columns[0].unit} {columns[0].lines[row]})"
