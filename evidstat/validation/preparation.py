"""From measurements as they came to the replicates that a two-level model takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from evidstat.aitchison import ilr, ilr_inv, replace_zeros
from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError, counted, listed
from evidstat.core.items import Items
from evidstat.core.non_detects import SHARE_OF_DETECTION_LIMIT
from evidstat.core.notices import Notice, note
from evidstat.io.measurements import Columns, Measurements
from evidstat.io.values.non_detects import KnownLimits, no_limit

TRANSFORMS = {
    "log10": "as base-10 logs",
    "ilr": "as ilr coordinates",
    "root": "as square roots of their shares",
}
_CLEAR_GAIN = 5.0  # in the natural log of the likelihood
_ADDED_TO_A_COUNT = 3 / 8  # Anscombe's (1948), which steadies the variance of small counts


@dataclass(frozen=True)
class Preparation:
    """The columns, any transform, and what is known of non-detects.

    Attributes
    ----------
    least_values : With a transform, each feature's least measured value above zero; for "ilr", as a share
        of its row. Under a log, it stands for the limit of a zero whose limit is unknown.
    had_zeros : With a transform, the features in which such a zero was met.
    known_limits, had_non_detects : The limits that the cells or the user gave, and the features in which
        one was used.
    """

    columns: Columns
    transform: str | None
    least_values: FloatArray
    had_zeros: BoolArray
    known_limits: KnownLimits
    had_non_detects: tuple[str, ...]

    @classmethod
    def of(cls, files: Sequence[Measurements], transform: str | None) -> "Preparation":
        columns, names = files[0].columns, np.array(files[0].columns.features)
        is_non_detect = np.concatenate([file.non_detects for file in files])
        known = reduce(KnownLimits.updated, [file.known_limits for file in files[::-1]])
        non_detects = known, tuple(names[is_non_detect.any(axis=0)].tolist())
        if transform is None:
            return cls(columns, None, np.empty(0), np.empty(0, dtype=bool), *non_detects)
        if transform != "log10" and len(names) < 2:
            cause = f"`--transform {transform}` needs two or more parts."
            raise InputError(cause, "For one, use log10.", option="transform")
        amounts = np.concatenate([_amounts(file, transform) for file in files])
        least = np.where((amounts > 0) & ~is_non_detect, amounts, np.inf).min(axis=0)
        if np.isinf(least).any():
            cause = f"{listed(names[np.isinf(least)])} is zero or a non-detect in every row."
            raise InputError(cause, "Name the others with `--feature`.", option="feature")
        return cls(columns, transform, least, (amounts == 0).any(axis=0), *non_detects)

    @property
    def takes_logs(self) -> bool:
        return self.transform in ("log10", "ilr")

    @property
    def takes_shares(self) -> bool:
        return self.transform in ("ilr", "root")

    @property
    def added(self) -> float:
        """What is added to every value before its share is taken."""
        return _ADDED_TO_A_COUNT if self.transform == "root" else 0.0

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the features after the transform."""
        names = self.columns.features
        return tuple(f"ilr{k}" for k in range(1, len(names))) if self.transform == "ilr" else names

    @property
    def directions(self) -> FloatArray:
        """For each feature, how a row moves after the transform if that feature alone is raised."""
        each = np.eye(len(self.columns.features))
        return ilr(10**each) if self.transform == "ilr" else each

    def decades(self, first: FloatArray, second: FloatArray) -> FloatArray:
        """By how many powers of ten each feature of the `second` means exceeds that of the `first`.

        Under "ilr" that is beside the other features. Values with no transform may be logs already, so their
        difference counts unless they are positive and clearly apart.
        """
        if self.takes_logs:
            return (second - first) @ self.directions.T / (self.directions**2).sum(axis=1)
        with np.errstate(all="ignore"):
            logs = np.log10(second) - np.log10(first)
        if self.transform == "root":
            return 2 * logs
        return np.where(np.isfinite(logs) & (np.abs(logs) > 0.5), logs, second - first)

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
        if self.transform == "root":
            return mean**2 / (mean**2).sum()
        return ilr_inv(mean) if self.transform == "ilr" else 10**mean if self.transform else mean

    def notices(self, measured: Measurements) -> Iterator[Notice]:
        if (marked := measured.non_detects).any():
            yield note(
                "non-detects-replaced",
                f"Took {counted(int(marked.sum()), 'non-detect')} at {SHARE_OF_DETECTION_LIMIT} of the "
                f"detection limit; the first is {measured.first_of(marked)}.",
            )
        if self.takes_logs and (zero := measured.values == 0).any():
            yield note(
                "zeros-replaced",
                f"Took {counted(int(zero.sum()), 'zero')} as non-detects, at {SHARE_OF_DETECTION_LIMIT} of "
                f"the least value measured of the same feature; the first is {measured.first_of(zero)}.",
                "That can be far too low. Give the true limit with `--detection-limit`.",
            )

    def refuse_new_zeros(self, measured: Measurements) -> None:
        """The least value ever measured is no guide to the limit of a feature that was always detected."""
        if self.takes_logs:
            for row, place in np.argwhere((measured.values == 0) & ~self.had_zeros)[:1]:
                column = measured.table.columns[measured.columns.features[place]]
                cause = "0 is taken for a non-detect, but the model knows no limit for it."
                raise no_limit(cause, column, row)

    def _transformed(self, measured: Measurements) -> FloatArray:
        if self.transform is None:
            return measured.values
        amounts = _amounts(measured, self.transform)
        if self.transform == "root":
            raised = amounts + self.added
            return np.sqrt(raised / raised.sum(axis=1, keepdims=True))
        if self.transform == "ilr":
            return ilr(replace_zeros(amounts, detection_limit=self.least_values))
        stand_ins = SHARE_OF_DETECTION_LIMIT * self.least_values
        return np.log10(np.where(amounts > 0, amounts, stand_ins))


