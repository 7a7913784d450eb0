"""Empty cells among scores or measurements: what they may mean, and what dropping their rows costs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from evidstat.core.arrays import BoolArray
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed
from evidstat.io.column import Column, to_numpy
from evidstat.io.reading import EVERY_VALUE, Reading
from evidstat.io.vocabulary import NUMBER

_SERIOUS_SHARE = 0.1
_MOST_IGNORED = 4


@dataclass(frozen=True)
class Loss:
    """So many `rows` of a `total`, which are all that some `classes` have."""

    rows: int
    total: int
    classes: Sequence[str] = ()

    def __str__(self) -> str:
        text = f"{self.rows:,} of the {self.total:,} rows ({self.rows / self.total:.0%})"
        return f"{text}, with every row of {listed(self.classes, 4)}" if self.classes else text

    @property
    def is_serious(self) -> bool:
        return bool(self.classes) or self.rows > _SERIOUS_SHARE * self.total

    def doubt(self, cure: str) -> Notice:
        text = f"Missing values cost {self}. The figures describe only the rows that are left."
        return warning("rows-lost", text, cure or "Fill in what is missing.")

    def foretold(self, error: InputError, cure: str) -> InputError:
        """The error at a missing value, with a better `cure` where dropping its rows would be serious."""
        if not self.is_serious:
            return error
        cure = (
            f"{cure} `--drop-missing` would lose {self}."
            if cure
            else f"{error.marked_cure} Dropping them would lose {self}."
        )
        return InputError(error.marked_cause, cure, error.place, error.option)


def filled(column: Column, value: str | None) -> Column:
    """With that value, if there is one, in each empty cell."""
    if value is None or not (is_empty := pc.equal(column.text(), "")).true_count:
        return column
    whole = column.with_values(pc.if_else(is_empty, value, column.text()))
    if not re.fullmatch(NUMBER, value, re.I | re.A):
        return whole
    typed = column.typed if column.is_text else column.numbers
    typed = np.full(len(column.lines), np.nan) if typed is None else typed
    return replace(whole, typed=np.where(to_numpy(is_empty), float(value), typed))


def with_blanks(column: Column, reading: Reading) -> Column:
    """A score or a measurement, with the ``--blank`` that names no column."""
    return filled(column, reading.blank.get(EVERY_VALUE, reading.saved.blank.get(EVERY_VALUE)))


def cure_for_blanks(is_missing: BoolArray, names: Sequence[str], are_named: bool) -> str:
    """How to keep the rows of several columns, (rows, columns). The user chose them if they `are_named`."""
    incomplete = [name for name, column in zip(names, is_missing.T, strict=True) if column.any()]
    if len(names) < 2 or not incomplete:
        return ""
    if 2 * len(incomplete) > len(names) or len(incomplete) > _MOST_IGNORED:
        return "If an empty cell means zero, pass `--blank 0`."
    if are_named:
        return f"To keep those rows, do without {listed(incomplete)}."
    return f"To keep those rows, pass {' '.join(typed('--ignore', name) for name in incomplete)}."
