"""Cross-validation folds in which no trial is scored by a model that saw one of its sources."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from evidstat.core.arrays import IntArray
from evidstat.core.sources import Sources


class Fold(NamedTuple):
    """Row numbers to fit on, and row numbers to score."""

    train: IntArray
    test: IntArray


def make_folds(
    codes: IntArray, sources: Sources | None, count: int, rng: np.random.Generator
) -> list[Fold]:
    """Folds that score every trial exactly once, stratified by class as far as sources allow.

    The sources are dealt into `count` groups. With two sources a trial, each *pair* of groups is
    held out together, which gives count·(count-1)/2 folds. Trials within one group are shared
    among that group's folds, so both classes are scored by models of the same size.
    """
    rows = np.arange(len(codes))
    sources = sources.held_out if sources else Sources.one_each(len(rows))
    group = _deal(codes, sources, count, rng)
    a, b = group[sources.a], group[sources.b]
    if not sources.two_sided:
        folds = [Fold(rows[a != k], rows[a == k]) for k in range(count)]
    else:
        partner = np.where(
            a == b, (a + rng.integers(1, count, sources.count)[sources.a]) % count, b
        )
        low, high = np.minimum(a, partner), np.maximum(a, partner)
        folds = [
            Fold(rows[(a != i) & (a != j) & (b != i) & (b != j)], rows[(low == i) & (high == j)])
            for i, j in combinations(range(count), 2)
        ]
    return [fold for fold in folds if len(fold.test)]


def inner_folds(
    codes: IntArray | None, sources: Sources | None, count: int, rng: np.random.Generator
) -> list[Fold]:
    """Folds within a model's own training rows, on which to choose or to calibrate it.

    Rows stay together by their first source, so every fold keeps most of them to train on. Rows that
    have no class `codes` need no stratifying, so their sources are shuffled and cut into equal parts.
    """
    first = Sources(sources.a, sources.a, sources.count) if sources else None
    if codes is not None:
        return make_folds(codes, first, count, rng)
    assert first is not None
    parts = (np.isin(first.a, part) for part in np.array_split(rng.permutation(first.count), count))
    return [Fold(np.flatnonzero(~unseen), np.flatnonzero(unseen)) for unseen in parts]


def trains_every_class(folds: list[Fold], codes: IntArray, least: int = 1) -> bool:
    """Whether every fold keeps at least so many training rows of each class that occurs."""
    present = np.bincount(codes) > 0
    return all(
        np.bincount(codes[fold.train], minlength=len(present))[present].min() >= least
        for fold in folds
    )


def _deal(codes: IntArray, sources: Sources, count: int, rng: np.random.Generator) -> IntArray:
    """Deal sources round the groups, in order of the rarest class that each takes part in."""
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
    rarest = np.full((2, sources.count), rarity.max() + 1)
    np.minimum.at(rarest[0], sources.a, rarity)
    np.minimum.at(rarest[1], sources.b, rarity)
    order = np.lexsort((rng.permutation(sources.count), rarest[0], rarest.min(axis=0)))
    group = np.empty(sources.count, dtype=np.intp)
    group[order] = np.arange(sources.count) % count
    return group
