"""Whether two files hold the same trials, told from a little that is kept of each."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import IntArray
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.roles import Roles
from evidstat.io.roles.checks import numbers_the_rows
from evidstat.io.table import Table

_KEPT = 50


@dataclass
class Fingerprint:
    """A file's alphabetically first ids, and a hash of the order of its first labels."""

    ids: list[tuple[str, ...]] = field(default_factory=list)
    labels: str | None = None

    def add(self, batch: Table, names: Sequence[str]) -> None:
        if names and len(batch) and all(map(batch.find, names)):
            ids = pa.table({name: batch.columns[batch.require(name, "")].text() for name in names})
            first = ids.take(pc.bottom_k_unstable(ids, _KEPT, list(names)))
            self.ids = sorted([*self.ids, *zip(*first.to_pydict().values(), strict=True)])[:_KEPT]

    def add_labels(self, codes: IntArray) -> None:
        """Hash the order of the first labels, unless it is so regular that another file could share it."""
        runs = np.diff(np.flatnonzero(np.diff(codes[:1000])))
        if self.labels is None:
            is_irregular = len(runs) > 20 and len(set(runs.tolist())) > 3
            self.labels = hashlib.sha256(runs.tobytes()).hexdigest() if is_irregular else ""


def trial_id_columns(table: Table, roles: Roles) -> tuple[str, ...]:
    """The columns that tell a table's trials apart: one alone if it can, or else all its ids."""
    ids = [c for c in table if c.name not in (roles.label, *roles.scores) and _may_be_id(c)]
    unique = sorted(column.name for column in ids if column.is_unique)
    return tuple(unique[:1] or (column.name for column in ids))


def repeating(prints: Sequence[Fingerprint]) -> tuple[int, int] | None:
    """Two files that share most of their trials, if there are any."""
    holders: dict[object, list[int]] = {}
    shared: dict[tuple[int, int], int] = {}
    for index, fingerprint in enumerate(prints):
        marks: Sequence[object] = fingerprint.ids
        if not len(set(marks)) == len(marks) > 3:
            marks = [fingerprint.labels] if fingerprint.labels else []
        for mark in marks:
            for other in holders.setdefault(mark, [])[:10]:
                shared[other, index] = shared.get((other, index), 0) + 1
                if 2 * shared[other, index] > len(marks):
                    return other, index
            holders[mark].append(index)
    return None


def _may_be_id(column: Column) -> bool:
    if column.fractional or column.role in ("index", "other") or len(column.counts) < 2:
        return False
    # Every part may number its own rows from the start.
    return known.names_a_side(column.name) or not (column.numeric and numbers_the_rows(column))
