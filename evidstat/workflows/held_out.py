"""Fitting on some trials and scoring others, for `calibrate` and `ordinal`."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count
from sklearn.base import clone

from evidstat._files import check_writable
from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.folds import Fold, make_folds, trains_every_class
from evidstat.core.scales import Scale
from evidstat.core.sources import Sources
from evidstat.io import saved
from evidstat.io.options import FilePath, Names, as_names
from evidstat.io.trials import Trials
from evidstat.models.base import EvidenceModel
from evidstat.models.casework import Casework
from evidstat.models.registry import MODELS
from evidstat.workflows.common import shown
from evidstat.workflows.processes import in_processes
from evidstat.workflows.result import Result, Run

Output = TypeVar("Output")

_SLOW = ("cda", "copoc", "softmax")


@dataclass(frozen=True)
class Training:
    """Rows to fit on, light enough to send to another process."""

    scores: FloatArray
    codes: IntArray
    sources: Sources | None
    classes: tuple[str, ...]
    columns: tuple[str, ...]
    encoding: Scale

    @classmethod
    def of(cls, trials: Trials, encoding: Scale) -> "Training":
        codes = trials.codes.astype(np.intp)
        return cls(
            trials.scores, codes, trials.sources, trials.classes, trials.roles.scores, encoding
        )

    def fit(self, prototype: EvidenceModel, rows: IntArray | slice = slice(None)) -> Any:
        sources = self.sources[rows] if self.sources else None
        classes = np.array(self.classes, dtype=object)
        model = clone(prototype)
        with _threads_for(model):
            return model._fit_coded(
                self.scores[rows], self.codes[rows], classes, self.columns, sources, self.encoding
            )


def chosen_models(
    methods: Names, known: Sequence[str], use: str | None, settings: Mapping[str, Any]
) -> dict[str, EvidenceModel]:
    """Unfitted models by name, each with those of `settings` that it has."""
    names = as_names(
        [part.strip().lower() for name in as_names(methods) for part in name.split(",")]
    )
    if not names or not set(names) <= set(known):
        raise InputError(
            f"--methods takes some of {listed(known)}; found {listed(names) or 'none'}."
        )
    if use is not None and use not in names:
        raise InputError(f"--use {quoted(use)} is not among the methods compared, {listed(names)}.")
    models = {name: MODELS[name]() for name in names}
    for model in models.values():
        model.set_params(**{k: v for k, v in settings.items() if k in model.get_params()})
    return models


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
    training: Training,
    method: str,
    models: Mapping[str, EvidenceModel],
    casework: Casework,
    run: Run,
    path: FilePath,
    force: bool,
) -> None:
    """Fit one method on all the training rows, and save it with the record of its validation."""
    model = training.fit(models[method])
    model.call_, model.casework_ = run.call, replace(casework, provenance=run.provenance())
    saved.save(model, path, force)
    run.notes += [f"The saved model: {note}" for note in model.notes_]
    run.notes.append(f"Saved {method}, refitted on all {len(training.codes)} rows, to {path}.")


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


def fit_and_score(
    training: Training,
    models: Mapping[str, EvidenceModel],
    splits: Sequence[tuple[IntArray | slice, FloatArray]],
    score: Callable[[Any, FloatArray], Output],
    jobs: int | None,
    progress: bool,
) -> tuple[dict[str, list[Output]], list[str]]:
    """For each model and each (training rows, scores to judge), what `score` gives; and all notes.

    The networks train in other processes while this one fits the rest.
    """
    tasks = [(name, split) for name in models for split in splits]
    workers = min(jobs or cpu_count(), len(splits) * sum(name in _SLOW for name in models))
    away = [task for task in tasks if task[0] in _SLOW and workers > 1]
    home = [task for task in tasks if task[0] not in _SLOW or workers <= 1]
    outputs: dict[str, list[Output]] = {name: [] for name in models}
    said: dict[str, list[str]] = {}
    calls = {
        name: partial(_one_fit, training, model, score=score) for name, model in models.items()
    }
    with in_processes([partial(calls[name], *split) for name, split in away], workers) as remote:
        local = (calls[name](*split) for name, split in home)
        done = shown(chain(local, remote), len(tasks), "Fitting", progress)
        for (name, _), (output, notes) in zip(home + away, done, strict=True):
            outputs[name].append(output)
            for note in notes:
                said.setdefault(note, []).append(name)
    return outputs, [_attributed(note, names, len(splits)) for note, names in said.items()]


def in_trial_order(parts: Sequence[np.ndarray], folds: Sequence[Fold]) -> np.ndarray:
    """The folds' rows, back in the order of the trials."""
    return np.concatenate(parts)[np.argsort(np.concatenate([fold.test for fold in folds]))]


def _one_fit(
    training: Training,
    prototype: EvidenceModel,
    rows: IntArray | slice,
    scores: FloatArray,
    score: Callable[[Any, FloatArray], Output],
) -> tuple[Output, list[str]]:
    model = training.fit(prototype, rows)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        output = score(model, scores)
    return output, [*model.notes_, *(str(warning.message) for warning in caught)]


def _threads_for(model: EvidenceModel) -> AbstractContextManager[None]:
    """One thread for a network: a second gains little, and on a busy machine slows it badly."""
    if not any(type(model) is MODELS[name] for name in _SLOW):
        return nullcontext()
    from evidstat.nn.ensemble import one_thread

    return one_thread()


def _attributed(note: str, names: list[str], splits: int) -> str:
    methods = list(dict.fromkeys(names))
    return (
        f"{', '.join(methods)}{'' if len(names) == splits * len(methods) else ', in some folds'}: "
        f"{note}"
    )
