"""The estimators fitted from a formula and a data frame, as in R."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.frames import as_pandas, is_frame
from evidstat.models.base import EvidenceModel
from evidstat.models.blend.estimator import Blend
from evidstat.models.cda.estimator import CDA
from evidstat.models.discriminant import LDA, QDA
from evidstat.models.formulas.parsing import parse_formula
from evidstat.models.linear import Logistic
from evidstat.models.ordinal.copoc import COPOC
from evidstat.models.spline import Spline

Model = TypeVar("Model", bound=EvidenceModel)
Names = str | Sequence[str] | None


def lda(formula: str, data: pd.DataFrame, sources: Names = None, **params: Any) -> LDA:
    """Linear discriminant analysis, which prints as ``MASS::lda`` does.

    Parameters
    ----------
    formula : str
        As ``label ~ a + b``, ``label ~ .`` or ``label ~ . - id``. It only names columns.
    data : data frame
        The labelled rows.
    sources : str or list, optional
        One or two columns of ids, which ``.`` then leaves out.
    **params
        The parameters of `LDA`.
    """
    return _fit(LDA(**params), formula, data, sources)


def qda(formula: str, data: pd.DataFrame, sources: Names = None, **params: Any) -> QDA:
    """Quadratic discriminant analysis.

    Parameters
    ----------
    formula : str
        As ``label ~ a + b``, ``label ~ .`` or ``label ~ . - id``. It only names columns.
    data : data frame
        The labelled rows.
    sources : str or list, optional
        One or two columns of ids, which ``.`` then leaves out.
    **params
        The parameters of `QDA`.
    """
    return _fit(QDA(**params), formula, data, sources)


def logistic(formula: str, data: pd.DataFrame, sources: Names = None, **params: Any) -> Logistic:
    """Class-balanced logistic regression, whose summary has robust standard errors.

    Parameters
    ----------
    formula : str
        As ``label ~ a + b``, ``label ~ .`` or ``label ~ . - id``. It only names columns.
    data : data frame
        The labelled rows.
    sources : str or list, optional
        One or two columns of ids, which ``.`` then leaves out.
    **params
        The parameters of `Logistic`.
    """
    return _fit(Logistic(**params), formula, data, sources)


def cda(formula: str, data: pd.DataFrame, sources: Names = None, **params: Any) -> CDA:
    """Compositional discriminant analysis.

    Parameters
    ----------
    formula : str
        As ``label ~ a + b``, ``label ~ .`` or ``label ~ . - id``. It only names columns.
    data : data frame
        The labelled rows.
    sources : str or list, optional
        One or two columns of ids, which ``.`` then leaves out.
    **params
        The parameters of `CDA`.
    """
    return _fit(CDA(**params), formula, data, sources)


def spline(formula: str, data: pd.DataFrame, sources: Names = None, **params: Any) -> Spline:
    """An additive logistic model, with a smooth curve for each term.

    Parameters
    ----------
    formula : str
        As ``label ~ a + b``, ``label ~ .`` or ``label ~ . - id``. It only names columns.
    data : data frame
        The labelled rows.
    sources : str or list, optional
        One or two columns of ids, which ``.`` then leaves out.
    **params
        The parameters of `Spline`.
    """
    return _fit(Spline(**params), formula, data, sources)


def blend(formula: str, data: pd.DataFrame, sources: Names = None, **params: Any) -> Blend:
    """A blend of the other methods, which prints their weights.

    Parameters
    ----------
    formula : str
        As ``label ~ a + b``, ``label ~ .`` or ``label ~ . - id``. It only names columns.
    data : data frame
        The labelled rows.
    sources : str or list, optional
        One or two columns of ids, which ``.`` then leaves out.
    **params
        The parameters of `Blend`.
    """
    return _fit(Blend(**params), formula, data, sources)


def copoc(formula: str, data: pd.DataFrame, sources: Names = None, **params: Any) -> COPOC:
    """Unimodal probabilities and conformal sets for ordered classes.

    Parameters
    ----------
    formula : str
        As ``label ~ a + b``, ``label ~ .`` or ``label ~ . - id``. It only names columns.
    data : data frame
        The labelled rows.
    sources : str or list, optional
        One or two columns of ids, which ``.`` then leaves out.
    **params
        The parameters of `COPOC`.
    """
    return _fit(COPOC(**params), formula, data, sources)


def _fit(model: Model, formula: str, data: pd.DataFrame, sources: Names) -> Model:
    if not (isinstance(formula, str) and is_frame(data)):
        raise InputError("Give a formula such as 'label ~ a + b', and then a data frame.")
    data = as_pandas(data)
    ids = _source_columns(sources, data)
    columns = {str(name): name for name in data.columns}
    response, terms = parse_formula(formula, [str(name) for name in data.columns])
    scores = data[[columns[term] for term in terms if term not in ids]]
    labels = data[columns[response]]
    for name, column in scores.items():
        if not pd.api.types.is_numeric_dtype(column):
            raise InputError(f"Column {quoted(name)} is not numeric. Leave it out with '- {name}'.")
    for name, column in (*scores.items(), (response, labels)):
        bad = column.isna().to_numpy()
        if pd.api.types.is_float_dtype(column):
            bad = ~np.isfinite(column.to_numpy(float, na_value=np.nan))
        if bad.any():
            raise InputError(
                f"Column {quoted(name)} has {counted(bad.sum(), 'missing or infinite value')}, "
                f"the first at index {data.index[bad.argmax()]}. Drop those rows, as with "
                "data.dropna()."
            )
    model.fit(scores, labels, data[ids].to_numpy() if ids else None)
    model.call_ = f"{type(model).__name__.lower()}({formula.strip()}, data = data)"
    return model


def _source_columns(sources: Names, data: pd.DataFrame) -> list[str]:
    ids = [] if sources is None else [sources] if isinstance(sources, str) else list(sources)
    if len(ids) > 2:
        raise InputError("With a formula, `sources` names one or two columns of the data.")
    if absent := [name for name in ids if name not in data.columns]:
        raise InputError(f"The data has no source column {listed(absent)}.")
    return ids
