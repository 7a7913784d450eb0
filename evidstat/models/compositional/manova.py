"""Sums of squares and products, and the multivariate tests that rest on them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh
from statsmodels.multivariate.multivariate_ols import multivariate_stats

from evidstat.core.arrays import FloatArray, IntArray

FIGURES = "wilks", "pillai", "f", "df1", "df2", "p"
_OF_WILKS = {"wilks": "Value", "f": "F Value", "df1": "Num DF", "df2": "Den DF", "p": "Pr > F"}


@dataclass(frozen=True)
class SumsOfSquares:
    """The R of the QR of a design and its responses. Any columns fit that as they fit the rows."""

    x: FloatArray
    y: FloatArray
    rows: int

    @classmethod
    def of(cls, x: FloatArray, y: FloatArray) -> "SumsOfSquares":
        triangle: Any = np.linalg.qr(np.hstack([x, y]), "r")
        return cls(triangle[:, : x.shape[1]], triangle[:, x.shape[1] :], len(x))

    def residual(self, columns: Iterable[int]) -> FloatArray:
        axes = np.linalg.qr(self.x[:, list(columns)])[0]
        rest = self.y - axes @ (axes.T @ self.y)
        return rest.T @ rest

    def is_singular(self, columns: Iterable[int]) -> bool:
        return bool(
            np.linalg.eigvalsh(self.residual(columns))[0] <= 1e-13 * np.trace(self.residual([0]))
        )

    def test(
        self, before: Sequence[int], after: Sequence[int], every: Sequence[int]
    ) -> dict[str, float]:
        """Of what the columns `after` add to those `before`, against the residual of `every` one."""
        responses, added = self.y.shape[1], len(after) - len(before)
        if not added or self.is_singular(every):
            return dict.fromkeys(FIGURES, math.nan)
        gain = self.residual(before) - self.residual(after)
        roots = eigh(gain, gain + self.residual(every), eigvals_only=True).clip(1e-300)
        with np.errstate(all="ignore"):  # of the other statistics, with few rows
            table = multivariate_stats(
                roots, responses, added, np.float64(self.rows - len(every)), 0
            )
        figures = {
            name: float(table.loc["Wilks' lambda", column]) for name, column in _OF_WILKS.items()
        }
        return {
            "wilks": figures["wilks"],
            "pillai": float(table.loc["Pillai's trace", "Value"]),
        } | figures


def one_way(values: FloatArray, codes: IntArray) -> dict[str, float]:
    """The test that some groups have one mean."""
    present = np.unique(codes)
    design = np.column_stack([np.ones(len(codes)), codes[:, None] == present[1:]])
    every = list(range(len(present)))
    return SumsOfSquares.of(design, values).test([0], every, every)
