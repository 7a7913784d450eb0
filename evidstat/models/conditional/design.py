"""Side information as terms of a regression, and a weighted logistic regression on such terms."""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from evidstat.core.arrays import FloatArray, IntArray, log_softmax
from evidstat.core.logit import Derivatives, newton


def knots_of(numbers: FloatArray, count: int) -> FloatArray:
    """So many quantiles of each column, (columns, count)."""
    return np.quantile(numbers, np.linspace(0.02, 0.98, count), axis=0).T


def hats(numbers: FloatArray, knots: FloatArray) -> FloatArray:
    """A term for each knot. Together they make any line that bends at the knots and is flat beyond."""
    terms = [
        np.interp(column, points, peak)
        for column, points in zip(numbers.T, knots, strict=True)
        for peak in np.eye(len(points))
    ]
    return np.reshape(terms, (knots.size, len(numbers))).T


def terms_of_cells(cells: FloatArray) -> FloatArray:
    """For each combination of levels: a term that all share, its own, and one for each of its levels."""
    terms = [np.ones((len(cells), 1)), np.eye(len(cells))]
    if cells.shape[1] > 1:
        terms += [levels[:, None] == np.unique(levels) for levels in cells.T]
    return np.hstack(terms)


def products(terms: sparse.csr_array, z: FloatArray) -> sparse.csr_array:
    """Every term times each score, and then every term alone."""
    return sparse.hstack([*(terms * column[:, None] for column in z.T), terms], format="csr")


def log_probabilities(design: sparse.csr_array, weights: FloatArray) -> FloatArray:
    """`weights` give the log odds of each class against the last, (N-1, columns)."""
    return log_softmax(np.column_stack([design @ weights.T, np.zeros(design.shape[0])]))


def fitter(
    design: sparse.csr_array, codes: IntArray, row_weights: FloatArray, centre: FloatArray
) -> Callable[[FloatArray, FloatArray], FloatArray]:
    """A function from the weights' prior precisions about `centre`, and a start, to their mode."""
    count, total = len(centre), row_weights.sum()
    transposed, shares = design.T.tocsr(), row_weights / total
    centring = 2 * (np.eye(count) - 1 / (count + 1))  # so that no class is special

    def objective(prior: FloatArray, point: FloatArray) -> Derivatives:
        log_p, gap = log_probabilities(design, point.reshape(centre.shape)), point - centre.ravel()
        p, hessian = np.exp(log_p), prior.copy()
        blocks = hessian.reshape(*centre.shape, *centre.shape)
        for i, j in combinations_with_replacement(range(count), 2):
            curvature = shares * p[:, i] * ((i == j) - p[:, j])
            blocks[i, :, j] += (transposed @ (design * curvature[:, None]).tocsr()).toarray()
            blocks[j, :, i] = blocks[i, :, j].T
        residuals = (p[:, :-1] - (codes[:, None] == np.arange(count))) * shares[:, None]
        value = gap @ prior @ gap / 2 - shares @ log_p[np.arange(len(p)), codes]
        return float(value), (transposed @ residuals).T.ravel() + prior @ gap, hessian

    def fit(precisions: FloatArray, start: FloatArray) -> FloatArray:
        prior = np.kron(centring, np.diag(precisions)) / total
        return newton(partial(objective, prior), start.ravel())[0].reshape(centre.shape)

    return fit
