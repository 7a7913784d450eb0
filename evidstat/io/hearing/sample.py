"""A few thousand trials, with as many of each class as it can give."""

import numpy as np

from evidstat.core.arrays import IntArray

_MOST_DRAWN, _MOST_KEPT = 50_000, 4000
_LEAST_KEPT_A_CLASS = 20


def even_sample(codes: IntArray, least: int = 1) -> IntArray:
    """Their rows, in order and the same each time. A class with under `least` trials gives none."""
    drawn = np.random.default_rng(0).choice(len(codes), min(len(codes), _MOST_DRAWN), replace=False)
    drawn = drawn[np.argsort(codes[drawn], kind="stable")]
    sizes = np.bincount(codes[drawn])
    place = np.arange(len(drawn)) - np.repeat(sizes.cumsum() - sizes, sizes)
    most = max(_MOST_KEPT // len(sizes), _LEAST_KEPT_A_CLASS)
    return np.sort(drawn[(place < most) & (sizes[codes[drawn]] >= least)])
