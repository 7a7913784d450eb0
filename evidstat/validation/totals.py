"""What a measure is computed from: the trials themselves, or totals that add up over trials."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.evidence import Evidence
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.bounds import elub_matrix_log10
from evidstat.metrics.hull import Counts, Hull
from evidstat.metrics.multiclass import balanced_mean, confusion, pair_evaluations, trial_losses
from evidstat.metrics.operating import OperatingPoint

ABOVE_ZERO = math.nextafter(0, 1)


def thresholds(points: Sequence[OperatingPoint]) -> list[float]:
    """The LLRs at which errors are counted, in order: each side of LR 1, and the points' own."""
    return sorted({0.0, ABOVE_ZERO, *(point.threshold for point in points)})


@dataclass(frozen=True)
class Totals:
    """All that is kept of trials that are streamed, or reweighted by the bootstrap.

    Two classes also have the hull of the ROC, and the trials of each class `below` each of the
    `thresholds`. `cllr` is NaN if a class has no trials.
    """

    counts: Counts
    correct: float  # the trials whose own class is the likeliest
    cllr: float
    hull: Hull | None = None
    below: Mapping[float, Counts] = field(default_factory=dict)

    def error_rates(self, threshold: float) -> tuple[float, float]:
        """The miss and false-alarm rates of accepting LLRs at or above one of the `thresholds`."""
        (misses, rejections), (targets, nontargets) = self.below[threshold], self.counts
        return misses / targets, (nontargets - rejections) / nontargets


@dataclass(frozen=True)
class Sample:
    """Labelled evidence in memory. The pairs of `target` come first."""

    evidence: Evidence
    codes: IntArray
    target: str | None = None

    def __getitem__(self, rows: IntArray) -> "Sample":
        return Sample(self.evidence[rows], self.codes[rows], self.target)

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Evaluation]:
        """The sorted LLRs of each pair of classes that has trials."""
        return pair_evaluations(self.evidence, self.codes, self.target)

    @property
    def pair(self) -> Evaluation:
        """The only pair of two classes."""
        (evaluation,) = self.pairs.values()
        return evaluation

    @cached_property
    def confusion(self) -> IntArray:
        return confusion(self.evidence, self.codes)

    @cached_property
    def bounds_log10(self) -> FloatArray:
        """The greatest LR that these trials support for each class against each other."""
        return elub_matrix_log10(self.evidence, self.codes)

    @property
    def counts(self) -> IntArray:
        return self.confusion.sum(axis=1)

    def losses(self) -> FloatArray:
        """What each trial costs, in bits."""
        return trial_losses(self.evidence, self.codes)

    @cached_property
    def cllr(self) -> float:
        if not self.counts.all():
            return math.nan
        return self.pair.cllr if len(self.counts) == 2 else balanced_mean(self.losses(), self.codes)

    def totals(self, points: Sequence[OperatingPoint]) -> Totals:
        counts, correct = self.counts, float(np.trace(self.confusion))
        if len(counts) > 2 or not counts.all():
            return Totals(counts, correct, self.cllr)
        sides = self.pair.targets, self.pair.nontargets
        below = {t: np.array([s.searchsorted(t) for s in sides]) for t in thresholds(points)}
        return Totals(counts, correct, self.cllr, self.pair.hull, below)
