"""Non-detects as censored values of a log-ratio normal (Palarea-Albaladejo and Martín-Fernández 2008)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, softmax
from evidstat.core.errors import InputError

_TOLERANCE, _MOST_STEPS = 1e-7, 5000
_INSTEAD = 'Leave out zeros="em", or take fewer parts.'


@dataclass(frozen=True)
class LogRatioNormal:
    """The mean of the centred log-ratios, and the pseudo-inverse of their covariance."""

    mean: FloatArray
    precision: FloatArray

    @classmethod
    def fit(cls, parts: FloatArray, limits: FloatArray, start: FloatArray) -> "LogRatioNormal":
        """By EM from the compositions `start`, until no log-ratio's mean or variance moves."""
        (rows, count), is_zero = parts.shape, parts == 0
        if rows <= count:
            raise InputError(
                f"EM needs more rows than parts; found {rows} rows of {count}.", _INSTEAD
            )
        if (~is_zero).sum(axis=0).min() < 2:
            raise InputError(
                "EM needs each part to have been detected in two rows or more.", _INSTEAD
            )
        logs = _centred(np.log(start))
        mean, covariance = logs.mean(axis=0), np.cov(logs, rowvar=False)
        censored = np.flatnonzero(is_zero.any(axis=1))
        whole = np.delete(logs, censored, axis=0) - mean
        origin, total, scatter = mean, whole.sum(axis=0), whole.T @ whole
        patterns = list(_patterns(is_zero[censored]))
        for _ in range(_MOST_STEPS):
            normal = cls(mean, _pseudo_inverse(covariance))
            filled, doubt = normal._filled(parts[censored], limits[censored], patterns)
            gaps = _centred(filled) - origin
            shift = (total + gaps.sum(axis=0)) / rows
            spread = (
                scatter
                + gaps.T @ gaps
                - rows * np.outer(shift, shift)
                + _centred(_centred(doubt).T)
            )
            change = spread / (rows - 1) - covariance
            moved = np.abs(np.diag(change) + np.diag(change)[:, None] - 2 * change).max()
            moved = max(moved, np.ptp(origin + shift - mean))
            mean, covariance = origin + shift, covariance + change
            if moved < _TOLERANCE:
                return normal
        raise InputError(
            "EM does not settle, since too much of some part is below its limit.", _INSTEAD
        )

    def expected(self, parts: FloatArray, limits: FloatArray) -> FloatArray:
        """The rows, closed, with each zero at its expected log, given the other parts and its limit."""
        return softmax(self._filled(parts, limits, list(_patterns(parts == 0)))[0])

    def _filled(
        self, parts: FloatArray, limits: FloatArray, patterns: list[tuple[IntArray, BoolArray]]
    ) -> tuple[FloatArray, FloatArray]:
        """The logs, and the sum of the conditional covariances of those that were filled in."""
        from scipy.special import erfcx

        logs, doubt = np.log(np.where(parts == 0, 1, parts)), np.zeros_like(self.precision)
        for rows, lacking in patterns:
            covariance = np.linalg.inv(self.precision[np.ix_(lacking, lacking)])
            gaps = logs[np.ix_(rows, ~lacking)] - self.mean[~lacking]
            means = (
                self.mean[lacking] - gaps @ self.precision[np.ix_(~lacking, lacking)] @ covariance
            )
            deviations = np.sqrt(np.diag(covariance))
            ends = (np.log(limits[np.ix_(rows, lacking)]) - means) / deviations
            logs[np.ix_(rows, lacking)] = means - deviations * np.sqrt(2 / np.pi) / erfcx(
                -ends / np.sqrt(2)
            )
            doubt[np.ix_(lacking, lacking)] += len(rows) * covariance
        return logs, doubt


def _patterns(is_zero: BoolArray) -> Iterator[tuple[IntArray, BoolArray]]:
    """The rows that lack the same parts, with those parts."""
    packed = np.ascontiguousarray(np.packbits(is_zero, axis=1))
    _, firsts, pattern = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    each = np.split(np.argsort(pattern), np.cumsum(np.bincount(pattern))[:-1])
    return (
        (rows, is_zero[row]) for rows, row in zip(each, firsts, strict=False) if is_zero[row].any()
    )


def _centred(logs: FloatArray) -> FloatArray:
    return logs - logs.mean(axis=-1, keepdims=True)


def _pseudo_inverse(covariance: FloatArray) -> FloatArray:
    variances, axes = np.linalg.eigh(covariance)
    if variances[1] < 1e-10 * variances[-1] or variances[-1] < 1e-20:
        raise InputError(
            "EM needs the log-ratios to vary in every direction, and some do not.", _INSTEAD
        )
    return (axes[:, 1:] / variances[1:]) @ axes[:, 1:].T
