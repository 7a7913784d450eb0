"""Values so far from the rest that they can only be a code for a failure, or a slip of scale."""

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray

_SPREADS = 1e6
_SAMPLE_ROWS = 10_000
_LEAST_ROWS = 20
_TAIL_VALUES, _MOST_WILD_VALUES = 20, 5
_LEAST_JUMP = 4
_BY_CHANCE = 1e-3
_ROWS_TO_SPARE_ANOTHER = 2000


def beyond_the_tail(values: FloatArray) -> BoolArray:
    """The few values that lie farther from the median than the tail of the others can explain.

    In a tail of index g, the log of the ratio of the i-th farthest distance to the next is exponential with
    mean g/i. The index is Hill's (1975) estimate from the next distances, so heavy tails are allowed for.

    >>> values = np.r_[np.random.default_rng(0).normal(size=500), 82.26]
    >>> np.flatnonzero(beyond_the_tail(values)).tolist()
    [500]
    """
    is_finite = np.isfinite(values)
    finite = values[is_finite].clip(-1e300, 1e300)
    found = np.zeros(len(values), dtype=bool)
    if len(finite) < _LEAST_ROWS:
        return found
    distances = np.abs(finite - np.median(finite[:: len(finite) // _SAMPLE_ROWS | 1]))
    skipped = max(len(distances) // 2, len(distances) - _SAMPLE_ROWS)
    farthest = np.unique(np.partition(distances, skipped)[skipped:])[::-1]
    logs = np.log(farthest[farthest > 0][: _MOST_WILD_VALUES + _TAIL_VALUES + 1])
    for count in range(min(_MOST_WILD_VALUES, len(logs) // 4), 0, -1):
        tail = logs[count : count + _TAIL_VALUES + 1]
        index = (tail[:-1] - tail[-1]).mean()
        if logs[count - 1] - logs[count] > max(
            np.log(_LEAST_JUMP), -np.log(_BY_CHANCE) * index / count
        ):
            found[is_finite] = distances >= farthest[count - 1]
            break
    return found


def without_extremes(x: FloatArray, times: float = _LEAST_JUMP) -> FloatArray:
    """The columns with any lone extreme drawn in, so that no limit hangs on one value.

    It is moved to so many `times` as far from the median as the next value is.

    >>> float(without_extremes(np.r_[np.arange(100.0), 8226][:, None], 2).max())
    148.0
    """
    if len(x) < _LEAST_ROWS:
        return x
    spared = 1 + len(x) // _ROWS_TO_SPARE_ANOTHER
    places = [spared, len(x) // 2, len(x) - 1 - spared]
    low, median, high = np.partition(x, places, axis=0)[places]
    with np.errstate(over="ignore"):
        return x.clip(median - times * (median - low), median + times * (high - median))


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
