"""`compare`: from replicate measurements to LRs, validated on sources that no step saw."""

from collections.abc import Collection
from dataclasses import replace
from itertools import product
from typing import Any, Literal

import numpy as np

from evidstat.casework.comparer import Comparer
from evidstat.casework.wording.about import AboutSource
from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice
from evidstat.io.reading import Data, FilePath, Names, Reading
from evidstat.io.trials import Trials
from evidstat.models.methods import TWO_LEVEL_CALIBRATION
from evidstat.models.two_level.calibrator import as_scores
from evidstat.models.two_level.estimator import BETWEEN
from evidstat.report.progress import ProgressBar
from evidstat.results.calibration import CalibrateResult, CompareResult
from evidstat.validation.held_out.cross_fitting import Fitter, in_trial_order
from evidstat.validation.held_out.pairs import CLASSES, LEAST_TO_CALIBRATE, ChainFitter
from evidstat.workflows.compare.study import ReadStudy, read_study
from evidstat.workflows.steps.command import Call, command
from evidstat.workflows.steps.held_out import HeldOut, Scored, gathered, scored
from evidstat.workflows.steps.methods import chosen_methods
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.pipeline import Judging
from evidstat.workflows.steps.saving import freeze
from evidstat.workflows.steps.splits import Plan, cross_validation


@command("parsing")
def compare(
    call: Call,
    data: Data,
    *,
    source: str | None = None,
    sample: str | None = None,
    feature: Names = None,
    transform: Literal["log10", "ilr"] | None = None,
    recovered: "Data | None" = None,
    background: "Data | None" = None,
    methods: Names = "normal,kernel,mixture",
    folds: int = 5,
    seed: int = 0,
    bootstrap: int = 1000,
    require: Names = None,
    save: FilePath | None = None,
    use: str | None = None,
    verbal_scale: str | None = None,
    about: AboutSource = None,
    out: FilePath | None = None,
    force: bool = False,
    progress: bool = False,
    **options: Any,
) -> CalibrateResult:
    """Turn replicate measurements into LRs by two-level models, calibrate those, and validate them.

    The keywords are the options of ``evidstat compare``.

    Parameters
    ----------
    data : path or data frame
        The measurements, a row for each replicate.
    source : str, optional
        The column of the item or person that was measured. One named so is found.
    sample : str, optional
        The column of the fragment or recording, whose rows are averaged first.
    feature : str or list, optional
        The measured columns; by default every numeric column that is no id.
    transform : {"log10", "ilr"}, optional
        Take logs of concentrations, or ilr coordinates of compositions. Zeros are non-detects.
    recovered : path or data frame, optional
        A second set of measurements of the same sources. Without it, the first half of each
        source's replicates is compared with the second.
    background : path or data frame, optional
        Other sources, to fit the two-level models to. Without it, they are fitted across folds.
    methods : str or list, default "normal,kernel,mixture"
        The models to compare; see `TwoLevel`.
    folds : int, default 5
        Groups of sources for cross-validation.
    seed : int, default 0
        The seed of everything random.
    bootstrap : int, default 1000
        Replicates for the intervals; 0 for none.
    require : str or list, optional
        Criteria such as ``"cllr<0.3"``. `passed` says whether all are met.
    save : path, optional
        Refit one model and its calibration on all sources and save them here, if the criteria are met.
    use : str, optional
        The model to check and save, in place of the recommended one.
    verbal_scale : str, optional
        The wording of LRs, as ``"1=no support;10=some support"``.
    about : path or dict, optional
        The laboratory's own words, as TOML; see ``evidstat example lab.toml``.
    out : path, optional
        The report folder. Without it, no report is written.
    force : bool, default False
        Replace files that exist already.
    progress : bool, default False
        Show progress bars, if stderr is a terminal.
    {reading}

    Returns
    -------
    CompareResult
        It has all that the result of `calibrate` has.
    """
    reading, bar = Reading.from_keywords(options), ProgressBar(progress)
    chosen = chosen_methods(methods, use, BETWEEN)
    check_outputs(call, CompareResult)
    read = read_study(call, reading)
    judging = Judging.of(call, read.trials, reading.limits)

    plan = _plan(read, folds, seed)
    fitters = {name: ChainFitter(read.study, name) for name in chosen}
    held_out, llrs = _held_out_evidence(fitters.values(), plan, bar)

    descriptions = {
        name: f"a calibrated two-level model {text}"
        for name, text in BETWEEN.items()
        if name in chosen
    }
    trials = _with_scores(read.trials, llrs)
    result = judging.result(trials, plan, held_out, descriptions, {}, CompareResult)
    if save is not None:
        chain = fitters[result.method].fit()
        comparer = Comparer.of(read.preparation, chain.two_level, read.study)
        result = freeze(
            result, Fitter(chain.calibration, {}), TWO_LEVEL_CALIBRATION, call, bar, comparer
        )
    return deliver(call, result)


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
    fitters: Collection[ChainFitter], plan: Plan, bar: ProgressBar
) -> tuple[HeldOut, dict[str, FloatArray]]:
    """Each model's calibrated evidence, and its LLRs before calibration."""
    outputs: dict[str, list[Scored]] = {fitter.between: [] for fitter in fitters}
    llrs: dict[str, list[FloatArray]] = {name: [] for name in outputs}
    notices: list[Notice] = []
    for fitter, split in bar(
        product(fitters, plan.splits), len(fitters) * len(plan.splits), "Fitting"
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
