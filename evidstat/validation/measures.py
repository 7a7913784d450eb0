"""The measures of a system's evidence.

To add one, give it an entry in `MEASURES`. That puts it in the text, the JSON and the page, in the
``--by`` tables, and among the names that ``--require`` takes.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from evidstat.metrics.bounds import dev_pav_of, elub_of
from evidstat.metrics.multiclass import average_cost
from evidstat.metrics.steps import A_DCF_THRESHOLD
from evidstat.metrics.thresholds import empirical_eer, false_alarm_threshold, min_dcf_threshold
from evidstat.validation.identification import RANKS
from evidstat.validation.misleading import worst_misleading
from evidstat.validation.setting import ABOVE_ZERO

Places = Literal["points", "false_alarms", "asv_rates", "spoof_class", "decisions", "searches"]


class Needs(Enum):
    """What a measure's `compute` is given."""

    TOTALS = auto()  # `Totals`, so it can be streamed, and its interval is quick
    TRIALS = auto()  # a `Sample`; its interval copies the trials for each replicate
    ASSESSMENT = auto()  # the `Assessment` of the pooled trials; no interval, and not by condition


@dataclass(frozen=True)
class Measure:
    """One figure that describes labelled evidence.

    Attributes
    ----------
    key, label : Its name in JSON and ``--require``, and its name in tables.
    compute, needs : How to work it out, and from what.
    classes : Whether it exists for "two" classes, for "more", or for "any" number.
    at : A sequence of `Setting`. `compute` then also takes each of its items, and with none the
        measure is left out. A criterion is held against the mean.
    rate, highest : Whether it is a share and not a cost, and the highest value that means anything.
    interval : The rule of `Bootstrap.interval` that suits it, if it has an interval.
    tables : Which show it: those of "two" classes, of "more" classes, "by" condition, and of
        the "decisions" in each condition.
    short_label : Its heading in a table by condition, if `label` is too long.
    by_rank : Whether only the order of the values counts, and not their scale.
    of_model : Whether it exists only for a model that issues LRs.
    among : The trials that it is a rate of, whose number limits what it can show.
    subject, is_log10_lr : How a criterion's sentence begins, if not with `label`; and whether it is
        worded as an LR there.
    json_key : Its key where that differs, or "" if the JSON has it in another form.
    """

    key: str
    label: str
    compute: Callable[..., float]
    needs: Needs = Needs.TOTALS
    classes: Literal["two", "more", "any"] = "two"
    at: Places | None = None
    rate: bool = False
    highest: float = math.inf
    interval: Literal["cost", "cllr", "optimum", "gap", "success"] | None = None
    tables: Collection[str] = ("two", "more", "by")
    json_key: str | None = None
    short_label: str = ""
    by_rank: bool = False
    of_model: bool = False
    among: Literal["targets", "nontargets", "each class", "trials", "searches"] | None = None
    subject: str = ""
    is_log10_lr: bool = False

    @property
    def streamable(self) -> bool:
        return self.needs is Needs.TOTALS and self.key != "auc"


