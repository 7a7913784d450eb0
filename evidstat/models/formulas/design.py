"""How a formula's terms come from the columns of a table. It is plain data, so a model file can hold it.

An expression is a number, ``["column", name]``, ``["is", name, level]``, ``["balance", k, weights]`` of the
logs of the k-th composition, or an operation with its operands, such as ``["log", ["column", "x"]]``.
Only `OPERATIONS` are ever applied, and no text is run as code.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evidstat.aitchison import Composition, coordinate_labels, gram_schmidt_basis
from evidstat.aitchison.zeros import ZeroRule
from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note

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
class PartColumns:
    """The columns of one composition, and how their zeros are replaced."""

    parts: tuple[str, ...]
    rule: ZeroRule

    def logs(self, data: pd.DataFrame) -> FloatArray:
        return Composition.by_rule(data[list(self.parts)], self.rule).clr()


@dataclass(frozen=True)
class Design:
    """The expression of each column of the design matrix, by its name; and the levels of each factor."""

    terms: dict[str, Expression]
    levels: dict[str, list[str]]
    compositions: Sequence[PartColumns] = ()

    @classmethod
    def of_balances(cls, sample: Composition) -> "Design":
        """That of a model which is given compositions."""
        columns = PartColumns(tuple(map(str, sample.names)), sample.zero_rule)
        return cls(
            balance_terms(0, columns.parts, gram_schmidt_basis(len(sample.names))), {}, [columns]
        )

    def weights(self, composition: int) -> FloatArray:
        """The basis of a composition whose balances are terms."""
        own = (term for term in self.terms.values() if isinstance(term, list))
        return np.array([term[2] for term in own if term[:2] == ["balance", composition]])

    @property
    def parts(self) -> list[str]:
        return [name for each in self.compositions for name in each.parts]

    @property
    def numbers(self) -> list[str]:
        """The columns of the data that it takes as numbers."""
        return list(
            dict.fromkeys(name for term in self.terms.values() for name in _numbers_in(term))
        )

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.numbers, *self.parts, *self.levels]))

    @property
    def only_names_columns(self) -> bool:
        return all(term == ["column", name] for name, term in self.terms.items())

    def frame(self, data: pd.DataFrame, logs: Sequence[FloatArray] = ()) -> pd.DataFrame:
        """The design matrix of some rows. The `logs` of their compositions may be known already."""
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
        known: dict[Any, Any] = {
            **factors,
            **dict(enumerate(logs or [each.logs(data) for each in self.compositions])),
        }
        values = {name: finite_value(name, term, data, known) for name, term in self.terms.items()}
        return pd.DataFrame(values, data.index)


def balance_terms(
    composition: int, parts: Sequence[str], basis: FloatArray
) -> dict[str, Expression]:
    """Coordinates that are no balances can have one name, and are then numbered."""
    names = coordinate_labels(parts, basis)
    if len(set(names)) < len(names):
        names = [f"ilr{k}: {name}" for k, name in enumerate(names, start=1)]
    return {
        name: ["balance", composition, row] for name, row in zip(names, basis.tolist(), strict=True)
    }


def about_replaced(sample: Composition) -> list[Notice]:
    counts = ", ".join(f"{part} {count}" for part, count in sample.replaced.items())
    return (
        [note("zeros-replaced", f"Zeros or non-detects were replaced: {counts}.")] if counts else []
    )


def level_texts(cells: pd.Series) -> pd.Series:
    """One spelling for 3 and 3.0, since a file or a missing value can turn one into the other."""
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    texts = [re.sub(r"^([+-]?\d+)\.0+$", r"\1", str(value)) for value in values]
    return pd.Series(np.array(texts, dtype=object)[codes], cells.index, dtype=object)


def finite_value(
    name: str, term: Expression, data: pd.DataFrame, known: Mapping[Any, Any]
) -> FloatArray:
    """`known` has the texts of each factor by its name, and the logs of each composition by its number."""
    with np.errstate(all="ignore"):
        values = np.broadcast_to(_value(term, data, known), len(data))
    if (bad := ~np.isfinite(values)).any():
        raise InputError(
            f"The term {quoted(name)} has {counted(int(bad.sum()), 'missing or infinite value')}, the first "
            "at "
            f"index {data.index[bad.argmax()]}.",
            "Check that row.",
        )
    return values


def _value(term: Expression, data: pd.DataFrame, known: Mapping[Any, Any]) -> FloatArray:
    if not isinstance(term, list):
        return np.asarray(term, dtype=float)
    operation, *operands = term
    if operation == "is":
        return (known[operands[0]] == operands[1]).to_numpy(float)
    if operation == "balance":
        return known[operands[0]] @ np.array(operands[1], dtype=float)
    if operation == "column":
        if not pd.api.types.is_numeric_dtype(column := data[operands[0]]):
            raise InputError(
                f"Column {quoted(operands[0])} is not numeric, and the formula needs it to be."
            )
        return column.to_numpy(float, na_value=np.nan)
    if len(operands) != (1 if operation in FUNCTIONS else 2):
        raise ValueError(f"{operation} has {len(operands)} operands")
    values = np.broadcast_arrays(*(_value(operand, data, known) for operand in operands))
    return np.where(np.isnan(values).any(axis=0), np.nan, OPERATIONS[operation](*values))


def _numbers_in(term: Expression) -> Iterator[str]:
    if isinstance(term, list) and term[0] == "column":
        yield term[1]
    elif isinstance(term, list) and term[0] not in ("is", "balance"):
        yield from (name for operand in term[1:] for name in _numbers_in(operand))
