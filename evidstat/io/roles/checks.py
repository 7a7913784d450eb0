"""Step 3 of reading: general tests by which the data can confirm or refute a guessed role.

None depends on the order of the rows or of the columns.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pyarrow.compute as pc

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.io import vocabulary as known
from evidstat.io.column import MANY, Coded, Column, sample_of
from evidstat.io.table import Table
from evidstat.io.values.numbers import readable_numbers

Pair = tuple[str, str]

SEPARATORS = ("", "/", "\\", "-", "_")  # after the source in an id such as id9/a/1.wav
_MOST_PAIRED_COLUMNS = 50
_MOST_PAIRED_CLASSES = 5
_LEAST_PAIRED_ROWS = 5
_MOST_NUMBERS = 4
_LEAST_ROWS_OF_A_VALUE = 5


def owners(ids: Coded, separator: str) -> Coded:
    """The part of each id before the separator."""
    if not separator:
        return ids
    prefixes = pc.replace_substring_regex(ids.values, f"(?s){re.escape(separator)}.*", "")
    return Coded.join([Coded(ids.codes, prefixes)])


def ids_behind_labels(table: Table, label: str | None) -> list[Pair]:
    """Pairs of columns whose equality gives the label, or any other column that looks like one.

    Such columns are ids, even if they are numbers. Those that are equal as they stand come first.
    """
    labels = [c for c in table if c.name == label or (not c.fractional and c.has_known_labels)]
    ids = [c for c in table if c not in labels and not c.fractional and len(c.counts) > 2]
    if len(ids) > _MOST_PAIRED_COLUMNS:  # so many whole numbers are measurements
        ids = [c for c in ids if not c.numeric][:_MOST_PAIRED_COLUMNS]
    found = [match for column in labels if len(ids) > 1 for match in _matches(ids, column.coded)]
    return list(dict.fromkeys(pair for _, pair in sorted(found, key=_by_exactness)))


def _by_exactness(match: tuple[str, Pair]) -> tuple[bool, list[str]]:
    return bool(match[0]), sorted(match[1])


def _matches(columns: Sequence[Column], label: Coded) -> Iterator[tuple[str, Pair]]:
    """Pairs that are nearly always equal in one class, on various ids, and hardly ever in another."""
    common = np.flatnonzero(label.sizes() >= _LEAST_PAIRED_ROWS)
    if not 2 <= len(common) <= _MOST_PAIRED_CLASSES:
        return
    groups = [np.flatnonzero(label.codes == code) for code in common]
    groups = [rows[sample_of(len(rows))] for rows in groups]
    ends = np.cumsum([len(rows) for rows in groups])[:-1]
    ids = Coded.join([column.take(rows).coded for column in columns for rows in groups])
    classes = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    as_given = zip(columns, np.split(ids.codes, len(columns)), strict=True)
    possible = [column for column, codes in as_given if not _marks_a_class(codes, classes)]
    for separator in SEPARATORS:
        by_column = np.split(owners(ids, separator).codes, len(columns))
        codes = dict(zip(columns, by_column, strict=True))
        for a, b in combinations(possible, 2):
            if separator and (a.numeric or b.numeric):
                continue
            same = codes[a] == codes[b]
            shares = [part.mean() for part in np.split(same, ends)]
            if max(shares) > 0.9 and min(shares) < 0.1 and _is_various(codes[a][same]):
                yield separator, (a.name, b.name)


def _marks_a_class(codes: IntArray, classes: IntArray) -> bool:
    """Whether one value is on all the rows of a class and on no other, as "-" is among attacks."""
    firsts = np.unique(classes, return_index=True)[1]
    return any(((codes == codes[row]) == (classes == classes[row])).all() for row in firsts)


def _is_various(codes: IntArray) -> bool:
    """Whether the matches span many values, as ids do. Two measurements may match only at zero."""
    counts = np.unique(codes, return_counts=True)[1]
    return len(counts) > 2 and counts.max() < 0.8 * len(codes)


def is_two_sided(column: Column) -> bool:
    """Whether it gives one of two answers, in however many spellings."""
    if column.has_known_labels:
        return len(set(map(known.spelling, column.counts)) - {None}) == 2
    return len(column.counts) == 2


def yes_rows(column: Column) -> BoolArray:
    """Where a column says 'target', 'yes' or the like; or else the first of its words."""
    values = column.coded.values.to_pylist()
    if column.has_known_labels:
        return np.array([known.spelling(v) in known.TARGETS for v in values])[column.coded.codes]
    first = min(column.counts, default="")
    return np.array([value == first for value in values])[column.coded.codes]


def goes_with(first: BoolArray, second: BoolArray) -> bool:
    """Whether two yes/no columns are as strongly associated as two versions of one label would be."""
    if first.all() or not first.any():
        return False
    shares = np.array([second[first].mean(), second[~first].mean()])
    return any(0 <= 3 * rates.min() < rates.max() for rates in (shares, 1 - shares))


def threshold_on(answers: Column, scores: Sequence[Column]) -> Column | None:
    """A score whose values on the two answers do not overlap, as with a system's own decision."""
    few = sample_of(len(answers.lines))
    yes = yes_rows(answers.take(few))
    for column in scores:  # a few rows rule out most columns
        may_be = _overlap(readable_numbers(column.take(few)), yes) is not True
        if may_be and _overlap(readable_numbers(column), yes_rows(answers)) is False:
            return column
    return None


