"""A two-level model and its calibration, each fitted to sources that the next step does not see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.core.sources import Sources
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.models.two_level.calibrator import SCORE, as_scores
from evidstat.models.two_level.estimator import TwoLevel

CLASSES = ("same", "different")
INNER_FOLDS = 4
LEAST_TO_CALIBRATE = 4  # sources: two inner folds of two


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
        """To the background or, if there is none, to these sources and those not compared."""
        spare = np.arange(len(self.control), len(self.whole))
        rows = self.background or self.whole[np.r_[sources, spare]]
        return TwoLevel(between, self.seed).fit_items(rows, self.terms)

    def inner_folds(self, sources: IntArray) -> list[tuple[IntArray, IntArray]]:
        """The sources to fit to, and those that are then unseen."""
        dealt = np.random.default_rng([self.seed, 4]).permutation(sources)
        groups = np.array_split(dealt, min(INNER_FOLDS, len(sources) // 2))
        return [(np.setdiff1d(sources, own), np.sort(own)) for own in groups]

    def unseen_scatter(self) -> FloatArray:
        """`TwoLevel.scatter` of each source, by a model that did not see it."""
        every = np.arange(len(self.control))
        folds = [(every, every)] if self.background else self.inner_folds(every)
        return np.concatenate(
            [self.fit("normal", seen).scatter(self.whole[new]) for seen, new in folds]
        )


@dataclass(frozen=True)
class Chain:
    """A two-level model, and comparisons that it was not fitted to, to calibrate it on."""

    two_level: TwoLevel
    calibration: LabelledScores


@dataclass(frozen=True)
class ChainFitter:
    """Fits chains of one between-source model to some of a study's comparisons."""

    study: Study
    between: str

    def fit(self, rows: IntArray | slice = slice(None)) -> Chain:
        """Only the sources in these comparisons are used."""
        study, pairs = self.study, self.study.pairs
        if study.background:
            two_level, llrs = self._on_background
            return Chain(two_level, _labelled(llrs[rows], pairs.a[rows], pairs.b[rows]))
        sources, parts = np.unique(pairs.a[rows]), []
        for seen, new in study.inner_folds(sources):
            a, b = pairs_among(new, study.most_pairs // INNER_FOLDS**2, study.seed)
            parts.append((self._llrs(study.fit(self.between, seen), a, b), a, b))
        calibration = _labelled(*map(np.concatenate, zip(*parts, strict=True)))
        return Chain(study.fit(self.between, sources), calibration)

    def llrs(self, chain: Chain, rows: IntArray) -> FloatArray:
        """The chain's LLRs for some comparisons, before calibration."""
        if self.study.background:
            return self._on_background[1][rows]
        return self._llrs(chain.two_level, self.study.pairs.a[rows], self.study.pairs.b[rows])

    @cached_property
    def _on_background(self) -> tuple[TwoLevel, FloatArray]:
        """One fit serves every fold."""
        two_level = self.study.fit(self.between, np.arange(0))
        return two_level, self._llrs(two_level, self.study.pairs.a, self.study.pairs.b)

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


def _labelled(llrs: FloatArray, a: IntArray, b: IntArray) -> LabelledScores:
    sources = Sources(a, b, int(max(a.max(), b.max())) + 1)[:]
    classes, codes = np.array(CLASSES, dtype=object), (a != b).astype(np.intp)
    return LabelledScores(as_scores(llrs), codes, classes, Inputs(1, (SCORE,)), sources)
