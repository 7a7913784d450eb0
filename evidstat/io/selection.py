"""The rows that ``--where`` keeps."""

from collections.abc import Collection, Sequence

import numpy as np

from evidstat.core.arrays import BoolArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.io.reading import Clause
from evidstat.io.table import Table


def selected(table: Table, clauses: Sequence[Clause], unscored: Table | None = None) -> Table:
    """The rows of a whole table that meet every clause, with a count of the rest.

    `unscored` are trials of a key that the clauses leave out, and that the scores lack too.
    """
    if not clauses:
        return table
    for clause in clauses:
        also = values_of(unscored, clause) if unscored and unscored.find(clause.column) else []
        refuse_absent(clause, {*values_of(table, clause), *also})
    rows = np.flatnonzero(meets(table, clauses))
    count = len(table) - len(rows) + len(unscored or ())
    return table.take(rows).noting(left_out(count, len(rows), clauses))


def meets(table: Table, clauses: Sequence[Clause]) -> BoolArray:
    kept = np.ones(len(table), dtype=bool)
    for clause in clauses:
        codes = table.columns[table.require(clause.column, "for --where")].coded.codes
        kept &= np.isin(values_of(table, clause), clause.values, invert=clause.negated)[codes]
    return kept


def values_of(table: Table, clause: Clause) -> list[str]:
    return table.columns[table.require(clause.column, "for --where")].coded.values.to_pylist()


def refuse_absent(clause: Clause, present: Collection[str]) -> None:
    """A misspelt value would keep too few rows, or too many, without a sign."""
    if absent := [value for value in clause.values if value not in present]:
        raise InputError(
            f"--where {clause}: the column {quoted(clause.column)} never holds {listed(absent)}. "
            f"It has {listed(sorted(present), 20)}.",
            option="where",
        )


def left_out(count: int, kept: int, clauses: Sequence[Clause]) -> Notice:
    rule = " and ".join(map(str, clauses))
    if not kept:
        raise InputError(f"No row has {rule}.", "Check --where.", option="where")
    text = f"Kept the rows with {rule}, and left out {counted(count, 'row')}."
    return note("rows-selected", text)
