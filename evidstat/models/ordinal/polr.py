"""The proportional-odds model."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit
from sklearn.utils.validation import check_is_fitted

from evidstat.core.arrays import FloatArray, IntArray, log_softmax
from evidstat.core.logit import Derivatives, newton
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.models.coefficients import coefficient_table
from evidstat.models.ordinal.base import OrderedModel


class ProportionalOdds(OrderedModel):
    """McCullagh's proportional-odds model, as R's ``MASS::polr``: logit P(Y ≤ k) = cutpoint k − x · coef.

    Attributes
    ----------
    coef_, cutpoints_ : series
        In the terms' own units.
    """

    title = "Proportional-odds logistic regression"
    saved_shapes: ClassVar = OrderedModel.saved_shapes | {
        "_slopes": "d",
        "_cuts": "t",
        "_seen": "N",
    }
    _covariance: FloatArray | None = None  # of the slopes and then the cuts. A saved model has none

    @property
    def coef_(self) -> pd.Series:
        check_is_fitted(self)
        return pd.Series(self._slopes / self.standardizer_.scale, self.kept_terms())

    @property
    def cutpoints_(self) -> pd.Series:
        cuts = self._cuts + self.coef_.to_numpy() @ self.standardizer_.centre
        levels = self.classes_[self._seen > 0]
        return pd.Series(cuts, [f"{low}|{high}" for low, high in pairwise(levels)])

    def tidy(self, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The coefficients and then the cutpoints, whose `coef.type` is "scale", with Wald's intervals.

        Parameters
        ----------
        conf_level : float, default 0.95
            The level of the intervals.
        exponentiate : bool, default False
            Give the estimates and their intervals as odds ratios.
        """
        estimates, count = pd.concat([self.coef_, self.cutpoints_]), len(self._slopes)
        errors = np.full(len(estimates), np.nan)
        if self._covariance is not None:
            to_units = np.eye(len(estimates))
            to_units[:count, :count] /= self.standardizer_.scale
            to_units[count:, :count] = self.standardizer_.centre / self.standardizer_.scale
            errors = np.sqrt(np.diag(to_units @ self._covariance @ to_units.T).clip(0))
        index = estimates.index.rename("term")
        table = coefficient_table(estimates.to_numpy(), errors, index, conf_level, exponentiate)
        return table.assign(**{"coef.type": np.where(table.index < count, "coefficient", "scale")})

    def _learn(
        self, z: FloatArray, codes: IntArray, sources: Sources | None, rng: np.random.Generator
    ) -> list[Notice]:
        self._seen = (np.bincount(codes, minlength=len(self.classes_)) > 0).astype(float)
        likelihood = _Likelihood(z, np.unique(codes, return_inverse=True)[1])
        shares = np.bincount(likelihood.levels).cumsum()[:-1] / len(z)
        point, _, is_found = newton(likelihood, np.r_[np.zeros(z.shape[1]), logit(shares)])
        self._slopes, self._cuts = np.split(point, [z.shape[1]])
        self._covariance = None
        if not is_found:
            text = "The proportional-odds fit did not converge. The terms may separate some levels outright."
            return [note("not-converged", text)]
        _, scores, information = likelihood.derivatives(point)
        self._covariance = np.linalg.pinv(information, hermitian=True)
        if sources and sources.count > 1:
            clustered = covariance_of_sum(scores @ self._covariance, sources)
            self._covariance = clustered * sources.count / (sources.count - 1)
        return []

    def _log_posterior(self, z: FloatArray) -> FloatArray:
        cuts = np.r_[-np.inf, self._cuts, np.inf]
        ends = cuts - (z @ self._slopes)[:, None]
        gaps = np.log(-np.expm1(-np.maximum(np.diff(cuts), 1e-12)))
        logs = np.tile(np.log(self.priors_), (len(z), 1))  # a level never seen keeps its prior
        logs[:, self._seen > 0] = log_expit(ends[:, 1:]) + log_expit(-ends[:, :-1]) + gaps
        return log_softmax(logs)


@dataclass(frozen=True)
class _Likelihood:
    """As a function of the slopes and then the cuts. Called, it gives minus its mean log, for `newton`."""

    z: FloatArray
    levels: IntArray

    def __call__(self, point: FloatArray) -> Derivatives:
        if (np.diff(point[self.z.shape[1] :]) <= 0).any():
            return np.inf, point, np.eye(len(point))
        logs, scores, information = self.derivatives(point)
        return -float(logs.mean()), -scores.mean(axis=0), information / len(logs)

    def derivatives(self, point: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each row's log-likelihood and its gradient, and the observed information.

        With the ends a > b of a row's level, its probability is σ(a) σ(−b) (1 − exp(b − a)).
        """
        slopes, cuts = np.split(point, [self.z.shape[1]])
        ends, picks = np.r_[-np.inf, cuts, np.inf], np.eye(len(cuts) + 2)[:, 1:-1]
        a, b = (ends[self.levels + k] - self.z @ slopes for k in (1, 0))
        of_a, of_b = (np.hstack([-self.z, picks[self.levels + k]]) for k in (1, 0))
        rest = -np.expm1(b - a)
        pull, of_gap = (1 - rest) / rest, of_a - of_b
        scores = expit(-a)[:, None] * of_a - expit(b)[:, None] * of_b + pull[:, None] * of_gap
        curvatures = expit(a) * expit(-a), expit(b) * expit(-b), pull / rest
        parts = zip((of_a, of_b, of_gap), curvatures, strict=True)
        information = np.sum([rows.T * curvature @ rows for rows, curvature in parts], axis=0)
        return log_expit(a) + log_expit(-b) + np.log(rest), scores, information
