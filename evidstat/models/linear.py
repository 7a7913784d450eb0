"""Class-balanced logistic regression, the field's standard calibration."""

from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri
from sklearn.utils.validation import check_is_fitted

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.core.logit import (
    MOST_NEWTON_WEIGHTS,
    balancing_weights,
    fit_guarded_logit,
    fit_logit,
    multinomial,
    residuals,
)
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.display.text import (
    SIGNIFICANCE_CODES,
    Summary,
    TextTable,
    number,
    p_value,
    significant,
    stars,
)
from evidstat.evidence import Prior
from evidstat.models.base import EvidenceModel, check_size, matrix_table


class Logistic(EvidenceModel):
    """Log-likelihoods that are linear in the scores, fitted with every class weighted equally.

    Parameters
    ----------
    penalty : The ridge on the slopes of the standardised scores, as scikit-learn's ``1/C``. "auto"
        is 0, plain maximum likelihood, unless the classes are separated or the smallest has under
        ten rows a slope; then it is 1.
    priors, basis : As in `LDA`.

    Attributes
    ----------
    coef_, intercept_ : The LLR of each later class against the first, in the scores' own units.
    """

    title = "Logistic regression"
    _saved: ClassVar = {"_slopes": "Nd", "_offsets": "N", "penalty_": ""}

    def __init__(
        self,
        penalty: float | Literal["auto"] = "auto",
        priors: Prior | None = None,
        basis: ArrayLike | None = None,
    ) -> None:
        self.penalty = penalty
        self.priors = priors
        self.basis = basis

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> None:
        check_size(self.penalty, "penalty", whole=False)
        classes = len(self.classes_)
        if self.penalty == "auto":
            weights, reason = fit_guarded_logit(z, codes, classes)
            penalty = float(reason is not None)
            if reason:
                self.notes_.append(f"{reason}, so a ridge penalty keeps the logistic LRs moderate.")
        else:
            penalty = self.penalty
            weights, _, found = fit_logit(z, codes, classes, penalty / len(z))
            if not (found or penalty):
                raise InputError(
                    "With no penalty there is no finite fit: the classes are separated, or the "
                    "slopes too many. Use penalty='auto'."
                )
        weights = np.vstack([weights, np.zeros(weights.shape[1])])
        self._slopes, self._offsets = weights[:, :-1], weights[:, -1]
        self.penalty_ = np.float64(penalty)

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return z @ self._slopes.T + self._offsets

    @property
    def coef_(self) -> FloatArray:
        slopes = np.zeros((len(self.classes_) - 1, len(self._terms)))
        slopes[:, self._standardizer.kept] = self._coefficients()[:, 1:]
        return slopes

    @property
    def intercept_(self) -> FloatArray:
        return self._coefficients()[:, 0]

    def tidy(self) -> pd.DataFrame:
        """The coefficients against the first class, with robust errors and 95% intervals."""
        check_is_fitted(self)
        estimate, error = self._coefficients().ravel(), self._standard_errors()
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = estimate / error
        levels = [self.classes_[1:], ["(Intercept)", *self._kept_terms]]
        columns = {
            "estimate": estimate,
            "std.error": error,
            "statistic": statistic,
            "p.value": 2 * ndtr(-np.abs(statistic)),
            "conf.low": estimate + ndtri(0.025) * error,
            "conf.high": estimate + ndtri(0.975) * error,
        }
        index = pd.MultiIndex.from_product(levels, names=["y.level", "term"])
        return pd.DataFrame(columns, index).reset_index()

    def summary(self) -> Summary:
        """Coefficient tables as R's ``summary.glm`` prints them, with robust standard errors."""
        tables = [
            TextTable(
                ["", "Estimate", "Std. Error", "z value", "Pr(>|z|)", ""],
                [
                    [term, significant(b), significant(se), number(z), p_value(p), stars(p)]
                    for _, term, b, se, z, p, *_ in rows.itertuples(index=False)
                ],
                f"Coefficients (ln LR of {level} against {self.classes_[0]}):",
                SIGNIFICANCE_CODES if level == self.classes_[-1] else "",
            )
            for level, rows in self.tidy().groupby("y.level", sort=False)
        ]
        if self._training is None:
            errors = "A saved model holds no rows, so it has no standard errors."
        elif self._slopes[1:].size + len(self._offsets) - 1 > MOST_NEWTON_WEIGHTS:
            errors = f"Standard errors are not computed past {MOST_NEWTON_WEIGHTS} coefficients."
        elif sources := self._training[2]:
            errors = f"Standard errors are cluster-robust, over {sources.count} sources."
        else:
            errors = "Standard errors are robust (HC0), and assume independent rows."
        counts = ", ".join(f"{c} {n}" for c, n in zip(self.classes_, self.counts_, strict=True))
        footer = f"Classes are weighted equally. {errors}\n{self.counts_.sum()} rows: {counts}"
        if self.penalty_:
            footer += "\nThe penalty pulls the slopes towards zero; the errors leave that bias out."
        return Summary([self._call(), *tables, footer, *self._notes()])

    def _description(self) -> list[str | TextTable]:
        title = f"Coefficients (ln LR against {self.classes_[0]}):"
        terms = ["(Intercept)", *self._kept_terms]
        return [matrix_table(title, self._class_names[1:], terms, self._coefficients())]

    def _to_user_terms(self) -> tuple[FloatArray, FloatArray]:
        """Maps from fitted weights to odds against the first class, and to the scores' units."""
        count, scale = len(self.classes_), self._standardizer.scale
        classes = (np.eye(count)[1:] - np.eye(count)[0])[:, :-1]
        terms = np.zeros((len(scale) + 1,) * 2)
        terms[0] = np.r_[-self._standardizer.centre / scale, 1]
        terms[1:, :-1] = np.diag(1 / scale)
        return classes, terms

    def _weights(self) -> FloatArray:
        return np.column_stack([self._slopes, self._offsets])[:-1]

    def _coefficients(self) -> FloatArray:
        classes, terms = self._to_user_terms()
        return classes @ self._weights() @ terms.T

    def _standard_errors(self) -> FloatArray:
        """Sandwich errors. The inverse Hessian alone is wrong once the classes are reweighted."""
        from statsmodels.stats.sandwich_covariance import cov_white_simple

        weights = self._weights()
        if self._training is None or weights.size > MOST_NEWTON_WEIGHTS:
            return np.full(weights.size, np.nan)
        x, codes, sources = self._training
        z = self._standardizer(x)
        design = np.column_stack([z, np.ones(len(z))])
        residual = residuals(design, codes, weights)[2]
        residual *= balancing_weights(codes, len(self.classes_))[:, None]
        scores = (residual[:, :, None] * design[:, None, :]).reshape(len(z), -1)
        shape = (len(weights), design.shape[1])
        hessian = multinomial(z, codes, shape, float(self.penalty_) / len(z), weights.ravel())[2]
        bread = np.kron(*self._to_user_terms()) @ np.linalg.pinv(hessian, hermitian=True)
        if sources is None:
            return np.sqrt(np.diag(cov_white_simple((scores, bread), use_correction=False)))
        if sources.count < 2:
            raise InputError("Cluster-robust standard errors need at least two sources.")
        variances = np.diag(covariance_of_sum(scores @ bread.T, sources))
        return np.sqrt(variances * sources.count / (sources.count - 1))
