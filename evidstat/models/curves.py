"""Two-class calibrations of one score that are a table of points: PAV, kernel densities, bi-Gaussianized."""

from typing import ClassVar

import numpy as np
from scipy.special import expit, logsumexp, ndtr

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.core.logit import fit_logit
from evidstat.core.notices import Notice
from evidstat.core.sources import Sources
from evidstat.metrics.binary import Evaluation
from evidstat.models.base import EvidenceModel

_KERNELS = 4000
_KNOTS = 300
_FINE_POINTS = 200_001


class _Curve(EvidenceModel):
    """The LLR is linear between knots and constant beyond them, so it is finite everywhere."""

    saved_shapes: ClassVar = {"_knots": "k", "_llrs": "k"}
    _knots: FloatArray
    _llrs: FloatArray
    priors = basis = None

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        if len(self.classes_) != 2 or z.shape[1] > 1:
            cause = f"{self.title} needs two classes and one score."
            raise InputError(cause, "Choose one with `--score`.", option="score")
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


class BiGaussian(_Curve):
    """Logistic calibration, warped so that its LLRs are as two calibrated normals (Morrison 2024).

    The normals have the logistic fit's Cllr. Each score keeps its rank, with the classes weighted equally.
    """

    title = "Bi-Gaussianized calibration"

    def _curve(self, first: FloatArray, second: FloatArray) -> tuple[FloatArray, FloatArray]:
        scores, codes = np.r_[first, second], np.repeat([0, 1], [len(first), len(second)])
        ((slope, offset),) = _logistic(scores[:, None], codes)
        if abs(slope) < 1e-12:
            return np.zeros(1), np.zeros(1)
        cllr = Evaluation(slope * first + offset, slope * second + offset).cllr
        # Morrison's fit of the variance to the Cllr, which has no value below 2.2e-8.
        variance = -np.log1p(np.log(np.clip(cllr, 1e-7, 1 - 1e-12)) / 17.6653968) / 0.00933383

        sign = np.sign(slope)
        values, position = np.unique(sign * scores, return_inverse=True)
        weights = 0.5 / (np.bincount(codes) + 1)
        ranks = np.cumsum(np.bincount(position, weights[codes]))
        if len(values) > _KERNELS:  # keep every score in the tails, where the map is steep
            kept = len(values) * expit(np.linspace(-1, 1, _KERNELS) * np.log(2 * len(values)))
            values, ranks = (array[np.unique(kept.astype(int))] for array in (values, ranks))

        # The ranks are joined by lines. Knots between the scores let the table follow their inverse.
        mean, deviation = variance / 2, variance**0.5
        fine = np.linspace(-1, 1, _FINE_POINTS) * (mean + 7 * deviation)
        below = (ndtr((fine - mean) / deviation) + ndtr((fine + mean) / deviation)) / 2
        knots = np.union1d(values, np.interp(below[:: _FINE_POINTS // _KERNELS], ranks, values))
        llrs = np.interp(np.interp(knots, values, ranks), below, fine)
        return (knots, llrs) if sign > 0 else (-knots[::-1], llrs[::-1])


def _logistic(z: FloatArray, codes: IntArray) -> FloatArray:
    """Plain maximum likelihood, as Morrison has it, unless the classes are separated."""
    weights, _, found = fit_logit(z, codes, 2)
    return weights if found else fit_logit(z, codes, 2, ridge=1 / len(z))[0]


def _log_density(scores: FloatArray, knots: FloatArray) -> FloatArray:
    quartiles = float(np.ptp(np.quantile(scores, [0.25, 0.75]))) / 1.34
    spread = min((s for s in (scores.std(), quartiles) if s > 1e-9), default=0.1)
    bandwidth = 0.9 * spread * len(scores) ** -0.2
    centres, weights = scores, np.ones(len(scores))
    if len(scores) > _KERNELS:  # pool scores that are within a tenth of the bandwidth
        cell = np.unique(np.round(10 * scores / bandwidth), return_inverse=True)[1]
        weights = np.bincount(cell).astype(float)
        centres = np.bincount(cell, scores) / weights
    exponents = -(((knots[:, None] - centres) / bandwidth) ** 2) / 2
    return logsumexp(exponents, axis=1, b=weights) - np.log(len(scores) * bandwidth)
