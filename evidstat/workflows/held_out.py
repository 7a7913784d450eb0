"""Fitting on some trials and scoring others, for `calibrate` and `ordinal`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evidstat.casework.frozen import FrozenModel
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.folds import Fold, make_folds, trains_every_class
from evidstat.core.scales import Scale
from evidstat.io.options import FilePath, Names, as_names
from evidstat.io.trials import Trials
from evidstat.io.writing import check_writable
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.models.methods import Method, methods_named
from evidstat.validation.cross_fitting import Fitter
from evidstat.workflows.result import Result, Run


def labelled_scores(trials: Trials, scale: Scale) -> LabelledScores:
    """The trials as an estimator takes them."""
    inputs = Inputs(len(trials.roles.scores), trials.roles.scores, scale)
    classes = np.array(trials.classes, dtype=object)
    return LabelledScores(
        trials.scores, trials.codes.astype(np.intp), classes, inputs, trials.sources
    )


def chosen_methods(names: Names, use: str | None, ordered: bool = False) -> dict[str, Method]:
    """The methods of ``--methods`` by name, which must include that of ``--use``."""
    methods = {method.name: method for method in methods_named(as_names(names), ordered)}
    if use is not None and use not in methods:
        raise InputError(
            f"--use {quoted(use)} is not among the methods compared, {listed(methods)}."
        )
    return methods


def check_save(
    save: FilePath | None, inputs: Sequence[Any], out: FilePath | None, force: bool
) -> None:
    if save is not None:
        if any(
            isinstance(name, str | Path) and Path(name).resolve() == Path(save).resolve()
            for name in inputs
        ):
            raise InputError(f"--save would replace the input {save}. Choose another name.")
        taken = [] if out is None else [Path(out), *(Path(out) / name for name in Result.files)]
        if Path(save).resolve() in map(Path.resolve, taken):
            raise InputError(
                f"The report would take the place of {save}. Choose another name for --save."
            )
        check_writable(Path(save), force)


def freeze(
    fitter: Fitter, method: Method, run: Run, path: FilePath, force: bool, **record: Any
) -> None:
    """Fit one method on all the training rows, and save it with the record of its validation."""
    model = fitter.fit(method)
    model.call_ = run.call
    FrozenModel(model, provenance=run.provenance(), **record).save(path, force)
    run.notes += [f"The saved model: {note}" for note in model.notes_]
    run.notes.append(
        f"Saved {method.name}, refitted on all {len(fitter.rows.codes)} rows, to {path}."
    )


def plan_folds(trials: Trials, count: int, seed: int, every_class: bool) -> tuple[list[Fold], str]:
    """Folds for these trials, and a description of them."""
    sources, rng = trials.sources, np.random.default_rng(seed)
    units = sources.count if sources else len(trials.codes)
    two_sided = bool(sources and sources.two_sided)
    if two_sided and count < 3:
        raise InputError(
            "With two sources a trial, two groups are held out at once: use --folds 3 or more."
        )
    if count > units:
        trials.notes.append(
            f"There are only {units} {'sources' if sources else 'trials'}, so as many folds were "
            "made."
        )
    count = min(count, units)
    for _ in range(20):  # with few sources, some deals leave a class out and others do not
        folds = make_folds(trials.codes, sources, max(count, 2), rng)
        if all(len(np.unique(trials.codes[fold.train])) > 1 for fold in folds) and (
            not every_class or trains_every_class(folds, trials.codes)
        ):
            break
    else:
        cure = (
            "Try more --folds, or give separate trials with --test."
            if every_class
            else "Try more --folds."
        )
        cause = (
            f"the {units} sources in {listed(trials.roles.sources)}"
            if sources
            else f"{units} trials"
        )
        hint = " If those are not sources, pass --no-source." if sources else ""
        raise InputError(
            f"Cannot cross-validate on {cause}: a fold leaves a class with nothing to train on. "
            f"{cure}{hint}"
        )
    if two_sided:
        return folds, f"Cross-validation by source, in {len(folds)} pairs of {count} groups"
    return folds, f"{count}-fold cross-validation" + (
        f" by {trials.roles.sources[0]}" if sources else ""
    )
