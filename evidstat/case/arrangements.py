"""The ways in which some fragments may have come about: in groups, of which each control gave at most one.

They are summed once, by the sizes of their groups. Any survey and any transfer then only weigh those sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.models.two_level.groupings import Groupings

NO_CHANCE = 1e-300
_NEGLIGIBLE = -35.0  # the log of a term's share, at best
_MOST_VALUES = 60_000_000


@dataclass(frozen=True)
class Arrangements:
    """Attributes
    ----------
    foreign : For each, how many groups of each size from 0 up came from no control.
    transferred : For each, the size of each control's group, or 0.
    log_weights : The sum of ``Π |g|! F(g) Π LR(control, g)`` over all that are alike in those, scaled.
    """

    foreign: IntArray
    transferred: IntArray
    log_weights: FloatArray

    @classmethod
    def of_nothing(cls, controls: int) -> "Arrangements":
        return cls(np.zeros((1, 1), np.intp), np.zeros((1, controls), np.intp), np.zeros(1))

    @classmethod
    def of(cls, groupings: Groupings, llrs: FloatArray) -> "Arrangements":
        """From the listed partitions, and the LLR of each control with each group, (controls, groups)."""
        partitions, count = groupings.partitions, groupings.members.shape[1]
        sizes = np.r_[groupings.members.sum(axis=1), 0][partitions]
        histograms = np.zeros((len(sizes), count + 1), np.intp)
        np.add.at(histograms, (np.arange(len(sizes))[:, None], sizes), sizes > 0)

        # The Chinese restaurant gave each group (|g| - 1)!.
        log_weights = groupings.log_shares + np.log(np.maximum(sizes, 1)).sum(axis=1)
        rows, is_free = np.arange(len(sizes)), sizes > 0
        transferred = np.zeros((len(sizes), 0), np.int16)
        gains = np.maximum(llrs.max(axis=1), 0)
        for control, own in enumerate(llrs):
            terms = log_weights[:, None] + own[partitions[rows]]
            some, place = np.nonzero(is_free & (terms + gains[control + 1 :].sum() > _NEGLIGIBLE))
            if (len(rows) + len(some)) * sizes.shape[1] > _MOST_VALUES:
                cause = "Too many groups of fragments are like too many controls to be summed."
                raise InputError(cause, "Leave out the controls that no proposition needs.")
            given = np.r_[np.zeros(len(rows), np.int16), sizes[rows[some], place]]
            transferred = np.column_stack([np.r_[transferred, transferred[some]], given])
            is_free = np.r_[is_free, is_free[some] & (np.arange(sizes.shape[1]) != place[:, None])]
            log_weights, rows = np.r_[log_weights, terms[some, place]], np.r_[rows, rows[some]]

        kind = np.unique(histograms, axis=0, return_inverse=True)[1].ravel()[rows]
        for column in transferred.T:
            kind = pd.factorize(kind * (count + 1) + column)[0]
        first = np.unique(kind, return_index=True)[1]
        sums = np.full(len(first), -np.inf)
        np.logaddexp.at(sums, kind, log_weights)
        foreign, transferred = histograms[rows[first]], transferred[first].astype(np.intp)
        np.subtract.at(foreign, (np.arange(len(first))[:, None], transferred), transferred > 0)
        return cls(foreign, transferred, sums)

    @property
    def fragments(self) -> int:
        return self.foreign.shape[1] - 1

    def llrs(
        self, groups: FloatArray, sizes: FloatArray, transfers: Sequence[Sequence[FloatArray]]
    ) -> FloatArray:
        """Of each proposition against the background alone.

        `groups` and `sizes` are the survey's chances from 0 up. `transfers` are those of each control's
        fragments, under each proposition.
        """
        count = self.foreign.sum(axis=1)
        terms = (
            self.log_weights + _log(groups)[count] + gammaln(count + 1) + self.foreign @ _log(sizes)
        )
        controls = np.arange(self.transferred.shape[1])
        by_transfer = _log(np.array(transfers))[:, controls, self.transferred].sum(axis=2)
        background = logsumexp(terms[~self.transferred.any(axis=1)])
        return np.maximum(logsumexp(terms + by_transfer, axis=1) - background, np.log(NO_CHANCE))


def _log(chances: FloatArray) -> FloatArray:
    return np.log(np.maximum(chances, NO_CHANCE))
