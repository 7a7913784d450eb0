"""A table with a row for each replicate measurement."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError, Place, counted, listed, quoted
from evidstat.core.non_detects import SHARE_OF_DETECTION_LIMIT
from evidstat.core.notices import note
from evidstat.io import vocabulary as known
from evidstat.io.column import Coded, LocatedValues
from evidstat.io.formats.source import TableSource
from evidstat.io.keys.lookups import with_key_of_sources, with_lookups
from evidstat.io.pieces import blank_rows
from evidstat.io.reading import Data, Reading
from evidstat.io.reshaping import completed, refuse_unknown_columns, reshaped
from evidstat.io.roles.features import find_features, find_source
from evidstat.io.selection import fixed_columns, meets, refuse_absent, selected, values_of
from evidstat.io.table import Table
from evidstat.io.units import name_and_unit
from evidstat.io.values.blanks import Loss, cure_for_blanks, with_blanks
from evidstat.io.values.non_detects import (
    BLANK_NON_DETECTS,
    KnownLimits,
    has_own_limits,
    read_feature,
    without_marks,
)
from evidstat.io.values.numbers import decimal_mark
from evidstat.io.values.summary_rows import refuse_summaries, refuse_summaries_in_a_case

_LARGEST = 1e100


@dataclass(frozen=True)
class Columns:
    """The names of the columns with each role. What is left out is detected, but for `sample`."""

    source: str | None = None
    sample: str | None = None
    features: tuple[str, ...] = ()


@dataclass(frozen=True)
class Measurements(LocatedValues):
    """The rows that are used: their table, and their `values` of the features.

    A non-detect's value is a share of its limit. `limits` has those, and NaN for all that was measured.
    """

    table: Table
    files: dict[str, str]  # the SHA-256 of its own, and of any key and lookups
    columns: Columns
    values: FloatArray
    limits: FloatArray
    known_limits: KnownLimits

    @property
    def file(self) -> str:
        return self.table.file

    @property
    def sha256(self) -> str:
        return next(iter(self.files.values()))

    @property
    def non_detects(self) -> BoolArray:
        return ~np.isnan(self.limits)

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
        used = {self.columns.source, self.columns.sample, *self.columns.features}
        unused = (column for column in self.table if column.name not in used)
        return tuple(column.name for column in unused if column.counts or not column.unnamed)

    def take(self, rows: IntArray) -> "Measurements":
        return replace(
            self, table=self.table.take(rows), values=self.values[rows], limits=self.limits[rows]
        )

    def cell(self, row: int, column: int) -> tuple[Place, float]:
        feature = self.table.columns[self.columns.features[column]]
        return feature.where(row), self.values[row, column]


def read_measurements(
    data: Data, reading: Reading, stated: Columns, what: str, kept: KnownLimits | None = None
) -> Measurements:
    """The measurements of many sources. `what` names them, if they are a data frame.

    The limits that were `kept` from other measurements serve where these give none.
    """
    table, files = measurements_table(data, reading, what, stated.features)
    source, notices = find_source(
        table.without([*reading.ignore, stated.sample or ""]), stated.source
    )
    table = table.noting(*notices)
    sample = stated.sample and table.require(stated.sample, "for `--sample`")
    features = _named_features(table, stated.features, "for a feature", "feature")
    if not features:
        unused = [*fixed_columns(table, reading.where), *map(table.find, reading.ignore)]
        limited = _named_features(
            table, list(reading.detection_limit), "for `--detection-limit`", "detection_limit"
        )
        plain = (without_marks(c) if c.name in limited or has_own_limits(c) else c for c in table)
        features, notices = find_features(table.with_columns(plain), source, [sample, *unused])
        table = table.noting(*notices)
    if len({source, sample, *features}) < len(features) + 2:
        cause = "A column can have one role only."
        raise InputError(cause, "Check `--source`, `--sample` and `--feature`.", option="source")
    refuse_summaries(table.without(reading.ignore), features, source, sample)
    return _measurements(
        table, files, Columns(source, sample, features), reading, stated.features, kept
    )


def read_case_file(
    data: Data, reading: Reading, saved: Columns, what: str, kept: KnownLimits
) -> Measurements:
    """The measurements of a case, in the columns that a saved model was made from."""
    return case_measurements(
        *measurements_table(data, reading, what, saved.features), reading, saved, kept
    )


def case_measurements(
    table: Table, files: dict[str, str], reading: Reading, saved: Columns, kept: KnownLimits
) -> Measurements:
    by_place = not table.headed or all(map(known.is_made_up, saved.features))
    if by_place and len(table.columns) == len(saved.features):
        features = tuple(table.columns)
        text = f"Took {listed(features)} of {table.file} as the model's {listed(saved.features)}."
        table = table.noting(note("case-columns", text))
    else:
        features = _named_features(table, saved.features, "that the model needs")
    purpose = "to say which rows to average, as in the validation"
    sample = saved.sample and table.require(saved.sample, purpose)
    refuse_summaries_in_a_case(table.without(reading.ignore), features, [])
    return _measurements(
        table, files, Columns(None, sample, features), reading, saved.features, kept
    )


def refuse_unused_clauses(reading: Reading, files: list[Measurements]) -> None:
    """``--where`` and ``--ignore`` act on each file that has their column and value, and some file must."""
    refuse_unknown_columns([file.table for file in files], reading)
    for clause in reading.where:
        if not any(file.table.find(clause.column) for file in files):
            files[0].table.require(clause.column, "for `--where`")
        if not any(
            str(clause) in remark.marked_finding for file in files for remark in file.table.remarks
        ):
            table = next(file.table for file in files if file.table.find(clause.column))
            refuse_absent(clause, values_of(table, clause))


def measurements_table(
    data: Data, reading: Reading, what: str, features: tuple[str, ...]
) -> tuple[Table, dict[str, str]]:
    """With any key and lookups, and the SHA-256 of each file."""
    if reading.layout not in (None, "none"):
        cause = "`--layout` is for files of scores, and these are measurements."
        raise InputError(cause, "Leave it out.", option="layout")
    reading = replace(reading, headings=features)
    source = TableSource(data, reading, frame_name=f"the {what} data frame")
    table = reshaped(source.with_any_names(), reading).refuse_repeated_names()
    keys, lookups = (
        [
            TableSource(given, reading.of_other_files, frame_name=name)
            for given in each
            if given is not None
        ]
        for name, each in (("the key", [reading.key]), ("the lookup", reading.lookup))
    )
    for key in keys:
        table = with_key_of_sources(table, key.whole())
    table = completed(with_lookups(table, [lookup.whole() for lookup in lookups]), reading)
    clauses = [clause for clause in reading.where if table.find(clause.column)]
    clauses = [
        clause for clause in clauses if not (clause.negated and meets(table, [clause]).all())
    ]
    chosen = selected(replace(table, remarks=()), clauses)
    remarks = (remark.about(table.file) for remark in chosen.remarks)
    hashes = {file.name: file.sha256 for file in (source, *keys, *lookups)}
    return replace(chosen, remarks=(*table.remarks, *remarks)), hashes


def _named_features(
    table: Table, names: Sequence[str], purpose: str, option: str | None = None
) -> tuple[str, ...]:
    """The column of each feature. Where both give a unit, they must agree in it."""
    units_by_key = defaultdict[str, dict[str, str]](dict)
    for heading in table.columns:
        plain, unit = name_and_unit(heading)
        units_by_key[_key(plain)][heading] = unit
    features = []
    for name in names:
        plain, unit = name_and_unit(name)
        alike = units_by_key[_key(plain)]
        fitting = [c for c in alike if alike[c] == unit] or [
            c for c in alike if not (unit and alike[c])
        ]
        if alike and not fitting:
            cause = f"{table.file} has {listed(alike)}, where {quoted(name)} is needed: the units differ."
            raise InputError(
                cause, "Convert the values, or if it is the same unit, spell it alike."
            )
        is_clear = len(fitting) == 1 and name not in table.columns
        features.append(fitting[0] if is_clear else table.require(name, purpose, option))
    return tuple(features)


def _key(name: str) -> str:
    """One spelling for 400 and 400.0, and for a name in any case."""
    return known.plain_number(name) if known.is_number_like(name) else known.normal(name)


def _measurements(
    table: Table,
    files: dict[str, str],
    columns: Columns,
    reading: Reading,
    names: tuple[str, ...],
    kept: KnownLimits | None,
) -> Measurements:
    """`names` are those by which `kept` knows the features, if they are not the table's."""
    named = dict(zip(names or columns.features, columns.features, strict=True))
    read = partial(_values, table, named, kept=kept or KnownLimits())
    try:
        values, limits, known_limits = read(reading)
    except InputError as error:
        if error.option != "drop_missing" or not columns.source:
            raise
        is_missing = np.isnan(read(replace(reading, drop_missing=True))[0])
        cure = cure_for_blanks(is_missing, columns.features, bool(names))
        cure = cure and f"{cure} {BLANK_NON_DETECTS.format(error.place and error.place.column)}"
        raise Loss(int(is_missing.any(axis=1).sum()), len(table)).foretold(error, cure) from None
    missing = np.isnan(values).any(axis=1)
    for role, name in (("source", columns.source), ("sample", columns.sample)):
        if name:
            missing |= blank_rows(table.columns[name], role, known.MISSING, reading)
    if missing.all():
        raise InputError("every row has a missing value, so none is left.", place=Place(table.file))
    if missing.any():
        rows = counted(int(missing.sum()), "row")
        text = f"Dropped {rows} with a missing value from {table.file}."
        table = table.keeping(np.flatnonzero(~missing)).noting(note("rows-dropped", text))
        if columns.source and (loss := Loss(int(missing.sum()), len(values))).is_serious:
            cure = cure_for_blanks(np.isnan(values), columns.features, bool(names))
            table = table.noting(loss.doubt(cure).about(table.file))
    found = Measurements(table, files, columns, values[~missing], limits[~missing], known_limits)
    if (huge := np.abs(found.values) > _LARGEST).any():
        cure = "Fix it; if it is the log of a non-detect, write the log of the detection limit."
        raise found.error_at(huge, " is no measurement.", cure)
    return found


