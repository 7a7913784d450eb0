"""Non-detects as laboratories write them: ``<3``, ``<LOD``, ``n.d.``, a zero or a blank."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, quoted
from evidstat.core.non_detects import after_the_sign, is_a_word_for_one
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.reading import Reading
from evidstat.io.values.numbers import to_numbers

BLANK_NON_DETECTS = 'A blank is a non-detect with `--detection-limit "{}=LIMIT"`.'


@dataclass(frozen=True)
class KnownLimits:
    """The detection limits of some features. Only where one was `stated` is a blank a non-detect."""

    by_feature: Mapping[str, float] = field(default_factory=dict)
    stated: tuple[str, ...] = ()

    def updated(self, newer: "KnownLimits") -> "KnownLimits":
        stated = tuple(dict.fromkeys((*self.stated, *newer.stated)))
        return KnownLimits({**self.by_feature, **newer.by_feature}, stated)


@dataclass(frozen=True)
class ReadFeature:
    """A column's values, the limit of each non-detect (NaN for the rest), and the column's one limit."""

    values: FloatArray
    limits: FloatArray
    usual_limit: float | None


def has_own_limits(column: Column) -> bool:
    return column.numbers is None and any(map(_own_limit, column.counts))


def has_non_detects(column: Column) -> bool:
    return column.numbers is None and any(map(_is_non_detect, column.counts))


def without_marks(column: Column) -> Column:
    """The column with each non-detect as its limit, or blank if it gives none."""
    if column.numbers is not None:
        return column
    texts = column.text().to_pylist()
    bare = [_own_limit(text) if _is_non_detect(text) else text for text in texts]
    return column.with_values(pa.array(bare, pa.large_string()))


def read_feature(
    column: Column,
    reading: Reading,
    decimal: str,
    stated: float | None,
    kept: float | None,
    blanks: bool,
) -> ReadFeature:
    """A cell's own limit comes first, then the `stated` one, the column's one, and the one `kept`.

    A zero is a non-detect only if there is such a limit, and a blank only if `blanks` are.
    """
    bare, rows = without_marks(column), len(column.lines)
    is_marked, has_number = np.zeros(rows, dtype=bool), np.ones(rows, dtype=bool)
    if column.numbers is None or blanks:
        texts = column.text().to_pylist()
        is_marked = np.array([_is_non_detect(text) or (blanks and not text) for text in texts])
        has_number = ~is_marked | np.array([bool(_own_limit(text)) for text in texts])
    values = np.zeros(rows)
    if has_number.any():
        numbers = bare if has_number.all() else bare.take(np.flatnonzero(has_number))
        values[has_number] = _numbers(numbers, reading, decimal)
    limits = np.where(is_marked & has_number, values, np.nan)
    for row in np.flatnonzero((limits <= 0) | np.isinf(limits))[:1]:
        cause = f"{quoted(column.text()[row].as_py())} gives no detection limit above zero."
        cure = "Give the amounts themselves, and not their logs; or write the value to use."
        raise InputError(cause, cure, column.where(row))

    written = np.unique(limits[~np.isnan(limits)])
    usual = stated or (float(written[0]) if len(written) == 1 else kept)
    if usual is not None:
        limits[values == 0] = usual
    elif not has_number.all():
        row = int(has_number.argmin())
        cause = f"{quoted(column.text()[row].as_py())} is a non-detect, and its limit is unknown."
        raise no_limit(cause, column, row)
    return ReadFeature(values, limits, usual)


def no_limit(cause: str, column: Column, row: int) -> InputError:
    cure = f'Write it as "<" and its limit, or pass `--detection-limit "{column.name}=LIMIT"`.'
    return InputError(cause, cure, column.where(row), option="detection_limit")


def _numbers(column: Column, reading: Reading, decimal: str) -> FloatArray:
    try:
        return to_numbers(column, decimal, reading.drop_missing, reading.decimal is not None)
    except InputError as error:
        if error.option != "drop_missing":
            raise
        cure = f"{error.marked_cure} {BLANK_NON_DETECTS.format(column.name)}"
        raise InputError(error.marked_cause, cure, error.place, error.option) from None


def _own_limit(text: str) -> str:
    return limit if known.is_number_like(limit := after_the_sign(text)) else ""


def _is_non_detect(text: str) -> bool:
    return bool(_own_limit(text)) or is_a_word_for_one(text)
