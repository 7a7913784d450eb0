"""`calibrate`: fit several calibrations, and compare them on trials that they did not see."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.scales import Scale, to_log_likelihoods
from evidstat.core.strict_json import strict
from evidstat.evidence import Evidence
from evidstat.io.options import Data, FilePath, Names, as_names
from evidstat.io.trials import Trials, read_trials
from evidstat.metrics.multiclass import trial_losses
from evidstat.metrics.operating import operating_points
from evidstat.models.base import EvidenceModel
from evidstat.models.inputs import LabelledScores
from evidstat.report import summaries
from evidstat.report.progress import ProgressBar
from evidstat.report.text import TextTable
from evidstat.validation.assessment import Assessment, assess
from evidstat.validation.comparison import Difference, compare
from evidstat.validation.criteria import Criterion, Verdict
from evidstat.validation.cross_fitting import Fitter, Split, cross_fit, in_trial_order
from evidstat.validation.measures import measures_for
from evidstat.validation.performance import Setting
from evidstat.validation.totals import Sample
from evidstat.workflows import advice, common, held_out, separate
from evidstat.workflows.result import Result, Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evidstat.report.page import Page


class Curves(NamedTuple):
    """Scores along a grid, each method's LLRs there (folds, scores), and the scores' name."""

    scores: FloatArray
    llrs: dict[str, FloatArray]
    label: str


@dataclass(repr=False, eq=False)
class Calibration(Result):
    """The result of `calibrate`.

    `recommended` is the simplest method that is not measurably worse than `best`. `method` is the
    one that the checks, the criteria and the saved model are about: the recommended one, or `use`.
    """

    run: Run
    trials: Trials
    methods: dict[str, Assessment]
    best: str
    differences: dict[str, Difference]
    recommended: str
    reason: str
    method: str
    fold: IntArray
    curves: Curves | None
    verdicts: list[Verdict] = field(default_factory=list)

    def evidence(self, method: str | None = None) -> Evidence:
        """Each trial's held-out evidence."""
        if method is not None and method not in self.methods:
            raise InputError(f"{quoted(method)} is not among the methods, {listed(self.methods)}.")
        return self.methods[method or self.method].evidence

    def tidy(self) -> pd.DataFrame:
        """A row for each method: its Cllr with an interval, and its test against the best."""
        return common.tidy_scores(
            {n: a.performance for n, a in self.methods.items()}, self.differences
        )

    def plot(self) -> "Figure":
        return common.overview_figure(self.methods, self.method)

    @property
    def _lead(self) -> str:
        return self.method

    def _blocks(self) -> list[str | TextTable | None]:
        return summaries.calibration_blocks(self)

    def _figures(self) -> dict[str, Any]:
        choice = {
            "recommended": self.recommended,
            "reason": self.reason,
            "best": self.best,
            "used": self.method,
        }
        return choice | {"methods": common.assessment_figures(self.methods, self.differences)}

    def _rows(self) -> pd.DataFrame:
        columns = common.trial_columns(self.trials) | {"fold": self.fold}
        return pd.DataFrame(columns | common.evidence_columns(self.methods))

    def _page(self) -> "Page":
        from evidstat.report.pages import calibration_page

        return calibration_page(self)


