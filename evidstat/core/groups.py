"""A proposition as a group of classes, each with a weight."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from evidstat.core.errors import InputError, listed, quoted

# One class, several of equal weight, or several with their weights.
Group = Hashable | Sequence[Any] | Mapping[Any, float]
Weights = dict[Any, float]


def group_weights(group: Group, classes: Sequence[Any]) -> Weights:
    """The classes of a group, with weights that sum to one.

    >>> group_weights({"b": 3, "c": 1}, "abc")
    {'b': 0.75, 'c': 0.25}
    """
    given: Any = group
    is_class = isinstance(given, Hashable) and given in list(classes)
    if is_class or isinstance(given, str) or not isinstance(given, Iterable):
        pairs = [(given, 1.0)]
    elif hasattr(given, "items"):
        pairs = list(given.items())
    else:
        pairs = [(name, 1.0) for name in given]
    for name, _ in pairs:
        if not isinstance(name, Hashable) or name not in list(classes):
            raise InputError(f"{quoted(name)} is not one of the classes {listed(classes)}.")
    weights = {name: _positive(name, weight) for name, weight in pairs}
    if not weights or len(weights) < len(pairs):
        found = listed(name for name, _ in pairs) or "none"
        raise InputError(f"A group names one or more classes, each once; found {found}.")
    largest = max(weights.values())
    total = math.fsum(weight / largest for weight in weights.values())
    return {name: weight / largest / total for name, weight in weights.items()}


def refuse_overlap(groups: Iterable[Weights]) -> None:
    seen: set[Any] = set()
    for group in groups:
        if shared := [name for name in group if name in seen]:
            raise InputError(
                f"Two propositions share {listed(shared)}. They must exclude each other, so give "
                "each class to one of them."
            )
        seen.update(group)


def _positive(name: Any, weight: Any) -> float:
    try:
        value = float(weight)
    except (TypeError, ValueError):
        value = math.nan
    if not 0 < value < math.inf:
        raise InputError(
            f"The weight of {quoted(name)} must be a number above 0, such as 0.7; found "
            f"{quoted(weight)}. To give a class no weight, leave it out."
        )
    return value
