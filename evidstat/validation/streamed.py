"""Exact costs of two classes past memory, from counts that add up across parts.

The first pass counts the classes, sums the losses and keeps the scores of the rarer class. The
second counts how many scores of the other class fall below each of those.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from evidstat.core.arrays import LN2, IntArray
from evidstat.core.errors import InputError
from evidstat.io.streaming.parts import Part, Tally, count_below, scores_of
from evidstat.metrics.hull import Hull
from evidstat.metrics.steps import Steps
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Totals

# It runs ``function(part, argument)`` on every part, and gives (index, result) as they end.
Mapper = Callable[..., Iterator[tuple[int, Any]]]


def streamed_totals(
    over: Mapper, parts: list[Part], tallies: list[Tally], sides: list[set[str]], setting: Setting
) -> Totals:
    """The totals, from the `tallies` of the first pass. `sides` has the spellings of each class."""
    sums = [[t.by_label[s] for t in tallies for s in t.by_label if s in side] for side in sides]
    counts = np.array([sum(part.count for part in side) for side in sums])
    nats = sum(sum(part.losses[c] for part in side) / counts[c] for c, side in enumerate(sums))
    by_side = [np.sum([part.below for part in side], axis=0) for side in sums]
    below = dict(zip(setting.thresholds, np.transpose(by_side), strict=True))
    misses, rejections = below[0.0]
    cuts = _cuts(over, parts, tallies, sides, counts.tolist())
    steps = (
        Steps(np.array(cuts, dtype=float), np.array(cuts)[:, -1]) if setting.needs_steps else None
    )
    correct, cllr = counts[0] - misses + rejections, nats / (2 * LN2)
    return Totals(counts, correct, cllr, Hull.from_cuts(*cuts), below, steps)


def _cuts(
    over: Mapper, parts: list[Part], tallies: list[Tally], sides: list[set[str]], counts: list[int]
) -> list[IntArray]:
    """The targets and the non-targets below each threshold that could be the best."""
    rare = int(counts[1] < counts[0])
    kept, again = [], []
    for part, found in zip(parts, tallies, strict=True):
        labels = sides[rare] & set(found.by_label)
        if labels <= set(found.kept):
            kept += [found.kept[label] for label in labels]
        else:  # in this part, the rarer class is the commoner one
            again.append(part)
        found.kept.clear()
    kept += [scores for _, scores in over(scores_of, again, sides[rare])]
    values, repeats = np.unique(np.concatenate(kept), return_counts=True)
    del kept
    other: IntArray = np.zeros(len(values), dtype=np.int64)
    for index, (below, digest) in over(count_below, parts, (sides[1 - rare], values, bool(rare))):
        if digest != tallies[index].sha256:
            raise InputError(f"{parts[index].path} changed while it was being read. Run again.")
        other += below
    rare_below = np.cumsum(repeats) - (0 if rare else repeats)
    cuts = np.r_[0, rare_below, counts[rare]], np.r_[0, other, counts[1 - rare]]
    return list(cuts[:: -1 if rare else 1])
