"""ilr coordinates as a step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evidstat.aitchison import Composition, coordinate_labels, ilr_inv
from evidstat.aitchison.bases import Basis
from evidstat.aitchison.composition import basis_for
from evidstat.aitchison.labels import labels_of, part_order
from evidstat.aitchison.parts import ByPart
from evidstat.core.arrays import FloatArray, as_floats, refuse_masked
from evidstat.core.errors import InputError, listed
from evidstat.core.frames import as_pandas
from evidstat.models.scikit_learn import validated


class ILR(TransformerMixin, BaseEstimator):
    """Compositions to their isometric log-ratios, in which any model can be fitted.

    Parameters
    ----------
    basis : "pivot", "principal", nested pairs of names or array-like, optional
        As in `Composition.balances`. Principal balances are those of the rows given to `fit`.
    delta, detection_limit : float, array-like or dict, optional
        With either, zeros are replaced as in `aitchison.replace_zeros`. With neither, they are refused.
    zeros : {"counts"}, optional
        For counts, in place of those: a zero becomes its posterior mean under a prior of a half a part.

    Attributes
    ----------
    basis_ : ndarray, (N-1, N)
        A row for each coordinate.

    Examples
    --------
    >>> soil = pd.DataFrame({"sand": [70, 20], "silt": [30, 50], "clay": [0, 30]})
    >>> step = ILR((("sand", "silt"), "clay"), detection_limit=1).fit(soil)
    >>> step.get_feature_names_out().tolist()
    ['sand, silt vs clay', 'sand vs silt']
    """

    def __init__(
        self,
        basis: Basis | None = None,
        delta: ByPart | None = None,
        detection_limit: ByPart | None = None,
        zeros: str | None = None,
    ) -> None:
        self.basis = basis
        self.delta = delta
        self.detection_limit = detection_limit
        self.zeros = zeros

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the names of the parts, and the basis.

        Parameters
        ----------
        X : array-like or data frame, (rows, N)
            Compositions, which need not sum to one.
        y : ignored
            scikit-learn passes it.
        """
        X = _as_table(X)
        parts = validated(
            self, X, ensure_min_features=2, ensure_non_negative=True, ensure_all_finite=False
        )
        self._names = labels_of(X).names
        self.basis_ = basis_for(self._compositions(parts, X), self.basis)
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """The coordinates, (rows, N-1).

        Parameters
        ----------
        X : array-like or data frame, (rows, N)
            Compositions. A data frame's columns are taken by name.
        """
        check_is_fitted(self)
        X = _as_table(X)
        if isinstance(X, pd.DataFrame):
            X = X.iloc[:, part_order(labels_of(X).names, self._names)]
        parts = validated(self, X, reset=False, ensure_all_finite=False)
        return self._compositions(parts, X).ilr(self.basis_)

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """The compositions with these coordinates, (rows, N). They sum to one.

        Parameters
        ----------
        X : array-like or data frame, (rows, N-1)
            Coordinates. A data frame's columns are taken by name.
        """
        order = part_order(labels_of(X).names, list(self.get_feature_names_out()))
        coordinates = np.atleast_1d(as_floats(X, "Coordinates"))[..., order]
        if coordinates.shape[-1] != len(self.basis_):
            raise InputError(
                f"There are {len(self.basis_)} coordinates; found shape {coordinates.shape}."
            )
        return ilr_inv(coordinates, self.basis_)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The parts on the two sides of each coordinate.

        Parameters
        ----------
        input_features : array-like, optional
            The names of the parts, if `fit` was given none.
        """
        check_is_fitted(self)
        known = list(self._names) if isinstance(self._names, tuple) else None
        names = known or [f"x{k}" for k in range(self.n_features_in_)]
        given = names if input_features is None else np.asarray(input_features).tolist()
        if len(given) != len(names) or (known and given != known):
            raise InputError(f"input_features must be the fitted parts, {listed(names)}.")
        return np.array(coordinate_labels(given, self.basis_), dtype=object)

    def _compositions(self, parts: FloatArray, given: Any) -> Composition:
        """Checked parts, with the fitted names and the rows of what was given."""
        table = pd.DataFrame(parts, labels_of(given).index, self._names)
        return Composition(
            table, delta=self.delta, detection_limit=self.detection_limit, zeros=self.zeros
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def _as_table(X: Any) -> Any:
    refuse_masked(X, "Compositions")
    return X.to_frame() if isinstance(X, Composition) else as_pandas(X)
