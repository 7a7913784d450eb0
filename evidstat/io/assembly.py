"""From the files of a command to one table, with a row for each trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError
from evidstat.core.notices import note
from evidstat.io.formats.source import TableSource
from evidstat.io.keys.join import join_key
from evidstat.io.keys.long_form import stacked_if_by_class, widened_if_long
from evidstat.io.keys.lookups import adds_column, gives_sources, with_lookups, with_sources_of
from evidstat.io.keys.systems import side_by_side, system_roles
from evidstat.io.layouts import recognised, refuse_unfit
from evidstat.io.matrix import is_matrix, melted
from evidstat.io.reading import Data, Reading
from evidstat.io.reshaping import completed, is_part, refuse_unknown_columns, reshaped
from evidstat.io.selection import meets, selected
from evidstat.io.table import Table


@dataclass(frozen=True)
class Input:
    """A table with a row for each trial, and the SHA-256 of each file that went into it.

    `first` is the first file's own table, before other systems or lookups were added, and `rows` are the
    trials' in that. `frame` is the data frame that it came from, if it did.
    """

    table: Table
    files: dict[str, str]
    first: Table
    rows: IntArray | slice
    frame: Any = None


def read_input(data: "Data | None", reading: Reading, labelled: bool = True) -> Input:
    """The scores of one file or of each system, with any key and lookups, in the rows that are asked for."""
    if (data is None) != bool(reading.systems):
        raise not_one_input()
    if reading.on and reading.key is None:
        raise InputError(
            "`--on` names the ids that join a `--key`, and there is none.", option="key"
        )
    files, others = _score_files(data, reading), reading.of_other_files
    whole = {
        name: reshaped(_by_place(file.with_any_names(), reading), reading)
        for name, file in files.items()
    }
    names = [
        *next(iter(whole.values())).columns,
        *(name for on in reading.on for name in on.split("=")),
    ]
    key_files = [
        TableSource(key, replace(others, headings=tuple(names)))
        for key in [reading.key]
        if key is not None
    ]
    lookup_files = [TableSource(given, others, frame_name="the lookup") for given in reading.lookup]
    key = recognised(key_files[0].whole(), "key", reading.layout) if key_files else None
    lookups = [recognised(file.whole(), "scores", None) for file in lookup_files]

    later = [
        c for c in reading.where if adds_column(lookups, c.column) or is_part(c.column, reading)
    ]
    at_first = replace(reading, where=tuple(c for c in reading.where if c not in later))
    tables = {name: _row_a_trial(table, key, at_first, labelled) for name, table in whole.items()}
    first = next(iter(tables.values()))
    table = completed(with_lookups(_with_each_system(tables, reading, labelled), lookups), reading)
    if not reading.is_second:
        refuse_unknown_columns([table, *tables.values(), *whole.values()], reading)
    rows = np.flatnonzero(meets(table, later)) if later else slice(None)
    sources: Sequence[TableSource] = [*files.values(), *key_files, *lookup_files]
    hashes = {source.name: source.sha256 for source in sources}
    return Input(selected(table, later), hashes, first, rows, sources[0].frame)


def not_one_input() -> InputError:
    cause = (
        "Give one score file, or in its place each `--system`, or `--targets` and `--nontargets`."
    )
    return InputError(cause, option="systems")


def _score_files(data: "Data | None", reading: Reading) -> dict[str, TableSource]:
    """Each system's file by the system's name. A single input has an empty name."""
    if not reading.systems:
        return {"": TableSource(data, reading)}
    return {
        name: TableSource(
            scores, replace(reading, headings=()), frame_name=f"the data frame of {name}"
        )
        for name, scores in reading.systems.items()
    }


def _by_place(table: Table, reading: Reading) -> Table:
    """Test arrays that have the shapes of the training arrays, and other names, take the names of those."""
    are_arrays = any(notice.code == "objects-joined" for notice in table.remarks)
    places = (
        [name.partition(".")[2] for name in names] for names in (table.columns, reading.columns)
    )
    if not are_arrays or next(places) != next(places) or all(map(table.find, reading.headings)):
        return table
    text = f"The arrays of {table.file} stand for those of the training trials, in their order."
    columns = (replace(c, name=name) for c, name in zip(table, reading.columns, strict=True))
    return table.with_columns(columns).noting(note("test-columns", text))


def _row_a_trial(table: Table, key: Table | None, reading: Reading, labelled: bool) -> Table:
    if is_matrix(table, key, reading):
        return _from_matrix(table, key, reading)
    table = recognised(
        table.refuse_repeated_names().with_form(),
        "trials" if labelled and not key else "scores",
        reading.layout,
    )
    if key is not None and gives_sources(table, key):
        table = selected(with_sources_of(table, key), reading.where)
    elif key is not None:
        table = join_key(table, key, reading)
    else:
        table = selected(table, reading.where)
        table = stacked_if_by_class(widened_if_long(table, reading), reading) if labelled else table
    refuse_unfit(table, reading.layout)
    return table


def _from_matrix(table: Table, key: Table | None, reading: Reading) -> Table:
    """Its key may have labels, or list the true pairs, or give each id its source."""
    matrix = melted(table.without(reading.ignore), keep_every_cell=key is not None)
    if key is None:
        return selected(matrix.cells, reading.where)
    if gives_sources(matrix.cells, key):
        return matrix.trials(
            selected(with_sources_of(matrix.cells, key), reading.where), are_recordings=True
        )
    return matrix.trials(join_key(matrix.cells, key, reading, either_way=matrix.one_set))


def _with_each_system(tables: Mapping[str, Table], reading: Reading, labelled: bool) -> Table:
    if not reading.systems:
        return tables[""]
    roles = {name: system_roles(table, name, reading, labelled) for name, table in tables.items()}
    return side_by_side(tables, roles)
