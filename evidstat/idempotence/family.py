"""The calibrated normal family: Proposition 1 of Noé et al. (2024).

If calibrated evidence is normal under one class, it is normal under all of them, with one
covariance Σ, and Σ fixes the means.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from evidstat.aitchison.bases import as_basis
from evidstat.core.arrays import FloatArray, IntArray, as_finite, chunks, class_counts, class_means
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence
from evidstat.metrics.labels import labelled_evidence

_ROUNDING = 1e-9


def calibrated_means(cov: ArrayLike, basis: ArrayLike | None = None) -> FloatArray:
    """Class means that make normal evidence with covariance `cov` calibrated, (N, N-1).

    Row i is ``Σ ψᵢ - ½ Ψ diag(Ψᵀ Σ Ψ)``, where ψᵢ is column i of the basis Ψ.

    Parameters
    ----------
    cov : array-like, (N-1, N-1)
        The covariance Σ of the evidence. It may be singular.
    basis : array-like, (N-1, N), optional
        An orthonormal basis, a row for each coordinate; by default `gram_schmidt_basis`.

    Examples
    --------
    >>> calibrated_means([[2.0]]).round(3).tolist()
    [[1.414], [-1.414]]
    """
    cov = as_covariance(cov)
    return means_from(cov, as_basis(basis, len(cov) + 1))


def means_from(cov: FloatArray, basis: FloatArray) -> FloatArray:
    """`calibrated_means` without checks. It is linear in `cov`, which may be a batch."""
    projected = cov @ basis
    centre = (basis * projected).sum(axis=-2) @ basis.T / 2
    return np.swapaxes(projected, -1, -2) - centre[..., None, :]


def poster_matrices(n: int) -> tuple[FloatArray, FloatArray]:
    """A and B of Noé et al. (2024), for `n` classes: the first mean is ``A⁻¹ B vec(Σ)``.

    With ``gᵢ = ψ₁ - ψᵢ₊₁`` in the default basis, row i of A is gᵢ and row i of B is ``½ gᵢ ⊗ gᵢ``.

    Parameters
    ----------
    n : int
        The number of classes.
    """
    basis = as_basis(None, n)
    a = (basis[:, :1] - basis[:, 1:]).T
    return a, (a[:, :, None] * a[:, None, :]).reshape(n - 1, -1) / 2


def divergences(cov: ArrayLike, basis: ArrayLike | None = None) -> FloatArray:
    """Kullback-Leibler divergences between the classes in nats, ``½ (ψᵢ-ψⱼ)ᵀ Σ (ψᵢ-ψⱼ)``, (N, N).

    Parameters
    ----------
    cov : array-like, (N-1, N-1)
        The covariance Σ of the evidence. It may be singular.
    basis : array-like, (N-1, N), optional
        An orthonormal basis, a row for each coordinate; by default `gram_schmidt_basis`.

    Examples
    --------
    >>> divergences([[2.0]]).round(3).tolist()
    [[0.0, 2.0], [2.0, 0.0]]
    """
    cov = as_covariance(cov)
    basis = as_basis(basis, len(cov) + 1)
    gram = basis.T @ cov @ basis
    return np.maximum(np.diag(gram) + np.diag(gram)[:, None] - (gram + gram.T), 0) / 2


def covariance_from_divergences(d: ArrayLike, basis: ArrayLike | None = None) -> FloatArray:
    """The covariance ``-Ψ D Ψᵀ`` whose classes have the divergences `d`, (N, N).

    Parameters
    ----------
    d : array-like, (N, N)
        Kullback-Leibler divergences in nats: symmetric, with zeros on the diagonal.
    basis : array-like, (N-1, N), optional
        An orthonormal basis, a row for each coordinate; by default `gram_schmidt_basis`.
    """
    d = _symmetric(d, "The divergences")
    if len(d) < 2 or np.abs(np.diag(d)).max() > _ROUNDING * np.abs(d).max():
        raise InputError("The divergences need two classes or more, and zeros on the diagonal.")
    basis = as_basis(basis, len(d))
    cov = -basis @ d @ basis.T
    if not _is_semidefinite(cov):
        raise InputError(
            "No covariance gives these divergences: their square roots must be the distances "
            "between points in a Euclidean space. Look for one that is negative, or too large "
            "beside the others."
        )
    return (cov + cov.T) / 2


class CalibratedNormal:
    """The distribution of calibrated normal evidence under each class.

    `cov` may be singular, as it is when there are fewer scores than classes less one. The evidence
    then lies in a plane of dimension `rank`, and densities are taken within that plane.

    Parameters
    ----------
    cov : array-like, (N-1, N-1)
        The covariance Σ of the evidence. It may be singular.
    basis : array-like, (N-1, N), optional
        An orthonormal basis, a row for each coordinate; by default `gram_schmidt_basis`.

    Examples
    --------
    >>> family = CalibratedNormal([[2.0, 0.5], [0.5, 1.0]])
    >>> l = [0.3, -1.2]
    >>> Evidence.from_log_likelihoods(family.log_density(l)).coordinates.round(6).tolist()
    [0.3, -1.2]
    """

    def __init__(self, cov: ArrayLike, basis: ArrayLike | None = None) -> None:
        self.cov = as_covariance(cov)
        self.basis = as_basis(basis, len(self.cov) + 1)
        self.means = means_from(self.cov, self.basis)
        self.divergences = divergences(self.cov, self.basis)
        variances, axes = np.linalg.eigh(self.cov)
        kept = variances > 1e-13 * variances[-1]
        self.rank = int(kept.sum())
        self._axes, self._deviations = axes[:, kept], np.sqrt(variances[kept])

    @classmethod
    def fit(cls, evidence: Evidence, labels: ArrayLike) -> Self:
        """The member of the family that makes the labelled evidence most likely.

        Parameters
        ----------
        evidence : Evidence
            A row for each trial.
        labels : array-like, (trials,)
            The class of each trial.
        """
        evidence, codes = labelled_evidence(evidence, labels)
        as_finite(evidence.coordinates, "Evidence for a normal fit")
        counts, means, scatter = class_moments(evidence, codes)
        if not is_regular(scatter):
            raise InputError(
                "The evidence does not vary in every direction within the classes, so no normal "
                "density fits it. It needs more trials, or at least as many scores as classes "
                "less one."
            )
        return cls(likeliest_covariance(counts, means, scatter, evidence.basis), evidence.basis)

    def log_density(self, evidence: Evidence | ArrayLike) -> FloatArray:
        """The log-density of evidence, or of its coordinates, under each class, (..., N).

        Parameters
        ----------
        evidence : Evidence or array-like, (..., N-1)
            The evidence, or its coordinates in `basis`.
        """
        if isinstance(evidence, Evidence):
            evidence = evidence.in_basis(self.basis).coordinates
        points = as_finite(evidence, "Coordinates")
        if points.shape[-1:] != (len(self.cov),):
            raise InputError(f"Expected {len(self.cov)} coordinates; found shape {points.shape}.")
        whiten = self._axes / self._deviations
        white = (points - self.means.mean(axis=0)) @ whiten
        centres = (self.means - self.means.mean(axis=0)) @ whiten
        squares = (white**2).sum(axis=-1, keepdims=True) - 2 * white @ centres.T
        constant = self.rank * np.log(2 * np.pi) / 2 + np.log(self._deviations).sum()
        return -(squares + (centres**2).sum(axis=1)) / 2 - constant

    def sample(
        self, n: int, class_index: int, random_state: int | np.random.Generator | None = None
    ) -> Evidence:
        """`n` draws of the evidence under one class.

        Parameters
        ----------
        n : int
            The number of draws.
        class_index : int
            The class, counted from 0.
        random_state : int or Generator, optional
            The seed.
        """
        if n < 0 or class_index not in range(len(self.means)):
            raise InputError(
                f"Ask for a count of at least 0 and a class from 0 to {len(self.cov)}; found "
                f"{n} and {class_index!r}."
            )
        noise = np.random.default_rng(random_state).standard_normal((n, self.rank))
        draws = self.means[class_index] + (noise * self._deviations) @ self._axes.T
        return Evidence(draws, basis=self.basis)

    def __repr__(self) -> str:
        return f"CalibratedNormal({self.cov.round(4).tolist()})"


def as_covariance(cov: ArrayLike) -> FloatArray:
    """A checked covariance matrix, which may be singular."""
    cov = _symmetric(cov, "A covariance")
    if not _is_semidefinite(cov):
        raise InputError(
            "A covariance must be positive semi-definite; it has a negative eigenvalue."
        )
    return cov


def class_moments(evidence: Evidence, codes: IntArray) -> tuple[IntArray, FloatArray, FloatArray]:
    """Class counts, class means and the maximum-likelihood pooled covariance of coordinates."""
    classes = len(evidence.classes)
    means = class_means(evidence.log_ratios, codes, classes)
    scatter = np.zeros((classes - 1, classes - 1))
    for rows in chunks(len(codes), classes):
        deviations = evidence.log_ratios[rows] - means.take(codes[rows], axis=0)
        scatter += deviations.T @ deviations
    to_basis = evidence.basis[:, :-1]
    scatter = to_basis @ scatter @ to_basis.T / len(codes)
    return class_counts(codes, classes), means @ to_basis.T, scatter


def is_regular(cov: FloatArray) -> bool:
    """Whether a covariance is far enough from singular to be inverted."""
    values = np.linalg.eigvalsh(cov) if np.isfinite(cov).all() else np.zeros(1)
    return bool(values[0] > max(1e-10 * values[-1], 1e-24))


def deviance(
    cov: FloatArray, counts: IntArray, means: FloatArray, scatter: FloatArray, basis: FloatArray
) -> tuple[float, FloatArray]:
    """-2 × the mean log-likelihood of the family, up to a constant, and its gradient in `cov`."""
    precision = np.linalg.inv(cov)
    gaps = means - means_from(cov, basis)
    weighted = gaps * (counts / counts.sum())[:, None]
    total = scatter + weighted.T @ gaps
    pull = precision @ weighted.T
    through_means = pull @ basis.T - (basis * (basis.T @ pull.sum(axis=1))) @ basis.T / 2
    gradient = precision - precision @ total @ precision - through_means - through_means.T
    return float(np.linalg.slogdet(cov)[1] + (precision * total).sum()), gradient


def likeliest_covariance(
    counts: IntArray, means: FloatArray, scatter: FloatArray, basis: FloatArray
) -> FloatArray:
    """Minimise `deviance` over log-Cholesky factors, taken relative to the pooled covariance."""
    from scipy.optimize import minimize

    root = np.linalg.cholesky(scatter)
    lower, diagonal = np.tril_indices(len(root)), np.diag_indices(len(root))

    def factor(parameters: FloatArray) -> FloatArray:
        relative = np.zeros_like(root)
        relative[lower] = parameters
        relative[diagonal] = np.exp(relative[diagonal])
        return relative

    def objective(parameters: FloatArray) -> tuple[float, FloatArray]:
        relative = factor(parameters)
        full = root @ relative
        value, gradient = deviance(full @ full.T, counts, means, scatter, basis)
        gradient = 2 * root.T @ gradient @ full
        gradient[diagonal] *= relative[diagonal]
        return value, gradient[lower]

    bounds = [(-12, 12) if i == j else (None, None) for i, j in zip(*lower, strict=True)]
    options = {"ftol": 1e-15, "gtol": 1e-9, "maxiter": 2000}
    start = np.zeros(len(bounds))
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    full = root @ factor(found.x)
    return full @ full.T


def _symmetric(matrix: ArrayLike, what: str) -> FloatArray:
    matrix = as_finite(matrix, what)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(f"{what} must be a square matrix; found shape {matrix.shape}.")
    if np.abs(matrix - matrix.T).max() > _ROUNDING * np.abs(matrix).max():
        raise InputError(f"{what} must be symmetric.")
    return (matrix + matrix.T) / 2


def _is_semidefinite(matrix: FloatArray) -> bool:
    values = np.linalg.eigvalsh(matrix)
    return bool(values[0] >= -_ROUNDING * np.abs(values).max())
