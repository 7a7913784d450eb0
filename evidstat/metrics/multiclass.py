"""Costs for any number of classes."""

from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import (
    LN2,
    FloatArray,
    IntArray,
    chunks,
    class_counts,
    class_means,
    log_softmax,
)
from evidstat.core.logit import Derivatives, balancing_weights, fit_logit, newton
from evidstat.core.wild import fenced, fences
from evidstat.evidence import Evidence
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.labels import labelled_evidence
from evidstat.metrics.operating import OperatingPoint
from evidstat.metrics.weighted import evaluation_of

if TYPE_CHECKING:
    import pandas as pd


def multiclass_cllr(log_likelihoods: Evidence | ArrayLike, labels: ArrayLike) -> float:
    """The mean over classes of the mean ``-log₂ softmax(ln w)[true]``. ``log₂ N`` is no information.

    Parameters
    ----------
    log_likelihoods : Evidence or array-like, (trials, N)
        The evidence, or natural log-likelihoods.
    labels : array-like, (trials,)
        The class of each trial; for an array, the number of its column.

    Examples
    --------
    >>> multiclass_cllr(np.zeros((4, 4)), [0, 1, 2, 3])
    2.0
    """
    evidence, codes = labelled_evidence(log_likelihoods, labels)
    return balanced_mean(trial_losses(evidence, codes), codes)


def recalibrated_cllr(log_likelihoods: Evidence | ArrayLike, labels: ArrayLike) -> float:
    """Multiclass Cllr after the one scale and the class offsets that suit these very trials best.

    Parameters
    ----------
    log_likelihoods : Evidence or array-like, (trials, N)
        The evidence, or natural log-likelihoods.
    labels : array-like, (trials,)
        The class of each trial; for an array, the number of its column.
    """
    return best_affine_cost(*labelled_evidence(log_likelihoods, labels))


def pairwise_cllr(log_likelihoods: Evidence | ArrayLike, labels: ArrayLike) -> "pd.DataFrame":
    """Cllr, Cllr-min and EER for each pair of classes, on the trials of those two classes.

    Parameters
    ----------
    log_likelihoods : Evidence or array-like, (trials, N)
        The evidence, or natural log-likelihoods.
    labels : array-like, (trials,)
        The class of each trial; for an array, the number of its column.
    """
    import pandas as pd

    pairs = pair_evaluations(*labelled_evidence(log_likelihoods, labels))
    rows = [(*pair, e.cllr, e.cllr_min, e.eer) for pair, e in pairs.items()]
    return pd.DataFrame(rows, columns=["numerator", "denominator", "cllr", "cllr_min", "eer"])


def cavg(log_likelihoods: Evidence | ArrayLike, labels: ArrayLike, beta: float = 1.0) -> float:
    """The mean over classes T of ``Pmiss(T) + β/(N-1) Σ Pfa(T, other)``.

    T is detected when its likelihood is at least β times the mean likelihood of the others.

    Parameters
    ----------
    log_likelihoods : Evidence or array-like, (trials, N)
        The evidence, or natural log-likelihoods.
    labels : array-like, (trials,)
        The class of each trial; for an array, the number of its column.
    beta : float, default 1
        What a false alarm costs, in misses, once the prior is counted.
    """
    point = OperatingPoint(0.5, 1.0, beta)
    return average_cost(*labelled_evidence(log_likelihoods, labels), point)


def trial_losses(evidence: Evidence, codes: IntArray) -> FloatArray:
    """What each trial costs, in bits."""
    losses = np.empty(len(codes))
    for rows in chunks(len(codes), len(evidence.classes)):
        if len(evidence.classes) == 2:
            llr = evidence[rows].llr(*evidence.classes)
            losses[rows] = np.logaddexp(0, np.where(codes[rows], llr, -llr))
        else:
            log_p = log_softmax(evidence[rows].log_likelihoods)
            losses[rows] = -log_p[np.arange(len(log_p)), codes[rows]]
    return np.divide(losses, LN2, out=losses)


def balanced_mean(values: FloatArray, codes: IntArray, weights: FloatArray | None = None) -> float:
    """The mean over classes of each class's mean value. Any `weights` have a mean of 1 in each."""
    values = values if weights is None else values * weights
    return float(class_means(values[:, None], codes, int(codes.max()) + 1).mean())


def likeliest(evidence: Evidence) -> IntArray:
    """The code of each trial's likeliest class. The first class wins a tie."""
    if len(evidence.classes) == 2:
        return (evidence.llr(*evidence.classes) < 0).view(np.int8)
    parts = (evidence[rows] for rows in chunks(len(evidence), len(evidence.classes)))
    return np.concatenate([part.log_likelihoods.argmax(axis=1) for part in parts])


