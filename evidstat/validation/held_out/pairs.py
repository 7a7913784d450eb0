"""A two-level model and its calibration, each fitted to sources that the next step does not see."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.folds import inner_folds
from evidstat.core.items import Items
from evidstat.core.sources import Sources
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.models.methods import TWO_LEVEL_CALIBRATION
from evidstat.models.two_level.calibrator import SCORE, as_scores
from evidstat.models.two_level.estimator import TwoLevel
from evidstat.models.two_level.methods import PairMethod
from evidstat.validation.held_out.cross_fitting import FoldFit, ScoreFitter, Split

CLASSES = ("same", "different")
INNER_FOLDS = 4
LEAST_TO_CALIBRATE = 4  # sources: two inner folds of two
_SMALL_STUDY = 8000  # measured values


@dataclass(frozen=True)
class Study:
    """The sources that are compared. Item i of `control`, `recovered` and `whole` is source i.

    Attributes
    ----------
    whole : All the replicates of each source, and then those of any that cannot be compared.
    background : Other sources, which the two-level model is fitted to in place of these.
    terms : The names of the features.
    most_pairs, seed : How many comparisons to make at most, and the seed of their sample.
    """

    control: Items
    recovered: Items
    whole: Items
    background: Items | None
    terms: tuple[str, ...]
    most_pairs: int
    seed: int

    @cached_property
    def pairs(self) -> Sources:
        """The source of the control and that of the recovered item, in each comparison."""
        count = len(self.control)
        return Sources(*pairs_among(np.arange(count), self.most_pairs, self.seed), count)

    @property
    def codes(self) -> IntArray:
        return (self.pairs.a != self.pairs.b).astype(np.int8)

    def fit(self, between: str, sources: IntArray) -> TwoLevel:
        """Fit to the background or, if there is none, to these sources and those not compared."""
        spare = np.arange(len(self.control), len(self.whole))
        rows = self.background or self.whole[np.r_[sources, spare]]
        return TwoLevel(between, self.seed).fit_items(rows, self.terms)

    def inner_folds(self, sources: IntArray) -> list[tuple[IntArray, IntArray]]:
        """The sources to fit to, and those that are then unseen."""
        count, rng = min(INNER_FOLDS, len(sources) // 2), np.random.default_rng([self.seed, 4])
        folds = inner_folds(None, Sources.one_each(len(sources)), count, rng)
        return [(sources[fold.train], sources[fold.test]) for fold in folds]

    def unseen_scatter(self) -> FloatArray:
        """`TwoLevel.scatter` of each source, by a model that did not see it."""
        every = np.arange(len(self.control))
        folds = [(every, every)] if self.background else self.inner_folds(every)
        return np.concatenate(
            [self.fit("normal", seen).scatter(self.whole[new]) for seen, new in folds]
        )


@dataclass(frozen=True)
class PairFitter:
    """Fits any `PairMethod`, and then its calibration, to some of a study's comparisons."""

    study: Study
    _on_background: dict[str, tuple[TwoLevel, FloatArray]] = field(default_factory=dict)

    def fit(
        self, method: PairMethod, rows: IntArray | slice = slice(None)
    ) -> tuple[TwoLevel, ScoreFitter]:
        """A model of the sources in these comparisons, and LLRs of unseen ones to calibrate it on."""
        study, pairs = self.study, self.study.pairs
        if study.background:
            two_level, llrs = self._background_fit(method)
            return two_level, _calibration(llrs[rows], pairs.a[rows], pairs.b[rows])
        sources, parts = np.unique(pairs.a[rows]), []
        for seen, new in study.inner_folds(sources):
            a, b = pairs_among(new, study.most_pairs // INNER_FOLDS**2, study.seed)
            parts.append((self._llrs(study.fit(method.name, seen), a, b), a, b))
        calibration = _calibration(*map(np.concatenate, zip(*parts, strict=True)))
        return study.fit(method.name, sources), calibration

    def fit_split(self, method: PairMethod, split: Split) -> dict[str, FoldFit]:
        (two_level, calibration), pairs = self.fit(method, split.train), self.study.pairs
        if self.study.background:
            llrs = self._background_fit(method)[1][split.test]
        else:
            llrs = self._llrs(two_level, pairs.a[split.test], pairs.b[split.test])
        estimator = calibration.fit(TWO_LEVEL_CALIBRATION)
        return {method.name: FoldFit(estimator, as_scores(llrs), None, two_level.notices_, llrs)}

    def is_slow(self, method: PairMethod) -> bool:
        return method.slow and not self.study.background

    def is_small(self) -> bool:
        return self.study.whole.rows.size < _SMALL_STUDY

    def grid(self) -> None:
        """Each model of pairs has a score of its own, so no one grid serves them."""

    def _background_fit(self, method: PairMethod) -> tuple[TwoLevel, FloatArray]:
        """One fit, with its LLRs for all the comparisons, serves every fold."""
        if method.name not in self._on_background:
            two_level, pairs = self.study.fit(method.name, np.arange(0)), self.study.pairs
            self._on_background[method.name] = two_level, self._llrs(two_level, pairs.a, pairs.b)
        return self._on_background[method.name]

    def _llrs(self, two_level: TwoLevel, a: IntArray, b: IntArray) -> FloatArray:
        used, places = np.unique([a, b], return_inverse=True)
        items = self.study.control[used], self.study.recovered[used]
        return two_level.llrs(*items, *places.reshape(2, -1))


def pairs_among(sources: IntArray, most: int, seed: int) -> tuple[IntArray, IntArray]:
    """Each source with itself and with every other, in both orders.

    Where those would be over `most`, each has the same number of others, drawn at random.
    """
    count, rng = len(sources), np.random.default_rng([seed, 3])
    others = min(max(most // count - 1, 1), count - 1)
    ring, shifts = rng.permutation(sources), np.r_[0, 1 + rng.permutation(count - 1)[:others]]
    a, b = np.repeat(ring, len(shifts)), ring[(np.arange(count)[:, None] + shifts) % count].ravel()
    order = np.lexsort((b, a))
    return a[order], b[order]


def _calibration(llrs: FloatArray, a: IntArray, b: IntArray) -> ScoreFitter:
    sources = Sources(a, b, int(max(a.max(), b.max())) + 1)[:]
    classes, codes = np.array(CLASSES, dtype=object), (a != b).astype(np.intp)
    rows = LabelledScores(as_scores(llrs), codes, classes, Inputs(1, (SCORE,)), sources)
    return ScoreFitter(rows, {})
