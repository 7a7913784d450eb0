"""`evaluate`: judge values that already claim to be LRs or likelihoods. It fits nothing."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.scales import to_log_likelihoods
from evidstat.evidence import Evidence
from evidstat.io.options import Data, FilePath, Names, as_names
from evidstat.io.trials import Trials, read_trials
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.multiclass import trial_losses
from evidstat.metrics.operating import OperatingPoint, operating_points
from evidstat.report import folder, summaries
from evidstat.report.progress import ProgressBar
from evidstat.report.text import TextTable
from evidstat.validation.assessment import Assessment, assess
from evidstat.validation.comparison import Difference, compare
from evidstat.validation.criteria import Criterion, Verdict
from evidstat.validation.measures import measures_for
from evidstat.validation.performance import Performance, Setting
from evidstat.validation.totals import Sample
from evidstat.workflows import common
from evidstat.workflows.result import Result, Run

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from evidstat.report.page import Page
    from evidstat.workflows.streaming import Streamed


class Judgement(Result):
    """What the in-memory and the streamed result of `evaluate` share: the best system's costs."""

    files = (folder.PAGE, folder.SUMMARY, folder.RESULTS)
    performance: Performance

    @property
    def cllr(self) -> float:
        return self.performance["cllr"]

    @property
    def cllr_min(self) -> float:
        """NaN with more than two classes."""
        return self.performance["cllr_min"]

    @property
    def eer(self) -> float:
        """NaN with more than two classes."""
        return self.performance["eer"]


@dataclass(repr=False, eq=False)
class Evaluated(Judgement):
    """The result of `evaluate`. Each score column is one of `systems`; `best` has the least Cllr."""

    run: Run
    trials: Trials
    systems: dict[str, Assessment]
    best: str
    performance: Performance
    differences: dict[str, Difference]
    points: Sequence[OperatingPoint]
    verdicts: list[Verdict] = field(default_factory=list)

    def tidy(self) -> "pd.DataFrame":
        """A row for each system: its Cllr with an interval, and its test against the best."""
        return common.tidy_scores(
            {n: a.performance for n, a in self.systems.items()}, self.differences
        )

    def plot(self) -> "Figure":
        return common.overview_figure(self.systems, self.best)

    @property
    def _lead(self) -> str:
        return self.best

    def _blocks(self) -> list[str | TextTable | None]:
        return summaries.evaluation_blocks(self)

    def _figures(self) -> dict[str, Any]:
        systems = common.assessment_figures(self.systems, self.differences)
        return {"best": self.best, **self.systems[self.best].to_dict(), "systems": systems}

    def _rows(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            common.trial_columns(self.trials) | common.evidence_columns(self.systems)
        )

    def _page(self) -> "Page":
        from evidstat.report.pages import evaluation_page

        return evaluation_page(self)