def confusion(evidence: Evidence, codes: IntArray, frequencies: IntArray | None = None) -> IntArray:
    """Counts by true class (rows) and likeliest class (columns)."""
    count, chosen = len(evidence.classes), likeliest(evidence)
    cells = np.zeros(count * count, dtype=np.int64)
    for rows in chunks(len(codes)):
        cell = codes[rows].astype(np.intp) * count + chosen[rows]
        cells += np.bincount(
            cell, None if frequencies is None else frequencies[rows], len(cells)
        ).astype(int)
    return cells.reshape(count, count)


def pair_evaluations(
    evidence: Evidence,
    codes: IntArray,
    target: str | None = None,
    weights: FloatArray | None = None,
) -> dict[tuple[str, str], Evaluation]:
    """The two-class measures of each pair of classes that has trials, the target's pairs first."""
    if len(evidence.classes) == 2 and class_counts(codes, 2).all():
        first, second = evidence.classes
        return {(first, second): evaluation_of(evidence.llr(first, second), codes == 0, weights)}
    logs = np.column_stack([evidence.log_ratios, np.zeros(len(codes))])
    groups = [np.flatnonzero(codes == code) for code in range(len(evidence.classes))]
    present = [code for code, rows in enumerate(groups) if len(rows)]
    found = {}
    for i, j in combinations(sorted(present, key=lambda code: evidence.classes[code] != target), 2):
        rows = np.concatenate([groups[i], groups[j]])
        pair_weights = None if weights is None else weights[rows]
        pair = evaluation_of(logs[rows, i] - logs[rows, j], codes[rows] == i, pair_weights)
        found[evidence.classes[i], evidence.classes[j]] = pair
    return found


def average_cost(
    evidence: Evidence, codes: IntArray, point: OperatingPoint, weights: FloatArray | None = None
) -> float:
    """Cavg at an operating point."""
    logs, count = evidence.log_likelihoods, len(evidence.classes)
    nothing = np.full((len(logs), 1), -np.inf)
    before = np.logaddexp.accumulate(np.hstack([nothing, logs[:, :-1]]), axis=1)
    after = np.logaddexp.accumulate(np.hstack([nothing, logs[:, :0:-1]]), axis=1)[:, ::-1]
    llrs = logs - (np.logaddexp(before, after) - np.log(count - 1))
    detected = (llrs >= point.threshold - 1e-12) * (1.0 if weights is None else weights[:, None])
    accepted = class_means(detected, codes, count)
    hits = np.trace(accepted)
    return float(count - hits + point.beta * (accepted.sum() - hits) / (count - 1)) / count


def best_affine_cost(
    evidence: Evidence, codes: IntArray, weights: FloatArray | None = None
) -> float:
    """`recalibrated_cllr` from class codes. With an infinite LLR it is NaN."""
    count = len(evidence.classes)
    if count == 2:
        llr = evidence.llr(*evidence.classes)
        if not np.isfinite(llr).all():
            return np.nan
        if weights is None:
            return fit_logit(fenced(llr[:, None], codes), codes, 2)[1] / LN2
    logs = evidence.log_likelihoods
    gaps = logs - logs.max(axis=1, keepdims=True)
    if gaps.min() < (floor := fences(gaps.min(axis=1, keepdims=True), codes)[0, 0]):
        logs = np.maximum(gaps, floor)
    logs = logs / max(np.abs(logs).mean(), 1e-300)
    shares = balancing_weights(codes, count) * (1 if weights is None else weights)
    return newton(partial(_affine_objective, logs, codes, shares), np.zeros(count))[1] / LN2


def _affine_objective(
    logs: FloatArray, codes: IntArray, weights: FloatArray, point: FloatArray
) -> Derivatives:
    """The balanced cross-entropy of ``point[0]·logs`` plus offsets, the first fixed at zero."""
    log_p = log_softmax(point[0] * logs + np.r_[0.0, point[1:]])
    p, true_class = np.exp(log_p), (np.arange(len(codes)), codes)
    spread = logs - (p * logs).sum(axis=1, keepdims=True)
    weighted = p * weights[:, None]
    gradient = weighted.sum(axis=0) - 1 / len(point)
    hessian = np.diag(weighted.sum(axis=0)) - weighted.T @ p
    gradient[0] = -weights @ spread[true_class]
    hessian[0] = hessian[:, 0] = (weighted * spread).sum(axis=0)
    hessian[0, 0] = (weighted * spread**2).sum()
    return float(-weights @ log_p[true_class]), gradient, hessian
