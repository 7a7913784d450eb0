"""The first step of every model: columns with no units, no sign and no redundancy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_means
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, note, warning
from evidstat.core.wild import fences

_COLLINEAR = 1e-11
_LEAST_LENGTH = 1e-6


@dataclass(frozen=True)
class Standardizer:
    """``z = (x[:, kept] - centre) / scale``. A negative scale turns a column round.

    For a wide table, each row may then be scaled to one `length`, and be taken to ``z @ axes + shift``.
    """

    kept: IntArray
    centre: FloatArray
    scale: FloatArray
    length: FloatArray | None = None
    axes: FloatArray | None = None
    shift: FloatArray | None = None

    @classmethod
    def identity(cls, columns: int) -> "Standardizer":
        """For inputs that must stay as they are."""
        return cls(np.arange(columns), np.zeros(columns), np.ones(columns))

    def __call__(self, x: FloatArray) -> FloatArray:
        z = (x if len(self.kept) == x.shape[1] else x[:, self.kept]) - self.centre
        z /= self.scale
        if self.length is not None:
            z *= self.length / np.maximum(np.linalg.norm(z, axis=1, keepdims=True), _LEAST_LENGTH)
        return z if self.axes is None or self.shift is None else z @ self.axes + self.shift

    @property
    def width(self) -> int:
        """The number of columns that it gives."""
        return len(self.kept) if self.axes is None else self.axes.shape[1]

    def arrays(self) -> dict[str, Any]:
        return {name: array for name, array in vars(self).items() if array is not None}


def standardizer_of(arrays: dict[str, FloatArray], columns: int) -> Standardizer:
    """The saved standardizer of so many columns, which it removes from `arrays`."""
    kept, centre, scale = arrays.pop("kept").astype(int), arrays.pop("centre"), arrays.pop("scale")
    if kept.ndim != 1 or not np.array_equal(kept, np.intersect1d(kept, range(columns))):
        raise InputError("the columns in use cannot be right")
    same_shape = kept.shape == centre.shape == scale.shape
    if not (same_shape and np.isfinite([centre, scale]).all() and scale.all()):
        raise InputError("the centre and scale of the columns cannot be right")
    length, axes, shift = arrays.pop("length", None), arrays.pop("axes", None), None
    if axes is not None:
        shift = arrays.pop("shift")
        axes = axes.reshape(len(kept), len(shift))
    return Standardizer(
        kept, centre, scale, None if length is None else length.reshape(()), axes, shift
    )


def fit_standardizer(
    x: FloatArray, codes: IntArray, names: Sequence[str]
) -> tuple[Standardizer, FloatArray, list[Notice]]:
    """The standardizer for `x`, its output, and a note on any column that it leaves out."""
    low, high = x.min(axis=0), x.max(axis=0)
    span, size = high / 2 - low / 2, np.maximum(-low, high)
    varies = span > 4 * np.finfo(float).eps * size
    notices = []
    if not varies.all():
        constant = listed(np.array(names)[~varies])
        notices.append(note("constant-column", f"Left out as constant: {constant}."))
    notices += wild_scores(x, codes, names)
    kept = np.flatnonzero(varies)
    z = x if varies.all() else x[:, kept]
    centre = z.mean(axis=0)
    z = z - centre
    z /= span[kept]
    if len(kept) >= len(z) - 1:  # every column would seem determined by the others
        deviation = np.sqrt((z**2).mean(axis=0))
        independent = _distinct(z / deviation)
    else:
        gram = z.T @ z / len(z)
        deviation = np.sqrt(np.diag(gram))
        independent = _independent(gram / deviation / deviation[:, None])
    if len(independent) < len(kept):
        dropped = np.array(names)[np.delete(kept, independent)]
        text = f"Left out as copies or sums of other columns: {listed(dropped)}."
        notices.append(note("collinear-column", text))
        z, kept = z[:, independent], kept[independent]
    factor = deviation[independent] * _orientation(z, codes)
    z /= factor
    return Standardizer(kept, centre[independent], span[kept] * factor), z, notices


def wild_scores(x: FloatArray, codes: IntArray, names: Sequence[str]) -> list[Notice]:
    low, high = fences(x, codes)
    if not (wild := (x.min(axis=0) < low) | (x.max(axis=0) > high)).any():
        return []
    text = (
        f"A value of {listed(np.array(names)[wild])} is over a million times as far out as most, and "
        "may rule the fit."
    )
    return [warning("wild-score", text, "If it stands for a failure, leave its row out.")]


def _distinct(z: FloatArray) -> list[int]:
    """The standardised columns that are not copies of earlier ones, in any units."""
    signs = np.sign(z[np.abs(z).round(3).argmax(axis=0), np.arange(z.shape[1])])
    return sorted(np.unique((z * signs).round(5) + 0.0, axis=1, return_index=True)[1].tolist())


def _independent(correlation: FloatArray) -> list[int]:
    """The columns that earlier ones do not determine, by Cholesky elimination in order."""
    factor = np.zeros_like(correlation)
    kept = []
    for j in range(len(correlation)):
        rest = correlation[j:, j] - factor[j:, :j] @ factor[j, :j]
        if rest[0] > _COLLINEAR:
            factor[j:, j] = rest / np.sqrt(rest[0])
            kept.append(j)
    return kept


def _orientation(z: FloatArray, codes: IntArray) -> FloatArray:
    """A sign for each column that flips if the column is negated, so that negation changes no fit."""
    step = max(len(z) // 50_000, 1)
    z, codes = z[::step], codes[::step]
    clues = np.vstack([class_means(z, codes, max(codes.max() + 1, 2)), z[:100]])
    first = (np.abs(clues) > 1e-6).argmax(axis=0)
    return np.where(clues[first, np.arange(z.shape[1])] < 0, -1.0, 1.0)
