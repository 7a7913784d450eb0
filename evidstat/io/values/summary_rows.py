"""Rows such as "mean", which an instrument or a spreadsheet may write after the rows that they sum up."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError, quoted
from evidstat.core.option_markup import typed
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.table import Table
from evidstat.io.values.numbers import readable_numbers

_TECHNICAL_WORDS = re.compile(r"avg|stdev|stddev|rsd")
_BESIDE_ANOTHER = re.compile(r"sd|cv|min|max")  # alone, these may be someone's name or initials
_OF_HOW_MANY = re.compile(r"\(.*\)|\b(of|all|n|\d+)\b", re.I)
_NEAR = 0.25  # standard deviations, which allows for rounding
_MOST_ROWS_OF_A_CASE = 20_000
_MOST_DECIMALS = 9
_BY_CHANCE = 1e-3


def refuse_summaries(
    table: Table, features: Sequence[str], source: str | None, sample: str | None
) -> None:
    for column, words in _named_summaries(table, features, source, sample):
        clause = f"{column.name}!={','.join(words)}"
        raise InputError(
            f"{quoted(words[0])} marks a summary of other rows, which is no evidence of its own.",
            f"Delete such rows, or leave them out with {typed('--where', clause)}.",
            column.where(int(_rows_with(column, words[:1]).argmax())),
            option="where",
        )


def refuse_summaries_in_a_case(
    table: Table, features: Sequence[str], groups: Sequence[str]
) -> None:
    """Those that are named as such, and those that only their values show. `groups` are columns of ids."""
    end = table.take(np.arange(max(len(table) - _MOST_ROWS_OF_A_CASE, 0), len(table)))
    refuse_summaries(end, features, None, None)
    for row in np.flatnonzero(_unnamed_summaries(end, features, groups))[:1]:
        raise InputError(
            "this row holds the mean or the sum of other rows, so it is no evidence of its own.",
            "Delete it. If it only agrees by chance, give it an id like theirs and move it among them.",
            end.columns[features[0]].where(row),
        )


def summaries_in_a_case(table: Table, features: Sequence[str], groups: Sequence[str]) -> BoolArray:
    """The rows that `refuse_summaries_in_a_case` stops at."""
    named = (
        _rows_with(column, words) for column, words in _named_summaries(table, features, None, None)
    )
    return np.any([_unnamed_summaries(table, features, groups), *named], axis=0)


def _rows_with(column: Column, words: Sequence[str]) -> BoolArray:
    return np.isin(column.coded.values.to_pylist(), words)[column.coded.codes]


def _named_summaries(
    table: Table, features: Sequence[str], source: str | None, sample: str | None
) -> Iterator[tuple[Column, list[str]]]:
    """Among ids, such a word marks a summary. Among other words, as for a size, the values must show it."""
    for column in (c for c in table.without(features) if c.is_text):
        words = {value: _OF_HOW_MANY.sub("", value) for value in column.coded.values.to_pylist()}
        technical = [value for value, word in words.items() if known.named(_TECHNICAL_WORDS, word)]
        marks = [
            value for value, word in words.items() if known.named(known.SUMMARY, word)
        ] + technical
        if not 0 < len(marks) < len(words):
            continue
        marks += [value for value, word in words.items() if known.named(_BESIDE_ANOTHER, word)]
        are_words = all(re.fullmatch(r"\D{2,}", value) for value in words)
        if are_words and not technical and column.name not in (source, sample):
            numbers = np.column_stack([readable_numbers(table.columns[name]) for name in features])
            items = table.columns[source].coded.codes if source else np.zeros(len(table), np.intp)
            if not _sum_up_others(numbers, _rows_with(column, marks), items):
                continue
        yield column, marks


def _unnamed_summaries(table: Table, features: Sequence[str], groups: Sequence[str]) -> BoolArray:
    """The rows that equal the mean or the sum of others, to their last digits.

    Chance does that too. So either their ids are unlike the rest, or they end their group and agree in more
    digits than chance explains.
    """
    values = np.column_stack([readable_numbers(table.columns[name]) for name in features])
    values = values[:, np.isfinite(values).all(axis=0)]
    summaries = np.zeros(len(table), dtype=bool)
    if len(table) < 3 or not values.size:
        return summaries
    groupings = [
        np.zeros(len(table), np.intp),
        *(table.columns[name].coded.codes for name in groups),
    ]
    for group in groupings:
        ends = np.flatnonzero(~pd.Series(group).duplicated(keep="last"))
        summaries[ends] |= _chances(values, group, ends) * len(ends) < _BY_CHANCE
    others = [column for column in table if column.name not in features]
    is_blank = np.all([_rows_with(column, [""]) for column in others], axis=0)
    for is_odd in (_has_odd_id(column, is_blank) for column in others):
        if len(odd := np.flatnonzero(is_odd)):
            runs: IntArray = np.cumsum(is_odd) - is_odd
            chances = np.min([_chances(values, group, odd) for group in (*groupings, runs)], axis=0)
            agree = np.isfinite(chances)
            summaries[odd] |= (
                agree if 2 * agree.sum() >= len(odd) else chances * len(odd) < _BY_CHANCE
            )
    return summaries


def _has_odd_id(column: Column, is_blank: BoolArray) -> BoolArray:
    """The few rows whose id is blank, has a summary's word in it, or begins unlike most others.

    `is_blank` are the rows with no id in any column.
    """
    ids, codes = column.coded.values.to_pylist(), column.coded.codes
    starts = np.array([re.split(r"[\W\d_]", id)[0].casefold() if id else "?" for id in ids])
    is_odd = np.array(
        [any(known.named(known.SUMMARY, word) for word in known.words(id)) for id in ids]
    )
    is_odd |= (starts == "?") & (len(ids) > 2) & (2 * len(ids) > len(codes))
    usual, count = Counter(starts[codes].tolist()).most_common(1)[0]
    if 3 * count >= 2 * len(codes) and (starts == usual).sum() > 1:
        is_odd |= starts != usual
    is_odd = is_odd[codes] | is_blank
    return is_odd & (3 * is_odd.sum() <= len(codes))


def _chances(values: FloatArray, group: IntArray, rows: IntArray) -> FloatArray:
    """For each of these rows, the chance of agreeing so well with a summary of its group, or else infinity.

    The summary is a mean or a sum, of the group's earlier rows or of all its others.
    """
    by_group, own = pd.DataFrame(values).groupby(group), values[rows]
    earlier = by_group.cumsum().to_numpy()[rows] - own, by_group.cumcount().to_numpy()[rows]
    others = by_group.transform("sum").to_numpy()[rows] - own, np.bincount(group)[group[rows]] - 1
    steps = _last_digit(values)
    usual_step = np.quantile(steps, 0.25, axis=0, method="lower")
    spread = np.maximum(np.abs(own - np.median(values, axis=0)), values.std(axis=0))
    varies = (by_group.transform("nunique").to_numpy()[rows] > 2).any(axis=1)
    chances = np.full(len(rows), np.inf)
    for totals, counts in (earlier, others):
        for summary in (totals, totals / np.maximum(counts, 1)[:, None]):
            gaps = np.abs(own - summary)
            agrees = (
                gaps <= np.minimum((steps[rows] + usual_step) / 2, _NEAR * spread) + 1e-12
            ).all(axis=1)
            each = np.maximum(gaps, np.minimum(steps[rows], usual_step) / 2) / spread.clip(1e-300)
            chances = np.where(
                agrees & varies & (counts > 1),
                np.minimum(chances, each.clip(max=1).prod(axis=1)),
                chances,
            )
    return chances


def _last_digit(values: FloatArray) -> FloatArray:
    """The step of each value's last decimal, or else 1."""
    steps = np.full(values.shape, 10.0**-_MOST_DECIMALS)
    for decimals in reversed(range(_MOST_DECIMALS)):
        with np.errstate(over="ignore", invalid="ignore"):
            steps[values.round(decimals) == values] = 10.0**-decimals
    return steps


def _sum_up_others(values: FloatArray, is_marked: BoolArray, items: IntArray) -> bool:
    """Whether most runs of marked rows hold a summary of a neighbouring run, or of all their item's rows."""
    ends = np.flatnonzero((np.diff(items) != 0) | (is_marked[1:] != is_marked[:-1])) + 1
    runs, found = np.split(np.arange(len(values)), ends), []
    for place, run in enumerate(runs):
        if is_marked[run[0]]:
            plain = np.flatnonzero(~is_marked & (items == items[run[0]]))
            near = [np.intersect1d(rows, plain) for rows in runs[max(place - 1, 0) : place + 2]]
            others = [values[rows] for rows in (plain, *near) if len(rows)]
            found.append(any(_is_summary(row, rows) for row in values[run] for rows in others))
    return 2 * sum(found) > len(found)


def _is_summary(row: FloatArray, others: FloatArray) -> bool:
    figures = np.array([others.mean(axis=0), np.median(others, axis=0), others.sum(axis=0)])
    is_far = np.abs(figures - row) > _NEAR * others.std(axis=0) + 1e-9
    return not is_far.any(axis=1).all()
