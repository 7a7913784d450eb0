"""The LR of each comparison of a case, by a frozen model; and what a `Flag` may ask about it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evidstat.case.items import MeasuredItem
from evidstat.case.pairs import ItemPair
from evidstat.core.arrays import LN10, BoolArray, FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence
from evidstat.frozen.issuing import Issued, evidence_in_range, issue
from evidstat.frozen.later_check import LaterCheck
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.refits import Refit
from evidstat.frozen.scope import NEW_LEVEL, NO_LEVEL
from evidstat.frozen.sides import Sides
from evidstat.frozen.validation_record import MetCondition, MetLevel

_COMPUTABLE = 1e6  # times the training range
_CLEARLY_BEYOND = float(np.log(2))
ROUNDING = 1e-9


class Llrs(NamedTuple):
    """Some LLRs as they are stated; as terms of a sum, which have no floor; and with no limits at all."""

    stated: FloatArray
    term: FloatArray
    free: FloatArray

    @classmethod
    def of(cls, stated: FloatArray, unbounded: FloatArray, free: FloatArray) -> "Llrs":
        return cls(stated, np.where(stated < 0, np.minimum(stated, unbounded), stated), free)


@dataclass(frozen=True)
class Comparisons:
    """A row of scores for each comparison, on the model's scale. They are weighed together, as arrays.

    Unless `unbounded`, a score beyond the training range counts as the nearest one within it, and an LR
    is held within the bounds. Without `sides` there is evidence, but no LR.

    Attributes
    ----------
    pairs : The measured items that the scores came from, if any. Fragments give a pair several comparisons.
    failed : Those that gave no score. Theirs only holds the place.
    outside_scope, scope_unknown : Those outside the model's scope, and those of which that cannot be told.
    levels : For each of the model's `conditions_met`, what `levels_in` gives of them.
    split_number : Those whose score seems to have been cut at a decimal comma.
    source_ids : For each, a number for its id in each column that names a person or an item.
    lacks_rows : Whether rows with a missing value were left out of the case's files.
    """

    model: FrozenModel
    scores: FloatArray
    covariates: Covariates | None = None
    sides: Sides | None = None
    unbounded: bool = False
    pairs: Sequence[ItemPair] = ()
    failed: BoolArray | np.bool_ = np.False_
    outside_scope: BoolArray | np.bool_ = np.False_
    scope_unknown: BoolArray | np.bool_ = np.False_
    levels: Sequence[IntArray] = ()
    split_number: BoolArray | bool = False
    source_ids: IntArray | None = None
    lacks_rows: bool = False
    later_check: LaterCheck | None = None

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def comparisons(self) -> "Comparisons":
        return self

    @cached_property
    def inputs(self) -> FloatArray:
        return self.model.estimator.inputs_(self.scores)

    @cached_property
    def outside(self) -> BoolArray:
        """The comparisons that have an input beyond its training range."""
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
            raise InputError(cause, "Leave out `--unbounded`.", option="unbounded")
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

    bounded_llr = llr

    @cached_property
    def raw_llr(self) -> FloatArray | None:
        """The two-level model's LLR before calibration, if the scores came from one."""
        return np.concatenate([pair.raw_llrs for pair in self.pairs]) if self.pairs else None

    @cached_property
    def free_llr(self) -> FloatArray:
        assert self.sides is not None
        return self.sides.llr(self.without_limits)

    @cached_property
    def llrs(self) -> Llrs:
        assert self.sides is not None
        return Llrs.of(self.llr, self.sides.llr(self.evidence), self.free_llr)

    @cached_property
    def llr_range(self) -> tuple[float, float]:
        """The least and the greatest LLR of the two sides that the bounds allow."""
        assert self.sides is not None
        if (bounds := self.model.bounds_to_issue(self.unbounded)) is None:
            return -np.inf, np.inf
        sides = self.sides.numerator, self.sides.denominator
        first, second = ([self.model.classes.index(name) for name in side] for side in sides)
        above, below = (np.array(list(side.values())) for side in sides)
        greatest = above @ (1 / (10.0 ** -bounds[np.ix_(first, second)] @ below))
        least = 1 / (below @ (1 / (10.0 ** -bounds[np.ix_(second, first)] @ above)))
        return float(np.log(least)), float(np.log(greatest))

    @property
    def check_verdict(self) -> str:
        return self.later_check.verdict if self.later_check else ""

    def in_overstated_band(self) -> BoolArray | bool:
        """Those whose LR is in a band of the verbal scale that the validation found overstated."""
        record = self.model.record
        bands = (
            record.bands_for(self.sides.classes, self.unbounded) if record and self.sides else []
        )
        flagged = [band.holds(self.llr / LN10) for band in bands if band.overstated]
        return np.any(flagged, axis=0) if flagged else False

    def llrs_of(self, refit: Refit) -> Llrs:
        """`llrs` by another fit of the calibration."""
        assert self.sides is not None
        held, free = (
            refit.estimator.evidence_of_inputs(
                x + refit.errors * self._score_errors, self.covariates
            )
            for x in (self.held_inputs, self._computable)
        )
        stated = self.model.llr(held, self.sides, self.unbounded)
        return Llrs.of(stated, self.sides.llr(held), self.sides.llr(free))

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
        """Those that a bound weakened at all, or that the limits together clearly weakened."""
        assert self.sides is not None
        sign = np.sign(self.llr)
        is_at_a_bound = sign * (self.sides.llr(self.evidence) - self.llr) > ROUNDING
        return is_at_a_bound | (sign * (self.free_llr - self.llr) > _CLEARLY_BEYOND)

    def interval(self) -> FloatArray:
        """For each, a 95% interval from the LLRs that the refits give under the same limits."""
        x, errors, covariates = self.held_inputs, self._score_errors, self.covariates

        def llr_by(refit: Refit, part: slice) -> FloatArray:
            assert self.sides is not None
            moved = x[part] + refit.errors * errors[part]
            evidence = refit.estimator.evidence_of_inputs(moved, covariates and covariates[part])
            return self.model.llr(evidence, self.sides, self.unbounded)

        return self.model.refits.interval(llr_by, len(x))

    def unsupported(self) -> BoolArray | bool:
        """The comparisons whose bounds were lifted, and whose LR is beyond them or has none."""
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
            low, high = self.model.far_limits
            far = ((self.inputs < low) | (self.inputs > high)).any(axis=1)
        # A probability of 1 or an LR of 0 is only rounded, though its log is infinite.
        is_rounded = np.isinf(self.inputs).any(axis=1) & np.isfinite(self.scores).all(axis=1)
        return far & ~is_rounded

    def better_explained(self, times: float) -> BoolArray | bool:
        """Those that a class in neither proposition makes so many `times` as probable as any in them."""
        if not self.sides or len(self.sides.classes) == len(self.model.classes):
            return False
        is_weighed = np.array([name in self.sides.classes for name in self.model.classes])
        logs = self.evidence.log_likelihoods
        return logs[:, ~is_weighed].max(axis=1) - logs[:, is_weighed].max(axis=1) > np.log(times)

    def unseen(self) -> BoolArray:
        """The comparisons with a category that the validation never had."""
        return self.model.estimator.is_unseen(self.inputs) & ~self.failed

    def on_a_turn(self) -> BoolArray:
        x = self.inputs.clip(*self.model.estimator.range_)[:, 0]
        return np.any([(x >= low) & (x <= high) for low, high in self.model.turns()], axis=0)

    def pooled(self) -> BoolArray:
        """The comparisons whose covariates the model has not seen."""
        if self.covariates is None:
            return np.zeros_like(self.outside)
        return self.model.estimator.falls_back(self.covariates)

    def in_a_new_level(self, is_grave: bool) -> BoolArray:
        """Those in a level that the validation never had. That is grave if its own levels differed."""
        flagged = np.zeros(len(self), dtype=bool)
        for condition, levels in zip(self.model.conditions_met, self.levels, strict=False):
            if not is_grave:
                flagged |= levels < NO_LEVEL
            elif condition.differ:
                flagged |= levels == NEW_LEVEL
        return flagged & ~self.outside_scope

    def levels_met(self, rows: Sequence[int]) -> Iterator[tuple[MetCondition, MetLevel]]:
        """The validation's levels that some of these comparisons are in."""
        for condition, levels in zip(self.model.conditions_met, self.levels, strict=False):
            yield from (
                (condition, condition.levels[k]) for k in np.unique(levels[list(rows)]) if k >= 0
            )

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

    @cached_property
    def _score_errors(self) -> FloatArray:
        """How far another seed of a two-level model would move each score. One that is held stays."""
        if not self.pairs:
            return np.zeros((len(self), 1))
        return np.concatenate([pair.score_errors for pair in self.pairs]) * ~self.moved[:, None]

    @property
    def _numbers(self) -> FloatArray:
        return self.inputs[:, self.model.estimator.inputs_.numbers]

    @property
    def held_inputs(self) -> FloatArray:
        return self.inputs if self.unbounded else self.inputs.clip(*self.model.estimator.range_)

    @property
    def _computable(self) -> FloatArray:
        low, high = self.model.estimator.range_
        reach = _COMPUTABLE * (high - low)
        return self.inputs if self.unbounded else self.inputs.clip(low - reach, high + reach)

    @cached_property
    def _in_range(self) -> tuple[Evidence, BoolArray]:
        return evidence_in_range(self.model.estimator, self.inputs, self.covariates)
