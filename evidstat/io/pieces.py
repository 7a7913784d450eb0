"""A batch of a table reduced to what is kept of it: numbers, and text as codes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError, counted, quoted
from evidstat.io.numbers import decimal_mark, to_numbers
from evidstat.io.options import Reading
from evidstat.io.roles import Roles
from evidstat.io.table import Coded, Column, Table, to_numpy

_NO_NAME = "^(|NA|NaN|nan|N/A|n/a|#N/A|<NA>)$"


@dataclass(frozen=True)
class Lines:
    """The line of each row, kept only where the lines stop counting up by one."""

    rows: IntArray
    lines: IntArray
    count: int

    @classmethod
    def of(cls, lines: IntArray) -> "Lines":
        rows = np.flatnonzero(np.diff(lines, prepend=lines[:1]) != 1)
        return cls(rows, lines[rows].astype(np.int64), len(lines))

    @classmethod
    def join(cls, parts: Sequence["Lines"]) -> "Lines":
        starts = np.cumsum([0, *(part.count for part in parts)])
        rows = np.concatenate(
            [part.rows + start for part, start in zip(parts, starts, strict=False)]
        )
        return cls(rows, np.concatenate([part.lines for part in parts]), int(starts[-1]))

    def __getitem__(self, rows: Any) -> Any:
        run = np.searchsorted(self.rows, rows, "right") - 1
        return self.lines[run] + rows - self.rows[run]


@dataclass(frozen=True)
class Piece:
    """Scores (rows, columns), labels as typed, sources and conditions, and where each row was."""

    scores: FloatArray
    labels: Coded
    ids: dict[str, Coded]
    lines: Lines
    first_use: dict[str, str]  # the place of each label's first row
    dropped: int = 0
    unit: str = "line"

    @classmethod
    def join(cls, stream: Iterable["Piece"]) -> "Piece":
        numbers, pieces = bytearray(), []  # it grows in place, where concatenating would double
        for piece in stream:
            numbers += piece.scores.tobytes()
            pieces.append(replace(piece, scores=piece.scores[:0].copy()))
        return cls(
            np.frombuffer(numbers).reshape(-1, pieces[0].scores.shape[1]),
            Coded.join([piece.labels for piece in pieces]),
            {name: Coded.join([piece.ids[name] for piece in pieces]) for name in pieces[0].ids},
            Lines.join([piece.lines for piece in pieces]),
            {
                label: place
                for piece in reversed(pieces)
                for label, place in piece.first_use.items()
            },
            sum(piece.dropped for piece in pieces),
        )


def pieces_of(tables: Iterator[Table], roles: Roles, reading: Reading) -> Iterator[Piece]:
    """A piece for each batch. The decimal mark is settled on the first."""
    decimal = reading.decimal
    labels: set[str] = set()
    for table in tables:
        decimal = decimal or decimal_mark(table, roles.scores)
        piece = _piece(table, roles, reading, decimal)
        labels.update(piece.first_use)
        _check_classes(len(labels), table, roles, reading)
        yield piece


def score_matrix(table: Table, names: Sequence[str], reading: Reading, decimal: str) -> FloatArray:
    """The named columns as numbers, (rows, columns)."""
    stated = reading.decimal is not None
    columns = [to_numbers(table.columns[n], decimal, reading.drop_missing, stated) for n in names]
    return np.column_stack(columns)


def _piece(table: Table, roles: Roles, reading: Reading, decimal: str) -> Piece:
    scores = score_matrix(table, roles.scores, reading, decimal)
    if roles.label is None:
        column, other = (table.columns[name] for name in roles.equal)
        differ = to_numpy(pc.not_equal(column.text(), other.text())).view(np.int8)
        labels = Coded(differ, pa.array(["same", "different"], pa.large_string()))[:]
    else:
        column = table.columns[roles.label]
        labels = column.coded
    _check_classes(len(labels.values), table, roles, reading)
    ids = {name: table.columns[name].coded for name in (*roles.sources, *roles.equal, *roles.by)}
    missing = np.isnan(scores).any(axis=1) | _blanks(column, labels, "label", reading)
    for name in (*roles.sources, *roles.equal):
        missing |= _blanks(table.columns[name], ids[name], "source", reading)
    lines = table.columns[roles.scores[0]].lines
    rows: IntArray | range = range(len(scores))
    if missing.any():
        rows = np.flatnonzero(~missing)
        ids = {name: coded[rows] for name, coded in ids.items()}
        scores, labels, lines = scores[rows], labels[rows], lines[rows]
    first_use = {
        label: column.where(rows[int(np.argmax(labels.codes == code))])
        for code, label in enumerate(labels.values.to_pylist())
    }
    return Piece(scores, labels, ids, Lines.of(lines), first_use, int(missing.sum()), column.unit)


def _blanks(column: Column, coded: Coded, role: str, reading: Reading) -> BoolArray:
    empty = to_numpy(pc.match_substring_regex(coded.values, _NO_NAME))
    if not empty.any():
        return np.zeros(len(coded.codes), dtype=bool)
    blank = empty[coded.codes]
    if not reading.drop_missing:
        raise InputError(
            f"{column.where(int(blank.argmax()))}: the {role} is empty or NA "
            f"({counted(int(blank.sum()), 'such row')}). Fill it in, or pass --drop-missing."
        )
    return blank


def _check_classes(count: int, table: Table, roles: Roles, reading: Reading) -> None:
    finding = (
        f"{table.file}: the label column {quoted(roles.label)} has at least {count} distinct values"
    )
    reading.limits.check("classes", count, finding)
