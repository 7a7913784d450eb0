"""Linear and quadratic discriminant analysis."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import FloatArray, IntArray, class_means
from evidstat.core.errors import listed
from evidstat.core.sources import Sources
from evidstat.display.text import TextTable
from evidstat.evidence import Prior
from evidstat.models.base import EvidenceModel, check_share, matrix_table
from evidstat.models.normal import NormalClasses, Shrinkage, whitening


class _Discriminant(EvidenceModel):
    _saved: ClassVar = {"_whiten": "dd", "_centres": "Nd"}

    def __init__(
        self,
        shrinkage: Shrinkage = "auto",
        priors: Prior | None = None,
        basis: ArrayLike | None = None,
    ) -> None:
        self.shrinkage = shrinkage
        self.priors = priors
        self.basis = basis

    def _check(self, z: FloatArray, codes: IntArray) -> tuple[FloatArray, FloatArray]:
        """The class means and the deviations from them, naming any column that has none."""
        check_share(self.shrinkage, "shrinkage")
        means = class_means(z, codes, len(self.classes_))
        deviations = z - means[codes]
        exact = np.array(self._kept_terms)[np.abs(deviations).max(axis=0) < 1e-9]
        if len(exact):
            self.notes_.append(
                f"{listed(exact)} separates the classes with no spread inside them, so the LRs are "
                "extreme. Check that it is a score, and not the label under another name."
            )
        return means, deviations

    def _note_pooled_shrinkage(self) -> None:
        self.notes_.append(
            "The pooled covariance is singular or rests on few rows, so it was shrunk towards its "
            "diagonal."
        )


class LDA(_Discriminant):
    """Normal classes with one covariance.

    Parameters
    ----------
    shrinkage : How far to move the covariance towards its diagonal, from 0 to 1. "auto" shrinks
        only a covariance that is singular or rests on under five rows a column.
    priors : The prior of `predict_proba`. It never enters the evidence.
    basis : The basis of the evidence coordinates.

    Examples
    --------
    >>> model = LDA().fit([[0.0], [1], [2], [3], [4], [5], [6], [7]], list("aaaabbbb"))
    >>> model.evidence([[3.5], [4.5]]).llr("b", "a").round(3).tolist()
    [0.0, 2.4]
    """

    title = "Linear discriminant analysis"

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> None:
        means, deviations = self._check(z, codes)
        self._whiten, used = whitening(deviations, len(z) - len(means), self.shrinkage)
        self._centres = means @ self._whiten
        if used and self.shrinkage == "auto":
            self._note_pooled_shrinkage()

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return z @ (self._whiten @ self._centres.T) - (self._centres**2).sum(axis=1) / 2

    def _description(self) -> list[str | TextTable]:
        between = np.sqrt(self.priors_)[:, None] * (self._centres - self.priors_ @ self._centres)
        _, spreads, axes = np.linalg.svd(between, full_matrices=False)
        kept = spreads > 1e-8 * spreads.max(initial=1e-300)
        scaling = self._whiten @ axes[kept].T / self._standardizer.scale[:, None]
        scaling *= np.where((self._centres[-1] - self._centres[0]) @ axes[kept].T < 0, -1, 1)
        names = [f"LD{k + 1}" for k in range(kept.sum())]
        blocks = [
            *super()._description(),
            matrix_table("Coefficients of linear discriminants:", self._kept_terms, names, scaling),
        ]
        if len(names) > 1:
            trace = [f"{share:.4f}" for share in spreads[kept] ** 2 / (spreads**2).sum()]
            blocks.append(TextTable(["", *names], [["", *trace]], "Proportion of trace:"))
        return blocks


class QDA(_Discriminant):
    """Normal classes, each with its own covariance.

    The parameters are those of `LDA`, but `shrinkage` moves each class's covariance towards the
    pooled one.
    """

    title = "Quadratic discriminant analysis"
    _saved: ClassVar = {**_Discriminant._saved, "_class_whiten": "Ndd"}

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> None:
        self._check(z, codes)
        fit = NormalClasses.fit(z, codes, len(self.classes_), self.shrinkage)
        self._whiten, self._centres, self._class_whiten = fit.whiten, fit.centres, fit.class_whiten
        pooled, *used = fit.shrunk
        if pooled:
            self._note_pooled_shrinkage()
        if any(used) and self.shrinkage == "auto":
            self.notes_.append(
                f"The covariance of {listed(self.classes_[np.array(used) > 0])} is singular or "
                "rests on few rows, so it was shrunk towards the pooled one."
            )

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return NormalClasses(self._whiten, self._centres, self._class_whiten).log_likelihoods(z)
