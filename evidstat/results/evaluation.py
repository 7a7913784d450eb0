"""The results of `evaluate`: in memory, streamed, and of a frozen model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from evidstat.core.errors import InputError
from evidstat.frozen.drift import (
    CANNOT_TELL,
    DRIFTED,
    HOLDS,
    LEAST_SOURCES_TO_HOLD,
    Coverage,
    Drift,
)
from evidstat.frozen.validation_record import ValidationRecord
from evidstat.io.trials import Trials
from evidstat.metrics.hull import Hull
from evidstat.metrics.operating import OperatingPoint
from evidstat.results.base import Result
from evidstat.results.tables import (
    comparison_figures,
    evidence_columns,
    tidy_comparison,
    trial_rows,
)
from evidstat.validation.assessment import Assessment
from evidstat.validation.paired_tests import Difference
from evidstat.validation.performance import Performance

if TYPE_CHECKING:
    import pandas as pd

AGAINST = "other class"  # the condition that has the target and one of several other classes


@dataclass(frozen=True, repr=False, eq=False)
class EvaluateResult(Result):
    """What `evaluate` returns. `best` is the system with the least Cllr; the figures are its own."""

    best: str
    performance: Performance

    @property
    def lead(self) -> str:
        return self.best

    @property
    def points(self) -> Sequence[OperatingPoint]:
        """Where the detection cost was taken."""
        return self.performance.points

    @property
    def cllr(self) -> float:
        """Cllr in bits."""
        return self.performance["cllr"]

    @property
    def cllr_min(self) -> float:
        """Cllr after the best monotone map. NaN with more than two classes."""
        return self.performance["cllr_min"]

    @property
    def eer(self) -> float:
        """The equal error rate on the hull. NaN with more than two classes."""
        return self.performance["eer"]


@dataclass(frozen=True, repr=False, eq=False)
class InMemoryResult(EvaluateResult):
    """Trials that were read whole. Each score column is one of `systems`."""

    trials: Trials
    systems: dict[str, Assessment]
    differences: dict[str, Difference]
    rankings: dict[str, dict[str, Difference]]  # by measure, each system against the best in it

    def tidy(self) -> "pd.DataFrame":
        """A row for each system: its Cllr with an interval, and its test against the best."""
        performances = {name: system.performance for name, system in self.systems.items()}
        return tidy_comparison(performances, self.differences)

    def augment(self, data: "pd.DataFrame | None" = None) -> "pd.DataFrame":
        return trial_rows(self.trials, evidence_columns(self.systems), data)

    def _figures(self) -> dict[str, Any]:
        systems = comparison_figures(self.systems, self.differences, self.rankings)
        for name, assessment in self.systems.items():
            systems[name] |= self._pairs(assessment)
        best = self.systems[self.best]
        return {"best": self.best, **best.to_dict(), **self._pairs(best), "systems": systems}

    def _pairs(self, assessment: Assessment) -> dict[str, Any]:
        """Where the other classes were pooled, the target against each."""
        pairs = [
            asdict(pair.pairs[0])
            | {"classes": (self.run.target, name), "eer_empirical": pair["eer_empirical"]}
            for (column, name), pair in assessment.conditions.items()
            if column == AGAINST and len(self.classes) > len(pair.counts)
        ]
        return {"pairs": pairs} if pairs else {}


@dataclass(frozen=True, repr=False, eq=False)
class StreamedResult(EvaluateResult):
    """Trials that were streamed, of which only the hull of the ROC is kept."""

    hull: Hull

    def tidy(self) -> "pd.DataFrame":
        """One row, with the columns of the in-memory result."""
        return tidy_comparison({self.best: self.performance}, {self.best: Difference(0.0)})

    def augment(self, data: "pd.DataFrame | None" = None) -> "pd.DataFrame":
        raise InputError("A streamed result holds no trials, so it has no rows to give.")

    def _figures(self) -> dict[str, Any]:
        return {"best": self.best, **self.performance.to_dict(), "streamed": True}


@dataclass(frozen=True, repr=False, eq=False)
class ModelCheckResult(InMemoryResult):
    """A frozen model's evidence for new trials. Its `drift` is of those that are new and within the scope."""

    validation: dict[str, Any]
    record: ValidationRecord | None
    drift: Drift | None
    share_out_of_range: float
    coverage: Coverage

    @property
    def verdict(self) -> str:
        """Whether the model has "drifted" or "holds", or else "cannot tell"."""
        if self._obstacle:
            return CANNOT_TELL
        return DRIFTED if self.drift and self.drift.drifted else HOLDS

    @property
    def reason(self) -> str:
        """The grounds of the verdict, to follow the word "because"."""
        if self.verdict == DRIFTED and self.drift:
            return "; ".join(self.drift.signs(self.share_out_of_range))
        return (
            self._obstacle or f"no sign of drift shows on {self.coverage.sources} effective sources"
        )

    @property
    def drifted(self) -> bool | None:
        """Whether the model does worse than in its validation. None if that cannot be told."""
        return {DRIFTED: True, HOLDS: False}.get(self.verdict)

    @property
    def _obstacle(self) -> str:
        if self.record is None:
            return "the model was never validated"
        if self.coverage.obstacle or self.drift is None or self.drift.drifted:
            return self.coverage.obstacle
        if self.drift.drifted is None:
            return "a Cllr has no interval"
        if (sources := self.coverage.sources) < LEAST_SOURCES_TO_HOLD:
            return f"{sources} effective sources are too few to show that it holds"
        return ""

    def _figures(self) -> dict[str, Any]:
        drift: dict[str, Any] = {
            "verdict": self.verdict,
            "reason": self.reason,
            "drifted": self.drifted,
            "coverage": asdict(self.coverage),
            "share_out_of_range": self.share_out_of_range,
        }
        if signs := self.drift:
            drift |= {"cllr_change": signs.change, "cllr_change_ci": signs.change_interval}
            drift |= {
                key: getattr(signs, key) for key in ("costs_more", "out_of_range", "miscalibrated")
            }
            drift["bound_overstated"] = signs.overstated is not None
        figures = super()._figures() | {"validation": self.validation, "drift": drift}
        for system in (figures, figures["systems"][self.best]):
            system["elub_matrix_log10"] = self.systems[self.best].bounds_log10  # the model's own
        return figures
