"""Structured matrix scaling of class scores (Berta, Holzmüller, Jordan and Bach 2025)."""

from typing import ClassVar

import numpy as np
from scipy.optimize import minimize_scalar

from evidstat.aitchison.bases import as_basis
from evidstat.core.arrays import FloatArray, IntArray, log_softmax, softmax
from evidstat.core.logit import balancing_weights, descend
from evidstat.core.notices import Notice
from evidstat.core.sources import Sources
from evidstat.models.base import EvidenceModel
from evidstat.models.standardizer import Standardizer


class MatrixScaling(EvidenceModel):
    """A temperature, and then a matrix that is shrunk towards the identity, its diagonal the least.

    The inputs are the ilr coordinates of a score for each class. The classes are weighted equally.
    """

    title = "Structured matrix scaling"
    saved_shapes: ClassVar = {"_factor": "", "_rows": "", "_matrix": "NN", "_offsets": "N"}
    priors = basis = None

    def _fit_inputs(self, x: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        """The coordinates are left as they are, since they already point to their classes."""
        columns = x.shape[1]
        self.standardizer_ = Standardizer.identity(columns)
        classes, true_class = columns + 1, (np.arange(len(x)), codes)
        weights, logs = balancing_weights(codes, classes), _class_logs(x)
        self._rows = 1 / (weights @ weights)

        unit = np.abs(logs).mean()
        log_scale = minimize_scalar(
            lambda s: -weights @ log_softmax(np.exp(s) * logs / unit)[true_class], bounds=(-12, 8)
        ).x
        self._factor = np.exp(log_scale) / unit

        smoothed = self._smoothed(x)
        design = np.column_stack([smoothed, np.ones(len(x))])
        penalty = np.full((classes, classes + 1), classes * (classes - 1) / self._rows)
        penalty[:, -1] = penalty[np.diag_indices(classes)] = classes / self._rows
        step = penalty**-0.5  # in these units the penalty is a plain sum of squares

        def objective(point: FloatArray) -> tuple[float, FloatArray]:
            log_p = log_softmax(smoothed + design @ (step * point.reshape(step.shape)).T)
            residual = np.exp(log_p)
            residual[true_class] -= 1
            gradient = step * ((residual.T * weights) @ design)
            return float(point @ point - weights @ log_p[true_class]), gradient.ravel() + 2 * point

        change = step * descend(objective, np.zeros(step.size), 1e-7)[0].reshape(step.shape)
        self._matrix, self._offsets = np.eye(classes) + change[:, :-1], change[:, -1]
        return []

    def _smoothed(self, x: FloatArray) -> FloatArray:
        """Log-probabilities at the temperature, with one row's worth shared among the classes."""
        shares = softmax(self._factor * _class_logs(x))
        return np.log((self._rows * shares + 1 / shares.shape[1]) / (self._rows + 1))

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return self._smoothed(z) @ self._matrix.T + self._offsets


def are_class_scores(means: FloatArray) -> bool:
    """Whether inputs with these class means are ilr coordinates in which most classes favour themselves."""
    classes, columns = means.shape
    if columns != classes - 1 or classes < 3:
        return False
    favoured = _class_logs(means - means.mean(axis=0)).argmax(axis=1)
    return bool((favoured == np.arange(classes)).mean() > 2 / 3)


def _class_logs(x: FloatArray) -> FloatArray:
    return x @ as_basis(None, x.shape[1] + 1)
