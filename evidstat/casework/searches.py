"""One trace against several candidates: their ranks, and how many hits chance would give."""

import numpy as np

from evidstat.casework.cases import WeighedCases
from evidstat.casework.means import Means
from evidstat.core.arrays import BoolArray, FloatArray, IntArray

_LEAST_TRIALS_FOR_A_RATE = 2


def ranks(search: Means, is_withheld: BoolArray) -> IntArray:
    """Each candidate's rank in its search, from 1.

    Those at one bound go by their LRs without it, and those that are withheld come last.
    """
    candidates, found = search.parts, np.empty(len(search.averaging.mean), dtype=np.intp)
    for rows in search.averaging.parts:
        keys = -np.column_stack([candidates.llr[rows], candidates.free_llr[rows]]).round(9)
        keys[is_withheld[rows]] = np.finfo(float).max
        _, place, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        found[rows] = (counts.cumsum() - counts + 1)[place.ravel()]
    return found


def chance_hits(search: Means) -> FloatArray:
    """For each candidate, how many in a search of that size would reach its LR if none were the source.

    The rate is that among the validation's comparisons. Where too few of those reach it, or candidates
    are means, it is the most that a calibrated LR allows, which is 1/LR.
    """
    llr, averaging = search.parts.llr, search.averaging
    rate = np.exp(-np.maximum(llr, 0))
    if isinstance(search.parts, WeighedCases) and (trials := search.parts.model.held_out):
        cases, seen, reached = search.parts, np.zeros(len(llr)), np.zeros(len(llr))
        assert cases.sides is not None
        held_out = cases.model.llr(trials.evidence, cases.sides, cases.unbounded)
        for name, weight in cases.sides.denominator.items():
            ordered = np.sort(held_out[trials.codes == trials.evidence.classes.index(name)])
            count = len(ordered) - ordered.searchsorted(llr - 1e-9)
            seen, reached = seen + weight * count / len(ordered), reached + count
        rate = np.where(reached >= _LEAST_TRIALS_FOR_A_RATE, seen, rate)
    return rate * np.bincount(averaging.mean)[averaging.mean]
