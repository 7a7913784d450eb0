"""Class-balanced logistic regression, the field's standard calibration."""

from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from evidstat.core.arrays import FloatArray, IntArray, class_means
from evidstat.core.errors import InputError
from evidstat.core.logit import (
    MOST_NEWTON_WEIGHTS,
    NOT_CONVERGED,
    balancing_weights,
    fit_guarded_logit,
    fit_logit,
    multinomial,
    residuals,
)
from evidstat.core.notices import Notice, note, warning
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.core.wild import fenced
from evidstat.evidence import Prior
from evidstat.models.base import EvidenceModel
from evidstat.models.coefficients import coefficient_table
from evidstat.models.settings import check_size
from evidstat.models.standardizer import wild_scores
from evidstat.models.wide import LINEAR, WideTable


class Logistic(EvidenceModel):
    """Log-likelihoods that are linear in the scores, fitted with every class weighted equally.

    Parameters
    ----------
    penalty : float or "auto"
        The ridge on the slopes of the standardised scores, as scikit-learn's ``1/C``. "auto" is 0,
        plain maximum likelihood, unless the classes are separated or the smallest has under ten
        rows a slope; then it is 1. On a wide table, held-out rows choose it, with a temperature and
        whether to scale each row to one length. The coefficients are then those of a row of usual length.
    priors : array-like or dict, optional
        The prior of `predict_proba`; by default the training shares. It never enters the evidence.
    basis : array-like, (N-1, N), optional
        The basis of the evidence coordinates.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The LLR of each later class against the first, in the scores' own units.
    """

    title = "Logistic regression"
    saved_shapes: ClassVar = {"_slopes": "Nd", "_offsets": "N", "penalty_": ""}

    def __init__(
        self,
        penalty: float | Literal["auto"] = "auto",
        priors: Prior | None = None,
        basis: ArrayLike | None = None,
    ) -> None:
        self.penalty = penalty
        self.priors = priors
        self.basis = basis

    @property
    def _adapts_to_width(self) -> bool:
        return self.penalty == "auto" and not self.conditions_

    def _fit_wide(self, table: WideTable) -> list[Notice]:
        weights, ridge, validated = table.logistic()
        self.standardizer_, self.held_out_ = table.standardizer, validated.logits
        self._take(weights, ridge * len(table.codes))
        return [LINEAR]

    def _take(self, weights: FloatArray, penalty: float) -> None:
        weights = np.vstack([weights, np.zeros(weights.shape[1])])
        self._slopes, self._offsets = weights[:, :-1], weights[:, -1]
        self.penalty_ = np.float64(penalty)

    def _fit_inputs(self, x: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        """Fit with wild scores clipped to their fences, where they still weigh on the fit as before."""
        tame = fenced(x, codes)
        said = [] if tame is x else wild_scores(x, codes, self.inputs_.terms)
        return list(dict.fromkeys(said + super()._fit_inputs(tame, codes, sources)))

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        check_size(self.penalty, "penalty", whole=False)
        classes, notices = len(self.classes_), []
        if self.penalty == "auto":
            weights, reason = fit_guarded_logit(z, codes, classes)
            penalty = float(reason is not None)
            if reason:
                text = f"{reason}, so a ridge penalty keeps the logistic LRs moderate."
                notice = warning if reason == NOT_CONVERGED else note
                notices.append(notice("ridge-penalty", text))
        else:
            penalty = self.penalty
            weights, _, found = fit_logit(z, codes, classes, penalty / len(z))
            if not (found or penalty):
                raise InputError(
                    "With no penalty there is no finite fit: the classes are separated, or the "
                    "slopes too many. Use penalty='auto'."
                )
            if not found:
                notices.append(warning("not-converged", f"{NOT_CONVERGED}, so its LRs are rough."))
        self._take(weights, penalty)
        return notices

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return z @ self._slopes.T + self._offsets

    @property
    def coef_(self) -> FloatArray:
        slopes = np.zeros((len(self.classes_) - 1, len(self.inputs_.terms)))
        slopes[:, self.standardizer_.kept] = self.coefficients()[:, 1:]
        return slopes

    @property
    def intercept_(self) -> FloatArray:
        return self.coefficients()[:, 0]

    def tidy(self, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The coefficients against the first class, with robust errors and intervals.

        Parameters
        ----------
        conf_level : float, default 0.95
            The level of the intervals.
        exponentiate : bool, default False
            Give the estimates and their intervals as factors on the LR.
        """
        check_is_fitted(self)
        levels = [self.classes_[1:], ["(Intercept)", *self.kept_terms()]]
        index = pd.MultiIndex.from_product(levels, names=["y.level", "term"])
        estimate, error = self.coefficients().ravel(), self._standard_errors()
        return coefficient_table(estimate, error, index, conf_level, exponentiate)

    def has_standard_errors(self) -> bool:
        """Whether the model has its training rows, no temperature, and a Hessian small enough to hold."""
        is_plain = self.training_ is not None and self.held_out_ is None
        return is_plain and self._weights().size <= MOST_NEWTON_WEIGHTS

    def _to_user_terms(self) -> tuple[FloatArray, FloatArray]:
        """Maps from fitted weights to odds against the first class, and to the scores' units."""
        count, scale = len(self.classes_), self.standardizer_.scale
        classes = (np.eye(count)[1:] - np.eye(count)[0])[:, :-1]
        terms = np.zeros((len(scale) + 1,) * 2)
        terms[0] = np.r_[-self.standardizer_.centre / scale, 1]
        np.fill_diagonal(terms[1:], 1 / scale)
        return classes, terms

    def _weights(self) -> FloatArray:
        return np.column_stack([self._slopes, self._offsets])[:-1]

    def coefficients(self) -> FloatArray:
        """For each class after the first, the intercept and then the slope of each term in use."""
        classes, terms = self._to_user_terms()
        return classes @ self._weights() @ terms.T

    def _standard_errors(self) -> FloatArray:
        """Sandwich errors. The inverse Hessian alone is wrong once the classes are reweighted."""
        weights = self._weights()
        if not self.has_standard_errors():
            return np.full(weights.size, np.nan)
        x, codes, sources = self.training_rows()
        z = self.standardizer_(x)
        design = np.column_stack([z, np.ones(len(z))])
        residual = residuals(design, codes, weights)[2]
        residual *= balancing_weights(codes, len(self.classes_))[:, None]
        scores = (residual[:, :, None] * design[:, None, :]).reshape(len(z), -1)
        shape = (len(weights), design.shape[1])
        hessian = multinomial(z, codes, shape, float(self.penalty_) / len(z), weights.ravel())[2]
        bread = np.kron(*self._to_user_terms()) @ np.linalg.pinv(hessian, hermitian=True)
        if sources and sources.count < 2:
            raise InputError("Cluster-robust standard errors need at least two sources.")
        terms, intercepts = scores @ bread.T, slice(0, None, design.shape[1])
        # The classes' sizes never enter an LR, so their chance variation is no part of an intercept's.
        terms[:, intercepts] -= class_means(terms[:, intercepts], codes, len(self.classes_))[codes]
        correction = sources.count / (sources.count - 1) if sources else 1.0
        return np.sqrt(np.diag(covariance_of_sum(terms, sources)) * correction)
