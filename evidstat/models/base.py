"""What every estimator shares: checked inputs, evidence, and the R-style methods."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from evidstat.aitchison.bases import as_basis, coordinate_labels
from evidstat.core.arrays import FloatArray, IntArray, as_finite, class_counts, class_means
from evidstat.core.errors import EvidstatWarning, InputError, listed, quoted
from evidstat.core.scales import Scale
from evidstat.core.sources import Sources
from evidstat.display.text import Summary, TextTable, significant
from evidstat.evidence import Evidence, label_codes
from evidstat.models.standardizer import fit_standardizer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evidstat.models.casework import Casework


class EvidenceModel(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A classifier whose output is evidence: a likelihood function, free of any prior.

    A subclass fits and scores standardised columns, in `_fit` and `_log_likelihoods`.

    Attributes
    ----------
    classes_, counts_, priors_ : the classes, their training rows, and the prior of `predict_proba`.
    means_, range_ : the class means, and the lowest and highest training value, of each column.
    notes_ : whatever the fit had to drop, shrink or give up.
    """

    title: ClassVar[str]
    # The fitted arrays that a saved model holds, with their shapes: N classes, d columns in use.
    _saved: ClassVar[Mapping[str, str]] = {}

    priors: Any
    basis: Any
    call_: str | None = None
    casework_: "Casework | None" = None
    _training: tuple[FloatArray, IntArray, Sources | None] | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, sources: ArrayLike | None = None) -> Self:
        """Fit to scores `X` and labels `y`.

        `sources` is one or two columns of ids. Rows that share one stay together when the model
        holds rows out, and count as a cluster in standard errors.
        """
        columns = list(X.columns) if isinstance(X, pd.DataFrame) else None
        values, labels = validate_data(self, X, y, dtype=np.float64)
        classes, codes = self._classes(y, labels)
        if codes.min() == codes.max():
            raise InputError(
                f"Every row has one class, {quoted(labels[0])}; a fit needs two or more."
            )
        groups = None if sources is None else Sources.from_ids(sources, len(codes))
        self._fit_coded(values, codes, classes, columns, groups, Scale())
        for note in self.notes_:
            warnings.warn(note, EvidstatWarning, stacklevel=2)
        return self

    def evidence(self, X: ArrayLike) -> Evidence:
        """The evidence in each row, about `classes_`. A data frame's columns are taken by name."""
        return self._evidence(self._inputs(X))

    def transform(self, X: ArrayLike) -> FloatArray:
        """The ilr coordinates of the evidence, (rows, N-1)."""
        return self.evidence(X).coordinates

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Posterior probabilities under `priors`, by default the classes' training shares."""
        return self.evidence(X).posterior(self.priors_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class under `priors`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """What each column of `transform` weighs against what."""
        check_is_fitted(self)
        return np.array(coordinate_labels(list(self.classes_), self.basis_), dtype=object)

    def summary(self) -> Summary:
        """The fit in full, as text or, in a notebook, as HTML."""
        check_is_fitted(self)
        counts = TextTable(["", *self._class_names], [["rows", *map(str, self.counts_)]], "Counts:")
        return Summary(
            [self._call(), counts, *self._description(), *self._details(), *self._notes()]
        )

    def tidy(self) -> pd.DataFrame:
        """The mean of each term in each class: `y.level`, `term`, `estimate`."""
        check_is_fitted(self)
        index = pd.MultiIndex.from_product([self.classes_, self._terms], names=["y.level", "term"])
        return pd.DataFrame({"estimate": self.means_.ravel()}, index).reset_index()

    def glance(self) -> pd.DataFrame:
        """One row: `method`, `nobs`, `n.classes`, and `n.terms` in use."""
        check_is_fitted(self)
        sizes = [int(self.counts_.sum()), len(self.classes_), len(self._standardizer.kept)]
        return pd.DataFrame(
            [[self.title, *sizes]], columns=["method", "nobs", "n.classes", "n.terms"]
        )

    def augment(self, data: pd.DataFrame | ArrayLike | None = None) -> pd.DataFrame:
        """`data` (by default the training rows) with `.fitted`, `.probability` and `.ilr1`, …."""
        x = self._training_rows()[0] if data is None else self._inputs(data)
        evidence = self._evidence(x)
        posterior = evidence.posterior(self.priors_)
        added = {
            ".fitted": self.classes_[posterior.argmax(axis=1)],
            ".probability": posterior.max(1),
        }
        added |= {f".ilr{k}": column for k, column in enumerate(evidence.coordinates.T, start=1)}
        frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(x, columns=self._terms)
        kept = frame.drop(columns=list(added), errors="ignore")
        return pd.concat([kept, pd.DataFrame(added, index=frame.index)], axis=1)

    def plot(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> "Figure":
        """The evidence of labelled rows, by default the training rows, as a matplotlib figure."""
        from evidstat.report.evidence_plots import evidence_figure

        if X is None:
            x, codes, _ = self._training_rows()
        else:
            x = self._inputs(X)
            codes = label_codes(np.asarray(y), list(self.classes_), len(x))
        title = f"{self.title}: evidence" + (" of the training rows" if X is None else "")
        return evidence_figure(self._evidence(x), codes, title)

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        return str(Summary([self._call(), *self._description(), *self._notes()]))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "notes_")

    def _fit_coded(
        self,
        values: FloatArray,
        codes: IntArray,
        classes: np.ndarray,
        columns: Sequence[Any] | None,
        sources: Sources | None,
        encoding: Scale,
    ) -> Self:
        """`fit` for checked rows. It keeps the classes in their order, and its notes to itself."""
        self._name(classes, columns, values.shape[1], encoding)
        self.counts_ = class_counts(codes, len(classes))
        self.basis_ = as_basis(self.basis, len(classes))
        self.priors_ = Evidence(np.zeros(len(self.basis_)), list(classes)).posterior(
            np.maximum(self.counts_, 0.5) if self.priors is None else self.priors
        )
        x = np.array(encoding(values))
        self.range_ = np.array([x.min(axis=0), x.max(axis=0)])
        self.means_ = class_means(x, codes, len(classes))
        self._standardizer, z, self.notes_ = fit_standardizer(x, codes, self.range_, self._terms)
        self._training = (x, codes, sources)
        self.call_ = self.casework_ = None
        self._fit(z, codes, sources)
        return self

    def _name(
        self, classes: np.ndarray, columns: Sequence[Any] | None, count: int, encoding: Scale
    ) -> None:
        self.classes_, self.n_features_in_, self._encoding = classes, count, encoding
        self._columns = None if columns is None else list(columns)
        if columns is not None and all(isinstance(name, str) for name in columns):
            self.feature_names_in_ = np.array(columns, dtype=object)

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> None:
        raise NotImplementedError

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        raise NotImplementedError

    def _state(self) -> dict[str, FloatArray]:
        return {name.strip("_"): getattr(self, name) for name in self._saved}

    def _restore(self, state: dict[str, FloatArray]) -> None:
        """Take the arrays of `_state` back, removing them from `state`."""
        sizes = {"N": len(self.classes_), "d": len(self._standardizer.kept)}
        for name, letters in self._saved.items():
            array = state.pop(name.strip("_"))
            if array.ndim != len(letters) or any(
                sizes.setdefault(letter, size) != size
                for letter, size in zip(letters, array.shape, strict=True)
            ):
                raise InputError(f"parameter {quoted(name.strip('_'))} has the wrong shape")
            setattr(self, name, array)

    def _classes(self, y: Any, labels: np.ndarray) -> tuple[np.ndarray, IntArray]:
        """The sorted classes, and each row's position among them."""
        if labels.dtype.kind == "f" and (labels != np.round(labels)).any():
            raise InputError("Unknown label type: continuous. Labels must name classes.")
        codes, classes = pd.factorize(labels, sort=True)
        if codes.min() < 0:
            raise InputError(f"The label at index {codes.argmin()} is missing. Leave that row out.")
        return np.asarray(classes, dtype=labels.dtype), codes

    def _inputs(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and self._columns is not None:
            missing = [name for name in self._columns if name not in X.columns]
            if missing:
                raise InputError(
                    f"The model needs the columns {listed(missing)}; found {listed(X.columns)}."
                )
            X = X[self._columns]
        with warnings.catch_warnings():  # a plain array is in the training order, as documented
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            values = validate_data(self, X, dtype=np.float64, reset=False)
        return as_finite(self._encoding(values), "Scores")

    def _evidence(self, x: FloatArray) -> Evidence:
        with np.errstate(over="ignore", invalid="ignore"):
            logs = self._log_likelihoods(self._standardizer(x))
        if not np.isfinite(logs).all():
            row = int(np.argmin(np.isfinite(logs).all(axis=1)))
            raise InputError(f"The scores at index {row} are too far outside the training range.")
        return Evidence.from_log_likelihoods(logs, list(self.classes_), self.basis_)

    def _training_rows(self) -> tuple[FloatArray, IntArray, Sources | None]:
        check_is_fitted(self)
        if self._training is None:
            raise InputError("A saved model does not hold its training rows. Pass the rows to use.")
        return self._training

    @property
    def _column_names(self) -> list[str]:
        return [str(c) for c in self._columns or (f"x{k}" for k in range(self.n_features_in_))]

    @property
    def _terms(self) -> list[str]:
        return self._encoding.terms(self._column_names)

    @property
    def _kept_terms(self) -> list[str]:
        return np.array(self._terms, dtype=object)[self._standardizer.kept].tolist()

    @property
    def _class_names(self) -> list[str]:
        return [str(name) for name in self.classes_]

    def _call(self) -> str:
        return f"Call:\n{self.call_ or ' '.join(repr(self).split())}"

    def _description(self) -> list[str | TextTable]:
        """What ``print`` shows after the call."""
        return [
            matrix_table(
                "Prior probabilities of groups:", [""], self._class_names, self.priors_[None]
            ),
            matrix_table("Group means:", self._class_names, self._terms, self.means_),
        ]

    def _details(self) -> list[str | TextTable]:
        """What `summary` adds."""
        return []

    def _notes(self) -> list[str]:
        return [f"Note: {note}" for note in self.notes_]


def matrix_table(
    title: str, rows: Sequence[str], columns: Sequence[str], values: FloatArray
) -> TextTable:
    """A matrix with named rows and columns, to seven significant digits as R prints it."""
    cells = [
        [name, *(significant(v, 7) for v in row)] for name, row in zip(rows, values, strict=True)
    ]
    return TextTable(["", *columns], cells, title)


def check_share(value: object, name: str) -> None:
    """Refuse a setting that is neither "auto" nor a number from 0 to 1."""
    if value != "auto" and not (isinstance(value, int | float) and 0 <= value <= 1):
        raise InputError(f"{name} is 'auto' or a number from 0 to 1; found {value!r}.")


def check_size(value: object, name: str, whole: bool = True) -> None:
    """Refuse a setting that is neither "auto" nor a number of at least 0."""
    kinds = (int, np.integer) if whole else (int, float, np.integer, np.floating)
    if value != "auto" and not (isinstance(value, kinds) and 0 <= value < np.inf):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} is 'auto' or {kind} of at least 0; found {value!r}.")
