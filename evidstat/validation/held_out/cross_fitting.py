"""Fitting on some trials and scoring others."""

import os
import signal
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Protocol, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError
from evidstat.core.forks import may_fork, shared_with_a_fork
from evidstat.core.notices import Notice
from evidstat.core.signals import handled
from evidstat.core.workers import prepare_worker
from evidstat.models.base import EvidenceModel
from evidstat.models.blend.estimator import Blend
from evidstat.models.counts import Counts
from evidstat.models.estimator import OF_A_FOLD
from evidstat.models.inputs import LabelledScores
from evidstat.models.methods import Accepts, Method
from evidstat.models.two_level.calibrated import CalibratedTwoLevel
from evidstat.models.two_level.methods import PairMethod
from evidstat.validation.progress import Progress, tracked

_MOST_COLUMNS_TOGETHER, _MOST_ROWS_TOGETHER = 8, 200_000

Entry = TypeVar("Entry", bound=Method | PairMethod, contravariant=True)
Output = TypeVar("Output")


@dataclass(frozen=True)
class Split:
    """The fitter's rows to fit on; and the trials to judge then, with their scores and row numbers."""

    train: IntArray | slice
    scores: FloatArray
    test: IntArray
    covariates: Covariates | None = None


@dataclass(frozen=True)
class FoldFit:
    """An estimator that did not see a split's trials, and those trials as it takes them.

    If a `pair_model` made the scores, `raw_llrs` are its LLRs before calibration.
    """

    estimator: EvidenceModel
    scores: FloatArray
    covariates: Covariates | None
    notices: list[Notice]
    raw_llrs: FloatArray | None = None
    pair_model: CalibratedTwoLevel | None = None


class Fitter(Protocol[Entry]):
    """Data that the methods of one registry can be fitted to. It is sent to other processes."""

    def fit_splits(self, method: Entry, splits: Sequence[Split]) -> Iterator[dict[str, FoldFit]]:
        """For each split, the fit of the method and that of each of its members, by name."""

    def is_slow(self, method: Entry) -> bool:
        """Whether the method is worth a process of its own."""

    def is_small(self) -> bool:
        """Whether even the slow methods take less time than a process does to start."""

    def grid(self) -> tuple[FloatArray, str] | None:
        """Where to draw the map from a lone score to the LR, and that score's name."""


@dataclass(frozen=True)
class ScoreFitter:
    """Fits any `Method` to these rows, with those of `settings` that its estimator has."""

    rows: LabelledScores
    settings: Mapping[str, Any]

    def fit(
        self, method: Method, rows: IntArray | slice = slice(None), trained: object = None
    ) -> EvidenceModel:
        """Fit to some rows, with any network that was `trained` ahead on them."""
        with _threads(method):
            model = method.build(**self.settings)
            chosen = self.rows[rows] if isinstance(model, Counts) else self.rows[rows].unweighted()
            return model.fit_rows(chosen, trained)

    def fit_splits(self, method: Method, splits: Sequence[Split]) -> Iterator[dict[str, FoldFit]]:
        networks: Sequence[Any] = [OF_A_FOLD] * len(splits)
        if self._trains_together(method):
            with _threads(method):
                networks = method.build(**self.settings).train_ahead(
                    [self.rows[s.train].unweighted() for s in splits]
                )
        for split, network in zip(splits, networks, strict=True):
            whole = self.fit(method, split.train, network)
            models = (whole.members_ if isinstance(whole, Blend) else {}) | {method.name: whole}
            yield {
                name: FoldFit(model, split.scores, split.covariates, model.notices_)
                for name, model in models.items()
            }

    def is_slow(self, method: Method) -> bool:
        return method.needs_torch and not self._trains_together(method)

    def _trains_together(self, method: Method) -> bool:
        """A small flow's time goes on overhead, so one pass for all the folds beats a process for each."""
        is_small = (
            len(self.rows.inputs.terms) <= _MOST_COLUMNS_TOGETHER
            and len(self.rows.codes) <= _MOST_ROWS_TOGETHER
        )
        return method.needs_torch and method.accepts is Accepts.ANY and is_small

    def is_small(self) -> bool:
        return len(self.rows.inputs.terms) == 1

    def grid(self) -> tuple[FloatArray, str] | None:
        rows = self.rows
        if len(rows.classes) != 2 or len(rows.inputs.terms) != 1 or rows.inputs.count != 1:
            return None
        x = rows.inputs(rows.scores)[:, 0]
        ends = np.array([np.quantile(x[rows.codes == code], [0.001, 0.999]) for code in (0, 1)])
        even = np.linspace(ends.min(), ends.max(), 150)
        return np.union1d(even, np.quantile(x, np.linspace(0.01, 0.99, 99))), rows.inputs.terms[0]


