"""The result of a hypothesis test, after R's ``htest``."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.core.frames import as_pandas
from evidstat.core.generics import Reportable
from evidstat.core.sources import FEW_SOURCES
from evidstat.evidence import Evidence

if TYPE_CHECKING:
    import pandas as pd

_LEAST_SOURCES = 8


@dataclass(frozen=True, repr=False)
class HTest(Reportable):
    """A test of labelled evidence.

    Attributes
    ----------
    statistic, df : float, int
        A chi-squared statistic. With sources, `pvalue` refers it to an F distribution.
    pvalue : float
        NaN where the test cannot be trusted, and then `reason` says why.
    bits_lost : float
        The size of the departure. With many trials, even a tiny one is significant.
    """

    method: ClassVar[str]
    alternative: ClassVar[str]
    reading: ClassVar[str]  # how to read the bits lost

    evidence: Evidence = field(compare=False)
    codes: IntArray = field(compare=False)
    df: int
    sources: int | None
    statistic: float = math.nan
    bits_lost: float = math.nan
    reason: str | None = None

    @property
    def pvalue(self) -> float:
        from scipy.special import chdtrc, fdtrc

        if self.reason:
            return math.nan
        if self.sources is None:
            return float(chdtrc(self.df, self.statistic))
        spare = self.sources - self.df  # Hotelling's T², with the sources as the sample
        return float(fdtrc(self.df, spare, self.statistic * spare / (self.sources * self.df)))

    @property
    def caution(self) -> str | None:
        """Why the p-value is only a rough guide, if it is."""
        if self.reason or self.sources is None or self.sources >= FEW_SOURCES:
            return None
        return (
            f"With {self.sources} sources the p-value is rough: it can be too small or too large."
        )

    def tidy(self) -> "pd.DataFrame":
        """One row: `statistic`, `p.value`, `parameter`, `bits.lost`, `method`, `alternative`."""
        import pandas as pd

        row = {
            "statistic": self.statistic,
            "p.value": self.pvalue,
            "parameter": self.df,
            "bits.lost": self.bits_lost,
            "method": self.method,
            "alternative": self.alternative,
        }
        return pd.DataFrame([row])

    def glance(self) -> "pd.DataFrame":
        """The row of `tidy`, with `nobs`."""
        return self.tidy().assign(nobs=len(self.codes))

    def augment(self, data: "pd.DataFrame | None" = None) -> "pd.DataFrame":
        """A row for each trial, after the columns of `data`: `.label` and `.resid`.

        Parameters
        ----------
        data : data frame, optional
            The trials, in the order in which they were tested.
        """
        import pandas as pd

        if data is not None and len(data) != len(self.codes):
            raise InputError(
                f"The test had {len(self.codes)} trials; the data has {len(data)} rows."
            )
        labels = np.array(self.evidence.classes, dtype=object)[self.codes]
        added = {".label": labels, ".resid": self._residuals()}
        return pd.DataFrame(added) if data is None else as_pandas(data).assign(**added)

    def to_dict(self) -> dict[str, Any]:
        """The figures, for JSON."""
        names = ("statistic", "df", "pvalue", "bits_lost", "reason", "caution")
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        return str(self)

    def _residuals(self) -> FloatArray:
        raise NotImplementedError


def too_few_sources(sources: int | None, df: int) -> str | None:
    """The reason to give no p-value, if there are too few sources to estimate a covariance."""
    needed = max(_LEAST_SOURCES, 2 * df + 2)
    if sources is not None and sources < needed:
        return f"the test needs {needed} sources in every class, and one class has {sources}"
    return None


def quadratic_form(total: FloatArray, covariance: FloatArray) -> float:
    """``totalᵀ covariance⁻¹ total``, or NaN where the covariance is singular."""
    unit = np.sqrt(np.diag(covariance))
    if not (np.isfinite(covariance).all() and unit.min() > 1e-100):
        return math.nan
    values, vectors = np.linalg.eigh(covariance / unit / unit[:, None])
    return float(((total / unit @ vectors) ** 2 / values).sum()) if values[0] > 1e-12 else math.nan
