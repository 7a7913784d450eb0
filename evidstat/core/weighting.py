"""Trials that weigh unequally: partitions that count alike, and classes that are pooled as one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_counts
from evidstat.core.sources import Sources


@dataclass(frozen=True)
class Weighting:
    """Each class is made of groups, in fixed `shares`. In a group, all partitions weigh the same.

    A group is one of the classes that were pooled, or else a whole class.

    Attributes
    ----------
    stratum : Each trial's group times the number of `partitions`, plus its partition.
    shares, classes : For each group.
    frequencies : The trials that each row stands for, if some stand for several.
    """

    stratum: IntArray
    partitions: int
    shares: FloatArray
    classes: IntArray
    frequencies: IntArray | None = None

    @classmethod
    def of(
        cls, group: IntArray, partition: IntArray, shares: FloatArray, classes: IntArray
    ) -> "Weighting":
        count = int(partition.max()) + 1
        return cls(group.astype(np.intp) * count + partition, count, shares, classes)

    def __getitem__(self, rows: IntArray) -> "Weighting":
        frequencies = None if self.frequencies is None else self.frequencies[rows]
        return replace(self, stratum=self.stratum[rows], frequencies=frequencies)

    @property
    def strata(self) -> int:
        return len(self.shares) * self.partitions

    @cached_property
    def weights(self) -> FloatArray:
        """One for each trial. Their mean in each class is 1."""
        counts = np.bincount(self.stratum, self.relative_frequencies, self.strata).astype(float)
        return self.by_stratum(counts[:, None])[self.stratum, 0] * self.relative_frequencies

    @cached_property
    def relative_frequencies(self) -> FloatArray:
        """Their mean in each class is 1."""
        if self.frequencies is None:
            return np.ones(len(self.stratum))
        codes = self.classes[self.stratum // self.partitions]
        return (
            self.frequencies
            * np.bincount(codes)[codes]
            / np.bincount(codes, self.frequencies)[codes]
        )

    def by_stratum(self, counts: FloatArray) -> FloatArray:
        """The weight of a trial, in samples with these counts, (strata, samples)."""
        counts = counts.reshape(len(self.shares), self.partitions, -1)
        present = counts > 0
        parts = present * self.shares[:, None, None] / np.maximum(present.sum(1, keepdims=True), 1)
        same_class = (self.classes == self.classes[:, None]).astype(float)
        trials, whole = (same_class @ array.sum(axis=1) for array in (counts, parts))
        parts *= (trials / np.maximum(whole, 1e-300))[:, None]
        return (parts / np.maximum(counts, 1)).reshape(self.strata, -1)


def as_effective_trials(
    weights: FloatArray, codes: IntArray, frequencies: IntArray | None = None
) -> FloatArray:
    """Rescaled so that each class sums to as many equal trials as it is worth: Kish's ``(Σw)²/Σw²``."""
    squares = weights**2 if frequencies is None else weights**2 / frequencies
    return weights * np.bincount(codes, weights)[codes] / np.bincount(codes, squares)[codes]


def in_proportion(weights: FloatArray | IntArray, count: int) -> IntArray:
    """So many rows at even steps of their running total of weights. A heavy row is taken several times."""
    totals = np.cumsum(weights)
    return totals.searchsorted((np.arange(count) + 0.5) * totals[-1] / count)


def effective_counts(
    codes: IntArray, classes: int, weights: FloatArray | None
) -> FloatArray | IntArray:
    """How many equal trials each class is worth."""
    if weights is None:
        return class_counts(codes, classes)
    return np.bincount(codes, as_effective_trials(weights, codes), classes)


def effective_units(codes: IntArray, sources: Sources | None, weights: FloatArray | None) -> int:
    """The effective sources, or else trials, of the class that has fewest."""
    if sources:
        return sources.effective(codes, weights)
    return round(effective_counts(codes, int(codes.max()) + 1, weights).min())
