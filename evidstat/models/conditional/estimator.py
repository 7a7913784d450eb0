"""The method "conditional"."""

from typing import ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.conditions import Condition, Covariates
from evidstat.core.errors import InputError, counted, listed
from evidstat.core.folds import inner_folds
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources
from evidstat.models.conditional import design
from evidstat.models.conditional.balance import balanced_within_conditions, cell_of, complete_cells
from evidstat.models.inputs import LabelledScores
from evidstat.models.linear import Logistic

_KNOTS = 4
_DEVIATIONS = (0.1, 0.3, 1.0, 3.0, 10.0)  # of a condition's weights from the common ones
_WEAK_PRECISION = 0.1
_INNER_FOLDS = 3
_MOST_WEIGHTS = 25_000


class Conditional(Logistic):
    """``ln LR = a(q)·score + b(q)`` for side information q, shrunk towards the pooled logistic fit.

    Each cell, a combination of categories, has its own a and b. A number adds a line that bends at a
    few of its quantiles. How far to shrink is chosen on inner folds. The classes are balanced within
    every condition, so that its share of targets is never learnt as evidence. A trial whose cell was
    not seen with every class, or whose condition is blank, gets the pooled fit.
    """

    title = "Conditional logistic regression"
    saved_shapes: ClassVar = Logistic.saved_shapes | {
        "cells_": "cm",
        "knots_": "nk",
        "spans_": "nt",
        "by_cell_": "cNe",
        "by_knot_": "hNe",
    }

    def fit_rows(
        self, rows: LabelledScores, trained: object = None, may_be_wide: bool = True
    ) -> Self:
        if rows.covariates is None:
            raise InputError(
                "A conditional calibration needs side information. Use calibrate(condition=...)."
            )
        self.conditions_, self._covariates = rows.covariates.conditions, rows.covariates
        return super().fit_rows(rows, trained, may_be_wide)

    def to_inputs(self, X: ArrayLike) -> NoReturn:
        names = listed(condition.name for condition in self.conditions_)
        raise InputError(f"This model also needs {names}. Give it a data frame through apply.")

    def restore_conditions(self, conditions: tuple[Condition, ...]) -> None:
        numbers = sum(condition.levels is None for condition in conditions)
        categories, terms = len(conditions) - numbers, len(self.standardizer_.kept) + 1
        sizes = self.cells_.shape[1], self.spans_.shape, len(self.by_knot_), self.by_cell_.shape[2]
        if not conditions or sizes != (categories, (numbers, 2), self.knots_.size, terms):
            raise InputError("the conditions cannot be right")
        self.conditions_ = conditions

    def falls_back(self, covariates: Covariates) -> BoolArray:
        return cell_of(self.cells_, covariates) < 0

    def is_beyond(self, covariates: Covariates) -> BoolArray:
        low, high = self.spans_.T
        return np.asarray(((covariates.numbers < low) | (covariates.numbers > high)).any(axis=1))

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        notices, count = super()._fit(z, codes, sources), len(self.classes_)
        self.cells_ = complete_cells(self._covariates, codes, count)
        if not len(self.cells_):
            raise InputError(
                f"No value of {listed(c.name for c in self.conditions_)} has trials of every "
                "class, so it gives the label away.",
                "A `--condition` must be known for a new trial.",
                option="condition",
            )
        cell = cell_of(self.cells_, self._covariates)
        rows = np.flatnonzero(cell >= 0)
        if len(rows) < len(cell):
            text = "Trials in a condition that is blank, or that lacks a class, get the pooled fit."
            notices.append(note("condition-unused", text))
        balance = balanced_within_conditions(self._covariates, codes, count)[rows]
        cell, z, codes, numbers = cell[rows], z[rows], codes[rows], self._covariates.numbers[rows]
        self.knots_ = design.knots_of(numbers, _KNOTS)
        self.spans_ = np.column_stack([numbers.min(axis=0), numbers.max(axis=0)])

        of_cells = design.terms_of_cells(self.cells_)
        terms = sparse.hstack([of_cells[cell], design.hats(numbers, self.knots_)], format="csr")
        if (size := terms.shape[1] * (z.shape[1] + 1) * (count - 1)) > _MOST_WEIGHTS:
            raise InputError(
                f"With {counted(len(self.cells_), 'condition')}, the calibration would have {size:,} "
                f"weights, and {_MOST_WEIGHTS:,} is the most.",
                "Give `--condition` fewer or coarser columns.",
                option="condition",
            )
        centre = np.zeros((count - 1, z.shape[1] + 1, terms.shape[1]))
        centre[:, :, 0] = self._weights()
        groups = sources[rows] if sources else None
        found = _shrunk_fit(design.products(terms, z), codes, balance, centre, groups)

        by_term = np.concatenate([found, np.zeros_like(found[:1])]).transpose(2, 0, 1)
        flat = of_cells @ by_term[: of_cells.shape[1]].reshape(of_cells.shape[1], -1)
        self.by_cell_ = flat.reshape(len(self.cells_), *by_term.shape[1:])
        self.by_knot_ = by_term[of_cells.shape[1] :]
        return notices

    def _log_likelihoods_given(self, z: FloatArray, covariates: Covariates | None) -> FloatArray:
        logs = self._log_likelihoods(z)
        if covariates is not None:
            cell = cell_of(self.cells_, covariates)
            rows = np.flatnonzero(cell >= 0)
            by_number = np.tensordot(
                design.hats(covariates.numbers[rows], self.knots_), self.by_knot_, 1
            )
            weights = self.by_cell_[cell[rows]] + by_number
            logs[rows] = np.einsum("rcd,rd->rc", weights[:, :, :-1], z[rows]) + weights[:, :, -1]
        return logs


def _shrunk_fit(
    x: sparse.csr_array,
    codes: IntArray,
    weights: FloatArray,
    centre: FloatArray,
    sources: Sources | None,
) -> FloatArray:
    """The weights, in the shape of `centre`, under the prior that does best on inner folds."""
    shape, centre = centre.shape, centre.reshape(len(centre), -1)
    is_common = np.arange(centre.shape[1]) % shape[2] == 0
    priors = [np.where(is_common, _WEAK_PRECISION, deviation**-2) for deviation in _DEVIATIONS]
    folds = inner_folds(codes, sources, _INNER_FOLDS, np.random.default_rng(0))
    losses = np.zeros(len(priors))
    for train, test in folds if len(folds) > 1 else ():
        fit, found = design.fitter(x[train], codes[train], weights[train], centre), centre
        for index, prior in enumerate(priors):
            found = fit(prior, found)
            log_p = design.log_probabilities(x[test], found)
            losses[index] -= weights[test] @ log_p[np.arange(len(test)), codes[test]]
    fit = design.fitter(x, codes, weights, centre)
    return fit(priors[int(losses.argmin())], centre).reshape(shape)
