"""Intervals from resampling sources.

A replicate draws sources with multiplicities m. A trial between a and b then weighs ``m_a·m_b``, or
``m_a`` if a = b. No trial is copied or sorted again: every statistic here is a function of weighted
totals, and one sparse product gives the totals of many replicates.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_counts
from evidstat.core.sources import Sources
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.hull import Hull
from evidstat.metrics.operating import OperatingPoint

Interval = tuple[float, float]
NO_INTERVAL: Interval = (math.nan, math.nan)

_MOST_UNITS = 4000
_MOST_RUNS = 20_000
_BLOCK_VALUES = 4_000_000


@dataclass(frozen=True)
class Replicates:
    """Bootstrap values of the two-class measures, a row for each replicate."""

    cllr_min: FloatArray
    eer: FloatArray
    min_dcf: FloatArray
    act_dcf: FloatArray


class Bootstrap:
    """The same replicates, on demand, for any statistic of one set of trials.

    Without sources, trials are resampled within their class; a class of more than 4000 is dealt at
    random into 4000 blocks, which leaves the variance as it is.
    """

    def __init__(
        self, codes: IntArray, sources: Sources | None, replicates: int, seed: int
    ) -> None:
        self.codes, self.replicates, self.seed = codes, replicates, seed
        self.classes = int(codes.max()) + 1
        if sources is None:
            self._strata = np.minimum(class_counts(codes, self.classes), _MOST_UNITS)
            self._cell = self._blocks()
            self._low = self._high = np.arange(self._strata.sum())
            self.units = int(self._strata.min())
        else:
            self._strata = np.array([sources.count])
            self._low, self._high, self._cell = sources.pairs
            self.units = sources.effective(codes)

    def balanced_means(self, values: FloatArray) -> FloatArray:
        """Replicates of the mean over classes of each class's mean value."""
        totals = [(self.codes, self.classes, values), (self.codes, self.classes, None)]
        with np.errstate(invalid="ignore"):
            return np.concatenate([(s / n).mean(axis=0) for s, n in self._totals(totals)])

    def rank_measures(
        self, llr: FloatArray, evaluation: Evaluation, points: Sequence[OperatingPoint]
    ) -> Replicates:
        """Replicates of the measures that depend on the order of two classes' LLRs."""
        edges = _run_edges(evaluation)
        runs, second = len(edges) + 1, self.codes.astype(np.intp)
        totals = [(np.searchsorted(edges, llr, "right") + runs * second, 2 * runs, None)]
        totals += [((llr >= point.threshold) + 2 * second, 4, None) for point in points]
        rows: list[list[float]] = []
        actual: list[FloatArray] = []
        for counts, *decisions in self._totals(totals):
            cuts = np.zeros((counts.shape[1], 2, runs + 1))
            np.cumsum(counts.T.reshape(-1, 2, runs), axis=2, out=cuts[:, :, 1:])
            usable = cuts[:, :, -1].all(axis=1)
            for targets, nontargets in cuts[usable]:
                hull = Hull.from_cuts(targets, nontargets)
                rows.append([hull.cllr_min, hull.eer, *map(hull.min_dcf, points)])
            costs = [
                point.cost(miss / (miss + hit), alarm / (alarm + reject))
                for point, (miss, hit, reject, alarm) in zip(
                    points, (counts[:, usable] for counts in decisions), strict=True
                )
            ]
            actual.append(np.array(costs).reshape(len(points), usable.sum()).T)
        table = np.reshape(rows, (-1, 2 + len(points)))
        return Replicates(table[:, 0], table[:, 1], table[:, 2:], np.concatenate(actual))

    def interval(self, estimate: float, replicates: FloatArray, most: float = math.inf) -> Interval:
        """A 95% interval for a cost: Student's, on the log scale, from the replicates' deviation.

        Percentiles of the replicates cover too seldom with few sources.
        """
        margin = self._margin(replicates)
        if math.isnan(margin) or not 0 < estimate < math.inf:
            return NO_INTERVAL
        factor = math.exp(min(margin / estimate, 700.0))
        return estimate / factor, min(estimate * factor, max(most, estimate))

    def optimum_interval(self, estimate: float, replicates: FloatArray, most: float) -> Interval:
        """`interval` for a cost at the best threshold or map, which flatters the trials at hand.

        The replicates run low by about as much, so the upper end is raised by their shortfall.
        """
        low, high = self.interval(estimate, replicates, most)
        if math.isnan(low):
            return NO_INTERVAL
        return low, min(high * max(2 - replicates.mean() / estimate, 1.0), max(most, estimate))

    def gap_interval(self, estimate: float, replicates: FloatArray) -> Interval:
        """An interval for Cllr less Cllr-min, which runs high and may truly be zero."""
        margin = self._margin(replicates)
        if math.isnan(margin):
            return NO_INTERVAL
        bias = max(replicates.mean() - estimate, 0.0)
        return max(estimate - bias - margin, 0.0), estimate + margin

    def _margin(self, replicates: FloatArray) -> float:
        from scipy.special import stdtrit

        usable = replicates[np.isfinite(replicates)]
        if self.units < 3 or len(usable) < 2:
            return math.nan
        size = max(np.abs(usable).max(), 1e-300)
        error = (usable / size).std(ddof=1) * size * math.sqrt(self.units / (self.units - 1))
        return float(stdtrit(self.units - 1, 0.975) * error)

    def _blocks(self) -> IntArray:
        block = np.empty(len(self.codes), dtype=np.int32)
        rng = np.random.default_rng([self.seed, 1])
        for code, start in enumerate(np.cumsum(self._strata) - self._strata):
            rows = np.flatnonzero(self.codes == code)
            block[rows] = start + rng.permutation(len(rows)) % self._strata[code]
        return block

    def _totals(
        self, totals: Sequence[tuple[IntArray, int, FloatArray | None]]
    ) -> Iterator[list[FloatArray]]:
        """For each (group of each trial, groups, value or 1), weighted totals (groups, replicates)."""
        from scipy.sparse import csr_array

        matrices = [
            csr_array(
                (np.ones(len(group)) if values is None else values, (group, self._cell)),
                shape=(groups, len(self._low)),
            )
            for group, groups, values in totals
        ]
        size = max(len(self._low), *(groups for _, groups, _ in totals))
        draw = self.multiplicities()
        across = self._low != self._high
        step = int(np.clip(_BLOCK_VALUES // size, 1, 32))
        for start in range(0, self.replicates, step):
            counts = [draw() for _ in range(min(step, self.replicates - start))]
            m = np.column_stack(counts).astype(float)
            weights = m[self._low]
            if across.any():
                weights *= np.vstack([m, np.ones(m.shape[1])])[np.where(across, self._high, -1)]
            yield [matrix @ weights for matrix in matrices]

    def multiplicities(self) -> Callable[[], IntArray]:
        rng = np.random.default_rng([self.seed, 2])
        sizes = np.repeat(self._strata, self._strata)
        starts = np.repeat(np.cumsum(self._strata) - self._strata, self._strata)

        def draw() -> IntArray:
            drawn = starts + (rng.random(len(sizes)) * sizes).astype(np.intp)
            return np.bincount(drawn, minlength=len(sizes))

        return draw


def _run_edges(evaluation: Evaluation) -> FloatArray:
    """Where a target follows a non-target: the only places where any reweighted hull can turn.

    Past 20,000 such places they are thinned evenly, keeping the vertices of the unweighted hull.
    """
    targets = evaluation.targets
    below = np.searchsorted(evaluation.nontargets, targets)
    edges = targets[np.diff(below, prepend=0) > 0]
    if len(edges) > _MOST_RUNS:
        edges = np.union1d(edges[:: -(-len(edges) // _MOST_RUNS)], evaluation.pav_blocks()[0])
    return edges
