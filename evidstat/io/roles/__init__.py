"""Which columns are the label, the scores and the sources.

`label`, `sources` and `scores` infer a role each, from a known layout, from names and from contents
(step 2 of reading). `checks` holds the tests by which the data can refute them (step 3).
"""

from dataclasses import dataclass
from typing import Any

from evidstat.core.errors import InputError
from evidstat.core.notices import Notice
from evidstat.io.options import Reading
from evidstat.io.roles.checks import ids_behind_labels
from evidstat.io.roles.label import find_label
from evidstat.io.roles.scores import find_scores
from evidstat.io.roles.sources import find_sources
from evidstat.io.table import Table


@dataclass(frozen=True)
class Roles:
    """Column names by role.

    With no `label`, a trial is a target when the ids in `equal` agree, unless `attack` has a value.
    Trials that `compare` made have the `features` and any `sample` that they were made from.
    """

    label: str | None
    scores: tuple[str, ...]
    sources: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    equal: tuple[str, ...] = ()
    attack: str | None = None
    layout: str | None = None
    features: tuple[str, ...] = ()
    sample: str | None = None

    @property
    def labelling(self) -> tuple[str, ...]:
        """The columns that give each trial its class."""
        return tuple(name for name in (self.label, *self.equal, self.attack) if name is not None)

    def to_dict(self) -> dict[str, Any]:
        found = {key: getattr(self, key) for key in ("label", "scores", "sources", "by", "ignored")}
        measured = {"scores": self.features, "features": self.features, "sample": self.sample}
        return found | measured if self.features else found


def find_roles(table: Table, reading: Reading) -> tuple[Roles, list[Notice]]:
    """The roles that the options give, and the rest from the table."""
    scores = tuple(table.require(name, "for the scores") for name in reading.score)
    sources = tuple(table.require(name, "for --source") for name in reading.source or ())
    by = tuple(table.require(name, "for --by") for name in reading.by)
    conditions = {*by, *(table.find(clause.column) or "" for clause in reading.where)}

    label = find_label(table, reading, scores, sources, conditions)
    if label.column in (*scores, *sources) or set(scores) & set(sources):
        raise InputError("A column can have one role only. Check --label, --score and --source.")
    notices, used = list(label.notices), {label.column, *label.equal, label.attack}

    # These are ids even if the options name other sources, or none.
    pairs = ids_behind_labels(table, label.column)
    if reading.source is None:
        free = [column for column in table if column.name not in (label.column, *scores)]
        classes = label.classes(table)
        sources, said = find_sources(
            free, label.equal, pairs, classes, conditions, reading.with_test
        )
        notices += said
    if not scores:
        taken = used | {*sources, *conditions, *(name for pair in pairs for name in pair)}
        names = list(table.columns[label.column].counts) if label.column else []
        free = [column for column in table if column.name not in taken]
        scores, said = find_scores(free, names, table.file, reading.grades)
        notices += said

    used |= {*scores, *sources, *by}
    notices += [said for name, said in label.passed_over.items() if name not in scores]
    ignored = tuple(c.name for c in table if c.name not in used and (c.counts or not c.unnamed))
    roles = Roles(
        label.column, scores, sources, by, ignored, label.equal, label.attack, table.layout
    )
    return roles, notices
