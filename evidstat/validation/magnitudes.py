"""How large each feature of a validation's sources is, by which measurements in other units show.

`Support` misses many of those, since a few odd sources make its ellipsoid wide.
"""

from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray
from evidstat.core.items import Items
from evidstat.core.wild import without_extremes

_LEVELS = (0, 0.05, 0.5, 0.95, 1)
_NORMAL_WIDTH = 3.29  # in deviations, from the 5% to the 95% quantile
# docs/statistics.md has the rates that these give.
_LEAST_REACH = 4.0
_DECADES, _ENOUGH_SOURCES = 0.7, 200


@dataclass(frozen=True)
class Magnitudes:
    """Quantiles of each feature. One that was not transformed, and is always positive, is `logged` here.

    Attributes
    ----------
    quantiles : A row for each of the least value, 5%, the median, 95% and the greatest.
    reach : An item is of another size if its median feature is so many deviations from the usual.
    decades : So is one with an amount that is this far beyond all of the validation's.
    """

    logged: BoolArray
    quantiles: FloatArray
    reach: float
    decades: float

    @classmethod
    def of(cls, sources: Items, transform: str | None) -> "Magnitudes":
        """Both limits are wider for few sources."""
        logged, count = (sources.rows.min(axis=0) > 0) & (transform is None), len(sources)
        quantiles = np.quantile(without_extremes(_logs(sources.rows, logged)), _LEVELS, axis=0)
        usual = float(np.quantile(_deviations(_logs(sources.rows, logged), quantiles), 0.99))
        reach = max(_LEAST_REACH, 1.25 * usual) * (1 + 5 / count)
        decades = _DECADES * max(_ENOUGH_SOURCES / count, 1) ** 0.5
        return cls(logged, quantiles, reach, decades)

    def are_beyond(self, mean: FloatArray) -> BoolArray:
        """The features of one item that are clearly outside the range of the validation's."""
        least, low, _, high, greatest = self.quantiles
        x, margin = _logs(mean, self.logged), np.minimum((high - low) / 4, self.decades)
        return (x < least - margin) | (x > greatest + margin)

    def hold(self, means: FloatArray, transform: str | None) -> BoolArray:
        """The items, by their prepared means, that are of the validation's size.

        One small value is no sign without the transform, since a feature that is a log can be near zero.
        """
        x, are_logs = _logs(means, self.logged), transform == "log10"
        too_large = (x > self.quantiles[-1] + self.decades) & (self.logged | are_logs)
        too_small = (x < self.quantiles[0] - self.decades) & are_logs
        return (_deviations(x, self.quantiles) <= self.reach) & ~(too_large | too_small).any(axis=1)


def _logs(rows: FloatArray, logged: BoolArray) -> FloatArray:
    return np.where(logged, np.log10(rows.clip(np.finfo(float).tiny)), rows)


def _deviations(x: FloatArray, quantiles: FloatArray) -> FloatArray:
    """For each row, the median over the features that vary of its distance from their medians."""
    _, low, median, high, _ = quantiles
    if not (varies := high > low).any():
        return np.zeros(len(x))
    distances = _NORMAL_WIDTH * np.abs(x - median)[:, varies] / (high - low)[varies]
    return np.median(distances, axis=1)
