"""The sources of `compare`, and the comparisons that are made between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.folds import inner_folds
from evidstat.core.items import Items
from evidstat.core.sources import Sources
from evidstat.models.two_level.estimator import TwoLevel

CLASSES = ("same", "different")
INNER_FOLDS = 4
_SEEDS_APART = 1_000_003


@dataclass(frozen=True)
class Design:
    """One way to make a control and a recovered item of a source. Item i is of the source `sources[i]`.

    `rest` is all that is not in the control. With so many `replicates` of the control and of the recovered
    item, the latter is the start of `rest`, and otherwise all of it.
    """

    control: Items
    rest: Items
    sources: IntArray
    replicates: tuple[int, int] | None = None

    @cached_property
    def recovered(self) -> Items:
        return self.rest.between(0, self.replicates[1]) if self.replicates else self.rest

    @property
    def name(self) -> str:
        return ":".join(map(str, self.replicates or ()))


@dataclass(frozen=True)
class Comparisons:
    """The source of each comparison's control, that of its recovered item, and its design."""

    a: IntArray
    b: IntArray
    design: IntArray

    @classmethod
    def joined(cls, parts: Sequence["Comparisons"]) -> "Comparisons":
        return cls(*np.hstack([(part.a, part.b, part.design) for part in parts]))

    def averaged(self, llrs: FloatArray) -> tuple[FloatArray, "Comparisons"]:
        """Each comparison once, with the mean of its LLRs."""
        keys = np.column_stack([self.design, self.a, self.b])
        _, first, which = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        return np.bincount(which.ravel(), llrs) / np.bincount(which.ravel()), self[first]

    def __getitem__(self, rows: IntArray | slice) -> "Comparisons":
        return Comparisons(self.a[rows], self.b[rows], self.design[rows])

    @property
    def codes(self) -> IntArray:
        return (self.a != self.b).astype(np.int8)

    @property
    def sources(self) -> Sources:
        return Sources(self.a, self.b, int(max(self.a.max(), self.b.max())) + 1)[:]


@dataclass(frozen=True)
class Study:
    """The sources that are compared, numbered from 0, in one design or several.

    Attributes
    ----------
    whole : All the replicates of each source, and then those of any that cannot be compared.
    background : Other sources, which the two-level model is fitted to in place of these.
    terms : The names of the features.
    most_pairs, seed : How many comparisons to make at most, and the seed of their sample.
    kinds : With ``--within``, the kind of each source. Only those of one kind are compared.
    """

    designs: Sequence[Design]
    whole: Items
    background: Items | None
    terms: tuple[str, ...]
    most_pairs: int
    seed: int
    kinds: IntArray | None = None

    @cached_property
    def count(self) -> int:
        """The number of sources that are compared."""
        return max(int(design.sources.max()) for design in self.designs) + 1

    @cached_property
    def comparisons(self) -> Comparisons:
        return self.comparisons_among(np.arange(self.count), self.most_pairs)

    def comparisons_among(self, sources: IntArray, most: int) -> Comparisons:
        parts = []
        for index, design in enumerate(self.designs):
            able = sources[np.isin(sources, design.sources)]
            kinds = self.kinds_of(able)
            for alike in (able[kinds == kind] for kind in np.unique(kinds)):
                a, b = pairs_among(
                    alike, most // len(self.designs) * len(alike) // len(able), self.seed
                )
                parts.append(Comparisons(a, b, np.full(len(a), index)))
        return Comparisons.joined(parts)

    def kinds_of(self, sources: IntArray) -> IntArray:
        return np.zeros_like(sources) if self.kinds is None else self.kinds[sources]

    def llrs(self, two_level: TwoLevel, made: Comparisons) -> FloatArray:
        llrs = np.empty(len(made.a))
        for index in np.unique(made.design):
            design, rows = self.designs[index], made.design == index
            items = design.sources.searchsorted([made.a[rows], made.b[rows]])
            used, places = np.unique(items, return_inverse=True)
            sides = design.control[used], design.recovered[used]
            llrs[rows] = two_level.llrs(*sides, *places.reshape(2, -1))
        return llrs

    def sizes(self, made: Comparisons) -> IntArray:
        """The replicates of each comparison's control and recovered item, (comparisons, 2)."""
        sizes = np.zeros((2, len(self.designs), self.count), dtype=np.intp)
        for index, design in enumerate(self.designs):
            sizes[:, index, design.sources] = design.control.sizes, design.recovered.sizes
        return np.column_stack([sizes[0, made.design, made.a], sizes[1, made.design, made.b]])

    def fit(self, between: str, sources: IntArray, fits: int = 1, deal: int = 0) -> TwoLevel:
        """Fit to the background or, if there is none, to these sources and those not compared."""
        spare = np.arange(self.count, len(self.whole))
        rows = self.background or self.whole[np.r_[sources, spare]]
        return TwoLevel(between, self.seed + deal * _SEEDS_APART).fit_items(rows, self.terms, fits)

    def inner_folds(self, sources: IntArray, deal: int = 0) -> list[tuple[IntArray, IntArray]]:
        """The sources to fit to, and those that are then unseen. Each `deal` parts them afresh."""
        count, rng = (
            min(INNER_FOLDS, len(sources) // 2),
            np.random.default_rng([self.seed + deal * _SEEDS_APART, 4]),
        )
        folds = inner_folds(None, Sources.one_each(len(sources)), count, rng)
        return [(sources[fold.train], sources[fold.test]) for fold in folds]

    def unseen_scatter(self) -> FloatArray:
        """`TwoLevel.scatter` of each source, by a model that did not see it."""
        every = np.arange(self.count)
        folds = [(every, every)] if self.background else self.inner_folds(every)
        return np.concatenate(
            [self.fit("normal", seen).scatter(self.whole[new]) for seen, new in folds]
        )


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
