"""The columns of ``--condition``, as categories or as numbers."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.conditions import Condition, Covariates
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.labels import in_natural_order
from evidstat.io.reading import Reading
from evidstat.io.table import Table
from evidstat.io.values.numbers import decimal_mark, to_numbers

_MOST_WHOLE_LEVELS = 20  # more whole numbers than this are a measurement
_MOST_LEVELS_TO_REMEMBER = 12


def find_conditions(table: Table, reading: Reading, are_ids: bool = False) -> tuple[Condition, ...]:
    """The conditions that the options ask for, under their column names in this table.

    Many whole numbers are a measurement, unless they `are_ids`, as examiners' are.
    """
    found = []
    for given, name in zip(reading.conditions, reading.condition_names, strict=True):
        purpose = "for `--condition`" if isinstance(given, str) else "for the calibration to follow"
        column = table.columns[table.require(name, purpose)]
        if isinstance(given, Condition):
            found.append(replace(given, name=column.name))
        elif column.fractional or (
            column.numeric and len(column.counts) > _MOST_WHOLE_LEVELS and not are_ids
        ):
            found.append(Condition(column.name, None))
        else:
            values = column.coded.values.to_pylist()
            levels = [value for value in values if value not in known.MISSING]
            finding = f"`--condition` {column.name} has {len(levels)} distinct values"
            reading.limits.check("classes", len(levels), finding)
            found.append(Condition(column.name, tuple(in_natural_order(levels))))
    return tuple(found)


def read_covariates(
    table: Table, conditions: Sequence[Condition], reading: Reading
) -> Covariates | None:
    if not conditions:
        return None
    values = [_values(table, condition, reading) for condition in conditions]
    return Covariates(tuple(conditions), np.column_stack(values))


def _values(table: Table, condition: Condition, reading: Reading) -> FloatArray:
    column = table.columns[condition.name]
    if condition.levels is None:
        decimal = reading.decimal or decimal_mark(table, (condition.name,))
        numbers = to_numbers(column, decimal, drop_missing=True, stated=reading.decimal is not None)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    place = {_plain(level): code for code, level in enumerate(condition.levels)}
    codes = [place.get(_plain(value), np.nan) for value in column.coded.values.to_pylist()]
    return np.array(codes, dtype=float)[column.coded.codes]


def _plain(level: str) -> str:
    """One spelling for 30 and 30.0."""
    whole = level.removesuffix(".0")
    return whole if known.is_whole(whole) else level


def possible_conditions(table: Table, unused: Collection[str], reading: Reading) -> list[Column]:
    """The `unused` columns that have few levels, unless they are ignored or only partition the data."""
    columns = (column for column in table.without(reading.ignore) if column.name in unused)
    return [
        column
        for column in columns
        if not column.unnamed
        and len(column.counts) <= _MOST_LEVELS_TO_REMEMBER
        and len(column.coded.values) <= _MOST_LEVELS_TO_REMEMBER
        and not known.is_partition(column.name, column.counts)
    ]
