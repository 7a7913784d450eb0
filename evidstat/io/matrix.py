"""A matrix of scores, with ids along both edges, as a table with the columns row, column and score."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, quoted
from evidstat.core.notices import note
from evidstat.io import vocabulary as known
from evidstat.io.column import Coded, Column
from evidstat.io.reading import Origin, Reading
from evidstat.io.table import Table
from evidstat.io.values.numbers import readable_numbers

MATRIX = "matrix"
EDGES = ("row", "column")
_COLUMNS_TRIED = 5
_ONCE_EACH = note(
    "matrix-symmetric",
    "The matrix is symmetric, so each pair counts once. Its diagonal compares each recording with itself, "
    "and is left out.",
)


def is_matrix(table: Table, key: Table | None, reading: Reading) -> bool:
    """Whether its headings are ids: those of its rows, or those of a key.

    A table with a column for each class has that shape too, but several trials of each.
    """
    if reading.layout is not None:
        return reading.layout == MATRIX
    if (
        reading.expects_a_matrix
        and not table.find("score")
        and len(table.columns) > 2
        and table.headed
    ):
        return not table.first.fractional
    first, *others = table
    is_named = reading.classes or any(map(table.find, (*reading.score, reading.label or "")))
    if len(others) < 2 or is_named or not table.headed or first.fractional:
        return False
    headings = [column.origin.name for column in others]
    if _shares_ids(first.counts, headings) and not known.named(known.LABEL, first.name):
        are_ids = _mostly_single(first.counts) or len(set(headings)) < len(headings)
    else:
        are_ids = key is not None and _are_keyed(headings, key)
    return are_ids and all(
        column.numeric or not column.counts for column in others[:_COLUMNS_TRIED]
    )


def _shares_ids(first: Collection[str], second: Collection[str]) -> bool:
    shared = len(set(first) & set(second))
    return shared > 1 and 2 * shared >= min(len(set(first)), len(set(second)))


def _mostly_single(counts: Counter[str]) -> bool:
    return 2 * sum(count == 1 for count in counts.values()) > len(counts)


def _are_keyed(headings: Sequence[str], key: Table) -> bool:
    """Whether a key has these ids beside a label, or has most of them once."""
    has_labels = any(
        column.has_known_labels and column.counts.keys().isdisjoint(headings) for column in key
    )
    matching = (column for column in key if _shares_ids(column.counts, headings))
    return any(has_labels or _mostly_single(column.counts) for column in matching)


def melted(table: Table, keep_both_halves: bool) -> tuple[Table, bool]:
    """A row for each cell, and whether the matrix is symmetric. If it is, one half may be blank."""
    ids, columns = _edges(table)
    height, width = len(table), len(columns)
    row, column = np.tile(np.arange(height), width), np.repeat(np.arange(width), height)
    headings = [
        ids.text()[k].as_py() if c.unnamed and height == width else c.origin.name
        for k, c in enumerate(columns)
    ]
    scores, mirror = _end_to_end(columns), _mirror(ids.text().to_pylist(), headings)
    scores = replace(scores, headings=np.array(headings, dtype=object)[column])
    is_symmetric, cells = False, np.arange(len(row))
    if mirror is not None:
        opposite, values = mirror.argsort()[row] * height + mirror[column], readable_numbers(scores)
        is_blank = np.isnan(values)
        agree = (
            np.isclose(values, values[opposite], rtol=1e-5, atol=0) | is_blank | is_blank[opposite]
        )
        if is_symmetric := bool(agree.all()) and height > 2:
            scores = scores.take(np.where(is_blank, opposite, cells))
            cells = cells if keep_both_halves else cells[row < mirror[column]]
    names = pa.DictionaryArray.from_arrays(pa.array(column), pa.array(headings, pa.large_string()))
    rows = replace(ids.take(row), name="row", unnamed=False, role="identity")
    edges = [rows, replace(rows, name="column", chunks=(names,), typed=None)]
    found = replace(table.with_columns([*edges, scores]).take(cells), layout=MATRIX)
    return (found.noting(_ONCE_EACH) if is_symmetric else found), is_symmetric


def once_each(table: Table) -> Table:
    """Of a symmetric matrix with both its halves, the first trial of each two different ids."""
    codes = Coded.join([table.columns[name].coded for name in EDGES]).codes
    low, high = np.sort(codes.reshape(2, -1).astype(np.int64), axis=0)
    first = np.unique(low * (high.max() + 1) + high, return_index=True)[1]
    return table.take(np.sort(first[low[first] != high[first]]))


def _edges(table: Table) -> tuple[Column, list[Column]]:
    """The ids of the rows, and the columns of scores. A square with no such ids has those of its columns."""
    first, *others = columns = [column for column in table if column.counts or not column.unnamed]
    if len(columns) == len(table) and first.numeric and (first.fractional or not table.headed):
        names = [
            str(k + 1) if column.unnamed else column.origin.name for k, column in enumerate(columns)
        ]
        return replace(first, chunks=(pa.array(names, pa.large_string()),), typed=None), columns
    if first.fractional or not others:
        cause = (
            f"{table.file} is not square, and has no ids down its first column, so it is no matrix."
        )
        raise InputError(cause, "Add the ids, or leave out --layout.", option="layout")
    for name in (*first.coded.values.to_pylist(), *(column.name for column in others)):
        if known.named(known.SUMMARY, name):
            cause = (
                f"In {table.file}, {quoted(name)} marks a summary of other scores, and not an id."
            )
            raise InputError(cause, "Delete that row or column.")
    return first, others


def _end_to_end(columns: Sequence[Column]) -> Column:
    parts, typed = [column.values for column in columns], None
    if len({part.type for part in parts}) > 1 or columns[0].typed is not None:
        nothing = np.full(len(parts[0]), np.nan)
        numbers = [column.typed if column.is_text else column.numbers for column in columns]
        typed = np.concatenate([nothing if part is None else part for part in numbers])
        parts = [column.text() for column in columns]
    lines = np.tile(columns[0].lines, len(columns))
    return Column(
        "score",
        (pa.concat_arrays(parts),),
        columns[0].file,
        lines,
        columns[0].unit,
        typed,
        origin=Origin("score"),
        role="score",
    )


def _mirror(ids: list[str], headings: list[str]) -> IntArray | None:
    """For each column the row with its id, if both edges have the same."""
    if sorted(ids) != sorted(headings):
        return None
    return np.argsort(ids, kind="stable")[np.argsort(headings, kind="stable").argsort()]
