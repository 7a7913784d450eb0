"""`calibrate`: fit several calibrations, and compare them on trials that they did not see."""

from dataclasses import replace

from evidstat.core.errors import InputError
from evidstat.core.notices import Notice, note
from evidstat.core.scales import Scale
from evidstat.evidence import Evidence
from evidstat.io.reader import read_trials
from evidstat.io.reading import Names, Reading, as_names
from evidstat.io.trials import Trials
from evidstat.models.inputs import LabelledScores
from evidstat.models.methods import Method, methods_for
from evidstat.report.progress import as_progress
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.held_out.cross_fitting import Fitter
from evidstat.workflows.options import CalibrateOptions
from evidstat.workflows.steps.command import command
from evidstat.workflows.steps.held_out import held_out_evidence
from evidstat.workflows.steps.measures import preset_notices, setting_of
from evidstat.workflows.steps.methods import chosen_methods, fusion_weights, labelled_scores
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.pipeline import Judging
from evidstat.workflows.steps.saving import freeze
from evidstat.workflows.steps.score_scale import directions, finite_scores, scale_of_scores
from evidstat.workflows.steps.separate_test import read_test, separate_test
from evidstat.workflows.steps.splits import Plan, cross_validation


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
    reading = replace(options.reading(), conditions=as_names(options.condition))
    progress = as_progress(options.progress)
    chosen = _methods(options.methods, options.use, bool(reading.conditions))
    check_outputs(options, CalibrateResult)
    trials, judged = _read(options, reading)
    judging = Judging.of(
        options, judged, setting_of(options, len(judged.classes)), preset_notices(options)
    )

    rows, plan = _plan(trials, judged, reading.scale, options.folds, options.seed)
    fitter = Fitter(rows, {"random_state": options.seed})
    held_out = held_out_evidence(fitter, chosen, plan, options.jobs, progress)
    raw, raw_notices = _raw_evidence(judged, reading.scale)
    held_out = replace(held_out, notices=held_out.notices + raw_notices)

    by_simplicity = sorted(chosen.values(), key=lambda method: method.rank)
    descriptions = {method.name: method.description for method in by_simplicity}
    result = judging.result(judged, plan, held_out, descriptions, raw)
    result = replace(result, fusion=fusion_weights(fitter, chosen, result.method))
    if options.save is not None:
        result = freeze(result, fitter, chosen[result.method], options, progress)
    return deliver(options, result)


def _methods(names: Names, use: str | None, has_conditions: bool) -> dict[str, Method]:
    wanted = [*as_names(names), *["conditional"] * has_conditions]
    chosen = chosen_methods(wanted, use, methods_for(ordered=False))
    if "conditional" in chosen and not has_conditions:
        raise InputError(
            "The method 'conditional' needs side information. Name it with --condition."
        )
    return chosen


def _read(options: CalibrateOptions, reading: Reading) -> tuple[Trials, Trials]:
    """The trials to fit to and the trials to judge on, which are the same unless there is a test."""
    if options.test is not None or options.test_systems:
        reading = replace(reading, with_test=True)
        trials = read_trials(options.data, replace(reading, by=(), equalise=()))
        return trials, read_test(options, trials, reading)
    if options.test_key is not None:
        raise InputError("--test-key labels the trials of --test, which is missing.")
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
    notices = [*settled.notices, *moved, *directions(trials, settled.scale), *plan.notices]
    rows = replace(labelled_scores(trials, settled.scale), scores=scores)
    return rows, Plan(plan.splits, settled.design + plan.design, notices)


def _raw_evidence(trials: Trials, scale: str | None) -> tuple[dict[str, Evidence], list[Notice]]:
    """The values as they came, if they were said to be evidence already."""
    if scale is None:
        return {}, []
    logs = Scale(scale, trials.class_scores).to_logs(trials.scores)
    if trials.class_scores:
        return {"raw": Evidence.from_log_likelihoods(logs, trials.classes)}, []
    if len(trials.classes) == 2 and len(trials.roles.scores) == 1 and trials.target is not None:
        return {"raw": Evidence.from_llr(logs[:, 0], trials.classes)}, []
    text = "There is no raw row: that needs one LR for a known target, or a column for each class."
    return {}, [note("no-raw-row", text)]
