"""The span of a background that has more features than rows, and what lies outside it.

The rows say nothing of any one direction out there. But new sources do differ in those directions, so the
model gives all of them one variance within a source, and one between sources.
"""

from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, chunks
from evidstat.core.items import Items

_FOLDS = 4
_LEAST_VARIANCE = 1e-6


@dataclass(frozen=True)
class Span:
    """``(x - mean)/unit`` has noise of one size in each feature, and `axes` are orthonormal there.

    `outside` is the variance of a direction beyond them: within a source, and between sources.
    """

    mean: FloatArray
    unit: FloatArray
    axes: FloatArray
    outside: FloatArray

    @classmethod
    def of(cls, sources: Items) -> "Span":
        """The variances outside are those that some sources show outside the span of the others."""
        mean = sources.rows.mean(axis=0)
        unit = np.sqrt((sources.residuals**2).sum(axis=0) / sources.degrees_of_freedom)
        scaled = sources.with_rows((sources.rows - mean) / unit)
        fold = (scaled.means**2).sum(
            axis=1
        ).argsort().argsort() % _FOLDS  # whatever the order of the ids
        squares, dof = np.zeros(2), np.zeros(2)
        for number in np.unique(fold):
            seen, new = (
                scaled[np.flatnonzero(chosen)] for chosen in (fold != number, fold == number)
            )
            centre = seen.rows.mean(axis=0)
            axes = _axes(seen.rows - centre)
            rest = new.with_rows(_beyond(new.rows - centre, axes))
            squares += (rest.residuals**2).sum(), rest.sizes @ (rest.means**2).sum(axis=1)
            dof += (len(axes) - axes.shape[1]) * np.array([rest.degrees_of_freedom, len(rest)])
        within, among = np.maximum(squares / dof, _LEAST_VARIANCE)
        between = max(among - within, 0) / sources.sizes.mean()
        return cls(mean, unit, _axes(scaled.rows), np.array([within, between]))

    @property
    def basis(self) -> FloatArray:
        return self.axes / self.unit[:, None]

    def llrs(self, first: Items, second: Items, a: IntArray, b: IntArray) -> FloatArray:
        """What the directions outside add to `Population.llrs`."""
        x = self._white(first.means)
        y = self._white(second.means)
        n1 = first.sizes[a]
        n2 = second.sizes[b]
        products = np.concatenate(
            [np.einsum("ip,ip->i", x[a[k]], y[b[k]]) for k in chunks(len(a), x.shape[1])]
        )
        xx, yy = n1**2 * (x**2).sum(axis=1)[a], n2**2 * (y**2).sum(axis=1)[b]
        together = self._log_density(xx + yy + 2 * n1 * n2 * products, n1 + n2)
        return together - self._log_density(xx, n1) - self._log_density(yy, n2)

    def log_densities(self, rows: FloatArray, members: BoolArray) -> FloatArray:
        """What they add to `Population.log_densities`."""
        white = self._white(rows)
        return self._log_density(
            (members @ (white @ white.T) * members).sum(axis=1), members.sum(axis=1)
        )

    def _white(self, x: FloatArray) -> FloatArray:
        return _beyond((x - self.mean) / self.unit, self.axes) / np.sqrt(self.outside[0])

    def _log_density(self, squared_sum: FloatArray, rows: IntArray) -> FloatArray:
        """Of so many rows of one source, less a term for each row that cancels in every ratio."""
        ratio, directions = self.outside[1] / self.outside[0], len(self.axes) - self.axes.shape[1]
        return (squared_sum * ratio / (1 + rows * ratio) - directions * np.log1p(rows * ratio)) / 2


def _axes(rows: FloatArray) -> FloatArray:
    _, spreads, axes = np.linalg.svd(rows, full_matrices=False)
    return axes[spreads > 1e-8 * spreads[0]].T


def _beyond(rows: FloatArray, axes: FloatArray) -> FloatArray:
    return rows - rows @ axes @ axes.T
