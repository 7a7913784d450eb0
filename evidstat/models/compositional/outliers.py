"""Compositions that are far from the rest, by their Mahalanobis distances."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, chdtri

from evidstat.aitchison import Composition
from evidstat.aitchison.parts import ByPart
from evidstat.core.errors import InputError
from evidstat.core.generics import Analysis
from evidstat.models.compositional.moments import Moments

if TYPE_CHECKING:
    from evidstat.core.generics import Axes, Figure


@dataclass(frozen=True, repr=False, eq=False)
class Outliers(Analysis):
    """What `outliers` returns.

    Attributes
    ----------
    distances : series
        Each row's Mahalanobis distance in log-ratios, which is not squared.
    cutoff : float
        The square root of the `level` quantile of χ², with a degree of freedom less than the parts.
    is_outlier : series of bool
        Whether the distance is beyond that.
    """

    moments: Moments
    level: float

    @property
    def df(self) -> int:
        return len(self.moments.mean) - 1

    @property
    def cutoff(self) -> float:
        return float(np.sqrt(chdtri(self.df, 1 - self.level)))

    @cached_property
    def distances(self) -> pd.Series:
        return pd.Series(
            np.linalg.norm(self._whitened, axis=1), self.moments.index, name="distance"
        )

    @property
    def is_outlier(self) -> pd.Series:
        return (self.distances > self.cutoff).rename("is_outlier")

    def tidy(self) -> pd.DataFrame:
        """The outliers, farthest first: each one's `row`, `distance` and `p.value`.

        Its `part` is the one that the others least predict, and `ratio` is that part over their prediction.
        """
        rows = np.flatnonzero(self.is_outlier)
        rows = rows[np.argsort(-self.distances.to_numpy()[rows], kind="stable")]
        distances, whitening = self.distances.to_numpy()[rows], self.moments.whitening()
        precisions = (whitening**2).sum(axis=1)
        gaps = self._whitened[rows] @ whitening.T / precisions
        parts = (np.abs(gaps) * np.sqrt(precisions)).argmax(axis=1)
        table = {"row": list(self.moments.index[rows]), "distance": distances}
        table["p.value"] = chdtrc(self.df, distances**2)
        table["part"] = np.array(self.moments.sample.names, dtype=object)[parts]
        return pd.DataFrame(table | {"ratio": np.exp(gaps[np.arange(len(rows)), parts])})

    def glance(self) -> pd.DataFrame:
        """One row: the `method`, `nobs`, `n.outliers`, those `expected` by chance, and the `cutoff`."""
        rows = len(self.distances)
        row = {
            "method": self.moments.method,
            "nobs": rows,
            "n.outliers": int(self.is_outlier.sum()),
        }
        return pd.DataFrame([row | {"expected": rows * (1 - self.level), "cutoff": self.cutoff}])

    def augment(self, data: Any = None) -> pd.DataFrame:
        """The rows with their `.distance`, and whether each is an `.outlier`.

        Parameters
        ----------
        data : data frame, optional
            The table that the sample came from; by default its shares.
        """
        return self.moments.with_columns(
            data, {".distance": self.distances, ".outlier": self.is_outlier}
        )

    def plot(self, groups: ArrayLike | None = None, ax: "Axes | None" = None) -> "Figure":
        """Each row's distance, with the cutoff and the names of the farthest.

        Parameters
        ----------
        groups : array-like, (rows,), optional
            The group of each row, which gives its colour.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return super().plot(groups, ax)

    @cached_property
    def _whitened(self) -> np.ndarray:
        return (self.moments.sample.clr() - self.moments.mean) @ self.moments.whitening()

    def __repr__(self) -> str:
        return str(self)


def outliers(
    x: Any,
    *,
    robust: bool = True,
    level: float = 0.975,
    detection_limit: ByPart | None = None,
    delta: ByPart | None = None,
    zeros: str | None = None,
    random_state: int = 0,
) -> Outliers:
    """The rows whose log-ratios are far from the rest (Filzmoser and Hron 2008).

    Parameters
    ----------
    x : Composition, data frame or array-like, (rows, N)
        The compositions.
    robust : bool, default True
        Use the minimum covariance determinant. With the plain covariance, outliers can hide each other.
    level : float, default 0.975
        The share of a large normal sample that is within the cutoff.
    detection_limit, delta, zeros : optional
        As `Composition` takes them.
    random_state : int, default 0
        The seed of the robust estimate.
    """
    if not 0 < level < 1:
        raise InputError(f"level is between 0 and 1, such as 0.975; found {level!r}.")
    sample = Composition(x, detection_limit=detection_limit, delta=delta, zeros=zeros)
    moments = Moments.of(sample, robust, random_state)
    moments.whitening()  # so that a sample with no distances is refused here
    return Outliers(moments, level)
