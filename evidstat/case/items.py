"""A control or a recovered item of a case, and how it stands to a model's validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.frozen.comparer import Comparer
from evidstat.io.measurements import Measurements

LEAST_VALUES_NOT_TO_TIE = 3
_SCATTERED_BY_CHANCE = 0.001  # for normal replicates
_GREATEST_LOG = 30
_FAR = 1.5  # times the reach of the validation's rows; docs/statistics.md has the rates that this gives


@dataclass(frozen=True, eq=False)
class MeasuredItem:
    """Replicates that have one source. `id` is what the output calls them, and `name` what a report does."""

    comparer: Comparer
    measured: Measurements
    id: str = ""
    name: str = ""

    @cached_property
    def replicates(self) -> Items:
        measured = self.measured
        parts = (
            measured.sources.codes
            if measured.columns.source
            else np.zeros(len(measured.values), int)
        )
        return Items.each_of([self.comparer.preparation.items(measured, parts).rows])

    @property
    def size(self) -> int:
        return len(self.replicates.rows)

    @property
    def parts(self) -> Sequence["MeasuredItem"]:
        """What is most likely of one source each, and is weighed."""
        return [self]

    @property
    def group_sizes(self) -> IntArray:
        """The replicates in each comparison that a control is given with this item."""
        return self.replicates.sizes

    def llrs_against(self, control: "MeasuredItem") -> FloatArray:
        """The two-level model's LLR in each of those comparisons, before calibration."""
        only = np.zeros(1, dtype=np.intp)
        return self.comparer.two_level.llrs(control.replicates, self.replicates, only, only)

    def is_unlike(self, times: float = 1) -> bool:
        """Whether its mean is beyond so many `times` the reach of the validation's rows."""
        return not self.comparer.support.holds(self.replicates.means, times)[0]

    def is_far_out(self) -> bool:
        """Whether it is far beyond those rows, is of another size, or seems to be in logs."""
        magnitudes, transform = self.comparer.magnitudes, self.comparer.preparation.transform
        is_other_size = magnitudes and not magnitudes.hold(self.replicates.means, transform)[0]
        return bool(is_other_size) or self.is_unlike(_FAR) or self._seems_to_be_logs()

    def is_scattered(self, times: float = 1) -> bool:
        """Whether its variance is so many `times` what the validation's sources, or chance, seldom reach."""
        two_level = self.comparer.two_level
        dof = self.replicates.degrees_of_freedom * two_level.axes
        by_chance = chdtri(dof, _SCATTERED_BY_CHANCE) / dof if dof else np.inf
        most = max(self.comparer.most_scatter, by_chance)
        return bool(two_level.scatter(self.replicates)[0] > times * most)

    def has_made_up_rows(self) -> bool:
        """Whether a row is a copy of another, or the mean of the others."""
        values = self.measured.values
        (rows, features), least = values.shape, LEAST_VALUES_NOT_TO_TIE
        if (rows - len(np.unique(values, axis=0))) * (features - 1) >= least - 1:
            return True
        parts = (Items.each_of([part.measured.values]) for part in self.parts)
        return features >= least and any(part.has_mean_row()[0] for part in parts)

    def nearest_to(self, other: "MeasuredItem") -> "MeasuredItem":
        """The item with each non-detect as near to the other's value as its limit allows."""
        measured, usual = self.measured, np.median(other.measured.values, axis=0)
        if self.comparer.preparation.takes_shares:
            usual = usual * np.median(measured.values, axis=0).sum() / usual.sum()
        values = np.where(measured.non_detects, np.minimum(usual, measured.limits), measured.values)
        return MeasuredItem(self.comparer, replace(measured, values=values))

    def _seems_to_be_logs(self) -> bool:
        """Whether it is unlike the validation's sources as it is, but like them once its logs are undone."""
        values, are_counts = self.measured.values, self.comparer.preparation.transform == "root"
        if are_counts or not self.is_unlike() or np.abs(values).max() > _GREATEST_LOG:
            return False
        undone = (replace(self.measured, values=base**values) for base in (10.0, np.e))
        return not all(MeasuredItem(self.comparer, amounts).is_unlike() for amounts in undone)
