"""The rows that a user gives an estimator, checked."""

import traceback
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from evidstat.core.arrays import IntArray, as_floats, refuse
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, warning

_MOST_COUNTED_VALUES = 200_000_000
_ENCODED = (
    "scikit-learn has replaced the labels by 0, 1, … in their sorted order, as its cross_val_predict does "
    "for "
    "probabilities, and its ensembles do."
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


def refuse_encoded(parameter: str, names: Collection[Any], labels: np.ndarray) -> None:
    """Stop at a parameter that names classes, if scikit-learn has given the labels other names."""
    if not set(names) <= set(range(len(names))) and _caller_encodes(labels):
        cause = f"{parameter} names {listed(names)}, but {_ENCODED}"
        raise InputError(
            cause, f"Number the classes from 0 yourself, in the labels and in {parameter}."
        )


def doubts_about_order(labels: np.ndarray) -> list[Notice]:
    """A warning if these numbers may only give the alphabet's order of the levels."""
    text = f"{_ENCODED} If they were words, the levels are now in the alphabet's order, and the fit is wrong."
    advice = "Number the K levels from 0 yourself, lowest first, and say so with order=range(K)."
    return [warning("encoded-levels", text, advice)] if _caller_encodes(labels) else []


def _caller_encodes(labels: np.ndarray) -> bool:
    """Nothing in the labels themselves shows it, so this looks at who is calling."""
    for frame, _ in traceback.walk_stack(None) if labels.dtype.kind in "iu" else ():
        module, function = frame.f_globals.get("__name__", ""), frame.f_code.co_name
        is_for_scores = function == "_fit_and_predict" and frame.f_locals.get("method") != "predict"
        if module.startswith("sklearn.ensemble") or (
            module.startswith("sklearn.") and is_for_scores
        ):
            return True
    return False
