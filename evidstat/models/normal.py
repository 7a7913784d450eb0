"""Normal classes, with covariances shrunk where the rows cannot support them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, class_means

Shrinkage = float | Literal["auto"]

_ROWS_PER_COLUMN = 5
_LEAST_VARIANCE = 1e-12


@dataclass(frozen=True)
class NormalClasses:
    """Class i is normal: ``(z @ whiten - centres[i]) @ class_whiten[i]`` is N(0, I)."""

    whiten: FloatArray
    centres: FloatArray
    class_whiten: FloatArray
    shrunk: tuple[float, ...] = ()  # the pooled covariance's shrinkage, then each class's

    @classmethod
    def fit(
        cls, z: FloatArray, codes: IntArray, classes: int, shrinkage: Shrinkage = "auto"
    ) -> "NormalClasses":
        means = class_means(z, codes, classes)
        deviations = z - means[codes]
        whiten, pooled = pooled_whitening(deviations, means, "auto")
        groups = (deviations[codes == code] @ whiten for code in range(classes))
        fits = [whitening(group, len(group) - 1, shrinkage, scaled=False) for group in groups]
        matrices, used = zip(*fits, strict=True)
        return cls(whiten, means @ whiten, np.array(matrices), (pooled, *used))

    def log_likelihoods(self, z: FloatArray) -> FloatArray:
        white = z @ self.whiten
        squares = [
            (((white - centre) @ matrix) ** 2).sum(axis=1)
            for centre, matrix in zip(self.centres, self.class_whiten, strict=True)
        ]
        return np.linalg.slogdet(self.class_whiten)[1] - np.column_stack(squares) / 2


def pooled_whitening(
    deviations: FloatArray, means: FloatArray, shrinkage: Shrinkage
) -> tuple[FloatArray, float]:
    """`whitening` for the deviations of rows from their class `means`.

    A column that never deviates would give LRs without limit, and n rows support about n to 1. So it
    gets the variance at which its two farthest means have that LR.
    """
    dof, exact = len(deviations) - len(means), never_deviates(deviations)
    if exact.any():
        spreads = np.ptp(means, axis=0) / np.sqrt(2 * np.log(len(deviations)))
        deviations = np.vstack([deviations, np.diag(spreads * np.sqrt(dof))[exact]])
    return whitening(deviations, dof, shrinkage)


def never_deviates(deviations: FloatArray) -> BoolArray:
    return np.abs(deviations).max(axis=0) < 1e-9


def whitening(
    deviations: FloatArray, dof: int, shrinkage: Shrinkage, scaled: bool = True
) -> tuple[FloatArray, float]:
    """A matrix W that gives ``deviations @ W`` unit covariance, and the shrinkage that was used.

    Shrinking moves the covariance towards its diagonal or, if not `scaled`, towards the identity.
    "auto" shrinks only with under five rows a column or a singular covariance, by the oracle
    approximating rule of Chen et al. (2010).
    """
    columns = deviations.shape[1]
    if not columns:
        return np.zeros((0, 0)), 0.0
    cov = deviations.T @ deviations / max(dof, 1)
    unit = np.sqrt(np.maximum(np.diag(cov), _LEAST_VARIANCE)) if scaled else np.ones(columns)
    if dof < 1:
        return np.eye(columns), 1.0
    values, vectors = np.linalg.eigh(cov / unit / unit[:, None])
    if shrinkage == "auto":
        shrinkage = 0.0
        if dof < _ROWS_PER_COLUMN * columns or values[0] < _LEAST_VARIANCE:
            from sklearn.covariance import oas  # late: it is slow to load, and seldom needed

            estimate = oas(deviations / unit, assume_centered=True)[1] if values[-1] > 0 else 0.0
            shrinkage = max(float(estimate) if scaled else 0.0, prior_share(columns, dof))
    values = np.maximum((1 - shrinkage) * values + shrinkage, _LEAST_VARIANCE)
    return (vectors / np.sqrt(values)) @ vectors.T / unit[:, None], shrinkage


def prior_share(columns: int, dof: int) -> float:
    """The weight of a prior worth one row a column, the least that makes a covariance regular."""
    return columns / (columns + dof)
