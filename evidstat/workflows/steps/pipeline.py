"""The held-out pipeline of `calibrate` and `compare`: fit in each fold, measure, and choose a method."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evidstat.case.wording.propositions import check_propositions
from evidstat.core.arrays import BoolArray, FloatArray, IntArray, class_counts
from evidstat.core.errors import InputError
from evidstat.core.folds import make_folds
from evidstat.core.forks import may_fork, shared_with_a_fork
from evidstat.core.notices import Notice
from evidstat.core.scales import SCALES
from evidstat.evidence import Evidence
from evidstat.frozen.issuing import evidence_in_range, issued_in_validation
from evidstat.io.trials import Trials
from evidstat.models.cda.estimator import CDA
from evidstat.models.two_level.calibrated import CalibratedTwoLevel
from evidstat.report.files.contents import load_drawing_code
from evidstat.report.progress import as_progress
from evidstat.results.calibration import CalibrateResult, Curves, Residual
from evidstat.validation.assessment import A_DCFS, Assessment
from evidstat.validation.checks.figures import about_criteria
from evidstat.validation.checks.trials import about_sample
from evidstat.validation.held_out.cross_fitting import (
    Entry,
    Fitter,
    FoldFit,
    Split,
    cross_fit,
    in_trial_order,
)
from evidstat.validation.paired_tests import rank_systems
from evidstat.validation.progress import tracked
from evidstat.validation.recommendation import RAW, about_method, choose_method
from evidstat.validation.setting import Setting
from evidstat.workflows.options import ValidationOptions
from evidstat.workflows.steps.command import record
from evidstat.workflows.steps.gate import stop_at_doubts
from evidstat.workflows.steps.measures import Measurer
from evidstat.workflows.steps.plan import Plan
from evidstat.workflows.steps.pooling import Pooling
from evidstat.workflows.steps.questions import about_answers, forecasts, with_answers

_GROUPS_OF_A_TEST = 5


@dataclass(frozen=True)
class RawScores:
    """The evidence that scores are before any fit, if they are read on this scale."""

    evidence: Evidence
    scale: str


@dataclass(frozen=True)
class _FoldScores:
    """What is kept of one fit: log-likelihoods with no limits and within the training range, and more."""

    free: FloatArray
    in_range: FloatArray
    moved: BoolArray
    curve: FloatArray | None
    raw_llrs: FloatArray | None
    pair_model: CalibratedTwoLevel | None
    kept: str | None  # by CDA
    residual: FloatArray | None  # CDA's, in its first two coordinates


def validation_measurer(options: ValidationOptions, trials: Trials, setting: Setting) -> Measurer:
    """Check the options against the trials, before any long fit."""
    check_propositions(options.words, trials.classes, trials.target)
    if options.bounds == "sources" and trials.sources is None:
        cause = "`--bounds sources` needs the sources of the trials, and they are unknown."
        raise InputError(cause, "Name their columns with `--source`.", option="source")
    setting = replace(setting, bounds_count_trials=options.bounds == "trials")
    return Measurer.of(options, Pooling(trials, trials), setting, has_model=True)


def validate(
    options: ValidationOptions,
    fitter: Fitter[Entry],
    methods: Mapping[str, Entry],
    plan: Plan,
    measurer: Measurer,
    raw: RawScores | None,
    kind: type[CalibrateResult] = CalibrateResult,
    bounds_of: Callable[[str], FloatArray | None] = lambda name: None,
) -> CalibrateResult:
    """Compare the methods on the measurer's trials. Any `raw` evidence is measured, and never chosen.

    `bounds_of` gives the bounds of a method's saved model, where the held-out trials do not set them.
    """
    trials, splits, progress = measurer.trials, plan.splits, as_progress(options.progress)
    stop_at_doubts(options, [*trials.notices, *plan.notices])
    grid, score_name = fitter.grid() or (None, "")
    outputs, fit_notices = cross_fit(
        fitter, methods.values(), splits, partial(_score, grid), options.jobs, progress
    )
    fold = in_trial_order([np.full(len(s.test), k) for k, s in enumerate(splits, start=1)], splits)

    bounds = {name: bounds_of(name) for name in outputs}
    group = _groups(fold, trials, options.seed)

    def joined(logs: list[FloatArray]) -> Evidence:
        return Evidence.from_log_likelihoods(in_trial_order(logs, splits), trials.classes)

    def assessed(name: str) -> Assessment:
        if raw and name == RAW:
            return measurer.assess(raw.evidence)
        parts = outputs[name]
        free = measurer.assess(joined([part.free for part in parts]))
        moved = in_trial_order([part.moved for part in parts], splits)
        in_range = joined([part.in_range for part in parts]), moved
        issued = issued_in_validation(
            free.sample, in_range, group, trials.sources, measurer.setting, bounds[name]
        )
        return replace(free, issued=issued)

    names = [RAW, *outputs] if raw else list(outputs)
    forks = may_fork(options.jobs, len(trials.codes) * len(trials.classes) ** 2)
    meanwhile = load_drawing_code if options.out is not None else lambda: None
    with closing(
        shared_with_a_fork(lambda name: [assessed(name)], names, forks, meanwhile)
    ) as each:
        assessments = dict(
            zip(names, tracked(each, len(names), "Measuring", progress), strict=True)
        )
    curves: dict[str, FloatArray] = {}
    raw_llrs: dict[str, FloatArray] = {}
    for name, parts in outputs.items():
        if parts[0].curve is not None:
            curves[name] = np.array([part.curve for part in parts])
        if llrs := [part.raw_llrs for part in parts if part.raw_llrs is not None]:
            raw_llrs[name] = in_trial_order(llrs, splits)
    if raw_llrs:
        roles = replace(trials.roles, scores=tuple(raw_llrs))
        trials = replace(trials, scores=np.column_stack(list(raw_llrs.values())), roles=roles)

    ranks = {name: method.rank for name, method in methods.items()}
    choice = choose_method(assessments, ranks, measurer.criteria, trials)
    used = options.use or choice.recommended
    assessments = with_answers(assessments, used, trials, options, options.words)
    forecast, wanting = forecasts(used, assessments[used], measurer.criteria, options)
    design = [*plan.design[:-1], *measurer.design, f"{plan.design[-1]}; {measurer.resampling}"]
    notices = [*plan.notices, *measurer.notices, *about_sample(trials), *fit_notices]
    notices += [*choice.notices, *about_method(used, assessments, choice)]
    notices += about_criteria(measurer.criteria, used, assessments[used])
    notices += [*about_answers(used, assessments[used]), *wanting]
    descriptions = {name: method.description for name, method in methods.items()}
    if raw:
        descriptions[RAW] = f"the scores as they came, read as {SCALES[raw.scale]}"
    return kind(
        forecasts=forecast,
        run=record(options, trials, design, notices),
        trials=trials,
        methods=assessments,
        descriptions=descriptions,
        best=choice.best,
        differences=choice.differences,
        recommended=choice.recommended,
        reason=choice.reason,
        method=used,
        fold=fold,
        curves=None if grid is None else Curves(grid, curves, score_name),
        passing=choice.passing,
        decimals=choice.decimals,
        kept=[part.kept for part in outputs.get("cda", ()) if part.kept],
        residual=_residual(outputs.get("cda", ()), splits, trials),
        rankings=rank_systems(assessments, A_DCFS),
        verdicts=choice.verdicts[used],
        pair_models={
            name: [p.pair_model for p in parts if p.pair_model] for name, parts in outputs.items()
        },
    )


def _score(grid: FloatArray | None, fit: FoldFit) -> tuple[_FoldScores, list[Notice]]:
    model, x, curve = fit.estimator, fit.estimator.inputs_(fit.scores), None
    if grid is not None and not model.conditions_:  # with covariates, there is no one map to draw
        curve = model.evidence_of_inputs(grid[:, None]).llr(*model.classes_)
    free = model.evidence_of_inputs(x, fit.covariates).log_likelihoods
    in_range, moved = evidence_in_range(model, x, fit.covariates)
    kept = residual = None
    if isinstance(model, CDA):
        kept = model.selected_
        if model.standardizer_.width >= len(model.classes_):
            residual = model.residual_of_inputs(x)[:, :2]
    logs = in_range.log_likelihoods
    return _FoldScores(free, logs, moved, curve, fit.raw_llrs, fit.pair_model, kept, residual), []


def _residual(
    parts: Sequence[_FoldScores], splits: Sequence[Split], trials: Trials
) -> Residual | None:
    """That of the fold with most trials of its rarest class. Each fit has axes of its own."""
    folds = [
        Residual(part.residual, trials.codes[split.test])
        for part, split in zip(parts, splits, strict=False)
        if part.residual is not None
    ]
    return max(
        folds, key=lambda fold: class_counts(fold.codes, len(trials.classes)).min(), default=None
    )


def _groups(fold: IntArray, trials: Trials, seed: int) -> IntArray:
    """The groups that set each other's bounds: the folds, or else some parts of the test trials."""
    if fold.max() > 1:
        return fold
    group, rng, rows = fold.copy(), np.random.default_rng(seed), trials.sorted_rows
    sources = trials.sources and trials.sources[rows]
    for k, part in enumerate(make_folds(trials.codes[rows], sources, _GROUPS_OF_A_TEST, rng)):
        group[rows[part.test]] = k
    return group
