"""A two-level model with its calibration, as one fold of a validation fitted them."""

from dataclasses import dataclass

from evidstat.models.base import EvidenceModel
from evidstat.models.two_level.design_lines import DesignLines
from evidstat.models.two_level.estimator import TwoLevel


@dataclass(frozen=True)
class CalibratedTwoLevel:
    two_level: TwoLevel
    lines: DesignLines
    calibration: EvidenceModel
