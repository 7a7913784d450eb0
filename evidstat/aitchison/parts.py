"""Changes to the parts of compositions."""

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import FloatArray, as_finite, refuse
from evidstat.core.errors import InputError

SHARE_OF_DETECTION_LIMIT = 0.65


def replace_zeros(
    x: ArrayLike, delta: ArrayLike | None = None, detection_limit: ArrayLike | None = None
) -> FloatArray:
    """Close the parts, set each zero to δ, and scale the other parts by ``1 - Σδ``.

    This is the multiplicative replacement of Martín-Fernández, Barceló-Vidal and Pawlowsky-Glahn
    (2003). It keeps the ratios of the parts that were not zero.

    Parameters
    ----------
    x : array-like, (..., N)
        Parts that are positive or zero, and need not sum to one.
    delta : float or array-like, optional
        δ as a share of the whole, or one for each part. By default it is ``1/N²``, which is far
        too large for trace elements.
    detection_limit : float or array-like, optional
        In place of `delta`: the least amount that could be detected, in the units of `x`, or one
        for each part. δ is 0.65 of it.

    Examples
    --------
    >>> replace_zeros([0, 0.3, 0.7], 0.01).round(3).tolist()
    [0.01, 0.297, 0.693]
    """
    parts = as_finite(x, "A composition")
    if parts.ndim == 0 or parts.shape[-1] < 2:
        raise InputError(f"The last axis must hold at least 2; found shape {parts.shape}.")
    refuse(parts < 0, parts, "The parts of a composition cannot be negative")
    totals = parts.sum(axis=-1, keepdims=True)
    refuse(totals[..., 0] == 0, totals[..., 0], "A composition needs a total above zero")
    if delta is not None and detection_limit is not None:
        raise InputError("Give delta or detection_limit, but not both.")
    if detection_limit is not None:
        small = (
            SHARE_OF_DETECTION_LIMIT * _for_each(detection_limit, parts, "detection_limit") / totals
        )
    else:
        small = _for_each(parts.shape[-1] ** -2.0 if delta is None else delta, parts, "delta")
    added = np.where(parts == 0, small, 0.0)
    rest = 1 - added.sum(axis=-1, keepdims=True)
    if (rest <= 0).any():
        raise InputError(
            "The replaced zeros would make up a whole composition. Give a smaller delta, or a "
            "detection_limit in the units of the parts."
        )
    return added + rest * parts / totals


def _for_each(given: ArrayLike, parts: FloatArray, name: str) -> FloatArray:
    """A setting for each part. It must be positive wherever it is used."""
    values = as_finite(given, name)
    try:
        values = np.broadcast_to(values, parts.shape)
    except ValueError:
        raise InputError(
            f"{name} is one number, or one for each of the {parts.shape[-1]} parts; found shape "
            f"{values.shape}."
        ) from None
    refuse((values <= 0) & (parts == 0), values, f"{name} must be above zero")
    return values
