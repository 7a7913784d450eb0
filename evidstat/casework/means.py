"""The LR that is stated for a mean of comparisons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.casework.averaging import Averaging
from evidstat.casework.case_ids import source_columns
from evidstat.casework.cases import WeighedCases
from evidstat.core.arrays import LN10, BoolArray, FloatArray, IntArray
from evidstat.io.column import Coded
from evidstat.models.base import EvidenceModel

_NOTICEABLE = 0.01  # a change in the natural log of an LR


@dataclass(frozen=True)
class Means:
    """Means of comparisons, or of other means.

    A mean of bounded LRs can point the wrong way, as when one certain hit is held at 39 among a hundred
    candidates. So each mean is also taken with no limits, and whichever is nearer to 1 is stated. If the
    two lie on opposite sides of 1, that is 1.
    """

    parts: "WeighedCases | Means"
    averaging: Averaging

    @property
    def comparisons(self) -> WeighedCases:
        return self.parts.comparisons if isinstance(self.parts, Means) else self.parts

    @cached_property
    def bounded_llr(self) -> FloatArray:
        return self.averaging(self.parts.llr)

    @cached_property
    def free_llr(self) -> FloatArray:
        return self.averaging(self.parts.free_llr)

    @cached_property
    def llr(self) -> FloatArray:
        return _cautious(self.bounded_llr, self.free_llr)

    def llrs_of(self, refit: EvidenceModel) -> tuple[FloatArray, FloatArray]:
        """`llr` and `free_llr` by another fit of the calibration."""
        bounded, free = map(self.averaging, self.parts.llrs_of(refit))
        return _cautious(bounded, free), free

    def interval(self) -> FloatArray:
        refits = self.comparisons.model.refits
        return refits.interval(
            lambda refit, part: self.llrs_of(refit)[0][part], len(self.averaging)
        )

    def at_least(self) -> BoolArray:
        """A mean is at no bound itself, so it is always stated as "about" its value."""
        return np.zeros(len(self.averaging), dtype=bool)

    def limited(self) -> BoolArray:
        return ~self.undecided() & (np.abs(self.llr - self.free_llr) > _NOTICEABLE)

    def undecided(self) -> BoolArray:
        """The means that point one way within the limits, and the other way without them."""
        are_apart = np.abs(self.bounded_llr - self.free_llr) > _NOTICEABLE
        return are_apart & (self.bounded_llr * self.free_llr < 0)

    def disagree(self) -> BoolArray:
        """Comparisons of the same two sources, of which some give an LR over 10 and some one under 1/10."""
        averaging, llr = self.averaging, self.parts.llr
        return averaging.any(llr > LN10) & averaging.any(llr < -LN10) & averaging.geometric

    def lacks_rows(self) -> bool:
        """Whether rows with a missing value were left out of the case's files."""
        cases = self.comparisons
        items = {item for pair in cases.pairs for item in pair.items}
        tables = [cases.table] if cases.table else [item.measured.table for item in items]
        return any(remark.code == "rows-dropped" for table in tables for remark in table.remarks)

    def joins_sources(self) -> BoolArray:
        """The combined comparisons that name different pairs of sources, in whichever order."""
        ids = np.sort(self._source_ids(), axis=1)
        first = np.array([rows[0] for rows in self.averaging.parts])[self.averaging.mean]
        return self.averaging.any((ids != ids[first]).any(axis=1)) & self.averaging.geometric

    def repeats_a_candidate(self) -> BoolArray:
        """The searches in which a column names several candidates, and one of them more than once."""
        found = np.zeros(len(self.averaging), dtype=bool)
        for ids in () if self.averaging.geometric else self._source_ids().T:
            found |= [1 < len(set(ids[rows])) < len(rows) for rows in self.averaging.parts]
        return found

    def _source_ids(self) -> IntArray:
        """For each part, a number for its id in each column of sources. Only rows of scores have any."""
        table = self.parts.table if isinstance(self.parts, WeighedCases) else None
        if table is None or not (columns := source_columns(table)):
            return np.zeros((len(self.averaging.mean), 0), dtype=np.intp)
        return Coded.join([column.coded for column in columns]).codes.reshape(len(columns), -1).T


def _cautious(bounded: FloatArray, free: FloatArray) -> FloatArray:
    return bounded.clip(np.minimum(free, 0), np.maximum(free, 0))
