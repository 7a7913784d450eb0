"""`compare`: from replicate measurements to LRs, validated on sources that no step saw."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError
from evidstat.frozen.comparer import Comparer, MeasurementModel
from evidstat.io.reading import as_names
from evidstat.metrics.bounds import bagged_elub_log10
from evidstat.metrics.operating import operating_points
from evidstat.models.methods import TWO_LEVEL_CALIBRATION
from evidstat.models.two_level.methods import pair_methods
from evidstat.report.progress import as_progress
from evidstat.results.base import with_notices
from evidstat.results.calibration import CalibrateResult, CompareResult
from evidstat.validation.checks.figures import about_designs
from evidstat.validation.held_out.pairs import LEAST_TO_CALIBRATE, PairFitter
from evidstat.validation.held_out.study import CLASSES
from evidstat.validation.levels import about_kinds
from evidstat.validation.setting import Setting
from evidstat.workflows.compare.fragments import with_other_cases
from evidstat.workflows.compare.study import ReadStudy, read_study
from evidstat.workflows.options import CompareOptions
from evidstat.workflows.steps.command import command
from evidstat.workflows.steps.gate import stop_at_doubts
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.pipeline import validate, validation_measurer
from evidstat.workflows.steps.plan import Plan, chosen_methods, cross_validation
from evidstat.workflows.steps.saving import save_validated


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
    methods = chosen_methods(options.methods, options.use, pair_methods())
    check_outputs(options, CompareResult)
    read = read_study(options)
    trials, setting = read.trials, Setting(operating_points(2), options.bootstrap, options.seed)
    measurer = validation_measurer(options, trials, setting)
    plan = _plan(read, options.folds, options.seed)

    fitter = PairFitter(read.study)
    to_keep = cache(lambda name: fitter.fit_to_keep(methods[name]))

    def bounds_of(name: str) -> FloatArray | None:
        """A run that only explores takes the bounds of its one deal of the folds."""
        if not (options.save or measurer.criteria):
            return None
        fit, rows = to_keep(name)
        evidence = fit.calibration.fit(TWO_LEVEL_CALIBRATION).evidence_of_inputs(rows.scores)
        return bagged_elub_log10(
            evidence.llr(*CLASSES), rows.codes, measurer.setting.counted(rows.sources)
        )

    result = validate(options, fitter, methods, plan, measurer, None, CompareResult, bounds_of)
    result = with_notices(result, about_designs(measurer.criteria, result.methods[result.method]))
    kinds = list(about_kinds(result.methods[result.method], trials.unused))
    stop_at_doubts(options, kinds)
    result = with_notices(result, kinds)
    names = list(methods) if options.fragments else [result.method]
    result = with_other_cases(result, read.study, names, plan.splits, as_progress(options.progress))
    if options.save is not None:
        fit, _ = to_keep(result.method)
        comparer = Comparer.of(read.preparation, fit, read.study, as_names(options.within))
        freeze = partial(MeasurementModel.fitted, comparer=comparer)
        result = save_validated(result, options, fit.calibration, TWO_LEVEL_CALIBRATION, freeze)
    return deliver(options, result)


def _plan(read: ReadStudy, folds: int, seed: int) -> Plan:
    plan = cross_validation(read.trials, read.trials.scores, folds, seed, every_class=True)
    sources, rows = read.study.comparisons.a, read.trials.sorted_rows
    plan = replace(plan, splits=[replace(split, train=rows[split.train]) for split in plan.splits])
    if min(len(np.unique(sources[split.train])) for split in plan.splits) < LEAST_TO_CALIBRATE:
        cause = f"A fold would leave under {LEAST_TO_CALIBRATE} sources to calibrate on."
        raise InputError(cause, "Use more `--folds`.", option="folds")
    return replace(plan, design=read.design + plan.design)
