"""What each score of a fusion contributes to the LR that a case is given."""

from dataclasses import dataclass

import numpy as np

from evidstat.casework.frozen import FrozenModel
from evidstat.casework.sides import Sides
from evidstat.core.arrays import LN10, FloatArray
from evidstat.core.conditions import Covariates
from evidstat.models.shapley import shapley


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
