"""How to measure: where to take the costs, and how to resample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evidstat.core.sources import Sources
from evidstat.metrics.campaigns import Campaign
from evidstat.metrics.operating import OperatingPoint
from evidstat.metrics.steps import A_DCF_THRESHOLD, AsvRates

ABOVE_ZERO = math.nextafter(0, 1)


@dataclass(frozen=True)
class Threshold:
    """A `value` on the scale of a file's scores, and the `llr` that it stands for.

    Scores at it or above are accepted or, if they are `negated`, those at it or below.
    """

    value: float
    llr: float
    negated: bool = False


@dataclass(frozen=True)
class Setting:
    """Each sequence calls for some measures, which are taken at each of its items.

    Attributes
    ----------
    points : The operating points of the detection cost.
    false_alarms : The rates at which to give the miss rate.
    asv_rates : A speaker system's rates for the t-DCF, or none.
    spoof_class : The class of spoofs that the a-DCF tells from the other non-targets, or none.
    decisions : The threshold at which to give both error rates, or none.
    searches : The column whose rows are one search, or none.
    departures : Why the figures are not those that the `campaign` would report, if they are not.
    """

    points: Sequence[OperatingPoint]
    replicates: int = 0
    seed: int = 0
    false_alarms: Sequence[float] = ()
    asv_rates: Sequence[AsvRates] = ()
    spoof_class: Sequence[str] = ()
    decisions: Sequence[Threshold] = ()
    searches: Sequence[str] = ()
    campaign: Campaign | None = None
    departures: Sequence[str] = ()
    bounds_count_trials: bool = False  # even where the sources are known

    @property
    def thresholds(self) -> list[float]:
        """The LLRs at which errors are counted, in order: each side of LR 1, and the measures' own."""
        own = [point.threshold for point in self.points] + [given.llr for given in self.decisions]
        return sorted({0.0, ABOVE_ZERO, *own, *(A_DCF_THRESHOLD for _ in self.spoof_class)})

    def counted(self, sources: Sources | None) -> Sources | None:
        """The sources that the bounds allow for, if any."""
        return None if self.bounds_count_trials else sources

    @property
    def needs_steps(self) -> bool:
        return bool(self.false_alarms or self.asv_rates or self.spoof_class)
