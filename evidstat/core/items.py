"""Replicate measurements, gathered by the item or the source that they were made on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Items:
    """Rows of features, and the item of each. Items are numbered from 0, and each has a row."""

    rows: FloatArray
    item: IntArray

    @classmethod
    def each_of(cls, replicates: Sequence[FloatArray]) -> "Items":
        """An item for each array of (replicates, features)."""
        sizes = [len(rows) for rows in replicates]
        return cls(np.concatenate(replicates), np.repeat(np.arange(len(sizes)), sizes))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def sizes(self) -> IntArray:
        """The number of replicates of each item."""
        return np.bincount(self.item)

    @cached_property
    def means(self) -> FloatArray:
        return self.totals(self.rows) / self.sizes[:, None]

    @cached_property
    def residuals(self) -> FloatArray:
        """Each row less the mean of its item."""
        return self.rows - self.means[self.item]

    @property
    def degrees_of_freedom(self) -> int:
        """The degrees of freedom of the residuals."""
        return len(self.rows) - len(self)

    def totals(self, values: FloatArray) -> FloatArray:
        """The sum over each item's rows of some values, (rows, columns)."""
        width = values.shape[1]
        cells = self.item[:, None] * np.intp(width) + np.arange(width)
        return (
            np.bincount(cells.ravel(), values.ravel()).reshape(-1, width).astype(float, copy=False)
        )

    def has_mean_row(self) -> BoolArray:
        """For each item of three or more rows, whether one is the mean of the rest, up to rounding."""
        sizes = np.sqrt(self.totals(self.residuals**2) / self.sizes[:, None])[self.item]
        is_central = (np.abs(self.residuals) <= 0.1 * sizes).all(axis=1)
        return (np.bincount(self.item, is_central) > 0) & (self.sizes > 2)

    def with_rows(self, rows: FloatArray) -> "Items":
        """The same replicates in other features."""
        return replace(self, rows=rows)

    def __getitem__(self, chosen: IntArray) -> "Items":
        """Some of the items, numbered afresh in the order given."""
        number = np.full(len(self), -1)
        number[chosen] = np.arange(len(chosen))
        kept = number[self.item] >= 0
        return Items(self.rows[kept], number[self.item][kept])

    def halves(self) -> tuple["Items", "Items"]:
        """Each item's first rows, and the rest. The second half gets an odd one. Each needs two."""
        middle = self.sizes[self.item] // 2
        return self.between(0, middle), self.between(middle)

    def between(self, start: int | IntArray, stop: float | IntArray = np.inf) -> "Items":
        """Each item's rows from its `start` up to its `stop`, counted from 0. Each must keep one."""
        order = np.argsort(self.item, kind="stable")
        place = np.empty(len(order), dtype=np.intp)
        starts = np.cumsum(self.sizes) - self.sizes
        place[order] = np.arange(len(order)) - starts[self.item[order]]
        kept = (place >= start) & (place < stop)
        return Items(self.rows[kept], self.item[kept])
