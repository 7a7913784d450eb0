"""How to measure: where to take the costs, and how to resample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evidstat.core.sources import Sources
from evidstat.metrics.operating import OperatingPoint
from evidstat.metrics.steps import AsvRates

ABOVE_ZERO = math.nextafter(0, 1)


@dataclass(frozen=True)
class Setting:
    """Each sequence calls for some measures, which are taken at each of its items.

    Attributes
    ----------
    points : The operating points of the detection cost.
    false_alarms : The rates at which to give the miss rate.
    asv_rates : A speaker system's rates for the t-DCF, or none.
    spoof_class : The class of spoofs that the a-DCF tells from the other non-targets, or none.
    """

    points: Sequence[OperatingPoint]
    replicates: int = 0
    seed: int = 0
    false_alarms: Sequence[float] = ()
    asv_rates: Sequence[AsvRates] = ()
    spoof_class: Sequence[str] = ()
    bounds_count_trials: bool = False  # even where the sources are known

    @property
    def thresholds(self) -> list[float]:
        """The LLRs at which errors are counted, in order: each side of LR 1, and the points' own."""
        return sorted({0.0, ABOVE_ZERO, *(point.threshold for point in self.points)})

    def counted(self, sources: Sources | None) -> Sources | None:
        """The sources that the bounds allow for, if any."""
        return None if self.bounds_count_trials else sources

    @property
    def needs_steps(self) -> bool:
        return bool(self.false_alarms or self.asv_rates or self.spoof_class)
