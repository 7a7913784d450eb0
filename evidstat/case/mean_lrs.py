"""How the LRs of several comparisons become one: they are averaged, and never multiplied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.case.comparison_lrs import ROUNDING, Comparisons, Llrs
from evidstat.core.arrays import LN10, BoolArray, FloatArray, IntArray
from evidstat.frozen.refits import Refit

_LEADING_SHARE = 0.1
_NOTICEABLE = 0.01  # a change in the natural log of an LR
_LEAST_TRIALS_FOR_A_RATE = 2


@dataclass(frozen=True)
class Averaging:
    """Some weighted means of LRs, numbered from 0.

    An arithmetic mean is the LR that one of several things is true: one candidate is the source, or one
    group of fragments. A `geometric` mean is for comparisons that all ask the same question.

    Attributes
    ----------
    mean, log_weights : For each LR, the mean that it goes into and the log of its weight there.
    """

    mean: IntArray
    log_weights: FloatArray
    geometric: bool = False

    @classmethod
    def equal(cls, mean: IntArray, geometric: bool = False) -> "Averaging":
        return cls(mean, -np.log(np.bincount(mean))[mean], geometric)

    @classmethod
    def weighted(cls, log_weights: Sequence[FloatArray]) -> "Averaging":
        """A mean for each array of weights. What they lack of one counts with an LR of 0."""
        mean = np.repeat(np.arange(len(log_weights)), list(map(len, log_weights)))
        return cls(mean, np.concatenate(log_weights))

    def __len__(self) -> int:
        return len(self.sizes)

    def __call__(self, llrs: FloatArray) -> FloatArray:
        """The log of each mean, from the logs of the LRs."""
        if self.geometric:
            return np.bincount(self.mean, np.exp(self.log_weights) * llrs).astype(float)
        means = np.full(len(self), -np.inf)
        np.logaddexp.at(means, self.mean, self.log_weights + llrs)
        return means

    @cached_property
    def parts(self) -> list[IntArray]:
        """The LRs of each mean."""
        return np.split(np.argsort(self.mean, kind="stable"), self.sizes.cumsum()[:-1])

    @cached_property
    def sizes(self) -> IntArray:
        """How many LRs each mean has."""
        return np.bincount(self.mean)

    @cached_property
    def firsts(self) -> IntArray:
        """The first LR of each mean."""
        return np.unique(self.mean, return_index=True)[1]

    def any(self, flagged: BoolArray) -> BoolArray:
        return np.bincount(self.mean, flagged) > 0

    def leading(self, llrs: FloatArray) -> BoolArray:
        """The LRs that make a good part of their mean."""
        shares = self.log_weights + llrs - self(llrs)[self.mean]
        return (shares > np.log(_LEADING_SHARE)) | self.geometric


@dataclass(frozen=True)
class Means:
    """Means of comparisons, or of other means.

    One rule serves every sum. Each term is capped at the upper bound and has no floor, and the sum is held
    at the lower bound. The caps can turn it round, as when one certain hit is held at 39 among a hundred
    candidates, and then it is stated as 1.

    A geometric mean is taken within the limits and without them, and whichever is nearer to 1 is stated.
    """

    parts: "Comparisons | Means"
    averaging: Averaging

    def __len__(self) -> int:
        return len(self.averaging)

    @property
    def comparisons(self) -> Comparisons:
        return self.parts.comparisons

    @cached_property
    def raw_llr(self) -> FloatArray | None:
        return None if self.parts.raw_llr is None else self.averaging(self.parts.raw_llr)

    @cached_property
    def llrs(self) -> Llrs:
        return self._of(self.parts.llrs)

    @property
    def llr(self) -> FloatArray:
        return self.llrs.stated

    @property
    def free_llr(self) -> FloatArray:
        return self.llrs.free

    @cached_property
    def bounded_llr(self) -> FloatArray:
        """The mean of the parts, each under its own limits."""
        return self.averaging(self.parts.llr) if self.averaging.geometric else self.llrs.term

    def llrs_of(self, refit: Refit) -> Llrs:
        """`llrs` by another fit of the calibration."""
        return self._of(self.parts.llrs_of(refit))

    def interval(self) -> FloatArray:
        refits = self.comparisons.model.refits
        return refits.interval(lambda refit, part: self.llrs_of(refit).stated[part], len(self))

    def at_least(self) -> BoolArray:
        """The means that are at a bound, which weakened them."""
        gaps = np.abs(self.llr[:, None] - self.comparisons.llr_range)
        is_weakened = np.sign(self.llr) * (self.free_llr - self.llr) > ROUNDING
        return is_weakened & (gaps.min(axis=1) < _NOTICEABLE)

    def limited(self) -> BoolArray:
        """The means of several LRs that the limits changed."""
        is_changed = np.abs(self.llr - self.free_llr) > _NOTICEABLE
        is_one_comparison = (self.averaging.sizes == 1) & isinstance(self.parts, Comparisons)
        return is_changed & ~self.undecided() & ~is_one_comparison

    def undecided(self) -> BoolArray:
        """The means that are stated as 1, since they point the other way without the limits."""
        return (self.llr == 0) & (np.abs(self.bounded_llr - self.free_llr) > _NOTICEABLE)

    def disagree(self) -> BoolArray:
        """Comparisons of the same two sources, of which some give an LR over 10 and some one under 1/10."""
        averaging, llr = self.averaging, self.parts.llr
        return averaging.any(llr > LN10) & averaging.any(llr < -LN10) & averaging.geometric

    def joins_sources(self) -> BoolArray:
        """The combined comparisons that name different pairs of sources, in whichever order."""
        ids = np.sort(self._source_ids(), axis=1)
        first = self.averaging.firsts[self.averaging.mean]
        return self.averaging.any((ids != ids[first]).any(axis=1)) & self.averaging.geometric

    def repeats_a_candidate(self) -> BoolArray:
        """The searches in which a column names several candidates, and one of them more than once."""
        repeats = np.zeros(len(self), dtype=bool)
        for ids in () if self.averaging.geometric else self._source_ids().T:
            repeats |= [1 < len(set(ids[rows])) < len(rows) for rows in self.averaging.parts]
        return repeats

    def _source_ids(self) -> IntArray:
        """For each part, a number for its id in each column of sources. Only rows of scores have any."""
        ids = self.parts.source_ids if isinstance(self.parts, Comparisons) else None
        return np.zeros((len(self.averaging.mean), 0), dtype=np.intp) if ids is None else ids

    def _of(self, parts: Llrs) -> Llrs:
        term, free = self.averaging(parts.term), self.averaging(parts.free)
        if self.averaging.geometric:
            stated = self.averaging(parts.stated).clip(np.minimum(free, 0), np.maximum(free, 0))
            return Llrs.of(stated, term, free)
        least = np.where(free > 0, 0.0, self.comparisons.llr_range[0])
        return Llrs(np.maximum(term, least), term, free)


def ranks(search: Means) -> IntArray:
    """Each candidate's rank in its search, from 1. Those at one bound go by their LRs without it."""
    candidates = search.parts
    rank = np.empty(len(candidates), dtype=np.intp)
    for rows in search.averaging.parts:
        keys = -np.column_stack([candidates.llr[rows], candidates.free_llr[rows]]).round(9)
        _, place, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        rank[rows] = (counts.cumsum() - counts + 1)[place.ravel()]
    return rank


def chance_hits(search: Means) -> FloatArray:
    """For each candidate, how many in a search of that size would reach its LR if none were the source.

    The rate is that among the validation's comparisons. Where too few of those reach it, or candidates
    are means, it is the most that a calibrated LR allows, which is 1/LR.
    """
    candidates = search.parts
    llr = candidates.llr
    rate = np.exp(-np.maximum(llr, 0))
    if isinstance(candidates, Comparisons) and (trials := candidates.model.held_out):
        seen, reached = np.zeros((2, len(llr)))
        assert candidates.sides is not None
        held_out = candidates.model.llr(trials.evidence, candidates.sides, candidates.unbounded)
        for name, weight in candidates.sides.denominator.items():
            ordered = np.sort(held_out[trials.codes == trials.evidence.classes.index(name)])
            count = len(ordered) - ordered.searchsorted(llr - 1e-9)
            seen += weight * count / len(ordered)
            reached += count
        rate = np.where(reached >= _LEAST_TRIALS_FOR_A_RATE, seen, rate)
    return rate * search.averaging.sizes[search.averaging.mean]
