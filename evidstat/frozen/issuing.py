"""The one definition of an issued LR. Validation, `apply` and ``evaluate --model`` all call `issue`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evidstat.core.arrays import LN10, BoolArray, FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence, evidence_of_ratios
from evidstat.frozen.sides import Sides
from evidstat.models.base import EvidenceModel
from evidstat.validation.assessment import AsIssued
from evidstat.validation.misleading import worst_misleading
from evidstat.validation.performance import measure_some
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample


@dataclass(frozen=True)
class Issued:
    """Evidence within its bounds and, if two sides were given, their LLRs.

    Attributes
    ----------
    beyond_bounds : The rows in which the LR of some two classes was beyond its bound.
    limited : The rows whose `llr` the bounds changed.
    """

    evidence: Evidence
    beyond_bounds: BoolArray
    llr: FloatArray
    limited: BoolArray


def evidence_in_range(
    model: EvidenceModel, x: FloatArray, covariates: Covariates | None = None
) -> tuple[Evidence, BoolArray]:
    """The evidence of inputs that are each held within the training range, and the rows that moved."""
    within = x.clip(*model.range_)
    return model.evidence_of_inputs(within, covariates), (within != x).any(axis=1)


def issue(
    evidence: Evidence, bounds_log10: FloatArray | None, sides: Sides | None = None
) -> Issued:
    """Hold what `evidence_in_range` gave to the greatest LR of each class to each other, if any.

    The classes that are on neither side are dropped before the rest are bounded for the LLR.
    """
    held = evidence if bounds_log10 is None else evidence.bounded(bounds_log10 * LN10)
    beyond_bounds = (held.log_ratios != evidence.log_ratios).any(axis=1)
    if sides is None:
        return Issued(held, beyond_bounds, np.empty(0), np.zeros_like(beyond_bounds))
    llr = sides.llr(bounded_among(evidence, bounds_log10, sides.classes))
    return Issued(held, beyond_bounds, llr, np.abs(llr - sides.llr(evidence)) > 1e-9)


def bounded_among(
    evidence: Evidence, bounds_log10: FloatArray | None, classes: list[Any]
) -> Evidence:
    """The evidence about some of its classes, within their bounds."""
    weighed, places = evidence.subset(classes), [*map(evidence.classes.index, classes)]
    return (
        weighed
        if bounds_log10 is None
        else weighed.bounded(bounds_log10[np.ix_(places, places)] * LN10)
    )


def issued_in_validation(
    free: Sample,
    in_range: tuple[Evidence, BoolArray],
    group: IntArray,
    sources: Sources | None,
    setting: Setting,
    bounds: FloatArray | None = None,
) -> AsIssued:
    """Measure held-out trials as a saved model would issue them. `free` has no limits.

    Each `group` of trials is held to the bounds of all the other groups, so that no trial helps to set
    its own. The saved model's `bounds` are those of all the trials, unless they are given.
    """
    (evidence, moved), counted = in_range, setting.counted(sources)
    held, at_a_limit = evidence.log_ratios.copy(), moved.copy()
    for number in np.unique(group):
        rows, others = group == number, np.flatnonzero(group != number)
        issued = issue(evidence[rows], free[others].bounds_log10(counted and counted[others]))
        held[rows] = issued.evidence.log_ratios
        at_a_limit[rows] |= issued.beyond_bounds
    sample = replace(free, evidence=evidence_of_ratios(held, evidence.classes))
    bounds = free.bounds_log10(counted) if bounds is None else bounds
    count = "sources" if counted else "trials"
    worst = worst_misleading(replace(free, evidence=issue(evidence, bounds).evidence))
    performance = measure_some(sample, sources, setting, ["cllr"])
    return AsIssued(sample, performance, float(at_a_limit.mean()), bounds, count, worst)
