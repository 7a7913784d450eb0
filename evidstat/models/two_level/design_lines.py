"""Calibration by design: a line for each pair of numbers of replicates, where one for all does worse."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.metrics.binary import cllr
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.models.two_level.calibrator import SCORE, ShrunkLogistic, as_scores

_LEAST_GAIN = 0.05  # of the held-out Cllr


@dataclass(frozen=True)
class DesignLines:
    """What puts the scores of all designs on one scale, so that one calibration serves them.

    Each row of `replicates` has those of the smaller item and of the larger, and that row of `lines` has an
    offset and a slope. With no rows, the scores stay as they are.
    """

    replicates: IntArray = field(default_factory=lambda: np.empty((0, 2), dtype=np.intp))
    lines: FloatArray = field(default_factory=lambda: np.empty((0, 2)))

    @classmethod
    def where_they_pay(
        cls,
        scores: FloatArray,
        codes: IntArray,
        sizes: IntArray,
        folds: Sequence[tuple[BoolArray, ...]],
    ) -> "DesignLines":
        """Lines if they lower the cost on the `folds`, which are rows to fit on and rows to judge."""
        replicates, design = np.unique(np.sort(sizes), axis=0, return_inverse=True)
        designs = [design.ravel() == index for index in range(len(replicates))]
        if any(len(set(codes[rows & part])) < 2 for rows in designs for f in folds for part in f):
            return cls()
        pooled, apart = np.full((2, len(codes)), np.nan)
        for train, test in folds:
            offset, slope = _line(scores[train], codes[train])
            pooled[test] = offset + slope * scores[test, 0]
            for rows in designs:
                offset, slope = _line(scores[train & rows], codes[train & rows])
                apart[test & rows] = offset + slope * scores[test & rows, 0]
        same, different = (~np.isnan(pooled) & (codes == code) for code in (0, 1))
        before, after = (cllr(llrs[same], llrs[different]) for llrs in (pooled, apart))
        offset, slope = _line(scores, codes)
        if after > (1 - _LEAST_GAIN) * before or slope <= 0:
            return cls()
        lines = np.array([_line(scores[rows], codes[rows]) for rows in designs])
        return cls(replicates, (lines - [offset, 0]) / slope)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def score_name(self) -> str:
        return f"(a + b × {SCORE})" if self else SCORE

    def scores(self, llrs: FloatArray, sizes: IntArray) -> FloatArray:
        """A column of scores for two-level LLRs. `sizes` are each one's two numbers of replicates."""
        if not self:
            return as_scores(llrs)
        lines = self.nearest(sizes)
        return lines[:, :1] + lines[:, 1:] * as_scores(llrs)

    def nearest(self, sizes: IntArray) -> FloatArray:
        """For each pair of sizes, the line of the design that is nearest to it by ratio."""
        gaps = np.log(np.sort(sizes))[:, None] - np.log(self.replicates)
        return self.lines[(gaps**2).sum(axis=2).round(9).argmin(axis=1)]


def _line(scores: FloatArray, codes: IntArray) -> tuple[float, float]:
    """The offset and the slope of the LLR of class 0 to class 1."""
    rows = LabelledScores(scores, codes, np.arange(2), Inputs(1, (SCORE,)), None)
    at_zero, at_one = ShrunkLogistic().fit_rows(rows).evidence_of_inputs(np.eye(2)[:, 1:]).llr(0, 1)
    return float(at_zero), float(at_one - at_zero)
