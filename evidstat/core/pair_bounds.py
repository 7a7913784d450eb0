"""Bounds on the LR of every pair of classes: ``B[i, j]`` is the most that ``ln(wᵢ/wⱼ)`` may be."""

import numpy as np

from evidstat.core.arrays import FloatArray


def closed(bounds: FloatArray) -> FloatArray:
    """The same limits, tightened until ``B[i, j] ≤ B[i, k] + B[k, j]``: their shortest paths."""
    bounds = np.array(bounds, dtype=float)
    for k in range(len(bounds)):
        np.minimum(bounds, bounds[:, k, None] + bounds[k], out=bounds)
    return bounds


def pair_matrix(low: float, high: float) -> FloatArray:
    """The bounds of two classes, from the least and the greatest LLR of the first to the second."""
    return np.array([[0.0, high], [0.0 - low, 0.0]])


def pair_range(bounds: FloatArray, numerator: int, denominator: int) -> tuple[float, float]:
    """The least and the greatest LLR of one class to another."""
    return 0.0 - float(bounds[denominator, numerator]), float(bounds[numerator, denominator])


def within_bounds(log_ratios: FloatArray, bounds: FloatArray) -> FloatArray:
    """LLRs against the last class, (rows, N-1), after ``ll′ⱼ = maxᵢ (llᵢ - B[i, j])``.

    The bounds must be `closed`. A row that respects them comes back exactly as it was.
    """
    if len(bounds) == 2:
        return log_ratios.clip(-bounds[1, 0], bounds[0, 1])
    logs = np.column_stack([log_ratios, np.zeros(len(log_ratios))])
    raised = logs.copy()
    # A class this far below the likeliest can raise no other as far as the likeliest does.
    lowest = logs.max(axis=1) - bounds.max()
    for limits, column in zip(bounds, logs.T, strict=True):
        rows = np.flatnonzero(column >= lowest)
        raised[rows] = np.maximum(raised[rows], column[rows, None] - limits)
    return raised[:, :-1] - raised[:, -1:]
