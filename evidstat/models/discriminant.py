"""Linear and quadratic discriminant analysis."""

from collections.abc import Iterable
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evidstat.aitchison.labels import labels_of
from evidstat.core import generics
from evidstat.core.arrays import FloatArray, IntArray, class_counts, class_means
from evidstat.core.errors import InputError, listed
from evidstat.core.folds import Fold, make_folds
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources
from evidstat.evidence import Prior
from evidstat.models.base import EvidenceModel
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.models.normal import NormalClasses, Shrinkage, never_deviates, pooled_whitening
from evidstat.models.settings import check_share
from evidstat.models.wide import LINEAR, WideTable

_MOST_LEFT_OUT = 1000
_POOLED_SHRUNK = note(
    "pooled-covariance-shrunk",
    "The pooled covariance is singular or rests on few rows, so it was shrunk towards its diagonal.",
)


class _Discriminant(EvidenceModel):
    saved_shapes: ClassVar = {"_whiten": "dd", "_centres": "Nd"}

    def __init__(
        self,
        shrinkage: Shrinkage = "auto",
        priors: Prior | None = None,
        basis: ArrayLike | None = None,
    ) -> None:
        self.shrinkage = shrinkage
        self.priors = priors
        self.basis = basis

    def cross_validated(self) -> pd.DataFrame:
        """Each training row as a fit without it sees it: its `.label`, `.fitted` and each `.prob_<class>`.

        Up to 1,000 rows, each is left out in turn, as by ``CV=TRUE`` in MASS. More rows, a wide table, or
        rows that share sources go in ten folds. The priors stay those of the whole fit.
        """
        x, codes, sources = self.training_rows()
        rows, is_wide = np.arange(len(x)), self.held_out_ is not None
        folds: Iterable[Fold] = (Fold(np.delete(rows, row), rows[[row]]) for row in rows)
        design = "Leave-one-out cross-validation"
        if sources or is_wide or len(x) > _MOST_LEFT_OUT:
            folds = make_folds(
                codes, sources, 5 if sources and sources.two_sided else 10, np.random.default_rng(0)
            )
            design = f"Cross-validation in {len(folds)} folds" + " by source" * bool(sources)
        scores, posterior = (
            LabelledScores(x, codes, self.classes_, Inputs(x.shape[1]), sources),
            np.empty((len(x), len(self.classes_))),
        )
        for train, test in folds:
            if not class_counts(codes[train], len(self.classes_)).all():
                raise InputError("Some class has too few rows or sources for cross-validation.")
            posterior[test] = (
                self.refitted(scores[train]).evidence_of_inputs(x[test]).posterior(self.priors_)
            )
        table = {".label": self.classes_[codes], ".fitted": self.classes_[posterior.argmax(axis=1)]}
        frame = pd.DataFrame(
            table | {f".prob_{c}": p for c, p in zip(self.classes_, posterior.T, strict=True)}
        )
        frame.attrs["design"] = design
        return frame

    @property
    def _adapts_to_width(self) -> bool:
        return self.shrinkage == "auto"

    def _class_means(self, z: FloatArray, codes: IntArray) -> tuple[FloatArray, list[Notice]]:
        """The class means, and a note on any column that does not vary about them."""
        check_share(self.shrinkage, "shrinkage")
        means = class_means(z, codes, len(self.classes_))
        if self.standardizer_.axes is not None:
            return means, []
        exact = np.array(self.kept_terms())[never_deviates(z - means[codes])]
        text = (
            f"{listed(exact)} separates the classes with no spread inside them, so its LRs rest on "
            "an assumed one. Check that it is a score, and not the label under another name."
        )
        return means, [note("separating-column", text)] if len(exact) else []


