"""The two-level model as an estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NoReturn, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from evidstat.aitchison import Composition
from evidstat.core.arrays import BoolArray, FloatArray, IntArray, as_finite, as_generator
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.frames import as_pandas
from evidstat.core.items import Items
from evidstat.core.notices import Notice, note, warn, warning
from evidstat.core.sources import Sources
from evidstat.models.scikit_learn import Fit
from evidstat.models.standardizer import Standardizer, fit_standardizer
from evidstat.models.two_level.cosine import Cosine
from evidstat.models.two_level.methods import pair_methods
from evidstat.models.two_level.moments import Moments
from evidstat.models.two_level.population import Population

FITS = 16  # of a model with random starts
_MOST_VALUES = 500_000  # in all of those together


class TwoLevel(Fit, BaseEstimator):
    """The LR that two sets of replicate measurements have one source, and not two.

    A source has a mean, and its replicates are normal about it with covariance W. The means vary
    between sources with covariance B. The LRs are neither calibrated nor bounded: `compare` does
    that, and validates them.

    Parameters
    ----------
    between : {"mixture", "normal", "kernel", "cosine"}, default "mixture"
        How the means are spread. "normal" and "kernel" are the models of Aitken and Lucy (2004).
        "mixture" has several types of source, each with its own B and W, and lets some sources be
        noisier than others. "cosine" is no such model, but a line in the cosine of the items' means.
    random_state : int or None, default 0
        The seed of the mixture's starts. Its LLR is the mean of 16 fits, so the seed matters little.

    Attributes
    ----------
    features_ : list of str
        The features in use.
    mean_, within_, between_ : ndarray
        Their mean, and W and B of all the sources together, after any shrinking.
    notes_ : list of str
        Whatever the fit had to leave out or shrink.

    Examples
    --------
    >>> X = [[1, 2], [2, 3], [3, 1], [5, 4], [6, 7], [7, 4], [8, 1], [10, 2], [9, 3], [2, 8], [4, 9], [3, 10]]
    >>> two = TwoLevel("normal").fit(X, sources=np.repeat(["a", "b", "c", "d"], 3))
    >>> round(two.llr([[5, 5], [6, 4]], [[6, 5], [7, 6], [5, 4]]), 6)
    2.135586
    """

    title = "Two-level model"
    call_: str | None = None

    _sample: Composition | None = None  # none of its rows, if it was fitted to one

    def __init__(
        self,
        between: Literal["mixture", "normal", "kernel"] | str = "mixture",
        random_state: int | None = 0,
    ) -> None:
        self.between = between
        self.random_state = random_state

    def fit(self, X: ArrayLike, sources: ArrayLike) -> Self:
        """Fit to a background of measurements.

        Parameters
        ----------
        X : array-like or data frame, (rows, features)
            A row for each replicate. Of a `Composition`, the model takes the balances.
        sources : array-like, (rows,)
            The source of each row. A source may have any number of rows, and some must have two.

        Returns
        -------
        self
        """
        self._sample = X[:0] if isinstance(X, Composition) else None
        X = X.balances() if isinstance(X, Composition) else as_pandas(X)
        columns = tuple(X.columns) if isinstance(X, pd.DataFrame) else None
        rows = as_finite(X, "Measurements")
        rows = rows[:, None] if rows.ndim == 1 else rows
        if rows.ndim != 2 or not rows.size:
            raise InputError(f"Measurements are (rows, features); found shape {rows.shape}.")
        ids = Sources.from_ids(as_pandas(sources), len(rows))
        if ids.two_sided:
            raise InputError("A measurement has one source. Give one column of ids.")
        self.fit_items(Items(rows, ids.a), columns)
        warn(self.notices_)
        return self

    def llr(self, control: ArrayLike, recovered: ArrayLike) -> float:
        """The natural log LR of one source to two. It does not depend on which item is which.

        Parameters
        ----------
        control, recovered : array-like or data frame, (replicates, features)
            The measurements of each item. A data frame's columns are taken by name.
        """
        check_is_fitted(self)
        first = self._item(control, "The control")
        second = self._item(recovered, "The recovered item")
        only = np.zeros(1, dtype=np.intp)
        return float(self.llrs(first, second, only, only)[0])

    @property
    def features_(self) -> list[str]:
        names = self._names
        return [names[column] for column in self.standardizer_.kept]

    @property
    def mean_(self) -> FloatArray:
        return self.standardizer_.centre + self.standardizer_.scale * self.moments_.mean

    @property
    def within_(self) -> FloatArray:
        return self._covariance(np.ones(self.axes))

    @property
    def between_(self) -> FloatArray:
        return self._covariance(self.moments_.between)

    @property
    def notes_(self) -> list[str]:
        return [notice.text for notice in self.notices_]

    def plot(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(
            "A two-level model has no plot of its own. 'compare' draws its validation."
        )

    # For the rest of evidstat, and not part of the public interface.

    def fit_items(self, sources: Items, columns: Sequence[Any] | None, fits: int = FITS) -> Self:
        """`fit` for checked rows. It warns of nothing."""
        if self.between not in (methods := pair_methods()):
            raise InputError(f"between is one of {listed(methods)}; found {quoted(self.between)}.")
        if len(sources) < 2 or not sources.degrees_of_freedom:
            raise InputError(
                f"There are {counted(len(sources.rows), 'row')} of {counted(len(sources), 'source')}. "
                "A two-level model needs two or more sources, and some with more than one row."
            )
        rng = as_generator(self.random_state)
        self.columns_, self.n_features_in_ = columns, sources.rows.shape[1]
        self.n_sources_, self.n_rows_ = len(sources), len(sources.rows)
        self.standardizer_, notices = _usable_features(sources, self._names)
        z = self._standardised(sources)
        self.moments_ = moments = Moments.of(z)
        method = methods[self.between]
        self.population_ = first = method.fit(z, moments, rng)
        if method.has_random_starts and isinstance(first, Population):
            more = range(min(fits, _MOST_VALUES // first.whiten.size) - 1)
            others = cast(list[Population], [method.fit(z, moments, rng) for _ in more])
            self.population_ = Population.averaged([first, *others])
        self.notices_ = notices + (
            [] if isinstance(self.population_, Cosine) else moments.notices()
        )
        return self

    @property
    def axes(self) -> int:
        """How many dimensions the model has: those of the features in use, or of their span."""
        return len(self.moments_.between)

    def deviations(self) -> FloatArray:
        """The roots of the diagonals of `within_` and of `between_`."""
        return np.sqrt(np.array([np.ones(self.axes), self.moments_.between]) @ self._back**2)

    def llrs(self, first: Items, second: Items, a: IntArray, b: IntArray) -> FloatArray:
        """`llr` for each pair of ``first[a]`` and ``second[b]``."""
        return self._llrs_by_fit(first, second, a, b).mean(axis=0)

    def llrs_without(
        self, direction: FloatArray, first: Items, second: Items, a: IntArray, b: IntArray
    ) -> FloatArray:
        """`llrs` if nothing were known along one direction of the features. It is not for a span."""
        along = self.standardizer_(direction[None])[0] - self.standardizer_(0 * direction[None])[0]
        if not along.any():
            return self.llrs(first, second, a, b)
        along /= np.linalg.norm(along)
        sides = map(self._standardised, (first, second))
        one, other = (z.with_rows(z.rows - np.outer(z.rows @ along, along)) for z in sides)
        return np.atleast_2d(self.population_.without(along).llrs(one, other, a, b)).mean(axis=0)

    def group_llrs(self, control: FloatArray, rows: FloatArray, members: BoolArray) -> FloatArray:
        """By each fit, the LLR of the control's rows against each set of the other `rows`, (fits, sets)."""
        count = len(members)
        if len(members) == 1 or isinstance(self.population_, Cosine):
            means = members @ rows / members.sum(axis=1, keepdims=True)  # all that a cosine needs
            sets = (
                Items.each_of([rows[members[0]]]) if count == 1 else Items(means, np.arange(count))
            )
            return self._llrs_by_fit(
                Items.each_of([control]), sets, np.zeros(count, np.intp), np.arange(count)
            )
        of_control = np.ones((count + 1, len(control)), dtype=bool)
        with_control = np.hstack([of_control, np.vstack([members, np.zeros_like(members[0])])])
        together = self._log_densities_by_fit(np.vstack([control, rows]), with_control)
        return together[:, :-1] - together[:, -1:] - self._log_densities_by_fit(rows, members)

    def log_densities(self, rows: FloatArray, members: BoolArray) -> FloatArray:
        """Those of `Population.log_densities`, up to a constant for each row."""
        return self._log_densities_by_fit(rows, members).mean(axis=0)

    def _llrs_by_fit(self, first: Items, second: Items, a: IntArray, b: IntArray) -> FloatArray:
        items = self._standardised(first), self._standardised(second)
        span = None if isinstance(self.population_, Cosine) else self.moments_.span
        with np.errstate(over="ignore", invalid="ignore"):
            llrs = self.population_.llrs(*items, a, b) + (span.llrs(*items, a, b) if span else 0)
        return _computable(np.atleast_2d(llrs))

    def _log_densities_by_fit(self, rows: FloatArray, members: BoolArray) -> FloatArray:
        """A cosine has no density, so the normal model stands in for it."""
        z, span = self.standardizer_(rows), self.moments_.span
        population = (
            self.moments_.normal() if isinstance(self.population_, Cosine) else self.population_
        )
        with np.errstate(over="ignore", invalid="ignore"):
            return _computable(
                population.log_densities(z, members)
                + (span.log_densities(z, members) if span else 0)
            )

    def in_units_of_noise(self, rows: FloatArray) -> FloatArray:
        """The rows in a basis in which W is I."""
        return self.standardizer_(rows) @ self.moments_.whiten

    def scatter(self, items: Items) -> FloatArray:
        """The variance of each item's replicates, as a multiple of the usual one. One row gives 0."""
        squares = (self._standardised(items).residuals @ self.moments_.whiten) ** 2
        return items.totals(squares).mean(axis=1) / np.maximum(items.sizes - 1, 1)

    @property
    def _names(self) -> list[str]:
        return [
            str(name) for name in self.columns_ or (f"x{k}" for k in range(self.n_features_in_))
        ]

    def _standardised(self, items: Items) -> Items:
        return items.with_rows(self.standardizer_(items.rows))

    def _covariance(self, diagonal: FloatArray) -> FloatArray:
        """In the features' own units, from its diagonal in the basis of `moments_`."""
        return self._back.T * diagonal @ self._back

    @property
    def _back(self) -> FloatArray:
        whiten = self.moments_.whiten
        inverse = np.linalg.inv if self.axes == len(whiten) else np.linalg.pinv
        return inverse(whiten) * self.standardizer_.scale

    def _item(self, given: Any, what: str) -> Items:
        """A flat list is one replicate or, if there is one feature, a replicate each."""
        if self._sample is not None:
            given = self._sample.like(given).ilr()
        elif isinstance(given, Composition):
            raise InputError(f"{what} is a Composition, and the model was fitted to plain numbers.")
        given = as_pandas(given)
        if isinstance(given, pd.Series) and self.n_features_in_ > 1:
            given = given.to_frame().T
        if isinstance(given, pd.DataFrame) and self.columns_ is not None:
            if missing := [name for name in self.columns_ if name not in given.columns]:
                raise InputError(f"{what} needs {listed(missing)}; found {listed(given.columns)}.")
            given = given[list(self.columns_)]
        rows = as_finite(given, what)
        if rows.ndim < 2:
            rows = rows.reshape((-1, 1) if self.n_features_in_ == 1 else (1, -1))
        if rows.shape[1:] != (self.n_features_in_,) or not len(rows):
            raise InputError(
                f"{what} needs one or more rows of {counted(self.n_features_in_, 'feature')}; found "
                f"shape {rows.shape}."
            )
        return Items.each_of([rows])


