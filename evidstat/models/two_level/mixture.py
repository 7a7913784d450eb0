"""Types of source, each with its own mean, spread and noise, fitted by expectation-maximisation.

The work is done in the basis of `Moments`, so the fit does not depend on the features' units.
"""

import warnings
from dataclasses import replace

import numpy as np
from scipy.cluster.vq import kmeans2

from evidstat.core.arrays import FloatArray, softmax
from evidstat.core.items import Items
from evidstat.models.two_level.moments import Moments, squared_bandwidth
from evidstat.models.two_level.population import Population, diagonalised

_NOISE_SCALES = 2.0 ** np.arange(-3, 5)
_TYPES_BY_FIT = (4, 4, 8, 8)
_ROUNDS = 15


def fit_mixture(sources: Items, moments: Moments, rng: np.random.Generator) -> Population:
    """Several fits from different starts, pooled with the normal model.

    A fit has no more types than leave each, on average, one source for every two features.
    """
    features = len(moments.between)
    white = sources.with_rows((sources.rows - moments.mean) @ moments.whiten)
    white = white[np.argsort((white.means**2).sum(axis=1))]  # whatever the order of rows and ids
    distinct = len(np.unique(white.means.round(6), axis=0))
    most = min(distinct, 2 * distinct // features)
    fits = [_normal_with_noise_scales(white, moments.between)]
    if most > 1:
        for types in _TYPES_BY_FIT:
            fits.append(_fit_types(white, moments.between, min(types, most), rng))
    pooled = Population.pooled(fits)
    whiten = moments.whiten @ pooled.whiten
    return replace(pooled, whiten=whiten, centres=pooled.centres + (moments.mean @ whiten)[:, None])


def _normal_with_noise_scales(sources: Items, between: FloatArray) -> Population:
    features, scales = len(between), len(_NOISE_SCALES)
    population = Population(
        np.eye(features)[None],
        between[None],
        np.zeros((1, 1, features)),
        _NOISE_SCALES,
        np.full((1, scales), -np.log(scales)),
    )
    for _ in range(_ROUNDS):
        population = replace(population, log_shares=_log_shares(_posterior(population, sources)))
    return population


def _fit_types(
    sources: Items, between: FloatArray, types: int, rng: np.random.Generator
) -> Population:
    with warnings.catch_warnings(action="ignore"):  # kmeans2 warns of empty clusters
        start = kmeans2(sources.means, types, minit="++", seed=rng)[1]
    belongs: FloatArray = np.zeros((types, len(sources), len(_NOISE_SCALES)))
    belongs[start, np.arange(len(sources)), _NOISE_SCALES.searchsorted(1.0)] = 1
    for _ in range(_ROUNDS):
        population = _maximised(sources, between, belongs)
        belongs = _posterior(population, sources)
    return population


def _posterior(population: Population, sources: Items) -> FloatArray:
    """How far each source belongs to each type and noise scale, (K, sources, S)."""
    joint = population.log_joint(sources).swapaxes(0, 1)
    return softmax(joint.reshape(len(sources), -1)).reshape(joint.shape).swapaxes(0, 1)


def _maximised(sources: Items, between: FloatArray, belongs: FloatArray) -> Population:
    """The types that suit these memberships. Each is shrunk, so that one source can make a type."""
    features, weights = len(between), belongs.sum(axis=2)
    sizes = weights.sum(axis=1)
    centres = weights @ sources.means / np.maximum(sizes, 1e-9)[:, None]

    # Shrink B_k by adding one source that has the spread of the kernel model's kernel.
    gaps = sources.means - centres[:, None]
    kernel = squared_bandwidth(sources) * np.diag(between)
    spreads = ((gaps * weights[:, :, None]).mT @ gaps + kernel) / (sizes[:, None, None] + 1)

    # Shrink W_k by adding p rows that have the pooled noise of all types, itself shrunk likewise.
    precisions = (belongs @ (1 / _NOISE_SCALES))[:, sources.item]
    scatters = np.array([(sources.residuals.T * row) @ sources.residuals for row in precisions])
    total, dof = scatters.sum(axis=0), sources.degrees_of_freedom
    common = (total + np.trace(total) / dof * np.eye(features)) / (dof + features)
    type_dof = weights @ (sources.sizes - 1) + features
    noises = (scatters + features * common) / type_dof[:, None, None]

    whiten, spread = diagonalised(np.linalg.inv(np.linalg.cholesky(noises)).mT, spreads)
    centres = centres[:, None] @ whiten
    return Population(whiten, spread, centres, _NOISE_SCALES, _log_shares(belongs))


def _log_shares(belongs: FloatArray) -> FloatArray:
    """The weight of each type times that of each noise scale, none of them zero."""
    shares = np.outer(belongs.sum(axis=(1, 2)) + 0.01, belongs.sum(axis=(0, 1)) + 0.5)
    return np.log(shares / shares.sum())
