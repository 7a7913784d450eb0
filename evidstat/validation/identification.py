"""Searches of one trace against many candidates: where its mate ranks, and what a threshold costs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.sources import Sources
from evidstat.validation.bootstrap import Interval
from evidstat.validation.misleading import share_interval, trials_to_show

RANKS = (1, 5, 10)
_FALSE_HIT_RATES = (0.1, 0.01, 0.001)


@dataclass(frozen=True)
class Identification:
    """The outcome of some searches. A mate is a target trial, and a tie with it counts against it.

    Attributes
    ----------
    ranks, mate_llrs, sources : Of the best mate, in each search that has one.
    false_llrs : The best LLR of each search that has no mate.
    candidates : The fewest and the most in a search.
    """

    ranks: IntArray
    mate_llrs: FloatArray
    sources: Sources | None
    false_llrs: FloatArray
    candidates: tuple[int, int]

    @classmethod
    def of(
        cls, llr: FloatArray, codes: IntArray, traces: IntArray, sources: Sources | None
    ) -> "Identification":
        """`traces` has a row for each trial, with the one or two traces whose search it is in."""
        trial = np.repeat(np.arange(len(llr)), traces.shape[1])
        _, search, sizes = np.unique(traces.ravel(), return_inverse=True, return_counts=True)
        llr, is_mate = llr[trial], codes[trial] == 0
        best = np.lexsort((llr, is_mate, search))[np.cumsum(sizes) - 1]  # the mate, if there is one
        has_mate = is_mate[best]
        ahead = np.bincount(search, ~is_mate & (llr >= llr[best][search])).astype(np.intp)
        mates = best[has_mate]
        return cls(
            1 + ahead[has_mate],
            llr[mates],
            sources[trial[mates]] if sources else None,
            llr[best[~has_mate]],
            (int(sizes.min()), int(sizes.max())),
        )

    def rate_at(self, rank: int) -> float:
        """The share of the searches with a mate in which it has this rank or a better one."""
        return float(np.mean(self.ranks <= rank))

    def interval_at(self, rank: int) -> Interval:
        return share_interval(self.ranks <= rank, self.sources)

    def rank_curve(self) -> tuple[IntArray, FloatArray]:
        """The cumulative match curve, at every rank where it rises and at both ends."""
        ranks = np.union1d(self.ranks, [1, self.candidates[1]])
        return ranks, np.searchsorted(np.sort(self.ranks), ranks, "right") / len(self.ranks)

    def open_set_curve(self) -> tuple[FloatArray, FloatArray]:
        """The rates of false hits and of misses, as the threshold rises past each false hit.

        A search has a hit if its best candidate reaches the threshold. It misses unless that is its mate.
        """
        false, first = np.sort(self.false_llrs), np.sort(self.mate_llrs[self.ranks == 1])
        cuts = np.unique(false)
        false_hits = np.r_[len(false), len(false) - false.searchsorted(cuts, "right")] / len(false)
        found = np.r_[len(first), len(first) - first.searchsorted(cuts, "right")]
        return false_hits, 1 - found / len(self.ranks)

    def open_set(self) -> dict[float, float]:
        """The least miss rate at each rate of false hits that there are searches enough to show."""
        if not len(self.false_llrs):
            return {}
        false_hits, misses = self.open_set_curve()
        shown = [rate for rate in _FALSE_HIT_RATES if trials_to_show(rate) <= len(self.false_llrs)]
        # With too few for any of those, the threshold is put above every false hit.
        return {rate: float(misses[false_hits <= rate + 1e-12].min()) for rate in shown or [0.0]}

    def to_dict(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "searches": len(self.ranks) + len(self.false_llrs),
            "without_mate": len(self.false_llrs),
            "candidates": self.candidates,
        }
        for rank in RANKS:
            figures |= {
                f"rank_{rank}": self.rate_at(rank),
                f"rank_{rank}_ci": self.interval_at(rank),
            }
        open_set = self.open_set().items()
        return figures | {
            "open_set": [{"false_hit_rate": rate, "miss_rate": miss} for rate, miss in open_set]
        }