class LDA(_Discriminant):
    """Normal classes with one covariance.

    Parameters
    ----------
    shrinkage : float or "auto"
        How far to move the covariance towards its diagonal, from 0 to 1. "auto" shrinks only a
        covariance that is singular or rests on under five rows a column. On a wide table, held-out
        rows choose it, with a temperature and whether to scale each row to one length.
    priors : array-like or dict, optional
        The prior of `predict_proba`; by default the training shares. It never enters the evidence.
    basis : array-like, (N-1, N), optional
        The basis of the evidence coordinates.

    Examples
    --------
    >>> model = LDA().fit([[0.0], [1], [2], [3], [4], [5], [6], [7]], list("aaaabbbb"))
    >>> model.evidence([[3.5], [4.5]]).llr("b", "a").round(3).tolist()
    [0.0, 2.4]
    """

    title = "Linear discriminant analysis"
    saved_shapes: ClassVar = {"_whiten": "dk", "_centres": "Nk"}

    def _fit_wide(self, table: WideTable) -> list[Notice]:
        self.standardizer_, self.held_out_ = table.standardizer, table.validated.logits
        self._whiten, self._centres = table.discriminant()
        return [LINEAR]

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        means, notices = self._class_means(z, codes)
        self._whiten, used = pooled_whitening(z - means[codes], means, self.shrinkage)
        self._centres = means @ self._whiten
        if used and self.shrinkage == "auto":
            notices.append(_POOLED_SHRUNK)
        return notices

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return z @ (self._whiten @ self._centres.T) - (self._centres**2).sum(axis=1) / 2

    def for_evidence_only(self) -> Self:
        """Only the directions of the class means matter to the evidence."""
        span = np.linalg.qr(self._centres.T).Q
        self._whiten, self._centres = self._whiten @ span, self._centres @ span
        return self.without_rows()

    def discriminants(self, X: ArrayLike | None = None) -> pd.DataFrame:
        """The scores on Fisher's discriminants, `LD1`, …, which are the ``x`` of MASS's ``predict``.

        Parameters
        ----------
        X : array-like, data frame or Composition, (rows, columns), optional
            The rows; by default the training rows.
        """
        scores = self.discriminants_of_inputs(
            self.training_rows().x if X is None else self.to_inputs(X)
        )
        return pd.DataFrame(
            scores, labels_of(X).index, [f"LD{k + 1}" for k in range(scores.shape[1])]
        )

    def plot(
        self,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        *,
        kind: Literal["evidence", "discriminants"] = "evidence",
    ) -> "generics.Figure":
        """Labelled rows, by their evidence or by their first two discriminants.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns), optional
            The scores; by default the training rows.
        y : array-like, (rows,), optional
            The classes of `X`.
        kind : {"evidence", "discriminants"}, default "evidence"
            What to draw.

        Returns
        -------
        matplotlib.figure.Figure
        """
        if kind not in ("evidence", "discriminants"):
            raise InputError(f"kind is 'evidence' or 'discriminants'; found {kind!r}.")
        return generics.plot(self, X, y, kind)

    def discriminants_of_inputs(self, x: FloatArray) -> FloatArray:
        """For the rest of evidstat."""
        return (self.standardizer_(x) @ self._whiten - self.priors_ @ self._centres) @ self._axes()[
            0
        ]

    def _added_columns(self, x: FloatArray) -> dict[str, FloatArray]:
        return {
            f".LD{k}": column for k, column in enumerate(self.discriminants_of_inputs(x).T, start=1)
        }

    def discriminant_axes(self) -> tuple[FloatArray, FloatArray]:
        """The coefficients of Fisher's discriminants (terms, axes), and each one's share of trace."""
        axes, shares = self._axes()
        return self._whiten @ axes / self.standardizer_.scale[:, None], shares

    def _axes(self) -> tuple[FloatArray, FloatArray]:
        """In whitened coordinates."""
        between = np.sqrt(self.priors_)[:, None] * (self._centres - self.priors_ @ self._centres)
        _, spreads, axes = np.linalg.svd(between, full_matrices=False)
        kept = spreads > 1e-8 * spreads.max(initial=1e-300)
        signs = np.where((self._centres[-1] - self._centres[0]) @ axes[kept].T < 0, -1, 1)
        return axes[kept].T * signs, spreads[kept] ** 2 / (spreads**2).sum()


class QDA(_Discriminant):
    """Normal classes, each with its own covariance.

    Parameters
    ----------
    shrinkage : float or "auto"
        How far to move each class's covariance towards the pooled one, from 0 to 1. "auto" shrinks
        only a covariance that is singular or rests on under five rows a column.
    priors : array-like or dict, optional
        The prior of `predict_proba`; by default the training shares. It never enters the evidence.
    basis : array-like, (N-1, N), optional
        The basis of the evidence coordinates.
    """

    title = "Quadratic discriminant analysis"
    saved_shapes: ClassVar = {**_Discriminant.saved_shapes, "_class_whiten": "Ndd"}

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        _, notices = self._class_means(z, codes)
        fit = NormalClasses.fit(z, codes, len(self.classes_), self.shrinkage)
        self._whiten, self._centres, self._class_whiten = fit.whiten, fit.centres, fit.class_whiten
        pooled, *used = fit.shrunk
        if pooled:
            notices.append(_POOLED_SHRUNK)
        if any(used) and self.shrinkage == "auto":
            text = (
                f"The covariance of {listed(self.classes_[np.array(used) > 0])} is singular or "
                "rests on few rows, so it was shrunk towards the pooled one."
            )
            notices.append(note("class-covariance-shrunk", text))
        return notices

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return NormalClasses(self._whiten, self._centres, self._class_whiten).log_likelihoods(z)
