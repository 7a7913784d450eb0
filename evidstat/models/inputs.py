"""What an estimator is given: score columns, and the labelled rows that it is fitted to."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from evidstat.aitchison import gram_schmidt_basis, ilr_from_log
from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.core.scales import Scale
from evidstat.core.sources import Sources


@dataclass(frozen=True)
class Inputs:
    """How `count` score columns become a model's inputs. A plain array has no `columns`.

    The inputs are natural LLRs or, where there is a column for each class, ilr coordinates.
    """

    count: int
    columns: tuple[Any, ...] | None = None
    scale: Scale = field(default_factory=Scale)

    def __call__(self, scores: FloatArray) -> FloatArray:
        logs = self.scale.to_logs(scores)
        return ilr_from_log(logs) if self.scale.per_class else logs

    def by_column(self, x: FloatArray) -> FloatArray:
        """Inputs with one value for each score column. Class scores become their centred logs."""
        return x @ gram_schmidt_basis(self.count) if self.scale.per_class else x

    def from_columns(self, values: FloatArray) -> FloatArray:
        """The inverse of `by_column`."""
        return ilr_from_log(values) if self.scale.per_class else values

    @property
    def names(self) -> list[str]:
        """The names of the score columns, as text."""
        return [str(name) for name in self.columns or (f"x{k}" for k in range(self.count))]

    @property
    def terms(self) -> list[str]:
        """The names of the inputs."""
        if self.scale.per_class:
            return [f"ilr{k}" for k in range(1, self.count)]
        return [name if self.scale.name == "ln" else f"ln LR from {name}" for name in self.names]


@dataclass(frozen=True)
class LabelledScores:
    """Checked rows to fit on, light enough to send to another process."""

    scores: FloatArray
    codes: IntArray  # each row's position in `classes`
    classes: np.ndarray
    inputs: Inputs
    sources: Sources | None = None
    covariates: Covariates | None = None

    def __getitem__(self, rows: IntArray | slice) -> "LabelledScores":
        sources = self.sources[rows] if self.sources else None
        covariates = self.covariates and self.covariates[rows]
        scores, codes = self.scores[rows], self.codes[rows]
        return replace(self, scores=scores, codes=codes, sources=sources, covariates=covariates)


class TrainingRows(NamedTuple):
    """The inputs that a model was fitted to, with their class codes and sources."""

    x: FloatArray
    codes: IntArray
    sources: Sources | None
