"""`calibrate`: fit several calibrations, and compare them on trials that they did not see."""

from collections.abc import Mapping
from dataclasses import replace

from evidstat.core.arrays import LN10
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, note, warning
from evidstat.core.scales import SCALES, Scale, off_scale
from evidstat.evidence import Evidence
from evidstat.frozen.formula import formulas
from evidstat.frozen.model import FrozenModel
from evidstat.io.reader import read_trials
from evidstat.io.reading import Reading, as_names
from evidstat.io.trials import Trials
from evidstat.io.values.class_scores import unlogged_scale
from evidstat.io.vocabulary import scale_in_name
from evidstat.models.counts import Counts
from evidstat.models.inputs import LabelledScores
from evidstat.models.methods import Accepts, Method, methods_for
from evidstat.results.calibration import CalibrateResult, Fusion
from evidstat.validation.checks.trials import about_direction
from evidstat.validation.held_out.cross_fitting import ScoreFitter
from evidstat.workflows.options import CalibrateOptions
from evidstat.workflows.steps.across import check_across, with_across
from evidstat.workflows.steps.command import command
from evidstat.workflows.steps.measures import setting_of
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.pipeline import RawScores, validate, validation_measurer
from evidstat.workflows.steps.plan import Plan, chosen_methods, cross_validation, labelled_scores
from evidstat.workflows.steps.prevalence import doubts_about_prior, log_prior
from evidstat.workflows.steps.saving import save_validated
from evidstat.workflows.steps.score_scale import finite_scores, scale_of_scores
from evidstat.workflows.steps.separate_test import read_test, separate_test

_FOR_CATEGORIES = ("counts", "logistic")


@command(CalibrateOptions)
def calibrate(options: CalibrateOptions) -> CalibrateResult:
    """Turn labelled scores into evidence by several methods, and compare those on held-out trials.

    The keywords are the options of ``evidstat calibrate``; ``source=False`` is ``--no-source``.

    {parameters}

    Returns
    -------
    CalibrateResult

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> labels = np.resize(["target", "nontarget"], 400)
    >>> scores = np.random.default_rng(0).normal(np.resize([9.0, 5.0], 400), 2)
    >>> trials = pd.DataFrame({"score": scores, "label": labels, "speaker": np.arange(400) // 4})
    >>> calibrate(trials, methods="lda,logistic").recommended
    'lda'
    """
    reading = _reading(options)
    check_outputs(options, CalibrateResult)
    trials, judged = _read(options, reading)
    methods = _methods(options, trials)
    setting = setting_of(options, len(judged.classes))
    measurer = validation_measurer(options, judged, setting)
    rows, plan = _plan(trials, judged, reading.scale, options.folds, options.seed)
    for method in methods.values():
        method.check_trials(len(rows.classes), trials.class_scores)

    if reading.across:
        check_across(trials, judged, reading.limits)

    fitter = ScoreFitter(rows, {"random_state": options.seed})
    raw, raw_notices = _raw_evidence(judged, reading.scale, options.prevalence)
    plan = replace(plan, notices=plan.notices + raw_notices)
    result = validate(options, fitter, methods, plan, measurer, raw)
    if reading.across:
        result = with_across(result, trials, fitter, methods[result.method], plan.splits, options)
    result = replace(result, fusion=_fusion(fitter, methods, result.method))
    if "counts" in methods and isinstance(counts := fitter.fit(methods["counts"]), Counts):
        result = replace(result, counts=counts)
    if options.save is not None:
        result = save_validated(
            result,
            options,
            fitter,
            methods[result.method],
            fitted_to=None if judged is trials else trials,
        )
    return deliver(options, result)


def trials_to_calibrate(options: CalibrateOptions) -> Trials:
    """The trials as `calibrate` reads them, with all that it says before it fits anything."""
    trials, judged = _read(options, _reading(options))
    plan = _plan(trials, judged, options.reading().scale, options.folds, options.seed)[1]
    return trials.noting(*(judged.notices if judged is not trials else ()), *plan.notices)


def _reading(options: CalibrateOptions) -> Reading:
    has_counts = "counts" in _methods(options, None)
    return replace(
        options.reading(),
        conditions=as_names(options.condition),
        takes_frequencies=not (options.condition or options.across),
        keeps_levels=options.save is not None,
        takes="categories" if has_counts else "either",
        knows_examiners=has_counts or options.methods == CalibrateOptions.methods,
    )


