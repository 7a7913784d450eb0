"""Types of source, each with its own mean, spread and noise, fitted by expectation-maximisation.

The work is done in the basis of `Moments`, so the fit does not depend on the features' units.
"""

import warnings
from dataclasses import replace

import numpy as np
from scipy.cluster.vq import kmeans2

from evidstat.core.arrays import FloatArray, IntArray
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
        fits += _fit_types(white, moments.between, np.minimum(_TYPES_BY_FIT, most), rng)
    pooled = Population.pooled(fits)
    whiten = moments.whiten @ pooled.whiten
    return replace(pooled, whiten=whiten, centres=pooled.centres + (moments.mean @ whiten)[:, None])


def _normal_with_noise_scales(sources: Items, between: FloatArray) -> Population:
    features, scales = len(between), len(_NOISE_SCALES)
    one_fit = np.ones(1, dtype=np.intp)
    population = Population(
        np.eye(features)[None],
        between[None],
        np.zeros((1, 1, features)),
        _NOISE_SCALES,
        np.full((1, scales), -np.log(scales)),
    )
    for _ in range(_ROUNDS):
        belongs = _posterior(population, sources, one_fit)
        population = replace(population, log_shares=_log_shares(belongs, one_fit))
    return population


def _fit_types(
    sources: Items, between: FloatArray, types: IntArray, rng: np.random.Generator
) -> list[Population]:
    """A fit for each number of `types`. They are made in one array, one after the other, for speed."""
    belongs: FloatArray = np.zeros((types.sum(), len(sources), len(_NOISE_SCALES)))
    firsts = types.cumsum() - types
    for first, count in zip(firsts, types, strict=True):
        with warnings.catch_warnings(action="ignore"):  # kmeans2 warns of empty clusters
            start = kmeans2(sources.means, count, minit="++", seed=rng)[1]
        belongs[first + start, np.arange(len(sources)), _NOISE_SCALES.searchsorted(1.0)] = 1
    every = _maximised(sources, between, belongs, types)
    for _ in range(_ROUNDS - 1):
        every = _maximised(sources, between, _posterior(every, sources, types), types)
    return [
        Population(
            every.whiten[own],
            every.between[own],
            every.centres[own],
            _NOISE_SCALES,
            every.log_shares[own],
        )
        for own in map(slice, firsts, types.cumsum())
    ]


def _by_fit(values: FloatArray, types: IntArray, reduce: np.ufunc = np.add) -> FloatArray:
    """For each type, the sum or the like of the values of all the types of its fit."""
    return reduce.reduceat(values, types.cumsum() - types).repeat(types, axis=0)


def _posterior(population: Population, sources: Items, types: IntArray) -> FloatArray:
    """How far each source belongs to each type and noise scale, (K, sources, S)."""
    joint = population.log_joint(sources)
    joint -= _by_fit(joint, types, np.maximum).max(axis=2, keepdims=True)
    np.exp(np.maximum(joint, -60, out=joint), out=joint)  # an underflow is very slow
    return joint / _by_fit(joint @ np.ones(joint.shape[2]), types)[:, :, None]


def _maximised(
    sources: Items, between: FloatArray, belongs: FloatArray, types: IntArray
) -> Population:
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
    total = _by_fit(scatters, types)
    dof = sources.degrees_of_freedom
    common = (total + np.linalg.trace(total)[:, None, None] / dof * np.eye(features)) / (
        dof + features
    )
    type_dof = weights @ (sources.sizes - 1) + features
    noises = (scatters + features * common) / type_dof[:, None, None]

    whiten, spread = diagonalised(np.linalg.inv(np.linalg.cholesky(noises)).mT, spreads)
    centres = centres[:, None] @ whiten
    return Population(whiten, spread, centres, _NOISE_SCALES, _log_shares(belongs, types))


def _log_shares(belongs: FloatArray, types: IntArray) -> FloatArray:
    """The weight of each type times that of each noise scale, none of them zero."""
    counts = belongs.sum(axis=1)
    shares = (counts.sum(axis=1, keepdims=True) + 0.01) * (_by_fit(counts, types) + 0.5)
    return np.log(shares / _by_fit(shares.sum(axis=1, keepdims=True), types))
