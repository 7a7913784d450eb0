"""From each method's held-out evidence to a recommendation: what `calibrate` and `compare` share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from evidstat.casework.wording.propositions import check_propositions
from evidstat.core.arrays import FloatArray
from evidstat.core.notices import Notice
from evidstat.evidence import Evidence
from evidstat.io.trials import Trials
from evidstat.models.conditional.balance import balanced_within_conditions
from evidstat.report.progress import as_progress
from evidstat.results.base import with_notices
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.paired_tests import compare
from evidstat.validation.recommendation import recommend
from evidstat.validation.setting import Setting
from evidstat.workflows.options import ValidationOptions
from evidstat.workflows.steps import cautions
from evidstat.workflows.steps.command import record
from evidstat.workflows.steps.held_out import HeldOut, with_issued
from evidstat.workflows.steps.measures import Measuring
from evidstat.workflows.steps.pooling import Pooling
from evidstat.workflows.steps.splits import Plan


@dataclass(frozen=True)
class Judging:
    """How a call's methods are to be judged. It is made first, so that no long fit is in vain."""

    options: ValidationOptions
    measuring: Measuring

    @classmethod
    def of(
        cls, options: ValidationOptions, trials: Trials, setting: Setting, notices: Iterable[Notice]
    ) -> "Judging":
        check_propositions(options.words, trials.classes, trials.target)
        return cls(options, Measuring.of(options, Pooling(trials, trials), setting, notices))

    def result(
        self,
        trials: Trials,
        plan: Plan,
        held_out: HeldOut,
        descriptions: Mapping[str, str],
        raw: Mapping[str, Evidence],
        kind: type[CalibrateResult] = CalibrateResult,
    ) -> CalibrateResult:
        """`descriptions` go from the simplest method. `raw` evidence is measured, and never chosen."""
        methods, measuring = held_out.evidence, self.measuring
        assessments = measuring.assess_each({**raw, **methods}, as_progress(self.options.progress))
        assessments = with_issued(assessments, held_out, trials, measuring.setting)
        losses = {name: own.sample.losses() for name, own in assessments.items()}
        weights = measuring.weighting.weights if measuring.weighting else None
        best, differences = compare(losses, trials.codes, trials.sources, methods, weights)

        verdicts = {
            n: [c.judge(n, assessments[n].overall) for c in measuring.criteria] for n in methods
        }
        passing = [name for name in methods if all(verdict.passed for verdict in verdicts[name])]
        costs = {name: assessments[name].performance["cllr"] for name in methods}
        recommended, reason = recommend(costs, list(descriptions), passing)
        doubts = []
        if balanced := _balanced_costs({name: losses[name] for name in methods}, trials):
            fairer, why = recommend(balanced, list(descriptions), passing)
            if fairer != recommended:
                doubts = [cautions.shares_flatter(recommended, fairer, balanced)]
                recommended, reason = fairer, f"{why}, with the classes balanced in each condition"
        method = self.options.use or recommended

        design = [
            *plan.design[:-1],
            f"{plan.design[-1]}; {measuring.resampling}",
            *measuring.design,
        ]
        notices = [
            *plan.notices,
            *measuring.notices,
            *cautions.about_sample(trials),
            *held_out.notices,
            *doubts,
        ]
        result = kind(
            run=record(self.options, trials, design, notices),
            trials=trials,
            methods=assessments,
            descriptions=dict.fromkeys(raw, "the values as they came")
            | {name: descriptions[name] for name in methods},
            best=best,
            differences=differences,
            recommended=recommended,
            reason=reason,
            method=method,
            fold=held_out.fold,
            curves=held_out.curves,
            passing=passing,
            verdicts=verdicts[method],
        )
        return with_notices(result, cautions.about_calibration(result))


def _balanced_costs(losses: Mapping[str, FloatArray], trials: Trials) -> dict[str, float]:
    """Each Cllr where the conditions of ``--condition`` say nothing of the class, if there are any.

    Scores that betray a condition let a pooled method gain from its share of targets.
    """
    if trials.covariates is None:
        return {}
    weights = balanced_within_conditions(trials.covariates, trials.codes, len(trials.classes))
    return {
        name: float(weights @ own / weights.sum()) for name, own in losses.items() if weights.any()
    }
