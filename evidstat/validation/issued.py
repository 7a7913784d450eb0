"""Held-out evidence as a frozen model would issue it: within the training range, and bounded."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evidstat.core.arrays import LN10, BoolArray, FloatArray, IntArray
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence, evidence_of_ratios
from evidstat.validation.performance import Performance, measure_some
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample


@dataclass(frozen=True)
class AsIssued:
    """The evidence that would be issued, its measures, and the share that was held at a limit."""

    sample: Sample
    performance: Performance
    share_bounded: float
    bounds_log10: FloatArray | None  # those of the saved model, for each class against each other

    def to_dict(self) -> dict[str, Any]:
        own = self.performance
        figures = {"cllr": own["cllr"], "cllr_ci": own.interval("cllr")}
        worst = {"worst_misleading_log10": own["worst_misleading_log10"]}
        return figures | {"share_bounded": self.share_bounded} | worst


def as_issued(
    free: Sample,
    in_range: Evidence,
    moved: BoolArray,
    group: IntArray,
    sources: Sources | None,
    setting: Setting,
) -> AsIssued:
    """From the unbounded evidence, and that of the scores `moved` into the training range.

    The LRs of each `group` of trials are held to the ELUB bounds of all the other groups, so that no
    trial helps to set its own.
    """
    held = in_range.log_ratios.copy()
    for own in np.unique(group):
        bounds = free[np.flatnonzero(group != own)].bounds_log10
        held[group == own] = in_range[group == own].bounded(bounds * LN10).log_ratios
    bounded = moved | (held != in_range.log_ratios).any(axis=1)
    sample = replace(free, evidence=evidence_of_ratios(held, in_range.classes))
    performance = measure_some(sample, sources, setting, ("cllr", "worst_misleading_log10"))
    return AsIssued(sample, performance, float(bounded.mean()), free.bounds_log10)
