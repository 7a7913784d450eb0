"""A control or a recovered item, which may be fragments of several sources; and how it stands to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.frozen.comparer import Comparer
from evidstat.io.measurements import Measurements
from evidstat.models.two_level.groupings import Groupings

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
    case_ids: frozenset[str] = frozenset()  # those that its file names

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


@dataclass(frozen=True)
class Group:
    """A group of the likeliest grouping, and its row in `Groupings`."""

    item: MeasuredItem
    row: int


@dataclass(frozen=True, eq=False)
class Fragments(MeasuredItem):
    """Each possible group of them is compared with a control. `row_names` has each row's fragment."""

    row_names: Sequence[str] = ()

    @cached_property
    def each(self) -> list[MeasuredItem]:
        """The fragments, in the order of `replicates`."""
        names, fragment = self._named_rows
        parts = (self.measured.take(np.flatnonzero(fragment == k)) for k in range(len(names)))
        return [MeasuredItem(self.comparer, p, n, n) for p, n in zip(parts, names, strict=True)]

    @cached_property
    def far_out(self) -> list[MeasuredItem]:
        """Those that are unlike every source of the validation."""
        return [fragment for fragment in self.each if fragment.is_far_out()]

    @cached_property
    def groupings(self) -> Groupings:
        return Groupings.of(self.comparer.two_level, self.replicates.rows)

    @cached_property
    def groups(self) -> list[Group]:
        """The likeliest grouping, with its largest group first."""
        names, fragment = self._named_rows
        ranked = []
        for row in self.groupings.likeliest.tolist():
            members = np.flatnonzero(self.groupings.members[row])
            inside = sorted((names[k] for k in members), key=_in_order)
            measured = self.measured.take(np.flatnonzero(np.isin(fragment, members)))
            name = " ".join(inside)
            group = Group(MeasuredItem(self.comparer, measured, name, name), row)
            ranked.append(((-len(inside), _in_order(inside[0])), group))
        return [group for _, group in sorted(ranked, key=lambda entry: entry[0])]

    @property
    def grouping(self) -> str:
        """The likeliest, as "F2 F5 F6 | F3 F4 | F1"."""
        return " | ".join(item.name for item in self.parts)

    @property
    def parts(self) -> Sequence[MeasuredItem]:
        return [group.item for group in self.groups]

    @property
    def group_sizes(self) -> IntArray:
        return self.groupings.members.sum(axis=1)

    def llrs_against(self, control: MeasuredItem) -> FloatArray:
        rows = self.replicates.rows
        return self.groupings.llrs(self.comparer.two_level, control.replicates.rows, rows)

    def is_unlike(self, times: float = 1) -> bool:
        return any(part.is_unlike(times) for part in self.parts if not part.is_far_out())

    def is_far_out(self) -> bool:
        """One ordinary fragment shows that the units are right."""
        return len(self.far_out) == len(self.each)

    def is_scattered(self, times: float = 1) -> bool:
        return False

    @cached_property
    def _named_rows(self) -> tuple[list[str], IntArray]:
        """The fragments' names in the order met, and the fragment of each row."""
        number = {name: k for k, name in enumerate(dict.fromkeys(self.row_names))}
        return list(number), np.array([number[name] for name in self.row_names])


def _in_order(name: str) -> tuple[int, str]:
    """F2 comes before F10."""
    return len(name), name
