"""A control and a recovered item that are compared, and what is in doubt about the two together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.case.items import LEAST_VALUES_NOT_TO_TIE, Fragments, MeasuredItem
from evidstat.core.arrays import LN10, FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.frozen.comparer import MeasurementModel
from evidstat.validation.single_features import NO_FEATURE, deciding_features, looks_like_a_slip


@dataclass(frozen=True)
class DecidingFeature:
    """The one feature by which a recovered item, or a `part` of it, is excluded."""

    index: int
    control: MeasuredItem
    part: MeasuredItem

    @property
    def name(self) -> str:
        return self.control.comparer.preparation.columns.features[self.index]

    @property
    def values(self) -> tuple[float, float]:
        """That of the control, and that of the part."""
        centre = self.control.comparer.preparation.centre
        return centre(self.control.replicates)[self.index], centre(self.part.replicates)[self.index]

    @property
    def decades(self) -> float:
        means = self.control.replicates.means, self.part.replicates.means
        return float(self.control.comparer.preparation.decades(*means)[0, self.index])

    @property
    def ratio(self) -> float | None:
        """That of the part to the control, unless a value is not positive."""
        if self.control.comparer.preparation.transform:
            return 10**self.decades
        first, second = self.values
        return second / first if min(first, second) > 0 else None


@dataclass(frozen=True, eq=False)
class ItemPair:
    """One comparison or, for fragments, one for each of their groups.

    `alike` are the names of the case's other controls that cannot be told from this one.
    """

    model: MeasurementModel
    control: MeasuredItem
    recovered: MeasuredItem
    alike: Sequence[str] = ()
    deciding_feature: DecidingFeature | None = None

    @property
    def items(self) -> tuple[MeasuredItem, MeasuredItem]:
        return self.control, self.recovered

    @property
    def fragments(self) -> Fragments | None:
        return self.recovered if isinstance(self.recovered, Fragments) else None

    @cached_property
    def foreign(self) -> list[MeasuredItem]:
        """The fragments that are unlike every known source, if the control and another fragment are not."""
        fragments = self.fragments
        if not fragments or fragments.is_far_out() or self.control.is_unlike():
            return []
        return fragments.far_out

    @property
    def log_weights(self) -> FloatArray:
        """That of each comparison in the pair's LR. A group with a foreign fragment does not match."""
        if not (fragments := self.fragments):
            return np.zeros(1)
        is_foreign = [fragment in self.foreign for fragment in fragments.each]
        groupings = fragments.groupings
        return np.where(
            groupings.members[:, is_foreign].any(axis=1), -np.inf, groupings.log_weights
        )

    @cached_property
    def raw_llrs_by_fit(self) -> FloatArray:
        control, recovered = (item.replicates.rows for item in self.items)
        return self.model.comparer.two_level.group_llrs(control, recovered, self.recovered.members)

    @cached_property
    def raw_llrs(self) -> FloatArray:
        """The two-level model's LLR in each comparison, before calibration."""
        return self.raw_llrs_by_fit.mean(axis=0)

    @property
    def score_errors(self) -> FloatArray:
        """The standard error of the difference between each score and that of another seed, as a column."""
        lines = self.model.comparer.lines
        scores = np.array([lines.scores(llrs, self.sizes) for llrs in self.raw_llrs_by_fit])
        return scores.std(axis=0) * np.sqrt(2 / max(len(scores) - 1, 1))

    @property
    def sizes(self) -> IntArray:
        """The replicates on both sides of each comparison."""
        sizes = self.recovered.group_sizes
        return np.column_stack([np.full(len(sizes), self.control.size), sizes])

    def has_unusual_sizes(self) -> bool:
        """Only the control's size counts against groups of fragments, or against one validated row."""
        comparer = self.model.comparer
        sizes = np.sort(self.sizes[0])
        least, most = comparer.replicates.T
        has_one_row = self.recovered.size == 1 and self.model.record and self.model.record.one_row
        if self.fragments or has_one_row:
            return not ((least <= self.control.size) & (self.control.size <= most)).any()
        if comparer.lines:
            return sizes.tolist() not in comparer.lines.replicates.tolist()
        return bool(((sizes < least) | (sizes > most)).any())

    def has_more_fragments_than_validated(self) -> bool:
        mixed = self.model.mixed_cases
        return bool(self.fragments and mixed and self.fragments.count > mixed.most_fragments)

    def shares_rows(self, every_row: bool = False) -> bool:
        """Whether some row, or `every_row` of an item or a fragment, is in both, beyond chance."""
        pieces = (*self.items, *(self.fragments.each if self.fragments else ()))
        first, second, *each = (set(map(tuple, item.measured.values.tolist())) for item in pieces)
        is_enough = (
            not every_row or first <= second or any(rows <= first for rows in (second, *each))
        )
        values = len(first & second) * self.control.measured.values.shape[1]
        return is_enough and values >= LEAST_VALUES_NOT_TO_TIE

    def is_of_two_cases(self) -> bool:
        return len(self.control.case_ids | self.recovered.case_ids) > 1

    def shares_new_non_detects(self) -> bool:
        """Whether both lack a feature that the validation always had, which looks like a precise match."""
        preparation = self.model.comparer.preparation
        is_new = ~np.isin(preparation.columns.features, preparation.had_non_detects)
        if preparation.takes_logs:
            is_new &= ~preparation.had_zeros
        first, second = (item.measured.non_detects.any(axis=0) for item in self.items)
        return bool((first & second & is_new).any())

    def hangs_on_non_detects(self) -> bool:
        """Whether the items seem to differ, but other values below the limits give an LR over 10."""
        if not any(item.measured.non_detects.any() for item in self.items):
            return False
        as_taken, at_best = [], []
        for part in self.recovered.parts:
            moved = part.nearest_to(self.control)
            as_taken.append(self._calibrated(self.control, part))
            at_best.append(self._calibrated(self.control.nearest_to(moved), moved))
        return max(as_taken) < 0 and max(at_best) > LN10

    def hangs_on_a_likely_slip(self) -> bool:
        """Whether one feature excludes as a wrong unit would. A non-detect has a flag of its own."""
        if (feature := self.deciding_feature) is None or self.hangs_on_non_detects():
            return False
        return looks_like_a_slip(
            self.model.comparer.single_features, feature.index, feature.decades
        )

    def _calibrated(self, control: MeasuredItem, recovered: MeasuredItem) -> float:
        pair = ItemPair(self.model, control, recovered)
        return float(self.model.calibrated(pair.raw_llrs, pair.sizes)[0])


