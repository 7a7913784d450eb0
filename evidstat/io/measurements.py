"""A table with a row for each replicate measurement."""

import re
import shlex
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, Place, counted, listed, quoted
from evidstat.core.notices import note
from evidstat.io import vocabulary as known
from evidstat.io.column import Coded, LocatedValues
from evidstat.io.formats.source import TableSource
from evidstat.io.numbers import decimal_mark
from evidstat.io.pieces import blank_rows, score_matrix
from evidstat.io.reading import Data, Reading
from evidstat.io.roles.features import find_features, find_source
from evidstat.io.selection import selected
from evidstat.io.table import Table

_LARGEST = 1e100
_SUMMARY = re.compile(r"mean|average|avg|median|stdev|stddev|rsd|total|sum|mittelwert|gemiddelde")


@dataclass(frozen=True)
class Columns:
    """The names of the columns with each role. What is left out is detected, but for `sample`."""

    source: str | None = None
    sample: str | None = None
    features: tuple[str, ...] = ()


@dataclass(frozen=True)
class Measurements(LocatedValues):
    """The rows that are used: their table, and their `values` of the features, as they came."""

    table: Table
    sha256: str
    columns: Columns
    values: FloatArray

    @property
    def file(self) -> str:
        return self.table.file

    @cached_property
    def sources(self) -> Coded:
        return self.table.columns[self.columns.source or ""].coded.in_order()

    @property
    def samples(self) -> IntArray | None:
        """A number for each row's sample. Its id need only differ from others of its source."""
        name = self.columns.sample
        return None if name is None else self.table.columns[name].coded.codes

    @property
    def ignored(self) -> tuple[str, ...]:
        used = (self.columns.source, self.columns.sample, *self.columns.features)
        unused = (column for column in self.table if column.name not in used)
        return tuple(column.name for column in unused if column.counts or not column.unnamed)

    def cell(self, row: int, column: int) -> tuple[Place, float]:
        feature = self.table.columns[self.columns.features[column]]
        return feature.where(row), self.values[row, column]


def read_measurements(data: Data, reading: Reading, stated: Columns, what: str) -> Measurements:
    """The measurements of many sources. `what` names them, if they are a data frame."""
    table, sha256 = _table(data, reading, what)
    source = find_source(table, stated.source)
    sample = stated.sample and table.require(stated.sample, "for --sample")
    features = tuple(table.require(name, "for a feature", "feature") for name in stated.features)
    if not features:
        conditions = [table.find(clause.column) for clause in reading.where]
        features, notices = find_features(table, source, [sample, *conditions])
        table = table.noting(*notices)
    if len({source, sample, *features}) < len(features) + 2:
        cause = "A column can have one role only."
        raise InputError(cause, "Check --source, --sample and --feature.", option="source")
    return _measurements(table, sha256, Columns(source, sample, features), reading)


def read_item(data: Data, reading: Reading, saved: Columns, what: str) -> Measurements:
    """The measurements of one item, in the columns that a saved model was made from."""
    table, sha256 = _table(data, reading, what)
    by_place = not table.headed or all(map(known.is_made_up, saved.features))
    if by_place and len(table.columns) == len(saved.features):
        features = tuple(table.columns)
        text = f"Took {listed(features)} of {table.file} as the model's {listed(saved.features)}."
        table = table.noting(note("case-columns", text))
    else:
        features = tuple(table.require(name, "that the model needs") for name in saved.features)
    source = table.find(saved.source or "")
    if source and source not in features and len(ids := table.columns[source].counts) > 1:
        cause = f"{table.file} must be one item, and {quoted(source)} holds {listed(ids, 4)}."
        cure = "Keep one of them or, if they are known to have one source, give them one id."
        raise InputError(cause, cure)
    purpose = "to say which rows to average, as in the validation"
    sample = saved.sample and table.require(saved.sample, purpose)
    return _measurements(table, sha256, Columns(None, sample, features), reading)


def refuse_unused_clauses(reading: Reading, files: list[Measurements]) -> None:
    """``--where`` acts on each file that has its column, and some file must."""
    for clause in reading.where:
        if not any(file.table.find(clause.column) for file in files):
            files[0].table.require(clause.column, "for --where")


def _table(data: Data, reading: Reading, what: str) -> tuple[Table, str]:
    if reading.layout not in (None, "none"):
        cause = "--layout is for files of scores, and these are measurements."
        raise InputError(cause, "Leave it out.", option="layout")
    source = TableSource(data, reading, frame_name=f"the {what} data frame")
    table = source.whole()
    clauses = [clause for clause in reading.where if table.find(clause.column)]
    chosen = selected(replace(table, remarks=()), clauses)
    remarks = (replace(remark, text=f"{table.file}: {remark.text}") for remark in chosen.remarks)
    return replace(chosen, remarks=(*table.remarks, *remarks)), source.sha256


def _measurements(table: Table, sha256: str, columns: Columns, reading: Reading) -> Measurements:
    _refuse_summaries(table, columns.features)
    decimal = reading.decimal or decimal_mark(table, columns.features)
    _refuse_censored(table, columns.features)
    values = score_matrix(table, columns.features, reading, decimal)
    missing = np.isnan(values).any(axis=1)
    for role, name in (("source", columns.source), ("sample", columns.sample)):
        if name:
            missing |= blank_rows(table.columns[name], role, known.MISSING, reading)
    if missing.all():
        raise InputError("every row has a missing value, so none is left.", place=Place(table.file))
    if missing.any():
        rows = counted(int(missing.sum()), "row")
        text = f"Dropped {rows} with a missing value from {table.file}."
        table = table.take(np.flatnonzero(~missing)).noting(note("rows-dropped", text))
    found = Measurements(table, sha256, columns, values[~missing])
    if (huge := np.abs(found.values) > _LARGEST).any():
        cure = "Fix it; if it is the log of a non-detect, write the log of the detection limit."
        raise found.error_at(huge, " is no measurement.", cure)
    return found


def _refuse_summaries(table: Table, features: tuple[str, ...]) -> None:
    """Refuse rows such as "mean", which an instrument may write after an item's replicates."""
    for column in (c for c in table if c.name not in features):
        values = column.coded.values.to_pylist()
        found = [value for value in values if _SUMMARY.fullmatch(known.normal(value))]
        if 0 < len(found) < len(values):
            # "SD" counts only beside another summary, since alone it may be someone's initials.
            found += [value for value in values if value.upper() == "SD"]
            row = int(np.argmax(column.coded.codes == values.index(found[0])))
            raise InputError(
                f"{quoted(found[0])} marks a summary of other rows, and not a replicate.",
                "Leave those out with --where "
                f"{shlex.quote(f'{column.name}!=' + ','.join(found))}.",
                column.where(row),
                option="where",
            )


def _refuse_censored(table: Table, features: tuple[str, ...]) -> None:
    for column in (table.columns[name] for name in features):
        for value in filter(_is_non_detect, column.counts) if column.numbers is None else ():
            row = column.text().to_pylist().index(value)
            cause = f"{quoted(value)} is not a number."
            cure = "Write a non-detect as its detection limit or, with --transform, as 0."
            raise InputError(cause, cure, column.where(row), option="transform")


def _is_non_detect(value: str) -> bool:
    return value[0] in "<≤" or known.normal(value) in ("nd", "bdl", "lod", "loq")
