"""Temperature scaling of class scores (Guo, Pleiss, Sun and Weinberger 2017)."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.utils.validation import check_is_fitted

from evidstat.core.arrays import FloatArray, IntArray, class_counts, class_means, log_softmax
from evidstat.core.errors import InputError, listed
from evidstat.core.logit import balancing_weights, newton
from evidstat.core.notices import Notice, note
from evidstat.core.scales import Scale
from evidstat.core.sources import Sources
from evidstat.evidence import Prior
from evidstat.models.base import EvidenceModel
from evidstat.models.inputs import Inputs
from evidstat.models.standardizer import Standardizer

# Columns are out of order if they favour their own classes by under this share of what another order would.
_LEAST_AGREEMENT = 0.9

_SEPARATED = note(
    "labels-smoothed",
    "The scores make no errors, so the labels were smoothed to keep the temperature above zero.",
)


class Temperature(EvidenceModel):
    """A score for each class, such as a network's logits, all divided by one temperature.

    The classes are weighted equally. It never changes which class is likeliest, so it cannot take out a
    prior that the scores hold; `Logistic` can. Columns that are named as the classes are matched by name,
    and others must be in the order of the sorted classes. Rows that sum to one are taken as probabilities.

    Parameters
    ----------
    priors : array-like or dict, optional
        The prior of `predict_proba`; by default the training shares. It never enters the evidence.
    basis : array-like, (N-1, N), optional
        The basis of the evidence coordinates.

    Attributes
    ----------
    temperature_ : float
        What the natural logs are divided by. Above 1, they were too sure.

    Examples
    --------
    >>> logits = [[4.0, 0], [4, 0], [4, 0], [0, 4], [0, 4], [0, 4], [0, 4], [4, 0]]
    >>> model = Temperature().fit(logits, list("aaaabbbb"))
    >>> np.exp(model.evidence([[4.0, 0]]).llr("a", "b")).round(3).tolist()
    [3.0]
    """

    title = "Temperature scaling"
    saved_shapes: ClassVar = {"_factor": "", "_columns": "N"}

    def __init__(self, priors: Prior | None = None, basis: ArrayLike | None = None) -> None:
        self.priors = priors
        self.basis = basis

    @property
    def temperature_(self) -> float:
        check_is_fitted(self)
        return float(1 / self._factor) if self._factor else np.inf

    def _estimates(self) -> pd.DataFrame:
        return pd.DataFrame({"term": ["temperature"], "estimate": [self.temperature_]})

    def _inputs_of(
        self,
        scores: FloatArray,
        names: tuple[Any, ...] | None,
        codes: IntArray,
        classes: np.ndarray,
    ) -> Inputs:
        if scores.shape[1] != len(classes):
            cause = f"{self.title} needs a score for each of {listed(classes)}; found {scores.shape[1]}."
            raise InputError(cause, "For other scores, use Logistic.")
        are_shares = scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=0.01)
        inputs = Inputs(len(classes), names, Scale("prob" if are_shares else "ln", per_class=True))
        logs = inputs.by_column(inputs(scores))[:, _columns_of(classes, inputs)]
        means = class_means(logs, codes, len(classes))
        means -= means.mean(axis=0)
        if np.trace(means) < _LEAST_AGREEMENT * means[linear_sum_assignment(means, True)].sum():
            cause = f"The columns do not favour the classes in their order, {listed(classes)}."
            raise InputError(cause, "Put them in that order, or name each as its class.")
        return inputs

    def _fit_inputs(self, x: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        self.standardizer_ = Standardizer.identity(x.shape[1])
        self._columns = _columns_of(self.classes_, self.inputs_).astype(float)
        logs = self._class_logs(x)
        unit = float(np.abs(logs).mean()) or 1.0
        logs /= unit
        classes = len(self.classes_)
        own = logs[np.arange(len(logs)), codes]
        is_separated = (own >= logs.max(axis=1)).all() or (own <= logs.min(axis=1)).all()
        if is_separated:  # as Platt does, each class is given one more row of each label
            counts = class_counts(codes, classes)[codes]
            own = own * counts / (counts + classes)
        self._factor = np.float64(_best_factor(logs, own, balancing_weights(codes, classes)) / unit)
        return [_SEPARATED] if is_separated else []

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return self._factor * self._class_logs(z)

    def _class_logs(self, x: FloatArray) -> FloatArray:
        """The centred natural logs, in the order of the classes."""
        return self.inputs_.by_column(x)[:, self._columns.astype(int)]


def _columns_of(classes: np.ndarray, inputs: Inputs) -> IntArray:
    """The place of each class's column."""
    names = [str(name) for name in classes]
    if set(names) == set(inputs.names):
        return np.array([inputs.names.index(name) for name in names])
    return np.arange(len(names))


def _best_factor(logs: FloatArray, own: FloatArray, weights: FloatArray) -> float:
    """The factor on `logs` with the least weighted cross-entropy. `own` is each row's log for its label."""

    def objective(factor: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        log_p = log_softmax(factor * logs)
        p = np.exp(log_p)
        mean = (p * logs).sum(axis=1)
        variance = (p * (logs - mean[:, None]) ** 2).sum(axis=1)
        losses = factor * (logs[:, 0] - own) - log_p[:, 0]
        return (
            float(weights @ losses),
            np.array([weights @ (mean - own)]),
            np.array([[weights @ variance]]),
        )

    return float(newton(objective, np.zeros(1))[0][0])
