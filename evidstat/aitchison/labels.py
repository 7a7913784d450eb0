"""The names of parts and rows, and how two labelled operands are matched.

Names of parts that pandas made up, 0, 1, …, are held as a `range`. They match the same numbers in any
order, and otherwise count as no names. A pandas index always labels its rows.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray, as_floats
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.frames import as_pandas, is_frame

Names = Sequence[Any]
_BY_POSITION = "To pair them by position, pass plain arrays, as with .to_numpy()."


@dataclass(frozen=True)
class Labels:
    """The names of the parts and the pandas index of the rows. Either may be unknown."""

    names: Names | None = None
    index: Any = None


class Labelled:
    """One of evidstat's own objects that keeps labels."""

    part_labels: Labels = Labels()


def labels_of(x: Any) -> Labels:
    """The labels of a data frame, a `Labelled`, a series or dict of parts, or the first in a list."""
    if isinstance(x, Labelled):
        return x.part_labels
    if is_frame(x):
        return Labels(_as_names(as_pandas(x).columns), _index_of(x))
    if isinstance(x, Mapping):
        return Labels(_as_names(x), _index_of(next(iter(x.values()), None)))
    if isinstance(x, list | tuple) and x:
        return Labels(labels_of(x[0]).names)
    return Labels(_as_names(x.keys())) if hasattr(x, "keys") else Labels()


def values_of(x: Any, what: str) -> FloatArray:
    """The numbers of anything that `labels_of` takes, with the parts on the last axis."""
    labels = labels_of(x)
    if hasattr(x, "log_ratios"):
        raise InputError("Evidence is not a composition. Its posterior under a prior is one.")
    if isinstance(x, Mapping):
        columns = [
            as_floats(part, what)[row_order(_index_of(part), labels.index)]
            if np.ndim(part)
            else part
            for part in x.values()
        ]
        return np.moveaxis(as_floats(columns, what), 0, -1)
    if isinstance(x, list | tuple) and labels.names:
        x = [aligned(values_of(row, what), labels_of(row), labels) for row in x]
    return as_floats(x, what)


def aligned(values: FloatArray, given: Labels, wanted: Labels) -> FloatArray:
    """Values that have the labels `given`, with their parts and rows in the order of `wanted`."""
    values = values[..., part_order(given.names, wanted.names)]
    return values[row_order(given.index, wanted.index)]


def shared_labels(first: Labels, second: Labels, shape: tuple[int, ...]) -> Labels:
    """The labels of a result of this shape: the first operand's, or else the second's."""
    names = first.names
    if not isinstance(names, tuple) and second.names and set(second.names) != set(names or ()):
        names = second.names
    indexes = (labels.index for labels in (first, second) if labels.index is not None)
    return Labels(names, next((index for index in indexes if shape[:-1] == (len(index),)), None))


def part_order(given: Names | None, wanted: Names | None) -> list[int] | slice:
    """Where each wanted part is among `given`. Names that differ are refused."""
    if given is None or wanted is None:
        return slice(None)
    if set(given) == set(wanted):
        return _reordering(given, wanted, "part")
    if isinstance(given, range) or isinstance(wanted, range):
        return slice(None)
    extra, lacking = ([n for n in a if n not in b] for a, b in ((given, wanted), (wanted, given)))
    found = [f"{listed(extra)} is not among them"] if extra else []
    if lacking:
        found.append(f"{listed(lacking)} is missing")
    raise InputError(
        f"The names do not match {listed(wanted)}: {', and '.join(found)}. {_BY_POSITION}"
    )


def row_order(given: Any, wanted: Any) -> list[int] | slice:
    """Where each wanted row is in the index `given`.

    One row goes with every row. Two tables that share no label are of different things, and are paired
    by position.
    """
    if given is None or wanted is None or 1 in (len(given), len(wanted)) or given.equals(wanted):
        return slice(None)
    given, wanted = _as_names(given), _as_names(wanted)
    if set(given) == set(wanted):
        return _reordering(given, wanted, "row")
    if set(given).isdisjoint(wanted):
        return slice(None)
    alone = sorted(set(given) ^ set(wanted), key=str)
    raise InputError(
        f"The rows do not match: only one side has {listed(alone)}. Keep the same rows in both. "
        f"{_BY_POSITION}"
    )


def positions(chosen: Any, names: Names | None, count: int) -> list[int]:
    """The positions of one part or several, given by name or, unless names are numbers, by position."""
    items = [chosen] if isinstance(chosen, str) or not isinstance(chosen, Iterable) else chosen
    names = list(range(count) if names is None else names)
    by_number = not any(isinstance(name, int) for name in names) or names == list(range(count))
    found = []
    for item in items:
        is_truth = isinstance(item, bool | np.bool_) and not isinstance(names[0], bool)
        if not is_truth and names.count(item) == 1:
            found.append(names.index(item))
        elif by_number and not is_truth and item in range(-count, count):
            found.append(int(item) % count)
        else:
            cure = "Give the parts names of their own, as in a data frame, or give their positions."
            if names.count(item) < 2 and names != list(range(count)):
                cure = "Check its spelling."
            cause = f"{quoted(item)} does not name one of the parts {listed(names)}."
            raise InputError(cause, cure)
    return found


def refuse_repeats(chosen: Sequence[int], names: Names | None) -> None:
    for position in (place for place in chosen if chosen.count(place) > 1):
        name = position if names is None else names[position]
        raise InputError(f"The part {quoted(name)} is named twice. Name each part once.")


def _as_names(index: Any) -> Names:
    if getattr(index, "start", None) == 0 and index.step == 1:
        return range(len(index))
    return tuple(name.item() if isinstance(name, np.generic) else name for name in index)


def _reordering(given: Names, wanted: Names, what: str) -> list[int] | slice:
    if list(given) == list(wanted):
        return slice(None)
    place = {name: position for position, name in enumerate(given)}
    if not len(given) == len(wanted) == len(place):
        raise InputError(
            f"Some {what}s share a label, so they cannot be matched. Give each its own. {_BY_POSITION}"
        )
    return [place[name] for name in wanted]


def _index_of(x: Any) -> Any:
    """The index of a pandas object, or None for anything else."""
    return x.index if hasattr(x, "iloc") else None
