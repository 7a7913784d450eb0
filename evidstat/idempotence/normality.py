"""Do the class means of the evidence match its covariance, as those of calibrated normal evidence do?"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import LN2, FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.evidence import Evidence
from evidstat.idempotence.family import (
    CalibratedNormal,
    class_moments,
    deviance,
    is_regular,
    likeliest_covariance,
    means_from,
)
from evidstat.idempotence.htest import HTest, quadratic_form, too_few_sources
from evidstat.metrics.labels import labelled_evidence

_TRIALS_PER_CLASS = 5
_MOST_CLASSES = 100
_MOST_TERMS = 50_000_000


class BoxM(NamedTuple):
    """Box's test that the classes share one covariance, in its chi-squared form."""

    statistic: float
    df: int
    pvalue: float


@dataclass(frozen=True, repr=False)
class GaussianTest(HTest):
    """The result of `gaussian_test`.

    `family` is the fitted `CalibratedNormal`, if there is one, and `box_m` is Box's M. `.resid` is
    each trial's Mahalanobis distance from its class's calibrated mean. `plot` draws normal Q-Q plots.
    """

    method = "Test that the class means match the covariance"
    alternative = "the class means are not those that the covariance implies"
    reading = (
        "Evidence that is calibrated and normal has means that follow from its covariance. Passing "
        "does not show that it is normal, and failing is not miscalibration. The bits lost are "
        "log-density a trial, against free means, and are no part of Cllr."
    )

    family: CalibratedNormal | None = field(default=None, compare=False)

    @cached_property
    def box_m(self) -> BoxM:
        """It assumes independent trials, so it has no p-value where trials share sources."""
        from scipy.special import chdtrc

        count = len(self.evidence.classes)
        df, counts = count * (count - 1) ** 2 // 2, np.bincount(self.codes)
        if self.family is None or counts.min() <= count:
            return BoxM(math.nan, df, math.nan)
        white = self.standardized()
        covariances = [np.atleast_2d(np.cov(white[self.codes == c].T)) for c in range(count)]
        if not all(map(is_regular, covariances)):
            return BoxM(math.nan, df, math.nan)
        freedom, size = counts - 1, count - 1
        pooled = np.average(covariances, axis=0, weights=freedom)
        m = freedom @ (np.linalg.slogdet(pooled)[1] - np.linalg.slogdet(covariances)[1])
        smallness = (1 / freedom).sum() - 1 / freedom.sum()
        statistic = float(m * (1 - smallness * (2 * size**2 + 3 * size - 1) / (6 * count * size)))
        trusted = self.sources is None and len(self.codes) >= _TRIALS_PER_CLASS * count**2
        return BoxM(statistic, df, float(chdtrc(df, statistic)) if trusted else math.nan)

    def standardized(self) -> FloatArray:
        """The evidence less its calibrated mean, whitened. In the family it is N(0, I)."""
        if self.family is None:
            raise InputError(f"No normal family fits this evidence: {self.reason}.")
        gaps = self.evidence.coordinates - self.family.means[self.codes]
        return np.linalg.solve(np.linalg.cholesky(self.family.cov), gaps.T).T

    def _residuals(self) -> FloatArray:
        if self.family is None:
            return np.full(len(self.codes), np.nan)
        return np.linalg.norm(self.standardized(), axis=1)


def gaussian_test(
    evidence: Evidence | ArrayLike, labels: ArrayLike, sources: ArrayLike | None = None
) -> GaussianTest:
    """Test the family of Proposition 1 against free class means with a shared covariance.

    It is a likelihood-ratio test on N(N-1) degrees of freedom. With `sources`, it is the
    cluster-robust Wald test of the same constraints.

    Parameters
    ----------
    evidence : Evidence or array-like, (trials, N)
        The evidence, or natural log-likelihoods.
    labels : array-like, (trials,)
        The class of each trial; for an array, the number of its column.
    sources : array-like, (trials,) or (trials, 2), optional
        Ids of speakers or items. Trials that share one are not taken as independent.
    """
    evidence, codes = labelled_evidence(evidence, labels)
    groups = None if sources is None else Sources.from_ids(sources, len(codes))
    return check_normality(evidence, codes, groups)


def check_normality(evidence: Evidence, codes: IntArray, sources: Sources | None) -> GaussianTest:
    """`gaussian_test` from class codes."""
    count, basis = len(evidence.classes), evidence.basis
    df = count * (count - 1)
    test = GaussianTest(evidence, codes, df, sources.effective(codes) if sources else None)
    if count > _MOST_CLASSES:
        return replace(test, reason=f"the family is not fitted past {_MOST_CLASSES} classes")
    with np.errstate(all="ignore"):
        counts, means, scatter = class_moments(evidence, codes)
    if not np.isfinite(scatter).all():
        return replace(test, reason="some of the evidence is infinite")
    if not is_regular(scatter):
        return replace(test, reason="the evidence does not vary in every direction")
    cov = likeliest_covariance(counts, means, scatter, basis)
    free = np.linalg.slogdet(scatter)[1] + len(scatter)
    gap = max(deviance(cov, counts, means, scatter, basis)[0] - free, 0.0)
    test = replace(
        test,
        statistic=len(codes) * gap,
        bits_lost=gap / (2 * LN2),
        family=CalibratedNormal(cov, basis) if is_regular(cov) else None,
        reason=too_few_sources(test.sources, df),
    )
    if counts.min() < _TRIALS_PER_CLASS * count:
        return replace(test, reason=f"it needs {_TRIALS_PER_CLASS * count} trials in every class")
    if sources is None or test.reason:
        return test
    if len(codes) * df > _MOST_TERMS:
        return replace(test, reason="there are too many trials and classes for the robust form")
    statistic = _wald(evidence, codes, sources, counts, means, scatter)
    reason = "the evidence takes too few distinct values" if math.isnan(statistic) else None
    return replace(test, statistic=statistic, reason=reason)


def _wald(
    evidence: Evidence,
    codes: IntArray,
    sources: Sources,
    counts: IntArray,
    means: FloatArray,
    scatter: FloatArray,
) -> float:
    """The gap between the class means and those of the pooled covariance, by its influence terms."""
    gaps: Any = evidence.coordinates - means[codes]
    terms = -means_from(gaps[:, :, None] * gaps[:, None, :] - scatter, evidence.basis) / len(codes)
    terms[np.arange(len(codes)), codes] += gaps / counts[codes, None]
    difference = (means - means_from(scatter, evidence.basis)).ravel()
    terms = terms.reshape(len(codes), -1) * sources.leverage(codes)[:, None]
    return quadratic_form(difference, covariance_of_sum(terms, sources))
