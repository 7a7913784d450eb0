"""Trials that occur twice, in one file or in two, beyond what chance ties explain."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.sources import Sources

_MOST_ROWS = 100_000
_MOST_COLUMNS = 8
_LEVEL = 1e-4


def repeated_share(scores: FloatArray, codes: IntArray, sources: Sources | None) -> float:
    """The share of trials that repeat an earlier one's scores, class and sources, or 0 if by chance.

    Trials that tie by chance agree in class and sources no more often than neighbours in the order
    of the scores do. Where that cannot tell, one factor in every count of ties can.
    """
    from scipy.special import bdtr

    rows = _window(scores[:, 0])
    rows = rows[np.lexsort(scores[rows].T[::-1])]
    scores, kind = scores[rows], codes[rows].astype(np.int64)
    if sources:
        low, high = np.sort([sources.a[rows], sources.b[rows]], axis=0)
        kind = (kind * sources.count + low) * sources.count + high
    is_first = np.r_[True, (scores[1:] != scores[:-1]).any(axis=1)]
    starts = np.flatnonzero(is_first)
    sizes = np.diff(starts, append=len(rows))
    alike = np.minimum.reduceat(kind, starts) == np.maximum.reduceat(kind, starts)
    like_next = kind[starts] == np.roll(kind[starts], -1)
    more, fewer = (
        int((agree & (alike != like_next))[sizes > 1].sum()) for agree in (alike, like_next)
    )
    kinds = np.unique(kind, return_inverse=True)[1]
    copies = np.unique(np.cumsum(is_first) * len(rows) + kinds, return_counts=True)[1]
    multiplied = len(copies) >= 10 and np.gcd.reduce(copies) > 1
    beyond_chance = multiplied or (more > 0 and bdtr(fewer, more + fewer, 0.5) < _LEVEL)
    return 1 - len(copies) / len(rows) if beyond_chance else 0.0


def shared_trials(
    train: FloatArray, train_codes: IntArray, test: FloatArray, test_codes: IntArray
) -> int:
    """How many test trials have the scores and class of a training trial, or 0 if by chance.

    Both are first rounded as the coarser file is. Chance is how often a training trial ties with
    another of its own file.
    """
    import pandas as pd

    finest = np.argsort([-len(np.unique(column[:1000])) for column in train.T])[:_MOST_COLUMNS]
    columns = {k: _rounded_alike(train[:, k], test[:, k]) for k in finest.tolist()}
    keys = pd.util.hash_pandas_object(pd.DataFrame(columns), index=False).to_numpy()
    found, expected, variance = 0, 0.0, 0.0
    for code in np.unique(test_codes):
        fitted = keys[: len(train)][train_codes == code]
        new = keys[len(train) :][test_codes == code]
        counts = np.unique(fitted, return_counts=True)[1]
        chance = (counts[counts > 1].sum() + 0.5) / (len(fitted) + 1)
        found += int(np.isin(new, fitted).sum())
        expected += len(new) * chance
        spread = len(new) * chance * (1 - chance)
        # The second term allows for a test set that is spread somewhat otherwise.
        variance += spread * (1 + 2 * len(new) / len(fitted)) + (0.1 * spread) ** 2
    return found if found > expected + 3.5 * variance**0.5 else 0


def _window(values: FloatArray) -> IntArray:
    """All the rows or, of very many, those in a middle range of values, which keeps twins together."""
    if len(values) <= _MOST_ROWS:
        return np.arange(len(values))
    half = _MOST_ROWS / len(values) / 2
    few = values[:: len(values) // 20_000 | 1]
    low, high = np.quantile(few, [0.5 - half, 0.5 + half], method="lower")
    return np.flatnonzero((values >= low) & (values <= high))[: 2 * _MOST_ROWS]


def _rounded_alike(first: FloatArray, second: FloatArray) -> FloatArray:
    """Both end to end, by the coarsest rounding that either has already had."""
    both = np.concatenate([first, second]).clip(-1e200, 1e200)
    starts = both[: min(len(first), 1000)], both[len(first) :][:1000]
    fitting = [
        rounding
        for rounding in _roundings()
        if any(np.allclose(rounding(start), start, rtol=1e-12, atol=0) for start in starts)
    ]
    rounded = (rounding(both) + 0.0 for rounding in fitting or [partial(_to_digits, digits=6)])
    return min(rounded, key=lambda values: len(np.unique(values[:5000])))


def _roundings() -> Iterator[Callable[[FloatArray], Any]]:
    yield from (partial(np.round, decimals=decimals) for decimals in range(7))
    yield from (partial(_to_digits, digits=digits) for digits in range(2, 7))


def _to_digits(values: FloatArray, digits: int) -> FloatArray:
    sizes = np.floor(np.log10(np.maximum(np.abs(values), 1e-200)))
    unit = 10.0 ** (sizes - digits + 1)
    return np.round(values / unit) * unit
