"""The simplex as a Euclidean vector space."""

import numpy as np
from numpy.typing import ArrayLike

from evidstat.aitchison.labels import aligned, labels_of, row_order
from evidstat.aitchison.transforms import as_parts, clr
from evidstat.core.arrays import FloatArray, as_finite, softmax
from evidstat.core.errors import InputError


def closure(x: ArrayLike) -> FloatArray:
    """Rescale positive parts to sum to one.

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions: positive parts, which need not sum to one.

    Examples
    --------
    >>> closure([2, 1, 1]).tolist()
    [0.5, 0.25, 0.25]
    """
    x = as_parts(x)
    x = x / x.max(axis=-1, keepdims=True)
    return x / x.sum(axis=-1, keepdims=True)


def perturb(x: ArrayLike, y: ArrayLike) -> FloatArray:
    """``x ⊕ y``, the closed product. With a likelihood and a prior, it is Bayes' rule.

    Parameters
    ----------
    x, y : array-like, (..., N)
        Compositions, in shapes that broadcast. If both have labels, `y` is put in the order of `x`.
    """
    return softmax(np.add(*_both_clr(x, y)))


def perturb_inv(x: ArrayLike, y: ArrayLike) -> FloatArray:
    """``x ⊖ y``, the closed quotient.

    Parameters
    ----------
    x, y : array-like, (..., N)
        Compositions, in shapes that broadcast. If both have labels, `y` is put in the order of `x`.
    """
    return softmax(np.subtract(*_both_clr(x, y)))


def power(x: ArrayLike, a: ArrayLike) -> FloatArray:
    """``a ⊙ x``, the closed power.

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions: positive parts, which need not sum to one.
    a : float or array-like
        The exponent, or one for each composition.
    """
    logs, exponent = clr(x), as_finite(a, "The exponent")[..., None]
    if hasattr(a, "iloc"):
        exponent = exponent[row_order(getattr(a, "index", None), labels_of(x).index)]
    check_broadcast(logs[..., :1], exponent)
    return softmax(exponent * logs)


def inner(x: ArrayLike, y: ArrayLike) -> FloatArray:
    """The Aitchison inner product, ``clr(x) · clr(y)``, composition by composition.

    Parameters
    ----------
    x, y : array-like, (..., N)
        Compositions, in shapes that broadcast. If both have labels, `y` is put in the order of `x`.
    """
    return np.multiply(*_both_clr(x, y)).sum(axis=-1)


def norm(x: ArrayLike) -> FloatArray:
    """The Aitchison norm: the distance from the uniform composition.

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions: positive parts, which need not sum to one.
    """
    return np.linalg.norm(clr(x), axis=-1)


def distance(x: ArrayLike, y: ArrayLike) -> FloatArray:
    """The Aitchison distance, ``norm(x ⊖ y)``.

    Parameters
    ----------
    x, y : array-like, (..., N)
        Compositions, in shapes that broadcast. If both have labels, `y` is put in the order of `x`.
    """
    return np.linalg.norm(np.subtract(*_both_clr(x, y)), axis=-1)


def center(x: ArrayLike) -> FloatArray:
    """The closed geometric mean of all the compositions in `x`, (N,).

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions: positive parts, which need not sum to one.
    """
    logs = clr(x)
    if not logs.size:
        raise InputError("The centre needs at least one composition.")
    return softmax(logs.reshape(-1, logs.shape[-1]).mean(axis=0))


def centralize(x: ArrayLike) -> FloatArray:
    """``x ⊖ center(x)``: the compositions, moved so that their centre is the uniform one.

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions: positive parts, which need not sum to one.
    """
    return perturb_inv(x, center(x))


def check_broadcast(x: FloatArray, y: FloatArray) -> None:
    """Refuse two batches that cannot be combined row by row."""
    try:
        np.broadcast_shapes(x.shape, y.shape)
    except ValueError:
        raise InputError(
            f"Shapes {x.shape} and {y.shape} do not match: both sides need the same number of "
            "parts, and batch shapes that broadcast."
        ) from None


def _both_clr(x: ArrayLike, y: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Their centred log-ratios, in the order of the first's labels."""
    first, second = clr(x), aligned(clr(y), labels_of(y), labels_of(x))
    check_broadcast(first, second)
    return first, second
