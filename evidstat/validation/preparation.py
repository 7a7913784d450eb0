"""From measurements as they came to the replicates that a two-level model takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evidstat.aitchison import ilr, ilr_inv, replace_zeros
from evidstat.aitchison.parts import SHARE_OF_DETECTION_LIMIT
from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError, counted, listed
from evidstat.core.items import Items
from evidstat.core.notices import Notice, note
from evidstat.io.measurements import Columns, Measurements

TRANSFORMS = {"log10": "as base-10 logs", "ilr": "as ilr coordinates"}


@dataclass(frozen=True)
class Preparation:
    """The columns, any transform, and for that each feature's detection limit.

    The limit is the least value above zero that was measured; for "ilr", as a share of its row.
    `had_zeros` marks the features in which a zero was met.
    """

    columns: Columns
    transform: str | None
    detection_limits: FloatArray
    had_zeros: BoolArray

    @classmethod
    def of(cls, files: Sequence[Measurements], transform: str | None) -> "Preparation":
        columns = files[0].columns
        if transform is None:
            return cls(columns, None, np.empty(0), np.empty(0, dtype=bool))
        if transform == "ilr" and len(columns.features) < 2:
            cause = "--transform ilr needs two or more parts."
            raise InputError(cause, "For one, use log10.", option="transform")
        amounts = np.concatenate([_amounts(file, transform) for file in files])
        limits = np.where(amounts > 0, amounts, np.inf).min(axis=0)
        if np.isinf(limits).any():
            names = listed(np.array(columns.features)[np.isinf(limits)])
            cause = f"{names} is zero in every row."
            raise InputError(cause, "Name the others with --feature.", option="feature")
        return cls(columns, transform, limits, (amounts == 0).any(axis=0))

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the features after the transform."""
        names = self.columns.features
        return tuple(f"ilr{k}" for k in range(1, len(names))) if self.transform == "ilr" else names

    def items(self, measured: Measurements, item: IntArray) -> Items:
        """The rows of each `item`, transformed, and then averaged by sample in the order met."""
        rows = self._transformed(measured)
        if measured.samples is None:
            return Items(rows, item.astype(np.intp))
        cells = np.column_stack([item, measured.samples])
        _, first, sample = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        order = np.argsort(first)
        return Items(Items(rows, sample.ravel()).means[order], item[first[order]].astype(np.intp))

    def centre(self, replicates: Items) -> FloatArray:
        """The mean of an item as the model takes it, but in the features' own units or as shares."""
        mean = replicates.means[0]
        return ilr_inv(mean) if self.transform == "ilr" else 10**mean if self.transform else mean

    def notices(self, measured: Measurements) -> list[Notice]:
        if not (self.transform and (zero := measured.values == 0).any()):
            return []
        text = (
            f"Took {counted(int(zero.sum()), 'zero')} as non-detects, at {SHARE_OF_DETECTION_LIMIT} of "
            f"the least value measured of the same feature; the first is {measured.first_of(zero)}."
        )
        return [note("zeros-replaced", text)]

    def has_new_zeros(self, measured: Measurements) -> bool:
        """Whether it lacks a feature that was always detected."""
        return bool(self.transform and (measured.values[:, ~self.had_zeros] == 0).any())

    def _transformed(self, measured: Measurements) -> FloatArray:
        if self.transform is None:
            return measured.values
        amounts = _amounts(measured, self.transform)
        if self.transform == "ilr":
            return ilr(replace_zeros(amounts, detection_limit=self.detection_limits))
        stand_ins = SHARE_OF_DETECTION_LIMIT * self.detection_limits
        return np.log10(np.where(amounts > 0, amounts, stand_ins))


def _amounts(measured: Measurements, transform: str) -> FloatArray:
    """Values that have logs, or are zero. For "ilr", each row is closed."""
    values = measured.values
    if (values < 0).any():
        cure = (
            "If it is a non-detect, write 0; if the values are logs already, leave out --transform."
        )
        raise measured.error_at(values < 0, " is negative, so it has no log.", cure, "transform")
    if transform == "log10":
        return values
    totals = values.sum(axis=1, keepdims=True)
    if not totals.all():
        raise measured.error_at(totals == 0, ", and so is all the row.", "Leave it out.")
    return values / totals
