"""Least squares with a composition on either side."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit
from statsmodels.regression.linear_model import OLS

from evidstat.aitchison import Composition
from evidstat.aitchison.bases import Basis
from evidstat.aitchison.labels import Labels
from evidstat.aitchison.parts import ByPart
from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, quoted
from evidstat.core.frames import as_pandas, is_frame
from evidstat.core.generics import Analysis
from evidstat.core.notices import Notice, warn
from evidstat.models.compositional.manova import SumsOfSquares
from evidstat.models.formulas.design import Design
from evidstat.models.formulas.parsing import parse_formula
from evidstat.models.formulas.rows import about_omitted, checked_frame, complete_rows
from evidstat.models.formulas.variables import Variables

if TYPE_CHECKING:
    from evidstat.core.generics import Axes, Figure

INTERCEPT = "(Intercept)"


@dataclass(frozen=True, repr=False, eq=False)
class LinearModel(Analysis):
    """What `lm` returns.

    Attributes
    ----------
    coef_ : Composition or series
        For a composition, one for each term: the perturbation that a unit of the term brings.
    fitted_, residuals_ : Composition or series
        The response is their ⊕, or for a number their sum.
    """

    call_: str
    data: pd.DataFrame
    design: Design
    response: Design
    columns_by_term: dict[str, list[int]]  # their places after the intercept's, which is 0
    variables_by_term: dict[str, frozenset[str]]
    x: FloatArray
    y: FloatArray
    coefficients: FloatArray  # (terms, responses)
    unscaled_covariance: FloatArray
    has_own_basis: bool
    notices: list[Notice]

    @property
    def terms(self) -> list[str]:
        return [INTERCEPT, *self.design.terms]

    @property
    def parts(self) -> list[str]:
        """Those of the response, if it is a composition."""
        return list(self.response.compositions[0].parts) if self.response.compositions else []

    @property
    def residual_df(self) -> int:
        return len(self.x) - self.x.shape[1]

    @cached_property
    def sums(self) -> SumsOfSquares:
        return SumsOfSquares.of(self.x, self.y)

    @property
    def residual_covariance(self) -> FloatArray:
        return self.sums.residual(range(self.x.shape[1])) / self.residual_df

    @property
    def basis(self) -> FloatArray:
        """Each response, as weights of the parts' logs."""
        return self.response.weights(0) if self.parts else np.eye(1)

    @property
    def coef_(self) -> "Composition | pd.Series":
        return self._as_response(self.coefficients, pd.Index(self.terms))

    @property
    def fitted_(self) -> "Composition | pd.Series":
        return self._as_response(self.x @ self.coefficients, self.data.index)

    @property
    def residuals_(self) -> "Composition | pd.Series":
        return self._as_response(self.y - self.x @ self.coefficients, self.data.index)

    def predict(self, data: Any = None) -> "Composition | pd.Series":
        """The fitted composition, or number, of each row.

        Parameters
        ----------
        data : data frame, dict or Composition, optional
            The columns of the right side; by default the fitted rows.
        """
        if data is None:
            return self.fitted_
        frame = _as_frame(data)
        return self._as_response(self.inputs(frame) @ self.coefficients, frame.index)

    def inputs(self, frame: pd.DataFrame) -> FloatArray:
        return np.column_stack([np.ones(len(frame)), self.design.frame(frame).to_numpy(float)])

    def leverages(self, x: FloatArray) -> FloatArray:
        return ((x @ self.unscaled_covariance) * x).sum(axis=1)

    def tidy(self, conf_level: float = 0.95, clr: bool = False) -> pd.DataFrame:
        """A row for each `response` and `term`, with its `estimate`, its t test and its interval.

        Parameters
        ----------
        conf_level : float, default 0.95
            That of `conf.low` and `conf.high`.
        clr : bool, default False
            Give a row for each part in place of each balance, on either side. Those estimates depend on
            no basis, and sum to zero over the parts.
        """
        if not 0 < conf_level < 1:
            raise InputError(f"conf_level is between 0 and 1; found {conf_level!r}.")
        terms, by_term = self._by_part() if clr else (self.terms, np.eye(len(self.terms)))
        responses = (self.parts if clr else []) or list(self.response.terms)
        by_response = self.basis if clr else np.eye(len(responses))
        estimates = (by_term @ self.coefficients @ by_response).T.ravel()
        variances = np.outer(
            np.diag(by_response.T @ self.residual_covariance @ by_response),
            np.diag(by_term @ self.unscaled_covariance @ by_term.T),
        )
        errors, df = np.sqrt(variances.ravel().clip(0)), self.residual_df
        with np.errstate(divide="ignore", invalid="ignore"):
            t = estimates / errors
        margins = stdtrit(df, (1 + conf_level) / 2) * errors
        table = {
            "estimate": estimates,
            "std.error": errors,
            "statistic": t,
            "p.value": 2 * stdtr(df, -abs(t)),
        }
        table |= {"conf.low": estimates - margins, "conf.high": estimates + margins}
        index = pd.MultiIndex.from_product([responses, terms], names=["response", "term"])
        return pd.DataFrame(table, index).reset_index()

    def glance(self) -> pd.DataFrame:
        """One row: `r_squared`, `adj_r_squared`, `sigma`, `anova`'s test of all the terms, and `nobs`.

        For a composition, R² and the square of `sigma` are of the total variance.
        """
        every = list(range(self.x.shape[1]))
        left = np.trace(self.sums.residual(every)) / np.trace(self.sums.residual([0]))
        row = {
            "r_squared": 1 - left,
            "adj_r_squared": 1 - left * (len(self.x) - 1) / self.residual_df,
        }
        row["sigma"] = np.sqrt(np.trace(self.residual_covariance))
        test = self.sums.test([0], every, every)
        return pd.DataFrame([row | test | {"df.residual": self.residual_df, "nobs": len(self.x)}])

    def augment(self, data: Any = None) -> pd.DataFrame:
        """Rows with `.fitted` and, if they have the response, `.resid`. The fitted rows also get `.hat`.

        A composition has `.fitted_<part>` as shares, and `.resid_<part>` as centred log-ratios.

        Parameters
        ----------
        data : data frame, optional
            By default the fitted rows.
        """
        frame = self.data if data is None else _as_frame(data)
        x = self.x if data is None else self.inputs(frame)
        fitted, endings = x @ self.coefficients, [f"_{part}" for part in self.parts] or [""]
        shown = np.asarray(self._as_response(fitted, frame.index)).reshape(len(x), -1)
        added = {
            f".fitted{ending}": column for ending, column in zip(endings, shown.T, strict=True)
        }
        if set(self.response.columns) <= set(map(str, frame)):
            y = self.y if data is None else self.response.frame(frame).to_numpy(float)
            residuals = ((y - fitted) @ self.basis).T
            added |= {
                f".resid{ending}": column for ending, column in zip(endings, residuals, strict=True)
            }
        return frame.assign(**added, **({".hat": self.leverages(x)} if data is None else {}))

    def plot(
        self, by: str | None = None, level: float = 0.95, ax: "Axes | None" = None
    ) -> "Figure":
        """The rows with the fitted curve or means, and their confidence regions.

        A number is drawn against its fitted value, beside the clr coefficients of any composition.

        Parameters
        ----------
        by : str, optional
            The column that varies; by default the first. Other numbers stay at their medians, and other
            factors at their commonest levels.
        level : float, default 0.95
            The confidence of each region on its own.
        ax : matplotlib.axes.Axes, optional
            Where to draw the first panel alone.

        Returns
        -------
        matplotlib.figure.Figure
        """
        if not 0 < level < 1:
            raise InputError(f"level is between 0 and 1; found {level!r}.")
        return super().plot(by, level, ax)

    def _as_response(self, values: FloatArray, index: pd.Index) -> "Composition | pd.Series":
        if not self.parts:
            return pd.Series(values[:, 0], index, name=next(iter(self.response.terms)))
        return Composition.from_logs(values @ self.basis, Labels(tuple(self.parts), index))

    def _by_part(self) -> tuple[list[str], FloatArray]:
        """The terms with each composition's balances as its parts, and the weights that give those."""
        identity, names, rows = np.eye(len(self.terms)), [INTERCEPT], [np.eye(1, len(self.terms))]
        expressions = [None, *self.design.terms.values()]
        for columns in self.columns_by_term.values():
            if (first := expressions[columns[0]]) and first[0] == "balance":
                names += [f"clr({part})" for part in self.design.compositions[first[1]].parts]
                rows.append(self.design.weights(first[1]).T @ identity[columns])
            else:
                names += [self.terms[column] for column in columns]
                rows.append(identity[columns])
        return names, np.vstack(rows)

    def __repr__(self) -> str:
        return str(self)