def _methods(options: CalibrateOptions, trials: Trials | None) -> dict[str, Method]:
    """The methods of ``--methods``, whose default depends on the trials. Those are None until they are read.

    With ``--condition``, one of them must follow it.
    """
    known, wanted = methods_for(ordered=False), as_names(options.methods)
    if options.methods == CalibrateOptions.methods:
        if trials.roles.only_categories if trials else options.use == "counts":
            wanted = _FOR_CATEGORIES
        elif trials.class_scores if trials else options.use == "temperature":
            wanted = ("temperature", *wanted)
    followers = [name for name, method in known.items() if method.accepts is Accepts.COVARIATES]
    if options.condition and "counts" not in chosen_methods(wanted, None, known):
        wanted = (*wanted, *followers)
    chosen = chosen_methods(wanted, options.use, known)
    if not options.condition and (idle := [name for name in followers if name in chosen]):
        cause = f"The method {listed(idle)} needs side information."
        raise InputError(cause, "Name it with `--condition`.", option="condition")
    return chosen


def _read(options: CalibrateOptions, reading: Reading) -> tuple[Trials, Trials]:
    """The trials to fit to and the trials to judge on, which are the same unless there is a test."""
    if options.test is not None or options.test_systems:
        reading = replace(reading, with_test=True)
        trials = read_trials(options.data, replace(reading, by=(), equalise=()))
        return trials, read_test(options, trials, reading)
    if options.test_key is not None:
        raise InputError(
            "`--test-key` labels the trials of `--test`, which is missing.", option="test"
        )
    trials = read_trials(options.data, reading)
    return trials, trials


def _plan(
    trials: Trials, judged: Trials, stated: str | None, folds: int, seed: int
) -> tuple[LabelledScores, Plan]:
    """The rows to fit to, on their scale, and the splits."""
    settled = scale_of_scores(trials, stated)
    scores, moved = finite_scores(trials, trials, settled.scale)
    if judged is trials:
        plan = cross_validation(trials, scores, folds, seed, every_class=True)
    else:
        plan = separate_test(trials, judged, settled.scale)
    notices = [*settled.notices, *moved, *about_direction(trials, settled.scale), *plan.notices]
    rows = labelled_scores(trials, scores, settled.scale)
    if any(notice.code == "failures-rejected" for notice in trials.notices):
        text = "The scores of the rejected trials are fitted too, which weakens all the other LRs."
        notices.append(
            warning(
                "rejections-fitted", text, "For a model that weighs cases, pass `--failures drop`."
            )
        )
    return rows, Plan(plan.splits, settled.design + plan.design, notices)


def _raw_evidence(
    trials: Trials, stated: str | None, prevalence: object
) -> tuple[RawScores | None, list[Notice]]:
    """The scores as they came, if they are evidence already. Only these can hold a prior."""
    prior = log_prior(prevalence, trials)
    scale = stated or _evident_scale(trials)
    if scale is None or trials.roles.categories:
        text = "`--prevalence` changes no fitted method, since each takes out any prior by itself."
        unused = note("prevalence-unused", text, "`--scale` adds the values as they came.")
        return None, [unused] if prior.any() else []
    logs = Scale(scale, trials.class_scores).to_logs(trials.scores)
    if trials.class_scores:
        evidence = Evidence.from_log_likelihoods(logs - prior, trials.classes)
    elif len(trials.classes) == 2 and len(trials.roles.scores) == 1 and trials.target is not None:
        logs = logs[:, 0]
        evidence = Evidence.from_llr(logs - (prior[0] - prior[1]), trials.classes)
    else:
        text = (
            "There is no raw row: that needs one LR for a known target, or a column for each class."
        )
        return None, [note("no-raw-row", text)] if stated or prior.any() else []
    doubts = doubts_about_prior("raw", logs, trials) if scale == "prob" and not prior.any() else ()
    return RawScores(evidence, scale), list(doubts)


def _evident_scale(trials: Trials) -> str | None:
    """The scale that the scores' sums or their names show. Class scores that show none are natural logs."""
    if trials.seen_scale:
        return trials.seen_scale
    named, *others = {scale_in_name(name) for name in trials.roles.scores}
    if named or others:
        is_usable = not others and named in SCALES and not off_scale(trials.scores, named).any()
        return named if is_usable else None
    return "ln" if trials.class_scores and unlogged_scale(trials) != "prob" else None


def _fusion(fitter: ScoreFitter, methods: Mapping[str, Method], lead: str) -> Fusion | None:
    """For several scores and two classes, the weights of `lead` or else of another linear method."""
    rows, linear = fitter.rows, [name for name in (lead, "logistic", *methods) if name in methods]
    linear = [name for name in linear if methods[name].linear]
    if len(rows.classes) > 2 or rows.inputs.count - rows.inputs.scale.per_class < 2 or not linear:
        return None
    for line in formulas(FrozenModel(fitter.fit(methods[linear[0]]), target=rows.classes[0])):
        return Fusion(
            linear[0], line.intercept * LN10, {k: v * LN10 for k, v in line.slopes.items()}
        )
    return None