def all_pairs(
    model: MeasurementModel, controls: Sequence[MeasuredItem], recovered: Sequence[MeasuredItem]
) -> list[ItemPair]:
    """Each recovered item with every control. Two controls are alike if their own LR is over 1."""
    items = Items.each_of([control.replicates.rows for control in controls])
    alike: list[list[str]] = [[] for _ in controls]
    if len(controls) > 1:
        a, b = np.nonzero(~np.eye(len(controls), dtype=bool))
        is_alike = model.llrs_between(items, items, a, b) > 0
        for first, second in zip(a[is_alike], b[is_alike], strict=True):
            alike[first].append(controls[second].name)
    return [
        ItemPair(model, control, item, others, feature)
        for item in recovered
        for control, others, feature in zip(
            controls, alike, _deciding_features(controls, items, item), strict=True
        )
    ]


def _deciding_features(
    controls: Sequence[MeasuredItem], items: Items, recovered: MeasuredItem
) -> list[DecidingFeature | None]:
    """For each control, whose replicates are the `items`. There is none unless every part is excluded."""
    model, parts = recovered.model, recovered.parts
    sides = items, Items.each_of([part.replicates.rows for part in parts])
    pairs = np.divmod(np.arange(len(controls) * len(parts)), len(parts))
    comparer = model.comparer
    features = deciding_features(
        comparer.two_level, model.calibrated, comparer.preparation, sides, pairs
    )
    features = features.reshape(len(controls), -1)
    is_excluded = model.llrs_between(*sides, *pairs).reshape(features.shape).max(axis=1) < -LN10
    return [
        DecidingFeature(int(own.max()), control, parts[int(own.argmax())])
        if excluded and own.max() != NO_FEATURE
        else None
        for control, own, excluded in zip(controls, features, is_excluded, strict=True)
    ]
