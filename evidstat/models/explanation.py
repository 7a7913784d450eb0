"""Shapley compositions: each row's evidence, split among the score columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evidstat.core import generics
from evidstat.core.arrays import FloatArray
from evidstat.evidence import Evidence


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Mapping[Any, Evidence]):
    """The `Evidence` that each column contributes to each row, by the column's name.

    The contributions and `baseline` add up to `evidence`.

    Attributes
    ----------
    evidence, baseline : Evidence
        That of each row, and the mean of the background's.
    exact : bool
        Whether every subset of the columns was tried. If not, `tidy` has the standard errors.
    """

    evidence: Evidence
    baseline: Evidence
    _contributions: dict[Any, Evidence]
    _errors: FloatArray | None
    index: pd.Index

    @property
    def exact(self) -> bool:
        return self._errors is None

    def tidy(self) -> pd.DataFrame:
        """A line for each `row`, `term` and class (`y.level`), with an `estimate` and its `std.error`.

        The estimate is a natural log-likelihood, centred over the classes. So the difference of two
        classes' estimates is the term's contribution to their LLR. The error is that of sampling alone.
        """
        logs = np.stack([share.log_likelihoods for share in self.values()], axis=1)
        row, term, level = np.indices(logs.shape).reshape(3, -1)
        columns = {
            "row": self.index.to_flat_index()[row],
            "term": pd.Index(list(self), tupleize_cols=False)[term],
            "y.level": pd.Index(self.evidence.classes)[level],
            "estimate": logs.ravel(),
            "std.error": 0.0 if self._errors is None else self._errors.ravel(),
        }
        return pd.DataFrame(columns)

    def summary(self) -> "generics.Summary":
        """The typical size of each column's contribution or, for one row, its log10 LR."""
        return generics.summary(self, True)

    def plot(
        self,
        row: int | None = None,
        classes: tuple[Any, Any] | None = None,
        ax: "generics.Axes | None" = None,
    ) -> "generics.Figure":
        """The steps from the baseline to one row's LR or, for several rows, each column's contributions.

        Parameters
        ----------
        row : int, optional
            The position of one row; by default all are drawn.
        classes : pair, optional
            The numerator and the denominator of the LR. By default, for one row, they are its two
            likeliest classes. Several rows of more than two classes show the Aitchison norms.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return generics.plot(self, row, classes, ax)

    def __getitem__(self, column: Any) -> Evidence:
        return self._contributions[column]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._contributions)

    def __len__(self) -> int:
        return len(self._contributions)

    def __repr__(self) -> str:
        return str(self.summary())
