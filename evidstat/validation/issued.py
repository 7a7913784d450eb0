"""Held-out evidence as a frozen model would issue it: within the training range, and bounded."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.core.arrays import LN10, BoolArray, IntArray
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.bounds import elub_of
from evidstat.validation.performance import Performance, Setting, measure_sample
from evidstat.validation.totals import Sample


@dataclass(frozen=True)
class AsIssued:
    """The evidence that would be issued, its measures, and the share that was held at a limit."""

    sample: Sample
    performance: Performance
    share_bounded: float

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
    trial helps to set its own. More than two classes have no bounds.
    """
    evidence, bounded, classes = in_range, moved, in_range.classes
    if len(classes) == 2:
        unbounded, llr = free.evidence.llr(*classes), in_range.llr(*classes)
        held = np.zeros(len(llr))
        order = np.argsort(unbounded)  # once, so that each group's sort has nothing to do
        for own in np.unique(group):
            others = order[group[order] != own]
            if len(np.unique(is_target := free.codes[others] == 0)) == 2:
                bounds = elub_of(Evaluation.from_labels(unbounded[others], is_target))
                held[group == own] = llr[group == own].clip(*np.multiply(bounds, LN10))
        evidence, bounded = Evidence.from_llr(held, classes), moved | (held != llr)
    sample = Sample(evidence, free.codes, free.target)
    return AsIssued(sample, measure_sample(sample, sources, setting), float(bounded.mean()))
