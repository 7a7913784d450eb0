"""What lets a model know its own trials again, in any order and any file, without holding their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.io.trials import Trials

_DIGITS = 5
_MOST_KEPT = 20_000
_BITS = 40
_ODD = np.uint64(0x9E3779B97F4A7C15)
_USABLE_CHANCE, _SLIGHT_CHANCE = 0.9, 0.05


@dataclass(frozen=True)
class Fingerprint:
    """The hashes of some rows: all of them, or else those up to a `limit`, which are a fair sample.

    `chance` is the share of the rows whose hash another has too, as a new row's then may.
    """

    hashes: IntArray
    limit: int
    chance: float

    @classmethod
    def of(cls, hashes: IntArray) -> "Fingerprint":
        distinct, counts = np.unique(hashes, return_counts=True)
        limit = int(distinct[_MOST_KEPT - 1]) if len(distinct) > _MOST_KEPT else 2**_BITS
        return cls(distinct[:_MOST_KEPT], limit, float(counts[counts > 1].sum() / len(hashes)))

    def share_of(self, hashes: IntArray) -> float:
        """The share of other rows that are these, beyond chance. It is 0 where chance hides that."""
        sample = hashes[hashes <= self.limit]
        if self.chance > _USABLE_CHANCE or not len(sample):
            return 0.0
        return max(float(np.isin(sample, self.hashes).mean()) - self.chance, 0) / (1 - self.chance)

    def knows(self, hashes: IntArray) -> BoolArray:
        """The rows that are all but sure to be among these."""
        return np.isin(hashes, self.hashes) & (self.chance < _SLIGHT_CHANCE)


def hashes_of(trials: Trials) -> list[IntArray]:
    """Of each row that the trials were read from: by its values and, if it has them, with its sources too."""
    if trials.measured is not None:
        return [_hashed(trials.measured.rows)]
    scores = np.sort(trials.scores, axis=1)  # whatever the order of the columns
    if trials.sources is None or trials.source_ids is None:
        return [_hashed(scores)]
    ids = np.array([crc32(id.encode()) for id in trials.source_ids.to_pylist()], dtype=np.uint64)
    return [_hashed(scores), _hashed(scores, ids[trials.sources.a] + ids[trials.sources.b])]


def fingerprints_of(parts: Sequence[Trials]) -> list[Fingerprint]:
    """Of the trials that a model was fitted to, and of any others that it was validated on."""
    return [
        Fingerprint.of(np.concatenate(kind)) for kind in zip(*map(hashes_of, parts), strict=False)
    ]


def _hashed(values: FloatArray, *more: np.ndarray) -> IntArray:
    """To a few significant digits, since a copy may have been saved with fewer."""
    finite = np.nan_to_num(values)
    powers = np.floor(np.log10(np.abs(finite).clip(1e-300)))
    digits = np.round(finite / 10.0**powers * 10 ** (_DIGITS - 1))
    keys = (digits.astype(np.int64) * 1000 + powers.astype(np.int64)).view(np.uint64)
    hashes = np.zeros(len(values), dtype=np.uint64)
    for key in (*keys.T, *more):  # a fixed mix, since saved models hold its results
        hashes = (hashes ^ key) * _ODD
        hashes = (hashes ^ hashes >> np.uint64(32)) * _ODD
    return (hashes >> np.uint64(64 - _BITS)).astype(np.int64)
