"""Which columns are the label, the scores and the sources.

`label`, `sources` and `scores` infer a role each, from a known layout, from names and from contents
(step 2 of reading). `checks` holds the tests by which the data can refute them (step 3).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

from evidstat.core.conditions import Condition, Levels
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import typed
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.covariates import find_conditions
from evidstat.io.matrix import EDGES, MATRIX
from evidstat.io.reading import Origin, Reading
from evidstat.io.roles.checks import ids_behind_labels
from evidstat.io.roles.label import Label, find_label
from evidstat.io.roles.scores import find_scores, is_id, is_named_as_score
from evidstat.io.roles.sources import find_sources
from evidstat.io.selection import fixed_columns, without_ignored
from evidstat.io.table import Table
from evidstat.io.values.blanks import with_blanks
from evidstat.io.values.categories import (
    category_as_score,
    could_be_a_factor,
    doubts_about_category,
    levels_of,
)

_LEAST_EXAMINERS = 10  # with fewer levels, a condition is no source unless it is named as one


@dataclass(frozen=True)
class Roles:
    """Column names by role.

    With no `label`, a trial is a target when the ids in `equal` agree, unless `attack` has a value.
    Each of `by` is one column or several that are crossed, as `crossings` gives them.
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
    crossings: tuple[tuple[str, ...], ...] = ()
    equalise: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    count: str | None = None
    search: str | None = None
    across: str | None = None
    categories: Levels = ()
    known_source: bool = False  # the second source is a condition, such as the examiner
    origins: Mapping[str, Origin] = field(default_factory=dict)  # as each score's `Column` has it

    @property
    def labelling(self) -> tuple[str, ...]:
        """The columns that give each trial its class."""
        return tuple(name for name in (self.label, *self.equal, self.attack) if name is not None)

    @cached_property
    def numbers(self) -> tuple[str, ...]:
        """The scores that are not categories."""
        return tuple(
            name for name, levels in zip_longest(self.scores, self.categories) if not levels
        )

    @property
    def only_categories(self) -> bool:
        return bool(self.categories) and all(self.categories)

    @property
    def grouping(self) -> tuple[str, ...]:
        """The columns that divide the trials into conditions or partitions."""
        followed = (condition.name for condition in self.conditions)
        return tuple(
            dict.fromkeys(
                chain(*self.crossings, self.equalise, followed, filter(None, [self.across]))
            )
        )

    def to_dict(self) -> dict[str, Any]:
        keys = ("label", "scores", "sources", "by", "equalise", "count", "ignored")
        found = {key: getattr(self, key) for key in keys}
        found["conditions"] = [condition.name for condition in self.conditions]
        measured = {"scores": self.features, "features": self.features, "sample": self.sample}
        return found | measured if self.features else found


def find_roles(whole: Table, reading: Reading) -> tuple[Roles, list[Notice]]:
    """The roles that the options give, and the rest from the table."""
    count = reading.count and whole.require(reading.count, "for `--count`")
    table = without_ignored(whole, reading).without([count or ""])
    scores = tuple(table.require(name, "for the scores", "score") for name in reading.score)
    sources = tuple(table.require(name, "for `--source`") for name in reading.source or ())
    sources = _both_parts(table, sources, reading)
    crossings = tuple(_crossed(whole, text, "for `--by`") for text in reading.by)
    equalise = tuple(
        chain(*(_crossed(whole, text, "for `--equalise`") for text in reading.equalise))
    )
    search = reading.search and whole.require(reading.search, "for `--search`")
    across = reading.across and whole.require(reading.across, "for `--across`")
    followed = find_conditions(whole, reading)
    grouping = {
        *chain(*crossings),
        *equalise,
        *(condition.name for condition in followed),
        *filter(None, [across]),
    }
    conditions = grouping | fixed_columns(table, reading.where)

    label = find_label(table, reading, scores, sources, conditions)
    if label.column in (*scores, *sources) or set(scores) & set(sources):
        cause = "A column can have one role only."
        raise InputError(cause, "Check `--label`, `--score` and `--source`.", option="label")
    if clash := [
        condition.name for condition in followed if condition.name in (label.column, *scores)
    ]:
        cause = f"{listed(clash)} is the label or a score, so it cannot be a `--condition`."
        raise InputError(cause, option="condition")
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
        if table.layout == MATRIX and len(sources) < 2:
            sources = tuple(filter(table.find, EDGES))
    if not scores:
        taken = used | {search, *sources, *conditions, *(name for pair in pairs for name in pair)}
        free = [column for column in table if column.name not in taken]
        scores, said = _guessed_scores(table, free, label, reading)
        notices += said

    categories = levels_of([with_blanks(table.columns[name], reading) for name in scores], reading)
    for name, levels in zip(scores, categories, strict=False):
        notices += (
            doubts_about_category(table.columns[name], levels, label.classes(table))
            if levels
            else ()
        )
    is_known = False
    if reading.knows_examiners and categories and all(categories):
        followed = find_conditions(whole, reading, are_ids=True)
        sources, is_known = _with_examiners(sources, followed)
    used |= {*scores, *sources, *grouping, count, search}
    notices += [said for name, said in label.passed_over.items() if name not in scores]
    ignored = tuple(c.name for c in whole if c.name not in used and (c.counts or not c.unnamed))
    chosen = table.without(clause.column for clause in reading.where)
    notices += _mixed_subsets([column for column in chosen if column.name in ignored])
    by = tuple(":".join(names) for names in crossings)
    roles = Roles(
        label.column, scores, sources, by, ignored, label.equal, label.attack, table.layout
    )
    roles = replace(roles, crossings=crossings, equalise=equalise, conditions=followed, count=count)
    roles = replace(
        roles, categories=categories, known_source=is_known, search=search, across=across
    )
    return replace(roles, origins={name: whole.columns[name].origin for name in scores}), notices


