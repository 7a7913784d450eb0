"""A table of coefficients, as R's broom gives it."""

from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError


def tails(conf_level: float) -> list[float]:
    """The two quantiles that an interval of this level lies between."""
    if not (isinstance(conf_level, Real) and 0 < conf_level < 1):
        raise InputError(
            f"conf_level is a share between 0 and 1, such as 0.95; found {conf_level!r}."
        )
    return [(1 - conf_level) / 2, (1 + conf_level) / 2]


def coefficient_table(
    estimate: FloatArray, error: FloatArray, index: pd.Index, conf_level: float, exponentiate: bool
) -> pd.DataFrame:
    """With Wald's tests and intervals. As in broom, `exponentiate` leaves the errors on the log scale."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        statistic = estimate / error
        values = [estimate, *(estimate + ndtri(tail) * error for tail in tails(conf_level))]
        value, low, high = np.exp(values) if exponentiate else values
    tests = {"std.error": error, "statistic": statistic, "p.value": 2 * ndtr(-np.abs(statistic))}
    return pd.DataFrame(
        {"estimate": value, **tests, "conf.low": low, "conf.high": high}, index
    ).reset_index()