def calibrate(
    data: "Data | None" = None,
    *,
    label: str | None = None,
    score: Names = None,
    source: Names | Literal[False] = None,
    target: object = None,
    key: "Data | None" = None,
    targets: "Data | None" = None,
    nontargets: "Data | None" = None,
    scale: str | None = None,
    methods: Names = "lda,qda,logistic,cda",
    folds: int = 5,
    test: "Data | None" = None,
    test_key: "Data | None" = None,
    seed: int = 0,
    bootstrap: int = 1000,
    by: Names = None,
    require: Names = None,
    save: FilePath | None = None,
    use: str | None = None,
    verbal_scale: str | None = None,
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
) -> Calibration:
    """Compare calibrations of the scores in a file or a data frame, on held-out trials.

    The keywords are the options of ``evidstat calibrate``; ``source=False`` is ``--no-source``. A
    report is written only if `out` names a folder.
    """
    given = dict(locals())
    reading = common.reading_from(given)
    models = held_out.chosen_methods(methods, use)
    inputs = (data, key, targets, nontargets, test, test_key)
    Calibration._check_out(out, inputs, force)
    held_out.check_save(save, inputs, out, force)
    if test is None and test_key is not None:
        raise InputError("--test-key labels the trials of --test, which is missing.")

    trials = read_trials(
        data, reading if test is None else replace(reading, by=()), key, targets, nontargets
    )
    judged = trials if test is None else separate.read_test(test, test_key, trials, reading)
    criteria = [
        Criterion.parse(text, measures_for(len(trials.classes))) for text in as_names(require)
    ]
    conditions = common.condition_rows(judged, reading.limits)
    run = common.start_run(calibrate, given, judged)
    coding = trials.encoding(scale)
    training = replace(
        held_out.labelled_scores(trials, coding), scores=_finite(trials, trials, coding)
    )
    advice.describe_scores(run, trials, scale, coding)

    if test is None:
        plan, design = held_out.plan_folds(trials, folds, seed, every_class=True)
        splits = [Split(part.train, training.scores[part.test], part.test) for part in plan]
    else:
        design = separate.describe_test(run, trials, judged)
        splits = [
            Split(
                slice(None),
                _finite(judged, trials, judged.encoding(coding.name)),
                np.arange(len(judged.codes)),
            )
        ]
    arrange = partial(in_trial_order, splits=splits)
    run.design.append(f"{design}; {common.resampling(judged, bootstrap)}")
    run.warnings += common.sample_warnings(judged)

    grid, fitter = _grid(training), Fitter(training, {"random_state": seed})
    for method in models.values():
        method.check_classes(len(trials.classes))
    outputs, notes = cross_fit(
        fitter, list(models.values()), splits, partial(_score, grid), jobs, ProgressBar(progress)
    )
    run.notes += [notice.text for notice in notes]
    evidence = _raw(judged, scale) | {
        name: Evidence.from_log_likelihoods(arrange([logs for logs, _ in parts]), trials.classes)
        for name, parts in outputs.items()
    }
    setting = Setting(operating_points(len(trials.classes)), bootstrap, seed)
    assessments = {
        name: assess(Sample(own, judged.codes, trials.target), judged.sources, conditions, setting)
        for name, own in ProgressBar(progress)(evidence.items(), len(evidence), "Measuring")
    }
    losses = {name: trial_losses(own, judged.codes) for name, own in evidence.items()}
    best, differences = compare(losses, judged.codes, judged.sources, models)
    recommended, reason = advice.recommend(best, {name: differences[name] for name in models})
    fold = arrange([np.full(len(split.test), k) for k, split in enumerate(splits, start=1)])
    curves = None
    if grid is not None:
        llrs = {name: np.array([curve for _, curve in parts]) for name, parts in outputs.items()}
        curves = Curves(grid, llrs, training.inputs.terms[0])

    result = Calibration(
        run,
        judged,
        assessments,
        best,
        differences,
        recommended,
        reason,
        use or recommended,
        fold,
        curves,
    )
    result.verdicts = [c.judge(result.method, assessments[result.method].overall) for c in criteria]
    advice.remark_on(result)
    if save is not None and result.passed:
        held_out.freeze(fitter, models[result.method], run, save, force, **_casework(result))
    elif save is not None:
        run.warnings.append(f"No model was saved to {save}, because a required criterion failed.")
    result._finish(out, force)
    return result


def _finite(trials: Trials, training: Trials, coding: Scale) -> FloatArray:
    """The scores, with any infinite LLR moved to the training trials' most extreme finite one."""
    if coding.per_class or not (infinite := np.isinf(coding.to_logs(trials.scores))).any():
        return trials.scores
    usable = np.isfinite(coding.to_logs(training.scores))
    if not usable.any(axis=0).all():
        raise InputError(f"{trials.first_of(infinite)}: that column has no finite value to fit.")
    trials.notes.append(
        f"Moved {counted(int(infinite.sum()), 'infinite value')} to the most extreme finite one "
        f"for fitting; the first is {trials.first_of(infinite)}."
    )
    finite = np.where(usable, training.scores, np.nan)
    return np.where(
        infinite, trials.scores.clip(np.nanmin(finite, 0), np.nanmax(finite, 0)), trials.scores
    )


def _grid(training: LabelledScores) -> FloatArray | None:
    """Where to draw the map from one score to the LR."""
    if len(training.classes) != 2 or training.inputs.count != 1:
        return None
    x = training.inputs(training.scores)[:, 0]
    ends = np.array([np.quantile(x[training.codes == code], [0.001, 0.999]) for code in (0, 1)])
    return np.union1d(
        np.linspace(ends.min(), ends.max(), 150), np.quantile(x, np.linspace(0.01, 0.99, 99))
    )


def _score(
    grid: FloatArray | None, model: EvidenceModel, scores: FloatArray
) -> tuple[Any, list[Any]]:
    curve = None if grid is None else model.evidence_of_inputs(grid[:, None]).llr(*model.classes_)
    return (model.evidence_of_inputs(model.inputs_(scores)).log_likelihoods, curve), []


def _raw(trials: Trials, scale: str | None) -> dict[str, Evidence]:
    """The values as they came, if they were said to be evidence already."""
    if scale is None:
        return {}
    if trials.class_scores:
        return {
            "raw": Evidence.from_log_likelihoods(
                to_log_likelihoods(trials.scores, scale), trials.classes
            )
        }
    if len(trials.classes) == 2 and len(trials.roles.scores) == 1 and trials.target is not None:
        return {"raw": Evidence.from_llr(Scale(scale).to_logs(trials.scores)[:, 0], trials.classes)}
    trials.notes.append(
        "There is no raw row: that needs one LR for a known --target, or a column for each class."
    )
    return {}


def _casework(result: Calibration) -> dict[str, Any]:
    scores, run = result.methods[result.method].performance, result.run
    validation = {
        "design": run.design,
        "counts": run.counts,
        "sources": run.sources,
        **scores.to_dict(),
    }
    validation |= {"requirements": [asdict(v) for v in result.verdicts], "warnings": run.warnings}
    bounds = (scores["elub_lower"], scores["elub_upper"]) if scores.two_classes else None
    return {"target": run.target, "elub_log10": bounds, "validation": strict(validation)}