def cross_fit(
    fitter: Fitter[Entry],
    methods: Collection[Entry],
    splits: Sequence[Split],
    scorer: Callable[[FoldFit], tuple[Output, list[Notice]]],
    jobs: int | None,
    progress: Progress,
) -> tuple[dict[str, list[Output]], list[Notice]]:
    """What `scorer` makes of each method's fit on each split, and what the fits had to say.

    The slow methods are fitted in other processes while this one fits the rest. With none, a fork takes half
    of the splits. A method that is a member of another is not fitted twice.
    """
    names = [method.name for method in methods]
    members = {name for method in methods for name in method.members}
    forks = may_fork(jobs, sum(split.scores.size for split in splits))
    jobs = jobs or (1 if fitter.is_small() else cpu_count())
    fitted = [method for method in methods if method.name not in members]
    slow = [method for method in fitted if fitter.is_slow(method)]
    workers, run = min(jobs, len(slow) * len(splits)), partial(_scored, scorer, names)
    away = [
        partial(_fit_and_score, fitter, run, m, split)
        for m in slow
        for split in splits
        if workers > 1
    ]
    here = [method for method in fitted if method not in slow or workers <= 1]

    def fit_here(some: Sequence[Split]) -> Iterator[dict[str, tuple[Any, list[Notice]]]]:
        return (run(fits) for method in here for fits in fitter.fit_splits(method, some))

    # Flows that train together round differently from those apart, so the halves never depend on `jobs`.
    middle = -(-len(splits) // 2)
    halves = [half for half in (splits[:middle], splits[middle:]) if half]
    home = shared_with_a_fork(fit_here, halves, forks and not away)

    outputs: dict[str, list[Output]] = {name: [] for name in names}
    said: dict[str, list[Notice]] = {name: [] for name in names}
    with in_processes(away, workers) as remote, closing(home):
        for done in tracked(chain(home, remote), len(fitted) * len(splits), "Fitting", progress):
            for name, (output, notices) in done.items():
                outputs[name].append(output)
                said[name] += notices

    said_by: dict[Notice, list[str]] = {}
    for name, notices in said.items():
        for notice in notices:
            said_by.setdefault(notice, []).append(name)
    return outputs, [_attributed(notice, names, len(splits)) for notice, names in said_by.items()]


def in_trial_order(parts: Sequence[np.ndarray], splits: Sequence[Split]) -> np.ndarray:
    """Join each fold's output in trial order."""
    return np.concatenate(parts)[np.argsort(np.concatenate([split.test for split in splits]))]


def _threads(method: Method) -> AbstractContextManager[None]:
    """A network gets one thread: a second slows it badly on a busy machine."""
    if not method.needs_torch:
        return nullcontext()
    from evidstat.nn.ensemble import one_thread

    return one_thread()


def _fit_and_score(fitter: Fitter, score: Callable, method: Any, split: Split) -> Any:
    return score(next(fitter.fit_splits(method, [split])))


def _scored(
    scorer: Callable, names: Collection[str], fits: Mapping[str, FoldFit]
) -> dict[str, tuple[Any, list[Notice]]]:
    """The output and the notices of a method, and of each of its members that is in `names`."""
    done = {}
    for name, fit in fits.items():
        if name in names:
            output, notices = scorer(fit)
            done[name] = output, fit.notices + notices
    return done


def _attributed(notice: Notice, names: list[str], splits: int) -> Notice:
    """The notice once, after the names of the methods that gave it."""
    methods = list(dict.fromkeys(names))
    some = "" if len(names) == splits * len(methods) else ", in some folds"
    return replace(notice.about(f"{', '.join(methods)}{some}"), methods=tuple(methods))


@contextmanager
def in_processes(calls: Sequence[Callable[[], Output]], workers: int) -> Iterator[Iterator[Output]]:
    """Start the calls at once, on one thread each, and give their results in order."""
    if not calls:
        yield iter(())
        return
    # Workers ignore Ctrl-C, and the parent stops them.
    ignoring = handled([signal.SIGINT], signal.SIG_IGN)
    start = {"initializer": prepare_worker, "initargs": (os.getpid(),)}
    with parallel_config("loky", inner_max_num_threads=1, **start), ignoring:
        pool = Parallel(
            workers, return_as="generator", max_nbytes=None, pre_dispatch=workers, batch_size=1
        )
        results = pool(delayed(call)() for call in calls)
    try:
        yield results
    except BrokenProcessPool:
        cause = "A worker process was killed, most likely for lack of memory."
        raise InputError(cause, "Run again with `--jobs 1`.", option="jobs") from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # that unfinished calls were cancelled
            results.close()
