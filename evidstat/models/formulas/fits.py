"""The estimators fitted from a formula and a data frame, as in R."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, Protocol, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evidstat.aitchison.labels import row_order
from evidstat.core.arrays import BoolArray, as_floats
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.frames import as_pandas, is_frame
from evidstat.core.notices import note
from evidstat.models.base import EvidenceModel
from evidstat.models.blend.estimator import Blend
from evidstat.models.cda.estimator import CDA
from evidstat.models.discriminant import LDA, QDA
from evidstat.models.formulas.parsing import parse_formula
from evidstat.models.formulas.variables import design_of
from evidstat.models.linear import Logistic
from evidstat.models.ordinal.copoc import COPOC
from evidstat.models.ordinal.polr import ProportionalOdds
from evidstat.models.scikit_learn import counted_rows
from evidstat.models.spline import Spline

Model = TypeVar("Model", bound=EvidenceModel)
Fitted = TypeVar("Fitted", bound=EvidenceModel, covariant=True)
Names = str | Sequence[str] | None
Weights = str | ArrayLike | None

_PARAMETERS = """
Parameters
----------
formula : str
    As ``label ~ a + b``, ``label ~ . - id`` or ``label ~ site * log(a)``. Text and categoricals are factors.
data : data frame
    The labelled rows.
sources : str or list, optional
    One or two columns of ids, which ``.`` then leaves out.
weights : str or array-like, optional
    How many times each row occurred, or the column that says so.
na_action : {"fail", "omit"}, default "fail"
    What to do with a row that lacks a value that the fit needs.
**params
    The parameters of the estimator.
"""


class FormulaFit(Protocol[Fitted]):
    def __call__(
        self, formula: str, data: pd.DataFrame, sources: Names = None, *, weights: Weights = None,
        na_action: Literal["fail", "omit"] = "fail", **params: Any,
    ) -> Fitted: ...  # fmt: skip


def _from_formula(name: str, estimator: Callable[..., Model], summary: str) -> "FormulaFit[Model]":
    def fit(
        formula: str,
        data: pd.DataFrame,
        sources: Names = None,
        *,
        weights: Weights = None,
        na_action: Literal["fail", "omit"] = "fail",
        **params: Any,
    ) -> Model:
        model = _fit(estimator(**params), formula, data, sources, weights, na_action)
        weighted = f", weights = {weights}" if isinstance(weights, str) else ""
        return model.made_by(f"{name}({formula.strip()}, data = data{weighted})", model.design_)

    fit.__name__ = fit.__qualname__ = name
    fit.__doc__ = f"{summary}\n{_PARAMETERS}"
    return fit


lda = _from_formula("lda", LDA, "Linear discriminant analysis, which prints as ``MASS::lda`` does.")
qda = _from_formula("qda", QDA, "Quadratic discriminant analysis.")
logistic = _from_formula(
    "logistic",
    Logistic,
    "Class-balanced logistic regression, whose summary has robust standard errors.",
)
cda = _from_formula("cda", CDA, "Compositional discriminant analysis.")
spline = _from_formula(
    "spline", Spline, "An additive logistic model, with a smooth curve for each term."
)
blend = _from_formula("blend", Blend, "A blend of the other methods, which prints their weights.")
copoc = _from_formula(
    "copoc", COPOC, "Unimodal probabilities and conformal sets for ordered classes."
)
polr = _from_formula(
    "polr",
    partial(ProportionalOdds, calibration_size=0),
    "Proportional-odds regression on all the rows, as ``MASS::polr``. For sets, give `calibration_size`.",
)


def _fit(
    model: Model, text: str, data: pd.DataFrame, sources: Names, weights: Weights, na_action: str
) -> Model:
    if not (isinstance(text, str) and is_frame(data)):
        raise InputError("Give a formula such as 'label ~ a + b', and then a data frame.")
    if na_action not in ("fail", "omit"):
        raise InputError(f"na_action is 'fail' or 'omit'; found {na_action!r}.")
    data = as_pandas(data)
    ids, columns = _source_columns(sources, data), {str(name): name for name in data.columns}
    others = [*map(str, ids), *([weights] if isinstance(weights, str) else [])]
    formula = parse_formula(text, [str(name) for name in data.columns], others)
    variables = [variable for term in formula.terms for variable in term]
    used = [columns[name] for name in (formula.response, *formula.columns_in(variables))]
    counts = _counts(weights, data)
    needed = [*(data[name] for name in (*used, *ids)), *([] if counts is None else [counts])]
    is_complete = _complete_rows(needed, na_action == "omit")
    omitted, data = int((~is_complete).sum()), data[is_complete]
    if counts is not None:
        data = data.iloc[counted_rows(counts[is_complete], len(data), len(used))]

    design = design_of(formula, data[used])
    is_plain = design.only_names_columns
    scores = (
        data[[columns[name] for name in design.terms]] if is_plain else design.frame(data[used])
    )
    model.fit(scores, data[columns[formula.response]], data[ids].to_numpy() if ids else None)
    text = f"Left out {counted(omitted, 'row')} with a missing value."
    model.made_by(
        None, None if is_plain else design, [note("rows-dropped", text)] if omitted else []
    )
    return model


def _counts(weights: Weights, data: pd.DataFrame) -> "pd.Series | None":
    if weights is None:
        return None
    if isinstance(weights, str):
        if weights not in data.columns:
            raise InputError(f"The data has no column {quoted(weights)} for the weights.")
        return data[weights]
    values = as_floats(weights, "Weights")
    if isinstance(weights, pd.Series):
        values = values[row_order(weights.index, data.index)]
    if values.shape != (len(data),):
        raise InputError(f"{len(data)} rows need {len(data)} weights; found shape {values.shape}.")
    return pd.Series(values, data.index, name="weights")


def _complete_rows(columns: Sequence[pd.Series], may_omit: bool) -> BoolArray:
    is_complete = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        is_missing = column.isna().to_numpy()
        bad = is_missing & (not may_omit)
        if pd.api.types.is_float_dtype(column):
            bad |= np.isinf(column.to_numpy(float, na_value=np.nan))
        if bad.any():
            raise InputError(
                f"Column {quoted(column.name)} has {counted(bad.sum(), 'missing or infinite value')}, the "
                f"first at index {column.index[bad.argmax()]}.",
                'Drop those rows. For missing values, na_action="omit" does so.',
            )
        is_complete &= ~is_missing
    if not is_complete.any():
        raise InputError("No row is complete.")
    return is_complete


def _source_columns(sources: Names, data: pd.DataFrame) -> list[str]:
    ids = [] if sources is None else [sources] if isinstance(sources, str) else list(sources)
    if len(ids) > 2:
        raise InputError("With a formula, `sources` names one or two columns of the data.")
    if absent := [name for name in ids if name not in data.columns]:
        raise InputError(f"The data has no source column {listed(absent)}.")
    return ids
