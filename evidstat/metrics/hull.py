"""The convex hull of the ROC, from which every rank measure follows.

A cut is a threshold, given as how many targets and how many non-targets fall below it. Only cuts
at a value of the rarer class can be vertices, and their counts add up across chunks of trials.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evidstat.core.arrays import LN2, FloatArray, IntArray
from evidstat.metrics.operating import OperatingPoint

Counts = IntArray | FloatArray

_STRIDE = 32


@dataclass(frozen=True)
class Hull:
    """The cuts at the vertices, from (0, 0) to the class totals. Each edge is a PAV block."""

    targets: Counts
    nontargets: Counts

    @classmethod
    def from_cuts(cls, targets: Counts, nontargets: Counts) -> Self:
        """From ascending cuts that start at (0, 0) and end at the totals. Counts may be weights."""
        from scipy.optimize import isotonic_regression

        total = targets + nontargets
        moves = np.concatenate([[True], total[1:] > total[:-1]])
        targets, nontargets, size = targets[moves], nontargets[moves], _steps(total[moves])
        vertices = isotonic_regression(_steps(targets) / size, weights=size).blocks
        return cls(targets[vertices], nontargets[vertices])

    @classmethod
    def from_sorted(cls, targets: FloatArray, nontargets: FloatArray) -> Self:
        """From the sorted scores of each class."""
        if len(targets) <= len(nontargets):
            return cls.from_cuts(*cls._cuts(targets, nontargets, "left"))
        return cls.from_cuts(*cls._cuts(nontargets, targets, "right")[::-1])

    @classmethod
    def _cuts(cls, rare: FloatArray, common: FloatArray, side: str) -> tuple[IntArray, IntArray]:
        """Cuts just below each rare target ("left") or just above each rare non-target.

        Every 32nd cut gives a rough hull. A stretch between two such cuts is searched only if its
        best corner, few targets below and many non-targets, lies outside that hull.
        """

        def cuts_at(values: FloatArray) -> tuple[IntArray, IntArray]:
            below = [np.searchsorted(scores, values, side) for scores in (rare, common)]  # type: ignore[call-overload]
            return np.r_[0, below[0], len(rare)], np.r_[0, below[1], len(common)]

        if len(rare) < 100 * _STRIDE:
            return cuts_at(rare)
        coarse = cuts_at(rare[::_STRIDE])
        targets, nontargets = coarse if side == "left" else coarse[::-1]
        rough = cls.from_cuts(targets, nontargets)
        last = np.r_[rough.targets[1:] > rough.targets[:-1], True]
        reach = np.interp(targets[1:-1], rough.targets[last], rough.nontargets[last])
        searched = np.repeat(nontargets[2:] >= reach - 0.5, _STRIDE)[: len(rare)]
        searched[::_STRIDE] = True
        return cuts_at(rare[searched])

    @cached_property
    def p_miss(self) -> FloatArray:
        """The miss rate at each vertex."""
        return self.targets / self.targets[-1]

    @cached_property
    def p_fa(self) -> FloatArray:
        """The false-alarm rate at each vertex."""
        return (self.nontargets[-1] - self.nontargets) / self.nontargets[-1]

    @cached_property
    def shares(self) -> tuple[FloatArray, FloatArray]:
        """The share of the targets, and of the non-targets, in each block."""
        targets, nontargets = self.targets, self.nontargets
        return _steps(targets) / targets[-1], _steps(nontargets) / nontargets[-1]

    @property
    def llrs(self) -> FloatArray:
        """The PAV log-likelihood ratio of each block."""
        with np.errstate(divide="ignore"):
            return np.log(self.shares[0]) - np.log(self.shares[1])

    @cached_property
    def cllr_min(self) -> float:
        """Cllr after the best monotone map, in bits."""
        mixed = (self.shares[0] > 0) & (self.shares[1] > 0)
        t, n = self.shares[0][mixed], self.shares[1][mixed]
        return float(t @ np.log1p(n / t) + n @ np.log1p(t / n)) / (2 * LN2)

    @property
    def eer(self) -> float:
        """The error rate where the hull crosses ``Pmiss = Pfa``."""
        return float(np.interp(0.0, self.p_miss - self.p_fa, self.p_miss))

    def min_dcf(self, point: OperatingPoint) -> float:
        """The normalised detection cost at the best threshold."""
        return float(np.min(point.cost(self.p_miss, self.p_fa)))


def _steps(counts: Counts) -> Counts:
    """``np.diff`` without its checks, which would take most of a bootstrap replicate's time."""
    return counts[1:] - counts[:-1]
