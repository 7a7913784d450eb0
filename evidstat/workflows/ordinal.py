"""`ordinal`: compare models of ordered classes, and their conformal sets, on held-out rows."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, note
from evidstat.core.scales import Scale
from evidstat.frozen.model import FrozenModel
from evidstat.io.labels import are_numbers, merged_spellings
from evidstat.io.reader import read_trials
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import is_whole
from evidstat.models.methods import methods_for
from evidstat.models.ordinal.conformal import check_alpha
from evidstat.report.progress import as_progress
from evidstat.results.ordinal import OrdinalResult
from evidstat.validation.held_out.cross_fitting import (
    FoldFit,
    ScoreFitter,
    cross_fit,
    in_trial_order,
)
from evidstat.validation.ordinal import OrdinalAssessment
from evidstat.workflows.options import OrdinalOptions
from evidstat.workflows.steps.command import command, record
from evidstat.workflows.steps.gate import stop_at_doubts
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.plan import chosen_methods, cross_validation, labelled_scores
from evidstat.workflows.steps.saving import save_model, saved_reading


@command(OrdinalOptions)
def ordinal(options: OrdinalOptions) -> OrdinalResult:
    """Compare COPOC with its peers on ordered classes, by cross-validation.

    The keywords are the options of ``evidstat ordinal``; ``source=False`` is ``--no-source``.

    {parameters}

    Returns
    -------
    OrdinalResult
    """
    reading = replace(options.reading(), grades=True, takes="either", levels=_levels(options.order))
    check_alpha(options.alpha)
    chosen = chosen_methods(options.methods, options.use, methods_for(ordered=True))
    check_outputs(options, OrdinalResult)

    trials = _in_order(read_trials(options.data, reading), options.order)
    if (infinite := np.isinf(trials.scores)).any():
        raise trials.error_at(infinite, " is not finite.", "Fix it.")
    stop_at_doubts(options, trials.notices)
    plan = cross_validation(trials, trials.scores, options.folds, options.seed, every_class=False)

    settings = {"conformal": options.conformal, "per_class": options.per_class}
    fitter = ScoreFitter(
        labelled_scores(trials, trials.scores, Scale()), settings | {"random_state": options.seed}
    )
    score, progress = partial(_score, options.alpha), as_progress(options.progress)
    outputs, notices = cross_fit(
        fitter, chosen.values(), plan.splits, score, options.jobs, progress
    )
    assessments = {}
    for name, parts in outputs.items():
        log_p, sets = (in_trial_order(arrays, plan.splits) for arrays in zip(*parts, strict=True))
        assessments[name] = OrdinalAssessment.of(
            log_p, sets, trials.codes.astype(np.intp), trials.classes
        )

    extent = "for each level" if options.per_class else "overall"
    design = [
        "Levels: " + " < ".join(trials.classes),
        *plan.design,
        f"{options.conformal.upper()} sets {extent}, from a fifth of each training fold that is "
        "kept for them",
    ]
    run = record(options, trials, design, plan.notices + notices)
    method = options.use or next(iter(chosen))
    descriptions = {name: entry.description for name, entry in chosen.items()}
    result = OrdinalResult(run, trials, assessments, descriptions, method, options.alpha)
    if options.save is not None:
        validation = {"design": design, "counts": run.counts} | assessments[method].to_dict()
        validation["despite"] = list(map(asdict, run.overruled))
        model = fitter.fit(chosen[method])
        frozen = FrozenModel.fitted(
            model,
            alpha=options.alpha,
            words=run.about.entries,
            reading=saved_reading(reading, run.roles),
            validation=validation,
            provenance=run.provenance(),
        )
        result = save_model(result, frozen, options.save, options.force)
    return deliver(options, result)


def _levels(order: str | Sequence[object] | None) -> tuple[str, ...]:
    stated = order.split(",") if isinstance(order, str) else () if order is None else order
    return tuple(str(level).strip() for level in stated)


def _in_order(trials: Trials, order: str | Sequence[object] | None) -> Trials:
    """The trials with their classes as levels, from the lowest to the highest."""
    if order is None and trials.order is None:
        if not are_numbers(trials.classes):
            raise InputError(
                f"The order of {listed(trials.classes)} is not known, and the alphabet is no guide.",
                "Give it from lowest to highest, as `--order low,medium,high`.",
                option="order",
            )
        levels = _with_absent_levels(sorted(trials.classes, key=float))
        if absent := [level for level in levels if level not in trials.classes]:
            text = f"No row has the level {listed(absent)}, which still counts as a step."
            trials = trials.noting(note("level-absent", text, "To leave it out, pass `--order`."))
    else:
        levels = merged_spellings(_levels(trials.order if order is None else order))
    if missing := [name for name in trials.classes if name not in levels]:
        row = int(np.argmax(trials.codes == trials.classes.index(missing[0])))
        cause = f"`--order` lacks {listed(missing)}."
        raise InputError(cause, "Add every level to it.", trials.where(row), "order")
    if len(set(levels)) != len(levels):
        cause = f"`--order` must name each level once; found {listed(levels, 20)}."
        raise InputError(cause, option="order")
    codes = np.array([levels.index(name) for name in trials.classes])[trials.codes]
    places = trials.places[:1] * len(levels)
    return replace(trials, classes=tuple(levels), codes=codes, target=None, places=places)


def _with_absent_levels(levels: list[str]) -> list[str]:
    """Whole numbers at even steps, if that adds no more levels than there are.

    >>> _with_absent_levels(["1", "2", "4"]), _with_absent_levels(["1", "10", "100"])
    (['1', '2', '3', '4'], ['1', '10', '100'])
    """
    if not all(is_whole(level) and level == str(int(level)) for level in levels):
        return levels
    low, *others = map(int, levels)
    steps = range(low, others[-1] + 1, math.gcd(*(other - low for other in others)))
    return levels if steps[2 * len(levels) :] else list(map(str, steps))


def _score(alpha: float, fit: FoldFit) -> tuple[tuple[FloatArray, BoolArray], list[Notice]]:
    log_p = fit.estimator.log_posterior(fit.estimator.inputs_(fit.scores))
    sets, notices = fit.estimator.prediction_sets(np.exp(log_p), alpha)
    return (log_p, sets), notices
