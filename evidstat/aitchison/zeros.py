"""Zeros and non-detects have no logarithm. This replaces them, and keeps the rule for further rows."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evidstat.aitchison.censored import LogRatioNormal
from evidstat.aitchison.labels import Labels, aligned, labels_of, positions, values_of
from evidstat.aitchison.parts import ByPart, amounts_of
from evidstat.core.arrays import BoolArray, FloatArray, as_finite, refuse
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.frames import as_pandas, is_frame
from evidstat.core.non_detects import SHARE_OF_DETECTION_LIMIT, after_the_sign, is_a_word_for_one
from evidstat.core.notices import Notice, warning


@dataclass(frozen=True)
class ZeroRule:
    """For each part in order its detection limit or its δ, or 0 for none. With "em" it has its `normal`."""

    limits: FloatArray | None = None
    deltas: FloatArray | None = None
    zeros: str | None = None
    normal: LogRatioNormal | None = None

    def applied(self, x: Any) -> "Replaced":
        return replaced(x, self.deltas, self.limits, self.zeros, self.normal)


class Replaced(NamedTuple):
    parts: Any
    is_replaced: BoolArray | None
    rule: ZeroRule
    notices: list[Notice]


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
    if delta is None and detection_limit is None and not _has_text(x):
        delta = amounts_of(x).shape[-1] ** -2.0
    return replaced(x, delta, detection_limit, None).parts


def replace_zero_counts(x: ArrayLike) -> FloatArray:
    """Closed counts, with each zero at its posterior mean under a Dirichlet prior of a half for each part.

    The other parts keep their ratios (Martín-Fernández, Hron, Templ, Filzmoser and Palarea-Albaladejo 2015).

    >>> replace_zero_counts([0, 1, 3, 4]).round(3).tolist()
    [0.05, 0.119, 0.356, 0.475]
    """
    counts = amounts_of(x)
    refuse(
        counts % 1 != 0,
        counts,
        'zeros="counts" takes whole numbers',
        "For amounts, give a detection_limit.",
    )
    return _multiplied(counts, 0.5 / (_totals(counts) + counts.shape[-1] / 2))


def replaced(
    x: Any,
    delta: ByPart | None,
    detection_limit: ByPart | None,
    zeros: str | None,
    normal: LogRatioNormal | None = None,
) -> Replaced:
    """With no setting and no cell such as ``<6``, the parts stay as they are."""
    if zeros not in (None, "counts", "em"):
        raise InputError(f'zeros can be "counts" or "em"; found {zeros!r}.')
    if delta is not None and (detection_limit is not None or zeros):
        raise InputError(
            "Give delta, or else detection_limit or zeros, which is 'em' or 'counts'; not both."
        )
    if zeros == "counts":
        if detection_limit is not None:
            raise InputError('zeros can be "counts" only with no detection_limit.')
        return Replaced(replace_zero_counts(x), amounts_of(x) == 0, ZeroRule(zeros=zeros), [])
    if delta is None and detection_limit is None and zeros is None and not _has_text(x):
        return Replaced(x, None, ZeroRule(), [])
    labels = labels_of(x)
    parts, written = _cells(x) if _has_text(x) else (amounts_of(x), None)
    is_zero = parts == 0
    if delta is not None:
        deltas = _for_each(delta, parts, labels, "delta")
        _refuse_unset(deltas, is_zero, labels, "delta")
        return Replaced(_multiplied(parts, deltas), is_zero, ZeroRule(deltas=_by_part(deltas)), [])

    usual = _for_each(
        0 if detection_limit is None else detection_limit, parts, labels, "detection_limit"
    )
    limits = usual
    if (
        written is not None
    ):  # a cell's own limit, or else the stated one, or else its column's only one
        greatest = written.reshape(-1, parts.shape[-1]).max(axis=0)
        is_single = ((written == 0) | (written == greatest)).reshape(-1, len(greatest)).all(axis=0)
        usual = np.where(usual > 0, usual, greatest * is_single)
        limits = np.where(written > 0, written, usual)
    _refuse_unset(limits, is_zero, labels, "detection_limit")
    closed = _multiplied(parts, SHARE_OF_DETECTION_LIMIT * limits / _totals(parts))
    notices = _about_limits(
        parts, np.where(written > 0, 0, usual) if written is not None else usual, labels
    )
    if zeros == "em":
        rows = [np.reshape(values, (-1, parts.shape[-1])) for values in (parts, limits, closed)]
        normal = normal or LogRatioNormal.fit(*rows)
        closed = normal.expected(*rows[:2])
        closed = closed.reshape(parts.shape)
    return Replaced(closed, is_zero, ZeroRule(_by_part(usual), None, zeros, normal), notices)


def _totals(parts: FloatArray) -> FloatArray:
    totals = parts.sum(axis=-1, keepdims=True)
    refuse(totals[..., 0] == 0, totals[..., 0], "A composition needs a total above zero")
    return totals


def _multiplied(parts: FloatArray, shares: FloatArray) -> FloatArray:
    """Closed, with each zero at its share."""
    added = np.where(parts == 0, shares, 0.0)
    rest = 1 - added.sum(axis=-1, keepdims=True)
    if (rest <= 0).any():
        raise InputError(
            "The replaced zeros would make up a whole composition. Give a smaller delta, or a "
            "detection_limit in the units of the parts."
        )
    return added + rest * parts / _totals(parts)


def _about_limits(parts: FloatArray, limits: FloatArray, labels: Labels) -> list[Notice]:
    """A warning where a limit that is used is above values that were detected."""
    parts, limits = (np.reshape(values, (-1, parts.shape[-1])) for values in (parts, limits))
    below = ((parts > 0) & (parts < limits)).sum(axis=0) * ((parts == 0) & (limits > 0)).any(axis=0)
    if not below.any():
        return []
    names = labels.names or range(len(below))
    found = ", ".join(
        f"{quoted(names[k])} ({below[k]})" for k in np.flatnonzero(below)[:8].tolist()
    )
    text = f"Some detected values are below their part's detection limit, in {found}."
    return [warning("limit-above-detected", text, "Check that each limit is in the table's units.")]


def _has_text(x: Any) -> bool:
    if is_frame(x):
        return any(dtype.kind in "OUT" for dtype in as_pandas(x).dtypes)
    cells = x.values() if isinstance(x, dict) else x if hasattr(x, "iloc") else ()
    return any(isinstance(cell, str) for cell in cells)


def _cells(x: Any) -> tuple[FloatArray, FloatArray]:
    """The amounts, in which a non-detect is zero; and the limit that each cell gives, or zero."""
    import pandas as pd

    frame = as_pandas(x) if is_frame(x) else pd.DataFrame([dict(x)])
    columns = []
    for name, cells in frame.items():
        if cells.dtype.kind in "OUT":
            codes, texts = pd.factorize(cells)
            columns.append(
                np.array([*(_cell(str(text).strip(), name) for text in texts), (np.nan, 0)])[codes]
            )
        else:
            columns.append(
                np.column_stack([cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells))])
            )
    values, limits = np.stack(columns, axis=-1).swapaxes(0, 1)[:, slice(None) if is_frame(x) else 0]
    return amounts_of(values), limits


def _cell(text: str, part: object) -> tuple[float, float]:
    if is_a_word_for_one(text):
        return 0.0, 0.0
    limit = after_the_sign(text)
    try:  # a comma is the decimal mark, unless it could part thousands
        number = float(re.sub(r"^(0|\d+(?!,\d{3}$)),", r"\1.", limit or text))
    except ValueError:
        number = np.nan
    if np.isnan(number) or (limit and not 0 < number < np.inf):
        cause = f"In {quoted(part)}, {quoted(text)} is not a number, or a non-detect such as '<6'."
        raise InputError(cause, "Give only the columns of the parts, with plain numbers.")
    return (0.0, number) if limit else (number, 0.0)


def _by_part(values: FloatArray) -> FloatArray | None:
    """A setting that differs from row to row cannot serve further rows."""
    rows = values.reshape(-1, values.shape[-1])
    return rows[0].copy() if len(rows) and (rows == rows[0]).all() else None


def _for_each(given: ByPart, parts: FloatArray, labels: Labels, name: str) -> FloatArray:
    values, given_labels = as_finite(values_of(given, name), name), labels_of(given)
    if values.ndim == 1 and isinstance(given_labels.names, tuple):
        named, values = values, np.zeros(parts.shape[-1])
        values[positions(given_labels.names, labels.names, len(values))] = named
    elif values.ndim:
        values = aligned(values, given_labels, labels)
    try:
        return np.broadcast_to(values, parts.shape)
    except ValueError:
        raise InputError(
            f"{name} is one number, or one for each of the {parts.shape[-1]} parts; found shape "
            f"{values.shape}."
        ) from None


def _refuse_unset(values: FloatArray, is_zero: BoolArray, labels: Labels, name: str) -> None:
    lacking = np.unique(np.nonzero((values <= 0) & is_zero)[-1]).tolist()
    if names := [part if labels.names is None else labels.names[part] for part in lacking]:
        raise InputError(f"The part {listed(names)} has zeros, so it needs a {name} above zero.")
