"""The two-class measures of trials that do not all weigh the same."""

from functools import cached_property
from typing import Literal

import numpy as np

from evidstat.core.arrays import LN2, BoolArray, FloatArray, IntArray
from evidstat.core.weighting import as_effective_trials
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.hull import Counts, Hull


class WeightedEvaluation(Evaluation):
    """An evaluation whose weights sum, in each class, to that class's effective number of trials."""

    def __init__(self, llr: FloatArray, is_target: BoolArray, weights: FloatArray) -> None:
        order = np.argsort(llr, kind="stable")
        rows = order[is_target[order]], order[~is_target[order]]
        self.targets, self.nontargets = (llr[side] for side in rows)
        worth = as_effective_trials(weights, is_target.astype(np.intp))
        self._weights = [worth[side] for side in rows]
        self._cumulative = [np.r_[0, side.cumsum()] for side in self._weights]

    @property
    def totals(self) -> tuple[float, float]:
        return self._cumulative[0][-1], self._cumulative[1][-1]

    def weights(self, side: int) -> FloatArray:
        return self._weights[side]

    def below(self, cuts: FloatArray, side: Literal["left", "right"] = "left") -> list[Counts]:
        sides = zip(self._cumulative, super().below(cuts, side), strict=True)
        return [cumulative.take(places.astype(np.intp)) for cumulative, places in sides]

    @cached_property
    def hull(self) -> Hull:
        cuts = zip(self.below(np.unique(self.targets)), self.totals, strict=True)
        return Hull.from_cuts(*(np.r_[0, below, total] for below, total in cuts))

    @cached_property
    def cllr(self) -> float:
        losses = np.logaddexp(0, -self.targets), np.logaddexp(0, self.nontargets)
        with np.errstate(over="ignore"):
            means = [np.average(losses[side], weights=self._weights[side]) for side in (0, 1)]
        return float(np.mean(means)) / LN2

    def _places(self, side: int, cuts: Counts) -> IntArray:
        return self._cumulative[side].searchsorted(cuts)


def evaluation_of(llr: FloatArray, is_target: BoolArray, weights: FloatArray | None) -> Evaluation:
    """The evaluation of LLRs that are already checked, weighted if there are weights."""
    if weights is None:
        return Evaluation.from_labels(llr, is_target)
    return WeightedEvaluation(llr, is_target, weights)
