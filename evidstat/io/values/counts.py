"""Rows that each stand for many trials."""

from collections.abc import Iterator, Sequence

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, Place, quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed
from evidstat.io import vocabulary as known
from evidstat.io.column import Column, combined, has_repeats
from evidstat.io.reading import Reading
from evidstat.io.roles.scores import is_id
from evidstat.io.table import Table
from evidstat.io.values.numbers import decimal_mark, readable_numbers, to_numbers

_MOST_ROWS = 20_000  # a table of counts is short
_MOST_CATEGORIES = 20
_MOST_TRIAL_ROWS, _LEAST_COPIES = 100_000, 25


def read_counts(table: Table, name: str, reading: Reading) -> IntArray:
    column = table.columns[name]
    decimal = reading.decimal or decimal_mark(table, (name,), are_counts=True)
    counts = np.nan_to_num(to_numbers(column, decimal, reading.drop_missing, bool(reading.decimal)))
    for row in np.flatnonzero((counts < 0) | (counts % 1 != 0))[:1]:
        cure = "`--count` takes whole numbers of trials, and no weights."
        raise InputError(f"{counts[row]:g} is no count.", cure, column.where(row), option="count")
    total = int(np.minimum(counts, 1e18).sum())
    reading.limits.check("counted_trials", total, f"the counts sum to {total}", Place(table.file))
    return counts.astype(np.intp)


def as_rows(counts: IntArray, may_be_weighted: bool) -> tuple[IntArray, IntArray | None]:
    """A row for each trial or, where those are very many, a few weighted rows for each large count.

    It gives the count that each row is of, and the trials that each stands for if that is not always one.
    Small counts keep a row for each trial, so the rare errors on which a figure rests are dealt to the folds
    and resampled one by one.
    """
    most = int(counts.max(initial=0))
    while (
        may_be_weighted
        and most > _LEAST_COPIES
        and np.minimum(counts, most).sum() > _MOST_TRIAL_ROWS
    ):
        most = int(most * 0.8)
    copies = np.minimum(counts, most)
    rows = np.repeat(np.arange(len(counts)), copies)
    if (copies == counts).all():
        return rows, None
    turn = np.arange(len(rows)) - (np.cumsum(copies) - copies)[rows]
    return rows, counts[rows] // copies[rows] + (turn < counts[rows] % copies[rows])


def doubts_about_totals(name: str, levels: Sequence[str], counts: FloatArray) -> Iterator[Notice]:
    """`counts` are the trials of each category in each class. A total is as many as all the others."""
    for level, own in zip(levels, counts, strict=True):
        if len(levels) > 2 and (2 * own == counts.sum(axis=0)).all():
            yield warning(
                "mean-rows",
                f"In every class, {quoted(level)} counts as many trials as the other categories together, so "
                "it may be their total.",
                f"Leave it out with {typed('--where', f'{name}!={level}')}.",
            )


def doubts_about_counts(
    table: Table, classes: IntArray, scores: Sequence[Column], unused: Sequence[Column]
) -> Iterator[Notice]:
    """In a table of counts, a score recurs in several classes, but no row repeats another."""
    if len(table) > _MOST_ROWS:
        return
    texts = [c for c in unused if not c.numeric and len(c.counts) <= _MOST_CATEGORIES]
    for column in filter(_could_count, (*unused, *scores) if len(scores) < 4 else unused):
        others = [score for score in scores if score is not column] or texts
        if not others:
            continue
        score = combined([other.coded for other in others])
        cell = combined([other.coded for other in (*others, *texts)])
        in_classes = np.bincount(np.unique(np.column_stack([score, classes]), axis=0)[:, 0])
        is_crossed = (in_classes[score] > 1).mean() > 0.5
        if is_crossed and not has_repeats(cell * (int(classes.max()) + 1) + classes):
            yield warning(
                "maybe-counts",
                f"Each score has one row in a class, so {quoted(column.name)} may count the trials that a "
                "row stands for. If it does, these figures are wrong.",
                f"If so, pass {typed('--count', column.name)}; if not, {typed('--ignore', column.name)}.",
            )


def _could_count(column: Column) -> bool:
    if not column.numeric or column.fractional or known.is_score_name(column.name):
        return False
    numbers = readable_numbers(column)
    is_index = column.role == "index" or (is_id(column) and column.is_unique)
    return not is_index and not (numbers < 0).any() and bool((numbers > 4).any())
