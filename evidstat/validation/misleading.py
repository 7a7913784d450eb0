"""How often evidence misled, how badly, and whether the trials refute an LR."""

import math
from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import LN10, BoolArray, FloatArray
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.validation.bootstrap import Interval
from evidstat.validation.totals import Sample

_REFUTING_LEVEL = 0.01


@dataclass(frozen=True)
class Misled:
    """The trials of one class on which another was favoured, and a 95% interval for their share.

    If the trials weigh unequally, the interval is that of the `weighted_share`.
    """

    name: str
    count: int
    trials: int
    interval: Interval
    weighted_share: float | None = None

    def to_dict(self) -> dict[str, object]:
        found = {
            "class": self.name,
            "count": self.count,
            "trials": self.trials,
            "ci": self.interval,
        }
        return found | (
            {} if self.weighted_share is None else {"weighted_share": self.weighted_share}
        )


@dataclass(frozen=True)
class Worst:
    """A misleading LR, as log10 of that of the `favoured` class to the `true` one."""

    log10: float
    true: str
    favoured: str


def misled(sample: Sample, sources: Sources | None) -> list[Misled]:
    """Each class's misleading trials, with Clopper and Pearson's interval on the effective trials."""
    found = []
    for code, name in enumerate(sample.evidence.classes):
        trials, share = int(sample.counts[code]), None
        if sources is None and len(sample.counts) == 2 and not sample.weighting:
            # The sorted LLRs tell the count at once.
            pair = sample.pair
            above = trials - pair.nontargets.searchsorted(0.0, "right")
            count, size = int(above if code else pair.targets.searchsorted(0.0)), float(trials)
        else:
            rows = sample.codes == code
            ratios = sample.evidence[rows].log_ratios  # against the last class
            true_class = ratios[:, code] if code < ratios.shape[1] else 0.0
            wrong = true_class < ratios.max(axis=1, initial=0.0)
            each = 1 if sample.frequencies is None else sample.frequencies[rows]
            count = int((wrong * each).sum())
            weights = None if sample.weights is None else sample.weights[rows]
            share = None if weights is None else float(np.average(wrong, weights=weights))
            size = effective_trials(wrong, sources[rows] if sources else None, weights)
        interval = binomial_interval(count / trials if share is None else share, size)
        is_plain = share is None or (
            sample.frequencies is not None and math.isclose(share, count / trials)
        )
        found.append(Misled(name, count, trials, interval, None if is_plain else share))
    return found


def share_interval(flagged: BoolArray, sources: Sources | None, tail: float = 0.025) -> Interval:
    """The interval of `misled`, for the share of trials that are flagged in any way."""
    return binomial_interval(float(flagged.mean()), effective_trials(flagged, sources), tail)


def trials_to_show(rate: float) -> int:
    """The rule of three: with fewer trials, even no error at all leaves this rate in doubt."""
    return math.ceil(round(3 / rate, 6))


def worst_misleading(sample: Sample, refuted_only: bool = False) -> Worst | None:
    """The strongest LR against a trial's own class, or the strongest that the trials refute, if any.

    Calibrated evidence gives a trial an LR of x against its class at most once in x times. An LR is
    refuted if, by that rule, its class's trials would hold one so strong under once in a hundred.
    """
    pairs = sample.pairs.values()
    llrs = np.array([(-pair.targets[0], pair.nontargets[-1]) for pair in pairs]).ravel()
    if refuted_only:
        counts = dict(zip(sample.evidence.classes, sample.counts.tolist(), strict=True))
        trials = np.array([counts[name] for names in sample.pairs for name in names])
        llrs = np.where(llrs > np.log(len(llrs) * trials / _REFUTING_LEVEL), llrs, 0)
    if llrs.max(initial=0) <= 0:
        return None
    pair, side = divmod(int(llrs.argmax()), 2)
    names = list(sample.pairs)[pair]
    return Worst(float(llrs.max()) / LN10, names[side], names[1 - side])


def effective_trials(
    wrong: BoolArray, sources: Sources | None, weights: FloatArray | None = None
) -> float:
    """Korn and Graubard's adjustment for sources and for weights, whose mean is 1.

    With no error to judge by, a source is one trial.
    """
    from scipy.special import stdtrit

    if sources is None and weights is None:
        return len(wrong)
    sources = sources or Sources.one_each(len(wrong))
    share = float(np.average(wrong, weights=weights))
    one_class = np.zeros(len(wrong), dtype=np.intp)
    units = sources.effective(one_class, weights)
    if not 0 < share < 1 or units < 2:
        return units
    terms = (wrong - share) * sources.leverage(one_class) / len(wrong)
    terms = terms if weights is None else terms * weights
    variance = covariance_of_sum(terms[:, None], sources)[0, 0] * units / (units - 1)
    size = min(len(wrong), share * (1 - share) / max(variance, 1e-300))
    return float(max(size * (1.96 / stdtrit(units - 1, 0.975)) ** 2, min(units, size)))


def binomial_interval(share: float, size: float, tail: float = 0.025) -> Interval:
    """Clopper and Pearson's."""
    from scipy.special import betaincinv

    count = share * size
    low = betaincinv(count, size - count + 1, tail) if share > 0 else 0.0
    return float(low), float(betaincinv(count + 1, size - count, 1 - tail)) if share < 1 else 1.0
