"""Which of some fragments share a source: the chance of each group, summed over all the ways to group them.

A way to group them, or partition, has the weight ``Π (|S| - 1)! F(S)`` over its groups S. F is a two-level
model's density of rows that have one source, and the factorials are the Chinese restaurant prior with α = 1.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from scipy.special import gammaln, logsumexp

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.models.two_level.estimator import TwoLevel

MOST_EXACT = 14
PARTICLES = 6000
_SEED = 0

LogDensity = Callable[[BoolArray], FloatArray]


@dataclass(frozen=True)
class Groupings:
    """The groups that some fragments may form.

    Attributes
    ----------
    members, log_chances : For each group, its fragments (groups, fragments), and the log of the posterior
        chance that it is one of the true groups.
    likeliest, chance : The groups of the likeliest partition, and that partition's posterior chance.
    is_exact : Whether every partition was summed. If not, only the groups that were sampled are here.
    partitions, log_shares : If the partitions were listed: the groups of each, filled up with -1; and the
        log of its posterior chance, with that of any that it stands for.
    """

    members: BoolArray
    log_chances: FloatArray
    likeliest: IntArray
    chance: float
    is_exact: bool
    partitions: IntArray = field(default_factory=lambda: np.empty((0, 0), np.intp))
    log_shares: FloatArray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(
        cls,
        model: TwoLevel,
        rows: FloatArray,
        most_exact: int = MOST_EXACT,
        fragment: IntArray | None = None,
        particles: int = PARTICLES,
    ) -> "Groupings":
        """Each row is a fragment, unless `fragment` numbers them otherwise. Their order changes nothing."""
        fragments = Items(rows, np.arange(len(rows)) if fragment is None else fragment)
        count, rng = len(fragments), np.random.default_rng(_SEED)
        place = np.argsort(np.lexsort(fragments.means.T)[rng.permutation(count)])

        def log_density(members: BoolArray) -> FloatArray:
            return model.log_densities(rows, members[:, place[fragments.item]])

        groupings = (
            _exact(log_density, count)
            if count <= most_exact
            else _sampled(log_density, count, particles, rng)
        )
        return replace(groupings, members=groupings.members[:, place])

    @property
    def log_weights(self) -> FloatArray:
        """Each group's chance times its share of the fragments. These sum to one."""
        return self.log_chances + np.log(self.members.mean(axis=1))


def _exact(log_density: LogDensity, count: int) -> Groupings:
    """A recursion over the subsets, which are numbered by their bits. It takes 3ᵐ/2 steps."""
    whole, subsets = 2**count - 1, np.arange(1, 2**count)
    members = (subsets[:, None] >> np.arange(count)) % 2 > 0
    weight = np.r_[0, gammaln(members.sum(axis=1)) + log_density(members)]
    total, best = np.zeros((2, whole + 1))  # over the partitions of each subset
    for last in range(count):  # a subset is the group of its last fragment, and the rest
        (joined, rest, starts), bit = _splits(last), 2**last
        total[bit : 2 * bit] = np.logaddexp.reduceat(weight[joined + bit] + total[rest], starts)
        best[bit : 2 * bit] = np.maximum.reduceat(weight[joined + bit] + best[rest], starts)

    likeliest, left = [], whole
    while left:
        inside = subsets[subsets & left == subsets]
        group = inside[np.argmax(weight[inside] + best[left - inside])]
        likeliest.append(group - 1)
        left -= group
    log_chances = weight[1:] + total[whole - subsets] - total[whole]
    chance = float(np.exp(best[whole] - total[whole]))
    return Groupings(members, log_chances, np.array(likeliest), min(chance, 1.0), is_exact=True)


@cache
def _splits(count: int) -> tuple[IntArray, IntArray, IntArray]:
    """Every two disjoint subsets of so many fragments, in the order of their union, and where each starts."""
    first = second = np.zeros(1, dtype=np.int32)
    for bit in 2 ** np.arange(count, dtype=np.int32):
        first, second = np.r_[first, first + bit, first], np.r_[second, second, second + bit]
    order = np.argsort(first + second, kind="stable")
    return (
        first[order],
        second[order],
        np.searchsorted((first + second)[order], np.arange(2**count)),
    )


def _sampled(
    log_density: LogDensity, count: int, particles: int, rng: np.random.Generator
) -> Groupings:
    """Fearnhead's (2004) particle filter: add one fragment at a time, and keep a sample of the partitions.

    A partition is a row of `groups`, which has rows of `members`. Row 0 is the empty group. Each partition
    has that at least once, so that joining it starts a new group.
    """
    members, groups = np.zeros((1, count), dtype=bool), np.zeros((1, 1), dtype=np.intp)
    weight: FloatArray = np.zeros(1)  # the log weight of each group
    sampled: FloatArray = np.zeros(1)  # that of each partition, with those that it stands for
    is_exact = True
    for fragment in range(count):
        grown = members.copy()
        grown[:, fragment] = True
        grown_weight = gammaln(grown.sum(axis=1)) + log_density(grown)
        is_open = (groups > 0) | (np.cumsum(groups == 0, axis=1) == 1)
        partition, place = np.nonzero(is_open)
        gains = (grown_weight - weight)[groups[partition, place]]
        kept, sampled = _thinned(sampled[partition] + gains, particles, rng)
        is_exact &= len(kept) == len(partition)
        groups = groups[partition[kept]]
        groups[np.arange(len(kept)), place[kept]] += len(members)
        if groups[:, -1].any():
            groups = np.pad(groups, ((0, 0), (0, 1)))
        used, places = np.unique(groups, return_inverse=True)
        groups = places.reshape(groups.shape)
        members, weight = np.vstack([members, grown])[used], np.r_[weight, grown_weight][used]

    total, exact = logsumexp(sampled), weight[groups].sum(axis=1)
    log_chances = np.full(len(members), -np.inf)
    np.logaddexp.at(log_chances, groups, sampled[:, None] - total)
    likeliest, chance = groups[exact.argmax()], min(float(np.exp(exact.max() - total)), 1.0)
    return Groupings(
        members[1:],
        log_chances[1:],
        likeliest[likeliest > 0] - 1,
        chance,
        is_exact,
        groups - 1,
        sampled - total,
    )


def _thinned(
    log_weights: FloatArray, particles: int, rng: np.random.Generator
) -> tuple[IntArray, FloatArray]:
    """Fearnhead and Clifford's (2003) resampling: the heavy particles stay, and stand-ins for the light."""
    if len(log_weights) <= particles:
        return np.arange(len(log_weights)), log_weights
    ordered = np.sort(log_weights)
    lighter = np.logaddexp.accumulate(ordered)[::-1][:particles]
    floors = lighter - np.log(np.arange(particles, 0, -1))
    floor = floors[np.argmax(ordered[::-1][:particles] <= floors)]
    chances = np.exp(np.minimum(log_weights - floor, 0))
    kept = np.flatnonzero(np.diff(np.floor(np.r_[0, chances.cumsum()] + rng.random())))
    return kept, np.maximum(log_weights[kept], floor)
