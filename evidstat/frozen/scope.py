"""The rows that a model was validated on, as ``--where`` and ``--condition`` chose them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evidstat.core.arrays import BoolArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.frozen.validation_record import MetCondition
from evidstat.io.column import Column
from evidstat.io.reading import Clause
from evidstat.io.table import Table
from evidstat.io.vocabulary import MISSING, is_partition

NO_LEVEL, BETWEEN_LEVELS, NEW_LEVEL = -1, -2, -3


@dataclass(frozen=True)
class Scope:
    """The values that some columns had, and the least and the greatest of each numeric condition."""

    clauses: tuple[Clause, ...] = ()
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, where: Sequence[Clause], covariates: Covariates | None) -> "Scope":
        clauses, ranges = list(without_partitions(where)), {}
        for index, condition in enumerate(covariates.conditions if covariates else ()):
            assert covariates is not None
            if condition.levels is not None:
                clauses.append(Clause(condition.name, condition.levels, negated=False))
            elif len(known := covariates.values[np.isfinite(covariates.values[:, index]), index]):
                ranges[condition.name] = float(known.min()), float(known.max())
        return cls(tuple(clauses), ranges)

    def check(self, table: Table, followed: Collection[str] = ()) -> tuple[BoolArray, BoolArray]:
        """The rows that are outside the scope, and those that lack a value to tell by.

        The levels of the `followed` conditions are left to the estimator, which knows their combinations.
        """
        outside, unknown = np.zeros((2, len(table)), dtype=bool)
        for clause in self.clauses:
            if clause.column not in followed or clause.negated:
                texts, is_blank = _texts(table, clause.column)
                is_listed = np.isin(texts, list(map(_plain, clause.values)))
                outside |= (is_listed == clause.negated) & (is_listed | ~is_blank)
                unknown |= is_blank & ~is_listed
        for name, (low, high) in self.ranges.items():
            texts = pd.Series(_texts(table, name)[0]).str.replace(",", ".")
            x, margin = pd.to_numeric(texts, errors="coerce").to_numpy(), (high - low) / 2
            outside |= (x > high + margin) | (
                x < max(low - margin, low / 2 if low > 0 else -np.inf)
            )
            unknown |= np.isnan(x)
        return outside, unknown


def without_partitions(clauses: Sequence[Clause]) -> tuple[Clause, ...]:
    """A part of the data, such as ``split=train``, says nothing of what a case must be like."""
    return tuple(clause for clause in clauses if not is_partition(clause.column, clause.values))


def levels_in(table: Table, condition: MetCondition) -> IntArray:
    """Each row's place among the condition's levels; or else `NO_LEVEL`, `NEW_LEVEL` or `BETWEEN_LEVELS`."""
    texts, is_blank = _texts(table, condition.column)
    known = [_plain(level.name) for level in condition.levels]
    values, rows = np.unique(texts.astype(str), return_inverse=True)
    places = np.array([known.index(value) if value in known else NEW_LEVEL for value in values])
    numbers, ends = (pd.to_numeric(pd.Series(each), errors="coerce") for each in (values, known))
    if ends.notna().all():
        places[(places == NEW_LEVEL) & numbers.between(ends.min(), ends.max())] = BETWEEN_LEVELS
    return np.where(is_blank, NO_LEVEL, places[rows])


def _texts(table: Table, name: str) -> tuple[np.ndarray, BoolArray]:
    """A column's values in one spelling, and which are blank. A column that is absent is all blank."""
    if (heading := table.find(name)) is None:
        return np.full(len(table), None), np.ones(len(table), dtype=bool)
    column: Column = table.columns[heading]
    values, codes = column.coded.values.to_pylist(), column.coded.codes
    return np.array(list(map(_plain, values)))[codes], np.isin(values, list(MISSING))[codes]


def _plain(value: str) -> str:
    """One spelling for Studio and studio, and for 30, 30.0 and 30,0."""
    if decimal := re.fullmatch(r"([+-]?\d+)[.,](\d\d?)", value):
        return f"{decimal[1]}.{decimal[2]}".rstrip("0").rstrip(".")
    return value.casefold()
