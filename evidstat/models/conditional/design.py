"""Side information as terms of a regression, and a weighted logistic regression on such terms."""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from evidstat.core.arrays import FloatArray, IntArray, log_softmax
from evidstat.core.logit import newton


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


def terms_of_cells(cells: FloatArray) -> sparse.csr_array:
    """For each combination of levels: a term that all share, its own, and one for each of its levels."""
    terms = [np.ones((len(cells), 1)), sparse.eye_array(len(cells))]
    for levels in cells.T if cells.shape[1] > 1 else ():
        known, codes = np.unique(levels, return_inverse=True)
        terms.append(sparse.eye_array(len(known), format="csr")[codes])
    return sparse.hstack(terms, format="csr")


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

    def objective(
        prior: sparse.csr_array, point: FloatArray
    ) -> tuple[float, FloatArray, sparse.csc_array]:
        log_p, gap = log_probabilities(design, point.reshape(centre.shape)), point - centre.ravel()
        p, blocks = np.exp(log_p), np.empty((count, count), dtype=object)
        for i, j in combinations_with_replacement(range(count), 2):
            curvature = shares * p[:, i] * ((i == j) - p[:, j])
            blocks[i, j] = blocks[j, i] = transposed @ (design * curvature[:, None]).tocsr()
        residuals = (p[:, :-1] - (codes[:, None] == np.arange(count))) * shares[:, None]
        pull = prior @ gap
        value = gap @ pull / 2 - shares @ log_p[np.arange(len(p)), codes]
        hessian = (sparse.block_array(blocks) + prior).tocsc()
        return float(value), (transposed @ residuals).T.ravel() + pull, hessian

    def fit(precisions: FloatArray, start: FloatArray) -> FloatArray:
        prior = sparse.kron(centring / total, sparse.diags_array(precisions), format="csr")
        mode = newton(partial(objective, prior), start.ravel(), solve=_sparse_step)[0]
        return mode.reshape(centre.shape)

    return fit


def _sparse_step(hessian: sparse.csc_array, gradient: FloatArray) -> FloatArray:
    """No trial is in two cells, so the work grows with the cells, and not with their cube.

    The Hessian is positive definite. So it needs no pivoting, which would fill it in.
    """
    return np.asarray(splu(hessian, diag_pivot_thresh=0).solve(gradient))
