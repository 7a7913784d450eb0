"""How the LRs of several comparisons become one. They are averaged, and never multiplied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray

_LEADING_SHARE = 0.1


@dataclass(frozen=True)
class Averaging:
    """Some weighted means of LRs, numbered from 0.

    An arithmetic mean is the LR that one of several things is true: one candidate is the source, or one
    group of fragments. A `geometric` mean is for comparisons that all ask the same question.

    Attributes
    ----------
    mean, log_weights : For each LR, the mean that it goes into and the log of its weight there.
    neutral : For each mean, the rest of its weight, which counts with an LR of 1.
    """

    mean: IntArray
    log_weights: FloatArray
    neutral: FloatArray
    geometric: bool = False

    @classmethod
    def equal(cls, mean: IntArray, geometric: bool = False) -> "Averaging":
        sizes = np.bincount(mean)
        return cls(mean, -np.log(sizes)[mean], np.zeros(len(sizes)), geometric)

    @classmethod
    def weighted(
        cls, log_weights: Sequence[FloatArray], neutral: Sequence[float] | None = None
    ) -> "Averaging":
        """A mean for each array of weights. Each sums to one before any `neutral` share is taken off."""
        shares = np.zeros(len(log_weights)) if neutral is None else np.array(neutral)
        mean = np.repeat(np.arange(len(shares)), list(map(len, log_weights)))
        return cls(mean, np.concatenate(log_weights) + np.log1p(-shares)[mean], shares)

    def __len__(self) -> int:
        return len(self.neutral)

    def __call__(self, llrs: FloatArray) -> FloatArray:
        """The log of each mean, from the logs of the LRs."""
        if self.geometric:
            return np.bincount(self.mean, np.exp(self.log_weights) * llrs).astype(float)
        with np.errstate(divide="ignore"):
            means = np.log(self.neutral)
        np.logaddexp.at(means, self.mean, self.log_weights + llrs)
        return means

    @cached_property
    def parts(self) -> list[IntArray]:
        """The LRs of each mean."""
        return np.split(np.argsort(self.mean, kind="stable"), np.bincount(self.mean).cumsum()[:-1])

    def any(self, flagged: BoolArray) -> BoolArray:
        return np.bincount(self.mean, flagged) > 0

    def leading(self, llrs: FloatArray) -> BoolArray:
        """The LRs that make a good part of their mean."""
        shares = self.log_weights + llrs - self(llrs)[self.mean]
        return (shares > np.log(_LEADING_SHARE)) | self.geometric
