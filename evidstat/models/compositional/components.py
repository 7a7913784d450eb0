"""Principal components of compositions."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evidstat.aitchison import Composition
from evidstat.aitchison.labels import Labels
from evidstat.aitchison.parts import ByPart
from evidstat.core.generics import Analysis
from evidstat.models.compositional.moments import Moments

if TYPE_CHECKING:
    from evidstat.core.generics import Axes, Figure


@dataclass(frozen=True, repr=False, eq=False)
class PrincipalComponents(Analysis):
    """What `pca` returns.

    Attributes
    ----------
    shares, sdev : ndarray
        Each component's share of the total variance, and its standard deviation.
    loadings : data frame
        A row for each part, and a column for each component. Each column sums to zero, and its largest
        entry is positive.
    scores : data frame
        A row for each composition.
    center : Composition
        The origin of the scores.
    """

    moments: Moments

    @cached_property
    def sdev(self) -> np.ndarray:
        return np.sqrt(self.moments.axes()[0][: len(self.moments.sample) - 1])

    @property
    def shares(self) -> np.ndarray:
        return self.sdev**2 / (self.sdev**2).sum()

    @cached_property
    def loadings(self) -> pd.DataFrame:
        names = [f"PC{k}" for k in range(1, len(self.sdev) + 1)]
        return pd.DataFrame(
            self.moments.axes()[1][:, : len(names)], list(self.moments.sample.names), names
        )

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.predict(self.moments.sample)

    @property
    def center(self) -> Composition:
        return Composition.from_logs(
            self.moments.mean, Labels(self.moments.sample.part_labels.names)
        )

    def predict(self, data: Any) -> pd.DataFrame:
        """The scores of further rows.

        Parameters
        ----------
        data : Composition or data frame
            With the same parts. A data frame's zeros are replaced as the sample's were.
        """
        rows = self.moments.sample.like(data)
        scores = (np.atleast_2d(rows.clr()) - self.moments.mean) @ self.loadings.to_numpy()
        return pd.DataFrame(scores, rows.index, self.loadings.columns)

    def tidy(self) -> pd.DataFrame:
        """A row for each `PC`: its `std.dev`, its `share`, and the `cumulative` share."""
        table = {"std.dev": self.sdev, "share": self.shares, "cumulative": self.shares.cumsum()}
        return pd.DataFrame({"PC": np.arange(1, len(self.sdev) + 1)} | table)

    def glance(self) -> pd.DataFrame:
        """One row: the `method`, `nobs`, `n.parts` and the `total.variance`."""
        moments = self.moments
        row = {"method": moments.method, "nobs": len(moments.sample), "n.parts": len(moments.mean)}
        return pd.DataFrame([row | {"total.variance": (self.sdev**2).sum()}])

    def augment(self, data: Any = None) -> pd.DataFrame:
        """The rows with their scores, as `.PC1`, `.PC2`, ….

        Parameters
        ----------
        data : data frame, optional
            The table that the sample came from; by default its shares.
        """
        return self.moments.with_columns(
            data, {f".{name}": column for name, column in self.scores.items()}
        )

    def plot(self, groups: ArrayLike | None = None, ax: "Axes | None" = None) -> "Figure":
        """The biplot of the first two components.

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

    def __repr__(self) -> str:
        return str(self)


def pca(
    x: Any,
    *,
    robust: bool = False,
    detection_limit: ByPart | None = None,
    delta: ByPart | None = None,
    zeros: str | None = None,
    random_state: int = 0,
) -> PrincipalComponents:
    """The principal components of the centred log-ratios.

    Parameters
    ----------
    x : Composition, data frame or array-like, (rows, N)
        The compositions.
    robust : bool, default False
        Use the minimum covariance determinant, which outliers do not sway (Filzmoser, Hron and Reimann 2009).
    detection_limit, delta, zeros : optional
        As `Composition` takes them.
    random_state : int, default 0
        The seed of the robust estimate.
    """
    sample = Composition(x, detection_limit=detection_limit, delta=delta, zeros=zeros)
    return PrincipalComponents(Moments.of(sample, robust, random_state))
