"""The estimators fitted from a formula and a data frame, as in R."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any, Literal, Protocol, TypeVar

import pandas as pd
from numpy.typing import ArrayLike

from evidstat.aitchison.labels import row_order
from evidstat.core.arrays import as_floats
from evidstat.core.errors import InputError, listed, quoted
from evidstat.models.base import EvidenceModel
from evidstat.models.blend.estimator import Blend
from evidstat.models.cda.estimator import CDA
from evidstat.models.discriminant import LDA, QDA
from evidstat.models.formulas.parsing import parse_formula
from evidstat.models.formulas.rows import about_omitted, checked_frame, complete_rows
from evidstat.models.formulas.variables import Variables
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
    As ``label ~ a + b``, ``label ~ . - id``, ``label ~ site * log(a)`` or ``label ~ ilr(a, b, c)``.
    Text and categoricals are factors.
data : data frame
    The labelled rows.
sources : str or list, optional
    One or two columns of ids, which ``.`` then leaves out.
weights : str or array-like, optional
    How many times each row occurred, or the column that says so.
na_action : {"fail", "omit"}, default "fail"
    What to do with a row that lacks a value that the fit needs.
**params
    The parameters of the estimator; and `detection_limit`, `delta` or `zeros` for an ``ilr(…)``.
"""
_AS_IN_R = {
    "prior": "R's prior is priors= here, as in scikit-learn.",
    "CV": "The summary of lda and qda has the cross-validated table, and cross_validated() the rows.",
    "subset": "Give those rows as the data.",
}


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
        settings = {name: params.pop(name, None) for name in ("detection_limit", "delta", "zeros")}
        model = _fit(
            _estimator(estimator, params), formula, data, sources, weights, na_action, settings
        )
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


def _estimator(kind: Callable[..., Model], params: Mapping[str, Any]) -> Model:
    known = inspect.signature(kind).parameters
    for name in (name for name in params if name not in known):
        near = [
            f"Did you mean {other}=?" for other in get_close_matches(name, [*known, "na_action"], 1)
        ]
        cure = _AS_IN_R.get(name) or next(iter(near), f"It has {listed(known, 20)}.")
        raise InputError(f"The fit has no parameter {quoted(name)}.", cure)
    return kind(**params)


def _fit(
    model: Model,
    text: str,
    data: pd.DataFrame,
    sources: Names,
    weights: Weights,
    na_action: str,
    settings: Mapping[str, Any],
) -> Model:
    data = checked_frame(text, data, na_action)
    ids, columns = _source_columns(sources, data), {str(name): name for name in data.columns}
    others = [*map(str, ids), *([weights] if isinstance(weights, str) else [])]
    formula = parse_formula(text, [str(name) for name in data.columns], others)
    label = re.fullmatch(r"(factor\s*\(\s*)?(column_\d+)(?(1)\s*\))", formula.response)
    if label is None or label[2] in formula.ilr_terms:
        cause = f"{quoted(formula.worded(formula.response))} is not a column of classes."
        raise InputError(cause, "For a composition or a number, use es.lm.")
    used = [columns[name] for name in formula.used_columns]
    counts = _counts(weights, data)
    needed = [*(data[name] for name in (*used, *ids)), *([] if counts is None else [counts])]
    is_complete = complete_rows(needed, na_action == "omit")
    data = data[is_complete]
    if counts is not None:
        data = data.iloc[counted_rows(counts[is_complete], len(data), len(used))]

    variables = Variables(formula, data[used], settings)
    design = variables.design(formula.terms)
    is_plain = design.only_names_columns
    scores = (
        data[[columns[name] for name in design.terms]] if is_plain else variables.values(design)
    )
    labels = data[used[0]].astype("category") if label[1] else data[used[0]]
    model.fit(scores, labels, data[ids].to_numpy() if ids else None)
    return model.made_by(
        None, None if is_plain else design, [*about_omitted(is_complete), *variables.notices]
    )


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


def _source_columns(sources: Names, data: pd.DataFrame) -> list[str]:
    ids = [] if sources is None else [sources] if isinstance(sources, str) else list(sources)
    if len(ids) > 2:
        raise InputError("With a formula, `sources` names one or two columns of the data.")
    if absent := [name for name in ids if name not in data.columns]:
        raise InputError(f"The data has no source column {listed(absent)}.")
    return ids