def is_tight_cut(yes: BoolArray, score: Column) -> bool:
    """Whether a threshold falls in the thick of the scores, where two true classes would leave a gap."""
    low, high = sorted(map(np.sort, _by_answer(readable_numbers(score), yes)), key=np.min)
    if min(len(low), len(high)) < 20:
        return False
    return bool(high[0] - low[-1] < min(high[10] - high[0], low[-1] - low[-11]) / 2)


def _by_answer(values: FloatArray, yes: BoolArray) -> list[FloatArray]:
    return [values[rows & ~np.isnan(values)] for rows in (yes, ~yes)]


def _overlap(values: FloatArray, yes: BoolArray) -> bool | None:
    """Whether the two answers' ranges overlap, or None if one has no values."""
    first, second = _by_answer(values, yes)
    if not (len(first) and len(second)):
        return None
    return bool(first.min() <= second.max() and second.min() <= first.max())


def follows_from(column: Coded, codes: IntArray) -> bool:
    """Whether rows with equal `codes` always have one value."""
    value_of = np.zeros(int(codes.max()) + 1, column.codes.dtype)
    value_of[codes] = column.codes
    return bool((value_of[codes] == column.codes).all())


def values_by_class(column: Column, classes: IntArray) -> IntArray | None:
    """How many values each class has, if the column is nested: no value occurs in two classes."""
    codes = column.coded.codes
    class_of = np.zeros(len(column.coded.values), classes.dtype)
    class_of[codes] = classes
    if (class_of[codes] != classes).any():
        return None
    counts = np.bincount(class_of)
    return counts[counts > 0]


def why_no_source(column: Column, classes: IntArray, least: int) -> str | None:
    """The reason why a column cannot hold sources, if there is one.

    One that is nested in the label can, if each class has `least` values or more: each speaker may
    have one language.
    """
    if len(column.counts) == 1:
        return "it has one value"
    if column.is_unique:
        return "it differs on every row"
    nested = values_by_class(column, classes) if classes.any() else None
    return "it only divides the classes" if nested is not None and nested.min() < least else None


def numbers_the_rows(column: Column) -> bool:
    """Whether whole numbers count the rows, in any order, or count those of files put end to end."""
    numbers = column.numbers
    if numbers is None or len(numbers) < 4 or not np.ptp(numbers) < 4 * len(numbers):
        return False
    counts = np.bincount((numbers - numbers.min()).astype(np.intp))
    if counts.max() == 1:  # 100 measurements on so few values would repeat, but once in 100,000
        return len(numbers) >= 100 or bool(counts.all())
    from_the_start = numbers.min() in (0, 1) and len(counts) >= 100
    return from_the_start and bool((np.diff(counts) <= 0).all())


def is_few_valued(column: Column) -> bool:
    """Whether its values recur, as those of a label or a condition do."""
    return 1 < len(column.counts) <= min(column.counts.total() / 2, MANY)


def gives_a_class_away(values: IntArray, classes: IntArray, are_numbers: bool) -> bool:
    """Whether values that no other class has cover all of one class, or most of every class.

    A good score has many such numbers in its tails, so of numbers only the commonest few count.
    """
    sizes = np.bincount(values)
    class_of = np.zeros(len(sizes), classes.dtype)
    class_of[values] = classes
    is_own = (np.bincount(values, class_of[values] != classes) == 0) & (
        sizes >= _LEAST_ROWS_OF_A_VALUE
    )
    if are_numbers:
        is_own &= sizes >= np.sort(sizes)[-_MOST_NUMBERS:][0]
    shares = np.bincount(classes, is_own[values]) / np.bincount(classes)
    return bool(shares.max() > 0.98 or shares.min() > 0.6)
