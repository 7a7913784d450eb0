"""Which trials share a source, and what that does to the variance of a sum over trials."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import FloatArray, IntArray, refuse_missing
from evidstat.core.errors import InputError

# Below this, one unusual source can sway an interval or a test, and their levels are rough.
FEW_SOURCES = 50
_LARGEST_SHARE = 0.9


@dataclass(frozen=True)
class Sources:
    """The two sources of each trial, numbered from 0. With one source column they are equal.

    If they are `crossed`, they are of two kinds, such as items and examiners, and every `a` is numbered
    before every `b`. If the second kind is `known`, a model serves those very ones, so folds keep them.
    """

    a: IntArray
    b: IntArray
    count: int
    crossed: bool = False
    known: bool = False

    @classmethod
    def from_ids(cls, ids: ArrayLike, rows: int) -> "Sources":
        """From ids of shape (rows,) or (rows, 2), or a pair of columns. Equal ids are one source."""
        refuse_missing(ids, "source id")
        array = np.asarray(ids)
        if array.ndim == 2 and len(array) != rows:
            array = array.T
        if array.shape not in ((rows,), (rows, 1), (rows, 2)):
            raise InputError(
                f"{rows} trials need one or two columns of {rows} source ids; found shape "
                f"{np.shape(array)}."
            )
        array = array.astype(str) if array.dtype == object else array
        names, codes = np.unique(array, return_inverse=True)
        codes = codes.reshape(rows, -1)
        return cls(codes[:, 0], codes[:, -1], len(names))

    @classmethod
    def one_each(cls, rows: int) -> "Sources":
        """A separate source for each trial, so that all are independent."""
        return cls(np.arange(rows), np.arange(rows), rows)

    def __getitem__(self, rows: Any) -> Self:
        """The chosen trials, with their sources numbered afresh."""
        a, b = self.a[rows], self.b[rows]
        present = np.zeros(self.count, dtype=bool)
        present[a] = present[b] = True
        number = np.cumsum(present) - 1
        return replace(self, a=number[a], b=number[b], count=int(present.sum()))

    def as_two_kinds(self) -> "Sources":
        """With no id of the first column equal to one of the second, if there are two."""
        return (
            Sources(self.a, self.b + self.count, 2 * self.count, crossed=True)[:]
            if self.two_sided
            else self
        )

    @property
    def kinds(self) -> list["Sources"]:
        """Each kind on its own."""
        sides = (self.a, self.b) if self.crossed else ()
        return [Sources(side, side, self.count)[:] for side in sides] or [self]

    @property
    def held_out(self) -> "Sources":
        """Those that a model must not have seen, if it is to be judged fairly."""
        return self.kinds[0] if self.known else self

    @cached_property
    def two_sided(self) -> bool:
        """Whether any trial is between two different sources."""
        return bool((self.a != self.b).any())

    @cached_property
    def pairs(self) -> tuple[IntArray, IntArray, IntArray]:
        """The distinct unordered pairs of sources, and the pair of each trial."""
        low, high = np.minimum(self.a, self.b).astype(np.int64), np.maximum(self.a, self.b)
        keys, pair = np.unique(low * self.count + high, return_inverse=True)
        return keys // self.count, keys % self.count, pair

    def effective(self, codes: IntArray, weights: FloatArray | None = None) -> int:
        """How many sources of equal size would be worth as much, in the class that has fewest.

        With nᵢ trials from source i it is Kish's ``(Σnᵢ)²/Σnᵢ²``. Trials between two sources can
        be worth less still: a lopsided design counts by its short side, and a source that is in a
        share h of them allows no more than 1/h².
        """
        if self.crossed:
            return min(kind.effective(codes, weights) for kind in self.kinds)
        counts = []
        for code in np.flatnonzero(np.bincount(codes)):
            in_class = self[codes == code]
            shares = in_class.shares(None if weights is None else weights[codes == code])
            sides = in_class.a, in_class.b
            short_side = min(np.count_nonzero(np.bincount(side)) for side in sides)
            kish = shares.sum() ** 2 / (shares @ shares)
            counts.append(min(kish, shares.max() ** -2, short_side))
        return round(min(counts))

    def shares(self, weights: FloatArray | None = None) -> FloatArray:
        """The share of the trials, or of their weight, that each source takes part in."""
        weights, across = np.ones(len(self.a)) if weights is None else weights, self.a != self.b
        first = np.bincount(self.a, weights, self.count)
        return (first + np.bincount(self.b[across], weights[across], self.count)) / weights.sum()

    def leverage(self, codes: IntArray) -> FloatArray:
        """A factor for each trial's residual from its class mean, which is 1 if sources are equal.

        A large source pulls the mean towards itself, so its residuals are too small. The factor
        makes them what they would be with that source left out, as in a jackknife.
        """
        factors = np.ones(len(codes))
        for code in np.flatnonzero(np.bincount(codes)):
            in_class = self[codes == code]
            shares = np.minimum(in_class.shares(), _LARGEST_SHARE)
            larger = np.maximum(shares[in_class.a], shares[in_class.b])
            factors[codes == code] = (1 - shares.mean()) / (1 - larger)
        return factors


def covariance_of_sum(terms: FloatArray, sources: Sources | None) -> FloatArray:
    """The cluster-robust covariance of the column sums of centred `terms`, (rows, k).

    Any two trials with a source in common may be correlated (Fafchamps and Gubert's dyadic
    estimator). Where that estimate falls below the one that clusters by pair of sources alone, the
    latter stands, so the result is never negative.
    """
    if sources is None:
        return terms.T @ terms
    low, high, pair = sources.pairs
    by_pair = _totals(terms, pair, len(low))
    within = by_pair.T @ by_pair
    if not sources.two_sided:
        return within
    across = by_pair[low != high]
    as_high = _totals(across, high[low != high], sources.count)
    by_source = _totals(by_pair, low, sources.count) + as_high
    extra = by_source.T @ by_source - across.T @ across - within
    unit = np.sqrt(np.maximum(np.diag(within), 1e-300))
    values, vectors = np.linalg.eigh(extra / unit / unit[:, None])
    return within + (vectors * np.maximum(values, 0)) @ vectors.T * unit * unit[:, None]


def _totals(terms: FloatArray, group: IntArray, groups: int) -> FloatArray:
    return np.column_stack([np.bincount(group, column, groups) for column in terms.T])
