"""Coordinates that come with names such as "a, b vs c". The names say which basis they are in."""

from typing import Any

import numpy as np

from evidstat.aitchison.bases import Basis, as_basis, coordinate_labels, sbp_basis
from evidstat.aitchison.labels import Names, labels_of, values_of
from evidstat.core.arrays import FloatArray, as_floats
from evidstat.core.errors import InputError, listed

Sides = tuple[list[str], list[str]]
_CURE = (
    "Give the basis and the names that they were made with, or plain numbers, as with .to_numpy()."
)


def with_their_basis(
    coordinates: Any, parts: Names | None, basis: Basis | None
) -> tuple[FloatArray, FloatArray]:
    """The coordinates, and the basis that their names give. One that is stated must agree with them.

    Where the names are of other parts, or there are none, the coordinates must be in the order of the basis.
    """
    has_names = labels_of(coordinates).names is not None
    values = np.atleast_1d((values_of if has_names else as_floats)(coordinates, "Coordinates"))
    count = values.shape[-1] + 1
    matrix, sides = as_basis(basis, count, parts), _sides(coordinates)
    if not sides or len(parts or range(count)) != count:
        return values, matrix
    names = [str(name) for name in labels_of(coordinates).names or ()]
    texts = [str(part) for part in parts or range(count)]
    expected = coordinate_labels(texts, matrix)
    if names == expected:
        return values, matrix
    if sorted(names) == sorted(set(expected)):
        return values[..., [names.index(label) for label in expected]], matrix
    named = named_parts(coordinates)
    if set(named) == set(texts):
        signs = np.array(
            [[(part in above) - (part in below) for part in texts] for above, below in sides]
        )
        try:
            own = sbp_basis(signs)
        except InputError:
            cause = f"The coordinates {listed(names)} are not the balances of one partition."
            raise InputError(cause, _CURE) from None
        if basis is None:
            return values, own
        turn = (own @ matrix.T).round(
            9
        )  # of the same balances, it only reorders them and turns them round
        if np.isin(turn, (-1, 0, 1)).all():
            return values @ turn, matrix
    elif set(named).isdisjoint(texts) and (basis is not None or _is_default(names, named, count)):
        return values, matrix
    raise InputError(
        f"The coordinates are named {listed(names)}, but are read as {listed(expected)}.", _CURE
    )


def named_parts(coordinates: Any) -> list[str]:
    """The parts that the names of some coordinates mention, in the order of the longest name."""
    widest = sorted(_sides(coordinates), key=lambda sides: -len(sides[0] + sides[1]))
    return list(dict.fromkeys(part for above, below in widest for part in above + below))


def _is_default(names: list[str], parts: list[str], count: int) -> bool:
    if len(parts) != count:  # a part's own name has a comma
        parts = [names[0].partition(" vs ")[0], *(name.rpartition(" vs ")[2] for name in names)]
    return names == coordinate_labels(parts)


def _sides(coordinates: Any) -> list[Sides]:
    """Those of each coordinate, or none if their names are not of balances."""
    names = [str(name) for name in labels_of(coordinates).names or ()]
    halves = [name.partition(" vs ") for name in names]
    if not all(middle for _, middle, _ in halves):
        return []
    return [(above.split(", "), below.split(", ")) for above, _, below in halves]