def evaluate(
    data: "Data | Sequence[FilePath] | None" = None,
    *,
    label: str | None = None,
    score: Names = None,
    source: Names | Literal[False] = None,
    target: object = None,
    key: "Data | None" = None,
    targets: "Data | None" = None,
    nontargets: "Data | None" = None,
    scale: str | None = None,
    p_target: float | Sequence[float] | None = None,
    c_miss: float | None = None,
    c_fa: float | None = None,
    preset: str | None = None,
    seed: int = 0,
    bootstrap: int = 1000,
    by: Names = None,
    require: Names = None,
    verbal_scale: str | None = None,
    stream: bool = False,
    scheduler: str | None = None,
    drop_missing: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    limits: Mapping[str, int] | None = None,
    out: FilePath | None = None,
    force: bool = False,
    progress: bool = False,
) -> "Evaluated | Streamed":
    """Measure the LRs or likelihoods in a file or a data frame.

    The keywords are the options of ``evidstat evaluate``; ``source=False`` is ``--no-source``.
    Several files, a folder, `stream` or `scheduler` select the streaming mode, for two classes. A
    report is written only if `out` names a folder.
    """
    given = dict(locals())
    reading = common.reading_from(given)
    points = operating_points(2, p_target, c_miss, c_fa, preset)
    parts = list(data) if isinstance(data, list | tuple) else [data]
    Evaluated._check_out(out, (*parts, key, targets, nontargets), force)
    in_folder = any(isinstance(part, str | os.PathLike) and Path(part).is_dir() for part in parts)
    result: Evaluated | Streamed
    if stream or scheduler or in_folder or len(parts) > 1:
        from evidstat.workflows.streaming import evaluate_parts

        result = evaluate_parts(parts, reading, points, evaluate, given)
        result._finish(out, force)
        return result

    trials = read_trials(parts[0] if parts else None, reading, key, targets, nontargets)
    criteria = [
        Criterion.parse(text, measures_for(len(trials.classes))) for text in as_names(require)
    ]
    conditions = common.condition_rows(trials, reading.limits)
    run = common.start_run(evaluate, given, trials)
    evidence = _systems(trials, scale, run)
    run.design.append(common.resampling(trials, bootstrap).capitalize())
    run.warnings += common.sample_warnings(trials)
    points = operating_points(len(trials.classes), p_target, c_miss, c_fa, preset)
    setting = Setting(points, bootstrap, seed)
    systems = {
        name: assess(Sample(own, trials.codes, trials.target), trials.sources, conditions, setting)
        for name, own in ProgressBar(progress)(evidence.items(), len(evidence), "Measuring")
    }
    best = next(iter(systems))
    differences = {best: Difference(0.0)}
    if len(systems) > 1:
        losses = {name: trial_losses(own, trials.codes) for name, own in evidence.items()}
        best, differences = compare(losses, trials.codes, trials.sources)
    for name, assessment in systems.items():
        run.warnings += _faults(name, assessment, trials)
    verdicts = [c.judge(name, a.overall) for c in criteria for name, a in systems.items()]
    result = Evaluated(
        run, trials, systems, best, systems[best].performance, differences, setting.points, verdicts
    )
    result._finish(out, force)
    return result


def _systems(trials: Trials, scale: str | None, run: Run) -> dict[str, Evidence]:
    """The evidence that the columns claim to be."""
    columns, classes = trials.roles.scores, trials.classes
    if trials.class_scores:
        used = common.settle_scale(
            "the class scores", scale or ("prob" if trials.probabilities else None), run
        )
        logs = to_log_likelihoods(trials.scores, trials.encoding(used).name)
        return {"scores": Evidence.from_log_likelihoods(logs, classes)}
    if len(classes) > 2 or trials.probabilities:
        raise InputError(
            f"To evaluate the classes {listed(classes)}, name a score column after each; found "
            f"{listed(columns)}. To turn other scores into evidence, use 'evidstat calibrate'."
        )
    common.require_target(trials.target, classes)
    systems = {}
    for index, name in enumerate(columns):
        own = trials.with_score(index)
        llr = own.encoding(common.settle_scale(name, scale, run)).to_logs(own.scores)[:, 0]
        systems[name] = Evidence.from_llr(llr, classes)
    return systems


def _faults(name: str, assessment: Assessment, trials: Trials) -> list[str]:
    """Signs that the values are not what they were taken for."""
    if len(trials.classes) > 2:
        return []
    (evaluation,) = assessment.sample.pairs.values()
    first, second = evaluation.targets, evaluation.nontargets
    faults = []
    if evaluation.cllr == np.inf:
        llr = assessment.evidence.llr(*trials.classes)
        rows = np.flatnonzero(llr == np.where(trials.codes == 0, -np.inf, np.inf))
        if len(rows):
            faults.append(
                f"Cllr is infinite: {quoted(name)} is certain and wrong on "
                f"{counted(len(rows), 'trial')}, first at {trials.where(rows[0])}. The rank "
                "measures still hold."
            )
    if evaluation.eer > 0.3 and Evaluation(second, first).eer < evaluation.eer - 0.05:
        faults.append(common.reversed_warning(name, trials.classes[0]))
    elif min(first[0], second[0]) >= 0 and max(first[-1], second[-1]) > 0:
        faults.append(
            f"No value of {quoted(name)} gives an LR below 1. If they are LRs or probabilities, "
            "pass --scale; if they are plain scores, use 'evidstat calibrate'."
        )
    return faults
