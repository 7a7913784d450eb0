"""Orthonormal bases of the simplex, and names for their coordinates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import FloatArray, as_finite
from evidstat.core.errors import InputError

_TOLERANCE = 1e-8


def gram_schmidt_basis(n: int) -> FloatArray:
    """The default basis for `n` parts, (n-1, n): row k weighs parts 1…k against part k+1.

    Parameters
    ----------
    n : int
        The number of parts, at least 2.

    Examples
    --------
    >>> gram_schmidt_basis(3).round(3).tolist()
    [[0.707, -0.707, 0.0], [0.408, 0.408, -0.816]]
    """
    if not isinstance(n, int | np.integer) or n < 2:
        raise InputError(f"A basis needs a whole number of parts, at least 2; found {n!r}.")
    k = np.arange(1, n)[:, None]
    part = np.arange(n)
    return ((part < k) - k * (part == k)) / np.sqrt(k * (k + 1))


def sbp_basis(signs: ArrayLike) -> FloatArray:
    """The basis of a sequential binary partition.

    Parameters
    ----------
    signs : array-like, (N-1, N)
        Each row marks the parts in the numerator with 1, those in the denominator with -1 and the
        others with 0.

    Examples
    --------
    >>> sbp_basis([[1, -1, -1], [0, 1, -1]]).round(3).tolist()
    [[0.816, -0.408, -0.408], [0.0, 0.707, -0.707]]
    """
    signs = as_finite(signs, "A partition")
    if signs.ndim != 2 or len(signs) != signs.shape[1] - 1 or not np.isin(signs, (-1, 0, 1)).all():
        raise InputError(
            f"A partition of N parts is an (N-1, N) array of 1, -1 and 0; found shape {signs.shape}"
            f" with values {np.unique(signs)[:6].tolist()}."
        )
    above, below = signs > 0, signs < 0
    r, s = above.sum(axis=1, keepdims=True), below.sum(axis=1, keepdims=True)
    if not (r * s).all():
        row = int(np.argmin(r * s))
        raise InputError(f"Row {row} of the partition needs at least one 1 and one -1.")
    basis = (above / r - below / s) * np.sqrt(r * s / (r + s))
    if not _is_orthonormal(basis):
        raise InputError(
            "The signs are not a sequential binary partition: the first row must split all the "
            "parts, and each other row must split one group that an earlier row made."
        )
    return basis


def coordinate_labels(parts: Sequence[object], basis: ArrayLike | None = None) -> list[str]:
    """The parts on the two sides of each coordinate, which is a balance of their geometric means.

    Parameters
    ----------
    parts : sequence
        The names of the N parts.
    basis : array-like, (N-1, N), optional
        An orthonormal basis, a row for each coordinate; by default `gram_schmidt_basis`.

    Examples
    --------
    >>> coordinate_labels(["a", "b", "c"])
    ['a vs b', 'a, b vs c']
    """
    names = np.array([str(part) for part in parts], dtype=object)
    return [
        f"{', '.join(names[row > _TOLERANCE])} vs {', '.join(names[row < -_TOLERANCE])}"
        for row in as_basis(basis, len(names))
    ]


def as_basis(basis: ArrayLike | None, parts: int) -> FloatArray:
    """A checked basis for `parts` parts; the default one for None."""
    if basis is None:
        return gram_schmidt_basis(parts)
    basis = as_finite(basis, "A basis")
    if basis.shape != (parts - 1, parts):
        raise InputError(
            f"A basis for {parts} parts has shape {(parts - 1, parts)}, one coordinate a row; "
            f"found {basis.shape}."
        )
    if np.abs(basis.sum(axis=1)).max() > _TOLERANCE:
        raise InputError(
            "Each row of a basis must sum to zero. Build it with sbp_basis, or take the clr of "
            "rows that are compositions."
        )
    if not _is_orthonormal(basis):
        raise InputError(
            "The rows of a basis must be orthonormal. Build it with sbp_basis or "
            "gram_schmidt_basis, and do not round it."
        )
    return basis


def _is_orthonormal(basis: FloatArray) -> bool:
    return bool(np.abs(basis @ basis.T - np.eye(len(basis))).max() <= _TOLERANCE)
