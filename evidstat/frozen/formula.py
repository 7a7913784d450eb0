"""A frozen model's map from scores to LRs, in a form that an auditor can check by hand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.core.arrays import LN10, FloatArray
from evidstat.frozen.issuing import issue
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.sides import Sides
from evidstat.models.methods import method_of

_CURVE_POINTS = 9
_GRID_POINTS = 2001
_MOST_MEANS = 12


@dataclass(frozen=True)
class Formula:
    """``log10 LR = intercept + Σ slope · term``, before any bounds."""

    numerator: object
    denominator: object
    intercept: float
    slopes: dict[str, float]


@dataclass(frozen=True)
class Curve:
    """The log10 LR of one pair of classes at some inputs, unbounded and as issued."""

    numerator: object
    denominator: object
    inputs: list[list[float]]
    unbounded: list[float]
    issued: list[float] | None


def pairs_of(frozen: FrozenModel) -> list[tuple[Any, Any]]:
    """The target, or else the first class, against each of the others."""
    if frozen.two_classes:
        first, second = frozen.sides().classes
        return [(first, second)]
    target = frozen.target_class()
    first = frozen.classes[0] if target is None else target
    return [(first, other) for other in frozen.classes if other != first]


def formulas(frozen: FrozenModel, pairs: Sequence[tuple[Any, Any]] = ()) -> list[Formula]:
    """The formulas of a linear method. They are read off its evidence, and so cannot disagree with it."""
    model, method = frozen.estimator, method_of(frozen.estimator)
    if not (method and method.linear) or model.standardizer_.length is not None:
        return []
    centre, widths = model.means_.mean(axis=0), np.ptp(model.range_, axis=0)
    steps = np.where(widths > 0, widths, 1.0)
    evidence = model.evidence_of_inputs(np.vstack([centre, centre + np.diag(steps)]))
    lines = []
    for pair in pairs or pairs_of(frozen):
        middle, *moved = evidence.llr(*pair) / LN10
        slopes = (np.array(moved) - middle) / steps
        named = dict(zip(model.inputs_.terms, slopes.tolist(), strict=True))
        lines.append(Formula(*pair, float(middle - slopes @ centre), named))
    return lines


def curves(frozen: FrozenModel) -> list[Curve]:
    """For one input, over its training range; for one category, at each level; else at the class means."""
    model = frozen.estimator
    one_input = model.range_.shape[1] == 1
    x = _useful_inputs(frozen) if one_input else model.means_[:_MOST_MEANS]
    if is_one_category(frozen):
        x = np.eye(model.range_.shape[1])
    evidence, by_pair = model.evidence_of_inputs(x), []
    for first, second in pairs_of(frozen):
        sides, issued = Sides({first: 1.0}, {second: 1.0}), None
        if frozen.bounds_log10 is not None:
            issued = (frozen.llr(evidence, sides, unbounded=False) / LN10).tolist()
        by_pair.append(
            Curve(first, second, x.tolist(), (sides.llr(evidence) / LN10).tolist(), issued)
        )
    return by_pair


def is_one_category(frozen: FrozenModel) -> bool:
    return len(frozen.estimator.inputs_.levels) == 1


def _useful_inputs(frozen: FrozenModel) -> FloatArray:
    """The ends of one input's range, and even steps over the part where no LR is at a bound."""
    low, high = frozen.estimator.range_
    free = grid = np.linspace(low, high, _GRID_POINTS)
    if frozen.bounds_log10 is not None:
        beyond = issue(frozen.estimator.evidence_of_inputs(grid), frozen.bounds_log10).beyond_bounds
        free = grid if beyond.all() else grid[~beyond]
    return np.unique([low, *np.linspace(free[0], free[-1], _CURVE_POINTS), high], axis=0)
