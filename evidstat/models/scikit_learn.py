"""scikit-learn's conventions for a user's rows, weights and labels."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from evidstat.core.arrays import IntArray, as_floats, refuse
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import warning

_MOST_COUNTED_VALUES = 200_000_000
_ENCODED = (
    "scikit-learn's ensembles and cross_val_predict may have numbered the labels in sorted order."
)


def validated(estimator: Any, *data: Any, **rules: Any) -> Any:
    """scikit-learn's checks, with its own words in an `InputError`."""
    try:
        return validate_data(estimator, *data, **rules)
    except ValueError as error:
        raise InputError(str(error)) from None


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
