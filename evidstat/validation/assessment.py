"""Everything that is measured about one system's evidence on one set of trials."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.pair_bounds import pair_matrix, pair_range
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence
from evidstat.idempotence.calibration import CalibrationTest, check_calibration
from evidstat.idempotence.normality import GaussianTest, check_normality
from evidstat.metrics import thresholds
from evidstat.validation.identification import Identification
from evidstat.validation.measures import Needs, measures_for
from evidstat.validation.misleading import Misled, Worst, misled, worst_misleading
from evidstat.validation.performance import Performance, estimate, measure_sample, measure_some
from evidstat.validation.questions.across import Across
from evidstat.validation.questions.bands import Band
from evidstat.validation.questions.sources import BySource
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample

DESIGN = "control:recovered replicates"  # the condition of the trials of ``--replicates``
A_DCFS = ("a_dcf", "act_a_dcf")

# The conditions share so many. An interval needs only their deviation, which 50 give to within a tenth.
_CONDITION_REPLICATES, _LEAST_REPLICATES = 20_000, 50


@dataclass(frozen=True)
class AsIssued:
    """The evidence that would be issued, its Cllr, and the share that was held at a limit.

    Attributes
    ----------
    bounds_log10, bounds_count : The saved model's bounds, for each class against each other; and whether
        they count "sources" or "trials".
    worst : The strongest misleading LR within those bounds.
    """

    sample: Sample
    performance: Performance
    share_bounded: float
    bounds_log10: FloatArray | None
    bounds_count: str
    worst: Worst | None
    bands: Sequence[Band] = ()

    @property
    def worst_log10(self) -> float:
        return self.worst.log10 if self.worst else 0.0

    def to_dict(self) -> dict[str, Any]:
        bounds = self.bounds_log10
        return {
            "cllr": self.performance["cllr"],
            "cllr_ci": self.performance.interval("cllr"),
            "share_bounded": self.share_bounded,
            "worst_misleading_log10": self.worst_log10,
            "bounds_log10": bounds
            if bounds is None or len(bounds) > 2
            else pair_range(bounds, 0, 1),
            "bounds_count": self.bounds_count,
            "bands": [band.to_dict() for band in self.bands],
        }


@dataclass(frozen=True)
class MixedAssessment:
    """Cases with one or more recovered fragments: their Cllr with no limits and as issued, and the errors."""

    unbounded: Performance
    issued: Performance
    misled: list[Misled]
    most_sources: int
    most_fragments: int

    def to_dict(self) -> dict[str, Any]:
        free, held = (
            {"cllr": p["cllr"], "cllr_ci": p.interval("cllr")}
            for p in (self.unbounded, self.issued)
        )
        return free | {
            "issued": held,
            "counts": {errors.name: errors.trials for errors in self.misled},
            "misleading": [errors.to_dict() for errors in self.misled],
            "most_sources": self.most_sources,
            "most_fragments": self.most_fragments,
        }


@dataclass(frozen=True)
class Assessment:
    """A system's evidence, its performance pooled and by (column, value), and the two checks."""

    sample: Sample
    sources: Sources | None
    performance: Performance
    conditions: dict[tuple[str, str], Performance]
    calibration: CalibrationTest
    normality: GaussianTest
    misled: list[Misled]
    against_all: dict[tuple[str, str], str]  # the class that a condition of one class borrows
    issued: AsIssued | None = None  # for a method, as its saved model would run
    fragments: MixedAssessment | None = None  # by `compare`, as is the next
    one_row: MixedAssessment | None = None  # with one recovered row
    pair: Sequence[str] = ()  # the two classes that the next three are about
    bands: Sequence[Band] = ()
    by_source: BySource | None = None
    across: Across | None = None  # with ``calibrate --across``
    identification: Identification | None = None  # with ``evaluate --search``
    tandem: Performance | None = None  # of three classes, the a-DCF of a campaign's weighted LR

    @property
    def evidence(self) -> Evidence:
        return self.sample.evidence

    @property
    def stated_bands(self) -> Sequence[Band]:
        """Those of the LRs that a case would get."""
        return self.issued.bands if self.issued else self.bands

    @cached_property
    def worst(self) -> Worst | None:
        return worst_misleading(self.sample)

    @cached_property
    def refuted(self) -> Worst | None:
        return worst_misleading(self.sample, refuted_only=True)

    @cached_property
    def elub_matrix_log10(self) -> FloatArray:
        """The published measure, which counts trials."""
        if (pooled := self.performance).two_classes:
            return pair_matrix(pooled["elub_lower"], pooled["elub_upper"])
        return self.sample.bounds_log10(None)

    @cached_property
    def bounds_log10(self) -> FloatArray | None:
        """The saved model's bounds or, with no model, those that these trials and sources support."""
        if self.issued:
            return self.issued.bounds_log10
        return self.sample.bounds_log10(self.sources) if self.sources else self.elub_matrix_log10

    @property
    def bounds_count(self) -> str:
        return self.issued.bounds_count if self.issued else "sources" if self.sources else "trials"

    def issued_figure(self, name: str) -> float:
        """The "cllr", or the "lower" or "upper" bound of two classes, as issued. NaN with no model."""
        if self.issued is None:
            return math.nan
        low, high = self.range_log10(*self.evidence.classes[:2]) or (math.nan, math.nan)
        return {"cllr": self.issued.performance["cllr"], "lower": low, "upper": high}[name]

    def range_log10(self, numerator: str, denominator: str) -> tuple[float, float] | None:
        """The least and the greatest LR of one pair of classes."""
        if (bounds := self.bounds_log10) is None:
            return None
        return pair_range(bounds, *map(self.evidence.classes.index, (numerator, denominator)))

    @cached_property
    def overall(self) -> Performance:
        """`performance`, and also the measures that exist only for the pooled trials."""
        pooled = self.performance
        measures = [m for m in measures_for(len(pooled.counts)) if m.needs is Needs.ASSESSMENT]
        estimates = pooled.estimates | estimate(measures, self, pooled.setting)
        estimates |= self.tandem.estimates if self.tandem else {}
        searches = len(self.identification.ranks) if self.identification else 0
        return replace(pooled, estimates=estimates, searches=searches)

    @cached_property
    def eer_of_split_ties(self) -> float | None:
        """The EER by ASVspoof's code, which splits tied scores by class, if that is not the empirical one."""
        if not self.performance.two_classes or self.sample.weighting:
            return None
        theirs = thresholds.eer_of_split_ties(self.sample.pair)
        least_gap = max(
            1 / min(self.performance.counts), 5e-5
        )  # one trial, or what four decimals show
        return theirs if abs(theirs - self.performance["eer_empirical"]) > least_gap else None

    @property
    def worst_accepted(self) -> tuple[tuple[str, str] | None, float]:
        """The condition, such as an attack, with the highest false-alarm rate at the threshold; and that."""
        rates = {
            condition: part["false_alarm_rate"]
            for condition, part in self.conditions.items()
            if self.against_all.get(condition) != self.evidence.classes[1]
        }
        worst = max(rates, key=rates.__getitem__, default=None)
        return worst, rates[worst] if worst else self.performance["false_alarm_rate"]

    def by_replicates(self) -> list[dict[str, Any]]:
        """For JSON, the figures of each design of ``compare --replicates``."""
        return [
            {
                "replicates": name,
                "counts": dict(zip(self.evidence.classes, part.counts, strict=True)),
            }
            | part.to_dict()
            for (column, name), part in self.conditions.items()
            if column == DESIGN
        ]

    def to_dict(self) -> dict[str, Any]:
        tandem = self.tandem.to_dict() if self.tandem else {}
        figures = self.overall.to_dict()
        if "at_threshold" in figures and (worst := self.worst_accepted[0]):
            figures["at_threshold"]["worst"] = dict(zip(("column", "value"), worst, strict=True))
        return figures | {
            **{key: value for key, value in tandem.items() if key.removesuffix("_ci") in A_DCFS},
            **({"identification": self.identification.to_dict()} if self.identification else {}),
            "confusion": self.sample.confusion.tolist(),
            "elub_matrix_log10": self.elub_matrix_log10,
            "misleading": [errors.to_dict() for errors in self.misled],
            "pair": self.pair,
            "bands": [band.to_dict() for band in self.bands],
            "by_source": self.by_source and self.by_source.to_dict(),
            **({"across": self.across.to_list()} if self.across else {}),
            "issued": self.issued and self.issued.to_dict(),
            "calibration_test": self.calibration.to_dict(),
            "gaussian_test": self.normality.to_dict(),
            **({"by_replicates": designs} if (designs := self.by_replicates()) else {}),
            **({"fragments": self.fragments.to_dict()} if self.fragments else {}),
            **({"one_recovered_row": self.one_row.to_dict()} if self.one_row else {}),
            "by": [
                {
                    "column": column,
                    "value": value,
                    "against_all": self.against_all.get((column, value)),
                }
                | {"counts": dict(zip(self.evidence.classes, performance.counts, strict=True))}
                | performance.to_dict()
                for (column, value), performance in self.conditions.items()
            ],
        }


