"""The result of ``evaluate --model``."""

from dataclasses import dataclass
from typing import Any

from evidstat.casework.drift import Drift
from evidstat.casework.findings import Findings
from evidstat.results.evaluation import InMemoryResult


@dataclass(frozen=True, repr=False, eq=False)
class ModelCheckResult(InMemoryResult):
    """A frozen model's evidence for new trials. One that was never validated has no `drift`."""

    validation: dict[str, Any]
    findings: Findings | None
    drift: Drift | None
    share_out_of_range: float

    @property
    def drifted(self) -> bool | None:
        """Whether the model does worse than in its validation. None if that cannot be told."""
        drifted = self.drift.drifted if self.drift else None
        return None if drifted is False and self.trials_reused else drifted

    @property
    def trials_reused(self) -> bool:
        return any(notice.code == "trials-not-new" for notice in self.notices)

    def _figures(self) -> dict[str, Any]:
        drift: dict[str, Any] = {
            "drifted": self.drifted,
            "share_out_of_range": self.share_out_of_range,
        }
        if signs := self.drift:
            drift |= {"cllr_change": signs.change, "cllr_change_ci": signs.change_interval}
            drift |= {
                key: getattr(signs, key) for key in ("costs_more", "out_of_range", "miscalibrated")
            }
        return super()._figures() | {"validation": self.validation, "drift": drift}
