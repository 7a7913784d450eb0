"""The models of pairs, by the names that `compare` and saved models use.

To add one, write a function that fits its `Population`, and give it an entry in `PAIR_METHODS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from evidstat.core.items import Items
from evidstat.models.two_level.cosine import Cosine
from evidstat.models.two_level.mixture import fit_mixture
from evidstat.models.two_level.moments import Moments
from evidstat.models.two_level.population import Population


@dataclass(frozen=True)
class PairMethod:
    """A way to give two items' measurements an LR, which `compare` then calibrates.

    `fit` takes the standardised background and its moments. `description` and `rank` are as in a
    `Method`. A `slow` one is fitted in other processes. One with random starts is fitted several times,
    and the fits are averaged.
    """

    name: str
    fit: Callable[[Items, Moments, Generator], Population | Cosine]
    description: str
    rank: float
    slow: bool = False
    has_random_starts: bool = False
    members: ClassVar[tuple[str, ...]] = ()


PAIR_METHODS = [
    PairMethod(
        "normal",
        lambda sources, moments, rng: moments.normal(),
        "a calibrated two-level model in which the sources' means are normal",
        rank=1,
    ),
    PairMethod(
        "kernel",
        lambda sources, moments, rng: moments.kernel(sources),
        "a calibrated two-level model in which the sources' means have a kernel density",
        rank=2,
    ),
    PairMethod(
        "mixture",
        fit_mixture,
        "a calibrated two-level model with several types of source, and noise that differs by source",
        rank=3,
        slow=True,
        has_random_starts=True,
    ),
    PairMethod(
        "cosine",
        lambda sources, moments, rng: Cosine.fit(sources),
        "the calibrated cosine between the items' standardised means",
        rank=4,
    ),
]


def pair_methods() -> dict[str, PairMethod]:
    return {method.name: method for method in PAIR_METHODS}
