"""A matrix of scores, with ids along both edges, as a table with the columns row, column and score."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.io import vocabulary as known
from evidstat.io.column import Coded, Column
from evidstat.io.reading import Origin, Reading
from evidstat.io.table import TRANSPOSE, Table
from evidstat.io.values.numbers import are_equal_as_written, are_perfect, readable_numbers

MATRIX = "matrix"
EDGES = ("row", "column")
_COLUMNS_TRIED = 5
ONCE_EACH = note(
    "matrix-symmetric",
    "The matrix is symmetric, so each pair counts once. Its diagonal compares each recording with itself, "
    "and is left out.",
)
_NO_DIAGONAL = note(
    "matrix-diagonal",
    "The diagonal of the matrix compares each recording with itself, and is left out.",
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
    if not all(column.numeric or not column.counts for column in others[:_COLUMNS_TRIED]):
        return False
    ids = set(map(known.plain_number, first.counts))
    headings = _as_ids([column.origin.name for column in others], ids)
    if _shares_ids(ids, headings) and not known.named(known.LABEL, first.name):
        are_ids = _mostly_single(first.counts) or len(set(headings)) < len(headings)
    else:
        are_ids = key is not None and _are_keyed(headings, key)
        if (
            are_ids
            and key
            and not any(
                not ids.isdisjoint(map(known.plain_number, column.counts)) for column in key
            )
        ):
            cause = f"{key.file} has the ids of the columns of {table.file}, and not of its rows."
            raise InputError(cause, TRANSPOSE, option="transpose")
    return are_ids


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


@dataclass(frozen=True)
class Matrix:
    """A row for each cell. If it compares `one_set` of recordings with itself, its diagonal is no trial."""

    cells: Table
    is_symmetric: bool = False
    one_set: bool = False

    def trials(self, table: Table, are_recordings: bool = False) -> Table:
        """Those among some cells that were joined to a key, which may say that the ids `are_recordings`."""
        if not (self.one_set or are_recordings):
            return table
        codes = Coded.join([table.columns[name].coded for name in EDGES]).codes
        low, high = np.sort(codes.reshape(2, -1).astype(np.int64), axis=0)
        rows = np.unique(low * (high.max() + 1) + high, return_index=True)[1]
        rows = np.sort(rows) if self.is_symmetric else np.arange(len(table))
        is_noted = self.one_set or (low != high).all()
        return table.take(rows[low[rows] != high[rows]]).noting(*() if is_noted else [_NO_DIAGONAL])


def melted(table: Table, keep_every_cell: bool) -> Matrix:
    """Of a symmetric matrix, one half may be blank or all one value."""
    ids, columns = _edges(table)
    height = len(table)
    width = len(columns)
    names = list(map(known.plain_number, ids.text().to_pylist()))
    row, column = np.tile(np.arange(height), width), np.repeat(np.arange(width), height)
    headings = _as_ids(
        [
            names[k] if c.unnamed and height == width else c.origin.name
            for k, c in enumerate(columns)
        ],
        names,
    )
    scores = replace(end_to_end(columns), headings=np.array(headings, dtype=object)[column])
    found, cells, mirror = Matrix(table), np.arange(len(row)), _mirror(names, headings)
    if mirror is not None and height > 2:
        opposite, values = mirror.argsort()[row] * height + mirror[column], readable_numbers(scores)
        side, is_blank = np.sign(row - mirror[column]), np.isnan(values)
        for half in (side == 1, side == -1):
            is_blank |= (
                half & _is_constant(values[half]) & (not _is_constant(values[opposite[half]]))
            )
        filled = np.where(is_blank, np.nan, values)
        is_symmetric = are_equal_as_written(filled[side > 0], filled[opposite][side > 0])
        found = Matrix(
            table, is_symmetric, is_symmetric or are_perfect(values[side == 0], filled[side != 0])
        )
        scores = scores.take(np.where(is_blank, opposite, cells)) if found.is_symmetric else scores
        if found.one_set and not keep_every_cell:
            cells = cells[side < 0 if found.is_symmetric else side != 0]
    elif height == width and (names[:-1] == headings[1:] or names[1:] == headings[:-1]):
        is_filler = (
            row < column if names[:-1] == headings[1:] else row > column
        )  # as R prints distances
        cells = cells[~is_filler] if np.isnan(readable_numbers(scores)[is_filler]).all() else cells
    edges = [
        Column(
            name,
            (pa.array(texts, pa.large_string()).take(places),),
            ids.file,
            scores.lines,
            ids.unit,
            role="identity",
        )
        for name, texts, places in zip(EDGES, (names, headings), (row, column), strict=True)
    ]
    notices = [ONCE_EACH] if found.is_symmetric else [_NO_DIAGONAL] if found.one_set else []
    cut = (
        table.with_columns([*edges, scores]).take(cells).noting(*notices, *_strays(names, headings))
    )
    return replace(found, cells=replace(cut, layout=MATRIX))


def _is_constant(values: FloatArray) -> bool:
    return bool((values == values[0]).all())


def _as_ids(headings: Sequence[str], ids: Collection[str]) -> list[str]:
    """Without what R and pandas add to a heading: an X before a digit, and a number if it recurs."""
    ids = set(ids)

    def plain(heading: str) -> str:
        forms = (
            re.sub(pattern, "", heading) for pattern in (r"^X(?=\d)", r"\.\d+$", r"^X(?=\d)|\.\d+$")
        )
        return next(
            (form for form in (heading, *forms) if form in ids), known.plain_number(heading)
        )

    return list(map(plain, headings))


def _strays(ids: Collection[str], headings: Sequence[str]) -> Iterator[Notice]:
    """Where every id of a row has a digit, a heading with none may not be of scores."""
    others = [heading for heading in headings if not re.search(r"\d", heading)]
    if others and all(re.search(r"\d", id) for id in ids) and set(ids) & set(headings):
        yield warning(
            "matrix-stray-column",
            f"The heading {listed(others, 3)} is unlike the ids, but its values are taken as scores.",
            "If they are not, pass `--ignore` with that heading.",
        )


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
        raise InputError(cause, "Add the ids, or leave out `--layout`.", option="layout")
    for name in (*first.coded.values.to_pylist(), *(column.name for column in others)):
        if known.named(known.SUMMARY, name):
            cause = (
                f"In {table.file}, {quoted(name)} marks a summary of other scores, and not an id."
            )
            raise InputError(cause, "Delete that row or column.")
    return first, others


def end_to_end(columns: Sequence[Column]) -> Column:
    """As one column of scores."""
    parts, typed = [column.values for column in columns], None
    if len({part.type for part in parts}) > 1 or columns[0].typed is not None:
        numbers = [column.typed if column.is_text else column.numbers for column in columns]
        typed = np.concatenate(
            [
                np.full(len(part), np.nan) if own is None else own
                for part, own in zip(parts, numbers, strict=True)
            ]
        )
        parts = [column.text() for column in columns]
    lines = np.concatenate([column.lines for column in columns])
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
