"""Does it fail for some sources? Each one's mean LLRs, and whether a few make most of the errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.core.arrays import LN10, FloatArray, IntArray
from evidstat.core.logit import balancing_weights
from evidstat.core.sources import Sources
from evidstat.validation.totals import Sample

_FEW = 0.1  # of the sources
_LEAST_SOURCES = 8
_LEAST_ERRORS = 10
_SHUFFLES = 19


@dataclass(frozen=True)
class Concentration:
    """The fewest sources whose trials make over half of a sum, their `share` of it, and of the trials."""

    sources: list[int]
    share: float
    trials_share: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "sources": len(self.sources),
            "share": self.share,
            "trials_share": self.trials_share,
        }


@dataclass(frozen=True)
class BySource:
    """Each source's mean log10 LR in the trials of either class, (sources, 2), or NaN where it has none.

    `cost` and `misleading` are there only if a few sources make most of those.
    """

    means: FloatArray
    cost: Concentration | None
    misleading: Concentration | None
    names: list[str] | None = None  # only if they were asked for, since sources can be people

    @classmethod
    def of(cls, sample: Sample, sources: Sources, seed: int, names: list[str] | None) -> "BySource":
        codes, log10 = sample.codes.astype(np.intp), sample.evidence.log_ratios[:, 0] / LN10
        weights = balancing_weights(codes, 2) * (1 if sample.weights is None else sample.weights)
        finite = log10[np.isfinite(log10)]
        log10 = log10.clip(finite.min(initial=-1), finite.max(initial=1))
        means = np.empty((sources.count, 2))
        for code in (0, 1):
            own = weights * (codes == code)
            with np.errstate(invalid="ignore"):
                means[:, code] = _involved(sources, own * log10) / _involved(sources, own)
        wrong, losses = np.where(codes == 0, log10 < 0, log10 > 0), sample.losses()
        has_errors = np.count_nonzero(wrong) >= _LEAST_ERRORS
        cost, misleading = [
            _concentration(values, weights, codes, sources, seed)
            if has_errors and np.isfinite(values).all()
            else None
            for values in (losses, wrong.astype(float))
        ]
        return cls(means, cost, misleading, names)

    @property
    def blamed(self) -> list[int]:
        found = (number for few in (self.cost, self.misleading) if few for number in few.sources)
        return list(dict.fromkeys(found))

    def to_dict(self) -> dict[str, Any]:
        few = {"cost": self.cost, "misleading": self.misleading}
        figures: dict[str, Any] = {key: found and found.to_dict() for key, found in few.items()}
        return figures | {"names": self.names and [self.names[number] for number in self.blamed]}


def _involved(sources: Sources, values: FloatArray) -> FloatArray:
    """For each source, the sum over the trials that it takes part in."""
    as_second = np.bincount(sources.b, values * (sources.a != sources.b), sources.count)
    return np.asarray(np.bincount(sources.a, values, sources.count) + as_second, dtype=float)


def _fewest(sources: Sources, values: FloatArray) -> tuple[IntArray, float]:
    """The sources of the greatest sums, until their trials make over half of the whole; and that share."""
    order = np.argsort(-_involved(sources, values), kind="stable")
    rank = np.argsort(order)
    shares = (
        np.bincount(np.minimum(rank[sources.a], rank[sources.b]), values).cumsum() / values.sum()
    )
    last = int(np.argmax(shares > 0.5))
    return order[: last + 1], float(shares[last])


def _concentration(
    values: FloatArray, weights: FloatArray, codes: IntArray, sources: Sources, seed: int
) -> Concentration | None:
    """Rare errors fall on few sources by chance, so every shuffle of the trials must need more of them."""
    few, share = _fewest(sources, values * weights)
    if sources.count < _LEAST_SOURCES or len(few) > max(_FEW * sources.count, 1):
        return None
    trials_share = float(
        weights @ (np.isin(sources.a, few) | np.isin(sources.b, few)) / weights.sum()
    )
    if 2 * trials_share > share:
        return None
    rng, rows = np.random.default_rng([seed, 3]), np.lexsort((values, sources.b, sources.a, codes))
    shuffled, first = np.empty(len(rows)), np.count_nonzero(codes == 0)
    for _ in range(_SHUFFLES):
        for part in (rows[:first], rows[first:]):
            shuffled[part] = rng.permutation(values[part])
        if len(_fewest(sources, shuffled * weights)[0]) <= len(few):
            return None
    return Concentration(few.tolist(), share, trials_share)
