"""Methods against the best of them, on paired losses."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_counts, class_means
from evidstat.core.logit import balancing_weights
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.metrics.multiclass import balanced_mean

LEVEL = 0.05
_LEAST_BITS = 10


@dataclass(frozen=True)
class Difference:
    """A method's Cllr less the best method's, and its p-value after Holm's correction."""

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
) -> tuple[str, dict[str, Difference]]:
    """The eligible method with the least Cllr, and how every method differs from it."""
    from statsmodels.stats.multitest import multipletests

    costs = {name: balanced_mean(values, codes) for name, values in losses.items()}
    best = min(eligible or costs, key=lambda name: costs[name])
    pvalues = {
        name: paired_pvalue(values - losses[best], codes, sources)
        for name, values in losses.items()
        if name != best
        and math.isfinite(costs[name] + costs[best])
        and _has_errors(np.maximum(values, losses[best]), codes)
    }
    tested = {name: p for name, p in pvalues.items() if not math.isnan(p)}
    if tested:
        tested = dict(
            zip(tested, multipletests(list(tested.values()), method="holm")[1], strict=True)
        )
    return best, {
        name: Difference(
            0.0 if name == best else cost - costs[best], float(tested.get(name, math.nan))
        )
        for name, cost in costs.items()
    }


def _has_errors(losses: FloatArray, codes: IntArray) -> bool:
    """Whether every class has lost enough to test on. Rare errors that a sample lacks make it too keen."""
    return bool(np.bincount(codes, losses).min() >= _LEAST_BITS)


def paired_pvalue(gaps: FloatArray, codes: IntArray, sources: Sources | None) -> float:
    """A two-sided t test that the class-balanced mean of `gaps` is zero, robust to shared sources."""
    from scipy.special import stdtr

    classes = int(codes.max()) + 1
    units = sources.effective(codes) if sources else int(class_counts(codes, classes).min())
    if units < 3:
        return math.nan
    size = np.abs(gaps).max()
    if size < 1e-9:
        return 1.0
    means = class_means(gaps[:, None] / size, codes, classes)[:, 0]
    terms = (gaps / size - means[codes]) * balancing_weights(codes, classes)
    terms *= sources.leverage(codes) if sources else 1
    variance = covariance_of_sum(terms[:, None], sources)[0, 0] * units / (units - 1)
    return float(2 * stdtr(units - 1, -abs(means.mean()) / math.sqrt(max(variance, 1e-300))))
