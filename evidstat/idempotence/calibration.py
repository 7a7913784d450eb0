"""Is the evidence calibrated? A score test that assumes nothing about its distribution."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import FloatArray, IntArray, chunks, class_counts, softmax
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.core.weighting import effective_counts
from evidstat.evidence import Evidence
from evidstat.idempotence.htest import HTest, quadratic_form, too_few_sources
from evidstat.metrics.labels import labelled_evidence
from evidstat.metrics.multiclass import balanced_mean, best_affine_cost, trial_losses

_LEAST_ERRORS = 10
_WILD_BITS = 1000
_MANY_ERRORS = 1000  # with this many errors, the sample covariance is reliable
_MOST_CLASSES_FOR_NULL = 30


@dataclass(frozen=True, repr=False)
class CalibrationTest(HTest):
    """The result of `calibration_test`. `.resid` is 1 less the true class's posterior.

    `plot` draws the evidence of the evidence, which lies on the diagonal when calibrated.
    """

    method = "Score test of calibration"
    alternative = "another scale, or other offsets, would fit better"
    reading = "The bits lost are what Cllr would gain from the best scale and offsets."

    recalibrated: float = math.nan  # the Cllr that they would leave

    def _residuals(self) -> FloatArray:
        return 1 - self.posterior()[np.arange(len(self.codes)), self.codes]

    def posterior(self) -> FloatArray:
        """Each trial's probabilities under equal priors, which the test shares with Cllr."""
        return softmax(self.evidence.log_likelihoods)


def calibration_test(
    evidence: Evidence | ArrayLike, labels: ArrayLike, sources: ArrayLike | None = None
) -> CalibrationTest:
    """Test that no other scale or class offsets would fit the labels better than the evidence does.

    With centred log-likelihoods c, ``p = softmax(c)`` and ``r = onehot - p``, each trial gives
    ``U = (Ψ r, rᵀc)``. Let Ū be the sum of the classes' mean U, so that they weigh equally, as in
    Cllr. The statistic is ``Ūᵀ S⁻¹ Ū`` on N degrees of freedom, where S is the covariance of Ū that
    calibration implies. With `sources`, S is cluster-robust.

    Parameters
    ----------
    evidence : Evidence or array-like, (trials, N)
        The evidence, or natural log-likelihoods.
    labels : array-like, (trials,)
        The class of each trial; for an array, the number of its column.
    sources : array-like, (trials,) or (trials, 2), optional
        Ids of speakers or items. Trials that share one are not taken as independent.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> llr = np.r_[rng.normal(2, 2, 500), rng.normal(-2, 2, 500)]
    >>> labels = np.repeat(["target", "nontarget"], 500)
    >>> calibration_test(Evidence.from_llr(llr), labels).pvalue > 0.05
    True
    >>> calibration_test(Evidence.from_llr(2 * llr), labels).pvalue > 0.05
    False
    """
    evidence, codes = labelled_evidence(evidence, labels)
    groups = None if sources is None else Sources.from_ids(sources, len(codes))
    return check_calibration(evidence, codes, groups)


def check_calibration(
    evidence: Evidence,
    codes: IntArray,
    sources: Sources | None,
    cllr: Callable[[], float] | None = None,
    weights: FloatArray | None = None,
) -> CalibrationTest:
    """`calibration_test` from class codes, and a way to get the Cllr if it is being worked out anyway.

    Any `weights` have a mean of 1 in each class.
    """
    count = len(evidence.classes)
    units = sources.effective(codes, weights) if sources else None
    test = CalibrationTest(evidence, codes, count, units)
    recalibrated = best_affine_cost(evidence, codes, weights)
    if math.isnan(recalibrated):
        return replace(test, reason="some of the evidence is infinite")
    score = None if recalibrated < 1e-6 else _score(evidence, codes, sources, weights)
    cost = cllr() if cllr else balanced_mean(trial_losses(evidence, codes), codes, weights)
    lost = max(cost - recalibrated, 0.0)
    test = replace(test, bits_lost=lost, recalibrated=min(recalibrated, cost))
    if score is None:
        return replace(test, reason="the classes are separated")
    if cost > _WILD_BITS:
        return replace(test, reason="a few wild LRs outweigh all the rest")
    total, covariance, errors = score
    test = replace(test, statistic=quadratic_form(total, covariance))
    if errors < _LEAST_ERRORS:
        return replace(test, reason="there are too few errors to judge by")
    reason = too_few_sources(test.sources, test.df)
    if not reason and math.isnan(test.statistic):
        reason = "the evidence takes too few distinct values"
    return replace(test, reason=reason)


