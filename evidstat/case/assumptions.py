"""The figures that an examiner assumes, and the distributions that they make. None has a default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import zeta

from evidstat.core.arrays import FloatArray

Kind = Literal[
    "lr", "given", "none", "mean", "transferred", "groups", "sizes", "groups_shape", "sizes_shape"
]
_LEAST_SHAPE, _GREATEST_SHAPE = 1.001, 60.0


@dataclass(frozen=True, eq=False)
class Assumed:
    """One number, with the range that the examiner thinks reasonable.

    Attributes
    ----------
    key : Its place in the case file.
    proposition, subject, count : What it is about: under which proposition, which control or class, and how
        many fragments or groups.
    """

    kind: Kind
    key: str
    value: float
    low: float
    high: float
    grounds: str
    proposition: str = ""
    subject: str = ""
    count: int = 0

    @property
    def is_a_chance(self) -> bool:
        return self.kind not in ("lr", "mean", "groups_shape", "sizes_shape")

    def at(self, changes: "Changes") -> float:
        return changes.get(self, self.value)


Changes = Mapping[Assumed, float]  # other values for some assumptions


@dataclass(frozen=True)
class Listed:
    """Chances that are given one by one. If some are changed, the others keep their ratios and fill up."""

    assumed: Sequence[Assumed]

    def each(self, changes: Changes) -> FloatArray:
        chances = np.array([chance.at(changes) for chance in self.assumed])
        is_free = np.array([chance not in changes for chance in self.assumed])
        if (free := chances[is_free].sum()) > 0:
            chances[is_free] *= max(1 - chances[~is_free].sum(), 0) / free
        elif is_free.any():
            chances[is_free] = max(1 - chances.sum(), 0) / is_free.sum()
        return chances / chances.sum() if chances.any() else self.each({})

    def chances(self, most: int, changes: Changes) -> FloatArray:
        """Of 0, 1, … `most`."""
        counts = [chance.count for chance in self.assumed]
        return np.bincount(counts, self.each(changes), most + 1)[: most + 1].astype(float)


@dataclass(frozen=True)
class Geometric:
    """A chance of `none`, and the `mean` number if there are any. That is needless where none were found."""

    none: Assumed
    mean: Assumed | None

    @property
    def assumed(self) -> Sequence[Assumed]:
        return [self.none, self.mean] if self.mean else [self.none]

    def chances(self, most: int, changes: Changes) -> FloatArray:
        none, rate = self.none.at(changes), 1 / self.mean.at(changes) if self.mean else 1
        return np.r_[none, (1 - none) * rate * (1 - rate) ** np.arange(most)]


@dataclass(frozen=True)
class Survey:
    """A zeta distribution from `least` up, fitted to a survey's `counts` (Coulson et al. 2001)."""

    counts: Mapping[int, int]
    least: int
    shape: Assumed

    @classmethod
    def fitted(cls, counts: Mapping[int, int], kind: Kind, key: str, grounds: str) -> "Survey":
        """By maximum likelihood. The shape's range is its 95% interval. Some count must be past the least."""
        least, total = int(kind == "sizes_shape"), sum(counts.values())
        mean_log = sum(n * np.log(k + 1 - least) for k, n in counts.items()) / total

        def log_zeta(shape: float) -> float:
            return float(np.log1p(zeta(shape, 2)))

        shape = minimize_scalar(
            lambda shape: shape * mean_log + log_zeta(shape),
            bounds=(_LEAST_SHAPE, _GREATEST_SHAPE),
            options={"xatol": 1e-9},
        ).x
        step = (shape - 1) / 1000
        information = (
            log_zeta(shape - step) - 2 * log_zeta(shape) + log_zeta(shape + step)
        ) / step**2
        margin = 1.959964 / np.sqrt(total * information)
        low = max(shape - margin, _LEAST_SHAPE)
        return cls(
            counts,
            least,
            Assumed(kind, key, float(shape), float(low), float(shape + margin), grounds),
        )

    @property
    def assumed(self) -> Sequence[Assumed]:
        return [self.shape]

    def chances(self, most: int, changes: Changes) -> FloatArray:
        shape = self.shape.at(changes)
        ranks = np.arange(1.0, most + 2 - self.least)
        return np.r_[np.zeros(self.least), ranks**-shape / zeta(shape)]


Distribution = Listed | Geometric | Survey
