"""What a measure is computed from: the trials themselves, or totals that add up over trials."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, class_counts
from evidstat.core.sources import Sources
from evidstat.core.weighting import Weighting, as_effective_trials
from evidstat.evidence import Evidence
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.bounds import elub_matrix_log10
from evidstat.metrics.hull import Counts, Hull
from evidstat.metrics.multiclass import (
    balanced_mean,
    confusion,
    likeliest,
    pair_evaluations,
    trial_losses,
)
from evidstat.metrics.steps import Steps
from evidstat.metrics.thresholds import auc, placements
from evidstat.validation.setting import Setting


@dataclass(frozen=True)
class Totals:
    """All that is kept of trials that are streamed, or reweighted by the bootstrap.

    Two classes also have the hull of the ROC, and the trials of each class `below` each of the
    setting's thresholds, and the ROC's `steps` if the setting needs them. `cllr` is NaN
    if a class has no trials. Where spoofs are told apart, `a_dcf_at` has that cost at each threshold.
    """

    counts: Counts
    correct: float  # the trials whose own class is the likeliest
    cllr: float
    hull: Hull | None = None
    below: Mapping[float, Counts] = field(default_factory=dict)
    steps: Steps | None = None
    auc: float = math.nan
    a_dcf_at: Mapping[float, float] = field(default_factory=dict)

    def error_rates(self, threshold: float) -> tuple[float, float]:
        """The miss and false-alarm rates of accepting LLRs at or above one of those thresholds."""
        (misses, rejections), (targets, nontargets) = self.below[threshold], self.counts
        return misses / targets, max(nontargets - rejections, 0) / nontargets


@dataclass(frozen=True)
class Sample:
    """Labelled evidence in memory. The pairs of `target` come first.

    With two classes, `spoofed` may tell the spoofs among the second. Trials with no sources are
    resampled by their `rank`, so that the order of their file does not count.
    """

    evidence: Evidence
    codes: IntArray
    target: str | None = None
    weighting: Weighting | None = None
    spoofed: BoolArray | None = None
    rank: IntArray | None = None

    def __getitem__(self, rows: IntArray) -> "Sample":
        weighting = self.weighting[rows] if self.weighting else None
        spoofed = None if self.spoofed is None else self.spoofed[rows]
        rank = None if self.rank is None else self.rank[rows]
        return Sample(self.evidence[rows], self.codes[rows], self.target, weighting, spoofed, rank)

    def of_pair(self, pair: Sequence[str]) -> tuple["Sample", IntArray | slice]:
        """The trials of two of the classes, with the LR of the first to the second; and their rows."""
        if list(pair) == list(self.evidence.classes):
            return self, slice(None)
        first, second = map(self.evidence.classes.index, pair)
        rows = np.flatnonzero((self.codes == first) | (self.codes == second))
        some = self[rows]
        evidence = Evidence.from_llr(some.evidence.llr(*pair), pair)
        return replace(
            some, evidence=evidence, codes=(some.codes == second).astype(np.intp), target=pair[0]
        ), rows

    @property
    def weights(self) -> FloatArray | None:
        return self.weighting.weights if self.weighting else None

    @property
    def frequencies(self) -> IntArray | None:
        return self.weighting.frequencies if self.weighting else None

    @property
    def effective_sizes(self) -> list[float]:
        """How many equal trials each class is worth, where that is more than its rows show."""
        if self.weights is None or self.frequencies is None:
            return []
        return np.bincount(
            self.codes, as_effective_trials(self.weights, self.codes, self.frequencies)
        ).tolist()

    @property
    def kinds(self) -> tuple[IntArray, int]:
        """Each trial's row in `Steps`, and the number of those."""
        codes = self.codes.astype(np.intp)
        return (codes, 2) if self.spoofed is None else (codes + self.spoofed, 3)

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Evaluation]:
        """The sorted LLRs of each pair of classes that has trials."""
        return pair_evaluations(self.evidence, self.codes, self.target, self.weights)

    @property
    def pair(self) -> Evaluation:
        """The only pair of two classes."""
        (evaluation,) = self.pairs.values()
        return evaluation

    @cached_property
    def confusion(self) -> IntArray:
        return confusion(self.evidence, self.codes, self.frequencies)

    def bounds_log10(self, sources: Sources | None) -> FloatArray:
        """The greatest LR of each class to each other that these trials, or their sources, support."""
        return elub_matrix_log10(self.evidence, self.codes, self.weights, sources, self.frequencies)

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
        if len(self.counts) == 2:
            return self.pair.cllr
        return balanced_mean(self.losses(), self.codes, self.weights)

    def totals(self, setting: Setting) -> Totals:
        counts, correct = self.counts, float(np.trace(self.confusion))
        if self.weights is not None:
            trials_a_row = counts / class_counts(self.codes, len(counts)).clip(1)
            correct = float(
                self.weights * trials_a_row[self.codes] @ (likeliest(self.evidence) == self.codes)
            )
        if len(counts) > 2 or not counts.all():
            return Totals(counts, correct, self.cllr)
        pair, cuts, steps = self.pair, setting.thresholds, None
        below = np.transpose(pair.below(np.array(cuts))) * (counts / pair.totals)
        llr, a_dcf_at = self.evidence.log_ratios[:, 0], {}
        if setting.needs_steps:
            steps = Steps.of(llr, *self.kinds, self.weights)
        if self.spoofed is not None:
            at_cuts = Steps.of(llr, *self.kinds, self.weights, np.array(cuts))
            a_dcf_at = dict(zip(cuts, at_cuts.a_dcfs(), strict=False))
        below_each = dict(zip(cuts, below, strict=True))
        return Totals(counts, correct, self.cllr, pair.hull, below_each, steps, auc(pair), a_dcf_at)

    def placements(self) -> FloatArray:
        """For each trial of two classes, the share of the other class that it is rightly ordered with."""
        llr, found = self.evidence.log_ratios[:, 0], np.empty(len(self.codes))
        for side in (0, 1):
            rows = np.flatnonzero(self.codes == side)
            found[rows[np.argsort(llr[rows])]] = placements(self.pair, side)
        return found
