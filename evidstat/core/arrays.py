"""Array types, and the checks and small numerics that every layer shares. Needs numpy only."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evidstat.core.errors import InputError
from evidstat.core.frames import as_pandas

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]

LN2 = float(np.log(2))
LN10 = float(np.log(10))
_CACHE_VALUES = 1 << 15


def as_floats(values: ArrayLike, what: str) -> FloatArray:
    """`values` as float64, without a copy where possible."""
    refuse_masked(values, what)
    try:
        array = np.asarray(as_pandas(values))
        if array.dtype.kind != "c":
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a regular array of numbers: {error}") from None
    raise InputError(f"{what} must be real numbers, not complex ones.")


def as_finite(values: ArrayLike, what: str) -> FloatArray:
    """`values` as float64, refusing NaN and infinities."""
    array = as_floats(values, what)
    refuse(~np.isfinite(array), array, f"{what} must be finite")
    return array


def as_generator(random_state: object) -> "np.random.Generator":
    """A generator of the model's own. No seed means fresh entropy, never the global state."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise InputError(
            f"A seed is a whole number of at least 0; found {random_state!r}."
        ) from None


def refuse(bad: BoolArray, values: FloatArray, rule: str, cure: str = "") -> None:
    """Raise an error that states `rule` and names the first value that breaks it."""
    if bad.any():
        index = tuple(int(i) for i in np.argwhere(bad)[0])
        place = f" at index {index[0] if len(index) == 1 else index}" if index else ""
        raise InputError(f"{rule}; found {values[index]}{place}. {cure}".strip())


def refuse_masked(values: object, what: str) -> None:
    """Refuse a masked array, whose hidden values numpy and scikit-learn would use."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{what} must have no masked values. Leave those rows out.")


def refuse_missing(names: Any, what: str) -> None:
    """Refuse labels or ids among which one is None, NaN, NaT, pandas' NA or masked."""
    refuse_masked(names, f"The {what}s")
    array = np.atleast_1d(np.asarray(names))
    if array.dtype.kind in "fO":
        import pandas as pd

        for row, *_ in np.argwhere(pd.isna(array))[:1]:
            raise InputError(f"The {what} at index {row} is missing. Leave that row out.")


def chunks(rows: int, width: int = 1) -> Iterator[slice]:
    """Slices of rows that are small enough for their temporaries to stay in the cache."""
    step = max(_CACHE_VALUES // width, 16)
    return (slice(start, start + step) for start in range(0, rows, step))


def log_softmax(logits: FloatArray) -> FloatArray:
    """Logs of the normalised exponentials over the last axis. A lone +inf takes all the mass."""
    columns = np.moveaxis(logits, -1, 0).copy()  # numpy reduces a short last axis slowly
    top = columns.max(axis=0)
    shifted = np.subtract(columns, top, out=np.zeros(columns.shape), where=columns != top)
    shifted -= np.log(np.exp(shifted).sum(axis=0))
    return np.moveaxis(shifted, 0, -1)


def softmax(logits: FloatArray) -> FloatArray:
    """Normalised exponentials over the last axis."""
    return np.exp(log_softmax(logits))


def class_counts(codes: IntArray, classes: int) -> IntArray:
    """The number of rows in each class."""
    if classes == 2:
        second = np.count_nonzero(codes)
        return np.array([len(codes) - second, second])
    return np.bincount(codes, minlength=classes)


def class_means(values: FloatArray, codes: IntArray, classes: int) -> FloatArray:
    """The mean of each column of `values` (rows, columns) in each class: (classes, columns)."""
    sums = np.zeros((values.shape[1], classes))
    for rows in chunks(len(values)):
        for total, column in zip(sums, values[rows].T, strict=True):
            total += np.bincount(codes[rows], column, classes)
    return sums.T / np.maximum(class_counts(codes, classes), 1)[:, None]


def set_ends(sets: BoolArray) -> IntArray:
    """The lowest and the highest class in each row's set of classes, (rows, 2)."""
    last = sets.shape[1] - 1 - sets[:, ::-1].argmax(axis=1)
    return np.column_stack([sets.argmax(axis=1), last])
