"""`ordinal`: compare models of ordered classes, and their conformal sets, on held-out rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from evidstat.casework.frozen import FrozenModel
from evidstat.casework.wording.about import AboutSource
from evidstat.core.arrays import BoolArray, FloatArray
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice
from evidstat.core.scales import Scale
from evidstat.io.labels import are_numbers, merged_spellings
from evidstat.io.reader import read_trials
from evidstat.io.reading import Data, FilePath, Names, Reading
from evidstat.io.trials import Trials
from evidstat.models.methods import methods_for
from evidstat.models.ordinal.base import OrderedModel
from evidstat.models.ordinal.conformal import Conformal, check_alpha
from evidstat.report.progress import ProgressBar
from evidstat.results.ordinal import OrdinalResult
from evidstat.validation.held_out.cross_fitting import Fitter, Split, cross_fit, in_trial_order
from evidstat.validation.ordinal import OrdinalAssessment
from evidstat.workflows.steps.command import Call, command
from evidstat.workflows.steps.methods import chosen_methods, labelled_scores, save_model
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.splits import cross_validation


@command("columns", "parsing")
def ordinal(
    call: Call,
    data: Data,
    *,
    order: str | Sequence[object] | None = None,
    alpha: float = 0.1,
    conformal: Literal["lac", "aps"] = "lac",
    per_class: bool = False,
    methods: Names = "copoc,softmax,polr",
    folds: int = 5,
    seed: int = 0,
    save: FilePath | None = None,
    use: str | None = None,
    about: AboutSource = None,
    out: FilePath | None = None,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> OrdinalResult:
    """Compare COPOC with its peers on ordered classes, by cross-validation.

    The keywords are the options of ``evidstat ordinal``; ``source=False`` is ``--no-source``.

    Parameters
    ----------
    data : path or data frame
        The rows, each with its level. Every numeric column that is no id is a feature.
    {reading}
    order : str or list, optional
        The levels from lowest to highest. Numbers and ordered categoricals need none.
    alpha : float, default 0.1
        The share of prediction sets that may miss the true level.
    conformal : {"lac", "aps"}, default "lac"
        The conformal score; see `Conformal`.
    per_class : bool, default False
        Aim at the coverage within every level.
    methods : str or list, default "copoc,softmax,polr"
        The methods to compare.
    folds : int, default 5
        Groups for cross-validation.
    seed : int, default 0
        The seed of everything random.
    save : path, optional
        Refit one method on all rows, and save it here.
    use : str, optional
        The method to lead with and to save, in place of the first.
    about : path or dict, optional
        The laboratory's own words, as TOML; see ``evidstat example lab.toml``.
    out : path, optional
        The report folder. Without it, no report is written.
    force : bool, default False
        Replace files that exist already.
    jobs : int, optional
        Processes that train networks; by default one a core, and none for a lone score.
    progress : bool, default False
        Show progress bars, if stderr is a terminal.

    Returns
    -------
    OrdinalResult
    """
    reading = Reading.from_keywords(options, grades=True, classes=_levels(order))
    check_alpha(alpha)
    Conformal(conformal)
    chosen = chosen_methods(methods, use, methods_for(ordered=True))
    check_outputs(call, OrdinalResult)

    trials = _in_order(read_trials(data, reading), order)
    if (infinite := np.isinf(trials.scores)).any():
        raise InputError(f"{trials.first_of(infinite)} is not finite. Fix it.")
    plan = cross_validation(trials, trials.scores, folds, seed, every_class=False)

    settings = {"random_state": seed, "conformal": conformal, "per_class": per_class}
    fitter = Fitter(labelled_scores(trials, Scale()), settings)
    outputs, notices = cross_fit(
        fitter, chosen.values(), plan.splits, partial(_score, alpha), jobs, ProgressBar(progress)
    )
    assessments = {}
    for name, parts in outputs.items():
        log_p, sets = (in_trial_order(arrays, plan.splits) for arrays in zip(*parts, strict=True))
        assessments[name] = OrdinalAssessment.of(log_p, sets, fitter.rows.codes, trials.classes)

    design = [
        "Levels: " + " < ".join(trials.classes),
        *plan.design,
        f"{conformal.upper()} sets {'for each level' if per_class else 'overall'}, from a fifth of "
        "each training fold that is kept for them",
    ]
    run, method = call.record(trials, design, plan.notices + notices), use or next(iter(chosen))
    descriptions = {name: own.description for name, own in chosen.items()}
    result = OrdinalResult(run, trials, assessments, descriptions, method, alpha)
    if save is not None:
        validation = {"design": design, "counts": run.counts} | assessments[method].to_dict()
        model = fitter.fit(chosen[method])
        frozen = FrozenModel.fitted(
            model, alpha=alpha, about=run.about, validation=validation, provenance=run.provenance()
        )
        result = save_model(result, frozen, save, force)
    return deliver(call, result)


def _levels(order: str | Sequence[object] | None) -> tuple[str, ...]:
    stated = order.split(",") if isinstance(order, str) else () if order is None else order
    return tuple(str(level).strip() for level in stated)


def _in_order(trials: Trials, order: str | Sequence[object] | None) -> Trials:
    """The trials with their classes as levels, from the lowest to the highest."""
    if order is None and trials.order is None:
        if not are_numbers(trials.classes):
            raise InputError(
                f"The order of {listed(trials.classes)} is not known, and the alphabet is no "
                "guide. Give it from lowest to highest, as --order low,medium,high."
            )
        levels = sorted(trials.classes, key=float)
    else:
        levels = merged_spellings(_levels(trials.order if order is None else order))
    if missing := [name for name in trials.classes if name not in levels]:
        row = int(np.argmax(trials.codes == trials.classes.index(missing[0])))
        raise InputError(
            f"{trials.where(row)}: --order lacks {listed(missing)}. Add every level to it."
        )
    if len(set(levels)) != len(levels):
        raise InputError(f"--order must name each level once; found {listed(levels, 20)}.")
    codes = np.array([levels.index(name) for name in trials.classes])[trials.codes]
    return replace(
        trials,
        classes=tuple(levels),
        codes=codes,
        target=None,
        places=trials.places[:1] * len(levels),
    )


def _score(
    alpha: float, model: OrderedModel, split: Split
) -> tuple[tuple[FloatArray, BoolArray], list[Notice]]:
    log_p = model.log_posterior(split.scores)
    sets, notices = model.prediction_sets(np.exp(log_p), alpha)
    return (log_p, sets), notices
