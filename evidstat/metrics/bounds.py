"""How far LRs can be trusted: their empirical bounds, and their distance from PAV's."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import LN10, FloatArray, IntArray, class_counts
from evidstat.core.pair_bounds import closed, pair_matrix
from evidstat.core.sources import Sources
from evidstat.core.weighting import as_effective_trials
from evidstat.evidence import Evidence
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.labels import labelled_evidence
from evidstat.metrics.shared_sources import effective_sizes
from evidstat.metrics.weighted import evaluation_of

_BAGS = 100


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


def elub_matrix(evidence: Evidence | ArrayLike, labels: ArrayLike) -> FloatArray:
    """ELUB bounds for any number of classes, in natural logs, as `Evidence.bounded` takes them.

    ``B[i, j]`` is the upper bound on the LLR of class i to class j, from the trials of those two;
    the lower one is ``-B[j, i]``. It is then tightened to at most ``B[i, k] + B[k, j]`` for every
    class k. Give it evidence for trials that the model was not fitted to.

    Parameters
    ----------
    evidence : Evidence or array-like, (trials, N)
        The evidence, or its natural log-likelihoods.
    labels : array-like, (trials,)
        The true class of each trial.

    Returns
    -------
    ndarray, (N, N)
        In the order of the evidence's classes.

    Examples
    --------
    >>> labels = np.repeat([0, 1, 2], [9, 99, 99])
    >>> (elub_matrix(20 * np.eye(3)[labels], labels) / np.log(10)).round(2).tolist()
    [[0.0, 1.95, 1.95], [0.99, 0.0, 1.99], [0.99, 1.99, 0.0]]
    """
    return elub_matrix_log10(*labelled_evidence(evidence, labels)) * LN10


def dev_pav(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """devPAV (Vergeer et al. 2021): the mean gap in log10 between the LRs and their PAV values.

    It is NaN where undefined, as for separated classes, and infinite if an LR is certain and wrong.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.
    """
    return dev_pav_of(Evaluation(targets, nontargets))


def elub_of(evaluation: Evaluation, sizes: Sequence[float] = ()) -> tuple[float, float]:
    """`elub_log10` for sorted scores. Any `sizes` replace the classes' counts, at the same error rates."""
    targets, nontargets = evaluation.targets, evaluation.nontargets
    (n1, n2), (count1, count2) = sizes or evaluation.totals, evaluation.totals
    lowest = max(min(targets[0], nontargets[0]) / LN10, -math.log10(n1 + 1))
    highest = min(max(targets[-1], nontargets[-1]) / LN10, math.log10(n2 + 1))
    ends = math.floor(100 * min(lowest, 0) + 1e-9), math.ceil(100 * max(highest, 0) - 1e-9)
    bounds = []
    for direction, end in zip((-1, 1), ends, strict=True):
        grid = np.arange(direction, end + direction, direction) / 100
        lr, cut = 10**grid, grid * LN10 + 1e-12
        misses, rejections = evaluation.below(cut, "right")
        misses, alarms = misses * (n1 / count1), (count2 - rejections) * (n2 / count2)
        cost = (misses + 1) / (n1 + 1) + lr * (alarms + 1) / (n2 + 1)
        passed = np.argmax(np.r_[cost > np.minimum(1, lr), True])
        bounds.append(direction * int(passed) / 100)
    return bounds[0], bounds[1]


def bagged_elub_log10(llrs: FloatArray, codes: IntArray, sources: Sources | None) -> FloatArray:
    """`elub_matrix_log10` of two classes, as its mean over resamples of each class's LLRs (Breiman 1996).

    A bound is where a cost first crosses a line that it runs close to, so one trial can move it twofold.
    """
    sizes: Sequence[float] = ()
    if sources:
        effective = effective_sizes(
            np.column_stack([llrs, 0 * llrs]), codes, np.ones(len(codes)), sources
        )
        sizes = effective[0, 1], effective[1, 0]
    rng, classes = np.random.default_rng(0), [llrs[codes == code] for code in (0, 1)]
    resamples = (Evaluation(*(rng.choice(own, len(own)) for own in classes)) for _ in range(_BAGS))
    return pair_matrix(*np.mean([elub_of(each, sizes) for each in resamples], axis=0).round(2))


def elub_matrix_log10(
    evidence: Evidence,
    codes: IntArray,
    weights: FloatArray | None = None,
    sources: Sources | None = None,
    frequencies: IntArray | None = None,
) -> FloatArray:
    """`elub_matrix` in log10, for class codes. With `sources`, trials that share them count for less.

    If a class has no trials, no LR is supported.
    """
    count = len(evidence.classes)
    if not class_counts(codes, count).all():
        return np.zeros((count, count))
    logs = np.column_stack([evidence.log_ratios, np.zeros(len(codes))])
    worth = (
        np.ones(len(codes)) if weights is None else as_effective_trials(weights, codes, frequencies)
    )
    sizes: FloatArray = np.outer(np.bincount(codes, worth), np.ones(count))
    if sources:
        sizes = effective_sizes(logs, codes, worth, sources)
    if count == 2:
        evaluation = evaluation_of(logs[:, 0], codes == 0, weights)
        are_own = sources is None and frequencies is None
        return pair_matrix(*elub_of(evaluation, () if are_own else (sizes[0, 1], sizes[1, 0])))
    bounds = np.array([_upper_bounds(logs, codes, worth, sizes, code) for code in range(count)])
    return closed(bounds).round(2)


def _upper_bounds(
    logs: FloatArray, codes: IntArray, weights: FloatArray, effective: FloatArray, code: int
) -> FloatArray:
    """The upper bound of `elub_of`, for one class against each of the classes at once."""
    sizes = np.bincount(codes, weights)
    grid = np.arange(1, 100 * math.log10(sizes.max() + 1) + 2) / 100

    def at_most(llr: FloatArray, other: IntArray, worth: FloatArray) -> FloatArray:
        """For each other class, the trials at or below each point of the grid."""
        cells = other * (len(grid) + 1) + np.searchsorted(grid * LN10 + 1e-12, llr)
        counts = np.bincount(cells.ravel(), worth, len(sizes) * (len(grid) + 1)).astype(float)
        return counts.reshape(len(sizes), -1).cumsum(axis=1)[:, :-1]

    members = logs[codes == code]
    member_weights = weights[codes == code].repeat(len(sizes))
    misses = at_most(members[:, [code]] - members, np.arange(len(sizes)), member_weights)
    against = logs[:, code] - logs[np.arange(len(codes)), codes]
    alarms = sizes[:, None] - at_most(against, codes.astype(np.intp), weights)
    n1, n2 = effective[code, :, None], effective[:, code, None]
    misses, alarms = misses * (n1 / sizes[code]), alarms * (n2 / sizes[:, None])
    cost = (misses + 1) / (n1 + 1) + 10**grid * (alarms + 1) / (n2 + 1)
    return np.argmax(cost > 1, axis=1) / 100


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
