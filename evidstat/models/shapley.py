"""Shapley values of a function of several columns, with absent columns taken from background rows."""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray

# From rows, (rows, columns), to their values, (rows, outputs).
Function = Callable[[FloatArray], FloatArray]

MOST_EXACT_COLUMNS = 12
USUAL_ORDERS = 256
_BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Shapley:
    """Each column's share, (rows, columns, outputs). A row's shares sum to its value less the baseline."""

    values: FloatArray
    baseline: FloatArray  # the mean over the background
    errors: FloatArray | None  # the standard errors of the values, if they were sampled


def shapley(
    function: Function,
    x: FloatArray,
    background: FloatArray,
    orders: int | None,
    rng: np.random.Generator,
) -> Shapley:
    """Exact for a few columns, unless a number of `orders` of the columns is given to sample."""
    baseline = function(background).mean(axis=0)
    if orders is None and x.shape[1] <= MOST_EXACT_COLUMNS:
        return Shapley(_exact(function, x, background), baseline, None)
    values, errors = _sampled(function, x, background, orders or USUAL_ORDERS, rng)
    return Shapley(values, baseline, errors)


def _exact(function: Function, x: FloatArray, background: FloatArray) -> FloatArray:
    """A weighted sum over all subsets, in which those that lack a column count against it."""
    columns = x.shape[1]
    subsets = (np.arange(2**columns)[:, None] >> np.arange(columns) & 1).astype(bool)
    by_others = np.array([1 / (columns * comb(columns - 1, size)) for size in range(columns)])
    weights = np.where(subsets, 1, -1) * by_others[subsets.sum(axis=1, keepdims=True) - subsets]
    totals = (_weighted_sums(function, x, row, subsets, weights) for row in background)
    return sum(totals, np.zeros(1)) / len(background)


def _sampled(
    function: Function, x: FloatArray, background: FloatArray, orders: int, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Add the columns one by one in random orders, each also reversed (Štrumbelj and Kononenko 2010).

    Every background row starts equally many orders, so the values still add up exactly. Every row of
    `x` gets the same orders, so its values do not depend on the other rows.
    """
    columns, pairs = x.shape[1], max(-(-orders // (2 * len(background))), 2)
    steps, total, variance = np.arange(columns + 1)[:, None], np.zeros(1), np.zeros(1)
    for start in background:
        mean = squares = np.zeros(1)
        for count in range(1, pairs + 1):
            turn = rng.permutation(columns)
            turns = turn, columns - 1 - turn
            subsets = np.vstack([order < steps for order in turns])
            gains = [(order + 1 == steps) / 2 - (order == steps) / 2 for order in turns]
            weights = np.vstack(gains)
            gap = _weighted_sums(function, x, start, subsets, weights) - mean
            mean, squares = mean + gap / count, squares + gap**2 * (count - 1) / count
        total, variance = total + mean, variance + squares / (pairs * (pairs - 1))
    return total / len(background), np.sqrt(variance) / len(background)


def _weighted_sums(
    function: Function, x: FloatArray, absent: FloatArray, subsets: BoolArray, weights: FloatArray
) -> FloatArray:
    """For each row and column, the sum over the subsets of a weight times the function's value.

    That value is of the row's own columns within the subset, and those of `absent` outside it.
    """
    step, sums = max(_BATCH_ROWS // len(subsets), 1), []
    for first in range(0, len(x), step):
        mixed = np.where(subsets, x[first : first + step, None], absent)
        values = function(mixed.reshape(-1, x.shape[1])).reshape(len(mixed), len(subsets), -1)
        sums.append(weights.T @ values)
    return np.concatenate(sums)
