"""Values so far from the rest that they can only be a code for a failure, or a slip of scale."""

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray

_SPREADS = 1e6
_SAMPLE_ROWS = 10_000
_LEAST_ROWS = 20


def fences(x: FloatArray, codes: IntArray) -> FloatArray:
    """For each column, the values a million typical deviations below and above its median.

    Beyond them a fit loses the other rows to rounding. A typical deviation is that of the class that
    lies farthest out, so that no class is wild as a whole.
    """
    rows = np.arange(0, len(x), max(len(x) // _SAMPLE_ROWS, 1) | 1)
    centre, spread = np.median(x[rows], axis=0), np.zeros(x.shape[1])
    for code in range(int(codes.max()) + 1):
        members = rows[codes[rows] == code]
        if len(members) < _LEAST_ROWS:  # a rare class
            members = np.flatnonzero(codes == code)[:_SAMPLE_ROWS]
        if len(members):
            typical = np.quantile(np.abs(x[members] - centre), 0.75, axis=0, method="lower")
            spread = np.maximum(spread, typical)
    with np.errstate(over="ignore"):
        return centre + _SPREADS * np.where(spread > 0, spread, np.inf) * np.array([[-1], [1]])


def fenced(x: FloatArray, codes: IntArray) -> FloatArray:
    """The columns with any wild value moved to its fence."""
    low, high = fences(x, codes)
    return x.clip(low, high) if ((x.min(axis=0) < low) | (x.max(axis=0) > high)).any() else x
