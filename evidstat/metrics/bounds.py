"""How far LRs can be trusted: their empirical bounds, and their distance from PAV's."""

import math

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import LN10
from evidstat.metrics.binary import Evaluation


def elub_log10(targets: ArrayLike, nontargets: ArrayLike) -> tuple[float, float]:
    """The empirical lower and upper bounds of Vergeer et al. (2016), in log10, from natural LLRs.

    Beyond them, with one misleading trial added to each class, deciding by the LRs would cost more
    than deciding without them. They count trials, so trials that share sources inflate them.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.

    Examples
    --------
    >>> elub_log10([5 * np.log(10)] * 9, [-5 * np.log(10)] * 99)
    (-0.99, 1.95)
    """
    return elub_of(Evaluation(targets, nontargets))


def dev_pav(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """devPAV (Vergeer et al. 2021): the mean gap in log10 between the LRs and their PAV values.

    It is NaN where undefined, as for separated classes, and infinite if an LR is certain and wrong.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.
    """
    return dev_pav_of(Evaluation(targets, nontargets))


def elub_of(evaluation: Evaluation) -> tuple[float, float]:
    """`elub_log10` for scores that are already sorted."""
    targets, nontargets = evaluation.targets, evaluation.nontargets
    n1, n2 = len(targets), len(nontargets)
    lowest = max(min(targets[0], nontargets[0]) / LN10, -math.log10(n1 + 1))
    highest = min(max(targets[-1], nontargets[-1]) / LN10, math.log10(n2 + 1))
    ends = math.floor(100 * min(lowest, 0) + 1e-9), math.ceil(100 * max(highest, 0) - 1e-9)
    bounds = []
    for direction, end in zip((-1, 1), ends, strict=True):
        grid = np.arange(direction, end + direction, direction) / 100
        lr, cut = 10**grid, grid * LN10 + 1e-12
        misses = np.searchsorted(targets, cut, "right")
        alarms = n2 - np.searchsorted(nontargets, cut, "right")
        cost = (misses + 1) / (n1 + 1) + lr * (alarms + 1) / (n2 + 1)
        passed = np.argmax(np.r_[cost > np.minimum(1, lr), True])
        bounds.append(direction * int(passed) / 100)
    return bounds[0], bounds[1]


def dev_pav_of(evaluation: Evaluation) -> float:
    """`dev_pav` for scores that are already sorted."""
    low, high, llrs = evaluation.pav_blocks()
    if evaluation.targets[0] == -np.inf or evaluation.nontargets[-1] == np.inf:
        return math.inf
    finite = [s[np.searchsorted(s, -np.inf, "right") : np.searchsorted(s, np.inf)]
              for s in (evaluation.targets, evaluation.nontargets)]  # fmt: skip
    ends = [end for scores in finite if len(scores) for end in (scores[0], scores[-1])]
    kept = np.isfinite(llrs) & (high > -np.inf) & (low < np.inf)
    if not (ends and kept.any()):
        return math.nan
    x = np.column_stack([low, high])[kept].ravel().clip(min(ends), max(ends))
    if x[-1] == x[0]:
        return math.nan
    gap = np.repeat(llrs[kept], 2) - x
    left, right = np.abs(gap[:-1]), np.abs(gap[1:])
    height = (left + right) / 2
    crosses = np.sign(gap[:-1]) * np.sign(gap[1:]) < 0  # two triangles in place of a trapezium
    height[crosses] -= left[crosses] * (right[crosses] / (left + right)[crosses])
    return float(height @ (np.diff(x) / (x[-1] - x[0]))) / LN10
