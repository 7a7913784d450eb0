"""From a laboratory's layout to a row for each trial or measurement, before any role is found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import note
from evidstat.io import vocabulary as known
from evidstat.io.column import Coded, Column, combined, describe, has_repeats
from evidstat.io.reading import EVERY_VALUE, Origin, Reading
from evidstat.io.roles.checks import follows_from, is_few_valued
from evidstat.io.roles.sources import is_dates
from evidstat.io.table import Table
from evidstat.io.units import looks_like_a_unit, name_and_unit, with_unit
from evidstat.io.values.blanks import filled

_MOST_PARTS = 50
_LEADING_COLUMNS = 3


def reshaped(table: Table, reading: Reading) -> Table:
    """As the options say. What a model remembers is done only to a table that needs it."""
    if reading.transpose or (reading.saved.transpose and _has_headings_down(table, reading)):
        table = _transposed(table, reading)
    table = _with_plain_first_columns(table)
    table = with_cut_ids(table, reading) if table.headed else table
    for name, value in (reading.pivot or reading.saved.pivot).items():
        if reading.pivot or (table.find(name) and table.find(value)):
            table = _pivoted(table, name, value, reading)
    return table


def with_cut_ids(table: Table, reading: Reading) -> Table:
    """With the parts of whichever columns of ``--split`` it has. A part is never guessed to be a score."""
    for name, text in {**reading.saved.split, **reading.split}.items():
        if (whole := table.find(name)) and f"{whole}.1" not in table.columns:
            parts = list(_parts(table.columns[whole], " " if text == "space" else text))
            if len(parts) < 2 and name in reading.split:
                cause = f"no value has {quoted(text)} to be cut at."
                raise InputError(
                    cause, "Check `--split`.", Place(table.file, column=whole), "split"
                )
            table = table.with_columns([*table, *parts])
    return table


def completed(table: Table, reading: Reading) -> Table:
    """A table with all its files joined, whose ids are cut and whose named columns have no empty cell."""
    table, columns = with_cut_ids(table, reading), {}
    for name, value in {**reading.saved.blank, **reading.blank}.items():
        if name != EVERY_VALUE and (found := table.find(name)):
            columns[found] = filled(table.columns[found], value)
    return replace(table, columns=table.columns | columns)


def refuse_unknown_columns(tables: Sequence[Table], reading: Reading) -> None:
    """Each column that an option names must be in some table."""
    named = {"ignore": reading.ignore, "split": reading.split, "blank": reading.blank}
    for option, names in named.items():
        for name in (name for name in names if name != EVERY_VALUE):
            if not any(table.find(name) for table in tables):
                tables[0].require(name, f"for `--{option}`", option)


def is_part(name: str, reading: Reading) -> bool:
    """Whether it is the name of a column that ``--split`` makes."""
    return known.normal(name.rpartition(".")[0]) in map(known.normal, reading.split)


def spread(
    table: Table, row: IntArray, names: Coded, values: Column, kept: Sequence[str] = ()
) -> list[Column]:
    """A long table's columns, for the wide one in which each of its rows goes into that `row`.

    They are those that agree within a row or are to be `kept`, and then the `values` of each name. A value
    that is absent is empty.
    """
    row = np.unique(row, return_inverse=True)[1]
    firsts = np.unique(row, return_index=True)[1]
    row, firsts = firsts.argsort().argsort()[row], np.sort(firsts)
    others = (column for column in table if column is not values)
    columns = [
        c.take(firsts)
        for c in others
        if c.name in map(table.find, kept) or follows_from(c.coded, row)
    ]
    if clash := {column.name for column in columns} & set(names.values.to_pylist()):
        raise InputError(
            f"{table.file} has a value and a column called {listed(clash)}.", "Rename one."
        )
    for code, name in enumerate(names.values.to_pylist()):
        source = np.full(len(firsts), -1)
        source[row[names.codes == code]] = np.flatnonzero(names.codes == code)
        column = values.take(np.where(source < 0, firsts, source)).emptied(source < 0)
        columns.append(replace(column, name=name, unnamed=False, origin=Origin(name)))
    return columns


def _pivoted(table: Table, name: str, value: str, reading: Reading) -> Table:
    """A row for each combination of the ids. Where those repeat, the rows go together in their order."""
    by, values = (
        table.columns[table.require(text, "for `--pivot`", "pivot")] for text in (name, value)
    )
    names = _with_units(by, table.without([by.name, values.name]))
    reading.limits.check(
        "columns", len(names.values), f"{quoted(by.name)} has {len(names.values)} values"
    )
    if by is values or "" in names.values.to_pylist():
        cause = f"{quoted(by.name)} must say on every row what {quoted(values.name)} holds."
        raise InputError(cause, "Check `--pivot`.", Place(table.file), "pivot")
    ids = [
        column
        for column in table.without([by.name, values.name, *reading.ignore])
        if not column.fractional and 2 * len(column.coded.values) <= len(table)
        if not follows_from(column.coded, names.codes) or len(column.coded.values) == 1
    ]
    row = _rows_of([column.coded for column in ids], names)
    cell = np.unique(row * len(names.values) + names.codes, return_inverse=True)[1]
    notices = []
    if has_repeats(cell):
        repeats = np.bincount(cell)[cell]
        if (is_uneven := repeats * np.bincount(row)[row] > np.bincount(row, repeats)[row]).any():
            odd = int(is_uneven.argmax())
            place = describe([*ids, by], odd)
            cure = "Add a column that tells its replicates apart, or keep one of them."
            raise InputError(
                f"There are {repeats[odd]} values for {place}, and fewer beside them.",
                cure,
                option="pivot",
            )
        order = np.argsort(cell, kind="stable")
        turn = (np.arange(len(cell)) - np.searchsorted(cell[order], cell[order]))[order.argsort()]
        row = row * repeats.max() + turn
        text = f"No column of {table.file} tells the replicates apart, so they were matched by their order."
        notices.append(note("pivoted-by-order", text))
    cells = (len(np.unique(row)) * len(names.values)) * 8
    reading.limits.check_size(f"{table.file}, as a wide table,", 8 * len(table), cells)
    return table.with_columns(
        spread(table.without([by.name]), row, names, values, reading.ignore)
    ).noting(*notices)


def _rows_of(ids: Sequence[Coded], names: Coded) -> IntArray:
    """Each row's place in the wide table. An id that only keeps one row's values apart does not count."""

    def numbered(columns: Sequence[Coded]) -> IntArray:
        return np.unique(
            combined([Coded(0 * names.codes, names.values), *columns]), return_inverse=True
        )[1]

    fewer = [[*ids[:place], *ids[place + 1 :]] for place in range(len(ids))]
    enough = [columns for columns in fewer if not has_repeats(combined([names, *columns]))]
    return (
        _rows_of(min(enough, key=lambda each: numbered(each).max()), names)
        if enough
        else numbered(ids)
    )


def _with_units(by: Column, others: Table) -> Coded:
    """The headings of the wide table. A column of units becomes a part of them."""
    units = next(
        (
            c
            for c in others
            if c.counts
            and (c.exceeds(looks_like_a_unit, 0.9) and not c.numeric and not is_dates(c))
        ),
        None,
    )
    if units is None:
        return by.coded
    if not follows_from(units.coded, by.coded.codes):
        cause = f"one value of {quoted(by.name)} has several units."
        raise InputError(cause, "Convert its values to one.", Place(by.file, column=units.name))
    firsts = np.unique(by.coded.codes, return_index=True)[1]
    headings = map(with_unit, by.coded.values.to_pylist(), units.take(firsts).text().to_pylist())
    return Coded(by.coded.codes, pa.array(headings, pa.large_string()))


def _has_headings_down(table: Table, reading: Reading) -> bool:
    down = {known.normal(name_and_unit(value)[0]) for value in table.first.coded.values.to_pylist()}
    return bool(reading.headings) and all(
        known.normal(name_and_unit(name)[0]) in down for name in reading.headings
    )


def _transposed(table: Table, reading: Reading) -> Table:
    """The first column gives the headings, unless the table is numbers alone."""
    reading.limits.check(
        "columns", len(table), f"{table.file}, transposed, has {len(table)} columns"
    )
    places = [place for place, column in enumerate(table) if column.counts]
    columns = [column for column in table if column.counts]
    cells = [column.text().to_pylist() for column in columns]
    if table.headed:
        cells = [
            ["" if c.unnamed else c.origin.name, *texts]
            for c, texts in zip(columns, cells, strict=True)
        ]
    has_names = not known.is_number_like(cells[0][0])
    if len(cells) <= has_names:
        raise InputError(
            f"{table.file} has one column.", "Leave out `--transpose`.", option="transpose"
        )
    lines = np.array(places[has_names:]) + 1
    new = [
        Column("", (pa.array(texts, pa.large_string()),), table.file, lines, "column")
        for texts in zip(*cells[has_names:], strict=True)
    ]
    named = Table.named(table.file, cells[0] if has_names else [""] * len(new), new)
    return replace(table, columns=named.columns, form=",", stored=())


def _with_plain_first_columns(table: Table) -> Table:
    """Ids that are written once for their rows are filled down. Names that recur are no row names."""
    columns = dict(table.columns)
    for column in takewhile(lambda column: not column.fractional, list(table)[:_LEADING_COLUMNS]):
        if (whole := _filled_down(column)) is None:
            continue
        columns[column.name] = whole
        text = (
            f"In {table.file}, an empty {quoted(column.name)} is taken to be that of the row above."
        )
        table = table.noting(note("ids-filled-down", text))
    first = columns[table.first.name]
    if (
        first.role == "index"
        and is_few_valued(first)
        and (not first.numeric or first.has_known_labels)
    ):
        columns[first.name] = first.as_role(None)
    return replace(table, columns=columns)


def _filled_down(column: Column) -> Column | None:
    """As merged cells leave it: it starts with an id, half of it is empty, and no id follows itself."""
    if (
        len(column.lines) < 2
        or column.fractional
        or (column.numeric and not known.is_id_name(column.name))
    ):
        return None
    if not column.take(np.arange(1)).counts or column.counts.total() > len(column.lines) / 2 + 1:
        return None
    is_empty = np.isin(column.coded.values.to_pylist(), "")[column.coded.codes]
    written = np.flatnonzero(~is_empty)
    if is_empty.mean() < 0.45 or not np.diff(column.coded.codes[written]).all():
        return None
    whole = column.take(written[np.cumsum(~is_empty) - 1])
    return replace(whole, lines=column.lines, files=column.files)


def _parts(column: Column, text: str) -> Iterator[Column]:
    pieces = pc.split_pattern(column.coded.values, text, max_splits=_MOST_PARTS).to_pylist()
    for place in range(max(map(len, pieces))):
        values = pa.array(
            [part[place] if part[place:] else "" for part in pieces], pa.large_string()
        )
        name = f"{column.name}.{place + 1}"
        part = column.with_values(values.take(column.coded.codes))
        yield replace(part, name=name, typed=None, unnamed=False, role="id", origin=Origin(name))
