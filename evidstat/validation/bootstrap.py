"""Intervals from resampling sources.

For a measure that is a function of weighted totals, no trial is copied or sorted again: one sparse
product gives the totals of many replicates.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_means
from evidstat.core.sources import Sources
from evidstat.core.weighting import effective_counts, effective_units
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.hull import Hull
from evidstat.metrics.multiclass import likeliest
from evidstat.metrics.steps import Steps
from evidstat.metrics.thresholds import auc
from evidstat.validation.resampling import Resampler
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample, Totals

Interval = tuple[float, float]
NO_INTERVAL: Interval = (math.nan, math.nan)

_MOST_RUNS = 20_000
_BLOCK_VALUES = 4_000_000


class Bootstrap:
    """The same replicates, on demand, for any statistic of one set of trials."""

    def __init__(self, sample: Sample, sources: Sources | None, replicates: int, seed: int) -> None:
        self.sample, self.codes, self.replicates = sample, sample.codes, replicates
        self.classes = int(self.codes.max()) + 1
        self.resampler = Resampler(self.codes, sources, seed, sample.rank)
        self.units = self.resampler.units
        if sample.weighting:
            self.units = min(self.units, effective_units(self.codes, sources, sample.weights))

    def totals(self, setting: Setting, cllr_alone: bool = False) -> Iterator[Totals]:
        """The totals of each replicate that has trials of every class."""
        codes, classes, cuts = self.codes.astype(np.intp), self.classes, setting.thresholds
        correct = likeliest(self.sample.evidence) == codes
        wanted = [(codes, classes, self.sample.losses()), (2 * codes + correct, 2 * classes, None)]
        kinds, count = self.sample.kinds
        sizes = np.bincount(kinds, minlength=count)
        if classes == 2 and not cllr_alone:
            llr = self.sample.evidence.llr(*self.sample.evidence.classes)
            runs = _run_edges(self.sample.pair)
            if setting.asv_rates and sizes[2:].any():  # the t-DCF takes non-targets as bona fide
                runs = np.union1d(runs, _run_edges(Evaluation.from_labels(llr, kinds < 2)))
            for edges in (runs, np.array(cuts)):
                bins = len(edges) + 1
                wanted.append(
                    (np.searchsorted(edges, llr, "right") + bins * kinds, count * bins, None)
                )
            wanted.append((codes, classes, self.sample.placements()))
            whole_auc = auc(self.sample.pair)
        for block in self.sums(wanted):
            losses, decisions, *binned = (sums.T for sums in block)  # a row for each replicate
            counts = decisions[:, ::2] + decisions[:, 1::2]
            complete = np.flatnonzero(counts.all(axis=1))
            counts = np.where(counts > 0, counts, 1.0)
            common = list(
                zip(
                    counts,
                    decisions[:, 1::2].sum(axis=1),
                    (losses / counts).mean(axis=1),
                    strict=True,
                )
            )
            if not binned:
                yield from (Totals(*common[k]) for k in complete)
                continue
            steps, at_cuts = (
                sums.reshape(len(sums), count, -1).cumsum(axis=2) for sums in binned[:2]
            )
            by_run, by_cut = (
                np.add.reduceat(sums, [0, 1], axis=1) if count > 2 else sums
                for sums in (steps, at_cuts)
            )
            by_run = np.pad(by_run, [(0, 0), (0, 0), (1, 0)])
            aucs = (binned[2] / counts).sum(
                axis=1
            ) - whole_auc  # to first order in each class's changes
            for k in complete:
                a_dcfs = Steps(at_cuts[k], sizes).a_dcfs() if count > 2 else ()
                yield Totals(
                    *common[k],
                    Hull.from_cuts(*by_run[k]),
                    dict(zip(cuts, by_cut[k].T, strict=False)),
                    Steps(steps[k], sizes),
                    aucs[k],
                    dict(zip(cuts, a_dcfs, strict=False)),
                )

    def samples(self) -> Iterator[Sample]:
        """The same replicates as copies of the trials, for a measure that totals cannot give."""
        return (self.sample[rows] for rows in self.resampler.rows(self.replicates))

    def interval(
        self, estimate: float, replicates: FloatArray, rule: str | None, most: float = math.inf
    ) -> Interval:
        """A 95% interval from the replicates' deviation. Their percentiles would cover too seldom.

        A "cost" gets Student's interval on the log scale, up to `most`. An "optimum" is a cost at the
        best threshold or map, which flatters the trials at hand; the replicates run low by about as
        much, so its upper end is raised by their shortfall. A "gap" runs high and may truly be zero.
        "cllr" is a cost whose upper end allows for errors that the sample happened to miss. A
        "success" is one less a cost.
        """
        if rule == "success":
            low, high = self.interval(1 - estimate, 1 - replicates, "cost", 1.0)
            return 1 - high, 1 - low
        replicates = replicates[np.isfinite(replicates)]
        margin = self._margin(replicates)
        if math.isnan(margin) or not math.isfinite(estimate):
            return NO_INTERVAL
        if rule == "gap":
            bias = max(replicates.mean() - estimate, 0.0)
            return max(estimate - bias - margin, 0.0), estimate + margin
        if rule == "cllr":
            low, high = self.interval(estimate, replicates, "cost") if estimate > 0 else (0.0, 0.0)
            return low, max(high, self._upper_with_neutral_trials(margin))
        if estimate <= 0:
            return NO_INTERVAL
        factor = math.exp(min(margin / estimate, 700.0))
        raised = max(2 - replicates.mean() / estimate, 1.0) if rule == "optimum" else 1.0
        return estimate / factor, min(estimate * factor * raised, max(most, estimate))

    def _upper_with_neutral_trials(self, margin: float) -> float:
        """Cllr's upper end if each class had one more trial, whose LR is 1."""
        weights, neutral = self.sample.weights, math.log2(self.classes)
        counts = effective_counts(self.codes, self.classes, weights)
        losses = self.sample.losses() * (1 if weights is None else weights)
        means = class_means(losses[:, None], self.codes, self.classes)[:, 0]
        added = (neutral - means) / (counts + 1) / self.classes
        estimate = float(means.mean() + added.sum())
        margin = math.hypot(margin, self._quantile() * float(np.linalg.norm(added)))
        return estimate * math.exp(min(margin / estimate, 700.0))

    def _quantile(self) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.units - 1, 0.975))

    def _margin(self, replicates: FloatArray) -> float:
        if self.units < 3 or len(replicates) < 2:
            return math.nan
        size = max(np.abs(replicates).max(), 1e-300)
        error = (replicates / size).std(ddof=1) * size * math.sqrt(self.units / (self.units - 1))
        return self._quantile() * float(error)

    def sums(
        self, totals: Sequence[tuple[IntArray, int, FloatArray | None]]
    ) -> Iterator[list[FloatArray]]:
        """For each (group of each trial, groups, value or 1), weighted totals (groups, replicates)."""
        from scipy.sparse import csr_array

        low, high, cell = self.resampler.low, self.resampler.high, self.resampler.cell
        each: FloatArray = np.ones(len(cell))
        if weighting := self.sample.weighting:  # each cell is split by stratum
            each = weighting.relative_frequencies
            keys, cell = np.unique(
                cell * np.int64(weighting.strata) + weighting.stratum, return_inverse=True
            )
            whole, stratum = np.divmod(keys, weighting.strata)
            low, high = low[whole], high[whole]
            members = csr_array((each, (weighting.stratum, cell)), (weighting.strata, len(low)))
        matrices = [
            csr_array(
                (each if values is None else each * values, (group, cell)),
                shape=(groups, len(low)),
            )
            for group, groups, values in totals
        ]
        size = max(len(low), *(groups for _, groups, _ in totals))
        draw = self.resampler.multiplicities()
        across = low != high
        step = int(np.clip(_BLOCK_VALUES // size, 1, 32))
        for start in range(0, self.replicates, step):
            counts = [draw() for _ in range(min(step, self.replicates - start))]
            m = np.column_stack(counts).astype(float)
            weights = m[low]
            if across.any():
                weights *= np.vstack([m, np.ones(m.shape[1])])[np.where(across, high, -1)]
            if weighting:
                weights *= weighting.by_stratum(members @ weights)[stratum]
            yield [matrix @ weights for matrix in matrices]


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
