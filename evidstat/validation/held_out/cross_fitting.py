"""Fitting on some trials and scoring others."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.core.notices import Notice
from evidstat.models.inputs import LabelledScores
from evidstat.models.methods import Method
from evidstat.validation.held_out.processes import in_processes
from evidstat.validation.progress import Progress, tracked

Output = TypeVar("Output")
# From a fitted model and a split whose trials it did not see, an output and any notices.
Scorer = Callable[[Any, "Split"], tuple[Output, list[Notice]]]


@dataclass(frozen=True)
class Split:
    """The training rows to fit on; the scores to judge then, and the row numbers of their trials."""

    train: IntArray | slice
    scores: FloatArray
    test: IntArray
    covariates: Covariates | None = None


@dataclass(frozen=True)
class Fitter:
    """Fits any method to these rows, with those of `settings` that its estimator has."""

    rows: LabelledScores
    settings: Mapping[str, Any]

    def fit(self, method: Method, rows: IntArray | slice = slice(None)) -> Any:
        """A network gets one thread: a second gains little, and on a busy machine slows it badly."""
        threads: Any = nullcontext
        if method.needs_torch:
            from evidstat.nn.ensemble import one_thread as threads
        with threads():
            return method.build(**self.settings).fit_rows(self.rows[rows])


def cross_fit(
    fitter: Fitter,
    methods: Collection[Method],
    splits: Sequence[Split],
    scorer: Scorer[Output],
    jobs: int | None,
    progress: Progress,
) -> tuple[dict[str, list[Output]], list[Notice]]:
    """Each method's output on each split, and what the fits had to say.

    The networks train in other processes while this one fits the rest, but by default not those of a
    lone score, which take less time than a process does to start. A method that is a member of
    another is not fitted twice.
    """
    names = [method.name for method in methods]
    members = {name for method in methods for name in method.members}
    tasks = [
        (method, split) for method in methods if method.name not in members for split in splits
    ]
    jobs = jobs or (cpu_count() if len(fitter.rows.inputs.terms) > 1 else 1)
    workers = min(jobs, sum(method.needs_torch for method, _ in tasks))
    away = [task for task in tasks if task[0].needs_torch and workers > 1]
    home = [task for task in tasks if not task[0].needs_torch or workers <= 1]
    run = partial(_fit_and_score, fitter, scorer, names)

    outputs: dict[str, list[Output]] = {name: [] for name in names}
    said: dict[str, list[Notice]] = {name: [] for name in names}
    with in_processes([partial(run, *task) for task in away], workers) as remote:
        for done in tracked(
            chain((run(*task) for task in home), remote), len(tasks), "Fitting", progress
        ):
            for name, (output, notices) in done.items():
                outputs[name].append(output)
                said[name] += notices

    said_by: dict[Notice, list[str]] = {}
    for name, notices in said.items():
        for notice in notices:
            said_by.setdefault(notice, []).append(name)
    return outputs, [_attributed(notice, names, len(splits)) for notice, names in said_by.items()]


def in_trial_order(parts: Sequence[np.ndarray], splits: Sequence[Split]) -> np.ndarray:
    """An array for each split, as one in the order of the trials."""
    return np.concatenate(parts)[np.argsort(np.concatenate([split.test for split in splits]))]


def _fit_and_score(
    fitter: Fitter, scorer: Scorer[Output], names: Collection[str], method: Method, split: Split
) -> dict[str, tuple[Output, list[Notice]]]:
    """The output and the notices of the method, and of each of its members that is in `names`."""
    whole = fitter.fit(method, split.train)
    models = {name: whole.members_[name] for name in method.members if name in names}
    done = {}
    for name, model in (models | {method.name: whole}).items():
        output, notices = scorer(model, split)
        done[name] = output, model.notices_ + notices
    return done


def _attributed(notice: Notice, names: list[str], splits: int) -> Notice:
    """The notice once, after the names of the methods that gave it."""
    methods = list(dict.fromkeys(names))
    some = "" if len(names) == splits * len(methods) else ", in some folds"
    return replace(notice, text=f"{', '.join(methods)}{some}: {notice.text}")
