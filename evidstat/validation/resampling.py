"""Drawing sources with replacement, and the trials that go with them."""

from collections.abc import Callable, Iterator

import numpy as np

from evidstat.core.arrays import IntArray, class_counts
from evidstat.core.sources import Sources

_MOST_UNITS = 4000


class Resampler:
    """Draws sources with multiplicities m. A trial then weighs ``m_a·m_b``, or ``m_a`` if a = b.

    Sources of two kinds are drawn kind by kind. Without sources, trials are resampled within their class;
    a class of more than 4000 is dealt at random into 4000 blocks, which leaves the variance as it is.
    Each trial is in a `cell`, whose two sources are `low` and `high`.
    `units` counts the effective sources of the class with fewest.
    """

    def __init__(
        self, codes: IntArray, sources: Sources | None, seed: int, rank: IntArray | None = None
    ) -> None:
        self.codes, self.seed, self.classes = codes, seed, int(codes.max()) + 1
        if sources is None:
            self._strata = np.minimum(class_counts(codes, self.classes), _MOST_UNITS)
            self.cell = self._blocks(rank)
            self.low = self.high = np.arange(self._strata.sum())
            self.units = int(self._strata.min())
        else:
            self._strata = np.array([kind.count for kind in sources.kinds])
            self.low, self.high, self.cell = sources.pairs
            self.units = sources.effective(codes)

    def rows(self, replicates: int) -> Iterator[IntArray]:
        """Each replicate that has every class, as row numbers that repeat by their weights."""
        draw, every_row = self.multiplicities(), np.arange(len(self.codes))
        for _ in range(replicates):
            m = draw()
            copies = np.where(self.low == self.high, 1, m[self.high]) * m[self.low]
            rows = np.repeat(every_row, copies[self.cell])
            if class_counts(self.codes[rows], self.classes).all():
                yield rows

    def multiplicities(self) -> Callable[[], IntArray]:
        """A function that draws the next replicate's count of each source, or of each block."""
        rng = np.random.default_rng([self.seed, 2])
        sizes = np.repeat(self._strata, self._strata)
        starts = np.repeat(np.cumsum(self._strata) - self._strata, self._strata)

        def draw() -> IntArray:
            drawn = starts + (rng.random(len(sizes)) * sizes).astype(np.intp)
            return np.bincount(drawn, minlength=len(sizes))

        return draw

    def _blocks(self, rank: IntArray | None) -> IntArray:
        block = np.empty(len(self.codes), dtype=np.int32)
        rng = np.random.default_rng([self.seed, 1])
        for code, start in enumerate(np.cumsum(self._strata) - self._strata):
            rows = np.flatnonzero(self.codes == code)
            rows = rows if rank is None else rows[np.argsort(rank[rows])]
            block[rows] = start + rng.permutation(len(rows)) % self._strata[code]
        return block
