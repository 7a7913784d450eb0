"""Each method's evidence for the trials that it was not fitted to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evidstat.casework.frozen import FrozenModel
from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.folds import make_folds
from evidstat.core.notices import Notice
from evidstat.evidence import Evidence
from evidstat.io.trials import Trials
from evidstat.models.base import EvidenceModel
from evidstat.models.inputs import LabelledScores
from evidstat.models.methods import Method
from evidstat.results.calibration import Curves
from evidstat.validation.assessment import Assessment
from evidstat.validation.held_out.cross_fitting import Fitter, Split, cross_fit, in_trial_order
from evidstat.validation.issued import as_issued
from evidstat.validation.progress import Progress
from evidstat.validation.setting import Setting
from evidstat.workflows.steps.splits import Plan

_GROUPS_OF_A_TEST = 5

Scored = tuple[FloatArray, FloatArray, BoolArray, FloatArray | None]


@dataclass(frozen=True)
class HeldOut:
    """By method: the evidence, that of the scores within the training range, and which were moved."""

    evidence: dict[str, Evidence]
    in_range: dict[str, tuple[Evidence, BoolArray]]
    fold: IntArray
    curves: Curves | None
    notices: list[Notice]


def held_out_evidence(
    fitter: Fitter, methods: Mapping[str, Method], plan: Plan, jobs: int | None, progress: Progress
) -> HeldOut:
    rows, splits = fitter.rows, plan.splits
    for method in methods.values():
        method.check_classes(len(rows.classes))
    grid = _grid(rows)
    outputs, notices = cross_fit(
        fitter, methods.values(), splits, partial(scored, grid), jobs, progress
    )
    held_out = gathered(outputs, splits, [*rows.classes], notices)
    if grid is None:
        return held_out
    llrs = {name: np.array([part[-1] for part in parts]) for name, parts in outputs.items()}
    llrs.pop("conditional", None)  # it has no one map
    return replace(held_out, curves=Curves(grid, llrs, rows.inputs.terms[0]))


def gathered(
    outputs: Mapping[str, Sequence[Scored]],
    splits: Sequence[Split],
    classes: Sequence[str],
    notices: list[Notice],
) -> HeldOut:
    """From what `scored` gave for each method and split."""
    evidence, in_range = {}, {}
    for name, parts in outputs.items():
        *arrays, _ = zip(*parts, strict=True)
        free, held, moved = (in_trial_order(own, splits) for own in arrays)
        evidence[name] = Evidence.from_log_likelihoods(free, classes)
        in_range[name] = Evidence.from_log_likelihoods(held, classes), moved
    fold = in_trial_order([np.full(len(s.test), k) for k, s in enumerate(splits, start=1)], splits)
    return HeldOut(evidence, in_range, fold, None, notices)


def with_issued(
    assessments: Mapping[str, Assessment], held_out: HeldOut, trials: Trials, setting: Setting
) -> dict[str, Assessment]:
    """The assessments, with each method's figures as `apply` would run it."""
    group = held_out.fold.copy()
    if group.max() == 1:  # separate test trials are dealt into groups for this alone
        rng = np.random.default_rng(setting.seed)
        for k, fold in enumerate(make_folds(trials.codes, trials.sources, _GROUPS_OF_A_TEST, rng)):
            group[fold.test] = k
    found = dict(assessments)
    for name, (evidence, moved) in held_out.in_range.items():
        issued = as_issued(found[name].sample, evidence, moved, group, trials.sources, setting)
        found[name] = replace(found[name], issued=issued)
    return found


def _grid(rows: LabelledScores) -> FloatArray | None:
    """Where to draw the map from one score to the LR."""
    if len(rows.classes) != 2 or rows.inputs.count != 1:
        return None
    x = rows.inputs(rows.scores)[:, 0]
    ends = np.array([np.quantile(x[rows.codes == code], [0.001, 0.999]) for code in (0, 1)])
    return np.union1d(
        np.linspace(ends.min(), ends.max(), 150), np.quantile(x, np.linspace(0.01, 0.99, 99))
    )


def scored(
    grid: FloatArray | None, model: EvidenceModel, split: Split
) -> tuple[Scored, list[Notice]]:
    """The log-likelihoods as they are and within the range, which were moved, and the grid's LLRs."""
    curve = None if grid is None else model.evidence_of_inputs(grid[:, None]).llr(*model.classes_)
    x, covariates = model.inputs_(split.scores), split.covariates
    free = model.evidence_of_inputs(x, covariates).log_likelihoods
    within, moved = FrozenModel(model).within_range(x)
    held = free.copy()
    if moved.any():
        held[moved] = model.evidence_of_inputs(
            within[moved], covariates and covariates[moved]
        ).log_likelihoods
    return (free, held, moved, curve), []
