"""Compositions with operators."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from evidstat.aitchison.algebra import check_broadcast
from evidstat.aitchison.transforms import clr, ilr_from_log
from evidstat.core.arrays import FloatArray, as_finite, softmax


class Composition:
    """A point on the simplex, or a batch of them: ``+`` is ⊕, ``-`` is ⊖ and ``*`` is ⊙.

    It is held in logs, so a part too small for a float survives further arithmetic.

    Parameters
    ----------
    parts : array-like, (..., N)
        Positive parts, which need not sum to one.

    Examples
    --------
    >>> Composition([0.7, 0.2, 0.1]) + Composition([1, 1, 5])
    Composition([0.5   , 0.1429, 0.3571])
    """

    __array_ufunc__ = None  # so that `numpy_scalar * composition` reaches __rmul__

    def __init__(self, parts: ArrayLike) -> None:
        self._clr = parts.clr() if isinstance(parts, Composition) else clr(parts)
        self._clr.flags.writeable = False

    _clr: FloatArray

    @classmethod
    def _from_clr(cls, logs: FloatArray) -> Self:
        composition: Self = cls.__new__(cls)
        composition._clr = as_finite(logs, "Log-ratios")
        return composition

    @property
    def parts(self) -> FloatArray:
        """The parts, which sum to one."""
        return softmax(self._clr)

    def clr(self) -> FloatArray:
        """Centred log-ratios."""
        return self._clr.copy()

    def ilr(self, basis: ArrayLike | None = None) -> FloatArray:
        """Isometric log-ratios.

        Parameters
        ----------
        basis : array-like, (N-1, N), optional
            An orthonormal basis, a row for each coordinate; by default `gram_schmidt_basis`.
        """
        return ilr_from_log(self._clr, basis)

    def inner(self, other: "Composition") -> FloatArray:
        """The Aitchison inner product.

        Parameters
        ----------
        other : Composition
            With the same number of parts.
        """
        return (self._clr * self._matched(other)).sum(axis=-1)

    def norm(self) -> FloatArray:
        """The Aitchison norm."""
        return np.linalg.norm(self._clr, axis=-1)

    def distance(self, other: "Composition") -> FloatArray:
        """The Aitchison distance.

        Parameters
        ----------
        other : Composition
            With the same number of parts.
        """
        return np.linalg.norm(self._clr - self._matched(other), axis=-1)

    def _matched(self, other: "Composition") -> FloatArray:
        logs = Composition(other).clr()
        check_broadcast(self._clr, logs)
        return logs

    def __add__(self, other: "Composition") -> Self:
        if not isinstance(other, Composition):
            return NotImplemented
        return self._from_clr(self._clr + self._matched(other))

    def __sub__(self, other: "Composition") -> Self:
        return self + -other if isinstance(other, Composition) else NotImplemented

    def __mul__(self, scalar: float) -> Self:
        if not isinstance(scalar, Real):
            return NotImplemented
        return self._from_clr(float(scalar) * self._clr)

    __rmul__ = __mul__

    def __neg__(self) -> Self:
        return self._from_clr(-self._clr)

    def __eq__(self, other: object) -> bool:
        """Equal to within rounding: 1e-12 in every log-ratio."""
        if not isinstance(other, Composition):
            return NotImplemented
        return self._clr.shape == other._clr.shape and np.allclose(
            self._clr, other._clr, rtol=1e-12, atol=1e-12
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Any:
        return np.asarray(self.parts, dtype=dtype)

    def __repr__(self) -> str:
        parts = np.array2string(self.parts, precision=4, separator=", ", prefix="Composition(")
        return f"Composition({parts})"
