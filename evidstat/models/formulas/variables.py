"""From a formula and its training rows to a `Design`: factors, transformations and their products."""

import ast
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from evidstat.aitchison.composition import Composition, basis_for
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice
from evidstat.models.formulas.design import (
    FUNCTIONS,
    Design,
    Expression,
    PartColumns,
    about_replaced,
    balance_terms,
    finite_value,
    level_texts,
)
from evidstat.models.formulas.ilr_terms import as_numbers
from evidstat.models.formulas.parsing import Formula

_SIGNS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_KNOWN = (*FUNCTIONS, "I", "center", "scale", "poly", "factor", "C", "ilr")
_MOST_DEGREES, _MOST_LEVELS = 10, 1000


class Variables:
    """What depends on the training rows, such as a mean, enters an expression as a number.

    `settings` serve each ``ilr(…)`` that has none of its own.
    """

    def __init__(self, formula: Formula, data: pd.DataFrame, settings: Mapping[str, Any]) -> None:
        self.formula, self.data = formula, data.rename(columns=str)
        self.settings = {name: value for name, value in settings.items() if value is not None}
        if self.settings and not formula.ilr_terms:
            raise InputError(
                f"{listed(self.settings)} is for a formula that has ilr(…), and this has none."
            )
        self.levels: dict[str, list[str]] = {}
        self.columns_by_term: dict[str, list[str]] = {}
        self._samples: dict[str, Composition] = {}

    def design(self, terms: Sequence[tuple[str, ...]]) -> Design:
        """A factor has treatment contrasts. As in R, it keeps its first level in a term with no margin."""
        expressions: dict[str, Expression] = {}
        for index, term in enumerate(terms):
            earlier = [set(other) for other in terms[:index]]
            codings = [
                self.columns(
                    variable,
                    not term[1:] or any({*term} - {variable} <= other for other in earlier),
                )
                for variable in term
            ]
            own = {}
            for chosen in product(*(coding.items() for coding in reversed(codings))):
                names, factors = zip(*reversed(chosen), strict=True)
                own[":".join(names)] = reduce(lambda a, b: ["*", a, b], factors)
            if twice := own.keys() & expressions.keys():
                raise InputError(f"The formula has the term {listed(twice)} twice.")
            self.columns_by_term[self.formula.worded(":".join(term))] = list(own)
            expressions |= own
        compositions = [PartColumns(each.names, each.zero_rule) for each in self._samples.values()]
        return Design(expressions, self.levels, compositions)

    def values(self, design: Design) -> pd.DataFrame:
        """The design matrix of the training rows."""
        return design.frame(self.data, [sample.clr() for sample in self._samples.values()])

    @property
    def notices(self) -> list[Notice]:
        return [notice for sample in self._samples.values() for notice in about_replaced(sample)]

    def _balances(self, variable: str) -> dict[str, Expression]:
        term = self.formula.ilr_terms[variable]
        settings = dict(self.settings)
        for name in ("detection_limit", "delta"):
            if isinstance(
                by_part := settings.get(name), Mapping | pd.Series
            ):  # it may name further columns
                others = set(self.data.columns) - set(term.parts)
                settings[name] = {
                    str(k): value for k, value in by_part.items() if str(k) not in others
                } or None
        for name, value in term.settings.items():
            settings[name] = (
                as_numbers(value, name) if name in ("detection_limit", "delta") else value
            )
        basis = settings.pop("basis", None)
        if variable not in self._samples:
            self._samples[variable] = Composition(self.data[list(term.parts)], **settings)
        number = list(self._samples).index(variable)
        return balance_terms(number, term.parts, basis_for(self._samples[variable], basis))

    def columns(self, variable: str, has_margin: bool) -> dict[str, Expression]:
        if variable in self.formula.ilr_terms:
            return self._balances(variable)
        name = self.formula.worded(variable)
        try:
            node = ast.parse(variable, mode="eval").body
        except SyntaxError:
            raise _unknown(name) from None
        match node:
            case ast.Call(ast.Name("factor" | "C"), [ast.Name(column)], []):
                return self._factor(name, self.formula.worded(column), has_margin)
            case ast.Name() if not pd.api.types.is_numeric_dtype(self.data[name]):
                return self._factor(name, name, has_margin)
            case ast.Call(ast.Name("poly"), [argument, ast.Constant(int(degree))], []):
                return self._polynomials(name, self._expression(argument, name), degree)
        return {name: self._expression(node, name)}

    def _factor(self, name: str, column: str, has_margin: bool) -> dict[str, Expression]:
        """Its levels are in a categorical's own order, or else sorted."""
        cells = self.data[column]
        levels = list(level_texts(pd.Series(pd.factorize(cells, sort=True)[1])).unique())
        texts = pd.Series(levels).str.replace(",", ".")
        if name == column and not isinstance(cells.dtype, pd.CategoricalDtype):
            is_number = pd.to_numeric(texts, errors="coerce").notna()
            if is_number.mean() > 0.5 and len(levels) > 20:
                cause = f"Column {quoted(column)} is not numeric, but most of its text is numbers."
                raise InputError(cause, f"Convert it, or write factor({column}).")
            if len(levels) > max(len(cells) / 2, 20):
                cause = (
                    f"Column {quoted(column)} is not numeric, and has too many values for a factor."
                )
                raise InputError(
                    cause, f"Leave it out with '- {column}', or write factor({column})."
                )
        if not 2 <= len(levels) <= _MOST_LEVELS:
            cause = f"Column {quoted(column)} is not numeric, and a factor has 2 to {_MOST_LEVELS} levels."
            raise InputError(cause, f"It has {len(levels)}. Leave it out with '- {column}'.")
        self.levels[column], mark = levels, "T." if has_margin else ""
        return {f"{name}[{mark}{level}]": ["is", column, level] for level in levels[has_margin:]}

    def _polynomials(self, name: str, x: Expression, degree: int) -> dict[str, Expression]:
        """They are orthonormal on the training rows, as R's are."""
        x = self._standardised(x, name, scales=True)
        values = finite_value(name, x, self.data, {})
        if not 1 <= degree <= min(_MOST_DEGREES, len(np.unique(values)) - 1):
            cause = f"The degree of {quoted(name)} must be from 1 to {_MOST_DEGREES}"
            raise InputError(f"{cause}, and below the number of its distinct values.")
        triangle = np.linalg.qr(np.vander(values, degree + 1, increasing=True), "r")
        weights = np.linalg.inv(triangle * np.sign(np.diag(triangle))[:, None]).T
        return {
            f"{name}[{k}]": reduce(
                lambda total, weight: ["+", ["*", total, x], weight], weights[k, k::-1].tolist()
            )
            for k in range(1, degree + 1)
        }

    def _standardised(self, x: Expression, name: str, scales: bool) -> Expression:
        values = finite_value(name, x, self.data, {})
        centred = ["-", x, float(values.mean())]
        return ["/", centred, float(values.std(ddof=1)) or 1.0] if scales else centred

    def _expression(self, node: ast.expr, name: str) -> Expression:
        match node:
            case ast.Name(column) if column not in self.formula.ilr_terms:
                return ["column", self.formula.worded(column)]
            case ast.Constant(int() | float() as number):
                return float(number)
            case ast.UnaryOp(ast.USub(), operand):
                return ["-", 0.0, self._expression(operand, name)]
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in _SIGNS
            ):
                return [
                    _SIGNS[type(sign)],
                    self._expression(left, name),
                    self._expression(right, name),
                ]
            case ast.Call(
                ast.Name(function) | ast.Attribute(ast.Name("np"), function), [argument], []
            ):
                x = self._expression(argument, name)
                if function in ("center", "scale"):
                    return self._standardised(x, name, scales=function == "scale")
                if function in (*FUNCTIONS, "I"):
                    return x if function == "I" else [function, x]
        raise _unknown(name)


def _unknown(name: str) -> InputError:
    cause = (
        f"A formula cannot work out {quoted(name)}. It has arithmetic, and {listed(_KNOWN, 20)}."
    )
    return InputError(cause, "Compute anything else as a column.")
