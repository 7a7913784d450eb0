"""Everything that is measured about one system's evidence on one set of trials."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence
from evidstat.idempotence.calibration import CalibrationTest, check_calibration
from evidstat.idempotence.normality import GaussianTest, check_normality
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.bounds import dev_pav_of, elub_of
from evidstat.metrics.multiclass import (
    average_cost,
    balanced_mean,
    confusion,
    pair_evaluations,
    trial_losses,
)
from evidstat.metrics.operating import OperatingPoint
from evidstat.validation.bootstrap import NO_INTERVAL, Bootstrap, Interval

COMMON_MEASURES = ("cllr", "cllr_upper", "cllr_recalibrated", "accuracy", "calibration_p")
BINARY_MEASURES = (
    "cllr_min", "cllr_cal", "eer", "min_dcf", "act_dcf", "misleading_targets",
    "misleading_nontargets", "dev_pav", "elub_lower", "elub_upper",
)  # fmt: skip


@dataclass(frozen=True)
class Setting:
    """How to measure: where to take the detection cost, and how to resample."""

    points: Sequence[OperatingPoint]
    replicates: int
    seed: int
    target: str | None = None


@dataclass(frozen=True)
class Cost:
    """The detection cost at one operating point."""

    p_target: float
    c_miss: float
    c_fa: float
    min: float
    actual: float
    min_ci: Interval = NO_INTERVAL
    actual_ci: Interval = NO_INTERVAL


@dataclass(frozen=True)
class Pair:
    """The measures of two classes, on their trials alone."""

    classes: tuple[str, str]
    cllr: float
    cllr_min: float
    eer: float


@dataclass(frozen=True)
class Binary:
    """The measures that exist for two classes only. Misleading means on the wrong side of LR 1."""

    cllr_min: float
    cllr_cal: float
    eer: float
    dcf: list[Cost]
    misleading_targets: float
    misleading_nontargets: float
    elub_log10: Interval = NO_INTERVAL
    dev_pav: float = math.nan
    cllr_min_ci: Interval = NO_INTERVAL
    cllr_cal_ci: Interval = NO_INTERVAL
    eer_ci: Interval = NO_INTERVAL


@dataclass(frozen=True)
class Scores:
    """The costs of some trials. Those that need a class which the trials lack are NaN."""

    counts: list[int]
    cllr: float
    cllr_ci: Interval
    accuracy: float
    pairs: list[Pair]
    binary: Binary | None

    def to_dict(self) -> dict[str, Any]:
        figures = asdict(self)
        del figures["counts"]
        return figures | (figures.pop("binary") or {})


@dataclass(frozen=True)
class Assessment:
    """A system's evidence, with its costs overall and by condition, and the two checks."""

    evidence: Evidence
    scores: Scores
    evaluations: dict[tuple[str, str], Evaluation]
    confusion: IntArray
    calibration: CalibrationTest
    normality: GaussianTest
    cavg: dict[float, float] = field(default_factory=dict)
    conditions: dict[tuple[str, str], Scores] = field(default_factory=dict)

    @property
    def cllr_recalibrated(self) -> float:
        """Cllr after the best scale and offsets."""
        return self.scores.cllr - self.calibration.bits_lost

    def measures(self) -> dict[str, float]:
        """The figures that a criterion can name. Costs are the mean over the operating points."""
        scores = self.scores
        values = (scores.cllr, scores.cllr_ci[1], self.cllr_recalibrated, scores.accuracy)
        common = dict(zip(COMMON_MEASURES, (*values, self.calibration.pvalue), strict=True))
        if scores.binary:
            return common | binary_measures(scores.binary)
        return common | {"cavg": float(np.mean(list(self.cavg.values())))}

    def to_dict(self) -> dict[str, Any]:
        classes = self.evidence.classes
        figures = self.scores.to_dict() | {
            "cllr_recalibrated": self.cllr_recalibrated,
            "confusion": self.confusion.tolist(),
            "calibration_test": self.calibration.to_dict(),
            "gaussian_test": self.normality.to_dict(),
            "by": [
                {"column": column, "value": value}
                | {"counts": dict(zip(classes, scores.counts, strict=True))}
                | scores.to_dict()
                for (column, value), scores in self.conditions.items()
            ],
        }
        if self.cavg:
            figures["cavg"] = [{"beta": beta, "cost": cost} for beta, cost in self.cavg.items()]
        return figures


def binary_measures(binary: Binary) -> dict[str, float]:
    """The two-class figures that a criterion can name."""
    extra = {
        "min_dcf": float(np.mean([cost.min for cost in binary.dcf])),
        "act_dcf": float(np.mean([cost.actual for cost in binary.dcf])),
        "elub_lower": binary.elub_log10[0],
        "elub_upper": binary.elub_log10[1],
    }
    return {
        name: extra[name] if name in extra else getattr(binary, name) for name in BINARY_MEASURES
    }


