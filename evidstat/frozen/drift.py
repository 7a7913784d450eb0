"""Whether a frozen model does worse on new trials than it did in its validation."""

import math
from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import LN10
from evidstat.core.errors import counted, quoted
from evidstat.core.scales import likelihood_ratio
from evidstat.core.sources import Sources
from evidstat.frozen.validation_record import Cost, ValidationRecord
from evidstat.validation.assessment import AsIssued, Assessment
from evidstat.validation.bootstrap import Interval
from evidstat.validation.misleading import share_interval

_USUAL_OUT_OF_RANGE = 0.05
_CALIBRATION_LEVEL = 0.01
_LEAST_BITS = 0.05
_LEAST_SHARE = 0.1  # of the validation's Cllr


DRIFTED, HOLDS, CANNOT_TELL = "drifted", "holds", "cannot tell"
LEAST_SOURCES_TO_HOLD = 20  # effective ones


@dataclass(frozen=True)
class Coverage:
    """How far a check's trials can say anything of a model.

    Attributes
    ----------
    own, outside, unchecked : The shares that are the validation's own, that are outside the scope, and that
        have no value to check the scope by.
    trials, sources : How many were judged, being new and within the scope; and their effective sources.
    levels, missing_levels : By column, the validation's levels that those have, and the ones that they lack.
    """

    own: float
    outside: float
    unchecked: float
    trials: int
    sources: int
    levels: dict[str, list[str]]
    missing_levels: dict[str, list[str]]

    @property
    def obstacle(self) -> str:
        """Why no verdict can be given, whatever the figures."""
        reasons = {
            "most of the trials are the validation's own": self.own >= 0.5,
            "most of the trials are outside the model's scope": self.outside > 0.5,
            "the trials lack the columns of the model's scope": self.unchecked > 0.5,
            "a class has no new trials within the scope": not self.sources,
        }
        return next((reason for reason, holds in reasons.items() if holds), "")


@dataclass(frozen=True)
class Overstated:
    """A bound on the LR of the `favoured` class that `count` trials of the `true` one reached."""

    favoured: str
    true: str
    count: int
    bound_log10: float
    observed_log10: float


def overstated_bound(issued: AsIssued, sources: Sources | None) -> Overstated | None:
    """The bound that new trials refute most clearly, if they refute any.

    The trials that reach a sound bound have at least that LR. It is refuted if theirs is under half of it,
    and also under it with the wrong class's share at the lower end of its interval.
    """
    if (bounds := issued.bounds_log10) is None:
        return None
    codes, classes = issued.sample.codes, issued.sample.evidence.classes
    logs, faults = issued.sample.evidence.log_likelihoods / LN10, []
    level = 0.05 / (len(classes) * (len(classes) - 1))
    at_bound = [
        logs[codes == true] - logs[codes == true, true, None] >= bounds[:, true] - 1e-9
        for true in range(len(classes))
    ]
    for true, reached in enumerate(at_bound):
        for favoured in np.flatnonzero(reached.any(axis=0) & (bounds[:, true] > 0)):
            bound = bounds[favoured, true]
            wrong = reached[:, favoured]
            rightly = logs[codes == favoured]
            share = ((rightly[:, favoured] - rightly[:, true] >= bound - 1e-9).sum() + 1) / (
                len(rightly) + 1
            )
            lowest = share_interval(wrong, sources and sources[codes == true], level)[0]
            if share / wrong.mean() < 10**bound / 2 and share < lowest * 10**bound:
                observed = math.log10(share / wrong.mean())
                faults.append(
                    Overstated(classes[favoured], classes[true], int(wrong.sum()), bound, observed)
                )
    return max(faults, key=lambda fault: fault.bound_log10 - fault.observed_log10, default=None)


@dataclass(frozen=True)
class Drift:
    """The new Cllr less the validation's, with a 95% interval, and four signs of drift.

    A sign is None where it could not be judged.
    """

    change: float
    change_interval: Interval
    costs_more: bool | None
    out_of_range: bool
    miscalibrated: bool | None
    overstated: Overstated | None

    @classmethod
    def of(cls, before: ValidationRecord, now: Assessment, out_of_range: Interval) -> "Drift":
        """The costs compared are those as issued, unless the validation has none.

        `out_of_range` is the interval of the share of new trials that the validation did not cover.
        """
        measured = now.issued if before.issued and now.issued else now
        change, interval = _difference(Cost.of(measured.performance), before.cost)
        # Beyond the ends of n training rows, 2 in n + 1 ordinary cases are expected.
        usual = max(_USUAL_OUT_OF_RANGE, 3 * 2 / (sum(before.counts.values()) + 1))
        test, more_lost = now.calibration, now.calibration.bits_lost - before.bits_lost
        matters = more_lost > max(_LEAST_BITS, _LEAST_SHARE * before.unbounded.value)
        untested = math.isnan(test.pvalue + more_lost)
        return cls(
            change,
            interval,
            costs_more=None if math.isnan(interval[0]) else bool(interval[0] > 0),
            out_of_range=bool(out_of_range[0] > usual),
            miscalibrated=None if untested else bool(test.pvalue < _CALIBRATION_LEVEL and matters),
            overstated=overstated_bound(now.issued, now.sources) if now.issued else None,
        )

    @property
    def drifted(self) -> bool | None:
        """None if no sign shows, but the costs could not be compared."""
        if self.costs_more or self.out_of_range or self.miscalibrated or self.overstated:
            return True
        return None if self.costs_more is None else False

    def signs(self, share_out_of_range: float) -> list[str]:
        """Those that show, in words."""
        signs = {
            "it costs measurably more than in its validation": self.costs_more,
            f"{share_out_of_range:.1%} of the new trials are out of its range": self.out_of_range,
            "its LRs have lost calibration": self.miscalibrated,
        }
        if fault := self.overstated:
            limit, observed = (
                likelihood_ratio(lr, True) for lr in (fault.bound_log10, fault.observed_log10)
            )
            trials = counted(fault.count, f"new {quoted(fault.true)} trial")
            text = f"{trials} reached its limit of {limit} in favour of"
            signs[
                f"{text} {quoted(fault.favoured)}, where the new trials support about {observed}"
            ] = True
        return [sign for sign, holds in signs.items() if holds]


def _difference(new: Cost, old: Cost) -> tuple[float, Interval]:
    """The difference of independent costs, with Zou and Donner's (2008) interval from theirs."""
    change = new.value - old.value
    below = math.hypot(new.value - new.interval[0], old.interval[1] - old.value)
    above = math.hypot(new.interval[1] - new.value, old.value - old.interval[0])
    return change, (change - below, change + above)
