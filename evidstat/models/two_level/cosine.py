"""The cosine between two items, which users of embeddings know as the baseline."""

from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, chunks
from evidstat.core.items import Items

_LEAST_VARIANCE = 1e-4


@dataclass(frozen=True)
class Cosine:
    """``offset + slope · cos`` of two items' means, where `line` makes that roughly an LLR.

    The features are standardised, so the angle is seen from the background's mean and has no units.
    """

    line: FloatArray

    @classmethod
    def fit(cls, sources: Items) -> "Cosine":
        """By LDA on the halves of each source, against its own and against others'. Calibration follows."""
        first, second = sources[np.flatnonzero(sources.sizes > 1)].halves()
        own, plain = np.arange(len(first)), cls(np.array([0.0, 1.0]))
        same = plain.llrs(first, second, own, own)
        others = [
            plain.llrs(first, second, own, np.roll(own, k)) for k in range(1, min(len(own), 20))
        ]
        different = np.concatenate(others or [np.zeros(1)])
        slope = (same.mean() - different.mean()) / max(
            (same.var() + different.var()) / 2, _LEAST_VARIANCE
        )
        return cls(np.array([-(same.mean() + different.mean()) / 2, 1.0]) * max(slope, 1.0))

    def llrs(self, first: Items, second: Items, a: IntArray, b: IntArray) -> FloatArray:
        x, y = (
            m / np.maximum(np.linalg.norm(m, axis=1, keepdims=True), 1e-300)
            for m in (first.means, second.means)
        )
        cosines = [
            np.einsum("ip,ip->i", x[a[pairs]], y[b[pairs]]) for pairs in chunks(len(a), x.shape[1])
        ]
        return self.line[0] + self.line[1] * np.concatenate(cosines)

    def without(self, direction: FloatArray) -> "Cosine":
        """It needs no change, once the rows have nothing along that direction."""
        return self
