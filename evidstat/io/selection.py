"""The rows that ``--where`` keeps, and the columns that ``--ignore`` leaves."""

from collections.abc import Collection, Sequence
from itertools import product

import numpy as np

from evidstat.core.arrays import BoolArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.io.column import Column, same_ids
from evidstat.io.reading import Clause, Reading
from evidstat.io.table import Table


def selected(table: Table, clauses: Sequence[Clause], unscored: Table | None = None) -> Table:
    """The rows of a whole table that meet every clause, with a count of the rest.

    `unscored` are trials of a key that the clauses leave out, and that the scores lack too.
    """
    if not clauses:
        return table
    for clause in (clause for clause in clauses if not _compared(table, clause)):
        also = values_of(unscored, clause) if unscored and unscored.find(clause.column) else []
        refuse_absent(clause, {*values_of(table, clause), *also})
    rows = np.flatnonzero(meets(table, clauses))
    count = len(table) - len(rows) + len(unscored or ())
    return table.keeping(rows).noting(left_out(count, len(rows), clauses))


def meets(table: Table, clauses: Sequence[Clause]) -> BoolArray:
    kept = np.ones(len(table), dtype=bool)
    for clause in clauses:
        column = table.columns[table.require(clause.column, "for `--where`")]
        if other := _compared(table, clause):
            kept &= same_ids(column, other) != clause.negated
        else:
            values = _plain(values_of(table, clause))
            kept &= np.isin(values, _plain(clause.values), invert=clause.negated)[
                column.coded.codes
            ]
    return kept


def _compared(table: Table, clause: Clause) -> Column | None:
    """The other column of ``A=B`` or ``A!=B``, if B is one, and is no value of A."""
    other = table.columns.get(",".join(clause.values))
    return other if other and other.name not in values_of(table, clause) else None


def _plain(values: Collection[str]) -> list[str]:
    """One spelling for -999 and -999.0."""
    return [v[:-2] if v.endswith(".0") and v[:-2].lstrip("-").isdigit() else v for v in values]


def values_of(table: Table, clause: Clause) -> list[str]:
    return table.columns[table.require(clause.column, "for `--where`")].coded.values.to_pylist()


def refuse_absent(clause: Clause, present: Collection[str]) -> None:
    """A misspelt value would keep too few rows, or too many, without a sign."""
    plain = set(_plain(present))
    if absent := [value for value in clause.values if _plain([value])[0] not in plain]:
        raise InputError(
            f"`--where` {clause}: the column {quoted(clause.column)} never holds {listed(absent)}. "
            f"It has {listed(sorted(present), 20)}.",
            option="where",
        )


def left_out(count: int, kept: int, clauses: Sequence[Clause]) -> Notice:
    rule = " and ".join(map(str, clauses))
    if not kept:
        raise InputError(f"No row has {rule}.", "Check `--where`.", option="where")
    text = f"Kept the rows with {rule}, and left out {counted(count, 'row')}."
    return note("rows-selected", text)


def fixed_columns(table: Table, clauses: Sequence[Clause]) -> set[str]:
    """Those that the clauses leave with one value. Any other keeps the role that it would have had."""
    names = filter(None, (table.find(clause.column) for clause in clauses))
    return {name for name in names if len(table.columns[name].counts) < 2}


def without_ignored(table: Table, reading: Reading) -> Table:
    """The columns that may have a role."""
    stated = {
        "label": [reading.label or ""],
        "score": reading.score,
        "source": reading.source or (),
    }
    others = {"ignore": reading.ignore, "count": [reading.count or ""]}
    for (option, names), (other, more) in product(stated.items(), others.items()):
        if both := set(map(table.find, names)) & set(map(table.find, more)) - {None}:
            cause = f"`--{option}` and `--{other}` both name {listed(both)}."
            raise InputError(cause, "Leave out one of them.", option=other)
    if not (kept := table.without(reading.ignore)).columns:
        raise InputError(f"`--ignore` leaves {table.file} no column.", option="ignore")
    return kept