def _computable(logs: FloatArray) -> FloatArray:
    if not np.isfinite(logs).all():
        raise InputError("A measurement is too far from the background to compute with. Fix it.")
    return logs


def _usable_features(sources: Items, names: Sequence[str]) -> tuple[Standardizer, list[Notice]]:
    """Those that vary within some source, and that the others do not determine."""
    rounding = 1e-13 * np.abs(sources.rows).max(axis=0)
    varies = np.abs(sources.residuals).max(axis=0) > rounding
    if not varies.any():
        raise InputError(
            f"None of {listed(names)} varies within a source, so the noise of a measurement is "
            "unknown. Give replicates that were measured apart, with all their digits."
        )
    is_constant, terms = np.ptp(sources.rows, axis=0) <= rounding, np.array(names)
    notices = []
    if is_constant.any():
        notices.append(
            note("constant-column", f"Left out as constant: {listed(terms[is_constant])}.")
        )
    if (steady := ~varies & ~is_constant).any():
        text = (
            f"Left out, as the replicates of a source never differ in it: {listed(terms[steady])}."
        )
        notices.append(warning("no-variation-within", text))
    kept, one_class = np.flatnonzero(varies), np.zeros(len(sources.rows), dtype=np.intp)
    standardizer, _, said = fit_standardizer(sources.rows[:, kept], one_class, terms[kept].tolist())
    return replace(standardizer, kept=kept[standardizer.kept]), notices + said
