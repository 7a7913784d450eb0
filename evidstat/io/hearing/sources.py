"""An unused column whose groups, when held out, clearly raise a linear model's cost may be a source."""

from collections.abc import Iterator, Sequence

import numpy as np

from evidstat.core.arrays import IntArray
from evidstat.core.cures import typed
from evidstat.core.errors import quoted
from evidstat.core.notices import Notice, warning
from evidstat.io.column import Column
from evidstat.io.hearing.quick_models import Heard

_LEAST_GROUPS = 6  # fewer are conditions
_MOST_COLUMNS = 20
_SOME_INFORMATION = 0.9
_CLEARLY_MORE, _LEAST_RISE = 1.25, 0.05  # a ratio of costs, and their difference


def doubts_about_sources(
    heard: Heard, unused: Sequence[Column], known: IntArray | None
) -> Iterator[Notice]:
    """Where the sources are `known`, only a column that joins them into larger groups is heard."""
    possible = [column for column in unused if _could_group(column, heard.classes, known)]
    possible = sorted(possible, key=lambda column: column.name)[:_MOST_COLUMNS]
    if not possible:
        return
    usual = heard.linear_cost(known)
    if not usual < _SOME_INFORMATION:
        return
    enough = max(_CLEARLY_MORE * usual, usual + _LEAST_RISE + 1 / np.sqrt(len(heard.classes)))
    costs = {column.name: heard.linear_cost(column.coded.codes) for column in possible}
    if higher := [name for name, cost in costs.items() if cost > enough]:
        name, bits = max(higher, key=costs.__getitem__), np.log2(heard.count)
        yield warning(
            "maybe-source",
            f"Trials that agree in {quoted(name)} are alike: a quick linear model's cost rises from "
            f"{usual * bits:.2f} to {costs[name] * bits:.2f} bits when its groups are held out. If it names "
            "sources, these figures are too optimistic.",
            f"If so, pass {typed('--source', name)}; if not, {typed('--ignore', name)}.",
        )


def _could_group(column: Column, classes: IntArray, known: IntArray | None) -> bool:
    """It has enough groups, whose rows recur, and no class is all one group, as bona fide is to attacks."""
    if column.fractional:
        return False
    groups, count = column.coded.codes.astype(np.intp), len(column.coded.values)
    if not _LEAST_GROUPS <= count <= 0.8 * len(groups):
        return False
    if known is not None and len(np.unique(known * count + groups)) > len(np.unique(known)):
        return False
    return bool(np.bincount(np.unique(classes * count + groups) // count).min() > 1)
