"""A column of scores, in which some values may stand for a failed comparison."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import FloatArray
from evidstat.io import vocabulary as known
from evidstat.io.column import Column, to_numpy
from evidstat.io.reading import Reading
from evidstat.io.values.numbers import to_numbers


def read_scores(column: Column, reading: Reading, decimal: str) -> FloatArray:
    """A column of scores, with NaN for each failure and for any blank that is allowed."""
    codes = {text: _as_number(text) for text in reading.failure}
    is_worded = None
    if column.is_text and (words := [text for text, number in codes.items() if number is None]):
        is_worded = pc.is_in(column.text(), pa.array(words, pa.large_string()))
        column = column.with_values(pc.if_else(is_worded, "0", column.text()))
    allows_blanks = reading.drop_missing or reading.failures is not None
    scores = to_numbers(
        column, decimal, allows_blanks, reading.decimal is not None, may_fail=not reading.grades
    )
    if not codes:
        return scores
    numbers = np.array([number for number in codes.values() if number is not None])
    with np.errstate(over="ignore"):  # the file may hold them in single precision
        is_failed = np.isin(scores, np.r_[numbers, numbers.astype(np.float32)])
    return np.where(
        is_failed if is_worded is None else is_failed | to_numpy(is_worded), np.nan, scores
    )


def _as_number(text: str) -> float | None:
    plain = text.replace(",", ".").replace("−", "-")
    return float(plain) if re.fullmatch(known.NUMBER, plain, re.I | re.A) else None
