"""Where the map from one score to the LR turns round."""

import numpy as np

from evidstat.core.arrays import LN10, FloatArray
from evidstat.models.base import EvidenceModel

_GRID_POINTS = 2001
_LEAST_TURN = float(np.log(2))  # a smaller turn is a wiggle


def turned_ranges(model: EvidenceModel, bounds_log10: FloatArray) -> list[tuple[float, float]]:
    """The stretches of the training range in which the bounded LR moves the wrong way.

    The LR should rise all the way from one class's mean to the other's, and on beyond both. Going
    out from the middle, a score is on a turn if the LR has come back by more than a factor of two.
    `bounds_log10` are on the LR of the model's first class to its second.
    """
    (low, high), (first, second) = model.range_[:, 0], model.means_[:, 0]
    grid = np.linspace(low, high, _GRID_POINTS)
    llr = model.evidence_of_inputs(grid[:, None]).llr(*model.classes_).clip(*bounds_log10 * LN10)
    rising = llr if first >= second else -llr
    middle = int(np.searchsorted(grid, (first + second) / 2))
    below, above = rising[:middle][::-1], rising[middle:]
    back = np.r_[(below - np.minimum.accumulate(below))[::-1], np.maximum.accumulate(above) - above]
    edges = np.flatnonzero(np.diff(np.r_[0, back > _LEAST_TURN, 0])).reshape(-1, 2)
    return [(float(grid[start]), float(grid[end - 1])) for start, end in edges]
