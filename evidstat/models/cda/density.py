"""CDA's density: the map from the flow's image to the base space, and how well it fits the classes.

The evidence does not depend on it. Any member of the calibrated family has the same evidence, and so has any
residual. A fit that was chosen for its evidence alone therefore has both refitted to the training rows.
"""

from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.evidence import Evidence
from evidstat.idempotence.family import (
    CalibratedNormal,
    class_moments,
    is_regular,
    likeliest_covariance,
)

_MOST_GAP = 0.5  # of a class's mean, in its deviations, beyond what its number of rows explains
_MOST_SPREAD_RATIO = 2.0
_LEAST_ROWS = 10


@dataclass(frozen=True)
class BaseSpace:
    """``u @ matrix + offset`` is the evidence, which follows `family`, and then the residual."""

    matrix: FloatArray
    offset: FloatArray
    family: CalibratedNormal

    @classmethod
    def as_trained(cls, centres: FloatArray, basis: FloatArray) -> "BaseSpace":
        """For an image in which class i is N(centres[i], I)."""
        loading = basis @ centres
        family = CalibratedNormal(loading @ loading.T, basis)
        others = np.linalg.svd(loading)[2][family.rank :].T
        offset = np.r_[-basis @ (centres**2).sum(axis=1) / 2, -centres.mean(axis=0) @ others]
        return cls(np.hstack([loading.T, others]), offset, family)

    @property
    def residual_size(self) -> int:
        return len(self.offset) - len(self.family.cov)

    @property
    def log_determinant(self) -> float:
        return float(np.log(np.linalg.svd(self.matrix, compute_uv=False)).sum())

    def __call__(self, u: FloatArray) -> FloatArray:
        return u @ self.matrix + self.offset

    def inverse(self, points: FloatArray) -> FloatArray:
        return (points - self.offset) @ np.linalg.pinv(self.matrix)

    def refitted(self, u: FloatArray, codes: IntArray) -> "BaseSpace":
        """The likeliest for these images, with the same evidence. A singular family cannot be changed."""
        count, basis = len(self.family.cov), self.family.basis
        evidence, residual = np.hsplit(self(u), [count])
        counts, means, scatter = class_moments(Evidence(evidence, basis=basis), codes)
        if self.family.rank < count or not is_regular(scatter):
            return self
        family = CalibratedNormal(likeliest_covariance(counts, means, scatter, basis), basis)
        if family.rank < count:
            return self
        design = np.column_stack([evidence, np.ones(len(u))])
        line = np.linalg.lstsq(design, residual)[0]
        rest = residual - design @ line
        spread = rest.T @ rest / len(u)
        if self.residual_size and not is_regular(spread):
            return BaseSpace(self.matrix, self.offset, family)
        variances, axes = np.linalg.eigh(spread)
        whiten = (axes / np.sqrt(variances)) @ axes.T
        change = np.block(
            [[np.eye(count), -line[:-1] @ whiten], [np.zeros(line[:-1].T.shape), whiten]]
        )
        shift = np.r_[np.zeros(count), line[-1] @ whiten]
        return BaseSpace(self.matrix @ change, self.offset @ change - shift, family)


def misfit(drawn: FloatArray, mean: FloatArray, deviation: FloatArray | None, rows: int) -> str:
    """How rows that were drawn for a class are unlike its training rows, if they are.

    Where the training `deviation` is not known, only the means are compared.
    """
    spread = drawn.std(axis=0)
    unit = spread if deviation is None or rows < _LEAST_ROWS else deviation
    varies, chance = (unit > 1e-9) & (spread > 1e-9), 2 / np.sqrt(rows)
    gap = (np.abs(drawn.mean(axis=0) - mean)[varies] / unit[varies]).max(initial=0.0)
    ratio = np.exp(np.abs(np.log(spread[varies] / unit[varies])).max(initial=0.0))
    if gap > _MOST_GAP + chance:
        return f"mean is off by {gap:.1f} deviations"
    return (
        f"spread is off by a factor of {ratio:.1f}" if ratio > _MOST_SPREAD_RATIO + chance else ""
    )
