"""Two-class calibrations of one score that are a table of points: PAV and kernel densities."""

from typing import ClassVar

import numpy as np
from scipy.special import logsumexp

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice
from evidstat.core.sources import Sources
from evidstat.metrics.binary import Evaluation
from evidstat.models.base import EvidenceModel

_KERNELS = 4000
_KNOTS = 300


class _Curve(EvidenceModel):
    """The LLR is linear between knots and constant beyond them, so it is finite everywhere."""

    saved_shapes: ClassVar = {"_knots": "k", "_llrs": "k"}
    _knots: FloatArray
    _llrs: FloatArray
    priors = basis = None

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        if len(self.classes_) != 2 or z.shape[1] > 1:
            raise InputError(
                f"{self.title} needs two classes and one score. Choose one with --score."
            )
        self._knots, self._llrs = np.zeros(1), np.zeros(1)
        if z.shape[1]:
            self._knots, self._llrs = self._curve(z[codes == 0, 0], z[codes == 1, 0])
        return []

    def _curve(self, first: FloatArray, second: FloatArray) -> tuple[FloatArray, FloatArray]:
        raise NotImplementedError

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        llr = np.interp(z.sum(axis=1), self._knots, self._llrs)
        return np.column_stack([llr, np.zeros(len(llr))])


class PAV(_Curve):
    """The best monotone map, rising or falling, with a misleading trial added at each end.

    The two added trials are Laplace's rule of succession: they keep the outermost LRs finite.
    """

    title = "Pool-adjacent-violators calibration"

    def _curve(self, first: FloatArray, second: FloatArray) -> tuple[FloatArray, FloatArray]:
        sign = min((1, -1), key=lambda s: Evaluation(s * first, s * second).cllr_min)
        first, second = sign * first, sign * second
        ends = min(first.min(), second.min()), max(first.max(), second.max())
        low, high, llrs = Evaluation(np.r_[first, ends[0]], np.r_[second, ends[1]]).pav_blocks()
        knots, index = np.unique(sign * np.r_[low, high], return_index=True)
        return knots, np.r_[llrs, llrs][index]


class KDE(_Curve):
    """The ratio of two Gaussian kernel densities, with Silverman's bandwidths.

    Each density is mixed with one trial's worth of the other, which bounds the ratio by the
    numbers of trials.
    """

    title = "Kernel density calibration"

    def _curve(self, first: FloatArray, second: FloatArray) -> tuple[FloatArray, FloatArray]:
        shares = np.linspace(0, 1, _KNOTS)
        even = np.linspace(min(first.min(), second.min()), max(first.max(), second.max()), _KNOTS)
        knots = np.unique(np.r_[even, np.quantile(first, shares), np.quantile(second, shares)])
        a, b = _log_density(first, knots), _log_density(second, knots)
        n, m = np.log(len(first)), np.log(len(second))
        above = np.logaddexp(a + n, b) - np.logaddexp(n, 0)
        return knots, above - (np.logaddexp(b + m, a) - np.logaddexp(m, 0))


def _log_density(scores: FloatArray, knots: FloatArray) -> FloatArray:
    quartiles = float(np.ptp(np.quantile(scores, [0.25, 0.75]))) / 1.34
    spread = min((s for s in (scores.std(), quartiles) if s > 1e-9), default=0.1)
    bandwidth = 0.9 * spread * len(scores) ** -0.2
    centres, weights = scores, np.ones(len(scores))
    if len(scores) > _KERNELS:  # pool scores that are within a tenth of the bandwidth
        cell = np.unique(np.round(10 * scores / bandwidth), return_inverse=True)[1]
        weights = np.bincount(cell).astype(float)
        centres = np.bincount(cell, scores) / weights
    logs = [logsumexp(-(((knot - centres) / bandwidth) ** 2) / 2, b=weights) for knot in knots]
    return np.array(logs) - np.log(len(scores) * bandwidth)
