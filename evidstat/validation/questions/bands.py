"""Is an LR of 1,000 worth 1,000? The LR that the trials show, in each band of the verbal scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.core.arrays import LN10, FloatArray, IntArray
from evidstat.core.sources import Sources
from evidstat.core.weighting import effective_counts, effective_units
from evidstat.validation.bootstrap import NO_INTERVAL, Bootstrap, Interval
from evidstat.validation.misleading import binomial_interval
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample

_MOST_REPLICATES = 200  # only their variance is needed
_ROUNDING = 1e-12  # in log10, as the verbal scale allows


@dataclass(frozen=True)
class Band:
    """The trials whose LR is from `low` to `high`. Of those two, the one that is nearer 1 belongs to it.

    The observed LR is the share of the targets in the band over that of the non-targets. It and its 95%
    interval are in log10, and an end that the trials do not limit is infinite.
    """

    low: float
    high: float
    targets: int
    nontargets: int
    observed_log10: float
    interval: Interval

    @property
    def overstated(self) -> bool:
        """Whether the whole interval is weaker than the weakest LR of the band."""
        if self.low >= 1:
            return self.interval[1] < math.log10(self.low)
        return self.interval[0] > math.log10(self.high)

    def holds(self, log10_lr: FloatArray | float) -> Any:
        with np.errstate(divide="ignore"):
            near, far = np.sort(np.abs(np.log10([self.low, self.high])))
        size = np.abs(log10_lr) + _ROUNDING
        is_within = (size >= near) & ((size < far) | np.isinf(far))
        return is_within & ((np.asarray(log10_lr) >= 0) == (self.low >= 1))

    def reversed(self) -> "Band":
        """The same band, for the LR of the second class to the first."""
        low, high = self.interval
        ends = 1 / self.high, 1 / self.low if self.low else math.inf
        return Band(*ends, self.nontargets, self.targets, -self.observed_log10, (-high, -low))

    def to_dict(self) -> dict[str, Any]:
        keys = "low", "high", "targets", "nontargets", "observed_log10"
        return {key: getattr(self, key) for key in keys} | {
            "ci": self.interval,
            "overstated": self.overstated,
        }


def bands_of(
    samples: Sequence[Sample], sources: Sources | None, steps: Sequence[float], setting: Setting
) -> list[list[Band]]:
    """The bands of each of several LRs for the same trials of two classes. `steps` rise from 1."""
    first, count = samples[0], 2 * len(steps)
    ends = [0.0, *(1 / step for step in steps[:0:-1]), *steps, math.inf]
    cells = [
        _band_numbers(sample, steps) + count * first.codes.astype(np.intp) for sample in samples
    ]
    trials = np.array(
        [np.bincount(cell, first.frequencies, 2 * count) for cell in cells], dtype=int
    )
    trials = trials.reshape(-1, 2, count)
    totals = np.array([np.bincount(cell, first.weights, 2 * count) for cell in cells]).reshape(
        trials.shape
    )
    shares = totals / totals.sum(axis=2, keepdims=True)
    sizes = _effective_sizes(first, sources, cells, shares, setting) if setting.replicates else None

    def band(system: int, k: int) -> Band:
        counts, share = trials[system, :, k].tolist(), shares[system, :, k]
        with np.errstate(divide="ignore", invalid="ignore"):
            observed = float(np.log10(share[0] / share[1]))
        interval = NO_INTERVAL
        if sizes is not None and any(counts):
            interval = _interval(share, sizes[system, :, k])
        return Band(ends[k], ends[k + 1], counts[0], counts[1], observed, interval)

    return [[band(system, k) for k in range(count)] for system in range(len(samples))]


def facing(bands: Sequence[Band], pair: Sequence[str], sides: Sequence[object]) -> list[Band]:
    """The bands of the LR of one side to the other, or none if those are not the `pair`."""
    names = [str(side) for side in sides]
    if names == list(pair):
        return list(bands)
    return [band.reversed() for band in bands] if names[::-1] == list(pair) else []


def _band_numbers(sample: Sample, steps: Sequence[float]) -> IntArray:
    """Each trial's band, from the lowest up. The work is done in place, as trials can be many."""
    log10 = sample.evidence.log_ratios[:, 0] / LN10
    is_under_one = log10 < 0
    step = np.searchsorted(np.log10(steps) - _ROUNDING, np.abs(log10, out=log10), "right") - 1
    np.subtract(-1, step, out=step, where=is_under_one)
    step += len(steps)
    return step


def _effective_sizes(
    sample: Sample,
    sources: Sources | None,
    cells: Sequence[IntArray],
    shares: FloatArray,
    setting: Setting,
) -> FloatArray:
    """For each share, the independent trials that would make it as certain as resampling does.

    Where a band has all of a class or none of it, a source is one trial.
    """
    from scipy.special import stdtrit

    most = np.asarray(effective_counts(sample.codes, 2, sample.weights), dtype=float)[:, None]
    if sources is None:
        return np.broadcast_to(most, shares.shape)
    bootstrap = Bootstrap(sample, sources, min(setting.replicates, _MOST_REPLICATES), setting.seed)
    blocks = bootstrap.sums([(cell, shares[0].size, None) for cell in cells])
    totals = np.concatenate([np.array(block) for block in blocks], axis=2).reshape(
        *shares.shape, -1
    )
    totals = totals[..., totals[0].sum(axis=1).all(axis=0)]
    units = np.empty((2, 1))
    for code in (0, 1):
        rows = np.flatnonzero(sample.codes == code)
        weights = None if sample.weights is None else sample.weights[rows]
        units[code] = effective_units(np.zeros(len(rows), np.intp), sources[rows], weights)
    if units.min() < 2 or totals.shape[-1] < 2:
        return np.broadcast_to(units, shares.shape)
    variance = (
        (totals / totals.sum(axis=2, keepdims=True)).var(axis=3, ddof=1) * units / (units - 1)
    )
    sizes = np.minimum(shares * (1 - shares) / np.maximum(variance, 1e-300), most)
    return np.maximum(sizes * (1.96 / stdtrit(units - 1, 0.975)) ** 2, np.minimum(units, most))


def _interval(shares: FloatArray, sizes: FloatArray) -> Interval:
    """Of the ratio of two shares, from the interval of each (Zou and Donner 2008)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = np.log10([binomial_interval(*pair) for pair in zip(shares, sizes, strict=True)])
        logs = np.log10(shares)
        if not shares.all():
            return float(ends[0, 0] - ends[1, 1]), float(ends[0, 1] - ends[1, 0])
    below, above = logs - ends[:, 0], ends[:, 1] - logs
    middle = float(logs[0] - logs[1])
    return middle - math.hypot(below[0], above[1]), middle + math.hypot(above[0], below[1])