def _values(
    table: Table, features: dict[str, str], reading: Reading, kept: KnownLimits
) -> tuple[FloatArray, FloatArray, KnownLimits]:
    """The values and limits of `Measurements`. `features` has the table's column for each name."""
    columns = {
        name: with_blanks(table.columns[column], reading) for name, column in features.items()
    }
    bare = table.with_columns(map(without_marks, columns.values()))
    decimal = reading.decimal or decimal_mark(bare, tuple(bare.columns))
    stated = {}
    for given, limit in reading.detection_limit.items():
        matching = [
            n
            for n, column in features.items()
            if _key(given) in map(_key, (n, column, name_and_unit(column)[0]))
        ]
        if not matching:
            cause = f"`--detection-limit` names {quoted(given)}, and the features are"
            raise InputError(f"{cause} {listed(features, 20)}.", option="detection_limit")
        stated[matching[0]] = limit
    blanks = (*stated, *kept.stated)
    read = {
        name: read_feature(
            column, reading, decimal, stated.get(name), kept.by_feature.get(name), name in blanks
        )
        for name, column in columns.items()
    }
    values = np.column_stack([feature.values for feature in read.values()])
    limits = np.column_stack([feature.limits for feature in read.values()])
    usual = {name: feature.usual_limit for name, feature in read.items() if feature.usual_limit}
    values = np.where(np.isnan(limits), values, SHARE_OF_DETECTION_LIMIT * limits)
    return values, limits, kept.updated(KnownLimits(usual, tuple(stated)))
