"""New cases as a frozen model weighs them. A `Flag` tests what is known of them here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.casework.comparer import MeasuredItem
from evidstat.casework.frozen import FrozenModel
from evidstat.casework.issuing import Issued, evidence_in_range, issue
from evidstat.casework.sides import Sides
from evidstat.core.arrays import BoolArray, FloatArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence

_FAR = 1e6  # times the training range


@dataclass(frozen=True)
class WeighedCases:
    """A row of scores for each case, on the model's scale. A case of measurements also has two `items`.

    Unless `unbounded`, a score beyond the training range counts as the nearest one within it, and an LR
    is held within the bounds. Without `sides` there is evidence, but no LR.
    """

    model: FrozenModel
    scores: FloatArray
    covariates: Covariates | None = None
    sides: Sides | None = None
    unbounded: bool = False
    items: Sequence[MeasuredItem] = ()

    @cached_property
    def inputs(self) -> FloatArray:
        return self.model.estimator.inputs_(self.scores)

    @cached_property
    def outside(self) -> BoolArray:
        """The cases that have an input beyond its training range."""
        return self._in_range[1]

    @property
    def moved(self) -> BoolArray:
        return self.outside & (not self.unbounded)

    @cached_property
    def evidence(self) -> Evidence:
        """The evidence before any bounds."""
        if not self.unbounded:
            return self._in_range[0]
        if np.isinf(self.inputs).any():
            cause = "An infinite score has no unbounded evidence."
            raise InputError(cause, "Leave out --unbounded.", option="unbounded")
        return self.model.estimator.evidence_of_inputs(self.inputs, self.covariates)

    @cached_property
    def issued(self) -> Issued:
        """What is stated. With `unbounded`, `within_bounds` is what the validation would allow."""
        if self.sides and self.model.bounds_to_issue(self.unbounded) is None:
            return issue(self.evidence, None, self.sides)
        return self.within_bounds

    @cached_property
    def within_bounds(self) -> Issued:
        return issue(self.evidence, self.model.bounds_log10, self.sides)

    def at_least(self) -> BoolArray:
        """The cases that were held at a limit, and whose LR would be no weaker without it."""
        assert self.sides is not None
        estimator, free, llr = self.model.estimator, self.evidence, self.issued.llr
        if self.moved.any():  # an input may be too far out to compute with
            (low, high), reach = estimator.range_, _FAR * np.ptp(estimator.range_, axis=0)
            x = self.inputs.clip(low - reach, high + reach)
            free = estimator.evidence_of_inputs(x, self.covariates)
        is_no_weaker = np.sign(llr) * self.sides.llr(free) >= np.abs(llr) - 1e-9
        return (self.moved | self.issued.limited) & is_no_weaker

    def interval(self) -> FloatArray:
        """For each case, a 95% interval from the LLRs that the refits give under the same limits."""
        model, sides = self.model, self.sides
        assert sides is not None
        x = self.inputs if self.unbounded else self.inputs.clip(*model.estimator.range_)
        return model.refits.interval(
            lambda refit, rows: model.llr(refit.evidence_of_inputs(x[rows]), sides, self.unbounded),
            len(x),
        )

    def unsupported(self) -> BoolArray | bool:
        """The cases whose bounds were lifted, and whose LR is beyond them or has none."""
        if not (self.unbounded and self.sides):
            return False
        return self.model.bounds_log10 is None or self.within_bounds.limited

    def unlike_training(self) -> BoolArray:
        support = self.model.support
        return ~support.holds(self.inputs) if support else self.outside

    def on_a_turn(self) -> BoolArray:
        x, found = self.inputs.clip(*self.model.estimator.range_)[:, 0], np.zeros_like(self.outside)
        for low, high in self.model.turns():
            found |= (x >= low) & (x <= high)
        return found

    def pooled(self) -> BoolArray:
        """The cases whose covariates the model has not seen."""
        if self.covariates is None:
            return np.zeros_like(self.outside)
        return self.model.estimator.falls_back(self.covariates)

    def odd_covariate(self) -> BoolArray | bool:
        if self.covariates is None:
            return False
        return self.model.estimator.is_beyond(self.covariates) & ~self.pooled()

    @cached_property
    def _in_range(self) -> tuple[Evidence, BoolArray]:
        return evidence_in_range(self.model.estimator, self.inputs, self.covariates)
