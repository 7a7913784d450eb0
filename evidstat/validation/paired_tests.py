"""Methods against the best of them, on paired losses."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_means
from evidstat.core.logit import balancing_weights
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.core.weighting import effective_units
from evidstat.metrics.multiclass import balanced_mean
from evidstat.validation.assessment import A_DCFS, Assessment
from evidstat.validation.performance import Estimate

LEVEL = 0.05
_LEAST_BITS = 10


@dataclass(frozen=True)
class Difference:
    """A method's cost less the best method's, and its p-value after Holm's correction."""

    estimate: float
    pvalue: float = math.nan

    @property
    def measurable(self) -> bool:
        """Whether the method is shown to be worse."""
        return self.estimate > 0 and (self.pvalue < LEVEL or math.isinf(self.estimate))


def compare(
    losses: Mapping[str, FloatArray],
    codes: IntArray,
    sources: Sources | None,
    eligible: Collection[str] | None = None,
    weights: FloatArray | None = None,
) -> tuple[str, dict[str, Difference]]:
    """The eligible method with the least Cllr, and how every method differs from it."""
    costs = {name: balanced_mean(values, codes, weights) for name, values in losses.items()}
    best = min(eligible or costs, key=lambda name: costs[name])
    pvalues = {
        name: paired_pvalue(values - losses[best], codes, sources, weights)
        for name, values in losses.items()
        if name != best
        and math.isfinite(costs[name] + costs[best])
        and _has_errors(np.maximum(values, losses[best]), codes)
    }
    return best, _differences(costs, best, pvalues)


def compare_systems(
    systems: dict[str, Assessment], codes: IntArray, sources: Sources | None
) -> tuple[str, dict[str, Difference], dict[str, dict[str, Difference]]]:
    """The system of least Cllr; and how each differs from the best, in Cllr and in each rank measure."""
    first = next(iter(systems))
    if len(systems) == 1:
        return first, {first: Difference(0.0)}, {}
    weights = systems[first].sample.weights
    losses = {name: system.sample.losses() for name, system in systems.items()}
    best, differences = compare(losses, codes, sources, weights=weights)
    return best, differences, rank_systems(systems, ("eer", "min_dcf", *A_DCFS))


def rank_systems(
    systems: Mapping[str, Assessment], keys: Sequence[str]
) -> dict[str, dict[str, Difference]]:
    """In each of these measures that the systems have, how each differs from the best."""
    estimates = {name: system.overall.estimates for name, system in systems.items()}
    first = next(iter(systems.values()))
    units = effective_units(first.sample.codes, first.sources, first.sample.weights)
    return {
        key: compare_replicates({name: found[key] for name, found in estimates.items()}, units)
        for key in keys
        if all(key in found for found in estimates.values())
    }


def compare_replicates(
    estimates: Mapping[str, Sequence[Estimate]], units: int
) -> dict[str, Difference]:
    """How every system differs from the one with the least mean of some estimates.

    It is a t test whose error comes from the same replicates of each system.
    """
    from scipy.special import stdtr

    costs = {
        name: float(np.mean([estimate.value for estimate in found]))
        for name, found in estimates.items()
    }
    best, pvalues = min(costs, key=lambda name: costs[name]), {}
    draws = {
        name: np.array([estimate.replicates for estimate in found]).mean(axis=0)
        for name, found in estimates.items()
        if units >= 3 and all(estimate.replicates is not None for estimate in found)
    }
    for name in (name for name in draws if name != best):
        gaps = draws[name] - draws[best]
        error = math.sqrt(np.nanvar(gaps, ddof=1) * units / (units - 1))
        if error > 1e-12:
            pvalues[name] = float(2 * stdtr(units - 1, (costs[best] - costs[name]) / error))
    return _differences(costs, best, pvalues)


def _differences(
    costs: Mapping[str, float], best: str, pvalues: Mapping[str, float]
) -> dict[str, Difference]:
    tested = holm({name: p for name, p in pvalues.items() if not math.isnan(p)})
    return {
        name: Difference(0.0 if name == best else cost - costs[best], tested.get(name, math.nan))
        for name, cost in costs.items()
    }


def holm(pvalues: Mapping[str, float]) -> dict[str, float]:
    """Holm's correction: the least p-value times their number, the next times one fewer, and so on."""
    names = sorted(pvalues, key=lambda name: pvalues[name])
    scaled = (min(pvalues[name] * (len(names) - rank), 1.0) for rank, name in enumerate(names))
    return dict(zip(names, accumulate(scaled, max), strict=True))


def _has_errors(losses: FloatArray, codes: IntArray) -> bool:
    """Whether every class has lost enough to test on. Rare errors that a sample lacks make it too keen."""
    return bool(np.bincount(codes, losses).min() >= _LEAST_BITS)


def paired_pvalue(
    gaps: FloatArray, codes: IntArray, sources: Sources | None, weights: FloatArray | None = None
) -> float:
    """A two-sided t test that the class-balanced mean of `gaps` is zero, robust to shared sources."""
    from scipy.special import stdtr

    classes = int(codes.max()) + 1
    units = effective_units(codes, sources, weights)
    if units < 3:
        return math.nan
    size = np.abs(gaps).max()
    if size < 1e-9:
        return 1.0
    each = 1 if weights is None else weights
    means = class_means((gaps / size * each)[:, None], codes, classes)[:, 0]
    terms = (gaps / size - means[codes]) * each * balancing_weights(codes, classes)
    terms *= sources.leverage(codes) if sources else 1
    variance = covariance_of_sum(terms[:, None], sources)[0, 0] * units / (units - 1)
    return float(2 * stdtr(units - 1, -abs(means.mean()) / math.sqrt(max(variance, 1e-300))))
