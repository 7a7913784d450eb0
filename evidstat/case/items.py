"""A control or a recovered item, which may be fragments of several sources; and how it stands to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtri

from evidstat.core.arrays import BoolArray, IntArray
from evidstat.core.items import Items
from evidstat.frozen.comparer import Comparer, MeasurementModel
from evidstat.io.measurements import Measurements
from evidstat.models.two_level.groupings import Groupings

LEAST_VALUES_NOT_TO_TIE = 3
_SCATTERED_BY_CHANCE = 0.001  # for normal replicates
_MIXED = 3.0  # times the scatter that brings a caution
_CLEARLY_PARTED = -float(np.log(20))
_GREATEST_LOG = 30
MOST_ROWS_TO_GROUP = 200
_EXACT_IN_A_FIRST_LOOK, _PARTICLES_IN_A_FIRST_LOOK = 6, 100
_FAR = 1.5  # times the reach of the validation's rows; docs/statistics.md has the rates that this gives


@dataclass(frozen=True, eq=False)
class MeasuredItem:
    """Replicates that are taken to have one source.

    Attributes
    ----------
    id, name : What the output calls them, and what a report does.
    case_ids : Those that its file names.
    row_names : The fragment of each row, where the file says.
    has_one_source : Whether that is known, so that the rows are not grouped.
    """

    model: MeasurementModel
    measured: Measurements
    id: str = ""
    name: str = ""
    case_ids: frozenset[str] = frozenset()
    row_names: Sequence[str] = ()
    has_one_source: bool = False

    @property
    def comparer(self) -> Comparer:
        return self.model.comparer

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
        """The number of replicates in each comparison that a control is given with this item."""
        return self.members.sum(axis=1)

    @property
    def members(self) -> BoolArray:
        """Which replicates those are, (comparisons, replicates)."""
        return np.ones((1, self.size), dtype=bool)

    @cached_property
    def parting(self) -> "Parting | None":
        """The groups that its replicates most likely form, if they are several."""
        if self.has_one_source or not self._can_be_grouped():
            return None
        return Fragments.of(self, self._replicate_names()).likeliest_parting()

    @property
    def clear_partings(self) -> list["Parting"]:
        return [parting for parting in self.partings if parting.llr < _CLEARLY_PARTED]

    @property
    def partings(self) -> list["Parting"]:
        """Those of whatever is weighed as having one source."""
        return [self.parting] if self.parting else []

    def _can_be_grouped(self) -> bool:
        """In other units, any rows would part."""
        return 1 < self.size <= MOST_ROWS_TO_GROUP and not self.is_far_out()

    def _replicate_names(self) -> list[str]:
        """For each row. They are numbered, unless each replicate has a name of its own."""
        if len(set(self.row_names)) == self.size:
            return list(self.row_names)
        samples = self.measured.samples
        numbers = np.arange(self.size) if samples is None else pd.factorize(samples)[0]
        return [str(number + 1) for number in numbers]

    def is_unlike(self, times: float = 1) -> bool:
        """Whether its mean is beyond so many `times` the reach of the validation's rows."""
        return not self.comparer.support.holds(self.replicates.means, times)[0]

    def is_far_out(self) -> bool:
        """Whether it is far beyond those rows, is of another size, or seems to be in logs."""
        magnitudes, transform = self.comparer.magnitudes, self.comparer.preparation.transform
        is_other_size = magnitudes and not magnitudes.hold(self.replicates.means, transform)[0]
        return bool(is_other_size) or self.is_unlike(_FAR) or self._seems_to_be_logs()

    def odd_features(self) -> list[str]:
        """Those beyond all of the validation's values or, failing that, those farthest from its mean."""
        comparer, mean = self.comparer, self.replicates.means[0]
        preparation, support = comparer.preparation, comparer.support
        is_odd = np.zeros(len(preparation.directions), dtype=bool)
        if comparer.magnitudes and preparation.transform != "ilr":
            is_odd = comparer.magnitudes.are_beyond(mean)
        if not is_odd.any():
            distances = support.distances_along(mean, preparation.directions)
            is_odd = distances >= distances.max() / 2
        return np.array(preparation.columns.features)[is_odd].tolist()

    def is_scattered(self, times: float = 1) -> bool:
        """Whether its variance is so many `times` what the validation's sources, or chance, seldom reach."""
        two_level = self.comparer.two_level
        dof = self.replicates.degrees_of_freedom * two_level.axes
        by_chance = chdtri(dof, _SCATTERED_BY_CHANCE) / dof if dof else np.inf
        most = max(self.comparer.most_scatter, by_chance)
        return bool(two_level.scatter(self.replicates)[0] > times * most)

    def is_too_scattered(self) -> bool:
        """Whether it is far more scattered than one source is, unless its rows clearly belong together."""
        if self.has_one_source or not self.is_scattered(_MIXED):
            return False
        return not self._can_be_grouped() or any(parting.llr < 0 for parting in self.partings)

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
        return MeasuredItem(self.model, replace(measured, values=values))

    def _seems_to_be_logs(self) -> bool:
        """Whether it is unlike the validation's sources as it is, but like them once its logs are undone."""
        values, are_counts = self.measured.values, self.comparer.preparation.transform == "root"
        if are_counts or not self.is_unlike() or np.abs(values).max() > _GREATEST_LOG:
            return False
        undone = (replace(self.measured, values=base**values) for base in (10.0, np.e))
        return not all(MeasuredItem(self.model, amounts).is_unlike() for amounts in undone)


