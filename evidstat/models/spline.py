"""A penalised additive logistic model (Hastie and Tibshirani 1986)."""

from functools import cache
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import SplineTransformer

from evidstat.core.arrays import FloatArray, IntArray, chunks
from evidstat.core.errors import InputError
from evidstat.core.logit import MOST_PATH_WEIGHTS, balancing_weights, ridge_path
from evidstat.core.notices import Notice
from evidstat.core.sources import Sources
from evidstat.evidence import Prior
from evidstat.models.base import EvidenceModel
from evidstat.models.inner import HeldOutLoss, InnerSplit, fewer_rows, inner_split
from evidstat.models.settings import check_size

# Saved models depend on these two.
_KNOTS = 4
_DEGREE = 3
_QUANTILES = 65
_PENALTIES = (30.0, 5.0, 1.0, 0.2, 0.03, 0.005, 0.001)
_MOST_ROWS = 50_000


class Spline(EvidenceModel):
    """Log-likelihoods that are a sum of smooth curves, one for each score.

    Each score is replaced by its rank among the training rows, with the classes weighted equally, and
    each curve is a cubic spline of that rank. Beyond the training range the curves are flat.

    Parameters
    ----------
    penalty : float or "auto"
        The ridge on the splines' coefficients, as scikit-learn's ``1/C``. "auto" chooses it on rows that
        are held out, by source where `fit` is given any.
    priors : array-like or dict, optional
        The prior of `predict_proba`; by default the training shares. It never enters the evidence.
    basis : array-like, (N-1, N), optional
        The basis of the evidence coordinates.

    Attributes
    ----------
    penalty_ : float
        The ridge that was used.
    """

    title = "Additive spline logistic regression"
    saved_shapes: ClassVar = {
        "_quantiles": "dq",
        "_ranks": "dq",
        "_curves": "Ndb",
        "_offsets": "N",
        "penalty_": "",
    }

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
        return self.penalty == "auto"

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        check_size(self.penalty, "penalty", whole=False)
        if self.penalty == 0:
            raise InputError("The splines need a penalty above 0. Use penalty='auto'.")
        classes, rows = len(self.classes_), fewer_rows(np.arange(len(z)), codes, _MOST_ROWS)
        self._quantiles, self._ranks = _balanced_ranks(z[rows], codes[rows], classes)

        penalty, self.held_out_ = 1.0 if isinstance(self.penalty, str) else self.penalty, None
        near = None
        if self.penalty == "auto" and (split := inner_split(codes, sources, balanced=True)):
            penalty, validated, near = self._best_penalty(z, codes, split.enough())
            self.held_out_ = validated.logits
            near = near if near.size <= MOST_PATH_WEIGHTS else None  # a rough fit needs the path

        stronger = [ridge for ridge in _PENALTIES if ridge > penalty and near is None]
        path = [ridge / len(rows) for ridge in (*stronger, penalty)]
        *_, weights = ridge_path(self._design(z[rows]), codes[rows], classes, path, near)
        weights = np.vstack([weights, np.zeros(weights.shape[1])])
        self._curves = weights[:, :-1].reshape(classes, z.shape[1], _splines().n_features_out_)
        self._offsets, self.penalty_ = weights[:, -1], np.float64(penalty)
        return []

    def _best_penalty(
        self, z: FloatArray, codes: IntArray, split: InnerSplit
    ) -> tuple[float, HeldOutLoss, FloatArray]:
        """Weaken the ridge for as long as held-out rows gain by it. The first fold's weights come last."""
        paths, tests = [], [self._design(z[rows]) for rows in split.test]
        for train, _ in split.folds:
            rows = fewer_rows(train, codes)
            ridges = [penalty / len(rows) for penalty in _PENALTIES]
            paths.append(ridge_path(self._design(z[rows]), codes[rows], len(self.classes_), ridges))

        tried: list[HeldOutLoss] = []
        for fits in zip(*paths, strict=True):
            odds = np.vstack([x @ w[:, :-1].T + w[:, -1] for x, w in zip(tests, fits, strict=True)])
            loss = split.loss(np.column_stack([odds, np.zeros(len(odds))]))
            if tried and loss.loss >= tried[-1].loss:
                break
            tried.append(loss)
            weights = fits[0]
        return _PENALTIES[len(tried) - 1], tried[-1], weights

    def _design(self, z: FloatArray) -> FloatArray:
        """The B-splines of each column's rank, side by side."""
        if not z.size:
            return np.zeros((len(z), 0))
        tables = zip(z.T, self._quantiles, self._ranks, strict=True)
        ranks = np.column_stack([np.interp(*table) for table in tables])
        return _splines().transform(ranks.reshape(-1, 1)).reshape(len(z), -1)

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        slopes = self._curves.reshape(len(self._offsets), -1).T
        logs = np.empty((len(z), len(self._offsets)))
        for rows in chunks(len(z), 1):
            logs[rows] = self._design(z[rows]) @ slopes + self._offsets
        return logs


@cache
def _splines() -> SplineTransformer:
    """It gives arrays, whatever output scikit-learn is set to."""
    splines = SplineTransformer(n_knots=_KNOTS, degree=_DEGREE).set_output(transform="default")
    return splines.fit([[0.0], [1.0]])


def _balanced_ranks(z: FloatArray, codes: IntArray, classes: int) -> tuple[FloatArray, FloatArray]:
    """Some values of each column, from its least to its greatest, and their ranks from 0 to 1.

    Equal values share their middle rank.
    """
    weights, shares = balancing_weights(codes, classes), np.linspace(0, 1, _QUANTILES)
    quantiles, ranks = np.zeros((2, z.shape[1], _QUANTILES))
    for k, column in enumerate(z.T):
        values, position = np.unique(column, return_inverse=True)
        mass = np.bincount(position, weights)
        middles = np.cumsum(mass) - mass / 2
        # The small shift settles a share that falls midway between two values.
        chosen = np.abs(middles - 1e-9 - shares[:, None]).argmin(axis=1)
        quantiles[k], ranks[k] = values[chosen], middles[chosen]
    return quantiles, ranks
