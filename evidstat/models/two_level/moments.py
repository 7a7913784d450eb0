"""The covariances within and between sources, and the normal and kernel models that rest on them."""

from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.items import Items
from evidstat.core.notices import Notice, note, warning
from evidstat.models.normal import prior_share, whitening
from evidstat.models.two_level.population import Population, diagonalised
from evidstat.models.two_level.span import Span

_LEAST_DOF_A_FEATURE = 3
_LEAST_FEATURES_FOR_A_SPAN = 40


@dataclass(frozen=True)
class Moments:
    """The mean of the rows, and the basis in which W is I and B is the diagonal `between`.

    With more features than rows, that basis has only as many axes as the rows span.
    """

    mean: FloatArray
    whiten: FloatArray
    between: FloatArray
    within_shrinkage: float = 0.0
    between_shrinkage: float = 0.0
    span: Span | None = None

    @classmethod
    def of(cls, sources: Items) -> "Moments":
        """The analysis of variance. A covariance with too few rows is shrunk towards its diagonal."""
        if sources.rows.shape[1] > max(len(sources.rows), _LEAST_FEATURES_FOR_A_SPAN):
            return cls._in_span(sources)
        features, count, sizes = sources.rows.shape[1], len(sources), sources.sizes
        mean, dof = sources.rows.mean(axis=0), sources.degrees_of_freedom
        is_regular = np.linalg.matrix_rank(sources.residuals, rtol=1e-6) == features
        is_enough = is_regular and dof >= _LEAST_DOF_A_FEATURE * features
        whiten, within_shrinkage = whitening(sources.residuals, dof, 0.0 if is_enough else "auto")

        deviations = (sources.means - mean) * np.sqrt(sizes)[:, None]
        among, between_shrinkage = deviations.T @ deviations / (count - 1), 0.0
        if count <= features:  # or the sources would seem not to differ in most directions
            between_shrinkage = whitening(deviations, count - 1, "auto")[1]
            among += between_shrinkage * (np.diag(np.diag(among)) - among)
        return cls(mean, *_components(sources, whiten, among), within_shrinkage, between_shrinkage)

    @classmethod
    def _in_span(cls, sources: Items) -> "Moments":
        """With more features than rows: the same in the span of the rows, which needs no large matrix."""
        features, dof, span = sources.rows.shape[1], sources.degrees_of_freedom, Span.of(sources)
        deviations = (sources.means - span.mean) * np.sqrt(sources.sizes)[:, None]
        within, within_shrinkage = _shrunk(sources.residuals @ span.basis, dof, features)
        among, between_shrinkage = _shrunk(deviations @ span.basis, len(sources) - 1, features)
        whiten, between = _components(sources, np.linalg.inv(np.linalg.cholesky(within)).T, among)
        return cls(
            span.mean, span.basis @ whiten, between, within_shrinkage, between_shrinkage, span
        )

    def normal(self) -> Population:
        """The sources' means are normal (Aitken and Lucy 2004)."""
        centre = self.mean @ self.whiten
        return Population(self.whiten[None], self.between[None], centre[None, None])

    def kernel(self, sources: Items) -> Population:
        """The sources' means have a kernel density, with a kernel on each source that was measured."""
        between = squared_bandwidth(sources) * self.between
        return Population(self.whiten[None], between[None], (sources.means @ self.whiten)[None])

    def notices(self) -> list[Notice]:
        found = []
        if self.span:
            text = (
                "With more features than rows, the model works in their span, and pools the rest."
            )
            found.append(note("in-span", text))
        if self.within_shrinkage:
            text = "The replicates are too few or too alike for so many features"
            found.append(note("within-shrunk", f"{text}, so W was shrunk towards its diagonal."))
        if self.between_shrinkage:
            text = "There are no more sources than features, so B was shrunk towards its diagonal."
            found.append(note("between-shrunk", text))
        if not (self.between.any() or (self.span and self.span.outside[1])):
            text = "The sources differ no more than their replicates do, so the LRs say nothing."
            found.append(warning("sources-alike", text))
        return found


def _components(
    sources: Items, whiten: FloatArray, among: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The basis and B in it, from a whitening of W and the mean square among the sources."""
    whiten, ratios = diagonalised(whiten, among)
    rows, sizes = len(sources.rows), sources.sizes
    usual_size = (rows - sizes @ sizes / rows) / (len(sources) - 1)
    return whiten, np.maximum(ratios - 1, 0) / usual_size


def _shrunk(deviations: FloatArray, dof: int, features: int) -> tuple[FloatArray, float]:
    """Their covariance, shrunk towards its mean variance over so many features; and the shrinkage."""
    covariance, shrinkage = deviations.T @ deviations / dof, prior_share(features, dof)
    target = np.trace(covariance) / features * np.eye(len(covariance))
    return covariance + shrinkage * (target - covariance), shrinkage


def squared_bandwidth(sources: Items) -> float:
    """The square of the kernel's bandwidth, by Silverman's rule as lir has it, and not as R's comparison."""
    features = sources.rows.shape[1]
    return float((4 / ((features + 2) * len(sources))) ** (2 / (features + 4)))
