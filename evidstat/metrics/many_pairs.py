"""Cllr, Cllr-min and the EER of many small pairs of classes, in one pass over them all."""

from collections.abc import Collection

import numpy as np

from evidstat.core.arrays import LN2, FloatArray
from evidstat.metrics.binary import Evaluation

_LEAST_PAIRS = 100
_MOST_TRIALS_A_PAIR = 2000


def pair_measures(pairs: Collection[Evaluation]) -> FloatArray:
    """The three measures of each pair, (pairs, 3)."""
    trials = sum(len(pair.targets) + len(pair.nontargets) for pair in pairs)
    unweighted = all(type(pair) is Evaluation for pair in pairs)
    if unweighted and len(pairs) >= _LEAST_PAIRS and trials <= _MOST_TRIALS_A_PAIR * len(pairs):
        return _together(pairs)
    return np.array([(pair.cllr, pair.cllr_min, pair.eer) for pair in pairs]).reshape(-1, 3)


def _together(pairs: Collection[Evaluation]) -> FloatArray:
    from scipy.optimize import isotonic_regression

    sides = [side for each in pairs for side in (each.targets, each.nontargets)]
    sizes = np.array([len(side) for side in sides])
    llr, side = np.concatenate(sides), np.repeat(np.arange(len(sides)), sizes)
    pair, is_target = side // 2, side % 2 == 0
    cllr = np.bincount(pair, np.logaddexp(0, np.where(is_target, -llr, llr)) / sizes[side])

    # Among equal LLRs the targets stay first, so PAV pools them. Each pair is lifted above the last,
    # so that no block joins two pairs.
    is_target = is_target[np.lexsort((llr, pair))]
    starts = isotonic_regression(is_target + 2.0 * pair).blocks[:-1]
    owner = pair[starts]
    targets = np.add.reduceat(is_target.astype(int), starts)
    nontargets = np.diff(starts, append=len(pair)) - targets

    t, n = targets / sizes[2 * owner], nontargets / sizes[2 * owner + 1]
    mixed = (t > 0) & (n > 0)
    costs = t[mixed] * np.log1p(n[mixed] / t[mixed]) + n[mixed] * np.log1p(t[mixed] / n[mixed])
    cllr_min = np.bincount(owner[mixed], costs, len(pairs))

    # The EER lies on the block in which the miss rate overtakes the false-alarm rate.
    before = np.cumsum(sizes.reshape(-1, 2), axis=0) - sizes.reshape(-1, 2)
    p_miss = (np.cumsum(targets) - before[owner, 0]) / sizes[2 * owner]
    p_fa = 1 - (np.cumsum(nontargets) - before[owner, 1]) / sizes[2 * owner + 1]
    past = np.flatnonzero(p_miss >= p_fa)
    crossing = past[np.unique(owner[past], return_index=True)[1]]
    eer = (p_miss - t * (p_miss - p_fa) / (t + n))[crossing]
    return np.column_stack([cllr / (2 * LN2), cllr_min / (2 * LN2), eer])