def lm(
    formula: str,
    data: pd.DataFrame,
    *,
    basis: Basis | None = None,
    detection_limit: ByPart | None = None,
    delta: ByPart | None = None,
    zeros: str | None = None,
    na_action: Literal["fail", "omit"] = "fail",
) -> LinearModel:
    """A linear model of a composition on covariates and factors, or of a number on a composition.

    Parameters
    ----------
    formula : str
        As ``ilr(sand, silt, clay) ~ log(depth) + site``, or ``yield ~ ilr(sand, silt, clay)``.
    data : data frame
        The rows, which are taken as independent.
    basis, detection_limit, delta, zeros : optional
        As `ILR` takes them, for each ``ilr(…)`` that has none of its own.
    na_action : {"fail", "omit"}, default "fail"
        What to do with a row that lacks a value that the fit needs.

    Examples
    --------
    >>> lake = pd.DataFrame({"sand": [7, 5, 3, 1], "clay": [3, 5, 7, 9], "depth": [10, 20, 40, 80]})
    >>> lm("ilr(sand, clay) ~ log2(depth)", lake).coef_[1]
    Composition({'sand': 0.2693, 'clay': 0.7307})
    """
    frame = checked_frame(formula, data, na_action)
    named = frame.rename(columns=str)
    parsed = parse_formula(formula, list(named.columns), may_be_empty=True)
    is_complete = complete_rows([named[name] for name in parsed.used_columns], na_action == "omit")
    settings = {"basis": basis, "detection_limit": detection_limit, "delta": delta, "zeros": zeros}
    left, right = (Variables(parsed, named[is_complete], settings) for _ in range(2))
    response = left.design([(parsed.response,)])
    if response.levels:
        cause = f"The response {quoted(parsed.worded(parsed.response))} is not a number."
        raise InputError(cause, "For classes, use es.lda or es.logistic.")
    design = right.design(parsed.terms)
    x = np.column_stack([np.ones(is_complete.sum()), right.values(design).to_numpy(float)])
    y = left.values(response).to_numpy(float)
    _refuse_unfit(x, y, [INTERCEPT, *design.terms])
    scale = np.linalg.norm(x, axis=0)  # so that no column is lost beside a far larger one
    fit = OLS(y, x / scale, hasconst=True).fit()
    notices = [*about_omitted(is_complete), *left.notices, *right.notices]
    warn(notice for notice in notices if notice.level == "warning")
    places = {name: place for place, name in enumerate(design.terms, start=1)}
    return LinearModel(
        f"lm({formula.strip()}, data = data)",
        frame[is_complete],
        design,
        response,
        {term: [places[name] for name in names] for term, names in right.columns_by_term.items()},
        dict(zip(right.columns_by_term, map(frozenset, parsed.terms), strict=True)),
        x,
        y,
        fit.params.reshape(len(scale), -1) / scale[:, None],
        fit.normalized_cov_params / np.outer(scale, scale),
        basis is not None or any("basis" in term.settings for term in parsed.ilr_terms.values()),
        notices,
    )


def _refuse_unfit(x: FloatArray, y: FloatArray, terms: list[str]) -> None:
    if len(x) <= len(terms):
        cause = f"{len(x)} rows are too few for {len(terms)} coefficients."
        raise InputError(cause, "Take fewer terms, or more rows.")
    triangle = np.linalg.qr(x, "r")
    if (is_spent := np.abs(np.diag(triangle)) <= 1e-9 * np.linalg.norm(triangle, axis=0)).any():
        raise InputError(
            f"The design is singular: {quoted(terms[is_spent.argmax()])} is constant, or follows from the "
            "terms before it.",
            "Leave it out. Parts of a whole go in ilr(…), and an interaction needs rows in every cell.",
        )
    if not np.ptp(y, axis=0).max() > 1e-12 * np.abs(y).max():
        raise InputError("The response is the same in every row.")


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, Composition):
        return data.to_frame()
    if isinstance(data, dict | pd.Series):
        is_one_row = all(np.ndim(value) == 0 for value in dict(data).values())
        return pd.DataFrame([dict(data)] if is_one_row else data)
    if not is_frame(data):
        raise InputError("Give the rows as a data frame, with the columns of the formula.")
    return as_pandas(data)
