"""`compare`: from replicate measurements to LRs, validated on sources that no step saw."""

from collections.abc import Collection
from dataclasses import replace
from itertools import product

import numpy as np

from evidstat.casework.comparer import Comparer
from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice
from evidstat.io.trials import Trials
from evidstat.metrics.operating import operating_points
from evidstat.models.methods import TWO_LEVEL_CALIBRATION
from evidstat.models.two_level.calibrator import as_scores
from evidstat.models.two_level.estimator import BETWEEN
from evidstat.report.progress import as_progress
from evidstat.results.calibration import CalibrateResult, CompareResult
from evidstat.validation.held_out.cross_fitting import Fitter, in_trial_order
from evidstat.validation.held_out.pairs import CLASSES, LEAST_TO_CALIBRATE, ChainFitter
from evidstat.validation.progress import Progress, tracked
from evidstat.validation.setting import Setting
from evidstat.workflows.compare.study import ReadStudy, read_study
from evidstat.workflows.options import CompareOptions
from evidstat.workflows.steps.command import command
from evidstat.workflows.steps.held_out import HeldOut, Scored, gathered, scored
from evidstat.workflows.steps.methods import chosen_methods
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.pipeline import Judging
from evidstat.workflows.steps.saving import freeze
from evidstat.workflows.steps.splits import Plan, cross_validation


@command(CompareOptions)
def compare(options: CompareOptions) -> CalibrateResult:
    """Turn replicate measurements into LRs by two-level models, calibrate those, and validate them.

    The keywords are the options of ``evidstat compare``.

    {parameters}

    Returns
    -------
    CompareResult
        It has all that the result of `calibrate` has.
    """
    reading, progress = options.reading(), as_progress(options.progress)
    chosen = chosen_methods(options.methods, options.use, BETWEEN)
    check_outputs(options, CompareResult)
    read = read_study(options, reading)
    judging = Judging.of(
        options, read.trials, Setting(operating_points(2), options.bootstrap, options.seed), []
    )

    plan = _plan(read, options.folds, options.seed)
    fitters = {name: ChainFitter(read.study, name) for name in chosen}
    held_out, llrs = _held_out_evidence(fitters.values(), plan, progress)

    descriptions = {
        name: f"a calibrated two-level model {text}"
        for name, text in BETWEEN.items()
        if name in chosen
    }
    trials = _with_scores(read.trials, llrs)
    result = judging.result(trials, plan, held_out, descriptions, {}, CompareResult)
    if options.save is not None:
        chain = fitters[result.method].fit()
        comparer = Comparer.of(read.preparation, chain.two_level, read.study)
        result = freeze(
            result,
            Fitter(chain.calibration, {}),
            TWO_LEVEL_CALIBRATION,
            options,
            progress,
            comparer,
        )
    return deliver(options, result)


def _plan(read: ReadStudy, folds: int, seed: int) -> Plan:
    plan = cross_validation(read.trials, read.trials.scores, folds, seed, every_class=True)
    if (
        min(len(np.unique(read.study.pairs.a[own.train])) for own in plan.splits)
        < LEAST_TO_CALIBRATE
    ):
        raise InputError(
            f"A fold would leave under {LEAST_TO_CALIBRATE} sources to calibrate on. Use more --folds."
        )
    return replace(plan, design=read.design + plan.design)


def _held_out_evidence(
    fitters: Collection[ChainFitter], plan: Plan, progress: Progress
) -> tuple[HeldOut, dict[str, FloatArray]]:
    """Each model's calibrated evidence, and its LLRs before calibration."""
    outputs: dict[str, list[Scored]] = {fitter.between: [] for fitter in fitters}
    llrs: dict[str, list[FloatArray]] = {name: [] for name in outputs}
    notices: list[Notice] = []
    for fitter, split in tracked(
        product(fitters, plan.splits), len(fitters) * len(plan.splits), "Fitting", progress
    ):
        chain = fitter.fit(split.train)
        calibration = Fitter(chain.calibration, {}).fit(TWO_LEVEL_CALIBRATION)
        own = fitter.llrs(chain, split.test)
        llrs[fitter.between].append(own)
        outputs[fitter.between].append(
            scored(None, calibration, replace(split, scores=as_scores(own)))[0]
        )
        notices += chain.two_level.notices_
    held_out = gathered(outputs, plan.splits, CLASSES, list(dict.fromkeys(notices)))
    return held_out, {name: in_trial_order(parts, plan.splits) for name, parts in llrs.items()}


def _with_scores(trials: Trials, llrs: dict[str, FloatArray]) -> Trials:
    roles = replace(trials.roles, scores=tuple(llrs))
    return replace(trials, scores=np.column_stack(list(llrs.values())), roles=roles)
