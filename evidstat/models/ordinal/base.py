"""What the models of ordered classes share: the order of the levels, and conformal sets."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, as_generator, set_ends
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, note, warn, warning
from evidstat.core.sources import Sources
from evidstat.metrics.labels import label_codes
from evidstat.models.base import EvidenceModel
from evidstat.models.ordinal.conformal import Conformal
from evidstat.models.scikit_learn import ORDER_IN_DOUBT, may_be_encoded, refuse_encoded

TOO_FEW_ROWS = "Too few rows are left to train on. Lower calibration_size, or add rows."


class OrderedModel(EvidenceModel):
    """A posterior over ordered levels, and conformal sets from rows that it did not train on."""

    saved_shapes: ClassVar = {"_set_scores": "c", "_set_codes": "c", "_set_seed": ""}
    _fills_gaps: ClassVar = False
    _cloned = False
    priors = None

    def __init__(
        self,
        order: Sequence[Any] | None = None,
        calibration_size: float = 0.2,
        conformal: Literal["lac", "aps"] = "lac",
        per_class: bool = False,
        basis: ArrayLike | None = None,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        self.order = order
        self.calibration_size = calibration_size
        self.conformal = conformal
        self.per_class = per_class
        self.basis = basis
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sources: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to scores and their levels.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        y : array-like, (rows,)
            The level of each row.
        sources : array-like, (rows,) or (rows, 2), optional
            Ids of speakers or items. Rows that share one stay together.
        sample_weight : array-like, (rows,), optional
            How many times each row occurred.

        Returns
        -------
        self
        """
        super().fit(X, y, sources, sample_weight)
        may_be_words = self._cloned and isinstance(y, np.ndarray) and may_be_encoded(y)
        if self.order is None and len(self.classes_) > 2 and may_be_words:
            warn([ORDER_IN_DOUBT])
        if self._cloned and self.classes_.tolist() != np.unique(self.classes_).tolist():
            text = (
                "scikit-learn's cross_val_predict and neg_log_loss take the classes "
                f"to be sorted, and would be wrong for {listed(self.classes_)}. For those, "
                "number the levels."
            )
            warn([warning("unsorted-levels", text)])
        return self

    def __sklearn_clone__(self) -> Self:
        """A copy that knows that scikit-learn made it, as its searches and cross-validation do."""
        copy: Self = super().__sklearn_clone__()
        copy._cloned = True
        return copy

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """The probability of each level, in the order of `classes_`.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        return np.exp(self.log_posterior(self.to_inputs(X)))

    def predict_set(self, X: ArrayLike, alpha: float = 0.1) -> np.ndarray:
        """The lowest and the highest level of each row's conformal set, (rows, 2).

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        alpha : float, default 0.1
            A set holds the true level with probability at least 1 - `alpha`.
        """
        sets, notices = self.prediction_sets(self.predict_proba(X), alpha)
        warn(notices)
        return self.classes_[set_ends(sets)]

    def log_posterior(self, x: FloatArray) -> FloatArray:
        """The log-probability of each level, for inputs that are already checked."""
        return self._log_posterior(self.standardizer_(x))

    def restore_arrays(self, arrays: dict[str, FloatArray]) -> None:
        super().restore_arrays(arrays)
        are_classes = np.isin(self._set_codes, range(len(self.classes_))).all()
        if not (are_classes and 0 <= self._set_seed < 2**31):
            raise InputError("the conformal scores cannot be right")
        self.conformal_predictor()

    def conformal_predictor(self) -> Conformal:
        conformal = Conformal(self.conformal, self.per_class, int(self._set_seed))
        conformal.classes_, conformal.scores_ = list(self.classes_), self._set_scores
        conformal.codes_ = self._set_codes.astype(int)
        return conformal

    def prediction_sets(self, p: FloatArray, alpha: float) -> tuple[BoolArray, list[Notice]]:
        """Which levels are in the set of each row of probabilities."""
        sets, notices = self.conformal_predictor().sets_with_notices(p, alpha)
        if self._fills_gaps and self.per_class:  # thresholds that differ by level can leave gaps
            low, high = set_ends(sets).T[:, :, None]
            level = np.arange(sets.shape[1])
            sets = (low <= level) & (level <= high)
        return sets, notices

    @property
    def _fitted_shares(self) -> FloatArray:
        return self.priors_

    def _classes(self, y: Any, labels: np.ndarray) -> tuple[np.ndarray, IntArray]:
        order, dtype = self.order, getattr(y, "dtype", None)
        if order is None and isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            order = dtype.categories.tolist()
        if order is None:
            distinct = set(labels.tolist())
            if not all(isinstance(label, int | float | np.number) for label in distinct):
                raise InputError(
                    f"The order of {listed(dict.fromkeys(labels))} is not known, and the alphabet "
                    "is no guide. Pass order=[lowest, …, highest], or an ordered categorical."
                )
            order = np.unique(labels).tolist()
            if len(order) > len(labels) / 3:  # grades such as 0.5 recur; measurements do not
                return super()._classes(y, labels)
        if isinstance(order, str) or len(set(order)) != len(order):
            raise InputError(f"order must be a list that names each level once; found {order!r}.")
        if self._cloned:
            refuse_encoded("order", order, labels)
        return np.array(list(order)), label_codes(labels, list(order), len(labels), complete=False)

    def _fit_inputs(self, x: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        if not 0 <= self.calibration_size < 1:
            raise InputError(f"calibration_size is a share below 1; found {self.calibration_size}.")
        rng = as_generator(self.random_state)
        self._set_seed = np.float64(rng.integers(2**31))
        conformal = Conformal(self.conformal, self.per_class, int(self._set_seed))
        units = sources or Sources.one_each(len(x))
        spared = rng.permutation(units.count) < self.calibration_size * units.count - 0.5
        a, b = spared[units.a], spared[units.b]
        train, held = np.flatnonzero(~a & ~b), np.flatnonzero(a & b)
        if len(np.unique(codes[train])) < 2:
            raise InputError(TOO_FEW_ROWS)
        self.calibration_rows_ = held
        z, notices = self._standardised(x[train], codes[train])
        counts = np.bincount(codes[train], minlength=len(self.classes_))
        self.priors_ = np.maximum(counts, 0.5) / np.maximum(counts, 0.5).sum()
        notices += self._learn(z, codes[train], sources[train] if sources else None, rng)
        conformal.fit(np.exp(self.log_posterior(x[held])), codes[held])
        self._set_scores, self._set_codes = conformal.scores_, codes[held].astype(float)
        unseen = np.bincount(codes[held], minlength=len(counts)) == 0
        for rows, lacking in (("training", counts == 0), ("calibration", unseen & (len(held) > 0))):
            if lacking.any():
                text = (
                    f"No {rows} rows have the level {listed(self.classes_[lacking])}. It keeps its "
                    "column, but its coverage is not known."
                )
                notices.append(note("level-without-rows", text))
        return notices

    def _learn(
        self, z: FloatArray, codes: IntArray, sources: Sources | None, rng: np.random.Generator
    ) -> list[Notice]:
        raise NotImplementedError

    def _log_posterior(self, z: FloatArray) -> FloatArray:
        raise NotImplementedError

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return self._log_posterior(z) - np.log(self.priors_)
