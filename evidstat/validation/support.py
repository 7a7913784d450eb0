"""Where the training rows lie, with their columns taken together."""

from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.folds import make_folds
from evidstat.core.items import Items
from evidstat.core.sources import Sources
from evidstat.core.wild import without_extremes

_MISSED = 0.004  # of a class's ordinary cases
_MOST_VALUES = 200_000
_FOLDS = 5
_FAR_TAILS, _LEAST_TAIL = 1.5, 0.1


@dataclass(frozen=True)
class Support:
    """An ellipsoid round each class. A case that is in none is unlike the training rows.

    The distance of x from class i is ``‖(x - centresᵢ)·whitenᵢ‖``. For very many columns, `whiten`
    holds only the diagonals. Each radius is set on rows that the ellipsoid was not fitted to.
    """

    centres: FloatArray
    whiten: FloatArray
    radii: FloatArray

    @classmethod
    def of(cls, x: FloatArray, codes: IntArray, sources: Sources | None) -> "Support":
        present, x = np.unique(codes), without_extremes(x)
        diagonal = len(present) * x.shape[1] ** 2 > _MOST_VALUES
        size = np.maximum(np.abs(x).max(axis=0), 1e-100)
        z = x / size  # so that no square overflows
        folds, distances = make_folds(codes, sources, _FOLDS, np.random.default_rng(0)), {}
        floor = 1e-12 * z.var(axis=0) + 1e-24
        for code in present:
            found = []
            for train, test in folds:
                fitted, new = z[train[codes[train] == code]], z[test[codes[test] == code]]
                if len(fitted) > 1:
                    found.append(_distances(new, *_ellipsoid(fitted, floor, diagonal)))
            distances[code] = np.concatenate(found or [np.empty(0)])
        shapes = [_ellipsoid(z[codes == code], floor, diagonal) for code in present]
        centres, whiten = map(np.array, zip(*shapes, strict=True))
        radii = np.array([_radius(distances[code], x.shape[1]) for code in present])
        return cls(centres * size, whiten / (size if diagonal else size[:, None]), radii)

    @classmethod
    def of_items(cls, sources: Items) -> "Support":
        """One ellipsoid round all the replicates, whose radius is set on sources that it did not see."""
        ids = Sources(sources.item, sources.item, len(sources))
        return cls.of(sources.rows, np.zeros(len(sources.rows), dtype=np.intp), ids)

    def holds(self, x: FloatArray, times: float = 1) -> BoolArray:
        """The rows that are in some ellipsoid, when each is made so many `times` as wide."""
        inside = np.zeros(len(x), dtype=bool)
        with np.errstate(all="ignore"):
            for centre, whiten, radius in zip(self.centres, self.whiten, self.radii, strict=True):
                inside |= _distances(x, centre, whiten) <= times * radius
        return inside

    def distances_along(self, x: FloatArray, directions: FloatArray) -> FloatArray:
        """How far one row lies from the first centre along each direction, in deviations."""
        whiten = self.whiten[0]
        if whiten.ndim == 1:
            spreads = np.linalg.norm(directions / whiten, axis=1)
        else:
            spreads = np.linalg.norm(np.linalg.solve(whiten, directions.T), axis=0)
        return np.abs(directions @ (x - self.centres[0])) / spreads


def far_limits(ends: FloatArray, means: FloatArray) -> FloatArray:
    """Where an input is far out, from the `ends` of its training range and the classes' `means`.

    That is some times as far beyond the range as the nearest mean is within it. That distance counts as at
    least a share of the gap between the means. An input that was always positive is also far out below half
    of its least value, as a fraction is that was given for a percentage.
    """
    low, high = ends
    tails = np.maximum([means.min(0) - low, high - means.max(0)], _LEAST_TAIL * np.ptp(means, 0))
    lowest, highest = ends + _FAR_TAILS * tails * [[-1], [1]]
    return np.array([np.where(low > 0, np.maximum(lowest, low / 2), lowest), highest])


def _ellipsoid(
    rows: FloatArray, floor: FloatArray, diagonal: bool
) -> tuple[FloatArray, FloatArray]:
    """The mean and a whitening. The correlations are shrunk as far as the rows are few."""
    centre = rows.mean(axis=0)
    deviation = np.sqrt(rows.var(axis=0) + floor)
    if diagonal:
        return centre, 1 / deviation
    z, width = (rows - centre) / deviation, rows.shape[1]
    shrunk = (z.T @ z + width * np.eye(width)) / (len(rows) + width)
    return centre, np.linalg.inv(np.linalg.cholesky(shrunk)).T / deviation[:, None]


def _distances(x: FloatArray, centre: FloatArray, whiten: FloatArray) -> FloatArray:
    gaps = x - centre
    return np.linalg.norm(gaps @ whiten if whiten.ndim == 2 else gaps * whiten, axis=1)


def _radius(distances: FloatArray, columns: int) -> float:
    """A high quantile. Rows too few to show it are extended as a normal class's or a heavy tail's."""
    from scipy.special import chdtri, fdtri

    count, distances = len(distances), np.sort(distances)
    rank = int(np.ceil((count + 1) * (1 - _MISSED)))
    if not distances.any():
        return 0.0
    if rank <= count:
        return float(distances[rank - 1])
    normal = np.sqrt(columns * fdtri(columns, count + 2, 1 - _MISSED) / chdtri(columns, 0.5))
    tail = distances[distances > 0][-max(count // 5, 2) :]
    hill = tail[0] * (len(tail) / count / _MISSED) ** np.log(tail / tail[0]).mean()
    return float(max(distances[-1], normal * np.median(distances), hill))
