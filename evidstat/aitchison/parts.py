"""Changes to the parts of compositions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evidstat.aitchison.algebra import closure
from evidstat.aitchison.labels import Names, labels_of, positions, refuse_repeats, values_of
from evidstat.aitchison.transforms import with_parts
from evidstat.core.arrays import FloatArray, refuse
from evidstat.core.errors import InputError
from evidstat.core.frames import as_pandas, is_frame

# One number for all the parts, or one for each, in their order or by name.
ByPart = ArrayLike | Mapping[Any, float]
Groups = Mapping[Any, Any] | Sequence[Any]


def subcomposition(x: ArrayLike, parts: Sequence[Any]) -> FloatArray:
    """Some of the parts, closed again. Their ratios stay as they are.

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions. A part that is left out may be zero, missing or, in a data frame, text.
    parts : sequence
        Two or more parts in the order wanted, by position or, if `x` has labels, by name.

    Examples
    --------
    >>> subcomposition({"sand": 2, "silt": 6, "clay": 0}, ["silt", "sand"]).tolist()
    [0.75, 0.25]
    """
    if is_frame(x):
        table = as_pandas(x)
        names = list(table.columns)
        return closure(table.iloc[:, chosen_parts(parts, names, len(names))])
    values = np.atleast_1d(values_of(x, "A composition"))
    return closure(values[..., chosen_parts(parts, labels_of(x).names, values.shape[-1])])


def amalgamate(x: ArrayLike, groups: Groups) -> FloatArray:
    """The sum of each group of parts, followed by the parts that are in no group, closed.

    Sums are not linear in the simplex: unlike a subcomposition, this does not commute with ⊕ or ⊙.

    Parameters
    ----------
    x : array-like, (..., N)
        Compositions. A part may be zero if its group's sum is not.
    groups : dict or sequence
        The parts of each group, by position or, if `x` has labels, by name.

    Examples
    --------
    >>> amalgamate({"sand": 2, "silt": 6, "clay": 0}, {"mud": ["silt", "clay"]}).tolist()
    [0.75, 0.25]
    """
    values = amounts_of(x)
    members = grouped_parts(groups, labels_of(x).names, values.shape[-1])
    return closure(np.stack([values[..., group].sum(axis=-1) for group in members], axis=-1))


def chosen_parts(parts: Sequence[Any], names: Names | None, count: int) -> list[int]:
    """The positions of a subcomposition's parts."""
    chosen = positions(parts, names, count)
    refuse_repeats(chosen, names)
    if len(chosen) < 2:
        raise InputError(f"A subcomposition needs two or more parts; found {len(chosen)}.")
    return chosen


def grouped_parts(groups: Groups, names: Names | None, count: int) -> list[list[int]]:
    """The positions of the parts in each group, and then of each other part alone."""
    given = groups.values() if isinstance(groups, Mapping) else groups
    members = [positions(group, names, count) for group in given]
    used = [position for group in members for position in group]
    refuse_repeats(used, names)
    members += [[position] for position in range(count) if position not in used]
    is_flat = not isinstance(groups, Mapping) and all(np.ndim(group) == 0 for group in groups)
    if is_flat or not all(members) or len(members) < 2:
        raise InputError(
            "Give a list of parts for each sum, as {'mud': ['silt', 'clay']}, and leave two or more parts."
        )
    return members


def amounts_of(x: ArrayLike) -> FloatArray:
    """Parts that may be zero."""
    parts = values_of(x, "A composition")
    cure = "Leave out that row or that part."
    refuse(~np.isfinite(parts), parts, "A part cannot be NaN or inf", cure)
    refuse(with_parts(parts, 2) < 0, parts, "The parts of a composition cannot be negative")
    return parts
