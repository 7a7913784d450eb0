"""scikit-learn's conventions for a user's rows, weights and labels."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import estimator_html_repr
from sklearn.utils.validation import validate_data

from evidstat.aitchison import Composition
from evidstat.aitchison.labels import labels_of
from evidstat.core.arrays import IntArray, as_floats, refuse
from evidstat.core.errors import InputError, listed
from evidstat.core.generics import Reportable
from evidstat.core.notices import warning

_MOST_COUNTED_VALUES = 200_000_000
_MOST_NUMBERS = 20
_ENCODED = (
    "scikit-learn's ensembles and cross_val_predict may have numbered the labels in sorted order."
)


class Fit(Reportable):
    """An estimator that prints as in R once it is fitted, and until then as scikit-learn's do."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "notices_")

    def __str__(self) -> str:
        return super().__str__() if self.__sklearn_is_fitted__() else repr(self)

    def _repr_html_(self) -> str:
        return self.summary().html() if self.__sklearn_is_fitted__() else estimator_html_repr(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """A notebook asks for this first, and scikit-learn's own would show its diagram."""
        return {"text/plain": str(self), "text/html": self._repr_html_()}


def validated(estimator: Any, *data: Any, **rules: Any) -> Any:
    """scikit-learn's checks, with its own words in an `InputError`."""
    try:
        return validate_data(estimator, *data, **rules)
    except ValueError as error:
        raise InputError(str(error)) from None


def as_composition(X: Any) -> Composition | None:
    """The rows as one, if they are compositions. Cross-validation hands them on as a list."""
    is_a_list = isinstance(X, list) and bool(X) and isinstance(X[0], Composition)
    if is_a_list:
        sample = Composition.from_logs(np.array([X[0].like(row).clr() for row in X]), labels_of(X))
        sample.zero_rule = X[0].zero_rule
        return sample
    return X if isinstance(X, Composition) else None


def refuse_measurements(y: Any, labels: np.ndarray) -> None:
    """Many different numbers are no classes, unless they are a categorical, or whole ids that all recur."""
    if labels.dtype.kind in "iuf" and str(getattr(y, "dtype", "")) != "category":
        counts = np.unique(labels, return_counts=True)[1]
        if len(counts) > _MOST_NUMBERS and (labels.dtype.kind == "f" or counts.min() == 1):
            raise InputError(
                f"Unknown label type: continuous. The labels are {len(counts)} different numbers.",
                "To model a number, use es.lm. If they are classes, give them as text, or write factor(…).",
            )


def counted_rows(weights: ArrayLike | None, rows: int, columns: int) -> IntArray | slice:
    """Each row as often as its weight says, so that a table of counts is fitted as its rows would be."""
    if weights is None:
        return slice(None)
    counts = as_floats(weights, "Weights")
    if counts.shape != (rows,):
        raise InputError(f"{rows} rows need {rows} weights; found shape {counts.shape}.")
    is_count = np.isfinite(counts) & (counts >= 0) & np.isclose(counts, counts.round(), 0, 1e-9)
    cure = (
        "The standard errors and the bounds on an LR depend on how many rows there are. The evidence weighs "
        "the classes equally by itself."
    )
    refuse(
        ~is_count,
        counts,
        "A weight says how often its row occurred, so it is a whole number from 0",
        cure,
    )
    if not counts.any():
        raise InputError("All the weights are zero, so no row is left.")
    if counts.sum() * columns > _MOST_COUNTED_VALUES:
        cause = f"The weights stand for {counts.sum():,.0f} rows of {columns} columns, which is too many."
        raise InputError(cause, "Check that they are counts.")
    return np.repeat(np.arange(rows), counts.round().astype(np.intp))


def may_be_encoded(labels: np.ndarray) -> bool:
    """Whether the labels are 0, 1, …, as scikit-learn's own numbering of them would be."""
    return labels.dtype == np.intp and np.array_equal(
        np.unique(labels), np.arange(labels.max() + 1)
    )


def refuse_encoded(parameter: str, names: Collection[object], labels: np.ndarray) -> None:
    """Stop at a parameter that has other names for classes that may have been numbered by scikit-learn."""
    if not set(names) <= set(range(len(names))) and may_be_encoded(labels):
        cause = f"{parameter} names {listed(names)}, but the labels are 0, 1, …. {_ENCODED}"
        raise InputError(
            cause, f"Number the classes from 0 yourself, in the labels and in {parameter}."
        )


ORDER_IN_DOUBT = warning(
    "encoded-levels",
    f"{_ENCODED} If the levels were words, they are now in the alphabet's order, and the fit is wrong.",
    "Number the K levels from 0 yourself, lowest first, and say so with order=range(K).",
)