def _guessed_scores(
    table: Table, free: Sequence[Column], label: Label, reading: Reading
) -> tuple[tuple[str, ...], list[Notice]]:
    names = list(table.columns[label.column].counts) if label.column else []
    numbers = [c for c in free if c.numeric and c.role != "index" and not is_id(c)]
    if reading.grades:
        return _features(free, names, table.file, bool(numbers))
    if reading.takes != "numbers" and not any(map(is_named_as_score, numbers)):
        open_to_it = [column for column in free if column.role in (None, "score")]
        factors = [column.name for column in open_to_it if could_be_a_factor(column)]
        if reading.count and len(factors) == 1 and not numbers:  # its rows alone tell nothing
            return (factors[0],), []
        if found := category_as_score(open_to_it, numbers, label.classes(table), table.file):
            return (found[0],), [found[1]]
    scores, notices = find_scores(free, names, table.file, bool(reading.classes))
    if len(scores) > len(reading.classes) > 0:
        scores = tuple(name for name in scores if table.columns[name].fractional) or scores
    return scores, notices


def _features(
    free: Sequence[Column], classes: Sequence[str], file: str, has_numbers: bool
) -> tuple[tuple[str, ...], list[Notice]]:
    """For ordered classes: the numbers or, if there are none, the factors. Both together must be named."""
    factors = tuple(
        column.name for column in free if column.role is None and could_be_a_factor(column)
    )
    if factors and not has_numbers:
        return factors, []
    numbers, notices = find_scores(free, classes, file, features=True)
    if factors:
        text = f"The words in {listed(factors)} are not used."
        notices.append(
            note(
                "factor-unused", text, "To take them as factors, name every feature with `--score`."
            )
        )
    return numbers, notices


def _with_examiners(
    sources: tuple[str, ...], conditions: Sequence[Condition]
) -> tuple[tuple[str, ...], bool]:
    """The items and then the examiners, if a condition names those. Folds can only hold out the items."""
    many = [
        c.name for c in conditions if c.name in sources or len(c.levels or ()) >= _LEAST_EXAMINERS
    ]
    items = tuple(name for name in sources if name not in many)
    return ((*items, many[0]), True) if many and len(items) == 1 else (items, False)


def _mixed_subsets(columns: Sequence[Column]) -> Iterator[Notice]:
    """A campaign's key may list its progress set beside its evaluation set."""
    for column in columns:
        names = sorted(column.counts) if 1 < len(column.counts) < 10 else []
        if names and all(known.named(known.SUBSET, name) for name in names):
            official = (name for name in names if name.lower().startswith(("eval", "test")))
            yield warning(
                "subsets-mixed",
                f"{column.file} mixes the subsets {listed(names)} in {quoted(column.name)}, and all are "
                "pooled. An official figure is of one.",
                f"Choose with {typed('--where', f'{column.name}={next(official, names[0])}')}.",
            )


def _both_parts(table: Table, sources: tuple[str, ...], reading: Reading) -> tuple[str, ...]:
    """A source that ``--split`` cut in two stands for both its parts."""
    parts = [f"{name}.{place}" for name in sources for place in (1, 2, 3)]
    is_cut = len(sources) == 1 and sources[0] in map(table.find, reading.split)
    return tuple(parts[:2]) if is_cut and parts[2] not in table.columns else sources


def _crossed(table: Table, text: str, purpose: str) -> tuple[str, ...]:
    """The column of this name, or else those of ``a:b``."""
    names = [text] if table.find(text) else text.split(":")
    return tuple(table.require(name.strip(), purpose) for name in names)
