"""Changes to the parts of compositions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evidstat.aitchison.algebra import closure
from evidstat.aitchison.labels import (
    Labels,
    Names,
    aligned,
    labels_of,
    positions,
    refuse_repeats,
    values_of,
)
from evidstat.aitchison.transforms import with_parts
from evidstat.core.arrays import FloatArray, as_finite, refuse
from evidstat.core.errors import InputError, quoted
from evidstat.core.frames import as_pandas, is_frame

# One number for all the parts, or one for each, in their order or by name.
ByPart = ArrayLike | Mapping[Any, float]
Groups = Mapping[Any, Any] | Sequence[Any]

SHARE_OF_DETECTION_LIMIT = 0.65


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
    values = _amounts(x)
    members = grouped_parts(groups, labels_of(x).names, values.shape[-1])
    return closure(np.stack([values[..., group].sum(axis=-1) for group in members], axis=-1))


def replace_zeros(
    x: ArrayLike, delta: ByPart | None = None, detection_limit: ByPart | None = None
) -> FloatArray:
    """Close the parts, set each zero to δ, and scale the other parts by ``1 - Σδ``.

    This is the multiplicative replacement of Martín-Fernández, Barceló-Vidal and Pawlowsky-Glahn
    (2003). It keeps the ratios of the parts that were not zero.

    Parameters
    ----------
    x : array-like, (..., N)
        Parts that are positive or zero, and need not sum to one.
    delta : float, array-like or dict, optional
        δ as a share of the whole, or one for each part. By default it is ``1/N²``, which is far
        too large for trace elements.
    detection_limit : float, array-like or dict, optional
        In place of `delta`: the least amount that could be detected, in the units of `x`, or one
        for each part. δ is 0.65 of it. A dict or a series is taken by name, and need only name the
        parts that have zeros.

    Examples
    --------
    >>> replace_zeros([0, 0.3, 0.7], 0.01).round(3).tolist()
    [0.01, 0.297, 0.693]
    """
    parts, labels = _amounts(x), labels_of(x)
    totals = parts.sum(axis=-1, keepdims=True)
    refuse(totals[..., 0] == 0, totals[..., 0], "A composition needs a total above zero")
    if delta is not None and detection_limit is not None:
        raise InputError("Give delta or detection_limit, but not both.")
    if detection_limit is not None:
        limits = _for_each(detection_limit, parts, labels, "detection_limit")
        small = SHARE_OF_DETECTION_LIMIT * limits / totals
    else:
        delta = parts.shape[-1] ** -2.0 if delta is None else delta
        small = _for_each(delta, parts, labels, "delta")
    added = np.where(parts == 0, small, 0.0)
    rest = 1 - added.sum(axis=-1, keepdims=True)
    if (rest <= 0).any():
        raise InputError(
            "The replaced zeros would make up a whole composition. Give a smaller delta, or a "
            "detection_limit in the units of the parts."
        )
    return added + rest * parts / totals


def replace_zero_counts(x: ArrayLike) -> FloatArray:
    """Closed counts, with each zero at its posterior mean under a Dirichlet prior of a half for each part.

    The other parts keep their ratios (Martín-Fernández, Hron, Templ, Filzmoser and Palarea-Albaladejo 2015).

    >>> replace_zero_counts([0, 1, 3, 4]).round(3).tolist()
    [0.05, 0.119, 0.356, 0.475]
    """
    counts = _amounts(x)
    refuse(
        counts % 1 != 0,
        counts,
        'zeros="counts" takes whole numbers',
        "For amounts, give a detection_limit.",
    )
    totals = counts.sum(axis=-1, keepdims=True)
    return replace_zeros(counts, 0.5 / (totals + counts.shape[-1] / 2))


def without_zeros(
    x: ArrayLike, delta: ByPart | None, detection_limit: ByPart | None, zeros: str | None
) -> FloatArray:
    """By whichever of the three settings is given."""
    if zeros is None:
        return replace_zeros(x, delta, detection_limit)
    if zeros != "counts" or delta is not None or detection_limit is not None:
        raise InputError(
            f'zeros can be "counts", with no delta or detection_limit; found {zeros!r}.'
        )
    return replace_zero_counts(x)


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


def _amounts(x: ArrayLike) -> FloatArray:
    """Parts that may be zero."""
    parts = values_of(x, "A composition")
    cure = "Leave out that row or that part."
    refuse(~np.isfinite(parts), parts, "A part cannot be NaN or inf", cure)
    refuse(with_parts(parts, 2) < 0, parts, "The parts of a composition cannot be negative")
    return parts


def _for_each(given: ByPart, parts: FloatArray, labels: Labels, name: str) -> FloatArray:
    """A setting for each part. It must be positive wherever it is used."""
    values, given_labels = as_finite(values_of(given, name), name), labels_of(given)
    if values.ndim == 1 and isinstance(given_labels.names, tuple):
        named, values = values, np.zeros(parts.shape[-1])
        values[positions(given_labels.names, labels.names, len(values))] = named
    elif values.ndim:
        values = aligned(values, given_labels, labels)
    try:
        values = np.broadcast_to(values, parts.shape)
    except ValueError:
        raise InputError(
            f"{name} is one number, or one for each of the {parts.shape[-1]} parts; found shape "
            f"{values.shape}."
        ) from None
    for *_, part in np.argwhere((values <= 0) & (parts == 0))[:1]:
        lacking = part if labels.names is None else labels.names[part]
        raise InputError(f"The part {quoted(lacking)} has zeros, so it needs a {name} above zero.")
    return values
