"""How a formula's terms come from the columns of a table. It is plain data, so a model file can hold it.

An expression is a number, ``["column", name]``, ``["is", name, level]``, or an operation with its operands,
such as ``["log", ["column", "x"]]``. Only `OPERATIONS` are ever applied, and no text is run as code.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, counted, listed, quoted

Expression = Any
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": np.log, "log2": np.log2, "log10": np.log10, "log1p": np.log1p, "exp": np.exp, "sqrt": np.sqrt,
    "abs": np.abs, "sin": np.sin, "cos": np.cos,
}  # fmt: skip
OPERATIONS = FUNCTIONS | {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
}  # fmt: skip


@dataclass(frozen=True)
class Design:
    """The expression of each column of the design matrix, by its name; and the levels of each factor."""

    terms: dict[str, Expression]
    levels: dict[str, list[str]]

    @property
    def numbers(self) -> list[str]:
        """The columns of the data that it takes as numbers."""
        return list(
            dict.fromkeys(name for term in self.terms.values() for name in _numbers_in(term))
        )

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.numbers, *self.levels]))

    @property
    def only_names_columns(self) -> bool:
        return all(term == ["column", name] for name, term in self.terms.items())

    def frame(self, data: pd.DataFrame) -> pd.DataFrame:
        """The design matrix of some rows."""
        data = data.rename(columns=str)
        if missing := [name for name in self.columns if list(data.columns).count(name) != 1]:
            raise InputError(
                f"The model needs the columns {listed(missing)}, once each; found {listed(data)}."
            )
        factors = {name: level_texts(data[name]) for name in self.levels}
        for name, texts in factors.items():
            if len(unseen := texts[~texts.isin(self.levels[name])].unique()):
                cause = f"In {quoted(name)}, the model has no level {listed(unseen, 4)}."
                raise InputError(cause, f"It has {listed(self.levels[name], 20)}.")
        values = {
            name: finite_value(name, term, data, factors) for name, term in self.terms.items()
        }
        return pd.DataFrame(values, data.index)


def level_texts(cells: pd.Series) -> pd.Series:
    """One spelling for 3 and 3.0, since a file or a missing value can turn one into the other."""
    return cells.astype(object).map(str).str.replace(r"^([+-]?\d+)\.0+$", r"\1", regex=True)


def finite_value(
    name: str, term: Expression, data: pd.DataFrame, factors: Mapping[str, pd.Series]
) -> FloatArray:
    with np.errstate(all="ignore"):
        values = np.broadcast_to(_value(term, data, factors), len(data))
    if (bad := ~np.isfinite(values)).any():
        raise InputError(
            f"The term {quoted(name)} has {counted(int(bad.sum()), 'missing or infinite value')}, the first "
            "at "
            f"index {data.index[bad.argmax()]}.",
            "Check that row.",
        )
    return values


def _value(term: Expression, data: pd.DataFrame, factors: Mapping[str, pd.Series]) -> FloatArray:
    if not isinstance(term, list):
        return np.asarray(term, dtype=float)
    operation, *operands = term
    if operation == "is":
        return (factors[operands[0]] == operands[1]).to_numpy(float)
    if operation == "column":
        if not pd.api.types.is_numeric_dtype(column := data[operands[0]]):
            raise InputError(
                f"Column {quoted(operands[0])} is not numeric, and the formula needs it to be."
            )
        return column.to_numpy(float, na_value=np.nan)
    if len(operands) != (1 if operation in FUNCTIONS else 2):
        raise ValueError(f"{operation} has {len(operands)} operands")
    values = np.broadcast_arrays(*(_value(operand, data, factors) for operand in operands))
    return np.where(np.isnan(values).any(axis=0), np.nan, OPERATIONS[operation](*values))


def _numbers_in(term: Expression) -> Iterator[str]:
    if isinstance(term, list) and term[0] == "column":
        yield term[1]
    elif isinstance(term, list) and term[0] != "is":
        yield from (name for operand in term[1:] for name in _numbers_in(operand))
