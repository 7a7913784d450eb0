"""From values as users hold them to the natural logs that the library works in, and back."""

import math
from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import LN10, BoolArray, FloatArray, refuse

SCALES = {
    "ln": "natural logs",
    "log10": "base-10 logs",
    "lr": "likelihood ratios, not logs",
    "prob": "probabilities under equal priors",
}
RANGES = {"lr": "a likelihood ratio, which cannot be negative", "prob": "a probability from 0 to 1"}
_FLOOR = float(np.log(1e-12))


def off_scale(values: FloatArray, scale: str) -> BoolArray:
    """Which values the scale cannot hold."""
    if scale not in RANGES:
        return np.broadcast_to(False, values.shape)
    return (values < 0) | (values > (1 if scale == "prob" else np.inf))


def to_llr(values: FloatArray, scale: str) -> FloatArray:
    """Natural log-likelihood ratios. An LR of 0 or a probability of 1 is infinite."""
    if scale == "prob":
        with np.errstate(divide="ignore"):
            return np.log(values) - np.log1p(-values)
    return _to_logs(values, scale)


def to_log_likelihoods(values: FloatArray, scale: str) -> FloatArray:
    """Natural log-likelihoods from a column for each class.

    A likelihood of zero is off the simplex. It becomes 1e-12 of the largest in its row, or the
    row's smallest positive likelihood if that is less.
    """
    logs = _to_logs(values, scale)
    zero = np.isneginf(logs)
    if not zero.any():
        return logs
    least = np.where(zero, np.inf, logs).min(axis=1, keepdims=True)
    return np.where(zero, np.minimum(logs.max(axis=1, keepdims=True) + _FLOOR, least), logs)


@dataclass(frozen=True)
class Scale:
    """What score columns hold. With `per_class`, a row is one likelihood function."""

    name: str = "ln"
    per_class: bool = False

    def to_logs(self, values: FloatArray) -> FloatArray:
        """Natural log-likelihoods if `per_class`, and else a natural LLR for each column."""
        if self.name in RANGES:
            refuse(off_scale(values, self.name), values, f"A score must be {RANGES[self.name]}")
        return (to_log_likelihoods if self.per_class else to_llr)(values, self.name)


def likelihood_ratio(log10: float, towards_one: bool = False) -> str:
    """An LR from its log10, to two digits, and as a fraction below 1.

    >>> [likelihood_ratio(log10) for log10 in (0.2, 3.01, -2.19, 15.93)]
    ['1.6', '1,000', '1/150', '10^15.9']
    """
    size = abs(log10)
    if size == math.inf:
        return "infinity" if log10 > 0 else "0"
    if size >= 6:
        return f"10^{log10:.1f}" if size < 1e4 else f"10^({log10:.1e})"
    unit = 10.0 ** (math.floor(size) - 1)
    digits = f"{(math.floor if towards_one else round)(10**size / unit + 1e-9) * unit:,.7g}"
    return digits if log10 >= 0 or digits == "1" else f"1/{digits}"


def _to_logs(values: FloatArray, scale: str) -> FloatArray:
    if scale in RANGES:
        with np.errstate(divide="ignore"):
            return np.log(values)
    return values * LN10 if scale == "log10" else values
