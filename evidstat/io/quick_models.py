"""Rough models, whose held-out costs show what a column tells. A cost of 1 is no information."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_means, softmax

_FOLDS = 5
_MOST_BINS = 12
_MOST_COLUMNS = 200
_LEAST_DOUBT = 0.01  # mixed into every posterior, so that no one trial decides a cost
_MOST_DRAWN, _MOST_KEPT = 50_000, 4000
_LEAST_KEPT_A_CLASS = 20
_BY_CHANCE = 1e-4


@dataclass(frozen=True)
class QuickModels:
    """The chosen scores of some trials, and their classes from 0."""

    scores: FloatArray
    classes: IntArray

    @property
    def count(self) -> int:
        return int(self.classes.max()) + 1

    def cost_of_categories(self, values: IntArray) -> float:
        """Each trial's likelihoods are the shares of its value among the other trials of each class."""
        width, own = int(values.max()) + 1, np.eye(self.count)[self.classes]
        table = np.bincount(
            values.astype(np.intp) * self.count + self.classes, minlength=width * self.count
        )
        table = table.reshape(width, self.count)
        likelihoods = (table[values] - own + 0.5) / (table.sum(axis=0) - own + 0.5 * width)
        return self._cost(likelihoods / likelihoods.sum(axis=1, keepdims=True))

    def cost_of_numbers(self, values: FloatArray) -> float:
        """By bins of equal size, so that it need not be linear. A missing value says nothing."""
        is_known = ~np.isnan(values)
        if not is_known.any():
            return 1.0
        values = np.where(
            is_known, values, np.random.default_rng(0).choice(values[is_known], len(values))
        )
        bins = int(np.clip(len(values) // (15 * self.count), 2, _MOST_BINS))
        cuts = np.quantile(values, np.arange(1, bins) / bins, method="lower")
        return self.cost_of_categories(
            cuts.searchsorted(values) + cuts.searchsorted(values, "right")
        )

    def linear_cost(self, groups: IntArray | None = None) -> float:
        """That of LDA on the scores, with whole groups held out. It is NaN if that takes a class away."""
        groups = (
            np.arange(len(self.classes))
            if groups is None
            else np.unique(groups, return_inverse=True)[1]
        )
        mixed = np.random.default_rng(0).permutation(groups.max() + 1)
        by_class = np.lexsort((mixed, np.bincount(groups, self.classes) / np.bincount(groups)))
        fold, x = (by_class.argsort() % _FOLDS)[groups], self._standardised
        posteriors = np.empty((len(x), self.count))
        for held in (fold == number for number in range(_FOLDS)):
            seen, classes = x[~held], self.classes[~held]
            if len(np.unique(classes)) < self.count:
                return np.nan
            means = class_means(seen, classes, self.count)
            within = (seen - means[classes]).T @ (seen - means[classes]) / len(seen)
            ridge = max(x.shape[1] / len(seen) * within.diagonal().mean(), 1e-6)
            slopes = np.linalg.solve(within + ridge * np.eye(len(within)), means.T)
            posteriors[held] = softmax(x[held] @ slopes - (means.T * slopes).sum(axis=0) / 2)
        return self._cost(posteriors)

    def differ_by_group(self, groups: IntArray) -> bool:
        """Whether, within the classes, some score differs between groups by more than chance: an F test."""
        from scipy.special import fdtrc

        cells = np.unique(groups.astype(np.intp) * self.count + self.classes, return_inverse=True)[
            1
        ]
        x, count = self._standardised, int(cells.max()) + 1
        total, within = (
            ((x - class_means(x, codes, size)[codes]) ** 2).sum(axis=0)
            for codes, size in ((self.classes, self.count), (cells, count))
        )
        among, rest = count - self.count, len(x) - count
        if min(among, rest) < 1:
            return False
        ratios = (total - within) / among / np.maximum(within / rest, 1e-12)
        return bool(fdtrc(among, rest, max(ratios.max(), 0)) * len(ratios) < _BY_CHANCE)

    @cached_property
    def _standardised(self) -> FloatArray:
        """With wild values moved in and, if there are very many columns, in some random directions."""
        x = self.scores.clip(-1e100, 1e100)
        x = x.clip(*np.quantile(x, [0.02, 0.98], axis=0, method="nearest"))
        x = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
        if x.shape[1] <= _MOST_COLUMNS:
            return x
        return (
            x
            @ np.random.default_rng(0).normal(size=(x.shape[1], _MOST_COLUMNS))
            / np.sqrt(x.shape[1])
        )

    def _cost(self, posteriors: FloatArray) -> float:
        own = posteriors[np.arange(len(posteriors)), self.classes]
        losses = -np.log((1 - _LEAST_DOUBT) * own + _LEAST_DOUBT / self.count) / np.log(self.count)
        return float(np.average(losses, weights=1 / np.bincount(self.classes)[self.classes]))


def even_sample(codes: IntArray, least: int = 1) -> IntArray:
    """Their rows, in order and the same each time. A class with under `least` trials gives none."""
    drawn = np.random.default_rng(0).choice(len(codes), min(len(codes), _MOST_DRAWN), replace=False)
    drawn = drawn[np.argsort(codes[drawn], kind="stable")]
    sizes = np.bincount(codes[drawn])
    place = np.arange(len(drawn)) - np.repeat(sizes.cumsum() - sizes, sizes)
    most = max(_MOST_KEPT // len(sizes), _LEAST_KEPT_A_CLASS)
    return np.sort(drawn[(place < most) & (sizes[codes[drawn]] >= least)])
