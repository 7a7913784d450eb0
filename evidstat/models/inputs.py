"""What an estimator is given: score columns, and the labelled rows that it is fitted to."""

from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from evidstat.aitchison import gram_schmidt_basis, ilr_from_log
from evidstat.core.arrays import FloatArray, IntArray, as_finite
from evidstat.core.conditions import Covariates, Levels, plain_level
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.scales import Scale
from evidstat.core.sources import Sources
from evidstat.core.weighting import in_proportion

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Inputs:
    """How `count` score columns become a model's inputs. A plain array has no `columns`.

    The inputs are natural LLRs or, where there is a column for each class, ilr coordinates. A score that has
    `levels` is a place among those, and becomes an input for each of them: 1 for its own, and else 0.
    """

    count: int
    columns: tuple[Any, ...] | None = None
    scale: Scale = field(default_factory=Scale)
    levels: Levels = ()

    def __call__(self, scores: FloatArray) -> FloatArray:
        if self.levels:
            columns = zip(scores.T[:, :, None], self.levels, strict=True)
            return np.hstack(
                [x == np.arange(len(of)) if of else x for x, of in columns], dtype=float
            )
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
        if self.levels:
            columns = zip(self.names, self.levels, strict=True)
            return [
                f"{name}={level}" if of else name for name, of in columns for level in of or [""]
            ]
        return [name if self.scale.name == "ln" else f"ln LR from {name}" for name in self.names]

    @property
    def blocks(self) -> list[slice]:
        """For categories and any numbers beside them, the inputs of each score column."""
        return [
            slice(*ends)
            for ends in pairwise(
                accumulate((len(of) if of else 1 for of in self.levels), initial=0)
            )
        ]

    @property
    def numbers(self) -> list[int] | slice:
        """The inputs that are not of categories."""
        found = (block.start for block, of in zip(self.blocks, self.levels, strict=True) if not of)
        return list(found) if self.levels else slice(None)

    def coded(self, frame: "pd.DataFrame") -> FloatArray:
        """A user's columns, in order, as scores."""
        columns = []
        for name, (_, cells), levels in zip(self.names, frame.items(), self.levels, strict=True):
            if levels:
                place = {plain_level(level): code for code, level in enumerate(levels)}
                texts = cells
                cells = cells.map(lambda cell, place=place: place.get(plain_level(str(cell))))
                if cells.isna().any():
                    unseen = listed(texts[cells.isna()].unique(), 4)
                    raise InputError(
                        f"In {quoted(name)}, the model has no category {unseen}. It has {listed(levels)}."
                    )
            columns.append(as_finite(cells, "Scores"))
        return np.column_stack(columns)


@dataclass(frozen=True)
class LabelledScores:
    """Checked rows to fit on, light enough to send to another process."""

    scores: FloatArray
    codes: IntArray  # each row's position in `classes`
    classes: np.ndarray
    inputs: Inputs
    sources: Sources | None = None
    covariates: Covariates | None = None
    frequencies: IntArray | None = (
        None  # the trials that each row stands for, if some stand for several
    )

    def __getitem__(self, rows: IntArray | slice) -> "LabelledScores":
        sources = self.sources[rows] if self.sources else None
        covariates = self.covariates and self.covariates[rows]
        scores, codes = self.scores[rows], self.codes[rows]
        frequencies = None if self.frequencies is None else self.frequencies[rows]
        return LabelledScores(
            scores, codes, self.classes, self.inputs, sources, covariates, frequencies
        )

    def unweighted(self) -> "LabelledScores":
        """As many rows, each for one trial, taken in proportion to any frequencies."""
        if self.frequencies is None:
            return self
        by_class = [np.flatnonzero(self.codes == code) for code in np.unique(self.codes)]
        taken = [rows[in_proportion(self.frequencies[rows], len(rows))] for rows in by_class]
        return replace(self[np.sort(np.concatenate(taken))], frequencies=None)


class TrainingRows(NamedTuple):
    """The inputs that a model was fitted to, with their class codes and sources."""

    x: FloatArray
    codes: IntArray
    sources: Sources | None
