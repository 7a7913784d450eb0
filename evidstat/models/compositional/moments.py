"""The centre and the covariance of some compositions, plain or robust."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.covariance import MinCovDet

from evidstat.aitchison import Composition, gram_schmidt_basis
from evidstat.aitchison.labels import row_order
from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError
from evidstat.core.frames import as_pandas

_MOST_ROBUST_ROWS = 10_000


@dataclass(frozen=True)
class Moments:
    """Those of the centred log-ratios of a `sample`. `method` says in words how they were estimated."""

    sample: Composition
    mean: FloatArray
    covariance: FloatArray
    method: str

    @classmethod
    def of(cls, sample: Composition, robust: bool, random_state: int) -> "Moments":
        logs = sample.clr()
        if logs.ndim != 2 or len(logs) < 3:
            raise InputError("Give a table of three or more compositions, a row each.")
        plain = cls(sample, logs.mean(axis=0), np.cov(logs, rowvar=False), "the plain covariance")
        if np.trace(plain.covariance) < 1e-24:
            raise InputError("All the rows are the same composition.")
        return plain._robust(random_state) if robust else plain

    @property
    def index(self) -> pd.Index:
        return pd.RangeIndex(len(self.sample)) if self.sample.index is None else self.sample.index

    def axes(self) -> tuple[FloatArray, FloatArray]:
        """The principal variances, falling; and their directions, each with its largest entry positive."""
        basis = gram_schmidt_basis(len(self.mean))
        variances, axes = np.linalg.eigh(basis @ self.covariance @ basis.T)
        directions = (basis.T @ axes)[:, ::-1]
        largest = directions[np.abs(directions).argmax(axis=0), np.arange(len(axes))]
        return variances[::-1].clip(0), directions * np.sign(largest)

    def whitening(self, rows_a_part: int = 1) -> FloatArray:
        """What turns centred log-ratios into coordinates of unit covariance."""
        (rows, parts), (variances, directions) = (len(self.sample), len(self.mean)), self.axes()
        if rows <= rows_a_part * parts:
            cause = (
                f"{rows} rows are too few for {parts} parts; this needs over {rows_a_part * parts}."
            )
            raise InputError(cause, "Take a subcomposition, or amalgamate some parts.")
        if variances[-1] <= 1e-10 * variances[0]:
            raise InputError(
                "Some log-ratio is the same in all the rows or, for a robust estimate, in half of them.",
                "Leave out a part that is a multiple of another, or that is mostly a replaced zero.",
            )
        return directions / np.sqrt(variances)

    def with_columns(self, data: Any, added: dict[str, Any]) -> pd.DataFrame:
        """These columns of the sample's rows, after those of `data` or else its parts."""
        frame = self.sample.to_frame() if data is None else as_pandas(data)
        if len(frame) != len(self.sample):
            raise InputError(
                f"The analysis had {len(self.sample)} rows; the data has {len(frame)}."
            )
        order = row_order(self.sample.index, frame.index)
        return frame.assign(**{name: np.asarray(column)[order] for name, column in added.items()})

    def _robust(self, seed: int) -> "Moments":
        """It is fitted in whitened coordinates, which the estimate does not depend on."""
        whitening, rows = self.whitening(rows_a_part=2), np.arange(len(self.sample))
        method = "the minimum covariance determinant"
        if len(rows) > _MOST_ROBUST_ROWS:
            rows = np.random.default_rng(seed).choice(rows, _MOST_ROBUST_ROWS, replace=False)
            method += f" of {len(rows):,} rows drawn at random"
        back = np.linalg.pinv(whitening)
        try:
            with warnings.catch_warnings(
                action="ignore"
            ):  # of a singular one, which is refused below
                fit = MinCovDet(random_state=seed).fit(
                    (self.sample.clr()[rows] - self.mean) @ whitening
                )
            mean, covariance = self.mean + fit.location_ @ back, back.T @ fit.covariance_ @ back
        except ValueError:
            mean, covariance = self.mean, 0 * self.covariance
        robust = Moments(self.sample, mean, covariance, method)
        robust.whitening()
        return robust
