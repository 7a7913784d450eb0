"""Whether a frozen model does worse on new trials than it did in its validation."""

import math
from dataclasses import dataclass

from evidstat.casework.findings import Cost, Findings
from evidstat.validation.assessment import Assessment
from evidstat.validation.bootstrap import Interval

_USUAL_OUT_OF_RANGE = 0.05
_CALIBRATION_LEVEL = 0.01
_LEAST_BITS = 0.05
_LEAST_SHARE = 0.1  # of the validation's Cllr


@dataclass(frozen=True)
class Drift:
    """The new Cllr less the validation's, with a 95% interval, and three signs of drift.

    A sign is None where it could not be judged.
    """

    change: float
    change_interval: Interval
    costs_more: bool | None
    out_of_range: bool
    miscalibrated: bool | None

    @classmethod
    def of(cls, before: Findings, now: Assessment, out_of_range: Interval) -> "Drift":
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
        )

    @property
    def drifted(self) -> bool | None:
        """None if no sign shows, but the costs could not be compared."""
        if self.costs_more or self.out_of_range or self.miscalibrated:
            return True
        return None if self.costs_more is None else False


def _difference(new: Cost, old: Cost) -> tuple[float, Interval]:
    """The difference of independent costs, with Zou and Donner's (2008) interval from theirs."""
    change = new.value - old.value
    below = math.hypot(new.value - new.interval[0], old.interval[1] - old.value)
    above = math.hypot(new.interval[1] - new.value, old.value - old.interval[0])
    return change, (change - below, change + above)
