"""Which columns name the speakers or items that trials share."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.core.option_markup import typed
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.roles.checks import Pair, why_no_source

_LEAST_UNSURE = 5  # with fewer values, a column that is not named as a source is a condition
_LEAST_GROUPS, _LEAST_CODES, _LEAST_NAMES = 3, 10, 30
_DATE = re.compile(r"\d{1,4}([-./])\d\d?\1\d{1,4}\b")


def find_sources(
    free: Sequence[Column],
    equal: tuple[str, ...],
    pairs: Sequence[Pair],
    classes: IntArray,
    conditions: Collection[str],
    with_test: bool,
) -> tuple[tuple[str, ...], list[Notice]]:
    """The source columns, at most two. `equal` define the label, and `pairs` only agree with it."""
    if equal:
        return equal, []
    free = [column for column in free if not column.fractional and column.counts]
    persons = [column for column in free if column.role == "source"] or [
        column for column in free if known.named(known.SOURCE, column.name)
    ]
    sides = _sides(free)
    if confirmed := _confirmed(pairs, free, persons, sides):
        return confirmed, []
    if with_test and len(persons) == 1 and persons[0].is_unique:
        return (persons[0].name,), []  # they may be in both files
    persons, notices = _unrefuted(persons, classes)
    if len(persons) > 2:
        cause = f"the sources could be in {listed(c.name for c in persons)}."
        cure = f"Choose one or two, as with {typed('--source', persons[0].name)}."
        raise InputError(cause, cure, Place(persons[0].file), option="source")
    # Beside the two sides of a trial, a lone 'source' can as well be a corpus or a kind of item.
    if len(sides) == 2 and len(persons) == 1 and _is_vague(persons[0]):
        if persons[0].name not in conditions:
            raise InputError(
                f"the sources could be in {quoted(persons[0].name)}, or in "
                f"{listed(c.name for c in sides)}.",
                f"Choose with {typed('--source', persons[0].name)} or "
                f"{' '.join(typed('--source', column.name) for column in sides)}.",
                Place(persons[0].file),
                option="source",
            )
        persons = []
    if not persons:
        sides, said = _unrefuted(sides, classes)
        persons, notices = sides if any(map(_is_varied, sides)) else [], notices + said
    others = [c for c in free if c not in persons and c.name not in conditions]
    return tuple(column.name for column in _with_named_ids(persons, others, classes)), notices


def could_group(column: Column, classes: IntArray) -> bool:
    """It has enough groups, whose rows recur, and no class is all one group, as bona fide is to attacks."""
    if column.fractional:
        return False
    groups, count = column.coded.codes.astype(np.intp), len(column.coded.values)
    if not _LEAST_GROUPS <= count <= 0.8 * len(groups):
        return False
    cells = np.unique(classes.astype(np.intp) * count + groups)
    return bool(np.unique(cells // count, return_counts=True)[1].min() > 1)


def is_dates(column: Column) -> bool:
    return column.exceeds(_DATE.match, 0.5)


def holds_recurring_ids(column: Column) -> bool:
    """Whether its values are too many for conditions, and are codes such as P017 or else names."""
    if column.numeric or is_dates(column):
        return False
    are_codes = column.exceeds(re.compile(r"\d").search, 0.9)
    return len(column.counts) >= (_LEAST_CODES if are_codes else _LEAST_NAMES)


def _with_named_ids(
    found: list[Column], others: Sequence[Column], classes: IntArray
) -> list[Column]:
    """Where no source was `found`, a heading such as "Gun no." will do. Examiners are crossed with items."""
    named = [c for c in others if known.names_a_source(c.name) and could_group(c, classes)]
    named = [column for column in named if "" not in column.coded.values.to_pylist()]
    examiners = [column for column in named if known.names_an_examiner(column.name)]
    if found:
        many = [column for column in examiners if len(column.counts) >= _LEAST_CODES]
        return found + many if len(found) == len(many) == 1 else found
    if len(examiners) != 1:
        return named if len(named) == 1 else []
    items = [column for column in named if column not in examiners] or [
        c for c in others if c not in named and holds_recurring_ids(c) and could_group(c, classes)
    ]
    return items + examiners if len(items) == 1 else examiners


def _sides(free: Sequence[Column]) -> list[Column]:
    """What is enrolled and what is tested: by name, by layout, or as the only two unnamed ids."""
    varied = [column for column in free if _is_varied(column)]
    enrolments = [column for column in varied if known.named(known.ENROLMENT, column.name)]
    probes = [column for column in varied if known.named(known.PROBE, column.name)]
    if len(enrolments) == 1:
        return enrolments + probes if len(probes) == 1 else enrolments
    unnamed = [c for c in free if c.unnamed and c.role is None and not c.numeric]
    ids = [c for c in free if c.unnamed and c.role in ("side", "identity")] or unnamed
    return ids if len(ids) == 2 and any(map(_is_varied, ids)) else []


def _confirmed(
    pairs: Sequence[Pair], free: Sequence[Column], persons: list[Column], sides: list[Column]
) -> tuple[str, ...]:
    """Two ids whose equality gives the label, unless other columns are named as the sources."""
    possible = [pair for pair in pairs if {column.name for column in free} >= set(pair)]
    for guess in (persons, sides):
        if set(names := tuple(column.name for column in guess)) in map(set, possible):
            return names
    named = {column.name for column in persons if not _is_vague(column)}
    return next((pair for pair in possible if not named or named & set(pair)), ())


def _unrefuted(columns: list[Column], classes: IntArray) -> tuple[list[Column], list[Notice]]:
    ids = [set(column.counts) for column in columns]
    if len(ids) == 2 and ids[0] & ids[1] and len(ids[0] | ids[1]) > 1:
        return columns, []  # an id that is on both sides joins its trials
    reasons = {}
    for column in columns:
        is_person = column.role == "source" or known.named(known.SOURCE, column.name)
        least = 2 if is_person and not _is_vague(column) else _LEAST_UNSURE
        reasons[column] = why_no_source(column, classes, least)
    notices = [
        note("no-source", f"Column {quoted(column.name)} is not taken as a source: {reason}.")
        for column, reason in reasons.items()
        if reason
    ]
    return [column for column, reason in reasons.items() if not reason], notices


def _is_varied(column: Column) -> bool:
    return len(column.counts) >= _LEAST_UNSURE


def _is_vague(column: Column) -> bool:
    return known.normal(column.name) in ("source", "src")
