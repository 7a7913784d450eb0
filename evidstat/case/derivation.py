"""The steps from a case's data to its LR, for an expert to recompute."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.case.comparisons import Comparisons
from evidstat.core.arrays import LN10, FloatArray
from evidstat.core.conditions import Covariates
from evidstat.frozen.formula import Formula, formulas
from evidstat.frozen.issuing import bounded_among
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.sides import Sides
from evidstat.models.counts import Counts
from evidstat.models.shapley import shapley


@dataclass(frozen=True)
class Derivation:
    """All logarithms are to base 10.

    Attributes
    ----------
    raw : A two-level model's LR before calibration, if there is such a model.
    inputs, used : The estimator's inputs by name, as they came and as held within their range.
    formula, calibrated : The calibration, if it is a line; and the LR that it gives before any bounds.
    likelihoods : If a side has several classes, that of each within the bounds, against the greatest.
    counts : For the method counts, the category's trials and all the trials of each class: first in the
        pool, and then for any examiner.
    """

    raw: float | None
    inputs: dict[str, float]
    used: dict[str, float]
    formula: Formula | None
    calibrated: float
    likelihoods: dict[Any, float]
    counts: list[dict[Any, tuple[int, int]]]

    @classmethod
    def of(cls, cases: Comparisons, row: int) -> "Derivation":
        model, sides, evidence = cases.model, cases.sides, cases.evidence[[row]]
        assert sides is not None
        x, terms = cases.inputs[row], model.estimator.inputs_.terms
        used = x if cases.unbounded else x.clip(*model.estimator.range_)
        lines = [] if sides.grouped else formulas(model, [(sides.classes[0], sides.classes[1])])
        weighed = bounded_among(evidence, model.bounds_to_issue(cases.unbounded), sides.classes)
        logs = (weighed.log_likelihoods[0] - weighed.log_likelihoods.max()) / LN10
        estimator, covariates = model.estimator, cases.covariates and cases.covariates[[row]]
        tables = estimator.counts_of(x[None], covariates) if isinstance(estimator, Counts) else []
        return cls(
            float(cases.pairs[row].raw_llrs[0] / LN10) if cases.pairs else None,
            dict(zip(terms, x.tolist(), strict=True)),
            dict(zip(terms, used.tolist(), strict=True)),
            lines[0] if lines else None,
            float(sides.llr(evidence)[0] / LN10),
            dict(zip(weighed.classes, logs.tolist(), strict=True)) if sides.grouped else {},
            [
                {
                    name: (int(some[k]), int(every[k]))
                    for k, name in enumerate(model.classes)
                    if name in sides.classes
                }
                for some, every in tables
            ],
        )


@dataclass(frozen=True)
class Contributions:
    """A baseline and a step for each score column, in log10. They add up to the issued LR."""

    baseline: float
    steps: dict[str, float]


def contributions(
    frozen: FrozenModel,
    scores: FloatArray,
    sides: Sides,
    unbounded: bool,
    covariates: Covariates | None,
) -> Contributions | None:
    """For one row of `scores`, if the model is a fusion. Any covariates stay the case's own.

    The method is that of the estimator's `explain`, but what it splits is the LR within its limits, so
    that a report explains the LR that it states.
    """
    model = frozen.estimator
    if model.inputs_.count < 2 or model.inputs_.scale.per_class or model.inputs_.levels:
        return None

    def log10_lr(x: FloatArray) -> FloatArray:
        same_covariates = covariates and covariates[np.zeros(len(x), dtype=np.intp)]
        return (
            frozen.llr(model.evidence_of_inputs(x, same_covariates), sides, unbounded)[:, None]
            / LN10
        )

    x = model.inputs_(scores)
    x = x if unbounded else x.clip(*model.range_)
    found = shapley(log10_lr, x, model.usual_background(), None, np.random.default_rng(0))
    steps = dict(zip(model.inputs_.names, found.values.ravel().tolist(), strict=True))
    return Contributions(found.baseline.item(), steps)
