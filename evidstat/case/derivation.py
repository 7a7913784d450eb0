"""The steps from a case's data to its LR, for an expert to recompute."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.case.comparison_lrs import Comparisons
from evidstat.core.arrays import LN10, FloatArray
from evidstat.frozen.issuing import bounded_among
from evidstat.models.counts import Counts
from evidstat.models.shapley import shapley

_MOST_EXPLAINED_SCORES = 500  # the work grows with their square


@dataclass(frozen=True)
class Derivation:
    """All logarithms are to base 10.

    Attributes
    ----------
    inputs, used : The estimator's inputs by name, as they came and as held within their range.
    calibrated : The LR that the calibration gives, before any bounds.
    likelihoods : If a side has several classes, that of each within the bounds, against the greatest.
    counts : For the method counts, the category's trials and all the trials of each class: first in the
        pool, and then for any examiner.
    """

    inputs: dict[str, float]
    used: dict[str, float]
    calibrated: float
    likelihoods: dict[Any, float]
    counts: list[dict[Any, tuple[int, int]]]

    @classmethod
    def of(cls, comparisons: Comparisons, row: int) -> "Derivation":
        model, sides = comparisons.model, comparisons.sides
        assert sides is not None
        evidence = comparisons.evidence[[row]]
        x = comparisons.inputs[row]
        terms = model.estimator.inputs_.terms
        weighed = bounded_among(
            evidence, model.bounds_to_issue(comparisons.unbounded), sides.classes
        )
        logs = (weighed.log_likelihoods[0] - weighed.log_likelihoods.max()) / LN10
        counts = []
        if isinstance(model.estimator, Counts):
            covariates = comparisons.covariates and comparisons.covariates[[row]]
            for some, every in model.estimator.counts_of(x[None], covariates):
                by_class = zip(model.classes, some, every, strict=True)
                counts.append(
                    {name: (int(a), int(b)) for name, a, b in by_class if name in sides.classes}
                )
        return cls(
            dict(zip(terms, x.tolist(), strict=True)),
            dict(zip(terms, comparisons.held_inputs[row].tolist(), strict=True)),
            float(sides.llr(evidence)[0] / LN10),
            dict(zip(weighed.classes, logs.tolist(), strict=True)) if sides.grouped else {},
            counts,
        )


@dataclass(frozen=True)
class Contributions:
    """A baseline and a step for each score column, in log10. They add up to the issued LR."""

    baseline: float
    steps: dict[str, float]


def contributions(comparisons: Comparisons, row: int) -> Contributions | None:
    """For one comparison, if the model is a fusion. Any covariates stay its own.

    The method is that of the estimator's `explain`, but what it splits is the LR within its limits, so
    that a report explains the LR that it states.
    """
    estimator = comparisons.model.estimator
    inputs = estimator.inputs_
    if not 2 <= inputs.count <= _MOST_EXPLAINED_SCORES or inputs.scale.per_class or inputs.levels:
        return None

    def log10_lr(x: FloatArray) -> FloatArray:
        assert comparisons.sides is not None
        covariates = comparisons.covariates and comparisons.covariates[np.full(len(x), row)]
        evidence = estimator.evidence_of_inputs(x, covariates)
        return (
            comparisons.model.llr(evidence, comparisons.sides, comparisons.unbounded)[:, None]
            / LN10
        )

    x = comparisons.held_inputs[[row]]
    shares = shapley(log10_lr, x, estimator.usual_background(), None, np.random.default_rng(0))
    steps = dict(zip(inputs.names, shares.values.ravel().tolist(), strict=True))
    return Contributions(shares.baseline.item(), steps)