def _score(
    evidence: Evidence, codes: IntArray, sources: Sources | None, weights: FloatArray | None
) -> tuple[FloatArray, FloatArray, float]:
    """The slope of Cllr in the offsets and the scale, its covariance, and a count of errors.

    The slope is the sum over the classes of their mean U, under equal priors as in Cllr. The first
    N-1 residuals stand in for ``Ψ r``: the statistic is the same in any coordinates. The count is
    that of the class with the fewest errors, seen or expected.
    """
    count = len(evidence.classes)
    counts, effective = class_counts(codes, count), effective_counts(codes, count, weights)
    sums, products, doubt = np.zeros((count, count)), np.zeros((count, count)), np.zeros(count)
    for terms, member, expected in _terms(evidence, codes, weights):
        sums += member @ terms.T
        products += terms @ terms.T
        doubt += expected
    means = sums / counts[:, None]
    covariance: FloatArray = products - sums.T @ means
    covariance[np.abs(covariance) < 1e-12 * np.abs(products)] = 0.0
    seen = np.r_[np.diag(sums)[:-1], -sums[-1, :-1].sum()]
    errors = float((effective * np.maximum(seen, doubt)).min())
    are_few = errors < _MANY_ERRORS and count <= _MOST_CLASSES_FOR_NULL
    if sources or are_few or weights is not None:
        each = np.ones(len(codes)) if weights is None else weights
        terms = np.concatenate([chunk.T for chunk, *_ in _terms(evidence, codes, weights)])
        terms -= means[codes] * each[:, None]
        for code, expected in enumerate(_null_covariances(evidence, counts, each)):
            terms[codes == code] = _rescaled(terms[codes == code], expected / effective[code])
        terms *= sources.leverage(codes)[:, None] if sources else 1
        covariance = covariance_of_sum(terms, sources)
    return sums.sum(axis=0), covariance, errors


def _terms(
    evidence: Evidence, codes: IntArray, trial_weights: FloatArray | None
) -> Iterator[tuple[FloatArray, FloatArray, FloatArray]]:
    """For each chunk of trials: U divided by its class's size, class indicators, and expected errors."""
    count = len(evidence.classes)
    sizes = class_counts(codes, count)
    for rows in chunks(len(codes), count):
        member = (codes[rows] == np.arange(count)[:, None]).astype(float)
        weights = (1 / sizes) @ member
        if trial_weights is not None:
            weights *= trial_weights[rows]
        if count == 2:
            llr = evidence[rows].llr(*evidence.classes)
            second = 1 / (1 + np.exp(np.minimum(llr, 700.0)))
            residual = (second - member[1]) * weights
            yield np.array([residual, residual * llr]), member, weights @ (second * (1 - second))
        else:
            logs = evidence[rows].log_likelihoods.T
            p = softmax(logs.T).T
            residuals = (member - p) * weights
            terms = np.vstack([residuals[:-1], (residuals * logs).sum(axis=0)])
            yield terms, member, (p * (1 - p)) @ weights


def _null_covariances(
    evidence: Evidence, counts: IntArray, each: FloatArray
) -> Iterator[FloatArray]:
    """The covariance of U in each class, if the evidence is calibrated.

    Every trial then tells of every class, in proportion to that class's posterior.
    """
    logs = evidence.log_likelihoods
    p, shares = softmax(logs), evidence.posterior(counts) * each[:, None]
    spread = logs - (p * logs).sum(axis=1, keepdims=True)
    for code, onehot in enumerate(np.eye(len(counts))):
        terms = np.column_stack([(onehot - p)[:, :-1], spread[:, code]])
        weights = shares[:, code] / max(shares[:, code].sum(), 1e-300)
        terms -= weights @ terms
        yield (terms.T * weights) @ terms


def _rescaled(terms: FloatArray, expected: FloatArray) -> FloatArray:
    """One class's centred terms, stretched to the covariance that calibration implies.

    A sample seldom shows the rare large errors, so its own covariance is often too small, and a 5%
    test rejects over 10%. How far its sources add to that covariance is much steadier, and is kept.
    """
    observed = terms.T @ terms
    if math.isnan(quadratic_form(np.ones(len(observed)), observed)):
        return terms
    root = np.linalg.cholesky(observed)
    inverse = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(inverse @ expected @ inverse.T)
    if values[0] < 1e-6:
        return terms
    return terms @ (root @ (vectors * np.sqrt(values)) @ vectors.T @ inverse).T