def likelier_transform(files: Sequence[Measurements]) -> str | None:
    """ "log10" if all values are positive, and their logs are clearly likelier to be two-level normal."""
    if min(file.values.min() for file in files) <= 0:
        return None
    gain = 0.0
    for file in files:
        plain = Items(file.values, file.sources.codes.astype(np.intp))
        logs = plain.with_rows(np.log(plain.rows))
        gains = _log_likelihoods(logs) - logs.rows.sum(axis=0) - _log_likelihoods(plain)
        gain += gains[(np.abs(logs.residuals) > 1e-12).any(axis=0)].sum()
    return "log10" if gain > _CLEAR_GAIN else None


def _log_likelihoods(sources: Items) -> FloatArray:
    """That of each feature alone, at its greatest and up to a constant."""
    within = (sources.residuals**2).mean(axis=0)
    among = sources.sizes @ (sources.means - sources.rows.mean(axis=0)) ** 2
    within, among = np.log(np.maximum([within, among], np.finfo(float).tiny))
    return -(sources.degrees_of_freedom * within + len(sources) * among) / 2


def _amounts(measured: Measurements, transform: str) -> FloatArray:
    """Counts, or values that have logs or are zero. For "ilr", each row is closed."""
    values = measured.values
    if transform == "root" and (bad := (values < 0) | (values % 1 != 0)).any():
        cure = "Give the counts themselves. For shares, use `--transform ilr`."
        raise measured.error_at(
            bad, " is no count, as `--transform root` needs.", cure, "transform"
        )
    if (values < 0).any():
        cure = "Write a non-detect as < and its limit. If these are logs already, pass `--transform none`."
        raise measured.error_at(values < 0, " is negative, so it has no log.", cure, "transform")
    if transform == "log10":
        return values
    totals = values.sum(axis=1, keepdims=True)
    if not totals.all():
        raise measured.error_at(totals == 0, ", and so is all the row.", "Leave it out.")
    return values if transform == "root" else values / totals
