"""Log-ratio transforms and their inverses."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from evidstat.aitchison.bases import Basis, as_basis
from evidstat.aitchison.coordinates import with_their_basis
from evidstat.aitchison.labels import Names, labels_of, positions, values_of
from evidstat.core.arrays import FloatArray, as_finite, chunks, refuse, softmax
from evidstat.core.errors import InputError

_MOST_PARTS_FOR_MATMUL = 64


def as_parts(x: ArrayLike) -> FloatArray:
    """`x` as an array of compositions, which need not be closed."""
    x = with_parts(values_of(x, "A composition"), 2)
    if x.size and not (x.min() > 0 and x.max() < np.inf):
        rule = "The parts of a composition must be positive and finite"
        refuse(np.isnan(x), x, rule, "NaN is a missing part. Leave out that row or that part.")
        cure = (
            "Replace zeros with replace_zeros, or give Composition or ILR a detection_limit, or for counts "
            'zeros="counts". If the values '
            "are logs, use ilr_from_log or clr_inv."
        )
        refuse(~((x > 0) & (x < np.inf)), x, rule, cure)
    return x


def clr(x: ArrayLike) -> FloatArray:
    """Centred log-ratios, ``ln x - mean(ln x)``.

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions: positive parts, which need not sum to one.
    """
    logs = np.log(as_parts(x))
    return logs - logs.mean(axis=-1, keepdims=True)


def clr_inv(y: ArrayLike) -> FloatArray:
    """The composition with log-parts `y`, up to a constant. It never overflows.

    Parameters
    ----------
    y : array-like, (..., N)
        Natural logs of the parts.

    Examples
    --------
    >>> clr_inv([1000, 0, -1000]).tolist()
    [1.0, 0.0, 0.0]
    """
    return softmax(with_parts(as_finite(y, "Log-ratios"), 2))


def alr(x: ArrayLike, ref_idx: int | str = 0) -> FloatArray:
    """Additive log-ratios of the other parts to part `ref_idx`, (..., N-1).

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions: positive parts, which need not sum to one.
    ref_idx : int or str, default 0
        The position of the reference part, or its name.
    """
    logs = np.log(as_parts(x))
    if isinstance(ref_idx, str):
        (ref_idx,) = positions(ref_idx, labels_of(x).names, logs.shape[-1])
    index = _reference(ref_idx, logs.shape[-1])
    return np.delete(logs, index, axis=-1) - logs[..., index, None]


def alr_inv(y: ArrayLike, ref_idx: int = 0) -> FloatArray:
    """The composition whose additive log-ratios are `y`.

    Parameters
    ----------
    y : array-like, (..., N-1)
        Additive log-ratios.
    ref_idx : int, default 0
        The position of the reference part.
    """
    y = with_parts(as_finite(y, "Log-ratios"), 1)
    return softmax(np.insert(y, _reference(ref_idx, y.shape[-1] + 1), 0.0, axis=-1))


def ilr(x: ArrayLike, basis: Basis | None = None) -> FloatArray:
    """Isometric log-ratios ``Ψ ln x``, (..., N-1).

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions: positive parts, which need not sum to one.
    basis : array-like, (N-1, N), nested pairs of names or "pivot", optional
        An orthonormal basis, a row for each coordinate, or a partition as `sbp_basis` takes one; by
        default `gram_schmidt_basis`.

    Examples
    --------
    >>> ilr([0.1, 0.3, 0.4, 0.2]).round(4).tolist()
    [-0.7768, -0.6834, 0.117]
    """
    names, x = labels_of(x).names, with_parts(values_of(x, "A composition"), 2)
    coordinates = _project(x, basis, names, np.log)
    # Every part enters the default basis's last coordinate, so a bad one shows there.
    if basis is not None or not np.isfinite(coordinates[..., -1]).all():
        as_parts(x)
    return coordinates


def ilr_from_log(log_x: ArrayLike, basis: Basis | None = None) -> FloatArray:
    """The ilr of ``exp(log_x)``, without leaving logs.

    Parameters
    ----------
    log_x : array-like, (..., N)
        Natural logs of the parts, such as log-likelihoods.
    basis : array-like, (N-1, N), nested pairs of names or "pivot", optional
        An orthonormal basis, a row for each coordinate, or a partition as `sbp_basis` takes one; by
        default `gram_schmidt_basis`.

    Examples
    --------
    >>> ilr_from_log([-10_000, -10_800]).round(2).tolist()
    [565.69]
    """
    logs = with_parts(as_finite(values_of(log_x, "Log-likelihoods"), "Log-likelihoods"), 2)
    return _project(logs, basis, labels_of(log_x).names, lambda rows: rows - rows[:, :1])


def ilr_inv(y: ArrayLike, basis: ArrayLike | None = None) -> FloatArray:
    """The composition whose ilr coordinates are `y`.

    Parameters
    ----------
    y : array-like, (..., N-1)
        Coordinates.
    basis : array-like, (N-1, N), optional
        An orthonormal basis, a row for each coordinate; by default `gram_schmidt_basis`.
    """
    with_parts(as_finite(y, "Coordinates"), 1)
    coordinates, matrix = with_their_basis(y, None, basis)
    return softmax(coordinates @ matrix)


def _project(
    x: FloatArray,
    basis: Basis | None,
    names: Names | None,
    to_logs: Callable[[FloatArray], FloatArray],
) -> FloatArray:
    """``to_logs(x) @ basis.T``. With many parts, the default basis needs only running sums."""
    parts = x.shape[-1]
    rows = x.reshape(-1, parts)
    out = np.empty((len(rows), parts - 1))
    by_sums = basis is None and parts > _MOST_PARTS_FOR_MATMUL
    transposed = None if by_sums else np.ascontiguousarray(as_basis(basis, parts, names).T)
    k = np.arange(1.0, parts)
    with np.errstate(divide="ignore", invalid="ignore"):
        for chunk in chunks(len(rows), parts):
            logs = to_logs(rows[chunk])
            if transposed is None:
                out[chunk] = (logs.cumsum(axis=1)[:, :-1] - k * logs[:, 1:]) / np.sqrt(k * (k + 1))
            else:
                np.matmul(logs, transposed, out=out[chunk])
    return out.reshape(*x.shape[:-1], parts - 1)


def with_parts(x: FloatArray, least: int) -> FloatArray:
    if x.ndim == 0 or x.shape[-1] < least:
        raise InputError(f"The last axis must hold at least {least}; found shape {x.shape}.")
    return x


def _reference(index: int, parts: int) -> int:
    if not -parts <= index < parts:
        raise InputError(f"ref_idx must name one of the {parts} parts; found {index}.")
    return index % parts