@dataclass(frozen=True)
class Parting:
    """The likeliest groups of an item, largest first.

    `llr` is the least calibrated LLR that another group has the source of the first. Many fragments part
    somewhere by chance, so for n of them that LR is multiplied by (n - 1)².
    """

    groups: Sequence[MeasuredItem]
    llr: float

    def __str__(self) -> str:
        return ", ".join(f"({group.name})" for group in self.groups)


@dataclass(frozen=True)
class Group:
    """A group of the likeliest grouping, and its row in `Groupings`."""

    item: MeasuredItem
    row: int


@dataclass(frozen=True, eq=False)
class Fragments(MeasuredItem):
    """An item that may have several sources. Each possible group of it is compared with a control."""

    @classmethod
    def of(cls, item: MeasuredItem, row_names: Sequence[str]) -> "Fragments":
        return cls(item.model, item.measured, item.id, item.name, item.case_ids, row_names)

    @cached_property
    def each(self) -> list[MeasuredItem]:
        """The fragments, in the order met."""
        return [self._some([fragment]) for fragment in range(self.count)]

    @property
    def count(self) -> int:
        return len(self._named_rows[0])

    @cached_property
    def far_out(self) -> list[MeasuredItem]:
        """Those that are unlike every source of the validation."""
        return [fragment for fragment in self.each if fragment.is_far_out()]

    @cached_property
    def groupings(self) -> Groupings:
        return Groupings.of(self.comparer.two_level, self.replicates.rows, fragment=self.fragment)

    @cached_property
    def groups(self) -> list[Group]:
        return self._likeliest(self.groupings)

    @property
    def grouping(self) -> str:
        """The likeliest, as "F2 F5 F6 | F3 F4 | F1"."""
        return " | ".join(item.name for item in self.parts)

    @property
    def parts(self) -> Sequence[MeasuredItem]:
        return [group.item for group in self.groups]

    @property
    def members(self) -> BoolArray:
        return self.groupings.members[:, self.fragment]

    @property
    def partings(self) -> list[Parting]:
        return [parting for fragment in self.each for parting in fragment.partings]

    def likeliest_parting(self) -> Parting | None:
        """It needs only the likeliest grouping, which a short search finds."""
        two_level, rows = self.comparer.two_level, self.replicates.rows
        groupings = Groupings.of(
            two_level, rows, _EXACT_IN_A_FIRST_LOOK, self.fragment, _PARTICLES_IN_A_FIRST_LOOK
        )
        groups = [group.item for group in self._likeliest(groupings)]
        if not (others := groups[1:]):
            return None
        items = Items.each_of([group.replicates.rows for group in groups])
        llrs = self.model.llrs_between(
            items, items, np.zeros(len(others), np.intp), np.arange(1, len(groups))
        )
        return Parting(groups, float(llrs.min() + 2 * np.log(self.count - 1)))

    def is_unlike(self, times: float = 1) -> bool:
        return any(part.is_unlike(times) for part in self.parts if not part.is_far_out())

    def is_far_out(self) -> bool:
        """One ordinary fragment shows that the units are right."""
        return len(self.far_out) == self.count

    def is_scattered(self, times: float = 1) -> bool:
        return any(f.is_scattered(times) for f in self.each if f not in self.far_out)

    def _likeliest(self, groupings: Groupings) -> list[Group]:
        """The largest group is first."""
        rows = groupings.likeliest.tolist()
        groups = [
            Group(self._some(np.flatnonzero(groupings.members[row]).tolist()), row) for row in rows
        ]
        return sorted(
            groups,
            key=lambda g: (-groupings.members[g.row].sum(), _in_order(g.item.name.split()[0])),
        )

    def _some(self, fragments: Sequence[int]) -> MeasuredItem:
        names, fragment = self._named_rows
        name = " ".join(sorted((names[k] for k in fragments), key=_in_order))
        return MeasuredItem(
            self.model, self.measured.take(np.flatnonzero(np.isin(fragment, fragments))), name, name
        )

    @property
    def fragment(self) -> IntArray:
        """That of each replicate. Where rows were averaged, a replicate is a fragment."""
        return np.arange(self.size) if self.count == self.size else self._named_rows[1]

    @cached_property
    def _named_rows(self) -> tuple[list[str], IntArray]:
        """The fragments' names in the order met, and the fragment of each row."""
        number = {name: k for k, name in enumerate(dict.fromkeys(self.row_names))}
        return list(number), np.array([number[name] for name in self.row_names])


def _in_order(name: str) -> tuple[int, str]:
    """F2 comes before F10."""
    return len(name), name
