"""Simulated two-class trials whose LLRs are calibrated, with and without shared sources."""

from functools import cache

import numpy as np
from scipy import integrate, optimize, stats


def independent(rng, classes=2, trials=300, divergence=2.0):
    """Log-likelihoods and class codes from normal classes with equal divergences."""
    codes = np.repeat(np.arange(classes), trials)
    means = np.sqrt(divergence) * np.eye(classes)
    return (means[codes] + rng.normal(size=(len(codes), classes))) @ means.T, codes


def two_sided(rng, sources, per_source=10, per_pair=None, share=0.3, divergence=2.0):
    """LLRs, codes and source pairs. Sources explain `share` of the variance of the LLRs.

    Each LLR is N(±divergence, 2·divergence) whatever the share, and so calibrated.
    """
    per_pair = per_pair or max(round(40 / sources), 1)
    a, b = (np.repeat(side, per_pair) for side in np.triu_indices(sources, 1))
    same = np.repeat(np.arange(sources), per_source)
    own, against = rng.normal(size=(2, sources))
    effect = np.r_[own[same], (against[a] + against[b]) / np.sqrt(2)]
    codes = np.repeat([0, 1], [len(same), len(a)])
    noise = np.sqrt(share) * effect + np.sqrt(1 - share) * rng.normal(size=len(codes))
    llr = divergence * (1 - 2 * codes) + np.sqrt(2 * divergence) * noise
    return llr, codes, np.column_stack([np.r_[same, a], np.r_[same, b]])


def unequal(rng, recordings, share=0.3, divergence=2.0):
    """As `two_sided`, with a target for each pair of a source's recordings."""
    targets = recordings * (recordings - 1) // 2
    return two_sided(rng, len(targets), targets, share=share, divergence=divergence)


def lognormal(rng, sources=60):
    return unequal(rng, np.maximum(rng.lognormal(1.3, 0.8, sources).round().astype(int), 2))


def dominant(rng, sources=60):
    """One source has 360 targets, and each other has 4."""
    return two_sided(rng, sources, np.r_[360, np.full(sources - 1, 4)])


def few_errors(rng, targets, nontargets, divergence):
    """Independent calibrated LLRs, and their codes."""
    codes = np.repeat([0, 1], [targets, nontargets])
    return rng.normal(divergence * (1 - 2 * codes), np.sqrt(2 * divergence)), codes


def divergence_for(cllr):
    return optimize.brentq(lambda divergence: true_cllr(divergence) - cllr, 0.5, 20)


@cache
def true_cllr(divergence=2.0):
    """The Cllr of calibrated normal LLRs, which is also their Cllr-min."""
    density = stats.norm(divergence, np.sqrt(2 * divergence)).pdf
    return integrate.quad(lambda s: density(s) * np.logaddexp(0, -s), -60, 60)[0] / np.log(2)


def true_eer(divergence=2.0):
    return stats.norm.cdf(-np.sqrt(divergence / 2))
