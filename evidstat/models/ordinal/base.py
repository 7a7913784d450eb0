"""What the models of ordered classes share: the order of the levels, and conformal sets."""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, as_generator
from evidstat.core.errors import EvidstatWarning, InputError, listed
from evidstat.core.sources import Sources
from evidstat.display.text import TextTable
from evidstat.evidence import label_codes
from evidstat.models.base import EvidenceModel
from evidstat.models.ordinal.conformal import Conformal, set_ends
from evidstat.models.standardizer import fit_standardizer


class OrderedModel(EvidenceModel):
    """A posterior over ordered levels, and conformal sets from rows that it did not train on."""

    _saved: ClassVar = {"_set_scores": "c", "_set_codes": "c", "_set_seed": ""}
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

    def fit(self, X: ArrayLike, y: ArrayLike, sources: ArrayLike | None = None) -> Self:
        """Fit to scores `X` and levels `y`. Rows that share one of `sources` stay together."""
        super().fit(X, y, sources)
        if self._cloned and self._class_names != list(map(str, np.unique(self.classes_))):
            warnings.warn(
                "scikit-learn's scorers of probabilities, such as neg_log_loss, take the classes "
                f"to be sorted, and would be wrong for {listed(self.classes_)}. With those "
                "scorers, number the levels.",
                EvidstatWarning,
                stacklevel=2,
            )
        return self

    def __sklearn_clone__(self) -> Self:
        """A copy that knows that scikit-learn made it, as its searches and cross-validation do."""
        copy = super().__sklearn_clone__()
        copy._cloned = True
        return copy

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """The probability of each level, in the order of `classes_`."""
        x = self._inputs(X)
        return np.exp(self._log_posterior(self._standardizer(x)))

    def predict_set(self, X: ArrayLike, alpha: float = 0.1) -> np.ndarray:
        """The lowest and the highest level of each row's set, (rows, 2).

        The set holds the true level with probability at least 1 - `alpha`.
        """
        return self._set_levels(self.predict_proba(X), alpha)

    def _set_levels(self, probabilities: FloatArray, alpha: float) -> np.ndarray:
        return self.classes_[set_ends(self.prediction_sets(probabilities, alpha))]

    def _restore(self, state: dict[str, FloatArray]) -> None:
        super()._restore(state)
        if not (
            np.isin(self._set_codes, range(len(self.classes_))).all()
            and 0 <= self._set_seed < 2**31
        ):
            raise InputError("the conformal scores cannot be right")
        self._conformal()

    def _conformal(self) -> Conformal:
        conformal = Conformal(self.conformal, self.per_class, int(self._set_seed))
        conformal.classes_, conformal.scores_ = list(self.classes_), self._set_scores
        conformal.codes_ = self._set_codes.astype(int)
        return conformal

    def prediction_sets(self, probabilities: FloatArray, alpha: float) -> BoolArray:
        sets = self._conformal().predict_set(probabilities, alpha)
        if self._fills_gaps and self.per_class:  # thresholds that differ by level can leave gaps
            low, high = set_ends(sets).T[:, :, None]
            level = np.arange(sets.shape[1])
            return (low <= level) & (level <= high)
        return sets

    def _classes(self, y: Any, labels: np.ndarray) -> tuple[np.ndarray, IntArray]:
        order, dtype = self.order, getattr(y, "dtype", None)
        if order is None and isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            order = dtype.categories.tolist()
        if order is None:
            if not all(
                isinstance(label, int | float | np.number) for label in set(labels.tolist())
            ):
                raise InputError(
                    f"The order of {listed(dict.fromkeys(labels))} is not known, and the alphabet "
                    "is no guide. Pass order=[lowest, …, highest], or an ordered categorical."
                )
            order = np.unique(labels).tolist()
            if len(order) > len(labels) / 3:  # grades such as 0.5 recur; measurements do not
                return super()._classes(y, labels)
        if isinstance(order, str) or len(set(order)) != len(order):
            raise InputError(f"order must be a list that names each level once; found {order!r}.")
        return np.array(list(order)), label_codes(labels, list(order), len(labels), complete=False)

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> None:
        if not 0 <= self.calibration_size < 1:
            raise InputError(f"calibration_size is a share below 1; found {self.calibration_size}.")
        rng = as_generator(self.random_state)
        self._set_seed = np.float64(rng.integers(2**31))
        conformal = Conformal(self.conformal, self.per_class, int(self._set_seed))
        units = sources or Sources.one_each(len(z))
        spared = rng.permutation(units.count) < self.calibration_size * units.count - 0.5
        a, b = spared[units.a], spared[units.b]
        train, held = np.flatnonzero(~a & ~b), np.flatnonzero(a & b)
        if len(np.unique(codes[train])) < 2:
            raise InputError(
                "Too few rows are left to train on. Lower calibration_size, or add rows."
            )
        self.calibration_rows_ = held
        x = self._training_rows()[0]
        bounds = np.array([x[train].min(axis=0), x[train].max(axis=0)])
        self._standardizer, z, self.notes_ = fit_standardizer(
            x[train], codes[train], bounds, self._terms
        )
        counts = np.bincount(codes[train], minlength=len(self.classes_))
        self.priors_ = np.maximum(counts, 0.5) / np.maximum(counts, 0.5).sum()
        self._learn(z, codes[train], sources[train] if sources else None, rng)
        conformal.fit(np.exp(self._log_posterior(self._standardizer(x[held]))), codes[held])
        self._set_scores, self._set_codes = conformal.scores_, codes[held].astype(float)
        unseen = np.bincount(codes[held], minlength=len(counts)) == 0
        for rows, lacking in (("training", counts == 0), ("calibration", unseen & (len(held) > 0))):
            if lacking.any():
                self.notes_.append(
                    f"No {rows} rows have the level {listed(self.classes_[lacking])}. It keeps its "
                    "column, but its coverage is not known."
                )

    def _learn(
        self, z: FloatArray, codes: IntArray, sources: Sources | None, rng: np.random.Generator
    ) -> None:
        raise NotImplementedError

    def _log_posterior(self, z: FloatArray) -> FloatArray:
        raise NotImplementedError

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return self._log_posterior(z) - np.log(self.priors_)

    def _description(self) -> list[str | TextTable]:
        scope = "for each level" if self.per_class else "overall"
        return [
            "Levels: " + " < ".join(self._class_names),
            *super()._description(),
            f"Conformal sets: {self.conformal.upper()}, {scope}, from {len(self._set_scores)} "
            "calibration rows",
        ]
