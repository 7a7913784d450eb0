"""The base of every model: an `Estimator` that also answers as a fit does in R."""

from typing import TYPE_CHECKING

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from evidstat.core.frames import as_pandas
from evidstat.core.generics import Reportable
from evidstat.models.estimator import Estimator

if TYPE_CHECKING:
    from evidstat.core.generics import Figure


class EvidenceModel(Reportable, Estimator):
    """An estimator with ``print``, `summary` and `plot`, and the three tables of R's broom."""

    def tidy(self) -> pd.DataFrame:
        """The mean of each term in each class: `y.level`, `term`, `estimate`."""
        check_is_fitted(self)
        levels = [self.classes_, self.inputs_.terms]
        index = pd.MultiIndex.from_product(levels, names=["y.level", "term"])
        return pd.DataFrame({"estimate": self.means_.ravel()}, index).reset_index()

    def glance(self) -> pd.DataFrame:
        """One row: `method`, `nobs`, `n.classes`, and `n.terms` in use."""
        check_is_fitted(self)
        sizes = [int(self.counts_.sum()), len(self.classes_), len(self.standardizer_.kept)]
        return pd.DataFrame(
            [[self.title, *sizes]], columns=["method", "nobs", "n.classes", "n.terms"]
        )

    def augment(self, data: pd.DataFrame | ArrayLike | None = None) -> pd.DataFrame:
        """Rows of scores, followed by `.fitted`, `.probability` and `.ilr1`, `.ilr2`, ….

        Parameters
        ----------
        data : data frame or array-like, optional
            The rows; by default the training rows.
        """
        data = as_pandas(data)
        x = self.training_rows().x if data is None else self.to_inputs(data)
        evidence = self.evidence_of_inputs(x)
        posterior = evidence.posterior(self.priors_)
        added = {
            ".fitted": self.classes_[posterior.argmax(axis=1)],
            ".probability": posterior.max(1),
        }
        added |= {f".ilr{k}": column for k, column in enumerate(evidence.coordinates.T, start=1)}
        terms = self.inputs_.terms
        frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(x, columns=terms)
        kept = frame.drop(columns=list(added), errors="ignore")
        return pd.concat([kept, pd.DataFrame(added, index=frame.index)], axis=1)

    def plot(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> "Figure":
        """The evidence of labelled rows.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns), optional
            The scores; by default the training rows.
        y : array-like, (rows,), optional
            The classes of `X`.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return super().plot(X, y)

    def __str__(self) -> str:
        return super().__str__() if self.__sklearn_is_fitted__() else repr(self)
