"""Evidence is calibrated when it is idempotent: the evidence of the evidence is the evidence."""

from evidstat.idempotence.calibration import calibration_test
from evidstat.idempotence.family import (
    CalibratedNormal,
    calibrated_means,
    covariance_from_divergences,
    divergences,
    poster_matrices,
)
from evidstat.idempotence.normality import gaussian_test

__all__ = [
    "CalibratedNormal", "calibrated_means", "calibration_test", "covariance_from_divergences",
    "divergences", "gaussian_test", "poster_matrices",
]  # fmt: skip
