"""Tables whose columns are many for their rows, such as embeddings and spectra.

Held-out rows choose how far to shrink LDA, its temperature, and whether to scale each row to one length.
The flexible methods then work in a small subspace: that LDA's evidence, and a few principal components.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_means
from evidstat.core.logit import ridge_path
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources
from evidstat.models.inner import HeldOutLoss, InnerSplit, inner_split
from evidstat.models.standardizer import Standardizer, fit_standardizer

_LEAST_COLUMNS, _MOST_ROWS = 40, 40_000
_ROWS_PER_COLUMN = {
    _LEAST_COLUMNS: 1,
    100: 6,
    250: 10,
}  # from so many columns, a table of fewer is wide
_SHRINKAGES = (1.0, 0.97, 0.9, 0.8, 0.65, 0.5, 0.3, 0.15, 0.05, 0.01, 0.001)
_RIDGES = (10.0, 2.0, 0.5, 0.1, 0.02, 0.004, 0.001, 0.0002)  # of the mean loss
_MOST_DISCRIMINANTS = 10
_MOST_COMPONENTS, _ROWS_PER_COMPONENT = 4, 30  # of the smallest class

_TOO_MANY = "The columns are many for the rows, so"
LINEAR = note(
    "wide-table",
    f"{_TOO_MANY} held-out rows chose the shrinkage, a temperature, and whether to scale each row to one "
    "length.",
)
FLEXIBLE = note(
    "wide-table-subspace",
    f"{_TOO_MANY} it works in a small subspace of its training rows: the evidence of a shrunk LDA, and any "
    "leading principal components.",
)


@dataclass(frozen=True)
class _Covariance:
    """The class means of some rows, and the covariance about them, both in its eigenbasis."""

    vectors: FloatArray
    values: FloatArray
    means: FloatArray
    usual: float  # the mean variance, towards which the values are shrunk

    @classmethod
    def of(cls, y: FloatArray, codes: IntArray, classes: int, columns: int) -> "_Covariance":
        means = class_means(y, codes, classes)
        deviations = y - means[codes]
        values, vectors = np.linalg.eigh(deviations.T @ deviations / max(len(y) - classes, 1))
        return cls(vectors, values.clip(0), means @ vectors, max(values.sum() / columns, 1e-12))

    def roots(self, shrinkage: float) -> FloatArray:
        return np.sqrt((1 - shrinkage) * self.values + shrinkage * self.usual)

    def logits(self, turned: FloatArray, shrinkage: float) -> FloatArray:
        """For rows that are in the eigenbasis too."""
        slopes = self.means / self.roots(shrinkage) ** 2
        return turned @ slopes.T - (slopes * self.means).sum(axis=1) / 2


@dataclass(frozen=True)
class WideTable:
    """Standardised rows `y`, in the `span` of them if that is smaller, and what held-out rows chose.

    `folds` has the covariance of each inner fold's training rows, and `validated` is LDA's loss on the rest.
    """

    standardizer: Standardizer
    span: FloatArray | None
    y: FloatArray
    codes: IntArray
    sources: Sources | None
    split: InnerSplit
    folds: list[_Covariance]
    shrinkage: float
    validated: HeldOutLoss
    notices: list[Notice]

    @classmethod
    def of(
        cls, x: FloatArray, codes: IntArray, sources: Sources | None, names: Sequence[str]
    ) -> "WideTable | None":
        """None if the table is not wide, or if a class has too few rows to hold any out."""
        rows, columns = x.shape
        if rows >= _MOST_ROWS or not any(
            columns >= least and rows < ratio * columns for least, ratio in _ROWS_PER_COLUMN.items()
        ):
            return None
        plain, z, notices = fit_standardizer(x, codes, names)
        if plain.width < _LEAST_COLUMNS or not (
            split := inner_split(codes, sources, balanced=True)
        ):
            return None
        span = np.linalg.svd(z, full_matrices=False)[2].T if plain.width > rows else None
        found = []
        for standardizer in plain, replace(plain, length=np.sqrt(np.array(plain.width, float))):
            y = standardizer(x) if span is None else standardizer(x) @ span
            classes = int(codes.max()) + 1
            folds = [
                _Covariance.of(y[train], codes[train], classes, plain.width)
                for train, _ in split.folds
            ]
            turned = [
                (fold, y[test] @ fold.vectors) for fold, test in zip(folds, split.test, strict=True)
            ]
            for shrinkage in _SHRINKAGES:
                loss = split.fit_temperature(
                    np.vstack([fold.logits(t, shrinkage) for fold, t in turned])
                )
                found.append(
                    cls(
                        standardizer,
                        span,
                        y,
                        codes,
                        sources,
                        split,
                        folds,
                        shrinkage,
                        loss,
                        notices,
                    )
                )
        return min(found, key=lambda table: round(table.validated.loss, 9))

    def discriminant(self) -> tuple[FloatArray, FloatArray]:
        """LDA at its temperature, as a map to a few columns with no correlation, and the classes' centres."""
        whole = self._whole
        roots = whole.roots(self.shrinkage) / np.sqrt(self.validated.scale)
        axes = np.linalg.qr((whole.means / roots).T)[0]
        return self._in_columns(whole.vectors / roots @ axes), whole.means / roots @ axes

    def logistic(self) -> tuple[FloatArray, float, HeldOutLoss]:
        """The weights of `fit_logit` at their temperature, the ridge that was chosen, and its loss."""
        paths = [self._path(train) for train, _ in self.split.folds]
        tried: list[HeldOutLoss] = []
        for fits in zip(*paths, strict=True):
            pairs = zip(self.split.test, fits, strict=True)
            odds = np.vstack([self.y[test] @ w[:, :-1].T + w[:, -1] for test, w in pairs])
            loss = self.split.fit_temperature(np.column_stack([odds, np.zeros(len(odds))]))
            if tried and loss.loss >= tried[-1].loss:
                break
            tried.append(loss)
        *_, weights = self._path(slice(None), len(tried))
        weights = np.column_stack([self._in_columns(weights[:, :-1].T).T, weights[:, -1]])
        return tried[-1].scale * weights, _RIDGES[len(tried) - 1], tried[-1]

    @cached_property
    def subspace(self) -> tuple[Standardizer, FloatArray]:
        """The map to it, and the training rows there.

        LDA sets its own rows too far apart, so each gets its evidence from the fold that held it out.
        """
        whole = self._whole
        every = np.arange(len(self.y))
        logits = np.empty((len(self.y), self._classes))
        for fold, (train, _) in zip(self.folds, self.split.folds, strict=True):
            rows = np.setdiff1d(every, train)
            logits[rows] = fold.logits(self.y[rows] @ fold.vectors, self.shrinkage)
        centring = np.eye(self._classes) - 1 / self._classes
        _, spreads, leading = np.linalg.svd(
            (logits - logits.mean(axis=0)) @ centring, full_matrices=False
        )
        leading = leading[spreads > 1e-6 * spreads[0]][:_MOST_DISCRIMINANTS].T
        offsets = whole.logits(np.zeros((1, len(whole.values))), self.shrinkage)[0]
        slopes = whole.logits(whole.vectors, self.shrinkage) - offsets

        count = min(int(np.bincount(self.codes).min()) // _ROWS_PER_COMPONENT, _MOST_COMPONENTS)
        components = np.linalg.eigh(np.cov(self.y.T))[1][:, ::-1][:, :count]
        axes = np.hstack([slopes @ leading, components])
        shift = np.r_[offsets @ leading, np.zeros(count)]
        places = np.hstack([logits @ leading, self.y @ components])
        names = [f"axis {k}" for k in range(places.shape[1])]
        inner, z, _ = fit_standardizer(places, self.codes, names)
        axes = axes[:, inner.kept] / inner.scale
        shift = (shift[inner.kept] - inner.centre) / inner.scale
        return replace(self.standardizer, axes=self._in_columns(axes), shift=shift), z

    @property
    def _classes(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def _whole(self) -> _Covariance:
        return _Covariance.of(self.y, self.codes, self._classes, self.standardizer.width)

    def _path(self, rows: IntArray | slice, steps: int | None = None) -> Iterator[FloatArray]:
        return ridge_path(self.y[rows], self.codes[rows], self._classes, _RIDGES[:steps])

    def _in_columns(self, slopes: FloatArray) -> FloatArray:
        return slopes if self.span is None else self.span @ slopes