# fmt: off
MEASURES = [
    Measure(
        "cllr", "Cllr", lambda totals: totals.cllr, classes="any", interval="cllr",
        subject="The cost, Cllr,",
    ),
    Measure(
        "cllr_upper", "Upper end of Cllr", lambda whole: whole.performance.interval("cllr")[1],
        Needs.ASSESSMENT, classes="any", tables=(), json_key="",
        subject="The upper 95% limit of the cost",
    ),
    Measure(
        "cllr_recalibrated", "After best scale and offsets",
        lambda whole: whole.calibration.recalibrated,
        Needs.ASSESSMENT, classes="any", tables=("more",),
        subject="The cost after the best scale and offsets",
    ),
    Measure(
        "accuracy", "Accuracy", lambda totals: totals.correct / totals.counts.sum(),
        classes="any", rate=True, highest=1.0, tables=(), among="trials",
        subject="The accuracy",
    ),
    Measure(
        "calibration_p", "Calibration test", lambda whole: whole.calibration.pvalue,
        Needs.ASSESSMENT, classes="any", rate=True, highest=1.0, tables=(), json_key="",
        subject="The p-value of the calibration test",
    ),
    Measure(
        "cllr_min", "Cllr-min", lambda totals: totals.hull.cllr_min, highest=1.0, interval="optimum",
        subject="The cost after perfect calibration, Cllr-min,", by_rank=True,
    ),
    Measure(
        "cllr_cal", "Cllr - Cllr-min", lambda totals: max(totals.cllr - totals.hull.cllr_min, 0.0),
        interval="gap", tables=("two",),
        subject="The cost of miscalibration",
    ),
    Measure(
        "eer", "EER on the hull", lambda totals: totals.hull.eer, rate=True, highest=0.5,
        interval="optimum", short_label="EER", among="each class",
        subject="The equal error rate", by_rank=True,
    ),
    Measure(
        "eer_empirical", "Empirical EER", lambda sample: empirical_eer(sample.pair)[0],
        Needs.TRIALS, rate=True, highest=1.0, tables=("two",), among="each class",
        subject="The empirical equal error rate", by_rank=True,
    ),
    Measure(
        "auc", "AUC", lambda totals: totals.auc, rate=True, highest=1.0, interval="success", tables=("two",),
        subject="The area under the ROC curve", by_rank=True,
    ),
    Measure(
        "eer_threshold", "Threshold at the empirical EER", lambda sample: empirical_eer(sample.pair)[1],
        Needs.TRIALS, tables=(),
        subject="The threshold at the empirical EER",
    ),
    Measure(
        "min_dcf", "minDCF", lambda totals, point: totals.hull.min_dcf(point),
        at="points", highest=1.0, interval="optimum", json_key="min", by_rank=True,
    ),
    Measure(
        "act_dcf", "actDCF", lambda totals, point: point.cost(*totals.error_rates(point.threshold)),
        at="points", interval="cost", json_key="actual",
    ),
    Measure(
        "dcf_threshold", "Threshold at minDCF",
        lambda sample, point: min_dcf_threshold(sample.pair, point),
        Needs.TRIALS, at="points", tables=(), json_key="threshold",
        subject="The threshold at minDCF",
    ),
    Measure(
        "miss_rate", "Miss rate", lambda totals, rate: totals.steps.miss_at(rate),
        at="false_alarms", rate=True, highest=1.0, interval="cost", short_label="Miss", among="targets",
        subject="The miss rate at the given false-alarm rate", by_rank=True,
    ),
    Measure(
        "miss_threshold", "Threshold at a false-alarm rate",
        lambda sample, rate: false_alarm_threshold(sample.pair, rate),
        Needs.TRIALS, at="false_alarms", tables=(), json_key="threshold",
        subject="The threshold at the given false-alarm rate",
    ),
    Measure(
        "a_dcf", "min a-DCF", lambda totals, _: totals.steps.a_dcf(),
        at="spoof_class", highest=1.0, interval="optimum", tables=("two",), by_rank=True,
    ),
    Measure(
        "act_a_dcf", "act a-DCF", lambda totals, _: totals.a_dcf_at[A_DCF_THRESHOLD],
        at="spoof_class", interval="cost", tables=("two",),
    ),
    Measure(
        "t_dcf", "min t-DCF", lambda totals, rates: totals.steps.t_dcf(rates),
        at="asv_rates", highest=1.0, interval="optimum", short_label="t-DCF", by_rank=True,
    ),
    Measure(
        "threshold_miss_rate", "Miss rate", lambda totals, given: totals.error_rates(given.llr)[0],
        at="decisions", rate=True, highest=1.0, interval="cost", tables=("two", "decisions"),
        json_key="miss_rate", among="targets",
        subject="The miss rate at the threshold", by_rank=True,
    ),
    Measure(
        "false_alarm_rate", "False-alarm rate", lambda totals, given: totals.error_rates(given.llr)[1],
        at="decisions", rate=True, highest=1.0, interval="cost", tables=("two", "decisions"),
        among="nontargets",
        subject="The false-alarm rate at the threshold", by_rank=True,
    ),
    Measure(
        "hter", "HTER", lambda totals, given: sum(totals.error_rates(given.llr)) / 2,
        at="decisions", rate=True, highest=1.0, interval="cost", tables=("two", "decisions"),
        among="each class", by_rank=True,
    ),
    Measure(
        "worst_false_alarm_rate", "Worst false-alarm rate", lambda whole, _: whole.worst_accepted[1],
        Needs.ASSESSMENT, at="decisions", rate=True, highest=1.0, tables=(), among="nontargets",
        subject="The false-alarm rate of the worst condition", by_rank=True,
    ),
    *(
        Measure(
            f"rank_{rank}", f"Rank {rank}", lambda whole, _, rank=rank: whole.identification.rate_at(rank),
            Needs.ASSESSMENT, at="searches", rate=True, highest=1.0, tables=(), json_key="", among="searches",
            subject=f"The share of searches that find their mate by rank {rank}", by_rank=True,
        )
        for rank in RANKS
    ),
    Measure(
        "misleading_targets", "Targets with LR < 1", lambda totals: totals.error_rates(0.0)[0],
        rate=True, highest=0.99, tables=(), among="targets",
        subject="The share of targets with an LR under 1",
    ),
    Measure(
        "misleading_nontargets", "Non-targets with LR > 1",
        lambda totals: totals.error_rates(ABOVE_ZERO)[1],
        rate=True, highest=0.99, tables=(), among="nontargets",
        subject="The share of non-targets with an LR over 1",
    ),
    Measure(
        "worst_misleading_log10", "Strongest misleading LR",
        lambda sample: worst.log10 if (worst := worst_misleading(sample)) else 0.0,
        Needs.TRIALS, classes="any", tables=(),
        subject="The strongest misleading LR before any limits", is_log10_lr=True,
    ),
    Measure("dev_pav", "devPAV", lambda sample: dev_pav_of(sample.pair), Needs.TRIALS, tables=()),
    Measure(
        "elub_lower", "Lower bound", lambda sample: elub_of(sample.pair, sample.effective_sizes)[0],
        Needs.TRIALS, tables=(), json_key="",
        subject="The lower bound if trials were independent", is_log10_lr=True,
    ),
    Measure(
        "elub_upper", "Upper bound", lambda sample: elub_of(sample.pair, sample.effective_sizes)[1],
        Needs.TRIALS, tables=(), json_key="",
        subject="The upper bound if trials were independent", is_log10_lr=True,
    ),
    Measure(
        "cllr_issued", "Cllr as issued", lambda whole: whole.issued_figure("cllr"),
        Needs.ASSESSMENT, classes="any", tables=(), of_model=True,
        subject="The cost of the LRs as they are issued",
    ),
    Measure(
        "issued_lower", "Lower bound as issued", lambda whole: whole.issued_figure("lower"),
        Needs.ASSESSMENT, tables=(), of_model=True,
        subject="The lowest LR that can be reported", is_log10_lr=True,
    ),
    Measure(
        "issued_upper", "Upper bound as issued", lambda whole: whole.issued_figure("upper"),
        Needs.ASSESSMENT, tables=(), of_model=True,
        subject="The strongest LR that can be reported", is_log10_lr=True,
    ),
    Measure(
        "cavg", "Cavg",
        lambda sample, point: average_cost(sample.evidence, sample.codes, point, sample.weights),
        Needs.TRIALS, classes="more", at="points", json_key="cost",
    ),
]
# fmt: on


def measures_for(classes: int) -> list[Measure]:
    """The measures that exist for so many classes."""
    return [m for m in MEASURES if m.classes in ("any", "two" if classes == 2 else "more")]