def measure_names(classes: int) -> tuple[str, ...]:
    """The keys of `Assessment.measures`."""
    return COMMON_MEASURES + (BINARY_MEASURES if classes == 2 else ("cavg",))


def assess(
    evidence: Evidence,
    codes: IntArray,
    sources: Sources | None,
    conditions: Mapping[tuple[str, str], IntArray],
    setting: Setting,
) -> Assessment:
    """Measure evidence. `conditions` gives the rows of each (column, value)."""
    evaluations, matrix = (
        pair_evaluations(evidence, codes, setting.target),
        confusion(evidence, codes),
    )
    cllr = _cllr(evidence, codes, evaluations)
    # On millions of trials, the calibration check takes as long as all the rest.
    with ThreadPoolExecutor(1) as pool:
        checking = pool.submit(check_calibration, evidence, codes, sources, cllr)
        scores = _scores(evidence, codes, sources, setting, evaluations, matrix)
        normality = check_normality(evidence, codes, sources)
        calibration = checking.result()
    by = {}
    for condition, rows in conditions.items():
        part, labels = evidence[rows], codes[rows]
        measured = pair_evaluations(part, labels, setting.target), confusion(part, labels)
        by[condition] = _scores(
            part, labels, sources[rows] if sources else None, setting, *measured
        )
    cavg = {}
    if len(evidence.classes) > 2:
        cavg = {point.beta: average_cost(evidence, codes, point) for point in setting.points}
    return Assessment(evidence, scores, evaluations, matrix, calibration, normality, cavg, by)


def _cllr(
    evidence: Evidence, codes: IntArray, evaluations: dict[tuple[str, str], Evaluation]
) -> float:
    if len(evidence.classes) == 2:
        return next(iter(evaluations.values())).cllr
    return balanced_mean(trial_losses(evidence, codes), codes)


def _scores(
    evidence: Evidence,
    codes: IntArray,
    sources: Sources | None,
    setting: Setting,
    evaluations: dict[tuple[str, str], Evaluation],
    matrix: IntArray,
) -> Scores:
    counts = matrix.sum(axis=1)
    accuracy = float(np.trace(matrix) / counts.sum())
    pairs = [Pair(names, e.cllr, e.cllr_min, e.eer) for names, e in evaluations.items()]
    if not counts.all():
        return Scores(counts.tolist(), math.nan, NO_INTERVAL, accuracy, pairs, None)
    two = next(iter(evaluations.values())) if len(counts) == 2 else None
    cllr = _cllr(evidence, codes, evaluations)
    binary, interval = _binary(two, setting.points) if two else None, NO_INTERVAL
    if setting.replicates:
        bootstrap = Bootstrap(codes, sources, setting.replicates, setting.seed)
        replicates = bootstrap.balanced_means(trial_losses(evidence, codes))
        interval = bootstrap.interval(cllr, replicates)
        if two and binary:
            llr = evidence.llr(*evidence.classes)
            binary = _with_intervals(binary, bootstrap, llr, two, replicates, setting.points)
    return Scores(counts.tolist(), cllr, interval, accuracy, pairs, binary)


def _binary(evaluation: Evaluation, points: Sequence[OperatingPoint]) -> Binary:
    costs = []
    for point in points:
        where = point.p_target, point.c_miss, point.c_fa
        costs.append(Cost(*where, evaluation.min_dcf(*where), evaluation.act_dcf(*where)))
    return Binary(
        cllr_min=evaluation.cllr_min,
        cllr_cal=max(evaluation.cllr - evaluation.cllr_min, 0.0),
        eer=evaluation.eer,
        dcf=costs,
        misleading_targets=float(evaluation.error_rates(0.0)[0]),
        misleading_nontargets=float(evaluation.error_rates(math.nextafter(0, 1))[1]),
        elub_log10=elub_of(evaluation),
        dev_pav=dev_pav_of(evaluation),
    )


def _with_intervals(
    binary: Binary,
    bootstrap: Bootstrap,
    llr: FloatArray,
    evaluation: Evaluation,
    cllrs: FloatArray,
    points: Sequence[OperatingPoint],
) -> Binary:
    ranks = bootstrap.rank_measures(llr, evaluation, points)
    costs = [
        replace(
            cost,
            min_ci=bootstrap.optimum_interval(cost.min, least, 1.0),
            actual_ci=bootstrap.interval(cost.actual, actual),
        )
        for cost, least, actual in zip(binary.dcf, ranks.min_dcf.T, ranks.act_dcf.T, strict=True)
    ]
    gap = NO_INTERVAL
    if math.isfinite(binary.cllr_cal):
        gap = bootstrap.gap_interval(binary.cllr_cal, cllrs[~np.isnan(cllrs)] - ranks.cllr_min)
    return replace(
        binary,
        dcf=costs,
        cllr_min_ci=bootstrap.optimum_interval(binary.cllr_min, ranks.cllr_min, 1.0),
        cllr_cal_ci=gap,
        eer_ci=bootstrap.optimum_interval(binary.eer, ranks.eer, 0.5),
    )
