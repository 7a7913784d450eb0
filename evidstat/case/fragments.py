"""A recovered item whose rows or samples may come from several sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.case.items import MeasuredItem
from evidstat.core.arrays import FloatArray, IntArray
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.measurements import Measurements
from evidstat.models.two_level.groupings import Groupings

_FRAGMENT = re.compile(r"frag|sample|specimen|particle|piece|recording")
_LONGEST_NAME = 24


@dataclass(frozen=True)
class Group:
    """A group of the likeliest grouping, and its row in `Groupings`."""

    item: MeasuredItem
    row: int


@dataclass(frozen=True, eq=False)
class Fragments(MeasuredItem):
    """Each possible group of them is compared with a control."""

    @cached_property
    def each(self) -> list[MeasuredItem]:
        """The fragments, in the order of `replicates`."""
        names, fragment = self._named_rows
        parts = (self.measured.take(np.flatnonzero(fragment == k)) for k in range(len(names)))
        return [MeasuredItem(self.comparer, p, n, n) for p, n in zip(parts, names, strict=True)]

    @cached_property
    def set_aside(self) -> list[MeasuredItem]:
        """Those that are unlike the background, and so are evidence for neither side.

        If most are, the case is withheld, and whoever overrules that has them all weighed.
        """
        return [] if self.is_far_out() else self._far_out

    @cached_property
    def groupings(self) -> Groupings:
        return Groupings.of(self.comparer.two_level, self.replicates.rows[self._weighed])

    @cached_property
    def groups(self) -> list[Group]:
        """The likeliest grouping, with its largest group first."""
        names, fragment = self._named_rows
        found = []
        for row in self.groupings.likeliest.tolist():
            members = self._weighed[self.groupings.members[row]]
            inside = sorted((names[k] for k in members), key=_in_order)
            measured, name = (
                self.measured.take(np.flatnonzero(np.isin(fragment, members))),
                " ".join(inside),
            )
            group = Group(MeasuredItem(self.comparer, measured, name, name), row)
            found.append(((-len(inside), _in_order(inside[0])), group))
        return [group for _, group in sorted(found, key=lambda entry: entry[0])]

    @property
    def grouping(self) -> str:
        """The likeliest, as "F2 F5 F6 | F3 F4 | F1". Each fragment that is set aside follows alone."""
        return " | ".join(item.name for item in (*self.parts, *self.set_aside))

    @property
    def parts(self) -> Sequence[MeasuredItem]:
        return [group.item for group in self.groups]

    @property
    def group_sizes(self) -> IntArray:
        return self.groupings.members.sum(axis=1)

    def llrs_against(self, control: MeasuredItem) -> FloatArray:
        rows = self.replicates.rows[self._weighed]
        return self.groupings.llrs(self.comparer.two_level, control.replicates.rows, rows)

    def is_unlike(self, times: float = 1) -> bool:
        return any(part.is_unlike(times) for part in self.parts)

    def is_far_out(self) -> bool:
        return 2 * len(self._far_out) > self.size

    def is_scattered(self, times: float = 1) -> bool:
        return False

    @cached_property
    def _far_out(self) -> list[MeasuredItem]:
        far = (fragment for fragment in self.each if fragment.is_far_out())
        return sorted(far, key=lambda fragment: _in_order(fragment.name))

    @cached_property
    def _weighed(self) -> IntArray:
        return np.flatnonzero([fragment not in self.set_aside for fragment in self.each])

    @cached_property
    def _named_rows(self) -> tuple[list[str], IntArray]:
        """The fragments' names in the order met, and the fragment of each row."""
        table, columns = self.measured.table, self.measured.columns
        if columns.sample:
            ids = [table.columns[c].coded for c in (columns.source, columns.sample) if c]
            texts = (coded.values.take(coded.codes).to_pylist() for coded in ids)
            of_rows = ["/".join(parts) for parts in zip(*texts, strict=True)]
        else:
            of_rows = _row_names(self.measured)
        number = {name: k for k, name in enumerate(dict.fromkeys(of_rows))}
        return list(number), np.array([number[name] for name in of_rows])


def _in_order(name: str) -> tuple[int, str]:
    """F2 comes before F10."""
    return len(name), name


def fragment_columns(measured: Measurements) -> list[Column]:
    others = (column for column in measured.table if column.name not in measured.columns.features)
    return [column for column in others if _FRAGMENT.search(known.normal(column.name))]


def _row_names(measured: Measurements) -> list[str]:
    """Those of a column that gives each row a short name of its own, or else the rows' numbers."""
    others = [column for column in measured.table if column.name not in measured.columns.features]
    others.sort(
        key=lambda c: (not _FRAGMENT.search(known.normal(c.name)), not known.is_id_name(c.name))
    )
    for column in others:
        names = column.text().to_pylist()
        is_short = all(0 < len(name) <= _LONGEST_NAME for name in names)
        is_an_id = _FRAGMENT.search(known.normal(column.name)) or known.is_id_name(column.name)
        is_text = not column.numeric and len(names) > 1
        if is_short and len(set(names)) == len(names) and (is_an_id or is_text):
            return names
    return [str(row) for row in range(1, len(measured.values) + 1)]
