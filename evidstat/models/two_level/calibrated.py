"""A two-level model with its calibration."""

from dataclasses import dataclass

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.models.base import EvidenceModel
from evidstat.models.two_level.design_lines import DesignLines
from evidstat.models.two_level.estimator import TwoLevel


@dataclass(frozen=True)
class CalibratedTwoLevel:
    two_level: TwoLevel
    lines: DesignLines
    calibration: EvidenceModel

    def calibrated(self, llrs: FloatArray, sizes: IntArray) -> FloatArray:
        """The LLRs of one source to two, before any limits, from the two-level model's own."""
        return self.calibration.evidence_of_inputs(self.lines.scores(llrs, sizes)).llr(
            "same", "different"
        )