def assess(
    sample: Sample,
    sources: Sources | None,
    conditions: Mapping[tuple[str, str], IntArray],
    setting: Setting,
) -> Assessment:
    """Measure labelled evidence. `conditions` gives the rows of each (column, value).

    Of two classes, a condition that holds only one is measured against all the trials of the other.
    """
    evidence, codes = sample.evidence, sample.codes
    # On millions of trials, the calibration check takes as long as all the rest.
    with ThreadPoolExecutor(1) as pool:
        checking = pool.submit(
            check_calibration, evidence, codes, sources, lambda: sample.cllr, sample.weights
        )
        performance = measure_sample(sample, sources, setting)
        normality = check_normality(evidence, codes, sources)
        calibration = checking.result()
    by, against_all = {}, {}
    each = max(_CONDITION_REPLICATES // max(len(conditions), 1), _LEAST_REPLICATES)
    of_one = replace(setting, replicates=min(setting.replicates, each))
    for condition, rows in conditions.items():
        if len(evidence.classes) == 2 and np.ptp(codes[rows]) == 0:
            other = 1 - int(codes[rows[0]])
            rows = np.union1d(rows, np.flatnonzero(codes == other))
            against_all[condition] = evidence.classes[other]
        by[condition] = _of_condition(sample, sources, rows, condition[1], of_one)
    errors = misled(sample, sources)
    return Assessment(sample, sources, performance, by, calibration, normality, errors, against_all)


def _of_condition(
    sample: Sample, sources: Sources | None, rows: IntArray, value: str, setting: Setting
) -> Performance:
    """An attack has its own rate of fooling the speaker system, if that is known.

    The costs of spoofing need the non-targets too, so a condition with none borrows them all.
    """
    setting = replace(setting, asv_rates=[asv.of_attack(value) for asv in setting.asv_rates])
    found = measure_sample(sample[rows], sources[rows] if sources else None, setting)
    kinds, count = sample.kinds
    if count < 3 or set(np.unique(kinds[rows])) != {0, 2}:
        return found
    rows = np.union1d(rows, np.flatnonzero(kinds == 1))
    costs = measure_some(
        sample[rows], sources[rows] if sources else None, setting, [*A_DCFS, "t_dcf"]
    )
    return replace(found, estimates=found.estimates | costs.estimates)
