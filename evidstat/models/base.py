"""The base of every model: an `Estimator` that also answers as a fit does in R."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from evidstat.aitchison import Composition
from evidstat.core.arrays import FloatArray, IntArray, as_generator, log_softmax
from evidstat.core.errors import InputError
from evidstat.core.frames import as_pandas
from evidstat.evidence import Evidence
from evidstat.metrics.labels import label_codes
from evidstat.metrics.multiclass import trial_losses
from evidstat.models.estimator import Estimator
from evidstat.models.explanation import Explanation
from evidstat.models.scikit_learn import Fit
from evidstat.models.shapley import shapley

if TYPE_CHECKING:
    from evidstat.core.generics import Figure


class EvidenceModel(Fit, Estimator):
    """An estimator with ``print``, `summary` and `plot`, and the three tables of R's broom."""

    def tidy(self, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The mean of each term in each class: `y.level`, `term`, `estimate`. A blend gives its weights.

        Parameters
        ----------
        conf_level, exponentiate
            These are for the models that have coefficients, and the others refuse them.
        """
        check_is_fitted(self)
        if conf_level != 0.95 or exponentiate:
            cause = (
                f"{self.title} has no coefficients, so it cannot take conf_level or exponentiate."
            )
            raise InputError(cause, "They are for logistic and polr.")
        return self._estimates()

    def _estimates(self) -> pd.DataFrame:
        levels = [self.classes_, self.inputs_.terms]
        index = pd.MultiIndex.from_product(levels, names=["y.level", "term"])
        return pd.DataFrame({"estimate": self.means_.ravel()}, index).reset_index()

    def glance(self) -> pd.DataFrame:
        """One row: `method`, `nobs`, `n.classes`, `n.terms` in use, `logLik` and `cllr`.

        The last two are of the training rows, so they flatter the fit, and a saved model has neither.
        `logLik` is that of their classes, given their scores and the classes' shares.
        """
        check_is_fitted(self)
        log_likelihood = cllr = np.nan
        if self.training_ is not None:
            x, codes, _ = self.training_
            evidence = self.evidence_of_inputs(x)
            log_p = log_softmax(evidence.log_likelihoods + np.log(self._fitted_shares))
            log_likelihood = log_p[np.arange(len(x)), codes].sum()
            cllr = cllr_of_present(evidence, codes)
        sizes = [int(self.counts_.sum()), len(self.classes_), len(self.standardizer_.kept)]
        columns = ["method", "nobs", "n.classes", "n.terms", "logLik", "cllr"]
        return pd.DataFrame([[self.title, *sizes, log_likelihood, cllr]], columns=columns)

    @property
    def _fitted_shares(self) -> FloatArray:
        """The classes' shares of the rows that were fitted, up to a factor."""
        return np.maximum(self.counts_, 0.5)

    def augment(self, data: pd.DataFrame | ArrayLike | None = None) -> pd.DataFrame:
        """Rows of scores, followed by `.fitted`, its `.probability`, `.ilr1`, … and each `.prob_<class>`.

        LDA adds its discriminants `.LD1`, …, and CDA its residual `.resid1`, ….

        Parameters
        ----------
        data : data frame or array-like, optional
            The rows; by default the training rows.
        """
        x = self.training_rows().x if data is None else self.to_inputs(data)
        data = data.to_frame() if isinstance(data, Composition) else as_pandas(data)
        evidence = self.evidence_of_inputs(x)
        posterior = evidence.posterior(self.priors_)
        fitted = self.classes_[posterior.argmax(axis=1)]
        added = {".fitted": fitted, ".probability": posterior.max(axis=1)}
        added |= {f".ilr{k}": column for k, column in enumerate(evidence.coordinates.T, start=1)}
        added |= self._added_columns(x)
        added |= {
            f".prob_{name}": column for name, column in zip(self.classes_, posterior.T, strict=True)
        }
        terms = self.inputs_.terms
        frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(x, columns=terms)
        kept = frame.drop(columns=list(added), errors="ignore")
        return pd.concat([kept, pd.DataFrame(added, index=frame.index)], axis=1)

    def _added_columns(self, x: FloatArray) -> dict[str, FloatArray]:
        """What a method adds to `augment`."""
        return {}

    def explain(
        self,
        X: ArrayLike,
        background: ArrayLike | None = None,
        *,
        orders: int | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> Explanation:
        """Split each row's evidence among the columns, as Shapley compositions (Noé et al. 2024).

        Up to twelve columns, every subset of them is tried. The time grows with the background's rows.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores to explain. A series is one row.
        background : array-like or data frame, (rows, columns), optional
            The rows whose scores stand in for a column that is left out. By default they are the
            means of the classes, which a saved model holds too.
        orders : int, optional
            Sample at least so many orders of the columns; by default 256, if there are over twelve.
        random_state : int or Generator, default 0
            The seed of that sampling.

        Returns
        -------
        Explanation
            An `Evidence` for each column, by its name, with `tidy`, `summary` and `plot`.
        """
        X, background = _as_rows(X), _as_rows(background)
        check_is_fitted(self)
        if self.inputs_.levels:
            raise InputError(
                "explain is for scores that are numbers, and this model has categories."
            )
        x = self.to_inputs(X)
        if not (orders is None or (isinstance(orders, int | np.integer) and orders > 0)):
            raise InputError(f"orders is a whole number above 0; found {orders!r}.")
        others = self.usual_background() if background is None else self.to_inputs(background)
        inputs, classes = self.inputs_, list(self.classes_)

        def logs(values: FloatArray) -> FloatArray:
            return self.evidence_of_inputs(inputs.from_columns(values)).log_likelihoods

        def as_evidence(values: FloatArray) -> Evidence:
            return Evidence.from_log_likelihoods(values, classes, self.basis_)

        evidence, rng = self.evidence_of_inputs(x), as_generator(random_state)
        found = shapley(logs, inputs.by_column(x), inputs.by_column(others), orders, rng)
        shares = map(as_evidence, found.values.swapaxes(0, 1))
        return Explanation(
            evidence,
            as_evidence(found.baseline),
            dict(zip(inputs.columns or inputs.names, shares, strict=True)),
            found.errors,
            X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(x)),
        )

    def usual_background(self) -> FloatArray:
        """For the rest of evidstat: the mean inputs of each class that had training rows."""
        return self.means_[self.counts_ > 0]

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


def _as_rows(X: Any) -> Any:
    return X.to_frame().T if isinstance(X, pd.Series) else as_pandas(X)


def cllr_scorer(estimator: Any, X: ArrayLike, y: ArrayLike) -> float:
    """Minus the Cllr of an estimator's evidence, for ``scoring=``. No prior enters it, and greater is better.

    It is the mean over the classes that `y` has.

    Parameters
    ----------
    estimator : estimator
        One of evidstat's, or a fitted `Pipeline` or search that ends in one.
    X : array-like or data frame, (rows, columns)
        The scores.
    y : array-like, (rows,)
        The class of each row.
    """
    while not isinstance(estimator, Estimator):
        if isinstance(estimator, Pipeline):
            X, estimator = estimator[:-1].transform(X) if len(estimator) > 1 else X, estimator[-1]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            cause = f"{type(estimator).__name__} gives no evidence that is free of its prior."
            raise InputError(cause, "End the pipeline in one of evidstat's estimators.")
    evidence = estimator.evidence(X)
    return -cllr_of_present(
        evidence, label_codes(y, evidence.classes, len(evidence), complete=False)
    )


def cllr_of_present(evidence: Evidence, codes: IntArray) -> float:
    """Cllr, where a class may have no rows."""
    return float(pd.Series(trial_losses(evidence, codes)).groupby(codes).mean().mean())
