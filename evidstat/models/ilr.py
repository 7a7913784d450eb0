"""ilr coordinates as a step of a scikit-learn pipeline."""

from dataclasses import replace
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
    zeros : {"em", "counts"}, optional
        As in `Composition`. EM is fitted to the rows given to `fit`.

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
        self._names = labels_of(X).names
        table = self._checked(X, ensure_min_features=2, ensure_non_negative=True)
        sample = Composition(
            table, delta=self.delta, detection_limit=self.detection_limit, zeros=self.zeros
        )
        self._rule, self.basis_ = sample.zero_rule, basis_for(sample, self.basis)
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
        rule = self._rule
        if rule.limits is None and rule.deltas is None:  # any setting is then for each row
            rule = replace(rule, limits=self.detection_limit, deltas=self.delta)  # type: ignore[arg-type]
        return Composition.by_rule(self._checked(X, reset=False), rule).ilr(self.basis_)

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

    def _checked(self, X: Any, **rules: bool | int) -> pd.DataFrame:
        """With the fitted names. Cells of text are left for `Composition` to read."""
        has_text = isinstance(X, pd.DataFrame) and not all(
            map(pd.api.types.is_numeric_dtype, X.dtypes)
        )
        parts = validated(self, X, skip_check_array=has_text, ensure_all_finite=False, **rules)
        return parts if has_text else pd.DataFrame(parts, labels_of(X).index, self._names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def _as_table(X: Any) -> Any:
    refuse_masked(X, "Compositions")
    return X.to_frame() if isinstance(X, Composition) else as_pandas(X)
