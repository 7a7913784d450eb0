"""What every estimator shares: checked rows in, and evidence out."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from evidstat.aitchison.bases import as_basis, coordinate_labels
from evidstat.aitchison.labels import labels_of
from evidstat.core.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    as_finite,
    class_counts,
    class_means,
    log_softmax,
    refuse_masked,
    refuse_missing,
)
from evidstat.core.conditions import Condition, Covariates
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.frames import as_pandas
from evidstat.core.notices import Notice, warn
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence
from evidstat.models.formulas.design import Design, about_replaced
from evidstat.models.inputs import Inputs, LabelledScores, TrainingRows
from evidstat.models.scikit_learn import (
    as_composition,
    counted_rows,
    refuse_encoded,
    refuse_measurements,
    validated,
)
from evidstat.models.standardizer import fit_standardizer, standardizer_of
from evidstat.models.wide import FLEXIBLE, WideTable

OF_A_FOLD = "fold"  # in place of a network that was trained ahead: the fit is only to be validated


class Estimator(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A scikit-learn classifier whose output is evidence: a likelihood function, free of any prior.

    Scores become inputs `x` (see `Inputs`), and inputs become standardised columns `z`. A subclass
    works on `z`, in `_fit` and `_log_likelihoods`.

    Attributes
    ----------
    classes_, counts_, priors_ : ndarray
        The classes, their numbers of training rows, and the prior of `predict_proba`.
    means_, range_ : ndarray
        The class means, and the lowest and highest training value, of each input.
    notes_ : list of str
        Whatever the fit had to drop, shrink or give up.
    """

    title: ClassVar[str]
    # The attributes that a saved model holds, with their shapes: N classes, d columns in use.
    saved_shapes: ClassVar[Mapping[str, str]] = {}

    priors: Any
    basis: Any
    conditions_: tuple[Condition, ...] = ()  # the covariates that it follows
    call_: str | None = None
    design_: Design | None = None  # of a formula that does more than name columns
    frozen_: object = None  # the FrozenModel that a loaded estimator came from
    training_: TrainingRows | None = None  # None once loaded
    # If the fit validated itself: the log-likelihoods of the first rows that `inner_split` tests.
    held_out_: FloatArray | None = None
    _may_be_wide = True  # not if it stands in, on fewer rows, for a fit whose table was narrow
    _trained_ahead: Any = None  # what `train_ahead` gave for the rows that it is being fitted to
    _shared_table: WideTable | None = None  # while a blend fits it as a member

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sources: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to labelled scores.

        Parameters
        ----------
        X : array-like, data frame or Composition, (rows, columns)
            The scores. Of a composition, the model takes the balances, now and in any later call.
        y : array-like, (rows,)
            The class of each row.
        sources : array-like, (rows,) or (rows, 2), optional
            Ids of speakers or items. Rows that share one stay together when the model holds rows
            out, and count as a cluster in standard errors.
        sample_weight : array-like, (rows,), optional
            How many times each row occurred.

        Returns
        -------
        self
        """
        design = None
        if (sample := as_composition(X)) is not None:
            design = Design.of_balances(sample)
            X = design.frame(sample.to_frame(), [np.atleast_2d(sample.clr())])
        X, y = _unmasked(X), as_pandas(y)
        if y is not None:
            refuse_missing(y, "label")
        columns = tuple(X.columns) if isinstance(X, pd.DataFrame) else None
        scores, labels = validated(self, X, y, dtype=np.float64)
        rows = counted_rows(sample_weight, *scores.shape)
        groups = None if sources is None else Sources.from_ids(sources, len(labels))[rows]
        scores, labels = scores[rows], labels[rows]
        if getattr(self, "order", None) is None:
            refuse_measurements(y, labels)
        classes, codes = self._classes(y, labels)
        if codes.min() == codes.max():
            raise InputError(
                f"Every row has one class, {quoted(labels[0])}; a fit needs two or more."
            )
        inputs = self._inputs_of(scores, columns, codes, classes)
        self.fit_rows(LabelledScores(scores, codes, classes, inputs, groups))
        warn(self.notices_)
        return self if sample is None else self.made_by(None, design, about_replaced(sample))

    def evidence(self, X: ArrayLike) -> Evidence:
        """The evidence in each row, about `classes_`.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores. A data frame's columns are taken by name.

        Returns
        -------
        Evidence
        """
        return self.evidence_of_inputs(self.to_inputs(X))

    def transform(self, X: ArrayLike) -> FloatArray:
        """The ilr coordinates of the evidence, (rows, N-1).

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        return self.evidence(X).coordinates

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Posterior probabilities under `priors`, by default the classes' training shares.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        return self.evidence(X).posterior(self.priors_)

    def predict_log_proba(self, X: ArrayLike) -> FloatArray:
        """The natural logs of `predict_proba`, which stay finite where that rounds to zero.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        return log_softmax(self.evidence(X).log_likelihoods + np.log(self.priors_))

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """The log odds of the second of two classes, or else `predict_log_proba`.

        They hold the prior, so that they agree with `predict`. For LLRs, use `evidence`.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        logs = self.predict_log_proba(X)
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class under `priors`.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The classes on the two sides of each column of `transform`: a balance, and not an LR.

        Parameters
        ----------
        input_features : array-like, optional
            Not used; scikit-learn passes it.
        """
        check_is_fitted(self)
        return np.array(coordinate_labels(list(self.classes_), self.basis_), dtype=object)

    @property
    def notes_(self) -> list[str]:
        return [notice.text for notice in self.notices_]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "notices_")

    # For the rest of evidstat, and not part of the public interface.

    def fit_rows(
        self, rows: LabelledScores, trained: object = None, may_be_wide: bool = True
    ) -> Self:
        """`fit` for checked rows, with any network from `train_ahead`. It keeps the classes' order."""
        self._trained_ahead, self._may_be_wide = trained, may_be_wide
        self.name_parts(rows.classes, rows.inputs)
        self.counts_ = class_counts(rows.codes, len(rows.classes))
        self.basis_ = as_basis(self.basis, len(rows.classes), rows.classes.tolist())
        refuse_encoded("priors", labels_of(self.priors).names or (), rows.classes)
        self.priors_ = Evidence(np.zeros(len(self.basis_)), list(rows.classes)).posterior(
            np.maximum(self.counts_, 0.5) if self.priors is None else self.priors
        )
        if self.priors_.ndim > 1:
            raise InputError("priors is one share for each class. Give a list, a dict or a series.")
        x = np.array(rows.inputs(rows.scores))
        self.range_ = np.array([x.min(axis=0), x.max(axis=0)])
        if np.abs(self.range_).max() > 1e300:
            raise InputError(
                "A score is beyond 1e300. If these are likelihood ratios, take their logs."
            )
        self.means_ = class_means(x, rows.codes, len(rows.classes))
        self.training_ = TrainingRows(x, rows.codes, rows.sources)
        self.call_ = self.frozen_ = self.design_ = None
        self.notices_ = self._fit_inputs(*self.training_)
        return self

    def train_ahead(self, tables: Sequence[LabelledScores]) -> Sequence[Any]:
        """Any network of a fit to each of these narrow tables. Networks train faster together."""
        return [None] * len(tables)

    def joined_to(self, whole: "Estimator") -> Self:
        """Take the classes and the rows of a model that this one is a member of."""
        self.name_parts(whole.classes_, whole.inputs_)
        for name in ("counts_", "basis_", "priors_", "range_", "means_", "training_"):
            setattr(self, name, getattr(whole, name))
        self.notices_ = []
        return self

    def fit_joined(self, table: WideTable | None, trained: object) -> None:
        """Fit a member to the rows that it took in `joined_to`, which are that `table` if they are wide."""
        self._shared_table, self._may_be_wide = table, table is not None
        self._trained_ahead = trained
        self.notices_ = self._fit_inputs(*self.training_rows())
        del self._shared_table

    def refitted(self, rows: LabelledScores) -> Self:
        """A copy that stands in for this fit on fewer rows."""
        return clone(self).fit_rows(rows, may_be_wide=self._may_be_wide)

    def made_by(
        self, call: str | None, design: Design | None = None, notices: Sequence[Notice] = ()
    ) -> Self:
        """Record the call or the formula behind the fit, and anything more to say of it."""
        self.call_, self.design_ = call, design
        self.notices_ = [*getattr(self, "notices_", ()), *notices]
        return self

    def for_evidence_only(self) -> Self:
        """Keep the least that gives the same evidence, for the refits that a saved model holds."""
        return self.without_rows()

    def without_rows(self) -> Self:
        """Keep only the parameters."""
        self.training_ = None
        return self

    def loaded_from(self, frozen: object) -> None:
        self.frozen_ = frozen

    def restore_training(
        self, counts: IntArray, priors: FloatArray, ends: FloatArray, means: FloatArray
    ) -> None:
        """Take back what a model file keeps of the training rows."""
        self.counts_, self.priors_, self.range_, self.means_ = counts, priors, ends, means

    def restore_parameters(self, arrays: dict[str, FloatArray], basis: FloatArray) -> None:
        """Take back the standardizer's arrays and those of `to_arrays`, removing them from `arrays`."""
        self.basis_ = basis
        self.standardizer_ = standardizer_of(arrays, self.range_.shape[1])
        self.restore_arrays(arrays)

    def name_parts(self, classes: np.ndarray, inputs: Inputs) -> None:
        """Set the classes and the score columns."""
        self.classes_, self.inputs_, self.n_features_in_ = classes, inputs, inputs.count
        if inputs.columns is not None and all(isinstance(name, str) for name in inputs.columns):
            self.feature_names_in_ = np.array(inputs.columns, dtype=object)

    def to_inputs(self, X: ArrayLike) -> FloatArray:
        """The inputs `x` of a user's scores, checked."""
        check_is_fitted(self)
        X, columns = self._as_table(X), self.inputs_.columns
        if self.design_ and isinstance(X, pd.DataFrame):
            X = self.design_.frame(X)
        if isinstance(X, pd.DataFrame) and columns is not None:
            if missing := [name for name in columns if name not in X.columns]:
                raise InputError(
                    f"The model needs the columns {listed(missing)}; found {listed(X.columns)}."
                )
            X = X[list(columns)]
        if self.inputs_.levels:
            if (frame := pd.DataFrame(X)).shape[1] != self.inputs_.count:
                raise InputError(f"The model needs the columns {listed(self.inputs_.names)}.")
            return self.inputs_(self.inputs_.coded(frame))
        with warnings.catch_warnings():  # a plain array is in the training order, as documented
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            scores = validated(self, X, dtype=np.float64, reset=False)
        return as_finite(self.inputs_(scores), "Scores")

    def _as_table(self, X: Any) -> Any:
        """A composition, or an array of its parts, under the names of the parts."""
        parts, sample = self.design_.parts if self.design_ else [], as_composition(X)
        if sample is not None and not parts:
            cause = "This model was fitted to plain numbers, and is given a Composition."
            raise InputError(
                cause, "Fit it to a Composition, or give it the numbers that it was fitted to."
            )
        if sample is not None and isinstance(sample.part_labels.names, tuple):
            return sample.to_frame()
        X = _unmasked(X) if sample is None else np.atleast_2d(sample.parts)
        is_of_parts = (
            self.design_ and parts == self.design_.columns and np.shape(X)[1:] == (len(parts),)
        )
        return (
            pd.DataFrame(X, columns=parts) if is_of_parts and not isinstance(X, pd.DataFrame) else X
        )

    def evidence_of_inputs(self, x: FloatArray, covariates: Covariates | None = None) -> Evidence:
        """`evidence` for inputs that are already checked. Only a conditional model heeds `covariates`."""
        with np.errstate(over="ignore", invalid="ignore"):
            logs = self._log_likelihoods_given(self.standardizer_(x), covariates)
        if not np.isfinite(logs).all():
            row = int(np.argmin(np.isfinite(logs).all(axis=1)))
            raise InputError(f"The scores at index {row} are too far outside the training range.")
        return Evidence.from_log_likelihoods(logs, list(self.classes_), self.basis_)

    def training_rows(self) -> TrainingRows:
        check_is_fitted(self)
        if self.training_ is None:
            raise InputError("A saved model does not hold its training rows. Pass the rows to use.")
        return self.training_

    def kept_terms(self) -> list[str]:
        """The names of the inputs that the fit uses."""
        terms = self.inputs_.terms
        return [terms[column] for column in self.standardizer_.kept]

    def to_arrays(self) -> dict[str, FloatArray]:
        """What the subclass has learnt, for a model file."""
        return {name.strip("_"): getattr(self, name) for name in self.saved_shapes}

    def restore_arrays(self, arrays: dict[str, FloatArray]) -> None:
        """Take back what `to_arrays` gave, removing it from `arrays`."""
        sizes = {"N": len(self.classes_), "d": self.standardizer_.width}
        for name, letters in self.saved_shapes.items():
            array = arrays.pop(name.strip("_"))
            if array.ndim != len(letters) or any(
                sizes.setdefault(letter, size) != size
                for letter, size in zip(letters, array.shape, strict=True)
            ):
                raise InputError(f"parameter {quoted(name.strip('_'))} has the wrong shape")
            setattr(self, name, array)

    def restore_conditions(self, conditions: tuple[Condition, ...]) -> None:
        """Take back the covariates that a saved model follows, if it is of a kind that does."""

    def falls_back(self, covariates: Covariates) -> BoolArray:
        """The rows whose covariates the fit cannot follow, and which get its pooled calibration."""
        return np.zeros(len(covariates.values), dtype=bool)

    def is_unseen(self, x: FloatArray) -> BoolArray:
        """The rows with a category that no training row had."""
        blocks = (
            block for block, of in zip(self.inputs_.blocks, self.inputs_.levels, strict=True) if of
        )
        seen = [x[:, block] @ self.range_[1, block] > 0 for block in blocks]
        return ~np.all(seen, axis=0) if seen else np.zeros(len(x), dtype=bool)

    def is_beyond(self, covariates: Covariates) -> BoolArray:
        """The rows with a numeric covariate beyond those of the training trials."""
        return np.zeros(len(covariates.values), dtype=bool)

    # For subclasses.

    def _inputs_of(
        self,
        scores: FloatArray,
        names: tuple[Any, ...] | None,
        codes: IntArray,
        classes: np.ndarray,
    ) -> Inputs:
        """How the columns that `fit` is given become inputs."""
        return Inputs(scores.shape[1], names)

    @property
    def _adapts_to_width(self) -> bool:
        """Whether a wide table is fitted as `WideTable` says. Settings that the user chose are left alone."""
        return False

    def _wide_table(
        self, x: FloatArray, codes: IntArray, sources: Sources | None
    ) -> WideTable | None:
        can_adapt = self._may_be_wide and self._adapts_to_width and not self.inputs_.levels
        return WideTable.of(x, codes, sources, self.inputs_.terms) if can_adapt else None

    def _fit_wide(self, table: WideTable) -> list[Notice]:
        """A flexible method works in the table's subspace."""
        self.standardizer_, z = table.subspace
        return [FLEXIBLE, *self._fit(z, table.codes, table.sources)]

    def _fit_inputs(self, x: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        self.held_out_ = None
        if table := self._shared_table or self._wide_table(x, codes, sources):
            return table.notices + self._fit_wide(table)
        z, notices = self._standardised(x, codes)
        return notices + self._fit(z, codes, sources)

    def _standardised(self, x: FloatArray, codes: IntArray) -> tuple[FloatArray, list[Notice]]:
        """Fit the standardizer."""
        self.standardizer_, z, notices = fit_standardizer(x, codes, self.inputs_.terms)
        if self.inputs_.levels:  # the last level of a category always follows from the others
            notices = [notice for notice in notices if not notice.code.endswith("-column")]
        return z, notices

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        """Learn from standardised rows, and return what must be said of the fit."""
        raise NotImplementedError

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        """Natural log-likelihoods up to a constant for each row, (rows, N)."""
        raise NotImplementedError

    def _log_likelihoods_given(self, z: FloatArray, covariates: Covariates | None) -> FloatArray:
        return self._log_likelihoods(z)

    def _classes(self, y: Any, labels: np.ndarray) -> tuple[np.ndarray, IntArray]:
        """The sorted classes, and each row's position among them."""
        if labels.dtype.kind == "f" and (labels != np.round(labels)).any():
            cause = "Unknown label type: continuous. Labels must name classes."
            raise InputError(cause, "To model a number, use es.lm.")
        codes, classes = pd.factorize(labels, sort=True)
        return np.asarray(classes, dtype=labels.dtype), codes


def _unmasked(X: ArrayLike) -> Any:
    """Scores as scikit-learn should see them: with their names, and with nothing hidden."""
    refuse_masked(X, "Scores")
    return as_pandas(X)
