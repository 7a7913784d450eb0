"""Orthonormal bases of the simplex, and names for their coordinates."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evidstat.aitchison.labels import Names, labels_of, part_order, positions, refuse_repeats
from evidstat.core.arrays import FloatArray, as_finite
from evidstat.core.errors import InputError, listed, quoted

# A matrix with a row for each coordinate, a partition as nested pairs of names, or "pivot".
Basis = ArrayLike | Sequence[Any]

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


def pivot_basis(n: int) -> FloatArray:
    """The basis of pivot coordinates for `n` parts, (n-1, n): row k weighs part k against all later ones.

    So the first coordinate holds all that the composition says of its first part (Fišerová and Hron 2011).

    Parameters
    ----------
    n : int
        The number of parts, at least 2.

    Examples
    --------
    >>> pivot_basis(3).round(3).tolist()
    [[0.816, -0.408, -0.408], [0.0, 0.707, -0.707]]
    """
    return 0.0 - gram_schmidt_basis(n)[::-1, ::-1]


def sbp_basis(signs: Basis, parts: Sequence[Any] | None = None) -> FloatArray:
    """The basis of a sequential binary partition.

    Parameters
    ----------
    signs : array-like, (N-1, N), or nested pairs of names
        Each row marks the parts in the numerator with 1, those in the denominator with -1 and the
        others with 0. In nested pairs, the first of each pair is the numerator, and the outermost
        pair is the first row.
    parts : sequence, optional
        The names of the parts, in the order of the basis's columns. Nested pairs need them.

    Examples
    --------
    >>> sbp_basis([[1, -1, -1], [0, 1, -1]]).round(3).tolist()
    [[0.816, -0.408, -0.408], [0.0, 0.707, -0.707]]
    >>> sbp_basis((("sand", "silt"), "clay"), ["clay", "sand", "silt"]).round(3).tolist()
    [[-0.816, 0.408, 0.408], [0.0, 0.707, -0.707]]
    """
    names = None if parts is None else list(parts)
    if _is_nested_pairs(signs, len(names or ())):
        signs = _signs_of_pairs(signs, names)
    signs = _by_name(signs, names, "A partition")
    if signs.ndim != 2 or len(signs) != signs.shape[1] - 1 or not np.isin(signs, (-1, 0, 1)).all():
        raise InputError(
            f"A partition of N parts is an (N-1, N) array of 1, -1 and 0; found shape {signs.shape}"
            f" with values {np.unique(signs)[:6].tolist()}."
        )
    if names is not None and len(names) != signs.shape[1]:
        raise InputError(
            f"The partition has {signs.shape[1]} parts, and there are {len(names)} names."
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


def coordinate_labels(parts: Sequence[object], basis: Basis | None = None) -> list[str]:
    """The parts on the two sides of each coordinate, which is a balance of their geometric means.

    Parameters
    ----------
    parts : sequence
        The names of the N parts.
    basis : array-like, (N-1, N), optional
        As `ilr` takes it; by default `gram_schmidt_basis`.

    Examples
    --------
    >>> coordinate_labels(["a", "b", "c"])
    ['a vs b', 'a, b vs c']
    """
    names = np.array([str(part) for part in parts], dtype=object)
    return [
        f"{', '.join(names[row > _TOLERANCE])} vs {', '.join(names[row < -_TOLERANCE])}"
        for row in as_basis(basis, len(names), list(parts))
    ]


def as_basis(basis: Basis | None, parts: int, names: Names | None = None) -> FloatArray:
    """A checked basis for so many parts, in the order of their `names`; the default one for None."""
    if basis is None:
        return gram_schmidt_basis(parts)
    if isinstance(basis, str):
        if basis != "pivot":
            raise InputError(
                f"A basis is a matrix, a partition, 'pivot' or, for Composition and ILR, 'principal'; "
                f"found {quoted(basis)}."
            )
        return pivot_basis(parts)
    if _is_nested_pairs(basis, parts):
        return sbp_basis(basis, range(parts) if names is None else names)
    basis = _by_name(basis, names, "A basis")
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


def _by_name(matrix: Any, names: Names | None, what: str) -> FloatArray:
    """A matrix with a column for each part. A data frame's are put in the order of `names`."""
    values = as_finite(matrix, what)
    return values[:, part_order(labels_of(matrix).names, names)] if values.ndim == 2 else values


def _is_nested_pairs(given: Any, parts: int) -> bool:
    """Whether this is nested pairs and not a matrix: it has text, or just one number for each part."""
    if not isinstance(given, tuple | list):
        return False
    leaves = _leaves(given)
    has_text = any(isinstance(leaf, str) for leaf in leaves)
    return has_text or (len(given) == 2 and len(leaves) == parts)


def _leaves(node: Any) -> list[Any]:
    if not isinstance(node, tuple | list | np.ndarray):
        return [node]
    return [leaf for branch in node for leaf in _leaves(branch)]


def _signs_of_pairs(pairs: Any, names: Names | None) -> FloatArray:
    if names is None:
        raise InputError("A partition by names needs the order of the parts. Give parts=[...] too.")
    named = positions(_leaves(pairs), names, len(names))
    refuse_repeats(named, names)
    if lacking := [name for position, name in enumerate(names) if position not in named]:
        raise InputError(
            f"The partition leaves out {listed(lacking)}. Name every part, or take a subcomposition."
        )
    signs = np.zeros((len(names) - 1, len(names)))
    for row, pair in zip(signs, _pairs(pairs), strict=True):
        for sign, side in zip((1, -1), pair, strict=True):
            row[positions(_leaves(side), names, len(names))] = sign
    return signs


def _pairs(node: Any) -> Iterator[Any]:
    """Every pair, each before those within it."""
    if isinstance(node, tuple | list) and len(node) == 1:
        yield from _pairs(node[0])
    elif isinstance(node, tuple | list):
        if len(node) != 2:
            raise InputError(
                f"A partition splits each group in two, as (('a', 'b'), 'c'); found {quoted(node)}."
            )
        yield node
        for side in node:
            yield from _pairs(side)


def _is_orthonormal(basis: FloatArray) -> bool:
    return bool(np.abs(basis @ basis.T - np.eye(len(basis))).max() <= _TOLERANCE)
