"""`ordinal`: compare models of ordered classes, and their conformal sets, on held-out rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, class_means
from evidstat.core.errors import InputError, listed
from evidstat.core.scales import Scale
from evidstat.core.strict_json import strict
from evidstat.io.labels import are_numbers, merged_spellings
from evidstat.io.options import Data, FilePath, Names
from evidstat.io.trials import Trials, read_trials
from evidstat.models.ordinal.base import OrderedModel
from evidstat.models.ordinal.conformal import Conformal, check_alpha, set_ends
from evidstat.report import summaries
from evidstat.report.progress import ProgressBar
from evidstat.report.text import TextTable
from evidstat.validation.cross_fitting import Fitter, Split, cross_fit, in_trial_order
from evidstat.workflows import common, held_out
from evidstat.workflows.result import Result, Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evidstat.report.page import Page

_MEASURES = ("cross_entropy", "accuracy", "mae", "rps", "coverage", "mean_set_size", "gapped_share")


@dataclass(frozen=True)
class Grades:
    """One method's held-out probabilities and sets, and their measures.

    Cross-entropy is in nats. `mae` counts levels from the median of the prediction. `rps` is the
    ranked probability score, divided by the number of levels less one.
    """

    probabilities: FloatArray
    sets: BoolArray
    confusion: IntArray
    cross_entropy: float
    accuracy: float
    mae: float
    rps: float
    coverage: float
    mean_set_size: float
    gapped_share: float
    coverage_by_class: dict[str, float]

    @classmethod
    def of(
        cls, log_p: FloatArray, sets: BoolArray, codes: IntArray, levels: Sequence[str]
    ) -> "Grades":
        p, own, count = np.exp(log_p), (np.arange(len(codes)), codes), len(levels)
        below, sizes = np.cumsum(p, axis=1)[:, :-1], sets.sum(axis=1)
        confusion = np.bincount(codes * count + p.argmax(axis=1), minlength=count**2).reshape(
            count, count
        )
        covered = class_means(sets[own][:, None].astype(float), codes, count)[:, 0]
        covered[confusion.sum(axis=1) == 0] = np.nan
        return cls(
            probabilities=p,
            sets=sets,
            confusion=confusion,
            cross_entropy=float(-log_p[own].mean()),
            accuracy=float(np.trace(confusion) / len(codes)),
            mae=float(np.abs((below < 0.5).sum(axis=1) - codes).mean()),
            rps=float(((below - (codes[:, None] <= np.arange(count - 1))) ** 2).mean()),
            coverage=float(sets[own].mean()),
            mean_set_size=float(sizes.mean()),
            gapped_share=float((np.ptp(set_ends(sets), axis=1) + 1 > sizes).mean()),
            coverage_by_class=dict(zip(levels, covered.tolist(), strict=True)),
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_MEASURES, "coverage_by_class")}


@dataclass(repr=False, eq=False)
class Grading(Result):
    """The result of `ordinal`. `method` is the one that the report leads with and `save` freezes."""

    run: Run
    trials: Trials
    methods: dict[str, Grades]
    method: str
    alpha: float

    @property
    def levels(self) -> list[str]:
        """From the lowest to the highest."""
        return self.classes

    def tidy(self) -> pd.DataFrame:
        """A row for each method, with its measures."""
        rows = [
            [name, *(getattr(m, measure) for measure in _MEASURES)]
            for name, m in self.methods.items()
        ]
        return pd.DataFrame(
            rows, columns=["method", *(name.replace("_", ".") for name in _MEASURES)]
        )

    def plot(self) -> "Figure":
        from evidstat.report.pages import grading_figure

        return grading_figure(self)

    @property
    def _lead(self) -> str:
        return self.method

    def _blocks(self) -> list[str | TextTable | None]:
        return summaries.grading_blocks(self)

    def _figures(self) -> dict[str, Any]:
        methods = {name: method.to_dict() for name, method in self.methods.items()}
        return {"levels": self.levels, "alpha": self.alpha, "methods": methods}

    def _rows(self) -> pd.DataFrame:
        columns = common.trial_columns(self.trials)
        for name, method in self.methods.items():
            columns |= {
                f"{name}_p_{level}": p
                for level, p in zip(self.levels, method.probabilities.T, strict=True)
            }
            low, high = np.array(self.levels, dtype=object)[set_ends(method.sets)].T
            columns |= {f"{name}_set_low": low, f"{name}_set_high": high}
        return pd.DataFrame(columns)

    def _page(self) -> "Page":
        from evidstat.report.pages import grading_page

        return grading_page(self)


def ordinal(
    data: Data,
    *,
    label: str | None = None,
    score: Names = None,
    source: Names | Literal[False] = None,
    key: "Data | None" = None,
    order: str | Sequence[object] | None = None,
    alpha: float = 0.1,
    conformal: Literal["lac", "aps"] = "lac",
    per_class: bool = False,
    methods: Names = "copoc,softmax,polr",
    folds: int = 5,
    seed: int = 0,
    save: FilePath | None = None,
    use: str | None = None,
    drop_missing: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    limits: Mapping[str, int] | None = None,
    out: FilePath | None = None,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> Grading:
    """Compare COPOC with its peers on the ordered classes of a file or a data frame.

    The keywords are the options of ``evidstat ordinal``. A report is written only if `out` names a
    folder.
    """
    given = dict(locals())
    reading = common.reading_from(given, grades=True)
    check_alpha(alpha)
    Conformal(conformal)
    settings = {"random_state": seed, "conformal": conformal, "per_class": per_class}
    models = held_out.chosen_methods(methods, use, ordered=True)
    Grading._check_out(out, (data, key), force)
    held_out.check_save(save, (data, key), out, force)

    trials = _in_order(read_trials(data, reading, key), order)
    if (infinite := np.isinf(trials.scores)).any():
        raise InputError(f"{trials.first_of(infinite)} is not finite. Fix it.")
    run = common.start_run(ordinal, given, trials)
    training = held_out.labelled_scores(trials, Scale())
    plan, design = held_out.plan_folds(trials, folds, seed, every_class=False)
    scope = "for each level" if per_class else "overall"
    run.design += ["Levels: " + " < ".join(trials.classes), design]
    run.design.append(
        f"{conformal.upper()} sets {scope}, from a fifth of each training fold that is kept for "
        "them"
    )
    splits = [Split(part.train, training.scores[part.test], part.test) for part in plan]
    outputs, notes = cross_fit(
        Fitter(training, settings),
        list(models.values()),
        splits,
        partial(_score, alpha),
        jobs,
        ProgressBar(progress),
    )
    for note in notes:
        (run.warnings if note.level == "warning" else run.notes).append(note.text)
    grades = {}
    for name, parts in outputs.items():
        log_p, sets = (in_trial_order(arrays, splits) for arrays in zip(*parts, strict=True))
        grades[name] = Grades.of(log_p, sets, training.codes, trials.classes)

    result = Grading(run, trials, grades, use or next(iter(models)), alpha)
    if save is not None:
        validation = {"design": run.design, "counts": run.counts} | grades[result.method].to_dict()
        held_out.freeze(
            Fitter(training, settings),
            models[result.method],
            run,
            save,
            force,
            alpha=alpha,
            validation=strict(validation),
        )
    result._finish(out, force)
    return result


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
        stated = (
            order.split(",") if isinstance(order, str) else trials.order if order is None else order
        )
        levels = merged_spellings([str(level).strip() for level in stated or ()])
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


def _score(alpha: float, model: OrderedModel, scores: FloatArray) -> tuple[Any, list[Any]]:
    log_p = model.log_posterior(scores)
    sets, notices = model.prediction_sets(np.exp(log_p), alpha)
    return (log_p, sets), notices
