"""New cases as a frozen model weighs them. A `Flag` tests what is known of them here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.case.items import MeasuredItem
from evidstat.case.pairs import ItemPair
from evidstat.core.arrays import LN10, BoolArray, FloatArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence
from evidstat.frozen.issuing import Issued, evidence_in_range, issue
from evidstat.frozen.later_check import LaterCheck
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.sides import Sides
from evidstat.io.table import Table
from evidstat.io.values.numbers import split_numbers
from evidstat.models.base import EvidenceModel

_COMPUTABLE = 1e6  # times the training range
_CLEARLY_BEYOND = float(np.log(2))  # an LR that its limits changed by less is "about" its value
# An input is far out if it is this many times as far beyond the training range as the nearest class's
# mean is within it. That distance counts as at least a share of the gap between the classes' means.
_FAR_TAILS, _LEAST_TAIL = 1.5, 0.1


@dataclass(frozen=True)
class Comparisons:
    """A row of scores for each case, on the model's scale. Measurements also have their `pairs` of items.

    Unless `unbounded`, a score beyond the training range counts as the nearest one within it, and an LR
    is held within the bounds. Without `sides` there is evidence, but no LR. `table` has the rows that the
    scores are from, in its `score_columns`; without it, the scope is not checked. The scores of a row
    that `failed` only hold its place.
    """

    model: FrozenModel
    scores: FloatArray
    covariates: Covariates | None = None
    sides: Sides | None = None
    unbounded: bool = False
    pairs: Sequence[ItemPair] = ()
    table: Table | None = None
    score_columns: Sequence[str] = ()
    failed: BoolArray | bool = False
    later_check: LaterCheck | None = None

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

    @property
    def llr(self) -> FloatArray:
        return self.issued.llr

    @cached_property
    def free_llr(self) -> FloatArray:
        assert self.sides is not None
        return self.sides.llr(self.without_limits)

    def in_overstated_band(self) -> BoolArray | bool:
        """The cases whose LR is in a band of the verbal scale that the validation found overstated."""
        found, sides = self.model.record, self.sides
        bands = found.bands_for(sides.classes, self.unbounded) if found and sides else []
        flagged = [band.holds(self.llr / LN10) for band in bands if band.overstated]
        return np.any(flagged, axis=0) if flagged else False

    def llrs_of(self, refit: EvidenceModel) -> tuple[FloatArray, FloatArray]:
        """`llr` and `free_llr` by another fit of the calibration."""
        assert self.sides is not None
        held, free = (
            refit.evidence_of_inputs(x, self.covariates) for x in (self._held, self._computable)
        )
        return self.model.llr(held, self.sides, self.unbounded), self.sides.llr(free)

    @cached_property
    def within_bounds(self) -> Issued:
        return issue(self.evidence, self.model.bounds_log10, self.sides)

    @cached_property
    def without_limits(self) -> Evidence:
        """The evidence of the inputs as they are, unless they are too far out to compute with."""
        if not self.moved.any():
            return self.evidence
        return self.model.estimator.evidence_of_inputs(self._computable, self.covariates)

    def at_least(self) -> BoolArray:
        """The cases whose LR its limits clearly weakened, and whose interval is nowhere weaker than it."""
        llr, sign = self.issued.llr, np.sign(self.issued.llr)
        found = sign * (self.free_llr - llr) > _CLEARLY_BEYOND
        if self.model.refits.estimators and found.any():
            ends = sign[found, None] * self.interval(found)
            found[found] = ends.min(axis=1) >= np.abs(llr[found]) - 1e-9
        return found

    def interval(self, rows: BoolArray | slice = slice(None)) -> FloatArray:
        """For each case, a 95% interval from the LLRs that the refits give under the same limits."""
        model, sides = self.model, self.sides
        assert sides is not None
        x, covariates = self._held[rows], self.covariates and self.covariates[rows]
        return model.refits.interval(
            lambda refit, part: model.llr(
                refit.evidence_of_inputs(x[part], covariates and covariates[part]),
                sides,
                self.unbounded,
            ),
            len(x),
        )

    def unsupported(self) -> BoolArray | bool:
        """The cases whose bounds were lifted, and whose LR is beyond them or has none."""
        if not (self.unbounded and self.sides):
            return False
        return self.model.bounds_log10 is None or self.within_bounds.limited

    def unlike_training(self) -> BoolArray:
        support = self.model.support
        return ~support.holds(self._numbers) if support else self.outside

    def far_from_training(self, times: float) -> BoolArray:
        """Several inputs are far if beyond so many `times` their support. One goes by its classes' tails."""
        if support := self.model.support:
            far = ~support.holds(self._numbers, times)
        else:
            (low, high), means = (
                self.model.estimator.range_,
                self.model.estimator.usual_background(),
            )
            tails = np.maximum(
                [means.min(0) - low, high - means.max(0)], _LEAST_TAIL * np.ptp(means, 0)
            )
            below, above = _FAR_TAILS * tails
            far = ((self.inputs < low - below) | (self.inputs > high + above)).any(axis=1)
        # A probability of 1 or an LR of 0 is only rounded, though its log is infinite.
        is_rounded = np.isinf(self.inputs).any(axis=1) & np.isfinite(self.scores).all(axis=1)
        return far & ~is_rounded

    def better_explained(self, times: float) -> BoolArray | bool:
        """The cases that a class in neither proposition makes so many `times` as probable as any in them."""
        if not self.sides or len(self.sides.classes) == len(self.model.classes):
            return False
        is_weighed = np.array([name in self.sides.classes for name in self.model.classes])
        logs = self.evidence.log_likelihoods
        return logs[:, ~is_weighed].max(axis=1) - logs[:, is_weighed].max(axis=1) > np.log(times)

    @cached_property
    def scope_check(self) -> tuple[BoolArray, BoolArray]:
        """The cases that are outside the model's scope, and those of which that cannot be told."""
        scope, followed = self.model.scope, [c.name for c in self.model.estimator.conditions_]
        if self.table is not None:
            return scope.check(self.table, followed)

        def of_both_sides(finding: int) -> BoolArray:
            def test(item: MeasuredItem) -> bool:
                return bool(scope.check(item.measured.table)[finding].any())

            return (
                np.zeros(len(self.scores), bool) | self.of_items(0, test) | self.of_items(1, test)
            )

        return of_both_sides(0), of_both_sides(1)

    def split_at_a_comma(self) -> BoolArray | bool:
        """The rows in which a decimal comma seems to have been read as the end of a score."""
        is_fractional = bool((self.model.estimator.range_ % 1).any())
        return (
            is_fractional
            and self.table is not None
            and split_numbers(self.table, self.score_columns)
        )

    def unseen(self) -> BoolArray:
        """The cases with a category that the validation never had."""
        return self.model.estimator.is_unseen(self.inputs) & ~np.asarray(self.failed)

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

    def of_pairs(self, test: Callable[[ItemPair], object]) -> BoolArray | bool:
        """A test of each pair of items, for each of its rows. Scores have no items, and pass none."""
        if not self.pairs:
            return False
        results = [bool(test(pair)) for pair in self.pairs]
        return np.repeat(results, [len(pair.raw_llrs) for pair in self.pairs])

    def of_items(self, side: int, test: Callable[[MeasuredItem], object]) -> BoolArray | bool:
        """`of_pairs` for a test of the control, which is side 0, or of the recovered item."""
        results = {item: test(item) for item in {pair.items[side] for pair in self.pairs}}
        return self.of_pairs(lambda pair: results[pair.items[side]])

    @property
    def _numbers(self) -> FloatArray:
        return self.inputs[:, self.model.estimator.inputs_.numbers]

    @property
    def _held(self) -> FloatArray:
        return self.inputs if self.unbounded else self.inputs.clip(*self.model.estimator.range_)

    @property
    def _computable(self) -> FloatArray:
        (low, high), reach = (
            self.model.estimator.range_,
            _COMPUTABLE * np.ptp(self.model.estimator.range_, axis=0),
        )
        return self.inputs if self.unbounded else self.inputs.clip(low - reach, high + reach)

    @cached_property
    def _in_range(self) -> tuple[Evidence, BoolArray]:
        return evidence_in_range(self.model.estimator, self.inputs, self.covariates)
