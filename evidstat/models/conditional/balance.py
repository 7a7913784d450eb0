"""Cells, which are combinations of categories; and weights that balance the classes within conditions."""

import numpy as np
from scipy import sparse

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.models.conditional import design

_KNOTS = 12
_WEAK_PRECISION = 0.01


def complete_cells(covariates: Covariates, codes: IntArray, classes: int) -> FloatArray:
    """The cells that have trials of every class, (cells, categories)."""
    known = ~np.isnan(covariates.values).any(axis=1)
    seen = np.unique(np.column_stack([covariates.categories, codes])[known], axis=0)
    seen[:, -1] = 0  # the column stays, since there may be no categories
    cells, counts = np.unique(seen, axis=0, return_counts=True)
    return cells[counts == classes, :-1]


def cell_of(cells: FloatArray, covariates: Covariates) -> IntArray:
    """Each trial's position among the cells, or -1."""
    keys = np.zeros(len(cells) + len(covariates.values), dtype=np.int64)
    for levels in np.nan_to_num(np.vstack([cells, covariates.categories]) + 1).astype(np.int64).T:
        keys = np.unique(keys * (levels.max() + 1) + levels, return_inverse=True)[1]
    place = np.full(keys.max() + 1, -1)
    place[keys[: len(cells)]] = np.arange(len(cells))
    return np.where(np.isnan(covariates.values).any(axis=1), -1, place[keys[len(cells) :]])


def balanced_within_conditions(covariates: Covariates, codes: IntArray, classes: int) -> FloatArray:
    """Weights under which the conditions say nothing of the class. They are 0 outside complete cells.

    Along numbers they are the overlap weights of Li, Morgan and Zaslavsky (2018), from a regression
    of the class on the conditions. Each cell is then balanced exactly.
    """
    cells, found = complete_cells(covariates, codes, classes), np.zeros(len(codes))
    if not len(cells):
        return found
    cell = cell_of(cells, covariates)
    rows = np.flatnonzero(cell >= 0)
    cell, codes, numbers = cell[rows], codes[rows], covariates.numbers[rows]
    weights: FloatArray = np.ones(len(rows))
    if numbers.size:
        hats = design.hats(numbers, design.knots_of(numbers, _KNOTS))
        indicators = sparse.eye_array(len(cells), format="csr")[cell]
        terms = sparse.hstack([indicators, hats], format="csr")
        zero = np.zeros((classes - 1, terms.shape[1]))
        prior = np.full(terms.shape[1], _WEAK_PRECISION)
        shares = design.fitter(terms, codes, weights, zero)(prior, zero)
        inverses = np.exp(-design.log_probabilities(terms, shares))
        weights = inverses[np.arange(len(rows)), codes] / inverses.sum(axis=1)
    totals = np.bincount(cell * classes + codes, weights).reshape(-1, classes)
    found[rows] = weights / totals[cell, codes] / (1 / totals).mean(axis=1)[cell]
    return found
