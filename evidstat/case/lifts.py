"""From what a finding says of sources to the likelihood of each of the court's propositions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import logsumexp

from evidstat.case.arrangements import Arrangements
from evidstat.case.assumptions import Assumed, Changes, Distribution, Listed
from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.pairs import ItemPair
from evidstat.core.arrays import BoolArray, FloatArray
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence
from evidstat.models.two_level.groupings import Groupings

_PARTICLES = 22_000  # all the partitions of nine fragments


@dataclass(frozen=True)
class Given:
    """Each proposition gives each class of the finding a chance.

    Attributes
    ----------
    issued, free : The finding's evidence about its classes, within its limits and without them.
    chances : By proposition: that of the first of two classes, or those of all the classes in order.
    lr : If someone else reported the evidence, their LR.
    """

    issued: Evidence
    free: Evidence
    chances: Mapping[str, Assumed | Listed]
    is_at_a_bound: bool = False
    lr: Assumed | None = None

    @property
    def assumed(self) -> list[Assumed]:
        each = (own.assumed if isinstance(own, Listed) else [own] for own in self.chances.values())
        return [*filter(None, [self.lr]), *(chance for own in each for chance in own)]

    def log_likelihoods(self, changes: Changes, is_free: bool = False) -> FloatArray:
        evidence = self.free if is_free else self.issued
        if self.lr:
            evidence = Evidence.from_llr(np.log(self.lr.at(changes)), evidence.classes)
        given: dict[str, Mapping[Any, float]] = {}
        for proposition, own in self.chances.items():
            each = (
                own.each(changes)
                if isinstance(own, Listed)
                else (own.at(changes), 1 - own.at(changes))
            )
            given[proposition] = dict(zip(evidence.classes, each, strict=True))
        return evidence.lift(given).log_likelihoods


@dataclass(frozen=True)
class Background:
    """How many `groups` of fragments an unconnected person carries, and their `sizes`."""

    groups: Distribution
    sizes: Distribution


@dataclass(frozen=True)
class Activity:
    """Fragments may have been transferred from the controls, or have been there anyway.

    Attributes
    ----------
    transfers : By proposition, how many fragments of each control would be found. Of any other, none would.
    controls : Their names. Those that cannot be told apart are together.
    capped, free : The arrangements with each LR under the upper bound, and with no limits.
    least_llr : The lower bound.
    """

    transfers: Mapping[str, Mapping[str, Distribution]]
    background: Background | None
    controls: Sequence[Sequence[str]]
    capped: Arrangements
    free: Arrangements
    least_llr: float = -np.inf
    is_exact: bool = True

    @classmethod
    def of_nothing(cls, transfers: Mapping[str, Mapping[str, Distribution]]) -> "Activity":
        """The background is then the same under every proposition, and drops out."""
        controls = [[name] for name in _names(transfers)] or [[""]]
        nothing = Arrangements.of_nothing(len(controls))
        return cls(transfers, None, controls, nothing, nothing)

    @classmethod
    def of(
        cls,
        comparisons: Comparisons,
        transfers: Mapping[str, Mapping[str, Distribution]],
        background: Background,
    ) -> "Activity":
        """The fragments of all the recovered items are one set."""
        pairs = comparisons.pairs
        items = list(dict.fromkeys(pair.fragments for pair in pairs if pair.fragments))
        starts = np.cumsum([0, *(item.count for item in items)])
        fragment = np.concatenate(
            [i.fragment + start for i, start in zip(items, starts, strict=False)]
        )
        rows = np.vstack([item.replicates.rows for item in items])
        groupings = Groupings.of(pairs[0].model.comparer.two_level, rows, 0, fragment, _PARTICLES)
        _refuse_impossible(groupings, background)

        llrs = {}
        for name in _names(transfers):
            own = [pair for pair in pairs if pair.control.name == name]
            llrs[name] = _group_llrs(comparisons, own[0], rows, groupings.members[:, fragment])
            is_foreign = [
                each in p.foreign for p, item in zip(own, items, strict=True) for each in item.each
            ]
            llrs[name][:, groupings.members[:, is_foreign].any(axis=1)] = -np.inf
        controls = _alike(list(llrs), pairs)
        means = [
            logsumexp([llrs[name] for name in names], axis=0) - np.log(len(names))
            for names in controls
        ]
        capped, free = (Arrangements.of(groupings, each) for each in np.stack(means, axis=1))
        return cls(
            transfers,
            background,
            controls,
            capped,
            free,
            comparisons.llr_range[0],
            groupings.is_exact,
        )

    @property
    def assumed(self) -> list[Assumed]:
        distributions = [each for own in self.transfers.values() for each in own.values()]
        distributions += [self.background.groups, self.background.sizes] if self.background else []
        return [figure for each in distributions for figure in each.assumed]

    @property
    def is_at_a_bound(self) -> bool:
        return bool((self._llrs(self.capped, {}) < self.least_llr).any())

    def log_likelihoods(self, changes: Changes, is_free: bool = False) -> FloatArray:
        """Against the background alone, by the one rule for a sum of LRs that `Means` describes."""
        if is_free:
            return self._llrs(self.free, changes)
        llrs = self._llrs(self.capped, changes)
        if (llrs >= 0).all():
            return llrs
        return np.maximum(llrs, np.where(self._llrs(self.free, changes) > 0, 0.0, self.least_llr))

    def _llrs(self, arrangements: Arrangements, changes: Changes) -> FloatArray:
        most = arrangements.fragments
        none = np.eye(1, most + 1)[0]
        transfers = [
            [
                reduce(
                    np.convolve, [own[n].chances(most, changes) for n in names if n in own], none
                )[: most + 1]
                for names in self.controls
            ]
            for own in self.transfers.values()
        ]
        groups = sizes = none
        if self.background:
            groups = self.background.groups.chances(most, changes)
            sizes = self.background.sizes.chances(most, changes)
        return arrangements.llrs(groups, sizes, transfers)


Lift = Given | Activity


def _names(transfers: Mapping[str, Mapping[str, Distribution]]) -> list[str]:
    return list(dict.fromkeys(name for own in transfers.values() for name in own))


def _group_llrs(
    comparisons: Comparisons, pair: ItemPair, rows: FloatArray, members: BoolArray
) -> FloatArray:
    """Of one control with each group of these rows: as terms of a sum, and with no limits."""
    comparer, control = pair.model.comparer, pair.control
    raw = comparer.two_level.group_llrs(control.replicates.rows, rows, members).mean(axis=0)
    sizes = np.column_stack([np.full(len(members), control.size), members.sum(axis=1)])
    llrs = replace(comparisons, scores=comparer.lines.scores(raw, sizes), pairs=()).llrs
    return np.array([llrs.term, llrs.free])


def _alike(names: Sequence[str], pairs: Sequence[ItemPair]) -> list[list[str]]:
    alike = {pair.control.name: pair.alike for pair in pairs}
    count, part = connected_components(
        np.array([[b in alike[a] for b in names] for a in names]), directed=False
    )
    return [[name for name, own in zip(names, part, strict=True) if own == k] for k in range(count)]


def _refuse_impossible(groupings: Groupings, background: Background) -> None:
    sizes, most = groupings.members[groupings.likeliest].sum(axis=1), groupings.members.shape[1]
    if not background.groups.chances(most, {})[len(sizes)]:
        cause = f"The fragments form {len(sizes)} groups, to which the background gives no chance."
    elif lacking := [n for n in sizes.tolist() if not background.sizes.chances(most, {})[n]]:
        cause = (
            f"The fragments have a group of {lacking[0]}, to which the background gives no chance."
        )
    else:
        return
    raise InputError(
        cause, "Give that a chance, or give the survey's counts for a curve to be fitted."
    )
